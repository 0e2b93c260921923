"""Runs the branches and loops that a plan could not decide."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from opgraph.errors import Error
from opgraph.registry.inference import node_title
from opgraph.runtime.context import Context, Part, Run
from opgraph.shape_inference.tensor_type import TensorType


def _is_true(value: Any, context: Context, op: str, name: str) -> bool:
    if value.shape != () or value.dtype != bool:
        raise Error(f"{node_title(op, name)}: its condition must be one bool, not {TensorType.of(value)}")
    return bool(context.device.to_host(value))


def _nested(title: str, **parts: Part) -> list[str]:
    lines = [title]
    for label, part in parts.items():
        lines += [f"  {label}:", *(f"    {line}" for line in part.describe())]
    return lines


@dataclass
class Branch(Part):
    """Takes the predicate, and then the branches' inputs."""

    name: str
    if_true: Part
    if_false: Part
    context: Context

    def run(self, values: Sequence[Any], run: Run) -> Sequence[Any]:
        taken = self.if_true if _is_true(values[0], self.context, "cond", self.name) else self.if_false
        return taken.run(values[1:], run)

    def describe(self) -> list[str]:
        return _nested(node_title("cond", self.name), then=self.if_true, otherwise=self.if_false)


@dataclass
class Loop(Part):
    name: str
    condition: Part
    body: Part
    carried: int
    context: Context

    def run(self, values: Sequence[Any], run: Run) -> Sequence[Any]:
        state = list(values)
        while _is_true(self.condition.run(state, run)[0], self.context, "while_loop", self.name):
            run.loop_steps_left -= 1
            if run.loop_steps_left < 0:
                limit = self.context.options.limits.loop_steps
                advice = "Pass limits=opgraph.Limits(loop_steps=...) to allow more"
                raise Error(f"{node_title('while_loop', self.name)}: past the limit of {limit:,} loop steps. {advice}")
            state[: self.carried] = self.body.run(state, run)
        return state[: self.carried]

    def describe(self) -> list[str]:
        return _nested(node_title("while_loop", self.name), condition=self.condition, body=self.body)
