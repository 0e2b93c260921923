"""The value of a list of tensors during a run."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeAlias

from opgraph.dtypes import DType

OpenShape: TypeAlias = tuple[int, ...] | None  # -1 for a size that is left open, and None for any shape


class TensorList:
    """A list that never changes, though an update takes constant time.

    All versions of a list share one table, which the version last used holds. Each of the others holds the
    changes that lead back to it from a neighbour. A loop uses only its newest version, and so never undoes any.
    """

    shape = None  # tells it from an array

    def __init__(self, dtype: DType, length: int, element_shape: OpenShape, growable: bool, rows: Any = None) -> None:
        self.dtype, self.length, self.element_shape, self.growable = dtype, length, element_shape, growable
        self._rows = rows  # an array whose rows are the elements that the table does not mention
        self._state: dict[int, Any] | tuple[TensorList, dict[int, Any]] = {}

    def element(self, index: int) -> Any:
        """Return None for an element that is not set."""
        return self._find(self._table(), index)

    def set_indexes(self) -> list[int]:
        rows = range(0 if self._rows is None else self._rows.shape[0])
        return [index for index in {*self._table(), *rows} if self.element(index) is not None]

    def updated(self, changes: Mapping[int, Any], length: int) -> TensorList:
        newer = TensorList(self.dtype, length, self.element_shape, self.growable, self._rows)
        self._hand_over(newer, changes)
        return newer

    def _find(self, table: dict[int, Any], index: int) -> Any:
        if index in table:
            return table[index]
        return self._rows[index, ...] if self._rows is not None and index < self._rows.shape[0] else None

    def _hand_over(self, other: TensorList, changes: Mapping[int, Any]) -> None:
        table = self._table()
        self._state = other, {index: self._find(table, index) for index in changes}
        table.update(changes)
        other._state = table

    def _table(self) -> dict[int, Any]:
        path, version = [], self
        while isinstance(version._state, tuple):
            path.append((version, *version._state))
            version = version._state[0]
        table = version._state
        for version, neighbour, changes in reversed(path):
            neighbour._hand_over(version, changes)
        return table
