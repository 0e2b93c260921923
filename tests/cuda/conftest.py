"""OPGRAPH_TEST_CUDA chooses what runs: "offline" needs CuPy and cuDNN, and "gpu" a GPU too. Unset, nothing does.

The files in this folder run in both. Offline they check our own kernels' text, compiled for the host.
"""

import os

import pytest

MODE = os.environ.get("OPGRAPH_TEST_CUDA")

collect_ignore_glob = {None: ["*"], "offline": ["gpu"], "gpu": ["offline"]}[MODE]


@pytest.fixture(autouse=True)
def _emulate_unless_on_a_gpu(monkeypatch):
    if MODE == "offline":
        from cuda_support.emulated import EmulatedDevice

        monkeypatch.setattr("opgraph.kernels.cuda.open_device", EmulatedDevice)
