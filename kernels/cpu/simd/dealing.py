"""Tells which deconvolutions run as a convolution whose channels are dealt out to pixels, and how they end."""

from contextlib import suppress

from opgraph.dtypes import FLOAT32
from opgraph.kernels.cpu.simd.layers import Layer, describe_epilogue
from opgraph.kernels.tasks import Task, Unsupported
from opgraph.shape_inference.truth import NotKnownYet


def epilogue(task: Task) -> Layer | None:
    """Return the end of such a deconvolution, with its `after`, if that is constant and the same for all pixels."""
    with suppress(Unsupported, NotKnownYet):
        if task.op == "deconv" and _deals_evenly(task):
            end = describe_epilogue(task, bias=task.inputs[2])
            is_constant = all(vector is None or vector.constant for vector in (end.bias, end.slope))
            return end if is_constant and not (end.residual or end.late_residual) else None
    return None


def _deals_evenly(task: Task) -> bool:
    """Whether it is a plain layer on pictures, in which each kind of pixel gets the same number of taps."""
    x, w, attrs = task.input(0), task.input(1), task.attrs
    return (
        len(x.shape) == 4
        and attrs["layout"] == attrs["filter_layout"] == "channels_last"
        and attrs["groups"] == max(attrs["dilation"]) == 1
        and all(tensor.dtype == FLOAT32 and tensor.size != 0 for tensor in task.operands)
        and all(tensor is None or tensor.constant for tensor in task.inputs[1:])
        and all(size % step == 0 for size, step in zip(w.shape[1:3], attrs["stride"], strict=True))
    )
