"""Every op is held to its declaration."""

import pytest

from depth import EXAMPLES, SEED
from opgraph.registry.builtin import BUILTIN_OPS
from opgraph.testing import check_op


@pytest.mark.parametrize("op", [op for op in BUILTIN_OPS if not op.structural], ids=lambda op: op.name)
def test_op_keeps_its_declaration(op):
    report = check_op(op, examples=EXAMPLES, seed=SEED)
    assert list(report.rules) == [rule.name for rule in op.rules]
    assert all((report.cases | report.rules).values())
