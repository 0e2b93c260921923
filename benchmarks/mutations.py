"""Measures how many planted faults `check_op` catches at the example count of `make test`.

    python benchmarks/mutations.py [--per-kind 40] [--seed 0]

A fault that is not caught counts against the checks if it changes what inference answers, for known or for symbolic
sizes, on any of some hundreds of other calls. No fast device and no gradient is checked, so the share is a lower bound.
"""

import argparse
import contextlib
import importlib
import pkgutil
import random
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from types import CodeType
from typing import Any

from mutants import KINDS, Mutant, declaration_mutants, helper_mutants

from opgraph.errors import RuleError
from opgraph.registry import inference
from opgraph.registry.builtin import BUILTIN_OPS
from opgraph.registry.schema import Op
from opgraph.registry.table import find_op
from opgraph.shape_inference import functions, helpers, windows
from opgraph.shape_inference.sizes import Size, substitute, symbol
from opgraph.shape_inference.tensor_type import TensorType
from opgraph.testing import Call, CheckError, breaking_calls, check_op, valid_calls
from opgraph.testing.search import Search

OPS = [op for op in BUILTIN_OPS if not op.structural]
VALID_WITNESSES, BREAKING_WITNESSES = 400, 60


@cache
def calls_to(op: Op, valid: int, breaking: int) -> list[Call]:
    calls: list[Call] = []
    Search(calls.append, 0).run(valid_calls(op), valid, seed=1)
    for rule in op.rules:
        Search(calls.append, 0).run(breaking_calls(op, rule.name), breaking, seed=1)
    return calls


def answers(name: str, calls: Sequence[Call]) -> list[str]:
    """Return what inference says of each call, as it is and with a symbol for each size."""
    inference._remembered.clear()
    found = []
    for call in calls:
        known = [None if value is None else TensorType.of(value, with_values=True) for value in call.values]
        symbolic = [
            TensorType(type_.dtype, tuple(symbol(f"n{size}") for size in type_.shape))
            if type_ and type_.shape
            else type_
            for type_ in known
        ]
        numbers = {f"n{size}": size for type_ in known if type_ for size in type_.shape or ()}
        exact, general = (_answer(find_op(name), types, call, numbers) for types in (known, symbolic))
        # The sizes that symbols give for a call which a run would refuse are never seen.
        found.append(exact + general if exact.startswith("[") or not general.startswith("[") else exact)
    return found


def _answer(op: Op, types: Sequence[TensorType | None], call: Call, numbers: Mapping[str, Size]) -> str:
    """Return the broken rule, or the types with their symbols filled in: two spellings of one size are one answer."""
    try:
        filled = [
            (
                type_.dtype,
                *(part and [substitute(size, numbers) for size in part] for part in (type_.shape, type_.values)),
            )
            for type_ in inference.infer(op, types, call.attrs).types
        ]
    except Exception as error:
        return error.rule if isinstance(error, RuleError) else "crash"
    return re.sub(r"\?\d+", "?", repr(filled))


def users_of_helpers() -> dict[CodeType, list[Op]]:
    """Return the ops whose inference enters each function."""
    users: dict[CodeType, list[Op]] = defaultdict(list)
    for op in OPS:
        calls, entered = calls_to(op, 30 if op.shape_fn or op.rules else 4, 2), set[CodeType]()
        sys.setprofile(lambda frame, *_, entered=entered: entered.add(frame.f_code))
        answers(op.name, calls)
        sys.setprofile(None)
        for code in entered:
            users[code].append(op)
    return users


def passes(op: Op) -> bool:
    inference._remembered.clear()
    with contextlib.suppress(CheckError):
        check_op(op.name, devices=(), gradients=False, shrink_seconds=0)
        return True
    return False


passes_unchanged = cache(passes)


def verdict(mutant: Mutant, ops: Sequence[Op]) -> str:
    for op in ops:
        with mutant.planted():
            is_caught = not passes(op)
        if is_caught:
            if not passes_unchanged(op):
                sys.exit(f"{op.name} fails with no fault planted")
            return "caught"
    for op in ops:
        calls = calls_to(op, VALID_WITNESSES, BREAKING_WITNESSES)
        with mutant.planted():
            changed = answers(op.name, calls)
        if changed != answers(op.name, calls):
            return "survived"
    return "changes nothing"


def main(per_kind: int, seed: int) -> None:
    names = (f"{functions.__name__}.{module.name}" for module in pkgutil.iter_modules(functions.__path__))
    modules = [helpers, windows, *map(importlib.import_module, names)]
    users = users_of_helpers()
    mutants = [mutant for op in OPS for mutant in declaration_mutants(op)] + [
        mutant for module in modules for mutant in helper_mutants(module) if mutant.target.__code__ in users
    ]
    totals: Counter[Any] = Counter()
    survivors = []
    print("| Fault | Possible | Planted | Change nothing | Caught | Survive |\n| --- | --: | --: | --: | --: | --: |")
    for kind in KINDS:
        possible = [mutant for mutant in mutants if mutant.kind == kind]
        counts: Counter[str] = Counter()
        for mutant in random.Random(seed).sample(possible, min(per_kind, len(possible))):
            found = verdict(mutant, [mutant.target] if isinstance(mutant.target, Op) else users[mutant.target.__code__])
            counts[found] += 1
            survivors += [mutant] * (found == "survived")
        cells = len(possible), counts.total(), counts["changes nothing"], counts["caught"], counts["survived"]
        print(f"| {kind} | {' | '.join(map(str, cells))} |", flush=True)
        totals += counts
    changing = totals["caught"] + totals["survived"]
    print(f"\nCaught {totals['caught']} of the {changing} that change behaviour: {totals['caught'] / changing:.1%}\n")
    print("\n".join(f"- {mutant}" for mutant in survivors))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--per-kind", type=int, default=40, help="how many faults of each kind to plant")
    parser.add_argument("--seed", type=int, default=0, help="which of the possible faults are planted")
    main(**vars(parser.parse_args()))
