"""Costs and a user's own columns as metrics, on figures that are worked out by hand."""

import math

import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib import pyplot

import spvnb
from spvnb.cli import main
from spvnb.io.loading import contents


def shader(*samples):
    """A fragment entry point for each number, which samples so often and then sums the texels."""
    entries = modes = functions = ""
    for entry, count in enumerate(samples):
        entries += f'OpEntryPoint Fragment %e{entry} "e{entry}" %uv %out '
        modes += f"OpExecutionMode %e{entry} OriginUpperLeft "
        body = "%s_ = OpLoad %sampled %map %t_0 = OpLoad %v4 %uv %sum_0 = OpCopyObject %v4 %t_0 "
        for n in range(1, count + 1):
            body += f"%t_{n} = OpImageSampleImplicitLod %v4 %s_ %t_{n - 1} "
        for n in range(1, count + 1):
            body += f"%sum_{n} = OpFAdd %v4 %sum_{n - 1} %t_{n} "
        functions += f"""%e{entry} = OpFunction %void None %fn %l_ = OpLabel {body}
            OpStore %out %sum_{count} OpReturn OpFunctionEnd """.replace("_", f"_{entry}_")
    return spvnb.assemble(f"""OpCapability Shader OpMemoryModel Logical GLSL450 {entries} {modes}
        %void = OpTypeVoid %fn = OpTypeFunction %void %f = OpTypeFloat 32 %v4 = OpTypeVector %f 4
        %image = OpTypeImage %f 2D 0 0 0 1 Unknown %sampled = OpTypeSampledImage %image
        %pmap = OpTypePointer UniformConstant %sampled %map = OpVariable %pmap UniformConstant
        %pin = OpTypePointer Input %v4 %uv = OpVariable %pin Input
        %pout = OpTypePointer Output %v4 %out = OpVariable %pout Output {functions}""").to_bytes()


BEFORE = {"a": shader(1), "b": shader(2, 3), "c": shader(4), "library": shader()}
AFTER = {"a": shader(2), "b": shader(2, 1), "c": shader(), "library": shader()}
OLD, NEW = spvnb.load(BEFORE), spvnb.load(AFTER)


def rows(table, *columns):
    return table[list(columns)].to_numpy().tolist()


def test_costs_add_up_over_entry_points_but_registers_do_not():
    comparison = spvnb.compare(OLD, NEW)
    changes = comparison.changes("texture")
    assert rows(changes, "module", "before", "after") == [["a", 1, 2], ["b", 5, 3]]
    assert changes.before.dtype == "int64"
    live = OLD["b"].costs.max_live
    assert 0 < live[0] < live[1] == comparison.changes("max_live").before[1]
    assert comparison.worst("operations").module.tolist() == ["a"]
    assert len(comparison.totals()) == 4
    assert comparison.missing.empty


def test_a_pair_without_a_figure_is_left_out_of_that_metric_alone():
    comparison = spvnb.compare(OLD, NEW, metrics="texture")
    totals = comparison.totals()
    assert rows(totals[4:], "metric", "before", "after", "helped", "hurt") == [
        ["texture", 6, 5, 1, 1]
    ]
    assert rows(totals[:4], "before", "hurt") == rows(
        spvnb.compare(OLD, NEW).totals(), "before", "hurt"
    )
    assert rows(comparison.missing, "module", "side") == [["c", "after"], ["library", "both"]]
    for view in (repr(comparison), comparison._repr_html_()):
        assert "left out: 2 from texture" in view
        assert "in texture" in view


def test_all_costs_are_those_of_the_table_however_it_is_batched(examples, monkeypatch):
    monkeypatch.setattr(contents, "BATCH_BYTES", 20_000)
    sides = [examples.select(examples.modules.folder == name) for name in ("hlsl", "hlsl-opt")]
    assert len(sides[0]._batches) > 1
    totals = spvnb.compare(*sides, metrics="costs").totals()[4:]
    assert dict(rows(totals, "metric", "after")) == sides[1].costs.iloc[:, 3:].sum().to_dict()


FIGURES = st.lists(
    st.none() | st.just(math.inf) | st.integers(-40, 40).map(lambda n: n / 4),
    min_size=4,
    max_size=4,
)


@settings(max_examples=25)
@given(FIGURES, FIGURES)
def test_own_columns_may_have_fractions_signs_and_gaps(old, new):
    comparison = spvnb.compare(OLD.assign(ms=old), NEW.assign(ms=new), metrics="ms")
    known = [pair for pair in zip(old, new, strict=True) if not {None, math.inf} & {*pair}]
    changes = comparison.changes("ms")
    assert rows(changes, "before", "after") == [list(pair) for pair in known]
    assert ((changes.relative_change > 0) == (changes.change > 0)).all()
    assert len(comparison.missing) == 4 - len(known)
    expected = [[sum(b - a for a, b in known), sum(b > a for a, b in known)]] * bool(known)
    assert rows(comparison.totals()[4:], "change", "hurt") == expected


