"""The tensors of a checkpoint: an index, and shards that hold their bytes."""

import math
import mmap
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BufferedReader, BytesIO
from pathlib import Path

import google_crc32c
import numpy as np
from google.protobuf.message import DecodeError

from opgraph.dtypes import STRING, Array
from opgraph.errors import Error
from opgraph.importers.streams import read_exactly, read_varint
from opgraph.importers.tensorflow import graphdef_pb2 as pb
from opgraph.importers.tensorflow.files import DAMAGED, FileError, opened
from opgraph.importers.tensorflow.saved_model.saved_model_pb2 import IndexEntry, IndexHeader
from opgraph.importers.tensorflow.saved_model.slices import Region, assembled, parse_region, slice_key, stored_region
from opgraph.importers.tensorflow.saved_model.sorted_table import masked, read_table
from opgraph.importers.tensorflow.tensors import decode_dtype
from opgraph.shape_inference.tensor_type import TensorType

_CHUNK_BYTES = 1 << 18
_MOST_AXES = 32


class Checkpoint:
    """Checks every tensor when it is opened, and maps one when it is asked for."""

    def __init__(self, prefix: Path) -> None:
        self.index_path = Path(f"{prefix}.index")
        with opened(self.index_path) as file, _blaming(self.index_path):
            records = read_table(file.read())
            header = IndexHeader.FromString(records.pop(b"", b""))
            self._entries = {key: IndexEntry.FromString(record) for key, record in records.items()}
        if header.endianness:
            raise FileError(self.index_path, "was written by a big-endian machine, which is not supported")
        self._prefix, self._shard_count = prefix, header.num_shards
        self._mapped: dict[int, mmap.mmap] = {}
        shards = defaultdict(list)
        for key, entry in self._entries.items():
            if not entry.slices:
                shards[entry.shard_id].append(key)
        for number, keys in shards.items():
            self._check_shard(self._shard_path(number), keys)

    def __contains__(self, name: bytes) -> bool:
        return name in self._entries

    def type_of(self, name: bytes, part: bytes = b"") -> TensorType:
        """`part` is empty for a whole tensor, or else says which, as in "10 4 0,5:-"."""
        entry = self._entry(name)
        with _blaming(self.index_path):
            sizes = tuple(map(len, parse_region(part, _shape(entry))))
        try:
            return TensorType(decode_dtype(entry.dtype), sizes)
        except Error:  # such as an iterator's state, which is an error only if it is read
            return TensorType(None, None)

    def read(self, name: bytes, part: bytes = b"") -> Array:
        """Return a read-only array."""
        entry = self._entry(name)
        with _blaming(self.index_path):
            shape = _shape(entry)
            keys = {stored_region(each, shape): slice_key(name, each) for each in entry.slices}
            keys = keys or {parse_region(b"", shape): name}
            array = assembled(parse_region(part, shape), list(keys), lambda region: self._stored(keys[region], region))
            if array.dtype != decode_dtype(entry.dtype):
                raise ValueError(f"the slices of {_shown(name)} have another dtype")
        array.flags.writeable = False
        return array

    def _shard_path(self, number: int) -> Path:
        return Path(f"{self._prefix}.data-{number:05}-of-{self._shard_count:05}")

    def _entry(self, key: bytes) -> IndexEntry:
        if key not in self._entries:
            raise FileError(self.index_path, f"has no tensor {_shown(key)}. It may belong to another model")
        return self._entries[key]

    def _check_shard(self, path: Path, keys: Sequence[bytes]) -> None:
        with opened(path) as file, _blaming(path):
            size, entries = file.seek(0, os.SEEK_END), [self._entries[key] for key in keys]
            needed = max(sum(entry.size for entry in entries), *(entry.offset + entry.size for entry in entries))
            if size < needed:
                raise FileError(path, f"is truncated: it ends after {size:,} bytes, of {needed:,}. {DAMAGED}")
            for key, entry in sorted(zip(keys, entries, strict=True), key=lambda pair: pair[1].offset):
                if entry.dtype != pb.DT_VARIANT and masked(_checksum(file, entry)) != entry.crc32c:
                    raise ValueError(f"the tensor {_shown(key)} does not match its checksum")

    def _stored(self, key: bytes, region: Region) -> Array:
        entry = self._entry(key)
        dtype, shape = decode_dtype(entry.dtype), _shape(entry)
        is_whole = dtype == STRING or entry.size == math.prod(shape) * dtype.itemsize
        if entry.slices or not is_whole or shape != tuple(map(len, region)):
            raise ValueError(f"the sizes of {_shown(key)} do not add up")
        with opened(self._shard_path(entry.shard_id)) as file:
            file.seek(entry.offset)
            if dtype == STRING:
                stream = BytesIO(file.read(entry.size))
                lengths = _string_lengths(stream, entry)
                read_exactly(stream, 4)  # their checksum
                return np.array([read_exactly(stream, length) for length in lengths], STRING).reshape(shape)
            if entry.offset % dtype.alignment or not entry.size:
                raw = np.fromfile(file, np.uint8, entry.size)
            else:
                if entry.shard_id not in self._mapped:
                    self._mapped[entry.shard_id] = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                raw = np.frombuffer(self._mapped[entry.shard_id], np.uint8, entry.size, entry.offset)
        return (raw != 0 if dtype.kind == "b" else raw.view(dtype)).reshape(shape)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except Error:
        raise
    except (ValueError, DecodeError) as error:
        raise FileError(path, f"is damaged: {error}. {DAMAGED}") from error


def _shown(key: bytes) -> str:
    return repr(key.strip(b"\0").partition(b"\0")[0].decode(errors="replace"))


def _shape(entry: IndexEntry) -> tuple[int, ...]:
    sizes = tuple(dim.size for dim in entry.shape.dim)
    if len(sizes) > _MOST_AXES or min(sizes, default=0) < 0:
        raise ValueError(f"a tensor has the shape {list(sizes[: _MOST_AXES + 1])}")
    return sizes


def _string_lengths(stream: BytesIO, entry: IndexEntry) -> list[int]:
    return [read_varint(stream) for _ in range(math.prod(_shape(entry)))]


def _checksum(file: BufferedReader, entry: IndexEntry) -> int:
    """Reads past the mapping, so that a weight takes the process's memory only once it is used."""
    file.seek(entry.offset)
    if entry.dtype == pb.DT_STRING:  # the lengths count as if each were written in four bytes
        stream = BytesIO(file.read(entry.size))
        lengths = np.array(_string_lengths(stream, entry), object) & 0xFFFFFFFF
        return int(google_crc32c.value(lengths.astype("<u4").tobytes() + stream.read()))
    crc = 0
    for done in range(0, entry.size, _CHUNK_BYTES):
        crc = google_crc32c.extend(crc, file.read(min(_CHUNK_BYTES, entry.size - done)))
    return crc
