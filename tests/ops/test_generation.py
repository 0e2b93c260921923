"""The calls that a declaration yields are varied, and those for a rule break that rule alone."""

from random import Random

import numpy as np
import pytest
from hypothesis import given

import opgraph as og
from depth import seeded
from opgraph.registry.inference import infer, read_attrs
from opgraph.registry.scope import Scope
from opgraph.registry.table import find_op
from opgraph.testing import Call, breaking_calls
from opgraph.testing.calls.call import VIEWS
from opgraph.testing.calls.generation import sample

CONV = find_op("conv")


def drawn(count, breaking=None):
    calls = [each.call() for each in sample(CONV, count, Random(0), breaking)]
    assert len(calls) == count
    return calls


def test_valid_convolutions_are_varied():
    calls = drawn(200)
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
    for call in drawn(20, og.schemas()["conv"].rules[rule]):
        scope = Scope(CONV, call.types, read_attrs(CONV, call.attrs))
        assert [each.name for each in CONV.rules if not scope.holds(each)] == [rule]


def test_a_call_offers_its_shapes_and_its_attributes_in_full():
    call = Call(CONV, (np.zeros((1, 2, 5, 7), "float32"), np.zeros((4, 2, 3, 3), "float32"), None), {"stride": 2})
    assert (call.input_shapes, call.output_shapes) == (((1, 2, 5, 7), (4, 2, 3, 3), None), ((1, 4, 2, 3),))
    assert (call.full_attrs["stride"], call.full_attrs["pad"]) == ((2, 2), ((0, 0), (0, 0)))


@seeded(1)
@given(breaking_calls("conv", "channels_match"))
def test_hypothesis_draws_the_same_kind_of_call(call):
    with pytest.raises(og.RuleError, match="channels_match"):
        og.infer("conv", call.inputs, call.attrs)
