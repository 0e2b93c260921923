"""Random networks of the ops that the cpu device merges, moves and shrinks, against the reference."""

import os

import pytest

from opgraph import ops

LAST = {"layout": "channels_last"}
SEEDS = int(os.environ.get("OPGRAPH_NETWORK_SEEDS", "25"))


def grow(case, values):
    """Return a new picture that is made of some of the earlier ones, most often of the last."""
    pick = case.pick
    x = values[-1] if case.rng.random() < 0.75 else pick(*values)
    channels, filters = x.shape[-1], pick(3, 8, 16, 21, 40, x.shape[-1], x.shape[-1])
    same_size = [value for value in values if value.shape[:-1] == x.shape[:-1]]
    same_shape = [value for value in same_size if value.shape == x.shape]
    makers = [
        lambda: case.conv(x, filters),
        lambda: case.conv(x, filters, bias=False),
        lambda: case.conv(x, filters, stride=2),
        lambda: case.conv(x, filters, pick((3, 3), (1, 7), (5, 5)), dilation=pick(1, 2)),
        lambda: case.depthwise(x, pick((3, 3), (5, 5), (1, 1)), stride=pick(1, 1, 2)),
        lambda: ops.matmul(x, case.constant(channels, filters, scale=channels**-0.5)),
        lambda: pick(ops.max_pool, ops.avg_pool)(x, pick(2, 3), stride=pick(1, 2), pad="same", **LAST),
        lambda: ops.concat([x, *(pick(*same_size) for _ in range(pick(1, 2)))], -1),
        lambda: ops.concat([pick(*same_size), x], 3),
        lambda: pick(ops.relu, ops.swish, ops.tanh, ops.leaky_relu, ops.hard_swish)(x),
        lambda: ops.relu((x - case.constant(channels)) * case.constant(channels, scale=0.5) + case.constant(channels)),
        lambda: x + pick(*same_shape),
        lambda: pick(*same_shape) + x,
        lambda: x * ops.sigmoid(case.conv(ops.reduce_mean(x, (1, 2), keepdims=True), channels)),
        lambda: ops.reshape(ops.tanh(ops.reshape(x, (-1, channels))), x.shape),
        lambda: x[..., : (channels + 1) // 2],
    ]
    return pick(*makers)()


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_random_network(isa, new_case, seed):
    case = new_case(seed)
    values = [case.input(case.pick(1, 1, 2), case.pick(5, 12, 26), case.pick(4, 9, 20), case.pick(3, 16))]
    for _ in range(case.pick(5, 10, 20)):
        values.append(grow(case, values))
    case.check(values[-1], case.pick(*values[1:]), error=3e-5, threads=case.pick(1, 2, 3))
