"""`debug=` on sequences, `by="opclass"`, own columns with those names, and grouped entropy."""

import pytest
from pandas.testing import assert_frame_equal

import spvnb

WITH_OPCODE = ["opcodes", "arities", "transitions", "arity_transitions", "strings", "slot_words"]
pytestmark = pytest.mark.filterwarnings("error::spvnb.SpirvWarning")

LINES = [
    '%set = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"',
    '%std = OpExtInstImport "GLSL.std.450"',
    '%file = OpString "a.frag" ; debug',
    "%void = OpTypeVoid",
    "%none = OpExtInst %void %set DebugInfoNone ; debug",
    "%float = OpTypeFloat 32",
    "OpLine %file 1 1 ; debug",
    "OpNoLine ; debug",
    "%one = OpConstant %float 1",
    "%root = OpExtInst %float %std Sqrt %one",
    "OpNoLine ; debug",
]


def twice(lines):
    return spvnb.load(dict.fromkeys("ab", spvnb.assemble("\n".join(lines)).to_bytes()))


@pytest.mark.parametrize(
    "name", ["arities", "transitions", "arity_transitions", "ext_instructions"]
)
def test_without_debug_a_statistic_is_that_of_modules_that_have_none(name):
    full, bare = twice(LINES), twice(line for line in LINES if not line.endswith("debug"))
    for options in ({}, {"by": "module"}, {"ci": 0.9}):
        wanted = getattr(bare.stats, name)(**options)
        assert_frame_equal(getattr(full.stats, name)(debug=False, **options), wanted)
        assert getattr(full.stats, name)(**options)["count"].sum() > wanted["count"].sum()


def test_the_explorer_and_a_run_take_debug(examples):
    explorer = twice(LINES).explore_markov("OpTypeFloat", debug=False)
    assert explorer.after["opcode"].tolist() == ["OpConstant"]
    run = examples["glsl/reduce.comp.spv"].run(seed=1)
    assert_frame_equal(run.markov(debug=False).counts, run.markov().counts)
    assert_frame_equal(run.stats.arities(debug=False), run.stats.arities())


def test_outliers_without_debug_point_at_the_modules_own_positions(examples):
    corpus = examples.groupby("folder")["glsl-debug"]
    for row in corpus.outliers(3, order=2, debug=False).itertuples():
        module, others = corpus[row.module], corpus.select(corpus.modules.index != row.module)
        wanted = others.markov(2, debug=False).surprise(module).item()
        assert row.surprise == pytest.approx(wanted)
        assert module.instructions["opcode"][row.position] == row.rarest.split()[-1]


@pytest.mark.parametrize("name", [*WITH_OPCODE, "slot_descriptors"])
def test_opclass_is_the_class_of_the_opcode(examples, name):
    corpus = examples.sample(10, seed=0)
    classes = dict(corpus.instructions[["opcode", "opclass"]].drop_duplicates().to_numpy())
    table = getattr(corpus.stats, name)(by=["language", "opclass"])
    assert table["opclass"].tolist() == [classes[opcode] for opcode in table["opcode"]]
    assert table["count"].sum() == getattr(corpus.stats, name)()["count"].sum()
    wholes = ["language", "opcode" if "transitions" in name else "opclass"]
    totals = table.groupby(wholes, observed=True, dropna=False)["count"].transform("sum")
    assert table["share"].tolist() == pytest.approx((table["count"] / totals).tolist())


def test_opclass_goes_with_the_other_options(examples):
    table = examples.stats.opcodes(by=["opclass", "type"], extended=True, ci=0.9)
    assert set(table.loc[table["opcode"] == "OpExtInst Sqrt", "opclass"]) == {"Extension"}
    sums = table.groupby(["opclass", "type"], observed=True, dropna=False)["share"].sum()
    assert sums.tolist() == pytest.approx([1] * len(sums))
    run = examples["glsl/reduce.comp.spv"].run(seed=1).stats.opcodes(by="opclass")
    assert set(run.loc[run["opcode"] == "OpLoad", "opclass"]) == {"Memory"}
    assert examples.sample(0).stats.transitions(by="opclass").columns[0] == "opclass"
    with pytest.raises(spvnb.SpirvError, match="no column 'opclass'"):
        examples.stats.capabilities(by="opclass")


def test_an_own_column_named_type(tmp_path):
    twice(LINES).assign(type=["sky", "water"]).save(tmp_path / "store")
    for corpus in (spvnb.load(tmp_path / "store"), spvnb.scan(tmp_path / "store")):
        with pytest.warns(spvnb.SpirvWarning, match="write by='modules.type'") as caught:
            assert "f32" in set(corpus.stats.opcodes(by="type")["type"])
        assert caught[0].filename == __file__
        both = corpus.stats.opcodes(by=["modules.type", "type"])
        assert (set(both["modules.type"]), "f32" in set(both["type"])) == ({"sky", "water"}, True)
        assert set(corpus.stats.transitions(by="type")["type"]) == {"sky", "water"}
        with pytest.raises(spvnb.SpirvError, match=r"write by='modules\.type'"):
            corpus.stats.constants(by="type")
        assert len(corpus.stats.constants(by="modules.type")) == 2


def test_an_own_column_named_opclass_still_groups():
    corpus = twice(LINES).assign(opclass=["x", "y"])
    with pytest.warns(spvnb.SpirvWarning, match="hides the class of each opcode"):
        assert set(corpus.stats.opcodes(by="opclass")["opclass"]) == {"x", "y"}
    both = corpus.stats.opcodes(by=["modules.opclass", "opclass"])
    assert (set(both["modules.opclass"]), "Debug" in set(both["opclass"])) == ({"x", "y"}, True)
    assert set(corpus.stats.versions(by="opclass")["opclass"]) == {"x", "y"}


@pytest.mark.parametrize("by", ["module", "type", "opclass"])
def test_entropy_of_a_grouped_table_warns_without_by(by):
    table = twice(LINES).stats.opcodes(by=by)
    with pytest.warns(spvnb.SpirvWarning, match=f"give by='{by}'"):
        joint = spvnb.entropy(table[table["count"] > 0])
    with pytest.warns(spvnb.SpirvWarning, match=f"grouped by {by}"):
        spvnb.huffman(table)
    assert joint == spvnb.entropy(table, by=[]) > spvnb.entropy(table, by=by).max()


def test_entropy_of_one_group_or_of_no_groups_does_not_warn():
    corpus = twice(LINES)
    grouped, plain = corpus.stats.opcodes(by="module"), spvnb.entropy(corpus.stats.opcodes())
    assert spvnb.entropy(grouped[grouped["module"] == "a"]) == pytest.approx(plain)
    summed = grouped.groupby("opcode", observed=True)[["count"]].sum()
    assert spvnb.entropy(summed) == pytest.approx(plain)
    assert spvnb.entropy(corpus.stats.transitions()) > plain
