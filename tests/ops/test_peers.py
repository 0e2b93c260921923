"""`check_against` passes a right shape function, and finds each fault of a wrong one at its smallest."""

import importlib
from pathlib import Path

import pytest

import opgraph as og


def pooled(call, *, fits=True, checks_stride=True, longest_stride=10_000):
    if call.attrs["layout"] != "channels_first" or call.attrs["pad"] == "same":
        return NotImplemented
    batch, channels, *lengths = call.input_shapes[0]
    attrs, counts = call.attrs, []
    assert lengths
    for length, size, stride, pad in zip(lengths, attrs["size"], attrs["stride"], attrs["pad"], strict=True):
        assert min(size - 1, *pad, stride - 1 if checks_stride else 0) >= 0
        step = min(max(stride, 1), longest_stride)
        counts.append((length + sum(pad) - size + (step - 1) * attrs["cover_all"]) // step + 1)
    assert not fits or min(counts) >= (0 if attrs["allow_empty"] else 1)
    return [(batch, channels, *counts)]


def disagreements(**faults):
    return og.testing.check_against("max_pool", lambda call: pooled(call, **faults), examples=60)


def test_a_right_peer_and_one_that_skips_all_agree():
    assert disagreements() == []
    assert og.testing.check_against("relu", lambda call: NotImplemented, examples=5) == []


def test_a_missing_check_is_found_under_its_rule():
    (found,) = disagreements(fits=False)
    assert (found.rule, found.call.input_shapes) == ("window_fits", ((1, 1, 1),))
    assert [each.rule for each in disagreements(checks_stride=False)] == ["stride_range"]


def test_a_wrong_size_is_found_and_shrunk():
    found = disagreements(longest_stride=4)[0]
    assert (found.rule, found.call.attrs["stride"]) == (None, (5,))
    assert str(list(found.call.output_shapes[0])) in found.message


def test_a_refusal_of_a_valid_call_is_found():
    def needs_an_axis(call):
        (shape,) = call.input_shapes
        return [(*shape[:-1], shape[-1])]

    (found,) = og.testing.check_against("relu", needs_an_axis, examples=20)
    assert (found.call.input_shapes, "IndexError" in found.message) == (((),), True)


def test_the_example_finds_what_onnx_infers_wrongly(monkeypatch):
    pytest.importorskip("onnxruntime")
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples" / "shape_peers")
    peer = importlib.import_module("onnx_peer")
    calls = {found.rule: found.call for found in og.testing.check_against("conv", peer.shapes, examples=16)}
    with pytest.raises(Exception, match="Invalid input shape"):
        peer.kernel(calls["window_fits"])
