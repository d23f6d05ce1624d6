"""Comparisons, against counts taken from the text that spirv-dis prints."""

import math
import re
from collections import Counter

import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib import pyplot

import spvnb
from spvnb.cli import main
from spvnb.compare import comparison as tables
from spvnb.io.loading import contents


def kernel(nops, opcode="OpNop"):
    """A module of 10 instructions, and `nops` more."""
    text = f"""OpCapability Shader OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid %fn = OpTypeFunction %void %main = OpFunction %void None %fn
        %entry = OpLabel {f"{opcode} " * nops} OpReturn OpFunctionEnd"""
    return spvnb.assemble(text).to_bytes()


BEFORE = {"a": kernel(10), "b": kernel(0), "c": kernel(90), "d": kernel(5), "gone": kernel(99)}
AFTER = {"a": kernel(0), "b": kernel(5), "c": kernel(100), "d": kernel(5), "new": kernel(1)}


def row(table, name):
    return table.set_index(table.columns[0]).loc[name].to_dict()


@pytest.fixture(scope="module")
def small():
    return spvnb.compare(BEFORE, AFTER)


@pytest.fixture(scope="module")
def folders(examples):
    return examples.groupby("folder")


@pytest.fixture(scope="module")
def optimised(folders):
    return spvnb.compare(folders["hlsl"], folders["hlsl-opt"])


def test_a_scan_is_refused_with_advice():
    with pytest.raises(spvnb.SpirvError, match="not of a scan"):
        spvnb.compare(spvnb.scan(BEFORE), AFTER)


def test_the_plots_list_themselves(small):
    assert "distinctive()" in small.plot._repr_html_()


def test_totals_worked_out_by_hand(small):
    assert row(small.totals(), "instructions") == {
        "before": 145,
        "after": 150,
        "change": 5,
        "relative_change": 5 / 145,
        "affected": 3,
        "helped": 1,
        "hurt": 2,
        "affected_before": 130,
        "affected_after": 135,
        "affected_relative_change": 5 / 130,
    }
    assert row(small.totals(), "loops")["relative_change"] == 0
    assert small.opcodes().opcode[0] == "OpNop"
    assert small.unmatched.to_numpy().tolist() == [
        ["before", "gone", "no partner"],
        ["after", "new", "no partner"],
    ]


def test_worst_and_best_lead_to_their_diffs(small):
    assert small.worst().module.tolist() == ["b", "c"]
    assert small.worst(relative=False, top=1).module.tolist() == ["c"]
    assert small.best().module.tolist() == ["a"]
    assert small.worst("OpNop").relative_change[0] == math.inf
    assert small.worst("OpKill").empty
    assert small.diff(small.worst().module[0]).counts["added"] == 5
    with pytest.raises(spvnb.SpirvError, match="'gone' of 'before' has no partner"):
        small.diff("gone")
    with pytest.raises(spvnb.SpirvError, match="no metric 'block'; did you mean 'blocks'"):
        small.worst("block")


def test_counts_agree_with_spirv_dis(optimised, tool):
    def opcodes(module):
        text = tool("spirv-dis", "--raw-id", "-", data=module.to_bytes()).decode()
        return Counter(re.findall(r"^ *(?:%\d+ = )?(Op\w+)", text, re.MULTILINE))

    pairs = optimised.pairs
    assert len(pairs) == len(optimised.before) > 5
    before = [opcodes(optimised.before[name]) for name in pairs.before_module]
    after = [opcodes(optimised.after[name]) for name in pairs.after_module]
    expected = {}
    for opcode in set().union(*before, *after):
        counts = [(old[opcode], new[opcode]) for old, new in zip(before, after, strict=True)]
        expected[opcode] = {
            "before": sum(old for old, _ in counts),
            "after": sum(new for _, new in counts),
            "helped": sum(new < old for old, new in counts),
            "hurt": sum(new > old for old, new in counts),
            "affected_before": sum(old for old, new in counts if old != new),
        }
    columns = list(expected["OpLoad"])
    assert optimised.opcodes().set_index("opcode")[columns].to_dict("index") == expected
    for metric, opcode in (("blocks", "OpLabel"), ("loops", "OpLoopMerge")):
        assert row(optimised.totals()[["metric", *columns]], metric) == expected[opcode]
    assert optimised.changes("size_bytes").after.tolist() == [
        len(m.to_bytes()) for m in optimised.after
    ]


