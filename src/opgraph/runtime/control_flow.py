"""Runs the branches and loops that a plan could not decide."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from opgraph.errors import Error
from opgraph.options import too_many_turns
from opgraph.registry.inference import node_title
from opgraph.runtime.resources import Resources, Run, Runnable
from opgraph.shape_inference.tensor_type import TensorType


def _is_true(value: Any, resources: Resources, op: str, name: str) -> bool:
    if value.shape != () or value.dtype != bool:
        raise Error(f"{node_title(op, name)}: its condition must be one bool, not {TensorType.of(value)}")
    return bool(resources.device.to_host(value))


def _nested(title: str, **parts: Runnable) -> list[str]:
    lines = [title]
    for label, part in parts.items():
        lines += [f"  {label}:", *(f"    {line}" for line in part.describe())]
    return lines


@dataclass(eq=False, repr=False)
class Branch(Runnable):
    """Takes the predicate, and then the branches' inputs."""

    name: str
    if_true: Runnable
    if_false: Runnable
    resources: Resources

    def run(self, values: Sequence[Any], run: Run) -> Sequence[Any]:
        taken = self.if_true if _is_true(values[0], self.resources, "cond", self.name) else self.if_false
        return taken.run(values[1:], run)

    def describe(self) -> list[str]:
        return _nested(node_title("cond", self.name), then=self.if_true, otherwise=self.if_false)


@dataclass(eq=False, repr=False)
class Loop(Runnable):
    name: str
    condition: Runnable
    body: Runnable
    carried: int
    resources: Resources

    def run(self, values: Sequence[Any], run: Run) -> Sequence[Any]:
        state = list(values)
        while _is_true(self.condition.run(state, run)[0], self.resources, "while_loop", self.name):
            run.loop_steps_left -= 1
            if run.loop_steps_left < 0:
                raise Error(too_many_turns(node_title("while_loop", self.name), self.resources.options.limits))
            state[: self.carried] = self.body.run(state, run)
        return state[: self.carried]

    def describe(self) -> list[str]:
        return _nested(node_title("while_loop", self.name), condition=self.condition, body=self.body)
