"""The product's own planning, against cuDNN's description of an H100. A plan says nothing of results or speed."""

import runpy
from collections import Counter
from functools import partial

import numpy as np
import pytest

import opgraph as og
from cuda_support.comparing import kernels_of, libraries_of, normal, session_of
from cuda_support.recorded import ROOT, VECTORS
from opgraph import ops

NETWORKS = runpy.run_path(str(ROOT / "benchmarks" / "cuda" / "networks.py"))
SWITCHES = [{}, {"tf32": True}, {"precision": "float16"}, {"precision": "bfloat16", "deterministic": True}]


def planned_kernels(name, batch, training, switches):
    network = NETWORKS[name](lambda _, shape: np.broadcast_to(np.float32(0.3), shape), batch, training=training)
    kernels = kernels_of(network.session(device="cuda", **switches))
    assert all(kernel.startswith(("cuda ", "cudnn ", "cublas ")) for kernel in kernels)
    return kernels


def resnet_kernels(batch, training, switches):
    return Counter(libraries_of(planned_kernels("ResNet", batch, training, switches)))


@pytest.mark.parametrize("switches", SWITCHES, ids=str)
@pytest.mark.parametrize("batch", [1, 64])
def test_every_layer_of_a_resnet_is_one_cudnn_step(batch, switches):
    kernels = resnet_kernels(batch, False, switches)
    assert [kernels[f"cudnn {work}"] for work in ("conv", "conv + relu", "conv + add + relu")] == [4, 33, 16]
    assert kernels.total() <= 53 + 8, kernels


@pytest.mark.parametrize("switches", SWITCHES, ids=str)
def test_a_training_step_of_a_resnet_is_fused_and_on_cudnn(switches):
    kernels = resnet_kernels(64, True, switches)
    assert [kernels[f"cudnn {op}"] for op in ("conv", "deconv", "conv_filter_grad")] == [53, 52, 53]
    assert [kernels[f"cuda normalize{work}"] for work in ("", " + relu", " + add + relu")] == [4, 33, 16]
    assert kernels["cuda transpose"] <= 3 * 17 + 2, kernels  # the filters of more than one tap, and no activation


@pytest.mark.parametrize("training", [False, True])
def test_exact_float32_takes_no_engine_of_last_resort(training):
    last_resorts = {"eng0", "eng11"} if not training else {"eng0", "eng1", "eng28"}
    forward = [k for k in planned_kernels("ResNet", 64, training, {}) if k.startswith(("cudnn conv (", "cudnn conv +"))]
    engines = [kernel.removesuffix(")").rpartition(" ")[2] for kernel in forward]
    assert len(engines) == 53
    assert last_resorts.isdisjoint(engines[1:])  # For the stem, cuDNN itself ranks one of those first.


@pytest.mark.parametrize("batch", [1, 32])
@pytest.mark.parametrize(("precision", "attention", "steps"), [("float32", "cuda", 10), ("bfloat16", "cudnn", 11)])
def test_a_block_of_bert_is_a_few_steps(batch, precision, attention, steps):
    kernels = Counter(libraries_of(planned_kernels("Bert", batch, False, {"precision": precision})))
    assert (kernels[f"{attention} attention"], kernels["cuda layer_norm"]) == (12, 25)
    assert kernels.total() <= 12 * steps + 6, kernels


def test_cudnn_takes_each_convolution_of_the_vectors():
    calls = [(case, data["in"]) for case, data in VECTORS if case["op"] in ("conv", "deconv")]
    assert len(calls) == 48
    for case, inputs in calls:
        session, feeds = session_of(partial(with_gradients, getattr(ops, case["op"]), case["attrs"]), *inputs)
        kernels = kernels_of(session, feeds)
        depthwise = sum(kernel.startswith("cuda depthwise") for kernel in kernels)
        expected = 3 - depthwise if inputs[0].ndim <= 5 else 0
        assert sum(kernel.startswith("cudnn") for kernel in kernels) == expected, case


def with_gradients(op, attrs, *inputs):
    y = op(*inputs, **attrs)
    return y, *og.gradients(y, inputs, upstream=y)


def conv_plan(**switches):
    session, feeds = session_of(
        lambda x, w: ops.conv(x, w, pad=1), normal(8, 64, 28, 28), normal(64, 64, 3, 3), **switches
    )
    return session.explain(feeds)


def test_switches_reach_the_choice_of_engine():
    assert conv_plan(optimize=False) != conv_plan(optimize=False, tf32=True)
    assert conv_plan(optimize=False, tf32=True) != conv_plan(optimize=False, tf32=True, workspace_limit=0)
    assert "[cuda conv (cudnn=False)]" in conv_plan(cudnn=False)


def test_explain_says_why_cudnn_is_not_used():
    session, feeds = session_of(ops.conv, *[normal(1, 1, 2, 2, 2, 2)] * 2)
    assert kernels_of(session, feeds) == ["cuda conv (cuDNN takes at most three spatial axes)"]
