"""The calls that a declaration yields are varied, and those for a rule break that rule alone."""

import pytest

from opgraph.registry.inference import infer, read_attrs
from opgraph.registry.scope import Scope
from opgraph.registry.table import find_op
from opgraph.testing import breaking_calls, valid_calls
from opgraph.testing.call import VIEWS
from opgraph.testing.search import Search

CONV = find_op("conv")


def drawn(strategy, count):
    calls = []
    Search(calls.append, shrink_seconds=0).run(strategy, count, seed=0)
    assert len(calls) == count
    return calls


def test_valid_convolutions_are_varied():
    calls = drawn(valid_calls("conv"), 200)
    xs = [call.inputs[0] for call in calls]
    attrs = [infer(CONV, call.types, call.attrs).attrs for call in calls]
    assert {x.ndim for x in xs} >= {3, 4, 5}
    assert {x.dtype for x in xs} == set(CONV.dtypes["T"])
    assert {call.view for call in calls} == set(VIEWS)
    assert {call.inputs[2] is None for call in calls} == {True, False}
    assert len({(each["layout"], each["filter_layout"], each["cover_all"]) for each in attrs}) == 8
    # The solver must not take the easy way out, through empty tensors or a single group.
    assert 10 < sum(not x.size for x in xs) < 70
    assert sum(each["groups"] > 1 for each in attrs) > 30
    assert sum(each["pad"] != "same" and max(each["dilation"]) > 1 for each in attrs) > 30


@pytest.mark.parametrize("rule", ["channels_match", "groups_divide_filters", "window_fits"])
def test_a_breaking_call_breaks_one_rule(rule):
    for call in drawn(breaking_calls("conv", rule), 20):
        scope = Scope(CONV, call.types, read_attrs(CONV, call.attrs))
        assert [each.name for each in CONV.rules if not scope.holds(each)] == [rule]
