"""A box for each step of the plan that a session ran last."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from opgraph.drawing.boxes import Arrow, Box, end_box
from opgraph.drawing.text import short_name, shown_type
from opgraph.kernels.device import locate
from opgraph.kernels.tasks import Control, Tensor
from opgraph.runtime.control_flow import Branch, Loop
from opgraph.runtime.function import Function
from opgraph.runtime.host_call import HostCall
from opgraph.runtime.plan import BoundPlan
from opgraph.runtime.resources import Runnable
from opgraph.runtime.segment import BoundSegment
from opgraph.runtime.session import Session
from opgraph.shape_inference.tensor_type import TensorType

Origin = list[Arrow]  # where a value comes from. Several steps may each write a part of one tensor


def plan_boxes(session: Session) -> list[Box]:
    tracer = _Tracer()
    fed = [
        [Arrow(tracer.add(end_box(short_name(value), "input", [])), shown_type(value.type))] for value in session._fed
    ]
    for value, origin in zip(session.outputs, tracer.part(session._function(), fed), strict=False):
        tracer.add(end_box(short_name(value), "output", origin))
    return tracer.boxes


class _Tracer:
    def __init__(self) -> None:
        self.boxes: list[Box] = []

    def add(self, box: Box) -> Box:
        self.boxes.append(box)
        return box

    def part(self, part: Runnable, given: Sequence[Origin]) -> list[Origin]:
        """Return the origins of the part's results, as far as it has a plan: a branch that never ran has none."""
        if isinstance(part, Function):
            return [] if part.latest is None else self._plan(part.latest, given)
        if isinstance(part, BoundSegment):
            return self._segment(part, given)
        if isinstance(part, HostCall):
            node = part._node
            box = self.add(Box(node.name, Counter([node.op.name]), _joined(given), note=part.kernel_name))
            return [[Arrow(box, shown_type(value.type))] for value in node.outputs]
        if isinstance(part, Branch):
            ends = self.part(part.if_true, given[1:]), self.part(part.if_false, given[1:])
            op, arrows, count = "cond", _joined([given[0], *ends[0], *ends[1]]), max(map(len, ends))
        else:
            assert isinstance(part, Loop)
            turn = [*self.part(part.condition, given), *(self.part(part.body, given) or given)]
            op, arrows, count = "while_loop", _joined(turn), part.carried
        return [[Arrow(self.add(Box(part.name, Counter([op]), arrows, "control")), "")]] * count

    def _plan(self, plan: BoundPlan, given: Sequence[Origin]) -> list[Origin]:
        slots = defaultdict(list, enumerate(given))
        for part, (reads, writes, _) in zip(plan.stages, plan.plan.wiring, strict=True):
            slots.update(zip(writes, self.part(part, [slots[slot] for slot in reads]), strict=False))
        return [slots[slot] for slot in plan.plan.outputs]

    def _segment(self, segment: BoundSegment, given: Sequence[Origin]) -> list[Origin]:
        schedule = segment.schedule
        written: dict[Tensor, list[tuple[range, Box]]] = defaultdict(list)
        for tensor, origin in zip(schedule.inputs, given, strict=False):
            written[tensor.root] += [(_bytes_of(tensor), arrow.source) for arrow in origin]

        def origin_of(tensor: Tensor) -> Origin:
            read, label = _bytes_of(tensor), shown_type(TensorType.of(tensor))
            parts = written[tensor.root]
            return [Arrow(box, label) for span, box in parts if span.start < read.stop and read.start < span.stop]

        for step in schedule.steps:
            assert step.task is not None
            if isinstance(step.launch, Control) and step.launch not in (Control.IF, Control.WHILE):
                continue
            ops = Counter(member.op for member in step.task.members)
            box = self.add(Box(step.task.name, ops, _joined(list(map(origin_of, step.reads))), note=step.kernel))
            for tensor in step.writes:
                written[tensor.root].append((_bytes_of(tensor), box))
        return list(map(origin_of, schedule.results))


def _joined(origins: Sequence[Origin]) -> list[Arrow]:
    return [arrow for origin in origins for arrow in origin]


def _bytes_of(tensor: Tensor) -> range:
    """Return where in its root a tensor lies."""
    _, start = locate(tensor)
    return range(start, start + tensor.nbytes)
