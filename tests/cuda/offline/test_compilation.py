"""Every kernel compiles with NVRTC, in each dtype, and declares the arguments that its launcher gives."""

import re

import numpy as np
import pytest

from cuda_support.comparing import session_of
from cuda_support.host_kernels import check_arguments
from opgraph import ops
from opgraph.dtypes import BOOL, FLOATS, GROUPS
from opgraph.kernels.cuda.compiler import SOURCE_FOLDER, compile_kernel
from opgraph.kernels.cuda.device import CudaDevice
from opgraph.kernels.cuda.formulas import FORMULAS
from opgraph.kernels.cuda.runtime.memory import COPY_KERNEL
from opgraph.registry.table import find_op

ARCHITECTURES = (80, 90)
ATTRS = {"clip": {"low": 0, "high": 6}, "cast": {"dtype": "int16"}}


def every_formula(x):
    """Return the formulas for x's dtype, joined so that they fuse into few kernels."""
    result = x
    for name in FORMULAS:
        op = find_op(name)
        if name != "where" and x.dtype in op.dtypes["T"]:
            value = getattr(ops, name)(*(result, x)[: len(op.inputs)], **ATTRS.get(name, {}))
            result = ops.where(value, result, x) if value.dtype == BOOL else ops.cast(value, x.dtype)
    return result


def every_kernel(x, indexes, channels):
    yield from (every_formula(x), ops.transpose(x), ops.argmax(x), ops.gather(x, indexes))
    if x.dtype == BOOL:
        yield from (ops.reduce_all(x), ops.reduce_any(x))
        return
    yield from (reduce(x) for reduce in (ops.reduce_mean, ops.reduce_prod, ops.reduce_max, ops.cumsum))
    yield from ops.top_k(x, k=2)
    yield ops.gather_grad(x, indexes, shape=x.shape)
    yield ops.col2im(ops.im2col(x, size=2), dims=x.shape[2:])
    if x.dtype in find_op("matmul").dtypes["T"]:
        yield ops.matmul(x, x)
    if x.dtype not in FLOATS:
        return
    yield from (ops.softmax(x), ops.conv(x, x), ops.deconv(x, x), ops.conv_filter_grad(x, x, size=1))
    yield from (ops.layer_norm(x, channels, channels), ops.layer_norm_grad(x, x), ops.attention(x, x, x, x))
    yield from (ops.resize(x, size=5), ops.conv(x, x[:, :1], groups=8))
    pooled, winners = ops.max_pool_with_indexes(x, size=2)
    yield from (ops.max_pool_gather(x, winners, size=2), ops.max_pool_grad(pooled, winners, size=2, dims=8))
    yield ops.avg_pool_grad(ops.avg_pool(x, size=2), size=2, dims=8)
    y, mean, variance = ops.normalize_batch(x, channels, channels)
    yield from ops.normalize_batch_grad(x, y, channels, mean, variance)


def launches_for(dtype, monkeypatch):
    steps = []
    monkeypatch.setattr(CudaDevice, "link", lambda self, schedule: steps.extend(schedule.steps))
    arrays = np.zeros((8, 8, 8, 8), dtype), np.zeros(8, "int32"), np.zeros(8, "float32")
    session, feeds = session_of(lambda *inputs: list(every_kernel(*inputs)), *arrays, cudnn=False)
    session.explain(feeds)
    return {step.launch.kernel: step.launch for step in steps}


@pytest.mark.parametrize("dtype", GROUPS["any"], ids=str)
def test_kernels_compile_and_match_their_launchers(dtype, monkeypatch):
    for kernel, launch in launches_for(dtype, monkeypatch).items():
        check_arguments(launch)
        for architecture in ARCHITECTURES:
            assert compile_kernel(kernel, architecture).cubin


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_the_bulk_copy_compiles(architecture):
    assert compile_kernel(COPY_KERNEL, architecture).cubin


def test_no_kernel_is_left_out(monkeypatch):
    written = {
        name for path in SOURCE_FOLDER.iterdir() for name in re.findall(r"__global__ void (\w+)", path.read_text())
    }
    compiled = {kernel.instance.partition("<")[0] for kernel in (COPY_KERNEL, *launches_for("float32", monkeypatch))}
    assert compiled == written
