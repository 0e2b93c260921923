"""Holds the shape functions of ONNX or PyTorch to opgraph's declarations, and asks their own kernels who is right.

python examples/shape_peers/compare.py onnx|torch [OP ...]
"""

import importlib
import multiprocessing
import sys
from collections.abc import Callable
from typing import Any

import opgraph as og

OPS = ("conv", "deconv", "max_pool", "avg_pool", "normalize", "slice", "matmul")


def answer(function: Callable[..., Any], call: og.testing.Call) -> str:
    """Ask in a process of its own, since a kernel may crash on a call that its shape function let through."""
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)

    def ask() -> None:
        try:
            writer.send(f"gives {function(call)[0]}")
        except Exception:
            writer.send("refuses")

    child = context.Process(target=ask)
    child.start()
    child.join()
    return reader.recv() if reader.poll() else "crashes"


def main(library: str, *ops: str) -> None:
    peer = importlib.import_module(f"{library}_peer")
    for op in ops or OPS:
        for found in og.testing.check_against(op, peer.shapes):
            inferred, computed = answer(peer.shapes, found.call), answer(peer.kernel, found.call)
            # Where the two agree, the library just means something else by the op.
            verdict = "another meaning" if inferred == computed else "CONTRADICTED"
            print(f"{verdict}: {found}. Its kernel {computed}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