def test_batches_and_windows_do_not_matter(optimised, monkeypatch):
    expected = optimised.opcodes(by="stages")
    monkeypatch.setattr(contents, "BATCH_BYTES", 5000)
    monkeypatch.setattr(tables, "_CELLS_AT_ONCE", 300)
    sides = [side.select(side.modules.index) for side in (optimised.before, optimised.after)]
    assert len(sides[0]._batches) > 2
    pd.testing.assert_frame_equal(spvnb.compare(*sides).opcodes(by="stages"), expected)


def test_a_breakdown_adds_up_and_takes_columns_of_either_side(optimised):
    summed = (
        optimised.totals(by="stages").groupby("metric", observed=True)[["before", "hurt"]].sum()
    )
    assert summed.to_dict("index") == optimised.totals().set_index("metric")[
        ["before", "hurt"]
    ].to_dict("index")
    after = spvnb.load(AFTER).assign(team={"a": "x", "b": "x", "c": "y"})
    table = spvnb.compare(BEFORE, after).totals(by="team").query("metric == 'instructions'")
    assert table.change.tolist() == [-5, 10, 0]
    assert table.team.isna().tolist() == [False, False, True]


def test_debug_instructions_can_be_left_out_and_extended_ones_split(folders):
    lines = {"a": kernel(3, "OpNoLine")}
    assert not spvnb.compare({"a": kernel(0)}, lines, debug=False).totals().change.any()
    assert not spvnb.compare({"a": kernel(0)}, lines, debug=False).diff("a")
    split = spvnb.compare(folders["glsl"], folders["glsl-opt"], extended=True)
    assert split.changes("OpExtInst Normalize").before.sum() > 0


@pytest.mark.parametrize(
    ("before", "after", "key", "expected"),
    [
        ("O0/x O0/y", "out/O2/x out/O2/y out/O2/z", None, ["x", "y"]),
        ("O0/fog/x O0/fog/y", "O2/fog/x O2/sky/y", None, ["fog/x"]),
        ("same/x same/y", "same/x", None, ["same/x"]),
        ("one", "other", None, ["other"]),
        ("a/x b/y", "c/y d/x", "file", ["x", "y"]),
        ("x.old y.old z", "x.new z", lambda name: name[0] if "." in name else None, ["x"]),
        ("a/x b/y", "a/z c/y", ["folder", "stages"], ["a/GLCompute"]),
    ],
)
def test_pairing(before, after, key, expected):
    sides = [dict.fromkeys(names.split(), kernel(0)) for names in (before, after)]
    assert spvnb.compare(*sides, key=key).pairs.module.tolist() == expected


def test_a_repeated_key_names_both_modules():
    message = "in the 'after' corpus, 'a/x' and 'b/x' both have the key 'x'"
    with pytest.raises(spvnb.SpirvError, match=message):
        spvnb.compare({"x": kernel(0)}, {"a/x": kernel(0), "b/x": kernel(1)}, key="file")


def test_a_module_that_fails_to_load_is_listed():
    with pytest.warns(spvnb.SpirvWarning):
        comparison = spvnb.compare(BEFORE, BEFORE | {"a": kernel(0)[:-4]})
    assert len(comparison) == 4
    assert comparison.unmatched.reason.str.partition(":")[0].tolist() == [
        "no partner",
        "failed to load",
    ]


def test_the_distance_is_that_of_scipy(folders):
    from scipy.spatial.distance import jensenshannon

    sides = folders["opencl"], folders["slang"]
    counts = pd.DataFrame(
        [dict(side.stats.opcodes()[["opcode", "count"]].to_numpy()) for side in sides]
    ).fillna(0)
    comparison = spvnb.compare(*sides, paired=False)
    assert comparison.distance == pytest.approx(jensenshannon(*counts.to_numpy(), base=2))
    assert row(comparison.distinctive(), "OpEntryPoint")["after_module_share"] == 1
    assert row(comparison.distinctive(), "OpMemberDecorate")["commoner_in"] == "after"
    assert comparison.unmatched.empty
    assert spvnb.compare(*sides[:1] * 2).distance == 0


