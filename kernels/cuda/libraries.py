"""The optional packages behind the GPU, with an error that says how to get any that is missing."""

import ctypes
from functools import cache
from typing import Any

from opgraph.errors import Error, import_extra

cupy: Any = import_extra("cupy", "cuda")

_OLDEST_PATHFINDER = (1, 7)  # the first that knows cuDNN
_ADVICE = 'In the opgraph checkout, run: pip install ".[cuda]"'


def _load(name: str) -> str:
    """Load a shared library from NVIDIA's wheels, which are on no search path, and return its path."""
    pathfinder = import_extra("cuda.pathfinder", "cuda")
    if tuple(map(int, pathfinder.__version__.split(".")[:2])) < _OLDEST_PATHFINDER:
        oldest = ".".join(map(str, _OLDEST_PATHFINDER))
        raise Error(f"cuda-pathfinder is {pathfinder.__version__}, and cuDNN needs {oldest} or later. {_ADVICE}")
    try:
        return str(pathfinder.load_nvidia_dynamic_lib(name).abs_path)
    except pathfinder.DynamicLibNotFoundError as error:
        raise Error(f"NVIDIA's {name} library is not installed. {_ADVICE}") from error


@cache
def load_nvrtc() -> Any:
    """Return CuPy's binding of the run-time compiler."""
    _load("nvrtc")
    return import_extra("cupy_backends.cuda.libs.nvrtc", "cuda")


@cache
def load_cublas() -> ctypes.CDLL:
    """Return cuBLASLt. CuPy has no binding of it, and refuses its own cuBLAS calls while a graph is captured."""
    return ctypes.CDLL(_load("cublasLt"))


@cache
def load_cudnn() -> Any:
    """Return cuDNN's front end."""
    for name in "cudart", "nvrtc", "cublasLt", "cudnn":
        _load(name)
    return import_extra("cudnn", "cuda")
