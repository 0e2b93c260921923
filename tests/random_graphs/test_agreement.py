"""Optimised, unoptimised and reference runs of a random graph agree."""

from random import Random

import pytest
from hypothesis import given, note

import opgraph as og
from depth import seeded
from opgraph.passes import activations, convolutions, layouts, products, redundant, simplify
from opgraph.passes.rewriting import Uses
from opgraph.testing.graphs.agreement import MOST_NODES, build_graph, check_graph, computing_nodes, random_graphs
from opgraph.testing.properties import Fault


@seeded(8)
@given(random_graphs())
def test_every_way_of_running_a_graph_agrees(example):
    note(repr(example))
    assert len(list(computing_nodes(example.graph))) <= MOST_NODES
    check_graph(example)


def some_graphs(count):
    random = Random(0)
    return (build_graph([random.randbytes(48) for _ in range(8)]) for _ in range(count))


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
