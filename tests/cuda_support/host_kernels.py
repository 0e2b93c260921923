"""Compiles a kernel's own text with the host's C++ compiler, and launches it on host memory."""

import ctypes
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from opgraph.kernels.cuda.compiler import SOURCE_FOLDER

_HOST_FOLDER = Path(__file__).with_name("host")
_FLAGS = ["-std=c++17", "-shared", "-fPIC", "-fno-strict-aliasing", "-fno-gnu-unique", "-ffp-contract=off"]
_CHECKS = [
    "-fsanitize=alignment,integer-divide-by-zero,null,signed-integer-overflow",
    "-fsanitize-undefined-trap-on-error",
]
_POINTER, _WORD, _DOUBLE = -1, -2, -3  # as in host/launcher.h


@cache
def _library(kernel):
    text = f"#include <builtins.h>\n{kernel.text}\n#define KERNEL ({kernel.instance})\n#include <launcher.h>\n"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "kernel.so"
        command = ["c++", *_FLAGS, *_CHECKS, f"-I{_HOST_FOLDER}", f"-I{SOURCE_FOLDER}", "-xc++", "-", "-o", path]
        result = subprocess.run(command, input=text, text=True, capture_output=True)
        assert result.returncode == 0, result.stderr
        return ctypes.CDLL(str(path))


def _kind(argument, value):
    if isinstance(argument, tuple):
        return value.nbytes // 8
    return _DOUBLE if isinstance(argument, float) else _WORD if isinstance(argument, int) else _POINTER


def check_arguments(launch):
    """Check that a `KernelLaunch` gives the arguments that its kernel declares."""
    declared = (ctypes.c_long * 64)()
    count = _library(launch.kernel).parameter_kinds(declared)
    given = list(map(_kind, launch.arguments, launch.bind(lambda tensor: 0)))
    assert given == declared[:count], f"the launcher and {launch.kernel.instance} disagree on the arguments"


def launch_on_host(kernel, blocks, values):
    diverged = _library(kernel).launch(*blocks, b"".join(value.tobytes() for value in values))
    assert not diverged, f"some threads of {kernel.instance} miss a barrier"
