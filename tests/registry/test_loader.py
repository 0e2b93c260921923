"""A file of declarations is read as people save it, and each mistake is refused with its line."""

import dataclasses

import pytest

import opgraph as og
from opgraph.registry.builtin import BUILTIN_OPS
from opgraph.registry.loader import load_declarations
from pair_sum import DECLARATION, adding, saved


def loaded(path):
    (op,) = load_declarations(path, builtin=False)
    return op


def fields(op):
    return {**dataclasses.asdict(op), "line": None}


def test_the_generated_table_is_what_the_file_declares():
    assert list(map(fields, load_declarations())) == list(map(fields, BUILTIN_OPS))


@pytest.mark.parametrize(
    "content",
    [
        DECLARATION.replace("\n", "\r\n").encode(),
        DECLARATION.encode("utf-8-sig"),
        DECLARATION.replace("\n", "\r\n").encode("utf-16"),
        DECLARATION.replace("\n", "  \n\n").encode(),
        DECLARATION.rstrip().encode(),
        f"# Mes opérations\n---\n{DECLARATION}".encode(),
    ],
    ids=["crlf", "bom", "utf-16", "spaces", "no last newline", "comment"],
)
def test_a_file_as_people_save_it_gives_the_same_op(tmp_path, content):
    path = saved(tmp_path)
    clean = fields(loaded(path))
    path.write_bytes(content)
    assert fields(loaded(path)) == clean


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (DECLARATION.replace("  ", "\t").encode(), r":2: .*tab.*spaces"),
        (DECLARATION.replace("doc: ", "doc:\t").encode(), r":3: .*tab.*spaces"),
        (DECLARATION.replace("pairs", "pairés").encode("cp1252"), "not UTF-8"),
        (DECLARATION.replace("doc: ", "doc:\xa0").encode(), "Line 3 has a no-break space"),
        (b"", "must hold a mapping"),
        (b"ops:\n", "declares no op"),
        (b"[" * 5000, "nested too deeply"),
        (b"ops: !!python/object/apply:os.getcwd []", ":1: not valid YAML"),
    ],
    ids=["tabs", "one tab", "cp1252", "no-break space", "empty", "no ops", "deep", "python tag"],
)
def test_an_unreadable_file_names_the_cause(tmp_path, content, message):
    (tmp_path / "ops.yaml").write_bytes(content)
    with pytest.raises(og.Error, match=message):
        loaded(tmp_path / "ops.yaml")


@pytest.mark.parametrize(
    "value",
    [
        *(f"!!{tag} {text}" for tag in ("int", "bool", "timestamp", "float") for text in ("x", '""', "[1]", "{a: 1}")),
        *("0b_", "0x_", "9" * 5000, "!!timestamp 2024-13-45", "!!map x", "!!map [1]", "!!seq x", "!!set x"),
        *("!!omap [1]", "!!pairs x", "!!binary é", "&a [*a]", "&a {b: *a}", r'"\UFFFFFFFF"', r'"\U00110000"'),
        *("!!set {a}", "!!binary aGk=", "!!timestamp 2024-01-02", "1" + "0" * 400),
    ],
    ids=lambda value: value[:24],
)
@pytest.mark.parametrize("key", ["default", "min"])
def test_a_value_that_cannot_be_read_is_an_error_of_ours(tmp_path, key, value):
    with pytest.raises(og.Error, match=r"my_ops\.yaml"):
        loaded(saved(tmp_path, adding(f"attrs: {{n: {{type: float, {key}: {value} }}}}")))


def test_words_and_numbers_are_read_as_written(tmp_path):
    attrs = "attrs: {eps: {type: float, default: 1e-5}, mode: {type: str, choices: [on, 2024-13-45, no], default: no}}"
    eps, mode = loaded(saved(tmp_path, adding(attrs))).attrs
    assert (eps.default, mode.choices, mode.default) == (1e-5, ("on", "2024-13-45", "no"), "no")


def test_yaml_anchors_and_merges_work(tmp_path):
    changes = ("x: {type: T,", "x: &port {type: T,"), ("y: {type: T,", "y: {<<: *port,")
    assert fields(loaded(saved(tmp_path, *changes))) == fields(loaded(saved(tmp_path)))


