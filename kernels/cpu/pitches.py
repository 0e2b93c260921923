"""Tensors that are a range of the last axis of a wider one, so that joining them takes no copy."""

from opgraph.kernels.tasks import Tensor


def pitch_of(tensor: Tensor) -> int:
    """Return how many elements apart the rows of the last axis start."""
    return tensor.pitch or tensor.shape[-1]


def strides_of(tensor: Tensor, rank: int) -> list[int]:
    """Return the tensor's strides in elements when it is broadcast to `rank` axes."""
    strides, step = [0] * rank, 1
    for back, size in enumerate(reversed(tensor.shape), start=1):
        if size != 1:
            strides[-back] = step
        step *= pitch_of(tensor) if back == 1 else size
    return strides
