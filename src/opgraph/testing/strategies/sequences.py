"""Calls whose operands must be in order."""

import numpy as np
from hypothesis import strategies as st

from opgraph.dtypes import GROUPS
from opgraph.testing.strategies import Sketch, shapes


def search_sorted(draw: st.DrawFn, breaking: str | None) -> Sketch:
    generator = np.random.default_rng(draw(st.integers(0, 99)))
    bounds = np.sort(generator.integers(0, 4, draw(shapes(least_rank=1, most_rank=3))))
    return {"bounds": bounds.astype(draw(st.sampled_from(GROUPS["number"])))}
