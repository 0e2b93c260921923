"""A graph's arrays as the dense tensors of numbers that a safetensors file can hold."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from opgraph.dtypes import COMPLEX, INT64, STRING, Array


class ArrayEncoder:
    def __init__(self) -> None:
        self.tensors: dict[str, Array] = {}
        self._records: dict[int, dict[str, Any]] = {}  # an array that several nodes share is stored once

    def record(self, array: Array, name: str) -> dict[str, Any]:
        if id(array) not in self._records:
            self._records[id(array)] = self._store(array, name)
        return self._records[id(array)]

    def _store(self, array: Array, name: str) -> dict[str, Any]:
        # An axis along which one value repeats, as an optimiser's first state does, is stored with size 1.
        distinct = array[(*(slice(None if stride else 1) for stride in array.strides), ...)]
        record: dict[str, Any] = {"shape": list(array.shape)}
        if array.dtype == STRING:
            lengths = np.array([len(text) for text in distinct.flat], INT64).reshape(distinct.shape)
            record["lengths"] = self._add(lengths, name)
            distinct = np.frombuffer(b"".join(distinct.flat), np.uint8)
        elif array.dtype in COMPLEX:
            record["complex"] = True
            distinct = np.stack([distinct.real, distinct.imag], -1)
        return record | {"tensor": self._add(distinct, name)}

    def _add(self, array: Array, name: str) -> str:
        key = f"{len(self.tensors)}:{name.encode(errors='replace').decode()}"
        self.tensors[key] = np.asarray(array, order="C")
        return key


def decode_array(record: Mapping[str, Any], tensors: Mapping[str, Array]) -> Array:
    """Return a read-only array. One of numbers shares its tensor's memory."""
    array = tensors[record["tensor"]]
    if "lengths" in record:
        lengths, joined = tensors[record["lengths"]], array.tobytes()
        ends = list(itertools.accumulate(lengths.ravel().tolist(), initial=0))
        if ends != sorted(ends) or ends[-1] != len(joined):
            raise ValueError(f"the lengths of the strings in {record['tensor']} do not add up")
        array = np.array([joined[start:end] for start, end in itertools.pairwise(ends)], STRING)
        array.flags.writeable = False  # so that a table's keys are known not to change
        array = array.reshape(lengths.shape)
    elif "complex" in record:
        array = array.view(np.result_type(array.dtype, np.complex64)).squeeze(-1)
    array = array.view() if list(array.shape) == record["shape"] else np.broadcast_to(array, record["shape"])
    array.flags.writeable = False
    return array
