"""Calls a kernel that is a function on arrays, and holds it to its op's declaration."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from opgraph.errors import Error
from opgraph.registry.inference import node_title
from opgraph.registry.schema import Op
from opgraph.shape_inference.sizes import as_symbol, equal
from opgraph.shape_inference.tensor_type import TensorType


def call_kernel(
    kernel: Callable[..., Any],
    op: Op,
    name: str,
    arrays: Sequence[Any],
    attrs: Mapping[str, Any],
    types: Sequence[TensorType],
) -> list[Any]:
    """Return the results of `kernel(*arrays, **attrs)`, which must have the given types."""
    if op.file is not None:  # an input may be a feed, or a tensor that later steps still read
        arrays = [_read_only(array) for array in arrays]
    with np.errstate(all="ignore"):  # NaN and infinity are results like any other
        results = call_unchecked(kernel, op, name, arrays, attrs)
    if len(results) != len(types):
        raise Error(f"{node_title(op.name, name)}: its kernel returned {len(results)} results, not {len(types)}")
    for place, (result, type_) in enumerate(zip(results, types, strict=True)):
        if result is None:
            raise Error(f"{node_title(op.name, name)}: its kernel returned None for {op.output_port(place, attrs).tag}")
        if isinstance(result, np.generic) or not hasattr(result, "dtype"):
            result = results[place] = np.asarray(result, dtype=object if isinstance(result, bytes) else None)
        if not has_type(result, type_):
            returned_type, tag = TensorType.of(result), op.output_port(place, attrs).tag
            raise Error(f"{node_title(op.name, name)}: its kernel returned {returned_type}, but {tag} is {type_}")
    return results


def call_unchecked(
    kernel: Callable[..., Any], op: Op, name: str, arrays: Sequence[Any], attrs: Mapping[str, Any]
) -> list[Any]:
    """Return the results of `kernel(*arrays, **attrs)`, or raise an Error that names the node."""
    try:
        returned = kernel(*arrays, **attrs)
    except Error as error:
        raise Error(f"{node_title(op.name, name)}: {error}") from error
    except Exception as error:
        raise Error(f"{node_title(op.name, name)}: its kernel raised {type(error).__name__}: {error}") from error
    return list(returned) if isinstance(returned, (tuple, list)) else [returned]


def _read_only(array: Any) -> Any:
    if isinstance(array, np.ndarray):
        array = array.view()
        array.flags.writeable = False
    return array


def has_type(array: Any, type_: TensorType) -> bool:
    """Whether an array, or a list of tensors, contradicts nothing that the type says."""
    if type_.dtype is not None and array.dtype != type_.dtype:
        return False
    if type_.is_list or array.shape is None:
        return type_.dtype is None or type_.is_list == (array.shape is None)
    if type_.shape is None or type_.shape == array.shape:
        return True
    sizes = zip(type_.shape, array.shape, strict=False)
    return len(type_.shape) == len(array.shape) and all(as_symbol(a) or equal(a, b) is not False for a, b in sizes)
