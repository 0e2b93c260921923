"""The fused ops are found in their motifs, and a near miss that is taken for one shows in the results."""

from random import Random

import pytest

import opgraph as og
from opgraph.passes import rotary
from opgraph.passes.fusions import attention, moments, scores
from opgraph.testing.comparison import difference
from opgraph.testing.graphs import transformers
from opgraph.testing.graphs.agreement import graph_of_motif

STEPS = {
    transformers.spelled_norm: ("layer_norm", "rms_norm", "group_norm"),
    transformers.norm_of_groups: ("group_norm",),
    transformers.spelled_gelu: ("gelu",),
    transformers.gated_unit: ("slice + slice + swish + multiply",),
    transformers.rotary: ("slice + multiply + multiply + add",),
    transformers.spelled_attention: ("attention",),
}


def runs(motif, count):
    """Yield the plan of each graph, and how its result differs from that of the ops as they are written."""
    random = Random(0)
    for number in range(count):
        example = graph_of_motif(motif, random.randbytes(64))
        graph, feeds = example.graph, example.feeds
        session = og.Session(graph, list(feeds), deterministic=number % 4 == 0)  # which plans on symbolic sizes
        (expected,) = og.Session(graph, list(feeds), device="reference", optimize=False).run(feeds)
        fault = difference(session.run(feeds)[0], expected, 1e-4)
        yield session.explain(), fault


@pytest.mark.parametrize("motif", STEPS, ids=lambda motif: motif.__name__)
def test_a_motif_is_fused_and_keeps_its_result(motif):
    plans = ""
    for plan, fault in runs(motif, 60 if motif in (transformers.spelled_norm, transformers.spelled_attention) else 20):
        assert fault is None, plan
        plans += plan
    assert [step for step in STEPS[motif] if step not in plans] == []


def any_axes(value, averaged=moments._averaged):
    found = averaged(value)
    return found and (found[0], frozenset([len(value.shape) - 1]))


@pytest.mark.parametrize(
    ("motif", "module", "name", "wrong"),
    [
        (transformers.spelled_norm, moments, "_averaged", any_axes),
        (transformers.spelled_norm, moments, "is_formula", lambda *_: True),
        (transformers.rotary, rotary, "_is_half", lambda part, x, _: 2 * part.shape[-1] == x.shape[-1]),
        (transformers.spelled_attention, scores, "_is_zero_or_one", lambda _: True),
        (transformers.spelled_attention, attention, "_HIDING", 0),
    ],
)
def test_a_wrong_recognition_is_found(monkeypatch, motif, module, name, wrong):
    monkeypatch.setattr(module, name, wrong)
    assert any(fault for _, fault in runs(motif, 200))
