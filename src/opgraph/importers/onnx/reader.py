"""Reads a model, and the data that it keeps in other files."""

import os
import sys
from functools import partial
from io import BufferedReader
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError

from opgraph.dtypes import Array
from opgraph.errors import Error
from opgraph.importers.large_fields import lightened

_TENSOR = {9: None}  # raw_data
_ROUTES = {7: {5: _TENSOR, 1: {5: {5: _TENSOR}}}}  # graph: initializer; node, attribute, t
_SKIPPED = "bytes in the model's file"  # a key of `external_data` that only this module writes


class DataError(Error):
    """A tensor's data cannot be had. Unlike a fault in one node, it stops the whole import."""


def read_model(path: Path) -> onnx.ModelProto:
    try:
        with path.open("rb") as file:
            model = onnx.ModelProto.FromString(lightened(file, path.stat().st_size, _ROUTES, partial(_skip, file)))
    except OSError as error:
        raise Error(f"the file {path} cannot be read: {error.strerror or error}") from None
    except DecodeError:
        model = onnx.ModelProto()
    if not model.graph.output or not model.opset_import:
        raise Error(f"the file {path} is an ONNX model that is truncated or damaged. Download or export it again")
    return model


def _skip(file: BufferedReader, length: int) -> onnx.TensorProto:
    place = onnx.StringStringEntryProto(key=_SKIPPED, value=f"{file.tell()} {length}")
    file.seek(length, os.SEEK_CUR)
    return onnx.TensorProto(data_location=onnx.TensorProto.EXTERNAL, external_data=[place])


def read_external(tensor: onnx.TensorProto, model: Path | None, most_bytes: int) -> Array:
    """Return a tensor's bytes from the model's file, or from one in its folder or below it."""
    fields = {entry.key: entry.value for entry in tensor.external_data}
    if model is not None and _SKIPPED in fields:
        offset, length = map(int, fields[_SKIPPED].split())
        if not 0 <= length <= most_bytes or not 0 <= offset < sys.maxsize:
            raise ValueError(f"it has {length:,} bytes, which do not fit its shape")
        try:
            return np.fromfile(model, np.uint8, length, offset=offset)
        except OSError as error:
            raise DataError(f"the file {model} cannot be read: {error.strerror or error}") from None
    location = fields.get("location", "")
    start = f'the tensor "{tensor.name}" is kept in the file "{location}"'
    if model is None:
        raise DataError(f"{start}. Load the model with its external data")
    try:
        path = (model.parent / location).resolve()
        # In a download cache the model and its data are both links into one other folder.
        if not (path.is_relative_to(model.parent.resolve()) or path.parent == model.resolve().parent):
            raise DataError(f"{start}, which is outside the model's folder. Data is read only from beside the model")
        if not path.is_file():
            raise DataError(f"{start}, which is not in {model.parent}. Download or copy it there too")
        offset, length = int(fields.get("offset", 0)), int(fields.get("length", most_bytes))
        if offset < 0 or not 0 <= length <= most_bytes:
            raise ValueError(f"{length:,} bytes from {offset:,} on do not fit the tensor's shape")
        data = np.fromfile(path, np.uint8, length, offset=offset)
    except (OSError, ValueError, OverflowError) as error:
        raise DataError(f"{start}, and cannot be read: {error}") from None
    if "length" in fields and len(data) < length:
        raise DataError(f"{start}, which is truncated. Download or export it again")
    return data
