import numpy as np
import pytest

import opgraph as og
from opgraph import ops


@pytest.fixture(params=[True, False], ids=["optimized", "plain"])
def run(request, device):
    def run(outputs, feeds, **options):
        session = og.Session(outputs[0].graph, outputs=outputs, device=device, optimize=request.param, **options)
        return [result.tolist() for result in session.run(feeds)]

    return run


def test_only_the_taken_branch_runs(run):
    graph = og.Graph()
    x, i = graph.input("x", (3,)), graph.input("i", (), "int64")
    y = og.cond(i < 3, lambda: ops.gather(x, i), lambda: ops.reduce_sum(x))
    assert run([y], {"x": [1, 2, 4], "i": 1}) == [2]
    assert run([y], {"x": [1, 2, 4], "i": 9}) == [7]


def test_rule_in_a_branch_fails_only_when_it_is_taken(run):
    graph = og.Graph()
    x, flag = graph.input("x", ("N",)), graph.input("flag", (), "bool")
    y = og.cond(flag, lambda: ops.reshape(x, (2, 2), name="square"), lambda: x)
    assert y.shape is None
    assert run([y], {"x": [1, 2, 3], "flag": False}) == [[1, 2, 3]]
    with pytest.raises(og.RuleError, match='"square": elements_match'):
        run([y], {"x": [1, 2, 3], "flag": True})


def test_branches_must_agree():
    x = og.Graph().input("x", ())
    with pytest.raises(og.RuleError, match="branches_agree"):
        og.cond(x > 0, lambda: x, lambda: ops.cast(x, "int32"))


def test_nested_loops_use_outer_values(run):
    graph = og.Graph()
    n, step = graph.input("n", (), "int64"), graph.input("step", (), "int64")

    def outer(i, total):
        return i + 1, og.while_loop(lambda j, _: j < i, lambda j, t: (j + 1, t + step), [0, total])[1]

    _, total = og.while_loop(lambda i, _: i < n, outer, [0, n])
    assert run([total], {"n": 5, "step": 3}) == [5 + 10 * 3]
    assert run([total], {"n": 0, "step": 3}) == [0]


def test_loop_may_grow_a_tensor(run):
    x = og.Graph().input("x", (1, "W"))
    (y,) = og.while_loop(lambda t: ops.reduce_sum(t) < 10, lambda t: [ops.concat([t, x])], [x])
    assert not isinstance(y.shape[0], int)
    assert y.shape[1] == x.shape[1]
    assert run([ops.reshape(y, (y.shape[0] * 2,))], {"x": [[1, 3]]}) == [[1, 3] * 3]


def test_loop_that_swaps_its_values_keeps_no_false_shape(run):
    graph = og.Graph()
    a, b = graph.input("a", (1,)), graph.input("b", (2,))
    _, p, q = og.while_loop(lambda i, *_: i < 3, lambda i, p, q: (i + 1, q, p), [0, a, b])
    assert run([p, q], {"a": [1], "b": [2, 3]}) == [[2, 3], [1]]


def test_loop_with_a_known_count_is_unrolled():
    x = og.Graph().input("x", ("T", 2))
    _, total = og.while_loop(lambda i, _: i < x.shape[0], lambda i, t: (i + 1, t * 2 + x[i]), [0, x[0]])
    session = og.Session(x.graph, outputs=[total], strict=True)
    assert session.run({"x": np.ones((3, 2), "float32")})[0].tolist() == [15, 15]
    assert "while_loop" not in session.explain()


def test_endless_loop_stops_at_the_limit(run):
    x = og.Graph().input("x", ())
    (y,) = og.while_loop(lambda v: v > -1, lambda v: [v + 1], [x], name="forever")
    with pytest.raises(og.Error, match='"forever": past the limit of 50 loop steps'):
        run([y], {"x": 0}, limits=og.Limits(loop_steps=50))


def test_value_of_a_branch_cannot_escape():
    x = og.Graph().input("x", ())
    inner = []
    og.cond(x > 0, lambda: inner.append(x + 1) or x, lambda: x)
    with pytest.raises(og.Error, match="branch"):
        og.Session(x.graph, outputs=inner)


@pytest.mark.parametrize("kind", ["cond", "while_loop"])
def test_nesting_past_the_stack_is_an_error_and_leaves_the_graph_usable(kind):
    graph = og.Graph()
    x = graph.input("x", ())

    def nested(depth):
        if not depth:
            return x
        if kind == "cond":
            return og.cond(x > 0, lambda: nested(depth - 1), lambda: x)
        return og.while_loop(lambda y: y < 0, lambda y: nested(depth - 1), [x])[0]

    with pytest.raises(og.Error, match="nested too deeply"):
        nested(400)
    assert og.Session(graph, outputs=[nested(2) + 1], device="reference").run({"x": 2.0}) == [3]
