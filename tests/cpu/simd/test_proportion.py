"""Planning and running take work in proportion to the tensors, whatever the attributes say."""

import numpy as np
import pytest

import opgraph as og
from opgraph import ops
from opgraph.kernels.tasks import Tensor


def test_planning_a_concat_is_linear_in_its_parts(new_case, monkeypatch):
    lookups, root = [], Tensor.root.fget
    monkeypatch.setattr(Tensor, "root", property(lambda tensor: lookups.append(None) or root(tensor)))

    def work(parts):
        case = new_case()
        x = case.input(2, 3)
        lookups.clear()
        case.check(ops.concat([x + float(part) for part in range(parts)], -1))
        return len(lookups)

    assert work(200) < 4.2 * work(50)


@pytest.mark.parametrize("device", ["cpu", "reference"])
@pytest.mark.parametrize("size", [2**31 - 1, (1, 2**31 - 1), 100_001])
def test_a_window_far_larger_than_the_picture(case, device, size):
    x = case.input(1, 5, 5, 2)
    picture, axes = case.feeds[x], (2,) if isinstance(size, tuple) else (1, 2)
    window = {"stride": 1, "pad": "same", "layout": "channels_last"}
    mean = ops.avg_pool(x, size, count_pad=False, **window)
    outputs = [mean, *og.gradients(mean, x, upstream=x), ops.max_pool(x, size, **window)]
    wanted = [*[picture.mean(axes, keepdims=True)] * 2, picture.max(axes, keepdims=True)]
    for got, want in zip(case.run(outputs, device=device)[0], wanted, strict=True):
        np.testing.assert_allclose(got, np.broadcast_to(want, picture.shape), atol=1e-6)
