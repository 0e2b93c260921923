"""Property tests that an op's declaration yields. They need Hypothesis, which the `check` extra brings."""

from opgraph.errors import import_extra

import_extra("hypothesis", "check")

from opgraph.testing.calls.call import Call  # noqa: E402
from opgraph.testing.calls.generation import breaking_calls, valid_calls  # noqa: E402
from opgraph.testing.check import check_call, check_op  # noqa: E402
from opgraph.testing.peers import Disagreement, check_against  # noqa: E402
from opgraph.testing.report import CheckError, Report  # noqa: E402

__all__ = [
    "Call",
    "CheckError",
    "Disagreement",
    "Report",
    "breaking_calls",
    "check_against",
    "check_call",
    "check_op",
    "valid_calls",
]
