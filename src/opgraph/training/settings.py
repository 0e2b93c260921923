"""Checks the numbers that users give to optimisers."""

import math
import numbers

from opgraph.errors import Error


def setting(name: str, number: float, below: float = math.inf) -> float:
    """Return Python's float, which takes the parameters' dtype where one of NumPy's would keep its own."""
    if not isinstance(number, numbers.Real) or not 0 <= number < below:
        bound = f" to below {below}" if below < math.inf else ""
        raise Error(f"{name} must be a number from 0{bound}, not {number!r}")
    return float(number)


def count_setting(name: str, number: int) -> int:
    if not isinstance(number, numbers.Integral) or number < 1:
        raise Error(f"{name} must be a whole number from 1, not {number!r}")
    return int(number)
