"""OPGRAPH_TEST_CUDA chooses what runs: "offline" needs CuPy and cuDNN, and "gpu" a GPU too. Unset, nothing does.

The files in this folder run in both. Offline they check the runtime and our own kernels' text on the host.
"""

import importlib
import os

import pytest

MODE = os.environ.get("OPGRAPH_TEST_CUDA")

collect_ignore_glob = {None: ["*"], "offline": ["gpu"], "gpu": ["offline"]}[MODE]


def _leave_if_broken(cupy):
    """After a bad access every CUDA call in the process fails. pytest-xdist replaces a worker that dies."""
    try:
        cupy.cuda.runtime.deviceSynchronize()
    except cupy.cuda.runtime.CUDARuntimeError:
        if "PYTEST_XDIST_WORKER" in os.environ:
            os._exit(1)
        raise


@pytest.fixture(autouse=True)
def cupy(monkeypatch):
    """CuPy on a GPU, or offline the host's stand-in for it."""
    if MODE == "gpu":
        yield (cupy := importlib.import_module("cupy"))
        _leave_if_broken(cupy)
        return
    from cuda_support import emulated, host_cupy

    emulated.emulate(monkeypatch)
    yield host_cupy
    host_cupy.check_guards()
