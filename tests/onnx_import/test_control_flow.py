"""Branches, loops, sequences and functions."""

import numpy as np
import pytest

import opgraph as og
from onnx_models import assert_as_runtime, load, normal, parse


def ops_of(graph):
    return {node.op.name for node in graph.nodes}


SQUEEZE_IF_ONE = """
g (float[%s, 3] x) => (y) <int64 zero = {0}, int64 one = {1}, int64[1] first = {0}> {
    shape = Shape(x)
    rows = Gather(shape, zero)
    is_one = Equal(rows, one)
    some = If(is_one) <then_branch = a () => (s) { s = Squeeze(x, first) }, else_branch = b () => (k) { k = Neg(x) }>
    y = Softmax(some)
}"""


def test_a_branch_that_shapes_decide_is_taken_at_import():
    graph = load(parse(SQUEEZE_IF_ONE % 2))
    assert "cond" not in ops_of(graph)
    assert graph["y"].shape == (2, 3)


def test_branches_may_differ_in_rank():
    assert_as_runtime(parse(SQUEEZE_IF_ONE % "N"), {"x": normal(1, 3)}, {"x": normal(2, 3)})


LOOP = """
g (float[N] x, int64 most) => (last, all) <float limit = {9}> {
    last, all = Loop(most, "", x) <body = b (int64 i, bool on, float[N] h) => (goes_on, next, row) {
        next = Add(h, x)
        row = Neg(next)
        largest = ReduceMax <keepdims = 0> (next)
        goes_on = %s
    }>
}"""


@pytest.mark.parametrize("condition", ["Less(largest, limit)", "Identity(on)"])
def test_a_loop_stacks_what_its_turns_give(condition):
    runs = ({"x": np.float32(x), "most": np.array(most)} for x, most in [([1, 2], 3), ([3, 1, 0], 7)])
    graph = assert_as_runtime(parse(LOOP % condition), *runs)
    assert str(graph["all"].shape[1]) == "N"
    last, rows = og.Session(graph).run({"x": [1, 2], "most": 0})
    assert (last.tolist(), rows.shape) == ([1, 2], (0, 2))


def test_a_loops_state_may_grow():
    model = parse("""
    g (float[N] x, int64 most) => (y) {
        y = Loop(most, "", x) <body = b (int64 i, bool on, float[M] h) => (on_too, next) {
            on_too = Identity(on)
            next = Concat <axis = 0> (h, x)
        }>
    }""")
    assert_as_runtime(model, {"x": normal(2), "most": np.array(3)})


def test_scan_follows_its_axes_and_directions():
    model = parse("""
    g (float[N] first, float[N, T] x) => (last, sums) {
        last, sums = Scan(first, x) <
            num_scan_inputs = 1, scan_input_axes = [1], scan_input_directions = [1], scan_output_axes = [-1],
            body = b (float[N] h, float[N] step) => (next, row) { next = Add(h, step)  row = Sin(next) }
        >
    }""")
    graph = assert_as_runtime(model, {"first": normal(2), "x": normal(2, 5)})
    assert graph["sums"].shape == graph["x"].shape


def test_a_recurrent_layer_is_one_loop_and_keeps_its_sizes():
    model = parse(
        "g (float[T, N, 3] x, float[1, 8, 3] w, float[1, 8, 2] r) => (y) { y = LSTM <hidden_size = 2> (x, w, r) }"
    )
    graph = load(model)
    (loop,) = (node for node in graph.nodes if node.op.name == "while_loop")
    assert [node.op.name for node in loop.attrs["body"].nodes].count("matmul") == 1
    assert str(graph["y"].type) == "float32[T, 1, N, 2]"


@pytest.mark.parametrize("rows", ["5", "N"])
@pytest.mark.parametrize("place", ["", ", place"])
def test_sequences_of_known_and_of_free_length(rows, place):
    text = f"""
    g (float[{rows}, 2] x) => (joined, stacked, one, count) <int64 two = {{2}}, int64 place = {{-2}}> {{
        parts = SplitToSequence(x, two)
        more = SequenceInsert(parts, x{place})
        fewer = SequenceErase(more, two)
        joined = ConcatFromSequence <axis = 0> (fewer)
        one = SequenceAt(fewer, place)
        count = SequenceLength(fewer)
        columns = SplitToSequence <keepdims = 0> (x)
        stacked = ConcatFromSequence <axis = 1, new_axis = 1> (columns)
    }}"""
    graph = assert_as_runtime(parse(text), {"x": normal(5, 2)})
    assert graph["joined"].type.is_concrete == (rows == "5")


def test_a_loop_fills_a_sequence_with_tensors_of_many_sizes():
    model = parse("""
    g (float[2, N] x, int64 most) => (y) <int64[1] zero = {0}, int64[1] one = {1}> {
        none = SequenceEmpty()
        all = Loop(most, "", none) <body = b (int64 i, bool on, seq(float) items) => (on_too, more) {
            on_too = Identity(on)
            end = Add(i, one)
            part = Slice(x, zero, end, one)
            more = SequenceInsert(items, part)
        }>
        y = ConcatFromSequence <axis = -1> (all)
    }""")
    assert_as_runtime(model, {"x": normal(2, 4), "most": np.array(3)})


def test_an_optional_that_a_branch_leaves_empty_is_refused():
    model = parse("""
    g (float[2] x, bool c) => (has) {
        maybe = If(c) <then_branch = a () => (s) { s = Optional(x) }, else_branch = b () => (e) { e = Optional() }>
        has = OptionalHasElement(maybe)
    }""")
    with pytest.raises(og.Error, match="empty optional"):
        og.Session(load(model)).run({"x": [1, 2], "c": False})


FUNCTIONS = """
g (float[N] x) => (y, z) { y = my.Outer <slope = 0.5> (x)  z = my.Inner(x) }
<domain: "my", opset_import: ["": 18, "my": 1]>
Outer <slope> (a) => (b) { b = my.%s <alpha: float = @slope> (a) }
<domain: "my", opset_import: ["": 18]>
Inner <alpha: float = 0.25> (a) => (b) { b = LeakyRelu <alpha: float = @alpha> (a) }
"""


def test_functions_hand_attributes_on_and_have_defaults():
    results = og.Session(load(parse(FUNCTIONS % "Inner", domains=', "my": 1'))).run({"x": [-8]})
    assert results == [-4, -2]


def test_a_function_that_calls_itself_is_refused():
    with pytest.raises(og.Error, match=r'cycle.*"Outer"'):
        load(parse(FUNCTIONS % "Outer", domains=', "my": 1'))
