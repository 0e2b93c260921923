"""Every op is held to its declaration. OPGRAPH_EXAMPLES and OPGRAPH_SEED make the search deeper or different."""

import os

import pytest

from opgraph.registry.builtin import BUILTIN_OPS
from opgraph.testing import check_op
from opgraph.testing.check import EXAMPLES


@pytest.mark.parametrize("op", [op for op in BUILTIN_OPS if not op.structural], ids=lambda op: op.name)
def test_op_keeps_its_declaration(op):
    examples, seed = int(os.environ.get("OPGRAPH_EXAMPLES", EXAMPLES)), int(os.environ.get("OPGRAPH_SEED", "0"))
    report = check_op(op, examples=examples, seed=seed)
    assert list(report.rules) == [rule.name for rule in op.rules]
    assert all((report.cases | report.rules).values())
