"""Turns a segment's nodes into one list of fused tasks, in which branches and loops are jumps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from opgraph.dtypes import INT64
from opgraph.graph.graph import Graph
from opgraph.graph.value import Node, Value
from opgraph.kernels.device import Device
from opgraph.kernels.tasks import Control, Step, Task, Tensor
from opgraph.passes.layouts import moves_nothing, order_of
from opgraph.passes.plan_graph import constant_of
from opgraph.runtime.ordering import in_running_order


@dataclass(eq=False, repr=False)
class TaskList:
    """Adds blocks: a segment's own nodes, a branch, or a loop's body."""

    device: Device
    turns_left: Tensor | None = None  # the input that loops count down, once there is one

    def block(
        self, nodes: Sequence[Node], tensors: dict[Value, Tensor], outputs: Sequence[Value], sizes: Sequence[Value] = ()
    ) -> tuple[list[Task], list[Tensor]]:
        """Return the tasks, and for each output a tensor with memory of its own. `tensors` holds the block's inputs."""
        optimize, from_sizes = self.device.options.optimize, set(sizes)
        tasks = []
        for node in in_running_order(nodes):
            # With numbers for its sizes, the plan would have folded it.
            is_foldable = not node.op.effect or node.op.name == "check"
            if is_foldable and all(x in from_sizes or constant_of(x) for x in node.operands) and sizes:
                from_sizes.update(node.outputs)
            if task := _task(node, tensors, optimize):
                tasks.append(replace(task, is_from_sizes=True) if node.outputs[0] in from_sizes else task)
        results = []
        for value in outputs:
            tensor = tensors.get(value) or tensor_for(value)
            if (result := tensor.root).external or result.constant is not None:  # memory that the block does not own
                result = replace(tensor_for(value), constant=None)
                tasks.append(copy_task(value.node.name, tensor, result))
            result.external = True
            results.append(result)
        fused = self.device.fuse(tasks) if optimize else tasks
        return [each for task in fused for each in self._flattened(task)], results

    def _flattened(self, task: Task) -> list[Task]:
        if task.op == "while_loop":
            return self._loop(task)
        if task.op != "cond":
            return [task]
        predicate, *operands = map(task.input, range(len(task.inputs)))
        tasks = []
        for control, branch in (Control.IF, task.attrs["then_branch"]), (Control.ELSE, task.attrs["else_branch"]):
            inner, results = self._subgraph(branch, operands)
            tasks += [_control(task, control, [predicate]), *inner]
            tasks += [copy_task(task.name, *pair) for pair in zip(results, task.outputs, strict=True)]
        return [*tasks, _control(task, Control.END_IF, [])]

    def _loop(self, task: Task) -> list[Task]:
        """The loop's results hold its state."""
        state, operands = task.outputs, list(map(task.input, range(len(task.inputs))))
        self.turns_left = self.turns_left or Tensor(INT64, (), external=True)
        body, results = self._subgraph(task.attrs["body"], [*state, *operands[len(state) :]])
        stores = []
        for result, variable in zip(results, state, strict=True):
            if _is_updated_in_place(body, variable, result):
                result.base = variable
            else:
                stores.append(copy_task(task.name, result, variable))
        loads = [copy_task(task.name, *pair) for pair in zip(operands, state, strict=False)]
        start, end = _control(task, Control.WHILE, state[:1]), _control(task, Control.END_WHILE, [self.turns_left])
        return [*loads, start, *_with_invariants(body, state), *stores, end]

    def _subgraph(self, graph: Graph, operands: Sequence[Tensor]) -> tuple[list[Task], list[Tensor]]:
        """Fuse a subgraph on stand-ins, so that nothing outside it is fused away, and make those views afterwards."""
        tensors = {value: tensor_for(value, external=True) for value in graph.inputs}
        tasks, results = self.block(graph.running_nodes(), tensors, graph.outputs)
        for value, operand in zip(graph.inputs, operands, strict=True):
            tensors[value].base = operand
        return tasks, results


def tensor_for(value: Value, *, external: bool = False) -> Tensor:
    assert value.dtype is not None
    return Tensor(value.dtype, cast("Any", value.type.sizes), constant_of(value), external=external)


def _task(node: Node, tensors: dict[Value, Tensor], optimize: bool) -> Task | None:
    """Give a node's results their tensors, and return its task if there is work to do."""
    outputs = tuple(map(tensor_for, node.outputs))
    tensors.update(zip(node.outputs, outputs, strict=True))
    if node.op.name == "constant" or (not node.has_effect and all(tensor.size == 0 for tensor in outputs)):
        return None
    inputs = tuple(None if value is None else tensors[value] for value in node.inputs)
    if node.op.name == "reshape" or (optimize and node.op.name == "transpose" and _moves_nothing(node)):
        outputs[0].base = inputs[0]
        return None
    if node.op.file is not None:
        return Task(node.op.name, node.name, inputs, outputs, node.attrs, users_op=node.op)
    return Task(node.op.name, node.name, inputs, outputs, node.attrs, node.op.elementwise, traits=node.op.traits)


def _moves_nothing(transpose: Node) -> bool:
    return moves_nothing(transpose.input(0).type.sizes, order_of(transpose))


def copy_task(name: str, source: Tensor, target: Tensor) -> Task:
    """Return the task that copies the elements in order. The target never becomes a view."""
    target.external = True
    same_shape = source if source.shape == target.shape else Tensor(source.dtype, target.shape, base=source)
    return Task("identity", name, (same_shape,), (target,), {})


def _control(task: Task, control: Control, reads: Sequence[Tensor]) -> Task:
    return Task(task.op, task.name, tuple(reads), (), {"control": control})


def _with_invariants(body: Sequence[Task], state: Sequence[Tensor]) -> list[Task]:
    """Tell each task of a loop which inputs no turn changes. One of an inner loop has been told of more."""
    written = {y.root for y in (*state, *(y for task in body for member in task.members for y in member.outputs))}

    def invariant(task: Task) -> tuple[int, ...]:
        return tuple(place for place, x in enumerate(task.inputs) if x and x.root not in written)

    return [task if task.invariant_inputs else replace(task, invariant_inputs=invariant(task)) for task in body]


def with_invariants_hoisted(steps: Sequence[Step]) -> list[Step]:
    """Move each invariant step in front of the innermost loop around it."""
    ordered: list[Step] = []
    starts: list[int] = []
    for step in steps:
        if step.is_invariant:
            ordered.insert(starts[-1], step)
            starts[-1] += 1
            continue
        if step.launch is Control.WHILE:
            starts.append(len(ordered))
        elif step.launch is Control.END_WHILE:
            starts.pop()
        ordered.append(step)
    return ordered


def _is_updated_in_place(body: Sequence[Task], variable: Tensor, result: Tensor) -> bool:
    """Whether a turn's last use of a variable sets one of its rows, and those before only copy rows out of it."""
    readers = [task for task in body if any(x.root is variable for x in task.operands)]
    if not readers or readers[-1].op != "set_row" or any(task.op != "gather" for task in readers[:-1]):
        return False
    return readers[-1].outputs[0] is result and readers[-1].input(0).root is variable
