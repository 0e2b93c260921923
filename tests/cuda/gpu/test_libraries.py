"""The libraries' own answers: which problems they take, and whether each engine that may be chosen is right."""

from itertools import islice, product

import pytest

from cuda_support.comparing import assert_matches_reference, libraries_of, normal
from cuda_support.convolutions import LAYERS, MODES, layer_arrays, three_convolutions
from cuda_support.library_answers import is_accepted
from opgraph import ops
from opgraph.dtypes import BFLOAT16, FLOAT32, FLOATS, accumulator
from opgraph.kernels.cuda.card import current_card
from opgraph.kernels.cuda.maps import dense_strides
from opgraph.kernels.cuda.products import engines
from opgraph.kernels.cuda.products.cublas_plans import Matmul, Matrices
from opgraph.kernels.cuda.products.cudnn_plans import Attention, Layout
from opgraph.options import Options


def has_engine(problem):
    return next(problem.engines(Options(), current_card()), None) is not None


@pytest.mark.parametrize("dtype", sorted(FLOATS, key=str), ids=str)
def test_the_stand_in_takes_the_products_that_cublas_takes(dtype):
    sizes, flags = [(64, 64, 64), (5, 7, 9), (1, 64, 64), (64, 64, 1)], [False, True]
    for batches, (m, k, n), result, *ending in product(
        (1, 3), sizes, {dtype, accumulator(dtype)}, flags, flags, ("", "relu", "gelu")
    ):
        problem = Matmul(dtype, batches, Matrices(m, k), Matrices(k, n), Matrices(m, n), result, *ending)
        assert has_engine(problem) == is_accepted(problem), problem


@pytest.mark.parametrize(("depth", "width"), [(8, 8), (12, 16), (16, 20), (256, 256), (264, 64), (64, 264)])
@pytest.mark.parametrize("dtype", [BFLOAT16, FLOAT32], ids=str)
def test_the_stand_in_takes_the_attention_that_cudnn_takes(dtype, depth, width):
    keys, values = (Layout(sizes := (2, 3, 37, last), dense_strides(sizes)) for last in (depth, width))
    problem = Attention(dtype, values, keys, keys, values, mask=None, scale=1.0, causal=False)
    assert has_engine(problem) == is_accepted(problem)


@pytest.mark.parametrize("layer", LAYERS)
@pytest.mark.parametrize(("dtype", "options", "tolerance"), MODES)
def test_every_engine_that_tuning_may_choose_is_right(layer, dtype, options, tolerance, monkeypatch):
    offered = {}

    def engine_of_this_rank(problem, nbytes, options, card):
        if problem not in offered:
            offered[problem] = list(islice(problem.engines(options, card), engines.TUNED_ENGINES))
        return offered[problem][rank % len(offered[problem])] if offered[problem] else None

    monkeypatch.setattr(engines, "_choose_engine", engine_of_this_rank)
    for rank in range(engines.TUNED_ENGINES):  # noqa: B007
        assert_matches_reference(three_convolutions(layer), *layer_arrays(layer, dtype), tolerance=tolerance, **options)


def test_attention_is_right_at_each_size_in_turn():
    for items, length in (1, 128), (32, 128), (2, 64), (2, 77), (3, 200):
        factors = [normal(items, 4, length, 64, dtype="bfloat16", seed=seed) for seed in range(3)]
        kernels = assert_matches_reference(ops.attention, *factors, normal(items, 1, 1, length, dtype="bfloat16"))
        assert libraries_of(kernels)[-1] == "cudnn attention"
