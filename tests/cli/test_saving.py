"""A results file is written whole or not at all, whatever happens to the command."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

COMMAND = [sys.executable, "-m", "opgraph", "run", "m.opg", "--device", "reference"]


def test_results_are_saved_though_nobody_reads_what_is_printed(tmp_path, model):
    model((1, 3))
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [*COMMAND, "-i", "x=[[1,3,2]]", "--save", "p.csv"], cwd=tmp_path, stdout=writing, stderr=writing
    )
    os.close(writing)
    assert done.returncode == 0
    assert (tmp_path / "p.csv").read_text().splitlines()[1] == ",y,0,1,1,,3"


def test_a_read_only_file_is_not_replaced(opgraph, model):
    model((1,))
    Path("y.npy").write_text("precious")
    Path("y.npy").chmod(0o444)
    assert "y.npy: it is read-only" in opgraph("run m.opg -i x=[1] --save y.npy", status=1).stderr
    assert Path("y.npy").read_text() == "precious"


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_draft(tmp_path, model, ending):
    model(("N", 2, 2, 3))
    os.mkfifo(tmp_path / "slow.png")
    arguments = [*COMMAND, "slow.png", "--save", "y.npz", "--save", "y.csv"]
    with (
        subprocess.Popen(arguments, cwd=tmp_path, preexec_fn=lambda: signal.signal(ending, signal.SIG_DFL)) as process,
        (tmp_path / "slow.png").open("wb"),  # returns once the command reads it
    ):
        assert len(list(tmp_path.glob(".opgraph-*"))) == 2
        process.send_signal(ending)
        assert process.wait(60) == -ending
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.opg", "slow.png"]
