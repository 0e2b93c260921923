"""The safetensors file that holds a graph's document and tensors, with a version and checksums."""

import json
import mmap
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from opgraph.dtypes import BY_NAME, Array
from opgraph.errors import Error

FORMAT = 2

_METADATA_KEY = "opgraph"  # one key, since safetensors writes several in any order
_LENGTH_BYTES = 8
_CHUNK_BYTES = 1 << 18
_DTYPES = {
    "BOOL": "bool",
    "BF16": "bfloat16",
    **{f"F{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"I{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"U{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}


def is_container(path: Path) -> bool:
    """Whether the file starts with the length of a JSON header, as no GraphDef does."""
    try:
        with path.open("rb") as file:
            return file.read(_LENGTH_BYTES + 1)[4:] == b"\0\0\0\0{"
    except OSError:
        return False


def write_tensors(path: Path, tensors: dict[str, Array]) -> None:
    from safetensors import SafetensorError
    from safetensors.numpy import save_file

    checksums = {
        key: zlib.crc32(array.reshape(-1).view(np.uint8).data, _checksum_of_type(array.dtype.name, array.shape))
        for key, array in tensors.items()
    }
    try:
        save_file(tensors, path, {_METADATA_KEY: json.dumps({"format": FORMAT, "checksums": checksums})})
    except SafetensorError as error:
        raise OSError(str(error)) from error


def read_tensors(path: Path) -> dict[str, Array]:
    """Return read-only arrays that map the file. The safetensors package would copy them."""
    with path.open("rb") as file:
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        start = _LENGTH_BYTES + int.from_bytes(mapped[:_LENGTH_BYTES], "little")
        _refuse_shorter(len(mapped), start)
        header = json.loads(mapped[_LENGTH_BYTES:start])
        checksums = _checksums(header.pop("__metadata__", {}))
        if header.keys() != checksums.keys():
            raise ValueError("its tensors are not those that it lists")
        _refuse_shorter(len(mapped), end := start + max(entry["data_offsets"][1] for entry in header.values()))
        if len(mapped) > end:
            raise ValueError("it goes on after its last tensor")
        tensors = {}
        for key, entry in header.items():
            dtype, (first, last) = _DTYPES[entry["dtype"]], entry["data_offsets"]
            checksum = _checksum_of_type(dtype, entry["shape"])
            for chunk in _chunks(file, start + first, last - first):
                checksum = zlib.crc32(chunk, checksum)
            if checksum != checksums[key]:
                raise ValueError(f"the tensor {key!r} does not match its checksum")
            array = np.frombuffer(mapped, np.uint8, last - first, start + first).view(BY_NAME[dtype])
            tensors[key] = np.require(array.reshape(entry["shape"]), requirements="A")
        return tensors


def _checksums(metadata: Mapping[str, str]) -> dict[str, int]:
    if _METADATA_KEY not in metadata:
        raise Error("it is a safetensors file with no graph in it. opgraph reads only those that it has saved")
    about: dict[str, Any] = json.loads(metadata[_METADATA_KEY])
    if about["format"] > FORMAT:
        raise Error(f"it has format {about['format']}, and this release reads up to format {FORMAT}. Upgrade opgraph")
    if about["format"] < 1:
        raise ValueError(f"its format is {about['format']}")
    return dict(about["checksums"])


def _checksum_of_type(dtype: str, shape: Sequence[int]) -> int:
    return zlib.crc32(" ".join([dtype, *map(str, shape)]).encode())


def _refuse_shorter(size: int, needed: int) -> None:
    if size < needed:
        raise ValueError(f"it ends after {size:,} bytes, of at least {needed:,}")


def _chunks(file: BinaryIO, start: int, count: int) -> Iterator[bytes]:
    """Read past the mapping, so that a weight takes the process's memory only once it is used."""
    file.seek(start)
    for done in range(0, count, _CHUNK_BYTES):
        yield file.read(min(_CHUNK_BYTES, count - done))
