"""Captures and times work that is queued on a stream."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

from opgraph.kernels.cuda.libraries import cupy

Work = Callable[[Any], None]  # queues something on the stream that it is given


def capture(works: Iterable[Work]) -> Any:
    """Return a CUDA graph of the works, without running them."""
    stream = cupy.cuda.Stream(non_blocking=True)
    stream.begin_capture()
    try:
        for work in works:
            work(stream)
    finally:
        graph = stream.end_capture()
    return graph


def seconds_taken(works: Iterable[Work]) -> list[float]:
    """Run the works on the current stream, and return the GPU's time for each."""
    stream = cupy.cuda.get_current_stream()
    marks = [stream.record(cupy.cuda.Event())]
    for work in works:
        work(stream)
        marks.append(stream.record(cupy.cuda.Event()))
    marks[-1].synchronize()
    return [cupy.cuda.get_elapsed_time(start, end) / 1000 for start, end in pairwise(marks)]
