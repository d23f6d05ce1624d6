"""Plots show the numbers of the tables."""

import numpy as np
import pytest
from handmade import binary, op
from matplotlib import pyplot

import spvnb
from spvnb.api.results.statistics import STATISTICS


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def labels(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


@pytest.mark.parametrize(
    ("measure", "column", "factor"),
    [("count", "count", 1), ("bytes", "words", 4), ("modules", "module_share", 1)],
)
def test_opcode_bars_are_the_largest_rows(examples, measure, column, factor):
    _, given = pyplot.subplots()
    ax = examples.plot.opcodes(measure=measure, top=5, ax=given)
    wanted = examples.stats.opcodes().nlargest(5, column)
    assert ax is given
    assert [bar.get_width() for bar in ax.patches] == list(wanted[column] * factor)
    assert labels(ax) == list(wanted["opcode"])


def test_grouped_bars_and_the_heatmap_are_shares(examples):
    shares = examples.stats.opcodes(by="language").set_index(["language", "opcode"])["share"]
    ax = examples.plot.opcodes(by="language", top=3)
    first = ax.get_legend().get_texts()[0].get_text()
    assert ax.patches[0].get_width() == pytest.approx(shares[first, labels(ax)[0]])
    ax = examples.plot.heatmap(by="language", top=3)
    cell = shares[labels(ax)[1], ax.get_xticklabels()[2].get_text()]
    assert ax.collections[0].get_array()[1, 2] == cell


@pytest.mark.parametrize("name", STATISTICS)
def test_any_statistic_can_be_bars(examples, name):
    ax = examples.plot.bars(name, top=3)
    assert ax.patches[0].get_width() == getattr(examples.stats, name)()["count"].max()


def test_curves_and_sizes(examples):
    shares = examples.stats.opcodes()["share"]
    assert np.allclose(examples.plot.coverage().lines[0].get_ydata(), shares.cumsum())
    assert np.allclose(examples.plot.rank_frequency().lines[0].get_ydata(), shares)
    assert sum(bar.get_height() for bar in examples.plot.sizes().patches) == len(examples)
    assert "teaching (17)" in labels(examples.plot.sizes(by="folder", measure="instructions"))
    assert all(text.startswith("f32 ") for text in labels(examples.plot.constants("f32")))
    assert labels(examples.plot.transitions(top=2)) == list(examples.stats.opcodes()["opcode"][:2])


def test_dollars_in_names_are_not_mathematics():
    corpus = spvnb.load({r"$\oops$/a": binary(op("String", 1, r"$\oops$"))})
    ax = corpus.plot.bars("strings", by="folder")
    ax.figure.canvas.draw()
    assert labels(ax) == [r"OpString \$\oops\$"]


def test_bad_requests_are_explained(examples):
    with pytest.raises(spvnb.SpirvError, match="did you mean 'capabilities'"):
        examples.plot.bars("capability")
    with pytest.raises(spvnb.SpirvError, match="measure must be one of count, modules"):
        examples.plot.bars("enums", measure="bytes")
    with pytest.raises(spvnb.SpirvError, match="nothing to plot"):
        examples.select([]).plot.opcodes()


def stacks(ax, size="get_width"):
    return {bars.get_label(): [getattr(bar, size)() for bar in bars] for bars in ax.containers}


@pytest.mark.parametrize("measure", ["operations", "max_live", "texture"])
def test_cost_bars_are_the_costliest_rows(examples, measure):
    _, given = pyplot.subplots()
    ax = examples.plot.costs(measure=measure, top=4, ax=given)
    wanted = examples.costs.sort_values(measure, ascending=False, kind="stable").head(4)
    counts = wanted.loc[:, "alu":"branches"]
    assert ax is given
    assert [label.split(" · ")[0] for label in labels(ax)] == list(wanted["module"])
    assert stacks(ax) == counts.loc[:, counts.any()].to_dict("list")
    assert [bar.get_x() + bar.get_width() for bar in ax.containers[-1]] == list(counts.sum(axis=1))
    assert f"{wanted[measure].max():,}" in [text.get_text() for text in ax.texts]


def test_the_entry_points_of_one_module_are_named():
    module = spvnb.assemble("""OpEntryPoint GLCompute %f "first" OpEntryPoint GLCompute %f "second"
        %void = OpTypeVoid %fn = OpTypeFunction %void
        %f = OpFunction %void None %fn %entry = OpLabel OpReturn OpFunctionEnd""")
    assert labels(module.plot.costs()) == ["first", "second"]
    twice = spvnb.load(dict.fromkeys("ab", module.to_bytes()))
    assert labels(twice.plot.costs(top=3)) == ["a · first", "a · second", "b · first"]


def test_grouped_cost_bars_are_shares(examples):
    corpus = examples.assign(alu=examples.modules["language"])
    ax = corpus.plot.costs(by=["alu", "stage"], top=99)
    is_glsl = corpus.costs["module"].astype(str).map(corpus.modules["language"]) == "GLSL"
    chosen = corpus.costs[is_glsl & (corpus.costs["stage"] == "Fragment")]
    counts = chosen.loc[:, "alu":"branches"].sum()
    row = labels(ax).index(f"GLSL, Fragment ({len(chosen)})")
    assert stacks(ax)["texture"][row] == pytest.approx(counts["texture"] / counts.sum())


def test_trip_counts_are_those_of_the_sources(flawed):
    ax = flawed.plot.trip_counts()
    bins = [label.get_text() for label in ax.get_xticklabels()]
    drawn = {
        kind: {name: height for name, height in zip(bins, heights, strict=True) if height}
        for kind, heights in stacks(ax, "get_height").items()
    }
    assert drawn == {
        "exactly": {"3": 1, "4": 2, "5–8": 4},
        "at most": {"17–32": 1, "33–64": 1},
        "not known": {"not\nknown": 2},
    }


def test_a_scan_and_a_module_draw_costs_and_loops_too(flawed):
    scan = spvnb.scan({module.name: module.to_bytes() for module in flawed})
    for by in (None, "stage", "version"):
        assert stacks(scan.plot.costs(by=by)) == stacks(flawed.plot.costs(by=by))
    assert sum(bar.get_height() for bar in scan.plot.trip_counts().patches) == len(flawed.loops)
    assert stacks(flawed["water.frag.spv"].plot.costs())["texture"] == [3]


def test_costs_and_loops_that_cannot_be_drawn_are_explained(examples):
    with pytest.raises(spvnb.SpirvError, match="measure must be one of alu"):
        examples.plot.costs(measure="cycles")
    with pytest.raises(spvnb.SpirvError, match="no module has an entry point"):
        spvnb.assemble("OpCapability Shader").plot.costs(by="stage")
    with pytest.raises(spvnb.SpirvError, match="no module has a loop"):
        examples["teaching/minimal.comp.spv"].plot.trip_counts()
