"""The optional packages behind the GPU, with an error that says how to get any that is missing."""

from functools import cache
from typing import Any

from opgraph.errors import Error, import_extra

cupy: Any = import_extra("cupy", "cuda")


def _load(*names: str) -> None:
    """Load shared libraries from NVIDIA's wheels, which are on no search path."""
    pathfinder = import_extra("cuda.pathfinder", "cuda")
    for name in names:
        try:
            pathfinder.load_nvidia_dynamic_lib(name)
        except pathfinder.DynamicLibNotFoundError as error:
            raise Error(
                f'NVIDIA\'s {name} library is not installed. In the opgraph checkout, run: pip install ".[cuda]"'
            ) from error


@cache
def load_nvrtc() -> Any:
    """Return CuPy's binding of the run-time compiler."""
    _load("nvrtc")
    return import_extra("cupy_backends.cuda.libs.nvrtc", "cuda")


@cache
def load_cudnn() -> Any:
    """Return cuDNN's front end."""
    _load("cudart", "nvrtc", "cublasLt", "cudnn")
    return import_extra("cudnn", "cuda")
