"""Plots behave as matplotlib's users expect."""

from functools import partial
from itertools import combinations

import numpy as np
import pytest
from helpers.figure_checks import COLUMN, SETTINGS, faults, faults_under
from matplotlib import pyplot
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex, to_rgb

import spvnb
from spvnb.grammar import current_headers, generators, grammar_at
from spvnb.views.core import palette

PLOTS = {
    "opcodes": {},
    "opcodes by generator": {"by": "generator", "ci": 0.95},
    "opcodes by folder": {"by": "folder"},
    "bars": {"statistic": "capabilities", "by": "generator"},
    "constants": {"ci": 0.9},
    "heatmap": {},
    "transitions": {"debug": False},
    "rank_frequency": {"by": "generator"},
    "coverage": {},
    "sizes": {},
    "sizes by folder": {"by": "folder"},
    "costs": {},
    "costs by stage": {"by": "stage"},
    "trip_counts": {},
}
# Machado, Oliveira and Fernandes (2009), at full severity, for linear RGB.
VISIONS = {
    "normal": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def looks(ax):
    legend = ax.get_legend()
    return {
        text.get_text(): (to_hex(handle.get_facecolor()), handle.get_hatch())
        for text, handle in zip(legend.texts, legend.legend_handles, strict=True)
    }


def intervals(ax):
    lines = [each for each in ax.collections if isinstance(each, LineCollection)]
    return np.array([segment[:, 0] for each in lines for segment in each.get_segments()])


def rows(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def cielab(colours, vision):
    rgb = np.array([to_rgb(colour) for colour in colours])
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    to_xyz = np.array(
        [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
    )
    seen = (linear @ np.transpose(VISIONS[vision])).clip(0, 1)
    x, y, z = np.cbrt(seen @ to_xyz.T / to_xyz.sum(axis=1)).T
    return np.column_stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("name", PLOTS)
def test_nothing_is_cut_or_covered(examples, name):
    plot = partial(getattr(examples.plot, name.split()[0]), **PLOTS[name])
    other = list(SETTINGS)[1 + list(PLOTS).index(name) % 2]
    assert faults_under("column", plot) + faults_under(other, plot) == []


def test_the_check_finds_faults():
    _, ax = pyplot.subplots(figsize=COLUMN)
    ax.barh(["a label that is much too long"], [1], label="bar")
    ax.text(0.5, 0, "one")
    ax.text(0.5, 0, "two")
    ax.legend()
    assert set(faults(ax)) >= {
        "'a label that is much too long' leaves the figure",
        "'one' lies over 'two'",
        "'one' lies over data",
        "the legend lies over the axes",
    }


def test_panels_and_later_changes_fit(examples):
    _, axes = pyplot.subplots(1, 2, figsize=(7, 2.6))
    examples.plot.opcodes(by="generator", ax=axes[0], title=False).set_title("(a) Opcodes")
    examples.plot.sizes(by="generator", ax=axes[1])
    assert set(faults(axes[0])) <= {"the axes collapsed"}  # It has only half of the page.
    axes[0].figure.tight_layout()
    assert set(faults(axes[0])) <= {"the axes collapsed"}
    ax = examples.plot.opcodes(by="generator", ax=pyplot.subplots(figsize=COLUMN)[1])
    ax.figure.tight_layout()
    assert faults(ax) == []


def test_axes_that_the_user_placed_stay(examples):
    _, ax = pyplot.subplots(gridspec_kw={"left": 0.4})
    before = ax.get_position().bounds
    assert examples.plot.opcodes(ax=ax).get_position().bounds == before


def test_the_palette_is_distinct_to_every_eye_and_in_grey():
    for vision in VISIONS:
        pairs = combinations(cielab(palette.GROUPS, vision), 2)
        assert min(np.linalg.norm(one - other) for one, other in pairs) > 15
    lightness = cielab(palette.GROUPS, "normal")[:, 0]
    assert np.diff(np.sort(lightness)).min() > 7
    assert np.diff(np.sort(lightness[:3])).min() > 18


def test_a_group_keeps_its_colour(examples):
    first = looks(examples.plot.opcodes(by="folder", top=1))
    for other in (
        looks(examples.plot.opcodes(by="folder", top=1, debug=False)),
        looks(examples.plot.bars("extensions", by="folder", top=1)),
    ):
        assert list(other) != list(first)
        assert len(set(other.values())) == len(other)
        assert all(other[name] == first[name] for name in other.keys() & first.keys())


@pytest.mark.parametrize("by", ["type", "opclass", ["opclass", "generator"]])
def test_a_group_of_instructions_keeps_its_colour(examples, by):
    first, other = (looks(examples.plot.opcodes(by=by, top=1, debug=on)) for on in (True, False))
    assert list(other) != list(first)
    assert all(other[name] == first[name] for name in other.keys() & first.keys())


def test_generators_have_short_names_and_one_colour_in_any_corpus(examples):
    every = looks(examples.plot.opcodes(by="generator", top=1))
    assert set(every) == {"glslang", "Slang", "llvm-spirv"}
    alone = examples.groupby("folder")["slang"].plot.opcodes(by="generator", top=1)
    assert looks(alone) == {"Slang": every["Slang"]}
    grammar = grammar_at(current_headers())
    assert generators.short_name(grammar.generator_name(14 << 16)) == "DXC"
    registered = {grammar.generator_name(number << 16) for number in grammar.generators}
    assert generators._SHORT_NAMES.keys() <= registered


def test_styles_are_followed(examples):
    def pixels(ax):
        ax.figure.canvas.draw()
        return np.asarray(ax.figure.canvas.buffer_rgba())[..., :3].astype(int)

    with pyplot.style.context(["grayscale", {"font.size": 6, "figure.figsize": COLUMN}]):
        ax = examples.plot.opcodes(by="folder")
        assert len(set(looks(ax).values())) == 8
        assert ax.get_yticklabels()[0].get_fontsize() == 6
        assert ax.get_legend().texts[0].get_fontsize() == 6
        assert tuple(ax.figure.get_size_inches()) == COLUMN
        for drawn in (ax, examples.plot.opcodes(), examples.plot.heatmap()):
            assert np.ptp(pixels(drawn), axis=2).max() == 0
    with pyplot.style.context("dark_background"):
        ax = examples.plot.opcodes(by="generator", top=2)
        assert np.median(pixels(ax)) == 0
        assert to_hex(ax.get_yticklabels()[0].get_color()) == "#ffffff"
        assert looks(ax)["glslang"][0] == to_hex("C0")


def test_title_color_and_figsize(examples):
    plot = partial(examples.plot.opcodes, top=2)
    ax = plot(title="Mine", color="red", figsize=COLUMN)
    assert (ax.get_title("left"), tuple(ax.figure.get_size_inches())) == ("Mine", COLUMN)
    assert {to_hex(bar.get_facecolor()) for bar in ax.patches} == {"#ff0000"}
    ax = plot(by="generator", title=False, color={"Khronos Slang Compiler": "red", "glslang": "k"})
    assert (ax.get_title("left"), len(ax.texts)) == ("", 0)
    assert [looks(ax)[name][0] for name in ("Slang", "glslang")] == ["#ff0000", "#000000"]
    for two in (["red", "blue"], np.eye(3)[:2]):
        assert len(set(looks(plot(by="generator", color=two)).values())) == 3
    ramp = examples.plot.heatmap(top=2, color="viridis").collections[0].get_cmap()
    assert ramp(1.0) == pyplot.get_cmap("viridis")(1.0)


def test_small_axes_lower_only_the_default_number_of_rows(examples):
    assert 5 < len(rows(examples.plot.opcodes(figsize=COLUMN))) < 20
    assert len(rows(examples.plot.opcodes(figsize=COLUMN, top=20))) == 20
    assert len(rows(examples.plot.transitions(ax=pyplot.subplots()[1]))) == 24
    ax = examples.plot.opcodes(figsize=(3.3, None))
    assert (len(rows(ax)), faults(ax)) == (20, [])


def test_a_heatmap_of_few_rows_names_its_columns_in_full(examples):
    ax = examples.plot.heatmap(by="generator", top=16)
    assert "OpFunctionParameter" in [label.get_text() for label in ax.get_xticklabels()]
    assert faults(ax) == []


def test_a_share_says_of_what(examples):
    ax = examples.plot.bars("capabilities", by="generator", top=1)
    assert ax.get_xlabel() == "share of each group’s declared capabilities"
    assert 'measure="modules"' in ax.texts[0].get_text()
    ax = examples.plot.bars("transitions", top=1, ci=0.9)
    assert ax.get_xlabel() == "share of transitions with the same opcode"


@pytest.mark.parametrize(("measure", "column"), [("count", "share"), ("modules", "module_share")])
def test_error_bars_are_the_tables_intervals(examples, measure, column):
    options = {"ci": 0.9, "cluster": "fingerprint", "weights": "bound", "by": "generator"}
    ax = examples.plot.opcodes(top=4, measure=measure, **options)
    table = examples.stats.opcodes(**options)
    wanted = table[table["generator"].str.contains("Glslang")].set_index("opcode").loc[rows(ax)]
    assert [bar.get_width() for bar in ax.containers[0]] == wanted[column].tolist()
    assert np.allclose(intervals(ax)[:4], wanted[[f"{column}_low", f"{column}_high"]])


def test_bands_are_intervals(examples):
    def band(ax, rank):
        x, y = ax.collections[0].get_paths()[0].vertices.T
        return y[x == rank].min(), y[x == rank].max()

    table = examples.stats.opcodes(ci=0.95)
    assert band(examples.plot.rank_frequency(ci=0.95), 3) == tuple(
        table.loc[2, ["share_low", "share_high"]]
    )
    # The interval of a sum, by a plain bootstrap over modules.
    counts = examples.stats.opcodes(by="module").pivot(
        index="module", columns="opcode", values="count"
    )
    counts = counts.fillna(0)
    covered, sizes = counts[table["opcode"][:10]].sum(axis=1), counts.sum(axis=1)
    drawn = np.random.default_rng(1).integers(len(counts), size=(4000, len(counts)))
    shares = covered.to_numpy()[drawn].sum(axis=1) / sizes.to_numpy()[drawn].sum(axis=1)
    wanted = np.quantile(shares, [0.025, 0.975])
    assert band(examples.plot.coverage(ci=0.95), 10) == pytest.approx(wanted, abs=0.004)
    # At the first rank, what a class of opcodes covers is the share of its commonest.
    ax = examples.plot.coverage(by="opclass", ci=0.95)
    first = examples.stats.opcodes(by="opclass", ci=0.95).set_index("opclass")
    first = first.loc[ax.lines[0].get_label()].iloc[0]
    assert band(ax, 1) == pytest.approx((first.share_low, first.share_high), abs=0.004)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("opcodes", {"color": "reddish"}, "color must be a matplotlib colour"),
        ("opcodes", {"figsize": 3}, "figsize must be a width and a height"),
        ("sizes", {"figsize": (3, -1)}, "figsize must be a width and a height"),
        ("opcodes", {"measure": "bytes", "ci": 0.9}, "go with measure='count'"),
        ("heatmap", {"ci": 0.9}, "no place for intervals"),
        ("coverage", {"statistic": "transitions", "ci": 0.9}, "within each opcode"),
    ],
)
def test_what_cannot_be_drawn_is_explained(sample, name, arguments, message):
    with pytest.raises(spvnb.SpirvError, match=message):
        getattr(sample.plot, name)(**arguments)
