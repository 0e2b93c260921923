"""Every op is held to its declaration."""

import pytest

from depth import EXAMPLES, SEED
from opgraph.registry.builtin import BUILTIN_OPS
from opgraph.testing import check_op

# The CPU's ways to compute an op, as `explain` names them. Random calls seldom reach these, so `examples` do.
METHODS = {
    "conv": ("winograd F(4x4", "winograd F(2x2", "simd direct", "simd depthwise", "oneDNN conv"),
    "deconv": ("simd direct", "oneDNN deconv"),
    "matmul": ("simd direct", "oneDNN matmul"),
    "integer_conv": ("simd int8",),
    "integer_matmul": ("simd int8",),
    "max_pool": ("simd pooling", "max pool"),
    "avg_pool": ("simd pooling", "oneDNN average pool"),
}


@pytest.mark.parametrize("op", [op for op in BUILTIN_OPS if not op.structural], ids=lambda op: op.name)
def test_op_keeps_its_declaration(op):
    report = check_op(op, examples=EXAMPLES, seed=SEED)
    assert list(report.rules) == [rule.name for rule in op.rules]
    assert all((report.cases | report.rules).values())
    ran = " ".join(report.kernels.get("cpu", ()))
    assert [method for method in METHODS.get(op.name, ()) if method not in ran] == []
