"""The choices that a user makes about how ops run, and the limits on what a graph may ask for."""

import numbers
from dataclasses import dataclass, field, fields

from opgraph.errors import Error, suggestion

PRECISIONS = ("float32", "bfloat16", "float16", "int8")


def _settle_count(owner: object, name: str, least: int) -> None:
    """Check a field, and store it as a plain int."""
    value = getattr(owner, name)
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise Error(f"{name} must be a whole number of at least {least}, not {value!r}")
    object.__setattr__(owner, name, int(value))


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Bounds past which a graph is refused, so that a small file cannot exhaust the machine."""

    constant_bytes: int = 4 << 30  # all of a file's constants together
    tensor_bytes: int = 16 << 30  # any one tensor that a run computes
    nodes: int = 2_000_000
    nesting: int = 64  # branches, loops and function calls inside one another
    loop_steps: int = 1_000_000  # all the turns of a loop and of the loops inside it

    def __post_init__(self) -> None:
        for limit in fields(self):
            _settle_count(self, limit.name, least=1)


def too_many_turns(loop: str, limits: Limits) -> str:
    advice = "Pass limits=opgraph.Limits(loop_steps=...) to allow more"
    return f"{loop}: past the limit of {limits.loop_steps:,} loop steps. {advice}"


@dataclass(frozen=True, kw_only=True)
class Options:
    """The switches of a session or of eager calls. `Session` documents them."""

    threads: int | None = None
    precision: str = "float32"
    optimize: bool = True
    exact: bool = False
    strict: bool = False
    deterministic: bool = False
    autotune: bool = False
    tf32: bool = False
    workspace_limit: int | None = None
    cudnn: bool = True
    limits: Limits = field(default_factory=Limits)
    seed: int | None = None

    def __post_init__(self) -> None:
        if self.threads is not None:
            _settle_count(self, "threads", least=1)
        for name in "workspace_limit", "seed":
            if getattr(self, name) is not None:
                _settle_count(self, name, least=0)
        for switch in fields(self):
            if switch.type is bool and getattr(self, switch.name) not in (True, False):
                raise Error(f"{switch.name} must be True or False, not {getattr(self, switch.name)!r}")
        if self.precision not in PRECISIONS:
            hint = suggestion(self.precision, PRECISIONS)
            raise Error(f"precision must be one of {', '.join(PRECISIONS)}, not {self.precision!r}.{hint}")
        if not isinstance(self.limits, Limits):
            raise Error(f"limits must be an opgraph.Limits, not {self.limits!r}")
