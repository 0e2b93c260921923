"""Each property of `check_op` finds the fault that it is there for."""

import pytest

import opgraph as og
from opgraph.testing import CheckError, check_op
from pair_sum import adding, saved

RIGHT_GRADIENT = "ops.reshape(ops.stack([dy, dy], -1), ops.shape_of(node.inputs[0]))"
WITH_CPU = ('pair_sum"}', 'pair_sum", cpu: "my_kernels:fast"}')
WITH_GRADIENT = adding('gradient: "my_kernels:gradient"')
WITH_SHAPE_FN = adding('shape_fn: "my_kernels:shape"')

FAULTS = {
    "wrong values": ([WITH_CPU], "def fast(x): return x[:, ::2] - x[:, 1::2]", "cpu", "elements differ"),
    "NaN lost": ([WITH_CPU], "def fast(x): return pair_sum(np.where(x == x, x, 0))", "cpu", "not nan"),
    "empty input": ([], "def pair_sum(x): return x.reshape(len(x), -1, 2).sum(2)", "shapes", "ValueError"),
    "lower precision": (
        [WITH_CPU],
        "def fast(x): return pair_sum(x.astype('float32')).astype(x.dtype)",
        "cpu",
        "elements differ",
    ),
    "input changed": (
        [],
        "def pair_sum(x):\n    x[:, ::2] += x[:, 1::2]\n    return x[:, ::2]",
        "shapes",
        "changes its input",
    ),
    "strides ignored": (
        [],
        "def pair_sum(x): return np.frombuffer(x.data, x.dtype).reshape(x.shape)[:, ::2] + x[:, 1::2]",
        "shapes",
        "contiguous",
    ),
    "wrong gradient": (
        [WITH_GRADIENT],
        f"def gradient(node, dy): return 0.5 * {RIGHT_GRADIENT}",
        "gradients",
        "the gradient for x",
    ),
    "wrong second order": (
        [WITH_GRADIENT],
        f"def gradient(node, dy): return ops.stop_gradient({RIGHT_GRADIENT}) + 0 * node.inputs[0]",
        "gradients",
        "second-order gradient for the upstream gradient",
    ),
    "wrong only for symbols": (
        [WITH_SHAPE_FN],
        "def shape(x):\n    n, l = x.sizes\n    return n, l // 2 if isinstance(l, int) else l",
        "symbols",
        "is true",
    ),
    "wrong expansion": (
        [adding('expand: "my_kernels:expand"')],
        "def expand(x): return x[:, ::2] * x[:, 1::2]",
        "reference",
        "elements differ",
    ),
    "rule that nothing breaks": (
        [("    let:", "      rows_exist: N >= 0\n    let:")],
        "",
        "rows_exist",
        "no generated call reached it",
    ),
    "rule that nothing keeps": ([("L % 2 == 0", "L < 0")], "", "shapes", "no generated call reached it"),
    "rule that the kernel does not need": (
        [("    let:", "      has_rows: N >= 1\n    let:")],
        "",
        "has_rows",
        "serves every call",
    ),
    "needless part of a rule": ([("L % 2 == 0", "L % 2 == 0 and N != 3")], "", "length_is_even", "kernel serves it"),
    "only empty calls": ([("L % 2 == 0", "L == 0")], "", "shapes", "only empty calls"),
    "gradient that is not zero": ([adding("gradient: zero")], "", "gradients", "y changes smoothly with x"),
    "min that the kernel does not need": (
        [adding("attrs: {n: {type: int, min: 3}}")],
        "def pair_sum(x, n): return (x[:, ::2] + x[:, 1::2]) * n",
        "n_range",
        "the kernel serves 2",
    ),
    "kernel that never runs": (
        [WITH_CPU, ('"N H"', '"N ?H"')],
        "fast = pair_sum",
        "cpu",
        "its kernel my_kernels:fast never ran",
    ),
    "not elementwise": (
        [adding("elementwise: true"), ('"N H"', '"N L"')],
        "def pair_sum(x): return x.reshape(len(x), x.shape[1] // 2, 2).cumsum(2).reshape(x.shape)",
        "elementwise",
        "depends on other elements of x",
    ),
    "gradient that is zero only for small values": (
        [adding("gradient: zero")],
        "def pair_sum(x): return np.maximum(x[:, ::2] + x[:, 1::2], 9)",
        "gradients",
        "y changes smoothly with x",
    ),
    "size below zero": (
        [("L // 2", "L // 2 - 1")],
        "def pair_sum(x): return (x[:, ::2] + x[:, 1::2])[:, 1:]",
        "shapes",
        "keeps every named rule, yet it is refused",
    ),
}


@pytest.mark.parametrize(("changes", "code", "subject", "message"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_found(tmp_path, changes, code, subject, message):
    og.load_ops(saved(tmp_path, *changes, code=code))
    with pytest.raises(CheckError) as caught:
        check_op("pair_sum", examples=40, shrink_seconds=0)
    assert message in {failure.subject: failure.message for failure in caught.value.report.failures}[subject]


def test_a_rule_may_be_stricter_on_purpose(tmp_path):
    og.load_ops(saved(tmp_path, ("L % 2 == 0", "{holds: L % 4 == 0, stricter: Rows hold whole vectors.}")))
    assert check_op("pair_sum").rules["length_is_even"] > 0


def test_calls_are_found_for_large_bounds_and_multiples_in_one_rule(tmp_path):
    rare = ("L % 2 == 0", "{holds: N >= 200 and L % 48 == 0 and L > 300, stricter: Its tiles need that.}")
    og.load_ops(saved(tmp_path, rare))
    assert check_op("pair_sum", devices=(), examples=4).cases["shapes"] >= 4


def test_a_strategy_reaches_calls_that_no_search_would(tmp_path):
    rare = ("L % 2 == 0", "{holds: L % 1000 == 998, stricter: It is a fixed format.}")
    og.load_ops(saved(tmp_path, rare, adding('strategy: "my_kernels:calls"'), code="calls = lambda *_: {'L': 998}"))
    report = check_op("pair_sum", examples=4)
    assert report.cases["shapes"] > 0 < report.rules["length_is_even"]


def test_a_bound_and_a_gradient_that_are_meant_so_can_be_declared(tmp_path):
    meant = adding("attrs: {n: {type: int, min: 3, stricter: Less is never of use.}}"), adding("gradient: stop")
    og.load_ops(saved(tmp_path, *meant, code="def pair_sum(x, n): return (x[:, ::2] + x[:, 1::2]) * n"))
    assert "gradients" not in check_op("pair_sum", examples=4).cases
    graph = og.Graph()
    x = graph.input("x", (1, 2))
    gradient = og.gradients(og.ops.reduce_sum(og.ops.pair_sum(x, 3)), [x])
    assert not og.Session(graph, outputs=gradient).run({"x": [[1, 2]]})[0].any()
