"""Shares out sums among threads. source/common.cuh has the other half of `Team`."""

from typing import NamedTuple

from opgraph.kernels.cuda.compiler import THREADS
from opgraph.kernels.cuda.launches import BUSY_THREADS, divide_up, power_of_two

_LEAST_SHARE = 4  # terms for one thread, below which merging costs more than it saves
_LONGEST_SHARE = 1024  # terms that one thread adds in a row, which bounds the rounding error
_MOST_CHUNKS = 65535  # CUDA's limit on the grid's second axis
_WARP = 32
_NEIGHBOURS = 16  # threads that should read adjacent memory


class Team(NamedTuple):
    """The threads of a block that share one result, and how far apart they are."""

    members: int
    spacing: int


def form_team(terms: int, adjacent_results: int) -> Team:
    """Return the team for a sum, given how many results have their terms side by side in memory."""
    neighbours = min(power_of_two(adjacent_results), _NEIGHBOURS)
    members = min(power_of_two(terms // _LEAST_SHARE), THREADS // neighbours)
    return Team(members, 1 if neighbours == 1 else THREADS // members)


def form_row_team(terms: int) -> Team:
    """Return the team for a row that is summed more than once. A warp merges without barriers, so one is preferred."""
    return Team(min(power_of_two(terms), _WARP) if terms <= 2 * _LEAST_SHARE * _WARP else THREADS, 1)


def count_chunks(terms: int, results: int, members: int) -> int:
    """Return into how many parts to cut each sum, where a second kernel will add the parts."""
    for_speed = min(BUSY_THREADS // (results * members), terms // (members * 2 * _LEAST_SHARE))
    for_accuracy = divide_up(terms, members * _LONGEST_SHARE)
    return min(max(1, for_speed, for_accuracy), _MOST_CHUNKS)
