"""ONNX's element types, and the arrays that a model holds."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from opgraph.dtypes import BY_NAME, STRING, Array, DType
from opgraph.importers.constants import Constants
from opgraph.importers.onnx.reader import DataError, read_external
from opgraph.importers.untranslated import Untranslatable

Tensor = onnx.TensorProto | onnx.SparseTensorProto


def numpy_dtype(number: int) -> DType:
    """Return NumPy's type for one of ONNX's, even if no op here takes it."""
    try:
        return helper.tensor_dtype_to_np_dtype(number)
    except KeyError:
        raise Untranslatable(f"the dtype number {number} is unknown") from None


def supported(dtype: DType) -> DType:
    if dtype not in BY_NAME.values():
        raise Untranslatable(f"the dtype {dtype} is not supported")
    return dtype


def decode_dtype(number: int) -> DType:
    return supported(numpy_dtype(number))


class TensorDecoder:
    def __init__(self, model: Path | None, constants: Constants) -> None:
        self._model, self._constants = model, constants

    def decode(self, tensor: Tensor, name: str) -> Array:
        """Return an array that cannot be changed, in the file's own dtype."""
        try:
            array = self._dense(tensor, name) if isinstance(tensor, onnx.TensorProto) else self._sparse(tensor, name)
        except (ValueError, TypeError, IndexError) as error:
            raise DataError(f'the tensor "{name}" is damaged: {error}. Download or export the model again') from None
        array.flags.writeable = False
        return array

    def _dense(self, tensor: onnx.TensorProto, name: str) -> Array:
        dtype = numpy_dtype(tensor.data_type)
        size = self._counted(tensor.dims, dtype, name)
        if dtype == STRING:
            return np.array(list(tensor.string_data), STRING).reshape(tensor.dims)
        if tensor.data_location == onnx.TensorProto.EXTERNAL:
            data = read_external(tensor, self._model, size)
            if dtype in BY_NAME.values():
                return data.view(dtype).reshape(tensor.dims)
            tensor = onnx.TensorProto(data_type=tensor.data_type, dims=tensor.dims, raw_data=data.tobytes())
        return numpy_helper.to_array(tensor)

    def _sparse(self, tensor: onnx.SparseTensorProto, name: str) -> Array:
        values, places = self._dense(tensor.values, name), self._dense(tensor.indices, name)
        self._counted(tensor.dims, values.dtype, name)
        array = np.full(tensor.dims, b"" if values.dtype == STRING else 0, values.dtype)
        array.flat[places if places.ndim == 1 else np.ravel_multi_index(tuple(places.T), array.shape)] = values
        return array

    def _counted(self, dims: Sequence[int], dtype: DType, name: str) -> int:
        if min(dims, default=0) < 0:
            raise ValueError(f"its shape is {list(dims)}")
        size = math.prod(dims) * dtype.itemsize
        self._constants.count_bytes(size, name)
        return size
