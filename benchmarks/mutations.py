"""Measures how many planted faults `check_op` catches at the example count of `make test`.

    python benchmarks/mutations.py [--per-kind 40] [--seed 0] [--kind KIND]

A fault that is not caught counts against the checks if it changes an answer on any of some hundreds of other calls:
what inference says for known or for symbolic sizes, a gradient, or a result on the CPU.
"""

import argparse
import contextlib
import importlib
import multiprocessing
import pkgutil
import random
import re
import resource
import sys
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from types import FrameType, ModuleType
from typing import Any

import numpy as np
from mutants import GRADIENT, KERNEL, KINDS, Mutant, code_mutants, declaration_mutants

import opgraph as og
from opgraph.dtypes import FLOATS
from opgraph.errors import RuleError
from opgraph.registry import inference
from opgraph.registry.builtin import BUILTIN_OPS
from opgraph.registry.schema import Op
from opgraph.registry.table import find_op
from opgraph.shape_inference import helpers, windows
from opgraph.shape_inference.sizes import Size, substitute, symbol
from opgraph.shape_inference.tensor_type import TensorType
from opgraph.testing import Call, CheckError, check_op
from opgraph.testing.calls.generation import WIDEST, Drawn, Style, broken_from, declared_examples, sample
from opgraph.testing.calls.probes import Probes
from opgraph.testing.comparison import difference
from opgraph.testing.properties.devices import has_own_kernel
from opgraph.testing.running import graph_inputs, run_in_session

OPS = [op for op in BUILTIN_OPS if not op.structural]
WITNESSES = 300
MOST_USERS = 2  # of a line that many ops share, so many are asked whether a fault in it changes anything
PATIENCE = 20  # seconds of the CPU, after which a fault counts as one that hangs
MOST_BYTES = 4 << 30  # a faulty size may ask for any amount

Place = tuple[str, int]  # a file and a line


