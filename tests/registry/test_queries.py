"""`og.schemas`, `og.infer`, `og.evaluate` and `opgraph ops --json`."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

import opgraph as og
from opgraph.cli import main
from pair_sum import saved


def test_schemas_are_read_only_mappings_that_gain_users_ops(tmp_path):
    schemas = og.schemas()
    assert list(schemas["conv"].inputs) == ["x", "w", "bias"]
    assert "pair_sum" not in schemas
    og.load_ops(saved(tmp_path))
    assert schemas["pair_sum"].rules["length_is_even"].statement == "L % 2 == 0"
    assert {"pair_sum", "conv"} <= set(dir(og.ops))
    for mapping in schemas, schemas["conv"].attrs, schemas["conv"].lets:
        with pytest.raises(TypeError):
            mapping["x"] = None


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "expected"),
    [
        ("relu", [()], {}, "float32[]"),
        ("relu", [None], {}, "float32[...]"),
        ("relu", [(None, "float64")], {}, "float64[...]"),
        ("relu", [(("N", 2), np.float16)], {}, "float16[N, 2]"),
        ("relu", [("N", "C")], {}, "float32[N, C]"),
        ("add", [np.zeros((2, 1), "int32"), ([3], "int32")], {}, "int32[2, 3]"),
        ("concat", [("A", 2), ("B", 2)], {"axis": 0}, "float32[A + B, 2]"),
        ("concat", [[("A", 2), ("B", 2)]], {"axis": 0}, "float32[A + B, 2]"),
        ("concat", [("A", 2)], {"axis": 0}, "float32[A, 2]"),
        ("reshape", [("N", 2, 3)], {"shape": ("N", -1)}, "float32[N, 6]"),
        ("conv", [(1, 3, 5), (2, 3, 3), None], {"pad": "same"}, "float32[1, 2, 5]"),
    ],
)
def test_infer_takes_each_form_of_input(op, inputs, attrs, expected):
    assert str(*og.infer(op, inputs, attrs)) == expected


def test_infer_takes_values_and_its_own_results_and_adds_no_node():
    graph = og.Graph()
    x = graph.input("x", ("N", 3))
    (y,) = og.infer("relu", og.infer("transpose", [x], {"axes": (1, 0)}))
    assert (og.evaluate(y.shape, {"N": 5}), og.evaluate(y.shape[1], {"N": 5}), len(graph.nodes)) == ((3, 5), 5, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("convv", []), "Did you mean 'conv'"),
        (("relu", []), "takes the inputs x, and got 0"),
        (("relu", [(1,), (1,)]), "and got 2"),
        (("relu", [((1,), "flaot32")]), "not a supported dtype"),
        (("relu", [3]), "a shape is a tuple"),
        (("relu", [(1,)], {"axis": 0}), "no attribute 'axis'"),
        (("matmul", [(2, 3), (4, 5)]), "fails"),
        (("cond", []), "structure"),
    ],
)
def test_infer_refuses(arguments, message):
    with pytest.raises(og.Error, match=message):
        og.infer(*arguments)


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ({"A": 1, "B": 1}, "without the size H"),
        ({"A": 2, "B": 3, "H": 9}, "do not broadcast"),
        ({"A": 1, "B": 1, "H": 1}, "break a rule"),
        ({"A": 1, "B": 1, "H": 2.5}, "whole number"),
    ],
)
def test_evaluate_refuses(sizes, message):
    (y,) = og.infer("conv", [*og.infer("add", [("A", 1, "H"), ("B", 1, 1)]), (1, 1, 3)])
    with pytest.raises(og.Error, match=message):
        og.evaluate(y.shape, sizes)


def test_the_command_prints_every_schema_as_json():
    def printed(*names):
        return json.loads(CliRunner().invoke(main, ["ops", *names, "--json"]).stdout, parse_constant=pytest.fail)

    everything = printed()
    assert list(everything) == list(og.schemas())
    assert everything["conv"] == printed("conv")
    assert list(everything["conv"]["rules"]) == list(og.schemas()["conv"].rules)
