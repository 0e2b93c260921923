"""Compiles the templates in source/ with CuPy's NVRTC.

`cupy.RawKernel` would need a GPU to compile, and would flush subnormal numbers to zero.
NVRTC keeps its results in the driver's cache, so a later process finds them there.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from opgraph.kernels.cuda.card import Card
from opgraph.kernels.cuda.libraries import cupy, load_nvrtc

SOURCE_FOLDER = Path(__file__).parent / "source"
THREADS = 256  # in every block
_FLAGS = ("-std=c++17", "-default-device", "--fmad=false", f"-I{SOURCE_FOLDER}")


@dataclass(frozen=True)
class Kernel:
    """One instance of a kernel template. Sizes are arguments, so that all shapes of one kind share it."""

    file: str
    instance: str  # such as "gather<float32, int64>"
    generated: str = ""  # definitions that the instance names
    large: bool = False  # whether it counts elements in 64 bits

    @property
    def text(self) -> str:
        index = "long long" if self.large else "int"
        return f"constexpr int THREADS = {THREADS};\nusing Index = {index};\n#include <{self.file}>\n{self.generated}"


@dataclass(frozen=True)
class Binary:
    """A kernel's machine code, and the name by which to find it there."""

    cubin: bytes
    symbol: str


@cache
def compile_kernel(kernel: Kernel, architecture: int) -> Binary:
    """Return a kernel's code for an architecture, such as 90. It needs no GPU."""
    nvrtc = load_nvrtc()
    program = nvrtc.createProgram(kernel.text, "instance.cu", [], [])
    try:
        nvrtc.addNameExpression(program, kernel.instance)
        nvrtc.compileProgram(program, [f"-arch=sm_{architecture}", *_FLAGS])
        return Binary(nvrtc.getCUBIN(program), nvrtc.getLoweredName(program, kernel.instance))
    except nvrtc.NVRTCError as error:
        raise RuntimeError(f"{kernel.instance} does not compile:\n{nvrtc.getProgramLog(program)}") from error
    finally:
        nvrtc.destroyProgram(program)


@cache
def load_kernel(kernel: Kernel, card: Card) -> Any:
    """Return a kernel as a CuPy function on a GPU, which must be the current one."""
    binary = compile_kernel(kernel, card.architecture)
    module = cupy.cuda.Module()
    module.load(binary.cubin)
    return module.get_function(binary.symbol)
