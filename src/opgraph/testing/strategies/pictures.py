"""Calls to the ops that read picture files."""

import io

import numpy as np
from hypothesis import strategies as st

from opgraph.dtypes import STRING
from opgraph.errors import import_extra
from opgraph.testing.strategies import Sketch


def decode_picture(draw: st.DrawFn, breaking: str | None) -> Sketch:
    pillow, file = import_extra("PIL.Image", "pictures"), io.BytesIO()
    size = draw(st.tuples(st.integers(8, 20), st.integers(8, 20)))
    kind, channels = draw(st.sampled_from([("PNG", 0), ("PNG", 2), ("JPEG", 1), ("JPEG", 3), ("GIF", 3), ("BMP", 4)]))
    pillow.linear_gradient("L").resize(size).convert("RGB").save(file, kind)
    shrink = draw(st.sampled_from((1, 2, 4, 8))) if breaking is None else 3
    return {"data": np.array(file.getvalue(), STRING), "channels": channels, "shrink": shrink, "smooth": True}
