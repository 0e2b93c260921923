"""The size algebra agrees with integer arithmetic, and gives equal sizes one form."""

import operator

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from depth import seeded
from opgraph.shape_inference.sizes import bounds, broadcast, equal, maximum, minimum, substitute, symbol
from opgraph.shape_inference.truth import UNDECIDED, NotKnownYet

H, W, N = map(symbol, "HWN")
K = symbol("K", signed=True)
SYMBOLS = {"H": H, "W": W, "N": N, "K": K}

# A formula is Python's source, which symbols and integers both evaluate.
numbers = st.integers(-6, 9).map("({})".format)
divisors = st.sampled_from([2, 3, 4, 6, 8, 1, -2, -3])
formulas = st.recursive(
    st.sampled_from("HHHWNK") | numbers,
    lambda inner: st.one_of(
        st.builds("({} {} {})".format, inner, st.sampled_from(["+", "-", "*", "+", "-", "//", "%"]), inner),
        st.builds("({} {} {})".format, inner, st.sampled_from(["//", "//", "%", "*"]), divisors),
        st.builds("(({} + {}) // {})".format, inner, numbers, divisors),
        st.builds("{}({}, {})".format, st.sampled_from(["min", "max"]), inner, inner),
    ),
    max_leaves=7,
)
points = st.fixed_dictionaries(
    {**dict.fromkeys("HWN", st.integers(0, 3) | st.integers(0, 70)), "K": st.integers(-9, 9)}
)


def number(formula, point):
    try:
        return eval(formula, dict(point))
    except ZeroDivisionError:
        assume(False)


def size(formula):
    return number(formula, {**SYMBOLS, "min": minimum, "max": maximum})


@seeded(30)
@given(formulas, st.lists(points, min_size=3, max_size=3))
def test_a_size_has_the_value_of_its_formula(formula, several):
    symbolic = size(formula)
    for point in several:
        truth = number(formula, point)
        low, high = bounds(symbolic)
        assert substitute(symbolic, point) == truth
        assert eval(str(symbolic), dict(point)) == truth
        assert low <= truth <= high


@seeded(15)
@given(formulas, formulas, points)
def test_a_decided_comparison_is_true_of_every_value(first, second, point):
    a, b = number(first, point), number(second, point)
    assert equal(size(first), size(second)) in (UNDECIDED, a == b)
    for compare in operator.lt, operator.le, operator.gt, operator.ge:
        assert compare(size(first), size(second)) in (UNDECIDED, compare(a, b))


@seeded(10)
@given(formulas, formulas, points)
def test_substituting_in_two_steps_equals_one(outer, inner, point):
    truth = number(outer, {**point, "K": number(inner, point)})
    assert substitute(substitute(size(outer), {"K": size(inner)}), point) == truth


@seeded(10)
@given(formulas, formulas, formulas, st.integers(1, 6))
def test_laws_of_arithmetic_give_one_form(first, second, third, divisor):
    a, b, c = map(size, (first, second, third))
    assert (a + b) + c == c + (b + a)
    assert (a * b) * c == c * (b * a)
    assert a * (b - c) == a * b - c * a
    assert (a * divisor + b) // divisor == a + b // divisor
    assert a // divisor * divisor + a % divisor == a
    assert minimum(a, a) == maximum(a, a) == a


@seeded(5)
@given(st.lists(st.tuples(st.integers(1, 7), st.integers(1, 3), st.integers(0, 6)), min_size=1, max_size=8))
def test_any_stack_of_windows_is_one_division(layers):
    length = H
    for window, stride, padding in layers:
        length = (length + padding - window) // stride + 1
    assert str(length).count("//") <= 1


@pytest.mark.parametrize(
    ("made", "text"),
    [
        (((H + 1) // 2 + 1) // 2, "(H + 3) // 4"),
        ((H + 6 - 7) // 2 + 1, "(H + 1) // 2"),
        ((H - 3) // 2 + 1, "(H - 1) // 2"),
        (N * H * W * 3 // (W * H), "3 * N"),
        ((2 * H + 2) // 4, "(H + 1) // 2"),
        (2 * H % 2, "0"),
        (H % 4 // 4, "0"),
        (5 - H, "5 - H"),
        (2 * (H // 2), "2 * (H // 2)"),
        (maximum(H, 0), "H"),
        (minimum(H, H + 1), "H"),
        (minimum(H // 2, H), "H // 2"),
        (maximum(H - (H + 1) // 2, 0), "H - (H + 1) // 2"),
        (broadcast(N, 1, N), "N"),
        (broadcast(N, 3), "3"),
        (broadcast(W, broadcast(N, W)), "broadcast(N, W)"),
    ],
    ids=str,
)
def test_sizes_print_as_a_person_would_write_them(made, text):
    assert str(made) == text


def test_what_holds_for_every_size_is_decided():
    assert (H % 3 < 3, H % 3 >= 0, (H + 1) // 2 <= H, equal(H + 1, 0), equal(2 * H, 7)) == (
        True,
        True,
        True,
        False,
        False,
    )


def test_code_cannot_branch_on_an_undecided_comparison():
    assert (K >= 0) is UNDECIDED
    with pytest.raises(NotKnownYet):
        bool(H > 3)
