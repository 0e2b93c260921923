"""Checks what a user feeds against the inputs that it is for."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opgraph.dtypes import name_of
from opgraph.errors import Error
from opgraph.graph.literals import as_array
from opgraph.graph.value import Value
from opgraph.kernels.device import Device
from opgraph.registry.calls import has_type
from opgraph.shape_inference.sizes import as_symbol
from opgraph.shape_inference.tensor_type import TensorType

_DLPACK_CUDA = 2


def is_on_gpu(array: Any) -> bool:
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack_device__"):
        return False
    return bool(array.__dlpack_device__()[0] == _DLPACK_CUDA)


def as_feed(given: Any, value: Value, device: Device) -> Any:
    """Return the array for an input. Only plain Python takes the input's dtype; an array must have it."""
    try:
        if not is_on_gpu(given):
            array = as_array(given, value.dtype)
        elif device.name == "cuda":
            array = device.to_device(given)
        else:
            raise Error(f'it is on a GPU, and the session runs on {device.name}. Pass device="cuda"')
    except Error as error:
        raise Error(f"cannot feed {value.name}, which is {value.type}: {error}") from None
    if not has_type(array, value.type):
        advice = f'. Convert it with .astype("{name_of(value.dtype)}")' * (
            value.dtype is not None and array.dtype != value.dtype
        )
        raise Error(f"{value.name} must be {value.type}, but was fed {TensorType.of(array)}{advice}")
    return array


def check_shared_sizes(values: Sequence[Value], arrays: Sequence[Any]) -> None:
    """Refuse feeds that give one named size two values."""
    seen: dict[str, tuple[int, Value]] = {}
    for value, array in zip(values, arrays, strict=True):
        for size, actual in zip(value.shape or (), array.shape, strict=False):
            if not isinstance(size, int) and (symbol := as_symbol(size)) and symbol.name.isidentifier():
                first, source = seen.setdefault(symbol.name, (actual, value))
                if first != actual:
                    raise Error(f"the size {symbol.name} is {first} in {source.name}, but {actual} in {value.name}")
