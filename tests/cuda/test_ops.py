"""Every op agrees with its reference kernel on calls drawn from its declaration."""

from dataclasses import replace

import pytest
from hypothesis import HealthCheck, Phase, given, settings

from cuda_support.comparing import ON_GPU
from opgraph.kernels import cuda
from opgraph.registry.table import OPS
from opgraph.testing import valid_calls
from opgraph.testing.properties.devices import device_agrees


def examples_for(op):
    """Offline each new kernel costs a run of the host's compiler, and the elementwise ones differ by one line."""
    if op.elementwise:
        return 8 if ON_GPU else 2
    return (40 if ON_GPU else 12) if "cuda" in op.kernels else (10 if ON_GPU else 2)


def check(op):
    @settings(
        max_examples=examples_for(op) + 1,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(valid_calls(op))
    def agrees(call):
        device_agrees(call, "cuda")

    agrees()


@pytest.mark.parametrize(
    "op",
    [op for op in OPS.values() if not op.structural and not any(port.is_list for port in (*op.inputs, *op.outputs))],
    ids=lambda op: op.name,
)
def test_op(op):
    check(op)


@pytest.mark.parametrize("name", ["conv", "deconv", "conv_filter_grad", "matmul"])
def test_product_without_cudnn(name, monkeypatch):
    open_device = cuda.open_device
    monkeypatch.setattr(cuda, "open_device", lambda options: open_device(replace(options, cudnn=False)))
    check(OPS[name])
