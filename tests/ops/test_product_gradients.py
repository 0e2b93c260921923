"""Derivatives of products are exact at zeros, to any order, and where the product itself underflows."""

import numpy as np
import pytest

import opgraph as og
from opgraph import ops

PRODUCTS = {
    "reduce_prod": ops.reduce_prod,
    "reduce_prod over two axes": lambda x: ops.reduce_prod(ops.reshape(x, (2, 1, 2)), (0, -1))[0],
    "cumprod": lambda x: ops.cumprod(x)[-1],
    "cumprod from the end": lambda x: ops.cumprod(ops.pad(x, widths=[(1, 0)]), exclusive=True, reverse=True)[0],
    "scatter_nd": lambda x: ops.scatter_nd(ops.pad(x[:1], widths=1), [[1]] * 3, x[1:], combine="prod")[1],
    "segment_reduce": lambda x: ops.segment_reduce(x, [1] * 4, 2, combine="prod")[1],
}


def _derivatives(name, values, places):
    """Return the gradient of the product, then that of its entry at the first place, and so on."""
    graph = og.Graph()
    x = graph.input("x", (4,))
    results = og.gradients(PRODUCTS[name](x), [x])
    for place in places:
        results += og.gradients(results[-1][place], [x])
    return og.Session(graph, [x], results, device="reference").run({x: np.array(values, "float32")})


@pytest.mark.parametrize("name", PRODUCTS)
def test_third_order_at_three_zeros(name):
    results = _derivatives(name, [0, 0, 5, 0], [3, 0])
    assert [result.tolist() for result in results] == [[0, 0, 0, 0], [0, 0, 0, 0], [0, 5, 0, 0]]


@pytest.mark.parametrize("name", PRODUCTS)
def test_a_product_that_underflows(name):
    (gradient,) = _derivatives(name, [1e-30, 2, 3, 1e-30], [])
    np.testing.assert_allclose(gradient, [6e-30, 0, 0, 6e-30], rtol=1e-6)
