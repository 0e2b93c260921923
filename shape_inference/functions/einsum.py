"""What the letters of an einsum equation stand for."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from opgraph.shape_inference.helpers import broadcast, broadcastable
from opgraph.shape_inference.rules import require
from opgraph.shape_inference.sizes import Shape, Size, equal
from opgraph.shape_inference.tensor_type import TensorType

_TERM = r"[A-Za-z]*(?:\.\.\.[A-Za-z]*)?"


class Equation(NamedTuple):
    """A label for each axis. Those under "..." are numbers, counted from its end."""

    terms: list[list[str]]
    result: list[str]
    sizes: dict[str, Size]


def einsum(*xs: TensorType, equation: str) -> Shape:
    parsed = parse(equation, xs)
    return tuple(parsed.sizes[label] for label in parsed.result)


def parse(equation: str, xs: Sequence[TensorType]) -> Equation:
    text, detail = "".join(equation.split()), f"equation = {equation!r}"
    require("well_formed", re.fullmatch(f"{_TERM}(?:,{_TERM})*->{_TERM}", text) is not None, detail)
    sources, result = text.split("->")
    kept, terms = result.replace("...", ""), sources.split(",")
    require("well_formed", len(terms) == len(xs) and len(set(kept) & set(sources)) == len(kept), detail)
    sizes: dict[str, Size] = {}
    labelled, runs = [], []
    for term, x in zip(terms, xs, strict=True):
        spare = len(x.sizes) - len(term.replace("...", ""))
        require("ranks_match", spare >= 0 if "..." in term else spare == 0, f"{term!r} does not fit {x}")
        labelled.append(_labels(term, spare))
        pairs = list(zip(labelled[-1], x.sizes, strict=True))
        runs.append(tuple(size for label, size in pairs if label.isdecimal()))
        for letter, size in (pair for pair in pairs if pair[0].isalpha()):
            known = sizes.setdefault(letter, size)
            require("sizes_match", equal(known, size), f"{letter} is both {known} and {size}")
    require("sizes_match", broadcastable(*runs), f'the axes under "..." are {runs}')
    run = broadcast(*runs)
    require("sizes_match", "..." in result or not run, f'the result has no "..." for {run}')
    sizes.update(zip(_labels("...", len(run)), run, strict=True))
    return Equation(labelled, _labels(result, len(run)), sizes)


def _labels(term: str, spare: int) -> list[str]:
    before, _, after = term.partition("...")
    return [*before, *map(str, range(spare, 0, -1)), *after]
