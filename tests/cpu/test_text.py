"""The native kernels on strings, records and ragged rows give the reference's results and its errors."""

import itertools

import numpy as np
import pytest

import opgraph as og
from cpu.single_op import assert_like_reference, random, run, with_special_values
from opgraph import ops
from opgraph.kernels.cpu import sparse, text
from opgraph.kernels.reference import sparse as reference_sparse
from opgraph.kernels.reference.text import records, tables, tokens
from opgraph.registry.table import find_op


def strings(given):
    return np.array(given, object)


def random_strings(rng, count, longest, alphabet=b"ab, \t\x1c\0\xff"):
    return strings([bytes(rng.choice(list(alphabet), rng.integers(longest + 1)).tolist()) for _ in range(count)])


def outcome(kernel, *arrays, **attrs):
    try:
        results = kernel(*arrays, **attrs)
    except og.Error as error:
        return str(error)
    results = results if isinstance(results, tuple | list) else [results]
    return [(x.dtype, x.shape, repr(x.tolist())) for x in results]  # as text, in which NaN equals NaN


@pytest.mark.parametrize("separator", [b"", b",", b"aa", b", ", b"\0\xff"])
def test_splitting(rng, separator):
    x = random_strings(rng, 120, 9).reshape(4, 30).T
    for at, keep_empty in itertools.product(["whole", "any_byte"], [False, True]):
        call, attrs = (x, strings(separator)), {"at": at, "keep_empty": keep_empty, "limit": -1}
        assert outcome(text.split_strings, *call, **attrs) == outcome(tokens.split_strings, *call, **attrs)


@pytest.mark.parametrize("count", [0, 1, 300])
def test_lookups_among_repeated_keys(rng, count):
    x, keys = random_strings(rng, 200, 3).reshape(2, 100).T, random_strings(rng, count, 3)
    for values, default in (np.arange(count), np.array(-1)), (random(count, 2), random(2)), (keys, strings(b"?")):
        assert outcome(text.lookup, x, keys, values, default) == outcome(tables.lookup, x, keys, values, default)


def varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number // 128)


def field(number, content):
    return bytes([number << 3 | 2]) + varint(len(content)) + content


def record(rng):
    """Some lack a feature, give one twice, or give it no kind."""
    integers = b"".join(map(varint, (rng.integers(-2, 3, rng.integers(4)) ** 31).tolist()))
    words = b"".join(field(1, word) for word in random_strings(rng, rng.integers(3), 4))
    features = [
        (b"ids", field(3, field(1, integers))),
        (b"pair", field(2, field(1, rng.standard_normal(2, "float32").tobytes()))),
        (b"word", field(1, field(1, b"w" * rng.choice([0, 3, 200], p=[0.2, 0.75, 0.05])))),
        (b"words", field(1, words)),
        (b"words", b""),
        (b"unread", field(3, field(1, b"\1"))),
    ]
    chosen = [features[place] for place in rng.integers(len(features), size=rng.integers(7))]
    return field(1, b"".join(field(1, field(1, key) + field(2, feature)) for key, feature in chosen))


KEYS, FORM = strings([b"ids", b"pair", b"word", b"words", b"ids"]), "int64 float32[2] string[] string int64"


@pytest.mark.parametrize("count", [0, 1, 200])
def test_sound_records_need_no_protobuf(rng, monkeypatch, count):
    batch = strings([record(rng) for _ in range(count)])
    expected = outcome(records.parse_examples, batch, KEYS, form=FORM)
    monkeypatch.delattr(records, "parse_examples")
    assert isinstance(expected, list) and outcome(text.parse_examples, batch, KEYS, form=FORM) == expected


def test_mutated_and_truncated_records(rng):
    kinds = set()
    for _ in range(150):
        first, second = record(rng), record(rng)
        for _ in range(10):
            at, byte = rng.integers(len(first)), bytes([rng.choice([rng.integers(32), rng.integers(256)])])
            start, end = first[:at], first[at + 1 :]
            changed = [start, start + end, start + byte + first[at:], *[start + byte + end] * 5][rng.integers(8)]
            call = strings([changed, second]), KEYS
            expected = outcome(records.parse_examples, *call, form=FORM)
            assert outcome(text.parse_examples, *call, form=FORM) == expected, changed
            kinds.add(type(expected))
    assert kinds == {list, str}


def assert_same_outcome(name, *arrays):
    arrays = list(map(np.asarray, arrays))
    assert outcome(getattr(sparse, name), *arrays) == outcome(getattr(reference_sparse, name), *arrays), arrays


def test_ragged_rows(rng):
    for _ in range(150):
        is_sound = rng.random() < 0.8
        counts = rng.integers(0 if is_sound else -1, 5, 2 * rng.integers(5))[::2]
        assert_same_outcome("ragged_coordinates", counts.astype(rng.choice(["int32", "int64"])))
        dtype = rng.choice(["uint8", "float16", "float32", "int64"])
        values = random(max(counts.sum() + (not is_sound) * rng.integers(-1, 2), 0), dtype=dtype)[::-1]
        assert_same_outcome("pad_rows", values, counts, np.array(7, dtype), rng.integers(-2, 6, 2))
        coordinates = rng.integers(0 if is_sound else -1, 4, (rng.integers(1, 4), rng.integers(7))).T
        assert_same_outcome("fill_empty_rows", coordinates, rng.integers(4 if is_sound else -1, 7))


def moved(shape, wanted, device):
    coordinates = np.random.default_rng(0).integers(-2, 9, (20, len(shape)))
    arrays = coordinates, np.array(shape, "int64"), np.array(wanted, "int64")
    return outcome(lambda: run(ops.reshape_coordinates, *arrays, device=device))


@pytest.mark.parametrize("shape", [(2, 3, 4), (0, 4), (), (-2, -12), (2**40, 2**40)])
def test_reshaped_coordinates(shape):
    for wanted in shape, shape[::-1], (), (-1,), (4, -1, 2), (5, -1), (-1, -1), (0, -1), (-1, 2**39):
        assert moved(shape, wanted, "cpu") == moved(shape, wanted, "reference")


@pytest.mark.parametrize("inclusive", [False, True])
def test_searches_put_nan_last(inclusive):
    floats = with_special_values(np.round(random(3, 90) * 3), 0.2)
    for x in floats, floats.astype("float16"), random(3, 90, dtype="int64") + 2**60:
        (got,), (expected,) = (
            run(lambda *xs: ops.search_sorted(*xs, inclusive=inclusive), np.sort(x[:, :50]), x, device=device)
            for device in ("cpu", "reference")
        )
        np.testing.assert_array_equal(got, expected)


@pytest.mark.parametrize("dtype", ["int32", "int64", "float64"])
def test_sums_by_index(dtype):
    dy, indexes = random(300, 3, dtype="int64").astype(dtype) * 2**24, random(300, dtype="int32") % 9
    assert_like_reference(lambda *xs: ops.gather_grad(*xs, (9, 3)), dy, indexes)


def test_buckets_of_hashes(rng):
    hashes = rng.integers(2**64, size=100, dtype="uint64")
    (buckets,) = run(lambda x: ops.cast(x % 1000, "int64"), hashes)
    assert buckets.tolist() == [number % 1000 for number in hashes.tolist()]


def test_a_check_fails_with_its_message():
    def checked(condition):
        return condition.graph.add(find_op("check"), [condition], {"message": "too few"})

    assert run(checked, np.array(True)) == [True]
    with pytest.raises(og.Error, match=r"check .*: too few"):
        run(checked, np.array(False))
