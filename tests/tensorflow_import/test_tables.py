"""Lookup tables in frozen graphs."""

import numpy as np
import pytest

import opgraph as og
from graphdefs import GraphDef, Shape
from opgraph.kernels.reference.text import tables

STRING, INT64 = np.dtype(object), np.dtype("int64")
WORDS = np.array([b"red", "grün".encode(), b"blue"], STRING)


def with_lookup(op="HashTableV2", **attrs):
    """Return a graph whose lookup comes before anything that fills the table, and the table."""
    g = GraphDef()
    table = g.node(op, name="colours", key_dtype=STRING, value_dtype=INT64, **attrs)
    g.node("LookupTableFindV2", table, g.placeholder("x", (None,), STRING), np.array(-1), name="y")
    return g, table


@pytest.mark.parametrize("initialiser", ["InitializeTable", "InitializeTableV2", "LookupTableImportV2"])
def test_an_initialiser_that_no_edge_leads_from_fills_the_table(initialiser):
    g, table = with_lookup()
    g.node(initialiser, table, WORDS, np.array([5, 6, 7]))
    found, size = g.run(["y", g.node("LookupTableSizeV2", table)], {"x": ["blue", "grün", "Red", ""]})
    assert found.tolist() == [7, 6, -1, -1] and size == 3


def test_nodes_with_one_shared_name_are_one_table():
    g, _ = with_lookup(shared_name="colours")
    for name, first in ("colours", 5), ("others", 50):
        table = g.node("HashTableV2", key_dtype=STRING, value_dtype=INT64, shared_name=name)
        g.node("InitializeTableV2", table, WORDS, np.arange(first, first + 3))
    assert g.run(["y"], {"x": ["red"]})[0].tolist() == [5]


def test_a_table_is_saved_with_its_graph_and_indexed_once(tmp_path):
    g, table = with_lookup()
    g.node("InitializeTableV2", table, WORDS, np.arange(3))
    g.load().save(tmp_path / "m.opg")
    session, before = og.Session(og.load(tmp_path / "m.opg"), ["x"], ["y"]), set(tables._indexes)
    for count in (1, 2):
        assert session.run({"x": ["blue"] * count})[0].tolist() == [2] * count
    assert len(set(tables._indexes) - before) == 1


def test_fed_keys_are_read_anew_in_each_run():
    graph = og.Graph()
    y = og.ops.lookup(np.array([b"red"], STRING), graph.input("keys", (3,), "string"), np.arange(3), -1)
    session, keys = og.Session(graph, outputs=[y]), WORDS.copy()
    view = keys.view()
    view.flags.writeable = False
    assert session.run({"keys": view})[0] == 0
    keys[:] = WORDS[::-1]
    assert session.run({"keys": view})[0] == 2


@pytest.mark.parametrize(
    ("fills", "cause"),
    [
        ([], "nothing in the file fills it"),
        ([("InitializeTableV2", WORDS[[0, 0]], np.arange(2))], "two values for the key b'red'"),
        ([("InitializeTableV2", WORDS, np.arange(first, first + 3)) for first in (0, 1)], "different contents"),
        ([("InitializeTableV2", WORDS, np.arange(2))], "cannot fill it"),
        ([("InitializeTableV2", WORDS, np.ones(3, "float32"))], "float32 values"),
    ],
)
def test_a_table_without_sure_contents_is_refused(fills, cause):
    g, table = with_lookup()
    for op, *inputs in fills:
        g.node(op, table, *inputs)
    with pytest.raises(og.Error, match=f'the table "colours".*{cause}'):
        g.run(["y"], {"x": ["red"]})


def test_a_frozen_graph_reads_no_vocabulary_file(tmp_path):
    (tmp_path / "words.txt").write_text("red\n")
    g, table = with_lookup()
    g.node("InitializeTableFromTextFileV2", table, bytes(tmp_path / "words.txt"), key_index=-2, value_index=-1)
    with pytest.raises(og.Error, match="may not read files"):
        g.run(["y"], {"x": ["red"]})


def test_a_run_cannot_change_a_table():
    g = GraphDef()
    table = g.node("MutableHashTableOfTensorsV2", key_dtype=STRING, value_dtype=INT64, value_shape=Shape((1,)))
    x = g.placeholder("x", (1,), STRING)
    y = g.node("Identity", x, "^" + g.node("LookupTableInsertV2", table, x, np.ones((1, 1), INT64)))
    with pytest.raises(og.Error, match="cannot be changed by a run"):
        g.run([y], {"x": ["red"]})
