"""The values that `domain:` allows an input or a float attribute to take."""

import re
from typing import NamedTuple

from opgraph.errors import Error, suggestion


class Domain(NamedTuple):
    """The range from which checks draw. Its ends are expressions, and only the low one is in it."""

    low: str
    high: str
    skips_zero: bool = False


NAMED = {
    "finite": Domain("-4", "4"),
    "nonzero": Domain("-4", "4", skips_zero=True),
    "positive": Domain("0.125", "4"),
    "nonnegative": Domain("0", "4"),
    "above_one": Domain("1.125", "5"),
    "unit": Domain("-0.875", "0.875"),
    "probability": Domain("0.0625", "0.9375"),
}


def parse_domain(source: str) -> Domain:
    if match := re.fullmatch(r"below\((.+)\)", source):
        return Domain("0", match[1])
    if match := re.fullmatch(r"between\((.+)\)", source):
        return Domain(f"({match[1]})[0]", f"({match[1]})[1]")
    if source not in NAMED:
        hint = suggestion(source, NAMED) or f" They are: {', '.join(NAMED)}, below(high), between(low, high)"
        raise Error(f"{source!r} is no domain.{hint}")
    return NAMED[source]
