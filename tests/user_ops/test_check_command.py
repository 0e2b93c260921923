"""`opgraph check` passes a right file, and fails a wrong one with a smallest call that repeats the failure."""

import textwrap
from pathlib import Path

import pytest
from click.testing import CliRunner

from opgraph.cli import main
from opgraph.testing import CheckError, isolation
from pair_sum import saved


def check(*arguments):
    return CliRunner().invoke(main, ["check", *map(str, arguments)], catch_exceptions=False)


def test_the_right_file_holds(tmp_path):
    result = check(saved(tmp_path))
    assert result.exit_code == 0
    assert "length_is_even 36" in result.output
    assert "cpu: numpy" in result.output
    assert "1 of 1 ops hold" in result.output


@pytest.mark.parametrize(
    ("change", "message", "smallest"),
    [
        (("L // 2", "L // 2 + 1"), "declares float32[1, 1], but the kernel returns float32[1, 0]", "[1, 0]"),
        (('"N H"', '"H N"'), "declares float32[0, 1], but the kernel returns float32[1, 0]", "[1, 0]"),
        (
            ("    require:\n      length_is_even: L % 2 == 0\n", ""),
            "declares float32[1, 1], but the kernel returns float32[1, 2]",
            "[1, 3]",
        ),
        (("L % 2 == 0", "L % 4 == 0"), "length_is_even refuses the call, but the kernel serves it", "[1, 2]"),
        (("y: {type: T", "y: {type: float32"), "declares float32[1, 0], but the kernel returns float64", "[1, 0]"),
    ],
    ids=["wrong size", "swapped axes", "no rule", "strict rule", "wrong dtype"],
)
def test_a_wrong_file_fails_with_a_smallest_call(tmp_path, change, message, smallest):
    result = check(saved(tmp_path, change))
    assert result.exit_code == 1
    assert message in result.output
    assert f"{smallest})\n" in result.output
    program = textwrap.dedent(result.output[result.output.index("    import numpy") : result.output.rindex("\n\n")])
    with pytest.raises(CheckError) as repeated:
        exec(program, {})
    assert message in str(repeated.value)


def test_without_a_file_it_checks_built_in_ops():
    result = check("--op", "relu", "--op", "tile", "--examples", 4)
    assert result.exit_code == 0
    assert "2 of 2 ops hold" in result.output


def test_mistakes_in_the_command_are_named(tmp_path):
    assert "Did you mean 'relu'" in check("--op", "rellu").output
    missing = check(tmp_path / "absent.yaml")
    assert missing.exit_code != 0
    assert "cannot read" in missing.output


PLANTED = {
    "gradient_fails_in_float32": "the gradient in float32 raises",
    "gradient_needs_every_upstream": "with no upstream gradient for",
    "kernel_crashes": "SIGSEGV (Segmentation fault)\n    on acme_double(x: float32[3])",
    "kernel_never_called": "the fast kernel was called",
    "only_empty_calls": "on acme_block_scale(x: float32[1, 128])",
    "only_first_tile": "on f_op(x: float32[65], weight: float32[65])",
    "softmax_overflows": "on values from",
    "wrong_for_large_attribute": "hop=5)",
}


@pytest.mark.parametrize(("folder", "cause"), PLANTED.items(), ids=PLANTED)
def test_a_planted_fault_is_named(folder, cause):
    # Without a fast device, a gradient's fault is reached sooner.
    device = "reference" if folder.startswith("gradient") else "cpu"
    result = check(Path(__file__).parent / "planted" / folder / "op.yaml", "--examples", 10, "--device", device)
    assert result.exit_code == 1
    assert cause in result.output


@pytest.mark.parametrize(
    ("code", "cause"),
    [("import os; os._exit(0)", "ended the process with status 0"), ("import time; time.sleep(60)", "did not end")],
    ids=["exits", "hangs"],
)
def test_a_kernel_that_never_returns_is_named(tmp_path, monkeypatch, code, cause):
    monkeypatch.setattr(isolation, "PATIENCE", 0.5 if "sleep" in code else 60)
    result = check(saved(tmp_path, code=f"def pair_sum(x): {code}"))
    assert result.exit_code == 1
    assert cause in result.output
