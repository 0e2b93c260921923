"""However a valid graph is damaged, loading and running it ends in results or in an opgraph.Error."""

import json
import random
from pathlib import Path

import numpy as np
import pytest

import opgraph as og
from depth import EXAMPLES, SEED
from opgraph.importers.tensorflow import graphdef_pb2 as pb

CASES = sorted(path.parent for path in (Path(__file__).parents[1] / "pitfalls").glob("*/graph.pb"))
LIMITS = og.Limits(constant_bytes=1 << 24, tensor_bytes=1 << 24, loop_steps=100)
CONTROL_FLOW = ["Switch", "Merge", "Enter", "Exit", "NextIteration", "LoopCond", "Identity", "NoOp", "_SwitchN", "_Arg"]
NUMBERS = [0, 1, -1, 2, 7, -100, 2**20, 2**31 - 1]


def rewire(node, nodes, choice):
    name = choice.choice(["", "", "", "^"]) + choice.choice(nodes).name
    place = choice.randint(0, len(node.input))
    node.input[place : place + 1] = choice.choice([[], [name], [name], [f"{name}:1"]])


def change_op(node, nodes, choice):
    node.op = choice.choice([choice.choice(nodes).op, choice.choice(CONTROL_FLOW)])


def change_attribute(node, nodes, choice):
    if node.attr:
        name, donor = choice.choice(sorted(node.attr)), choice.choice(nodes)
        others = [donor.attr[key] for key in sorted(donor.attr)]
        node.attr[name].CopyFrom(choice.choice([pb.AttrValue(), pb.AttrValue(i=choice.choice(NUMBERS)), *others]))


def change_numbers(node, nodes, choice):
    node = choice.choice(nodes[max(0, nodes.index(node) - 3) :][:6])
    for name in sorted(node.attr):
        attr = node.attr[name]
        if attr.list.i:
            attr.list.i[choice.randrange(len(attr.list.i))] = choice.choice(NUMBERS)
        elif attr.tensor.dtype == pb.DT_INT32:
            numbers = np.frombuffer(attr.tensor.tensor_content, "int32").tolist() or [0]
            numbers[choice.randrange(len(numbers))] = choice.choice(NUMBERS)
            attr.tensor.tensor_content, attr.tensor.int_val[:] = b"", numbers


def damaged(data, choice):
    if choice.random() < 0.1:
        place = choice.randrange(len(data))
        return data[:place] + choice.choice([b"", choice.randbytes(1) + data[place + 1 :]])
    graph_def = pb.GraphDef.FromString(data)
    bodies = [graph_def.node, *(function.node_def for function in graph_def.library.function if function.node_def)]
    for _ in range(choice.randint(1, 3)):
        nodes = list(choice.choice(bodies))
        choice.choice([rewire, change_op, change_attribute, change_numbers])(choice.choice(nodes), nodes, choice)
    return graph_def.SerializeToString()


@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_damage_gives_results_or_an_error(folder, tmp_path):
    case, data = json.loads((folder / "case.json").read_text()), np.load(folder / "data.npz")
    feeds = {name: data[f"in{place}"] for place, name in enumerate(case["inputs"])}
    for seed in range(max(4, EXAMPLES // 10)):
        path = tmp_path / f"{seed}.pb"
        path.write_bytes(damaged((folder / "graph.pb").read_bytes(), random.Random(f"{folder.name} {SEED} {seed}")))
        try:
            graph = og.load(path, limits=LIMITS)
            results = og.Session(graph, case["inputs"], case["outputs"], limits=LIMITS, optimize=seed % 4 > 0).run(
                feeds
            )
        except og.Error as error:
            assert str(error)
        else:
            assert [type(result) for result in results] == [np.ndarray] * len(case["outputs"])
