"""`debug=` on sequences, and grouped entropy."""

import pytest
from pandas.testing import assert_frame_equal

import spvnb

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
    assert_frame_equal(run.stats.arities(debug=False), run.stats.arities())


@pytest.mark.parametrize("by", ["module", "type"])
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