@pytest.mark.parametrize(
    ("change", "line", "message"),
    [
        (adding("doc: Again."), 13, "'doc' is repeated; it also stands on line 3"),
        (("require:", "requires:"), 7, "no key 'requires'. Did you mean 'require'"),
        (("float64", "flaot64"), 4, "no dtype or group. Did you mean 'float64'"),
        (("x: {type: T", "x: {type: U"), 6, "'U' is no type variable"),
        (('"N L"', "*S"), 6, "in quotes"),
        (('"N L"', '"N, L"'), 6, "Separate axes with spaces"),
        (('"N L"', "[N, L]"), 6, "shape must be a pattern"),
        (('"N L"', '"*N *L"'), 6, "cannot be told apart"),
        (('"N H"', '"N M"'), 12, "names M"),
        (('"N H"', '"*N H"'), 12, "N is a single axis"),
        (("L // 2", "L / 2"), 10, "Use // to divide"),
        (("L // 2", "L * 0.5"), 10, "whole numbers"),
        (("L // 2", "H + 1"), 10, "names H"),
        (("L // 2", "reduced(L)"), 10, "reduced takes"),
        (("H: L // 2", "L: 4"), 10, "L has a value already"),
        (("L % 2 == 0", "L % 2 = 0"), 8, "is not an expression"),
        (("L % 2 == 0", "L % 2"), 8, "is a number, not a condition"),
        (("L % 2 == 0", "__import__('os').getcwd()"), 8, "no helper"),
        (("L % 2 == 0", "L.real == 0"), 8, "uses Attribute"),
        (("L % 2 == 0", "9 ** 9 ** 9 > L"), 8, "power is too large"),
        (("L % 2 == 0", "sum(L) == 0"), 8, r"sum\(L\) cannot be evaluated: L is a single number"),
        (("L // 2", "L if N > 0 else L[0]"), 10, "L is a single number"),
        (("L % 2 == 0", "L in 4"), 8, "cannot be evaluated"),
        (("L % 2 == 0", "T != 'flaot64'"), 8, "no dtype. Did you mean 'float64'"),
        (("L // 2", "(L, L)"), 10, r"H is a run, written \*H"),
        (('"N L"', '"N ?L"'), 6, "only an output can have"),
        (('"N L"', '"N +L"'), 6, "in a variadic input"),
        (('"N H"}', '"N H", optional: wanted}'), 12, "names a bool attribute"),
        (adding("attrs: {L: {type: float}}"), 5, "L is an attribute"),
        (adding("stands_for: {op: A, attrs: {n: m}}"), 13, "no key 'n'"),
        (("L % 2 == 0", "{text: L is even}"), 8, "no shape_fn checks length_is_even"),
        (("my_kernels:pair_sum", "my_kernels.pair_sum"), 13, "must have the form module:function"),
        (("reference", "cpu"), 13, "needs a reference kernel, or expand"),
        (("reference", "gpu"), 13, "no key 'gpu'"),
        (adding("attrs: {n: {type: int, min: 1, default: 0}}"), 13, "default breaks the rule that n >= 1"),
        (adding("attrs: {n: {type: integer}}"), 13, "no attribute type"),
        (adding("attrs: {n: {type: ints, per: S}}"), 13, r"no input's shape has the run \*S"),
        (adding("attrs: {n: {type: str, min: 1}}"), 13, "cannot have min"),
        (adding("attrs: {n: {type: float, choices: [1, 2]}}"), 13, "cannot have choices"),
        (adding("attrs: {n: {type: int, choices: [1, two]}}"), 13, "must be whole numbers"),
        (adding("attrs: {n: {type: object}}"), 13, "only a built-in op"),
        (adding("domain: {x: postive}"), 13, "no domain. Did you mean 'positive'"),
        (adding("domain: {x: below(M)}"), 13, "names M"),
        (adding("like: unknown"), 13, "no template or op 'unknown'"),
        (("  pair_sum:", "  pair-sum:"), 2, "cannot be a name"),
    ],
)
def test_a_mistake_is_refused_with_its_line(tmp_path, change, line, message):
    with pytest.raises(og.Error, match=rf"my_ops\.yaml:{line}: .*{message}"):
        loaded(saved(tmp_path, change))


def test_null_removes_a_rule_of_the_model(tmp_path):
    path = saved(tmp_path)
    path.write_text(path.read_text() + "  lax:\n    like: pair_sum\n    require: {length_is_even: null}\n")
    assert [len(op.rules) for op in load_declarations(path, builtin=False)] == [1, 0]
