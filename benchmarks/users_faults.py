"""Measures how `check_op` does on ops as users write them: it must pass the sound ones, and fail each with a fault.

python benchmarks/users_faults.py [--seed 0] [--op NAME]
"""

import argparse
import sys
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import yaml

import opgraph as og
from opgraph.testing import CheckError, check_op

FOLDER = Path(__file__).parent / "users_ops"


def loaded(changes: Sequence[str]) -> list[str]:
    """Load the sound ops, with each text in `changes` replaced by the one after it."""
    texts = {name: (FOLDER / name).read_text() for name in ("sound.yaml", "sound.py")}
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        if sum(text.count(old) for text in texts.values()) != 1:
            sys.exit(f"{old!r} must stand once in the sound ops")
        texts = {name: text.replace(old, new) for name, text in texts.items()}
    with tempfile.TemporaryDirectory() as folder:
        for name, text in texts.items():
            Path(folder, name).write_text(text)
        with warnings.catch_warnings(action="ignore"):  # that they take the names from the last folder's
            return og.load_ops(Path(folder, "sound.yaml"))


def finding(op: str, seed: int) -> str | None:
    try:
        check_op(op, seed=seed, shrink_seconds=0)
    except CheckError as error:
        failure = error.report.failures[0]
        return f"{failure.subject}: {failure.message}, on {failure.call!r}"
    return None


def main(seed: int, op: list[str] | None) -> None:
    names = [name for name in loaded(()) if op is None or name in op]
    alarms = {name: found for name in names if (found := finding(name, seed))}
    for name, found in alarms.items():
        print(f"FALSE ALARM {name}: {found}", flush=True)
    faults, verdicts = yaml.safe_load((FOLDER / "faults.yaml").read_text()), []
    for name in names:
        for fault, changes in faults.get(name, {}).items() if name not in alarms else ():
            loaded(changes)
            verdicts.append(finding(name, seed))
            print(f"{name}, {fault}: {verdicts[-1] or 'MISSED'}", flush=True)
    print(f"\n{len(names) - len(alarms)} of {len(names)} sound ops pass")
    print(f"{sum(map(bool, verdicts))} of {len(verdicts)} faults are caught")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=0, help="which calls are drawn")
    parser.add_argument("--op", action="append", help="only this op and its faults; repeat it for several")
    main(**vars(parser.parse_args()))
