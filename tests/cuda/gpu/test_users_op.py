"""The example's CuPy kernel runs between the built-in ones."""

import cupy
import numpy as np

import opgraph as og
from cuda_support.comparing import assert_matches_reference, normal
from cuda_support.recorded import ROOT
from opgraph import ops


def test_pair_sum():
    og.load_ops(ROOT / "examples" / "pair_sum" / "pair_sum.yaml")
    x = normal(5, 12)
    kernels = assert_matches_reference(lambda x: ops.tanh(ops.pair_sum(ops.relu(x))), x)
    assert kernels[1] == "pair_sum_cuda:pair_sum"
    np.testing.assert_array_equal(ops.pair_sum(cupy.asarray(x)).get(), x[:, ::2] + x[:, 1::2])
