"""A call that breaks a rule or a bound is refused under its name, and the kernel could not have served it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from opgraph.dtypes import FLOATS
from opgraph.errors import RuleError
from opgraph.graph.graph import Graph
from opgraph.registry.attributes import SIZE_TYPES
from opgraph.registry.inference import infer
from opgraph.registry.schema import Attr, Op, Rule
from opgraph.runtime.session import Session
from opgraph.shape_inference.rules import waiving
from opgraph.shape_inference.tensor_type import TensorType
from opgraph.testing.calls.call import Call
from opgraph.testing.properties import Fault, NothingToCheck
from opgraph.testing.properties.devices import device_agrees
from opgraph.testing.properties.shapes import listing, results_have, shapes_match_kernel
from opgraph.testing.running import graph_inputs, run_definition


def refused_by_name(call: Call, rule: Rule) -> None:
    """With known sizes the node is refused at once, and with symbolic ones no later than when it runs."""
    for symbolic in (False,) if call.has_lists else (False, True):
        graph = Graph()
        inputs, feeds = graph_inputs(call, graph, symbolic=symbolic)
        try:
            outputs = graph.add(call.op, inputs, call.attrs)
            if symbolic:
                Session(graph, list(feeds), outputs, device="reference").run(feeds)
        except RuleError as error:
            # While this rule is undecided, a later one that the call breaks too may speak first.
            if error.rule != rule.name and not (symbolic and not graph.nodes[-1].operands):
                raise Fault(f"the call breaks {rule.name}, but is refused as: {error}") from error
        else:
            raise Fault(f"the call breaks {rule.name}, but is accepted{' with symbolic sizes' * symbolic}")


def kernel_objects(call: Call, rule: Rule) -> bool:
    """Return whether the kernel fails on the call, or contradicts what would be declared without the rule.

    Agreement is a fault unless the rule says `stricter`. But NumPy serves most calls on empty tensors, so one such
    tensor excuses a user's op. Models rely on where a built-in op's results may be empty, so it needs all to be.
    """
    try:
        with waiving(rule.name):
            types, attrs = infer(_without(call.op, rule), call.types, call.attrs)
        results = run_definition(call, attrs)
    except Exception:
        return True
    if not results_have(results, types):
        return True
    are_empty = [0 in (tensor.shape or ()) for tensor in (*call.values, *results) if tensor is not None]
    if not rule.stricter and not (any(are_empty) if call.op.file else all(are_empty)):
        served = listing([TensorType.of(result) for result in results])
        raise Fault(
            f"{rule.name} refuses the call, but the kernel serves it, and returns {served} as declared. "
            "Loosen the rule, make the kernel refuse, or give the rule a reason under `stricter`"
        )
    return False


def questioned_bounds(op: Op) -> list[Attr]:
    """Return the attributes whose `min` needs a reason. 0 and 1 are where a count starts, and need none."""
    return [attr for attr in op.attrs if attr.type in SIZE_TYPES and (attr.min or 0) > 1 and not attr.stricter]


@cache
def with_lower_min(op: Op, attr: Attr) -> Op:
    lowered = replace(attr, min=math.ceil(attr.min or 0) - 1)
    return replace(op, attrs=tuple(lowered if each is attr else each for each in op.attrs))


def is_served(call: Call, devices: Sequence[str]) -> bool:
    """Whether every kernel gives finite results of the declared types."""
    try:
        shapes_match_kernel(call)
        results = run_definition(call, call.full_attrs)
        for device in devices:
            device_agrees(call, device)
    except Exception:
        return False
    if any(result.shape is None or not result.size for result in results):
        raise NothingToCheck
    return all(np.isfinite(result).all() for result in results if result.dtype in FLOATS)


@cache
def _without(op: Op, rule: Rule) -> Op:
    return replace(op, rules=tuple(each for each in op.rules if each is not rule), values=None)
