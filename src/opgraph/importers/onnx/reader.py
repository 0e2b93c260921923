"""Reads a model, and the data that it keeps in other files."""

from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from opgraph.errors import Error


class DataError(Error):
    """A tensor's data cannot be had. Unlike a fault in one node, it stops the whole import."""


def read_model(path: Path) -> onnx.ModelProto:
    try:
        model = onnx.ModelProto.FromString(path.read_bytes())
    except OSError as error:
        raise Error(f"the file {path} cannot be read: {error.strerror or error}") from None
    except DecodeError:
        model = onnx.ModelProto()
    if not model.graph.output or not model.opset_import:
        raise Error(f"the file {path} is an ONNX model that is truncated or damaged. Download or export it again")
    return model


def read_external(tensor: onnx.TensorProto, model: Path | None, most_bytes: int) -> bytes:
    """Return a tensor's bytes from a file in the model's folder, or below it."""
    fields = {entry.key: entry.value for entry in tensor.external_data}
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
        with path.open("rb") as file:
            file.seek(offset)
            data = file.read(length)
    except (OSError, ValueError, OverflowError) as error:
        raise DataError(f"{start}, and cannot be read: {error}") from None
    if "length" in fields and len(data) < length:
        raise DataError(f"{start}, which is truncated. Download or export it again")
    return data
