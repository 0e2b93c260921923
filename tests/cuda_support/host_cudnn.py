"""Solves a `Problem` with NumPy, by cuDNN's conventions. It checks what we ask of cuDNN, and not cuDNN."""

import ctypes
import math
from functools import partial

import numpy as np

from opgraph.kernels.cuda import cudnn_plans
from opgraph.kernels.reference import convolution

_choose_engine = cudnn_plans._choose_engine


def choose_engine(problem, options, card):
    """cuDNN must really plan a convolution. Without a driver it can only validate a matrix product."""
    if problem.operation == "matmul":
        graph = cudnn_plans._describe(problem, card)
        graph.validate()
        graph.build_operation_graph()
    elif _choose_engine(problem, options, card) is None:
        return None
    return _HostEngine(problem)


class _HostEngine:
    name, workspace_bytes = "on the host", 0

    def __init__(self, problem):
        self._problem = problem

    def start(self, addresses, workspace, card, stream):
        stream.queue(partial(_solve, self._problem, addresses))


def _array(address, layout, dtype):
    assert address % 16 == 0
    memory = (ctypes.c_uint8 * (math.prod(layout.sizes) * dtype.itemsize)).from_address(address)
    return np.ndarray(layout.sizes, dtype, memory, strides=[stride * dtype.itemsize for stride in layout.strides])


def _solve(problem, addresses):
    arrays = {role: _array(address, getattr(problem, role), problem.dtype) for role, address in addresses.items()}
    result = arrays.pop("result")
    wide = {role: array.astype(np.float64) for role, array in arrays.items()}
    with np.errstate(all="ignore"):
        total = _product(problem, wide["left"], wide["right"]) + wide.get("residual", 0) + wide.get("bias", 0)
        assert total.shape == result.shape
        result[...] = np.maximum(total, 0) if problem.relu else total


def _product(problem, left, right):
    if problem.operation == "matmul":
        return left @ right
    geometry, (_, channels, *sizes) = dict(problem.geometry), problem.result.sizes
    attrs = {
        "pad": tuple(zip(geometry.pop("pre_padding"), geometry.pop("post_padding"), strict=True)),
        "layout": "channels_first",
        "filter_layout": "channels_first",
        **geometry,
    }
    if problem.operation == "conv_fprop":
        return convolution.conv(left, right, None, groups=left.shape[1] // right.shape[1], cover_all=False, **attrs)
    if problem.operation == "conv_dgrad":
        return convolution.deconv(left, right, None, groups=channels // right.shape[1], out_size=sizes, **attrs)
    groups = left.shape[1] // channels
    return convolution.conv_filter_grad(left, right, groups=groups, size=tuple(sizes), cover_all=False, **attrs)