def test_an_own_column_does_not_hide_a_metric_of_its_name():
    sides = OLD.assign(instructions=7, vgprs=2), NEW.assign(instructions=9, vgprs=3)
    comparison = spvnb.compare(*sides, metrics=["own.instructions", "own.vgprs", "OpFAdd"])
    assert rows(comparison.totals()[4:], "metric", "before") == [
        ["own.instructions", 28],
        ["vgprs", 8],
        ["OpFAdd", 10],
    ]
    assert comparison.changes().before.tolist() == OLD.modules.num_instructions.tolist()


def test_plots_and_pages_take_any_metric():
    name = "<b>$x^$"
    sides = (side.assign(**{name: ms}) for side, ms in ((OLD, 0.5), (NEW, 0.75)))
    comparison = spvnb.compare(*sides, metrics=name)
    assert name not in comparison._repr_html_()
    assert "+0.25" in repr(comparison)
    figure, axes = pyplot.subplots(3)
    assert comparison.plot.totals(ax=axes[0]).patches[4].get_width() == 0.5
    grouped = comparison.plot.totals("texture", by="module", ax=axes[1])
    assert [bar.get_width() for bar in grouped.patches] == pytest.approx([-0.4, 1])
    assert len(comparison.plot.modules(name, ax=axes[2]).collections[1].get_offsets()) == 4
    figure.canvas.draw()
    pyplot.close(figure)


@pytest.mark.parametrize(
    ("new", "options", "message"),
    [
        ({}, {"metrics": "vgprs"}, "the 'after' corpus has no column 'vgprs'"),
        ({}, {"metrics": "vgpr"}, "did you mean 'vgprs'"),
        ({"vgprs": [1, "timeout", 2, 3]}, {"metrics": "vgprs"}, "'b' has 'timeout', which is not"),
        ({"vgprs": pd.Timestamp(0)}, {"metrics": "vgprs"}, "which is not a number"),
        ({}, {"metrics": "costs", "paired": False}, "cannot go with paired=False"),
    ],
)
def test_bad_metrics_are_explained(new, options, message):
    with pytest.raises(spvnb.SpirvError, match=message):
        spvnb.compare(OLD.assign(vgprs=1), NEW.assign(**new), **options)


TABLES = {
    "old": "module,ms,instructions,team\na.spv,1.0,10,x\nb.spv,2.0,20,y\n",
    "new": "module,ms,instructions,team\nb.spv,2.2,15,y\na.spv,1.1,11,x\n",
    "gap": "module,ms\na.spv,1.0\nb.spv,\n",
    "blank": "module,ms\na.spv,\n",
    "word": "module,ms\na.spv,crash\n",
    "twice": "module,ms\na.spv,1\na.spv,2\n",
    "headless": "shader,ms\na.spv,1\n",
    "strangers": "module,ms\nz.spv,1\n",
    "empty": "",
}


@pytest.mark.parametrize(
    ("table", "arguments", "status", "output"),
    [
        ("", "--add-metric costs", 0, "weighted_operations"),
        ("", "--metric texture", 0, "texture 6 5 -1 -16.7% 1 1"),
        ("", "--max-increase texture=0", 2, "on one side only, such as 'c.spv'"),
        ("", "--max-increase texture=0 --max-unmatched 1", 0, "Without a figure"),
        ("", "--max-increase texture=0 --max-unmatched 0", 1, "modules left out: 1"),
        ("", "--max-hurt texture=49% --max-unmatched 1", 1, "texture rose in 1 of 2"),
        ("new", "", 0, "own.instructions 30 26 -4"),
        ("new", "--by team", 0, "y ms 2 2.2 +0.2 +10.0%"),
        ("new", "--max-increase ms=10% --max-module-increase ms=0.2", 0, "ms 3 3.3 +0.3"),
        ("new", "--max-increase ms=9.9%", 1, "ms went from 3 to 3.3"),
        ("new", "--max-module-increase own.instructions=0", 1, "a.spv went from 10 to 11"),
        ("new", "--unpaired", 0, "not paired"),
        ("gap", "--max-increase ms=0", 2, "on one side only, such as 'b.spv'"),
        ("blank", "--max-increase ms=0", 2, "no module has ms on both sides"),
        ("word", "", 2, "'a.spv' has 'crash'"),
        ("twice", "", 2, "twice.csv: cannot join: the frame has several rows for 'a.spv'"),
        ("headless", "", 2, "headless.csv: no column is headed 'module'"),
        ("strangers", "", 2, "strangers.csv: cannot join: no row matches"),
        ("empty", "", 2, "empty.csv: No columns"),
        ("absent", "", 2, "absent.csv"),
    ],
)
def test_the_command(table, arguments, status, output, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder, modules in (("old", BEFORE), ("new", AFTER)):
        (tmp_path / folder).mkdir()
        for name, data in modules.items():
            (tmp_path / folder / f"{name}.spv").write_bytes(data)
    for name, text in TABLES.items():
        (tmp_path / f"{name}.csv").write_text(text, encoding="utf-8-sig")
    files = f"--before-csv old.csv --after-csv {table}.csv" if table else ""
    command = f"compare old new {files} {arguments}".split()
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    words = " ".join(result.output.split())
    assert (result.exit_code, output in words) == (status, True), result.output
