"""The highest scores of a classifier, with their labels."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from opgraph.dtypes import BOOL, STRING, Array
from opgraph.errors import Error
from opgraph.shape_inference.tensor_type import TensorType


class Ranked(NamedTuple):
    output: str
    row: int
    rank: int
    class_: int
    label: str
    score: float | None  # None where the model gives only the class


class Ranking:
    def __init__(self, count: int, labels_file: Path | None) -> None:
        self._count, self._file = count, labels_file
        self._labels = None if labels_file is None else _read_labels(labels_file)

    def of(self, results: Mapping[str, Array]) -> list[Ranked]:
        """Rank each row of each output that has one score for each class."""
        tables = {name: rows for name, array in results.items() if (rows := _as_rows(array)) is not None}
        if not tables and (chosen := self._chosen(results)):
            return chosen
        if not tables:
            found = ", ".join(f"{name} ({TensorType.of(array)})" for name, array in results.items())
            raise Error(f"no output is a row of scores to rank: {found}. Choose one with --output, or save to .npz")
        if self._labels is not None:
            sizes = ", ".join(f"{name} has {rows.shape[1]} classes" for name, rows in tables.items())
            tables = {name: rows for name, rows in tables.items() if rows.shape[1] == len(self._labels)}
            if not tables:
                advice = "Give one line for each class, and for a background class too if the model has one"
                raise Error(f"{self._file} has {len(self._labels)} lines, but {sizes}. {advice}")
        ranked = []
        for name, rows in tables.items():
            order = np.argsort(np.where(np.isnan(rows), -np.inf, -rows), kind="stable")  # so that a NaN shows
            for row, classes in enumerate(order[:, : self._count].tolist()):
                for rank, class_ in enumerate(classes, 1):
                    label = self._labels[class_] if self._labels else ""
                    ranked.append(Ranked(name, row, rank, class_, label, float(rows[row, class_])))
        return ranked

    def _chosen(self, results: Mapping[str, Array]) -> list[Ranked]:
        """Label the outputs that are class numbers, for a model that ends in argmax."""
        chosen = []
        for name, array in results.items():
            for row, class_ in enumerate(array.ravel().tolist() if _is_wide_integer(array) and array.ndim < 2 else ()):
                if self._labels is not None and not 0 <= class_ < len(self._labels):
                    raise Error(f"{self._file} has {len(self._labels)} lines, but {name} gives class {class_}")
                chosen.append(Ranked(name, row, 1, class_, self._labels[class_] if self._labels else "", None))
        return chosen


def _is_wide_integer(array: Array) -> bool:
    """Class numbers and counts are. Quantised scores are narrower."""
    return array.dtype.kind == "i" and array.dtype.itemsize >= 4


def _as_rows(array: Array) -> Array | None:
    shape = [*array.shape[:1], *(size for size in array.shape[1:] if size != 1)]
    if array.dtype in (BOOL, STRING) or _is_wide_integer(array) or len(shape) not in (1, 2) or shape[-1] < 2:
        return None
    if len(shape) == 1 and array.ndim > 1:  # one score for each row of a batch
        return None
    return array.reshape(-1, shape[-1]).astype(np.float64)


def _read_labels(path: Path) -> list[str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise Error(f"cannot read {path}: {error.strerror or error}") from None
    except UnicodeDecodeError:
        raise Error(f"{path} is not UTF-8 text. Save it as UTF-8, with one label on each line") from None
    return [line.strip() for line in text.rstrip().split("\n")] if text.strip() else []
