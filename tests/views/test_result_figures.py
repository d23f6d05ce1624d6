"""The plots of runs, chains, comparisons, passes, compression and maps behave like the others."""

from functools import partial

import numpy as np
import pytest
from helpers.figure_checks import COLUMN, faults, faults_under
from matplotlib import pyplot
from matplotlib.colors import to_hex

import spvnb


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def comparison(examples):
    builds = examples.groupby("folder")
    return spvnb.compare(builds["glsl"], builds["glsl-opt"], names=["plain", "-O"], ci=0.95)


def check(plot):
    assert faults_under("column", plot) == []
    ax = plot(title="Mine", color="red", figsize=COLUMN)
    assert (ax.get_title("left"), faults(ax)) == ("Mine", [])


def test_comparisons(comparison):
    plot = comparison.plot
    for each in (
        plot,
        plot.opcodes,
        plot.totals,
        plot.distinctive,
        partial(plot.totals, by="stages"),
    ):
        check(each)


def test_other_results(examples, sample):
    check(examples["glsl/reduce.comp.spv"].run(seed=1).plot.against_written)
    check(examples.markov(order=2).plot)
    check(sample.compression(codecs=["zlib-1", "zstd-1"]).plot)
    check(sample.compression(codecs=["zlib-1"], by="folder").plot)
    atlas = examples.similarity_map()
    check(partial(atlas.plot, mark=["glsl/pbr.frag.spv", "hlsl/pbr.frag.spv"]))
    check(partial(atlas.plot, by="size_bytes"))


def test_passes(examples, need):
    need("spirv-opt")
    check(examples["glsl/pbr.frag.spv"].passes("-O").plot)


def test_a_comparison_draws_its_intervals_and_names(comparison):
    def drawn(ax):
        return [segment[:, 0] for segment in ax.collections[0].get_segments()]

    totals = comparison.totals()[["relative_change_low", "relative_change_high"]]
    assert np.allclose(drawn(comparison.plot.totals()), totals)
    means = comparison.opcodes()[["mean_change_low", "mean_change_high"]].head(1)
    assert np.allclose(drawn(comparison.plot.opcodes(top=1)), means * len(comparison))
    ax = comparison.plot.distinctive(top=2)
    shares = comparison.distinctive()[["before_share_low", "before_share_high"]].head(2).dropna()
    assert np.allclose(drawn(ax), shares)
    assert [text.get_text() for text in ax.get_legend().texts] == ["plain", "-O"]
    with pytest.raises(TypeError, match="a comparison's get it from compare"):
        comparison.plot.totals(ci=0.9)


def test_a_group_has_its_colour_on_the_map_too(examples):
    dots = examples.similarity_map().plot(by="folder").get_legend()
    bars = examples.plot.opcodes(by="folder", top=1).get_legend()
    assert len({(dot.get_color(), dot.get_marker()) for dot in dots.legend_handles}) == 9
    assert [each.texts[0].get_text().split()[0] for each in (dots, bars)] == ["glsl", "glsl"]
    for dot, bar in zip(dots.legend_handles[:2], bars.legend_handles[:2], strict=True):
        assert to_hex(dot.get_color()) == to_hex(bar.get_facecolor())