def for_inference(op: Op, count: int) -> list[Call]:
    valid = list(sample(op, count, random.Random(1)))
    broken = (drawn for rule in op.rules for drawn in broken_from(valid, rule, count // 8 + 1, random.Random(1)))
    return [drawn.call() for drawn in (*valid, *broken)]


def for_gradients(op: Op, count: int) -> list[Call]:
    return [Drawn(each.draft.favouring(WIDEST), Style()).call() for each in sample(op, count // 3, random.Random(1))]


def for_kernels(op: Op, count: int) -> list[Call]:
    valid = list(sample(op, count, random.Random(1)))
    probes = Probes(op, [drawn.draft for drawn in valid], random.Random(1), share=count / 1500)
    large = (call for series in probes.large(long=False) for call in series)
    return [
        *(drawn.call() for drawn in valid),
        *(Drawn(each, Style()).call() for each in declared_examples(op)),
        *large,
    ]


def gradients_of(call: Call) -> list[Any]:
    graph = og.Graph()
    inputs, feeds = graph_inputs(call, graph, symbolic=call.random().random() < 0.5)
    ys = [y for y in graph.add(call.op, inputs, call.attrs) if y.dtype in FLOATS]
    xs = [
        x
        for at, x in enumerate(inputs)
        if x is not None and x.dtype in FLOATS and call.op.input_port(at).differentiable
    ]
    found = og.gradients(ys, xs, [og.ops.stop_gradient(og.ops.cos(y * 7)) for y in ys])
    return og.Session(graph, list(feeds), found, device="reference", optimize=False).run(feeds)


def results_of(call: Call) -> list[Any]:
    weights = [place for place, value in enumerate(call.values) if place and value is not None]
    return run_in_session(call, device="cpu", optimize=False)[0] + run_in_session(call, weights, device="cpu")[0]


def differ(first: Any, second: Any) -> bool:
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return difference(first, second) is not None
    if isinstance(first, list) and isinstance(second, list):
        return len(first) != len(second) or any(map(differ, first, second))
    return type(first) is not type(second) or bool(first != second)


def inference_of(call: Call) -> str:
    """Return what inference says of a call, as it is and with a symbol for each size."""
    inference._remembered.clear()
    known = [None if value is None else TensorType.of(value, with_values=True) for value in call.values]
    symbolic = [
        TensorType(type_.dtype, tuple(symbol(f"n{size}") for size in type_.shape)) if type_ and type_.shape else type_
        for type_ in known
    ]
    numbers = {f"n{size}": size for type_ in known if type_ for size in type_.shape or ()}
    exact, general = (_inferred(find_op(call.op.name), types, call, numbers) for types in (known, symbolic))
    # The sizes that symbols give for a call which a run would refuse are never seen.
    return exact + general if exact.startswith("[") or not general.startswith("[") else exact


def _inferred(op: Op, types: Sequence[TensorType | None], call: Call, numbers: Mapping[str, Size]) -> str:
    """Two spellings of one size are one answer, so symbols are filled in. So are two rules that refuse one call."""
    try:
        filled = [
            (
                type_.dtype,
                *(part and [substitute(size, numbers) for size in part] for part in (type_.shape, type_.values)),
            )
            for type_ in inference.infer(op, types, call.attrs).types
        ]
    except Exception as error:
        return "refused" if isinstance(error, RuleError) else "crash"
    return re.sub(r"\?\d+", "?", repr(filled))


class Role:
    """Where faults of some kinds are planted, what would show them, and what `check_op` must do to find them."""

    def __init__(self, kind: str | None) -> None:
        self.ops, self.calls, self.answer = OPS, for_inference, inference_of
        self.options: dict[str, Any] = {"devices": (), "gradients": False}
        modules = [helpers, windows, *modules_of("opgraph.shape_inference.functions")]
        if kind == GRADIENT:
            self.ops, self.calls = [op for op in OPS if op.gradient and not op.stops_gradient], for_gradients
            self.answer, self.options = gradients_of, {"devices": ()}
            named = {f"opgraph.gradients.{str(op.gradient).rpartition('.')[0]}" for op in self.ops}
            modules = list(map(importlib.import_module, sorted(named)))
        elif kind == KERNEL:
            self.ops, self.calls = [op for op in OPS if has_own_kernel(op, "cpu")], for_kernels
            self.answer, self.options = results_of, {"gradients": False}
            modules = list(modules_of("opgraph.kernels.cpu"))
        self._files = {module.__file__ for module in modules}
        self._users: dict[Place, list[Op]] = defaultdict(list)
        few = [self.calls(op, 24 if op.shape_fn or op.attrs else 10) for op in self.ops]
        for op, (_, reach) in zip(self.ops, apart(lambda: list(map(self._traced, few))), strict=True):
            for place in reach:
                self._users[place].append(op)
        self.mutants = [
            each for module in modules for each in code_mutants(module, kind) if _start(each) in self._users
        ]
        self.mutants += [mutant for op in OPS for mutant in declaration_mutants(op)] if kind is None else []

    def verdict(self, mutant: Mutant) -> str:
        users = self._users_of(mutant)
        if self._is_caught(mutant, users[:MOST_USERS]):
            return "caught"
        if not any(self._changes(mutant, op) for op in users[:MOST_USERS]):
            return "changes nothing"
        return "caught" if self._is_caught(mutant, users[MOST_USERS:]) else "survived"

    def _users_of(self, mutant: Mutant) -> list[Op]:
        """Return the ops that were seen to run the faulty line, or else its function."""
        if isinstance(mutant.target, Op):
            return [mutant.target]
        ops = self._users.get(_line(mutant)) or self._users[_start(mutant)]
        return random.Random(str(mutant)).sample(ops, len(ops))

    def _is_caught(self, mutant: Mutant, ops: Sequence[Op]) -> bool:
        failing = next((op for op in ops if not apart(partial(self._passes, op), mutant)), None)
        if failing is not None and not self._passes_unchanged(failing):
            sys.exit(f"{failing.name} fails with no fault planted")
        return failing is not None

    def _changes(self, mutant: Mutant, op: Op) -> bool:
        calls, answers, reach = self._witnesses(op)
        asked = range(len(calls)) if isinstance(mutant.target, Op) else reach.get(_line(mutant), ())
        found = apart(lambda: [self._answer(calls[at]) for at in asked], mutant)
        return differ(found, [answers[at] for at in asked])

    @cache  # noqa: B019
    def _witnesses(self, op: Op) -> tuple[list[Call], list[Any], dict[Place, list[int]]]:
        calls = self.calls(op, WITNESSES)
        return calls, *apart(partial(self._traced, calls))

    def _traced(self, calls: Sequence[Call]) -> tuple[list[Any], dict[Place, list[int]]]:
        """Return the answer for each call, and the calls that reach each line."""
        answers, reach, lines = [], defaultdict(list), set[Place]()

        def note(frame: FrameType, *_: Any) -> Any:
            if (file := frame.f_code.co_filename) not in self._files:
                return None
            lines.add((file, frame.f_lineno))
            return note

        for at, call in enumerate(calls):
            sys.settrace(note)
            answers.append(self._answer(call))
            sys.settrace(None)
            while lines:
                reach[lines.pop()].append(at)
        return answers, reach

    def _answer(self, call: Call) -> Any:
        with contextlib.suppress(Exception):
            return self.answer(call)
        return None

    def _passes(self, op: Op) -> bool:
        with contextlib.suppress(CheckError):
            check_op(op.name, shrink_seconds=0, **self.options)
            return True
        return False

    @cache  # noqa: B019
    def _passes_unchanged(self, op: Op) -> bool:
        return bool(apart(partial(self._passes, op)))


def _start(mutant: Mutant) -> Place:
    return mutant.target.__code__.co_filename, mutant.target.__code__.co_firstlineno


def _line(mutant: Mutant) -> Place:
    return mutant.target.__code__.co_filename, mutant.line


def modules_of(package: str) -> Iterator[ModuleType]:
    found = pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}.")
    return (importlib.import_module(module.name) for module in found)


def apart(function: Callable[[], Any], mutant: Mutant | None = None) -> Any:
    """Call a function in a process of its own, with a fault planted. Return None if it crashes or hangs."""
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)

    def run() -> None:
        inference._remembered.clear()
        if mutant is None:
            writer.send(function())
            return
        for kind, limit in (
            (resource.RLIMIT_CPU, PATIENCE),
            (resource.RLIMIT_DATA, MOST_BYTES),
            (resource.RLIMIT_CORE, 0),
        ):
            resource.setrlimit(kind, (limit, limit))
        with mutant.planted(), contextlib.suppress(Exception):
            writer.send(function())

    child = context.Process(target=run)
    child.start()
    writer.close()
    try:
        return reader.recv()
    except EOFError:
        return None
    finally:
        child.kill()
        child.join()


def main(per_kind: int, seed: int, kind: list[str] | None) -> None:
    warnings.simplefilter("ignore")
    check_op("relu", examples=1)  # so that no child has to import what a check needs
    roles, totals, survivors = cache(Role), Counter[str](), []
    print("| Fault | Possible | Planted | Change nothing | Caught | Survive |\n| --- | --: | --: | --: | --: | --: |")
    for each in kind or KINDS:
        role = roles(each if each in (GRADIENT, KERNEL) else None)
        possible = [mutant for mutant in role.mutants if mutant.kind == each]
        planted = random.Random(seed).sample(possible, min(per_kind, len(possible)))
        verdicts = list(map(role.verdict, planted))
        counts = Counter(verdicts)
        survivors += [mutant for mutant, verdict in zip(planted, verdicts, strict=True) if verdict == "survived"]
        cells = len(possible), counts.total(), counts["changes nothing"], counts["caught"], counts["survived"]
        print(f"| {each} | {' | '.join(map(str, cells))} |", flush=True)
        totals += counts
    changing = totals["caught"] + totals["survived"]
    print(f"\nCaught {totals['caught']} of the {changing} that change behaviour: {totals['caught'] / changing:.1%}\n")
    print("\n".join(f"- {mutant}" for mutant in survivors))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--per-kind", type=int, default=40, help="how many faults of each kind to plant")
    parser.add_argument("--seed", type=int, default=0, help="which of the possible faults are planted")
    parser.add_argument(
        "--kind", action="append", choices=KINDS, help="only faults of this kind; repeat it for several"
    )
    main(**vars(parser.parse_args()))
