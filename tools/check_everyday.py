#!/usr/bin/env python3
"""Inspect, draw, save, load and pickle each case of some folders, and check that its results stay the same.

A case is a folder with graph.pb or graph.pbtxt, case.json and data.npz, as for check_corpus.py. Results must be equal
bit for bit, and so must the types of all named tensors, but for the numbers of their nameless sizes. A case that the
imported graph refuses must be refused after saving too. The exit status is 0 when every case holds.
"""

import argparse
import json
import pickle
import re
import shutil
import sys
import tempfile
import traceback
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from click.testing import CliRunner

import opgraph as og
from opgraph.cli import main as opgraph


def command(*words: object) -> str:
    result = CliRunner().invoke(opgraph, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, f"opgraph {words[0]}: {result.output}"
    return result.stdout


def check_commands(model: Path, scratch: Path) -> None:
    assert "Inputs" in command("inspect", model)
    assert {"inputs", "outputs", "unsupported"} <= json.loads(command("inspect", model, "--json")).keys()
    picture = scratch / ("graph.svg" if shutil.which("dot") else "graph.dot")
    command("draw", model, "--save", picture)
    if picture.suffix == ".svg":
        assert ElementTree.parse(picture).findall(".//{*}text"), "the picture has no text"


def types_of(graph: og.Graph) -> dict[str, str]:
    """A size with a nameless part is given as "?", since the order of its terms follows their numbers."""
    return {
        value.name: f"{value.dtype} {value.shape and [re.sub(r'.*[?].*', '?', str(size)) for size in value.shape]}"
        for node in graph.nodes
        for value in node.outputs
    }


def assert_same(got: list[np.ndarray], wanted: list[np.ndarray], after: str) -> None:
    for a, b in zip(got, wanted, strict=True):
        np.testing.assert_array_equal(a, b, err_msg=f"after {after}", strict=True)


def check(folder: Path, device: str, scratch: Path, *, with_commands: bool) -> str:
    """Return "same" or "refused", or raise."""
    case, data = json.loads((folder / "case.json").read_text()), np.load(folder / "data.npz")
    feeds = {name: data[f"in{i}"] for i, name in enumerate(case["inputs"])}
    model = next(folder.glob("graph.pb*"))
    try:
        graph = og.load(model)
    except og.Error:
        return "refused"
    if with_commands:
        check_commands(model, scratch)
    graph.save(scratch / "model.opg")
    loaded = og.load(scratch / "model.opg")
    before, after = types_of(graph), types_of(loaded)
    assert before == after, [(name, text, after.get(name)) for name, text in before.items() if after.get(name) != text]

    def session_of(graph: og.Graph) -> og.Session:
        return og.Session(graph, case["inputs"], case["outputs"], device=device)

    try:
        session = session_of(graph)
        wanted = session.run(feeds)
    except og.Error:
        try:
            session_of(loaded).run(feeds)
        except og.Error:
            return "refused"
        raise AssertionError("it is refused, but runs after saving") from None
    assert_same(session_of(loaded).run(feeds), wanted, "saving and loading")
    assert_same(pickle.loads(pickle.dumps(session)).run(feeds), wanted, "pickling")
    return "same"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="cases, or folders that hold cases")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--no-commands", action="store_true", help="only save, load and pickle")
    args = parser.parse_args()
    cases = sorted(path.parent for folder in args.folders for path in folder.rglob("case.json"))
    if not cases:
        sys.exit("no cases found")
    tally = {"same": 0, "refused": 0, "failed": 0}
    for folder in cases:
        try:
            with tempfile.TemporaryDirectory() as scratch:
                tally[check(folder, args.device, Path(scratch), with_commands=not args.no_commands)] += 1
        except Exception as error:
            tally["failed"] += 1
            why = " ".join("".join(traceback.format_exception_only(error)).split())
            print(f"failed {folder.parent.name}/{folder.name}: {why[:300]}", flush=True)
    print(f"of {len(cases)}:", ", ".join(f"{count} {verdict}" for verdict, count in tally.items()))
    sys.exit(bool(tally["failed"]))


if __name__ == "__main__":
    main()
