"""Holds an op to its declaration."""

import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from hypothesis import strategies as st

from opgraph.errors import Error, RuleError
from opgraph.options import Options
from opgraph.registry.inference import infer
from opgraph.registry.schema import Op, Rule
from opgraph.runtime.resources import open_device
from opgraph.testing.call import Call
from opgraph.testing.generation import as_op, breaking_calls, valid_calls
from opgraph.testing.properties import Fault, NothingToCheck
from opgraph.testing.properties.devices import device_agrees
from opgraph.testing.properties.exporting import can_check_export, export_agrees
from opgraph.testing.properties.gradients import gradients_agree, is_differentiable
from opgraph.testing.properties.rules import kernel_objects, refused_by_name
from opgraph.testing.properties.shapes import shapes_match_kernel, symbols_match_numbers
from opgraph.testing.report import CheckError, Failure, Report
from opgraph.testing.search import Search

EXAMPLES = 20
_FEWEST_CASES = 4


class _Property(NamedTuple):
    name: str
    check: Callable[[Call], object]
    share: float  # of the examples, by what one costs
    smooth: bool = False
    may_be_idle: bool = False  # whether it can be right that no call reaches it


def check_op(
    op: Op | str,
    devices: Sequence[str] = ("cpu",),
    *,
    examples: int = EXAMPLES,
    seed: int = 0,
    gradients: bool = True,
    shrink_seconds: float = 3.0,
) -> Report:
    """Check an op on generated calls. Return how many reached each property and rule, or raise a CheckError.

    `examples` is the number of valid calls for the simplest op. One with more rules and attributes gets more.
    """
    op = as_op(op)
    if op.structural:
        raise Error(f"{op.name} is part of a graph's structure, and has no calls of its own to check")
    for device in devices:
        open_device(device, Options())
    report = Report(op.name)
    scaled = examples * (1 + (len(op.attrs) + len(op.rules) + len(op.inputs) - 1) / 3)

    def run(
        subject: str,
        calls: st.SearchStrategy[Call],
        check: Callable[[Call], object],
        count: float,
        may_be_idle: bool = False,
    ) -> int:
        own_seed = zlib.crc32(f"{op.name} {subject} {seed}".encode())
        outcome = Search(check, shrink_seconds)
        try:
            outcome.run(calls, max(round(count), _FEWEST_CASES), own_seed)
        except Exception as error:
            report.failures.append(Failure(subject, f"no call could be drawn: {type(error).__name__}: {error}"))
            return 0
        if (call := outcome.counterexample) is not None:
            report.failures.append(Failure(subject, outcome.message, call, call.source(tuple(devices))))
        elif not outcome.cases and not may_be_idle:
            advice = "If one exists, give the op a `strategy` that finds it"
            report.failures.append(Failure(subject, f"no generated call reached it. {advice}"))
        return outcome.cases

    for name, check, share, smooth, may_be_idle in _properties(op, devices, gradients):
        report.cases[name] = run(name, valid_calls(op, smooth=smooth), check, scaled * share, may_be_idle)
        if report.failures and name == "shapes":
            raise CheckError(report)  # the other properties all rest on this one
    for rule in op.rules:
        objections: list[bool] = []
        failures = len(report.failures)
        check = partial(_breaks_rule, rule=rule, objections=objections)
        report.rules[rule.name] = run(rule.name, breaking_calls(op, rule.name), check, examples * 0.6)
        if not rule.stricter and not any(objections) and len(report.failures) == failures:
            message = "the kernel serves every call that it refuses. Drop it, or give it a reason under `stricter`"
            report.failures.append(Failure(rule.name, message))
    if report.failures:
        raise CheckError(report)
    return report


def check_call(
    op: Op | str, inputs: Sequence[Any], attrs: Mapping[str, Any] | None = None, devices: Sequence[str] = ("cpu",)
) -> None:
    """Check one call as `check_op` would, and raise a CheckError for the first property that is false."""
    call = Call(as_op(op), tuple(inputs), attrs or {})
    checks = [(each.name, each.check) for each in _properties(call.op, devices, gradients=True)]
    try:
        infer(call.op, call.types, call.attrs)
    except RuleError as error:
        broken = [rule for rule in call.op.rules if rule.name == error.rule]
        checks = [(rule.name, partial(_breaks_rule, rule=rule, objections=[])) for rule in broken] or checks
    for name, check in checks:
        try:
            check(call)
        except NothingToCheck:
            continue
        except Fault as fault:
            raise CheckError(Report(call.op.name, failures=[Failure(name, str(fault))])) from fault


def _properties(op: Op, devices: Sequence[str], gradients: bool) -> Iterator[_Property]:
    yield _Property("shapes", shapes_match_kernel, 1)
    yield _Property("symbols", symbols_match_numbers, 0.5)
    if any(port.is_list for port in (*op.inputs, *op.outputs)):
        return  # a list can be neither fed nor fetched, and every device runs its ops with the reference kernel
    for device in dict.fromkeys(("reference", *devices)):
        yield _Property(device, partial(device_agrees, device=device), 0.2 if device == "reference" else 0.8)
    if gradients and is_differentiable(op):
        yield _Property("gradients", gradients_agree, 0.15, smooth=True)
    if can_check_export(op):
        yield _Property("onnx", export_agrees, 0.1, may_be_idle=True)  # ONNX may lack what an op expands to


def _breaks_rule(call: Call, rule: Rule, objections: list[bool]) -> None:
    refused_by_name(call, rule)
    objections.append(kernel_objects(call, rule))
