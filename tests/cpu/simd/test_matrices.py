import numpy as np
import pytest

import opgraph as og
from opgraph import ops


@pytest.mark.parametrize("seed", range(12))
def test_products_of_two_inputs(new_case, isa, seed):
    case = new_case(seed)
    rows, depth, columns = case.pick(4, 7, 50, 170), case.pick(1, 17, 64, 400), case.pick(8, 33, 64, 130)
    flip_a, flip_b = bool(seed & 1), bool(seed & 2)
    left, right = [((), ()), ((3,), ()), ((2, 1), (3,))][seed // 4]
    a = case.input(*left, *((depth, rows) if flip_a else (rows, depth)))
    b = case.input(*right, *((columns, depth) if flip_b else (depth, columns)))
    y = ops.matmul(a, b, transpose_a=flip_a, transpose_b=flip_b)
    y = y + case.input(columns) if case.pick(True, False) else y
    y = case.input(*y.shape) + y if case.pick(True, False) else y
    assert case.check(y, threads=case.pick(1, 2, 3)) == ["simd product"]


@pytest.mark.parametrize(("rows", "columns"), [(2400, 20), (5, 1100)])
def test_a_product_of_several_bands_or_blocks(case, rows, columns):
    assert case.check(case.input(rows, 390) @ case.input(390, columns), threads=1) == ["simd product"]


@pytest.mark.parametrize("flipped", [False, True])
def test_a_loop_packs_a_matrix_once_if_no_turn_changes_it(case, isa, flipped):
    fixed, turns = case.input(70, 70) * 0.1, case.feed(np.int64(3))

    def turn(count, x, changing):
        return count + 1, ops.matmul(x, fixed, transpose_b=flipped) @ changing, changing * 0.5

    _, y, _ = og.while_loop(lambda count, *_: count < turns, turn, [0, case.input(5, 70), fixed])
    kernels = case.check(y)
    assert (kernels.count("simd packing"), kernels.count("simd product")) == (1, 6)


@pytest.mark.parametrize("seed", range(10))
def test_a_narrow_convolution_in_training_is_a_product(new_case, seed):
    case = new_case(seed)
    window, layout = case.pick((3, 3), (1, 1), (2, 3)), case.pick("channels_first", "channels_last")
    x, w = case.input(2, 6, 5, 7), case.input(*((130, 7, *window) if layout == "channels_first" else (130, *window, 7)))
    geometry = case.pick({"pad": "same"}, {"stride": 2, "pad": 1, "cover_all": True}, {"dilation": (2, 1)})
    y = ops.conv(x, w, case.pick(None, case.input(130)), layout="channels_last", filter_layout=layout, **geometry)
    assert [name for name in case.check(y, *og.gradients(y, [w], y)) if name != "copy"] == ["simd product"] * 2


def test_a_product_reads_its_factors_where_they_lie(case, isa):
    query, key = (ops.transpose(case.input(2, 9, 3, 20), (0, 2, 1, 3)) for _ in range(2))
    cut = case.input(3, 12, 20)[1:] @ case.input(30, 40)[25:5:-1, 7:] + case.input(2, 33)[1]
    stretched = ops.broadcast_to(case.input(6, 1), (6, 5)) @ ops.broadcast_to(case.input(1, 9), (5, 9))
    assert case.check(ops.matmul(query, key, transpose_b=True), cut, stretched) == ["simd product"] * 3


def test_a_product_has_a_copy_made_of_what_it_cannot_read(case):
    case.check(
        case.input(12, 20)[::2, ::2] @ case.input(10, 9), case.input(6, 4) @ case.input(4, 9) + case.input(6, 12)[:, 3:]
    )
