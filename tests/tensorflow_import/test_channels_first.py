"""TensorFlow runs these ops channels first only on some devices, so its channels-last answers stand for both."""

import numpy as np
import pytest

from graphdefs import run_op
from tensorflow_oracle import recording
from tensorflow_oracle.drawing import Constant, all_cases

# For each input and then the result: "x" is a batch of pictures, "v" has an entry for each axis, "-" stays as it is.
ROLES = {
    "x-x": ["Conv2D", "Conv3D", "DepthwiseConv2dNative"],
    "v-xx": ["Conv2DBackpropInput", "Conv3DBackpropInputV2", "DepthwiseConv2dNativeBackpropInput"],
    "x-x-": ["Conv2DBackpropFilter", "Conv3DBackpropFilterV2", "DepthwiseConv2dNativeBackpropFilter"],
    "xx": ["MaxPool", "MaxPool3D", "AvgPool", "AvgPool3D", "DepthToSpace", "SpaceToDepth"],
    "xvvx": ["MaxPoolV2"],
    "xxxx": ["MaxPoolGrad", "MaxPool3DGrad", "MaxPoolGradGrad"],
    "vxx": ["AvgPoolGrad", "AvgPool3DGrad"],
}


def reordered(entries):
    return [entries[0], entries[-1], *entries[1:-1]] if len(entries) > 2 else list(entries)


def moved(role, given):
    array = given.array if isinstance(given, Constant) else given
    if role == "x":
        return np.moveaxis(array, -1, 1)
    return reordered(array.tolist()) if role == "v" else array


@pytest.mark.parametrize(("op", "roles"), [(op, roles) for roles, ops in ROLES.items() for op in ops])
def test_channels_first_gives_the_same_numbers(op, roles):
    answers = [answer for answer in recording.read(all_cases()[op].table) if answer.call.op == op and answer.results]
    answers = [answer for answer in answers if answer.call.attrs.get("ksize", [1])[-1] == 1]
    assert answers
    for answer in answers:
        attrs = {**answer.call.attrs, "data_format": "NCDHW" if "3D" in op else "NCHW"}
        attrs |= {name: reordered(attrs[name]) for name in ("strides", "dilations", "ksize") if name in attrs}
        if "explicit_paddings" in attrs:
            attrs["explicit_paddings"] = np.ravel(reordered(np.reshape(attrs["explicit_paddings"], (-1, 2)))).tolist()
        *inputs, expected = (moved(*pair) for pair in zip(roles, [*answer.call.inputs, *answer.results], strict=True))
        result = run_op(op, *inputs, **attrs)
        assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
        result, wide = result.astype("float64"), expected.astype("float64")
        tolerance = {"float16": 1e-2, "bfloat16": 6e-2}.get(expected.dtype.name, 2e-5)
        np.testing.assert_allclose(result, wide, atol=tolerance * np.abs(wide).max(initial=1))
