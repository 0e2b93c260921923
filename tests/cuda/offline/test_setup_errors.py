"""What is missing is named, with the way to get it. Each case has its own process, which has imported nothing."""

import os
import subprocess
import sys

import pytest

_RUN = """
import sys, numpy as np, opgraph as og
{prepare}
try:
    with og.eager(device="{device}"):
        og.ops.conv(*[np.ones((1, 1, 1), "float32")] * 2)
except og.Error as error:
    print(error)
print("imported CuPy:", "cupy" in sys.modules)
"""
_DESCRIBED = "from cuda_support.described import H100; og.kernels.cuda.current_card = lambda: H100"


def output_of(prepare="", device="cuda"):
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", _RUN.format(prepare=prepare, device=device)]
    return subprocess.run(command, env=environment, check=True, text=True, capture_output=True).stdout


@pytest.mark.parametrize(("module", "prepare"), [("cupy", ""), ("cudnn", _DESCRIBED)])
def test_a_missing_package(module, prepare):
    output = output_of(f"sys.modules['{module}'] = None; {prepare}")
    assert output.count(f"{module} is needed") == output.count('pip install ".[cuda]"') == 1


def test_an_old_pathfinder_is_named_as_the_cause():
    output = output_of(f"import cuda.pathfinder; cuda.pathfinder.__version__ = '1.3.4'; {_DESCRIBED}")
    assert "cuda-pathfinder is 1.3.4, and cuDNN needs 1.7 or later" in output


def test_a_missing_driver_or_gpu():
    output = output_of()
    assert "no GPU can be used" in output
    assert "Install an NVIDIA driver" in output or "CUDA_VISIBLE_DEVICES" in output


def test_other_devices_never_import_cupy():
    assert output_of(device="reference") == "imported CuPy: False\n"
