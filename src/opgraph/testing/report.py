"""What the check of an op found."""

import textwrap
from dataclasses import dataclass, field

from opgraph.errors import Error
from opgraph.testing.calls.call import Call


@dataclass(frozen=True)
class Failure:
    subject: str  # a property, a device or a rule
    message: str
    call: Call | None = None  # the smallest that was found
    reproduction: str = ""

    def __str__(self) -> str:
        details = [f"on {self.call!r}", "", self.reproduction] if self.call else []
        return "\n".join([f"{self.subject}: {self.message}", *(textwrap.indent(text, "    ") for text in details)])


@dataclass
class Report:
    op: str
    cases: dict[str, int] = field(default_factory=dict)  # how many calls passed each property and device
    rules: dict[str, int] = field(default_factory=dict)  # how many calls broke each rule, and were refused for it
    failures: list[Failure] = field(default_factory=list)
    kernels: dict[str, dict[str, int]] = field(default_factory=dict)  # by device, the calls in which each kernel ran

    def __str__(self) -> str:
        counts = ", ".join(f"{name} {count}" for name, count in (self.cases | self.rules).items())
        summary = f"{self.op} {'fails' if self.failures else 'holds'}: {counts}"
        ran = (f"{device} ran {self.kernels_on(device)}" for device in self.kernels)
        return "\n".join(["; ".join([summary, *ran]), *map(str, self.failures)])

    def kernels_on(self, device: str) -> str:
        return ", ".join(f"{kernel} {count}" for kernel, count in sorted(self.kernels[device].items())) or "no step"


class CheckError(Error, AssertionError):
    """An op does not do what its declaration says."""

    def __init__(self, report: Report) -> None:
        super().__init__(str(report))
        self.report = report
