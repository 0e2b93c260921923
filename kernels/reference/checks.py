"""Conditions that a graph places on its own values."""

from opgraph.dtypes import Array
from opgraph.errors import Error


def check(condition: Array, *, message: str) -> Array:
    if not condition:
        raise Error(message)
    return condition