def test_the_distance_leaves_unmatched_modules_out():
    assert spvnb.compare(BEFORE, BEFORE | {"new": kernel(500)}).distance == 0


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", ["paired", "strangers", "empty", "both empty"])
def test_every_table_view_and_plot_copes(case, small, tmp_path):
    nothing = small.before.select([])
    strangers = {"<b>$x^$": kernel(1), "y": kernel(2)}
    sides = {
        "paired": (strangers, strangers | {"<b>$x^$": kernel(9)}),
        "strangers": (BEFORE, strangers),
    }
    comparison = spvnb.compare(
        *(sides | {"empty": (BEFORE, nothing), "both empty": (nothing, nothing)})[case]
    )
    for name in ("totals", "opcodes", "changes", "worst", "distinctive", "pairs", "unmatched"):
        table, model = (
            each() if callable(each := getattr(c, name)) else each for c in (comparison, small)
        )
        assert table.dtypes.astype(str).to_dict() == model.dtypes.astype(str).to_dict()
        assert not any(hasattr(pd.DataFrame, column) for column in table.columns)
        table.to_parquet(tmp_path / "table.parquet")
    assert "<b>$x" not in comparison._repr_html_()
    assert ("No module found a partner" in repr(comparison)) == (case == "strangers")
    assert math.isnan(comparison.distance) == ("empty" in case)
    figure, (first, *axes) = pyplot.subplots(5)
    assert comparison.plot.totals(by="stages", ax=first) is first
    for name, ax in zip(("modules", "opcodes", "totals", "distinctive"), axes, strict=True):
        assert getattr(comparison.plot, name)(ax=ax) is ax
    figure.canvas.draw()
    pyplot.close(figure)


@pytest.mark.parametrize(
    ("arguments", "status", "output"),
    [
        ("old new --by stages", 0, "5 modules before, 5 after, 4 pairs"),
        ("old new --max-increase instructions=5 --max-increase 3.5%", 0, "+3.4%"),
        ("old new --max-increase 3%", 1, "instructions went from 145 to 150; the limit is 3%"),
        ("old new --max-increase OpNop=4", 1, "OpNop went from 105 to 110"),
        ("old new --max-module-increase 50%", 0, "Hurt most"),
        ("old new --max-module-increase 49%", 1, "instructions of b.spv went from 10 to 15"),
        ("old new --max-module-increase 9", 1, "instructions of c.spv went from 100 to 110"),
        ("old new --max-hurt size_bytes=1", 1, "size_bytes rose in 2 of 4"),
        ("old new --max-unmatched 1", 1, "modules left out: 2"),
        ("old new --unpaired --max-distance 0.01", 1, "the distance is"),
        ("old new --key-pattern ^[ab]", 0, "2 pairs"),
        ("old new -o report.html --max-hurt 0", 1, "rose in 2"),
        ("old new --unpaired --max-hurt 0", 2, "nothing to check the limits on"),
        ("old new --key stages", 2, "both have the key 'GLCompute'"),
        ("old new --max-increase OpLaod=1", 2, "there is no metric 'OpLaod'"),
        ("old new --max-increase much", 2, "is not like instructions=2%"),
        ("old missing", 2, "missing"),
        ("old broken", 0, "failed to load"),
        ("old broken --max-increase 0", 2, "1 that could not be loaded"),
        ("old broken --max-increase 0 --max-unmatched 2", 0, "failed to load"),
    ],
)
def test_the_command_tells_an_exceeded_limit_from_an_error(
    arguments, status, output, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    broken = BEFORE | {"a": kernel(0)[:-4]}
    for folder, modules in (("old", BEFORE), ("new", AFTER), ("broken", broken)):
        (tmp_path / folder).mkdir()
        for name, data in modules.items():
            (tmp_path / folder / f"{name}.spv").write_bytes(data)
    result = CliRunner().invoke(main, ["compare", *arguments.split()], catch_exceptions=False)
    assert (result.exit_code, output in result.output) == (status, True), result.output
    assert (tmp_path / "report.html").exists() == ("html" in arguments)
    assert all(".diff(" not in page.read_text("utf-8") for page in tmp_path.glob("*.html"))
