"""TensorFlow's answers as files: one line of JSON for each, compressed."""

import gzip
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from graphdefs import Shape, Type
from opgraph.dtypes import as_dtype, name_of
from tensorflow_oracle.drawing import Call, Constant, all_cases


@dataclass
class Answer:
    call: Call
    results: list | None = None
    error: str | None = None


def update(table, answers):
    """Replace what is recorded of these ops."""
    kept = set(all_cases()) - {answer.call.op for answer in answers}
    before = [answer for answer in read(table) if answer.call.op in kept]
    answers = sorted([*before, *answers], key=lambda answer: answer.call.op)
    lines = "".join(json.dumps(answer, default=_encoded, separators=(",", ":")) + "\n" for answer in answers)
    _path(table).write_bytes(gzip.compress(lines.encode(), mtime=0))


@cache
def read(table):
    lines = gzip.decompress(_path(table).read_bytes()).splitlines() if _path(table).exists() else []
    return [json.loads(line, object_hook=_decoded) for line in lines]


def _path(table):
    return Path(__file__).parent / "recorded" / f"{table}.jsonl.gz"


_CLASSES = {kind.__name__: kind for kind in (Answer, Call, Constant, Shape, Type)}


def _encoded(thing):
    if type(thing).__name__ in _CLASSES:
        return {"is": type(thing).__name__, **vars(thing)}
    if isinstance(thing, np.ndarray):
        data = [entry.hex() for entry in thing.flat] if thing.dtype == object else thing.tobytes().hex()
        return {"is": "array", "dtype": name_of(thing.dtype), "shape": thing.shape, "data": data}
    return thing.item() if isinstance(thing, np.generic) else {"is": "dtype", "name": name_of(np.dtype(thing))}


def _decoded(entry):
    kind = entry.pop("is", None)
    if kind == "array" and entry["dtype"] == "string":
        return np.array(list(map(bytes.fromhex, entry["data"])), object).reshape(entry["shape"])
    if kind == "array":
        return np.frombuffer(bytes.fromhex(entry["data"]), as_dtype(entry["dtype"])).reshape(entry["shape"])
    if kind == "dtype":
        return as_dtype(entry["name"])
    return _CLASSES[kind](**entry) if kind else entry
