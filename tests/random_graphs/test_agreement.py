"""Optimised, exact, unoptimised and reference runs of a random graph agree."""

from random import Random

import numpy as np
import pytest
from hypothesis import given, note
from hypothesis import strategies as st

import opgraph as og
from depth import seeded
from opgraph.kernels.cpu.simd import winograd
from opgraph.passes import activations, convolutions, layouts, products, redundant, simplify
from opgraph.passes.rewriting import Uses
from opgraph.testing.graphs.agreement import MOST_NODES, build_graph, check_graph, computing_nodes, random_graphs
from opgraph.testing.graphs.data import HARSH_DATA
from opgraph.testing.graphs.margins import excess, expected_with_margins
from opgraph.testing.properties import Fault


@seeded(8)
@given(random_graphs())
def test_every_way_of_running_a_graph_agrees(example):
    note(repr(example))
    assert len(list(computing_nodes(example.graph))) <= MOST_NODES
    check_graph(example)


@seeded(3)
@given(st.sampled_from(list(HARSH_DATA)).flatmap(random_graphs))
def test_each_element_agrees_on_harsh_data(example):
    note(repr(example))
    check_graph(example)


def some_graphs(count, harsh=None):
    random = Random(0)
    return (build_graph([random.randbytes(48) for _ in range(2 if harsh else 8)], harsh) for _ in range(count))


def test_every_way_of_running_its_gradients_agrees():
    # In float32, rounding could put a value on the other side of a corner, where the gradient jumps.
    wide = (example for example in some_graphs(160) if example.graph.inputs[0].dtype == "float64")
    straight = [example for example in wide if not any(node.subgraphs for node in example.graph.nodes)]
    assert len(straight) >= 10
    for example in straight:
        graph, ys = example.graph, example.graph.outputs
        graph.outputs = og.gradients(ys, [*graph.inputs, *graph.parameters], upstream=[*map(og.ops.tanh, ys)])
        check_graph(example)


def test_random_graphs_reach_every_rewrite(monkeypatch):
    fired, rewrite = set(), simplify.rewrite

    def noting(rule):
        def run(node, uses):
            result = rule(node, uses)
            fired.update([getattr(rule, "func", rule).__name__] * (result is not None))
            return result

        return run

    def watched(graph, outputs, rules_for):
        return rewrite(graph, outputs, lambda op: [*map(noting, rules_for(op))])

    monkeypatch.setattr(simplify, "rewrite", watched)
    wanted = {
        name
        for module in (activations, convolutions, layouts, products, redundant)
        for name, function in vars(module).items()
        if getattr(function, "__module__", "") == module.__name__ and not name.startswith("_")
        if Uses in function.__annotations__.values()
    }
    for example in some_graphs(400):
        og.Session(example.graph, list(example.feeds)).explain(example.feeds)
        if fired >= wanted:
            break
    assert len(wanted) > 10
    assert fired >= wanted


def test_a_wrong_rewrite_is_found(monkeypatch):
    monkeypatch.setattr(convolutions, "is_never_negative", lambda value: True)
    with pytest.raises(Fault, match="optimize=True"):
        for example in some_graphs(400):
            if {"pad", "max_pool"} <= {node.op.name for node in example.graph.nodes}:
                check_graph(example, devices=())


@pytest.mark.parametrize(
    ("module", "guard", "answer"), [(winograd, "suits_weights", True), (convolutions, "has_whole_filter", False)]
)
def test_a_rewrite_that_spoils_whole_numbers_is_found(monkeypatch, module, guard, answer):
    monkeypatch.setattr(module, guard, lambda *_: answer)
    with pytest.raises(Fault, match="optimize=True"):
        for example in some_graphs(400, "whole_numbers"):
            check_graph(example)


def test_a_margin_follows_the_inputs_of_its_own_element():
    graph = og.Graph()
    x = graph.input("x", (1, 1, 9))
    graph.outputs = [og.ops.conv(x, np.float32([[[0.3, -0.7, 0.9]]]), stride=3)]
    ((y, margin),) = expected_with_margins(graph, {x: np.float32([[[0, 0, 0, 1.5, 2, 1, 1, -1e20, 1]]])})
    assert excess(y * (1 + 1e-6), y, margin) is None
    for place, error in enumerate([1e-20, 0.1, np.nan]):
        assert f"at (0, 0, {place})" in excess(np.where(np.arange(3) == place, y + error, y), y, margin)
