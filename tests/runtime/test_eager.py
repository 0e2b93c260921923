import numpy as np
import pytest

import opgraph as og
from opgraph import ops


def test_op_on_arrays_runs_at_once(device):
    x = np.arange(1, 7, dtype="float32").reshape(1, 1, 6)
    with og.eager(device=device):
        y = ops.conv(x, np.ones((1, 1, 3), "float32"), stride=2, cover_all=True)
        reversed_y = ops.conv(x[..., ::-1], np.ones((1, 1, 3), "float32"), stride=2, cover_all=True)
    assert y.tolist() == [[[6, 12, 11]]]
    assert reversed_y.tolist() == [[[15, 9, 3]]]


def test_result_is_the_callers_own():
    x = np.ones(4, "float32")
    for y in ops.identity(x), ops.reshape(x, (2, 2)), *ops.split(x, [1, 3]):
        assert y.flags.writeable
        assert not np.shares_memory(x, y)


def test_literals():
    assert ops.add(np.ones(2, "int16"), 1).dtype == np.int16
    assert ops.exp([0, 0]).dtype == np.float32
    assert ops.add(1, 2).dtype == np.int64
    assert ops.add(1, 2.5) == np.float32(3.5)


def test_rules_hold_for_arrays_too():
    with pytest.raises(og.RuleError, match="matmul: inner_sizes_match"):
        ops.matmul(np.ones((2, 3)), np.ones((2, 3)))


def test_switches_last_for_the_block():
    x = np.ones((1, 1, 2, 2, 2, 2))
    with og.eager(strict=True), pytest.raises(og.Error, match="strict"):
        ops.conv(x, x)
    assert ops.conv(x, x).item() == 16
    with pytest.raises(og.Error, match="Did you mean 'strict'"), og.eager(strcit=True):
        pass
