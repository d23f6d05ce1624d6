"""The ways to say which modules, and which groups of them."""

import numpy as np
import pandas as pd
import pytest
from handmade import binary, op

import spvnb

VOID, BOOL = binary(op("TypeVoid", 1)), binary(op("TypeVoid", 1), op("TypeBool", 2))
BINARIES = {"a.frag": BOOL, "x/b.frag": VOID, "x/c[0].vert": BOOL, "x/y/d.vert": VOID}
A, B, C, D = BINARIES


@pytest.fixture(scope="module")
def corpus():
    return spvnb.load(BINARIES)


def names(corpus):
    return list(corpus.modules.index)


@pytest.mark.parametrize(
    ("which", "expected"),
    [
        (lambda it: it.search("OpTypeBool"), [A, C]),
        (lambda it: it.search("OpTypeBool").module, [A, C]),
        (lambda it: it.search("OpNop"), []),
        (lambda it: it.instructions[it.instructions.position == 1], [A, C]),
        (lambda it: it.instructions[it.instructions.position == 1].module, [A, C]),
        (lambda it: it.stats.opcodes(by="module").set_index(["module", "opcode"]), [A, B, C, D]),
        (lambda it: it.modules.query("num_instructions == 1"), [B, D]),
        (lambda it: it.modules.size_bytes.nlargest(2), [A, C]),
        (lambda it: it.modules.sha256.tail(1), [D]),
        (lambda _: pd.Series({B: 0.5}), [B]),
        (lambda it: [it[D], it[A]], [A, D]),
        (lambda it: it[B], [B]),
        (lambda _: "*.frag", [A, B]),
        (lambda _: "**/*.frag", [A, B]),
        (lambda _: "x/**/?.vert", [D]),
        (lambda _: ["x/y/*", A, "*d.vert"], [A, D]),
        (lambda _: C, [C]),
        (lambda _: slice(1, 3), [B, C]),
        (lambda _: slice(None, None, -2), [B, D]),
        (lambda _: np.array([0, -1]), [A, D]),
        (lambda _: np.array([0, 1, 0, 0], bool), [B]),
        (lambda _: lambda modules: modules.tail(2), [C, D]),
    ],
)
def test_a_corpus_and_a_scan_take_the_same_selections(corpus, which, expected):
    assert names(corpus.select(which(corpus))) == expected
    scan = spvnb.scan(BINARIES)
    assert names(scan.load(which(scan))) == expected


def test_brackets_select_unless_one_module_is_meant(corpus):
    assert names(corpus[1:3]) == [B, C]
    assert names(corpus[9:]) == []
    assert names(corpus[corpus.modules.num_instructions == 2]) == names(corpus[[A, C]]) == [A, C]
    with pytest.raises(TypeError, match="not a float"):
        corpus[1.5]


@pytest.mark.parametrize(
    ("which", "message"),
    [
        ("*.comp", r"no module has a name that matches '\*.comp'"),
        (pd.Series(["a.frag", "x/b.frg"]), "did you mean 'x/b.frag'"),
        (pd.Series({C: A, D: "x/b.frg"}), "did you mean 'x/b.frag'"),
        (pd.DataFrame({"position": [1]}), "this DataFrame has no column or index 'module'"),
        (pd.Series([1, 2]), "this Series has no column or index 'module'"),
        (4, "there is no module 4 among 4"),
        (slice("a", "b"), "cannot take slice"),
        (None, "not by NoneType"),
    ],
)
def test_a_selection_that_means_nothing_is_named(corpus, which, message):
    with pytest.raises(spvnb.SpirvError, match=message):
        corpus.select(which)


@pytest.mark.parametrize(
    "by",
    [
        lambda modules: modules.index.str[-4:],
        lambda module: module.name[-4:],
        lambda name: name[-4:],
        pd.Series({D: "vert", C: "vert", B: "frag", A: "frag", "other": "comp"}),
        {D: "vert", C: "vert", B: "frag", A: "frag"},
        {D: "vert", C: "vert", B: "frag", A: "frag"}.get,
        ["frag", "frag", "vert", "vert"],
        np.array(["frag", "frag", "vert", "vert"]),
    ],
)
def test_groups(corpus, by):
    groups = {key: names(part) for key, part in corpus.groupby(by).items()}
    assert groups == {"frag": [A, B], "vert": [C, D]}
    assert names(corpus.unique(by=by)) == [A, C]


def test_several_groupings_give_tuples(corpus):
    assert list(corpus.groupby(["folder"])) == [(".",), ("x",)]
    assert list(corpus.groupby(pd.Index(["folder", "num_instructions"])))[-1] == ("x", 2)
    groups = corpus.groupby(["folder", lambda modules: modules.num_instructions > 1])
    assert names(groups["x", False]) == [B, D]


@pytest.mark.parametrize(
    ("by", "message"),
    [
        (lambda modules: modules["typo"], "given the table modules, it raised KeyError"),
        ([1, 2], "2 values for 4 modules"),
        (pd.Series([1, 2], [A, A]), "several values for 'a.frag'"),
        (lambda modules: modules.index.str.split("/"), "cannot group by these labels"),
    ],
)
def test_a_grouping_that_means_nothing_is_named(corpus, by, message):
    with pytest.raises(spvnb.SpirvError, match=message):
        corpus.groupby(by)


def test_a_function_that_would_take_the_table_too_is_given_modules(corpus):
    assert list(corpus.groupby(lambda module: module.generator[:3])) == [corpus[0].generator[:3]]


def test_statistics_are_grouped_by_names_of_columns(corpus):
    assert corpus.stats.opcodes(by=pd.Index(["folder", "bound"])).columns[1] == "bound"
    with pytest.raises(TypeError, match=r"not as a Series; assign\(\) makes"):
        corpus.stats.opcodes(by=corpus.modules.folder)


def test_only_what_is_loaded_is_joined():
    with pytest.raises(TypeError, match="joins modules and corpora, not a str"):
        spvnb.concat(["shaders/"])


def test_unique_by_fingerprint_sees_through_a_remap(examples):
    few = examples.select("glsl/*.vert.spv")
    both = spvnb.concat({"a": few, "b": few.remap(spvnb.Remap.STRIP | spvnb.Remap.MAP_ALL)})
    assert len(both.unique()) == 2 * len(few) > 0
    assert names(both.unique(by="fingerprint")) == [f"a/{name}" for name in names(few)]
