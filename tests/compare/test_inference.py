"""A comparison's intervals and tests, against known truths and SciPy, and its closing verdicts."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from helpers import populations
from helpers.populations import SHARES, corpus_of, coverage
from scipy import stats

import spvnb
from spvnb.cli import main
from spvnb.compare.differences import Ratio, interval, share_p_values
from spvnb.stats.resampling import Resampling


def sized(sizes, **columns):
    """Modules with these numbers of instructions."""
    return corpus_of([[size, 0, 0, 0, 0, 0] for size in sizes], **columns)


def instructions(comparison, **options):
    return comparison.totals(**options).query("metric == 'instructions'").iloc[0]


def test_paired_intervals_cover_and_tests_keep_their_level():
    chance, common = np.random.default_rng(3), ["OpReturn", "OpKill", "OpEmitVertex"]
    grown, same = (populations.paired_studies(chance, 400, 30, 0.6, growth) for growth in (0.1, 0))
    table = spvnb.compare(*grown, ci=0.95, cluster="family").opcodes(by="trial")
    assert coverage(table, SHARES[common] * 0 + 0.1, "relative_change").between(0.92, 0.98).all()
    assert (table.query("opcode == 'OpReturn'")["p_value"] < 0.05).mean() > 0.15

    table = spvnb.compare(*same, ci=0.95, cluster="family").opcodes(by="trial")
    assert 0.03 < (table[table["opcode"].isin(common)]["p_value"] <= 0.05).mean() < 0.065
    assert table["q_value"].min() > 0.05


def test_unpaired_intervals_cover_and_tests_keep_their_level():
    sides = populations.unpaired_studies(np.random.default_rng(4), 600, (20, 50), 0.8)
    for name in ("OpKill", "OpEmitVertex"):
        (old, new), resampling = sides[name], Resampling(0.95, 0)
        low, high = interval([new, Ratio(-old.parts, old.wholes)], resampling)
        assert 0.92 < np.mean(low * high <= 0) < 0.98
        assert 0.03 < np.mean(share_p_values(old, new, resampling) <= 0.05) < 0.07


def test_few_pairs_against_scipy():
    old, new = np.array([[50, 61, 40, 90, 33, 70, 81, 20], [47, 62, 31, 85, 30, 72, 70, 19]])
    comparison = spvnb.compare(sized(old), sized(new), ci=0.9)
    row, student = instructions(comparison), stats.ttest_rel(new, old)
    bounds = [row.mean_change_low, row.mean_change_high]
    assert bounds == pytest.approx(list(student.confidence_interval(0.9)))
    assert row.effect_size == pytest.approx(student.statistic / np.sqrt(8))
    exact = stats.permutation_test([new - old], np.sum, permutation_type="samples")
    assert row.p_value == pytest.approx(exact.pvalue, abs=0.008)


def test_two_samples_against_scipy():
    old, new = np.array([[5, 9, 12, 7, 10, 6], [11, 14, 8, 15, 13, 10]])
    sides = (corpus_of([[n, 0, 0, 0, 0, 40 - n] for n in side]) for side in (old, new))
    row = (
        spvnb.compare(*sides, paired=False, ci=0.95)
        .distinctive()
        .set_index("opcode")
        .loc["OpReturn"]
    )
    exact = stats.permutation_test([new, old], lambda a, b: a.mean() - b.mean())
    assert row.p_value == pytest.approx(exact.pvalue, abs=0.008)
    assert row.share_change == pytest.approx((new - old).mean() / 40)
    assert row.effect_size == pytest.approx(stats.ttest_ind(new, old).statistic / np.sqrt(3))


@pytest.fixture(scope="module")
def builds():
    return [spvnb.examples().groupby("folder")[name] for name in ("glsl", "glsl-opt")]


def test_tables_only_gain_columns(builds):
    plain, tested = spvnb.compare(*builds), spvnb.compare(*builds, ci=0.95)
    for name in ("totals", "opcodes", "distinctive"):
        table, released = getattr(tested, name)(), getattr(plain, name)()
        pd.testing.assert_frame_equal(table.iloc[:, : released.shape[1]], released)
        np.testing.assert_allclose(table.q_value, stats.false_discovery_control(table.p_value))
        assert table.equals(getattr(spvnb.compare(*builds, ci=0.95), name)())
    assert not table.equals(spvnb.compare(*builds, ci=0.95, seed=1).distinctive())
    own = builds[1].stats.opcodes(ci=0.95).set_index("opcode").loc["OpLoad", "share_low"]
    assert table.set_index("opcode").loc["OpLoad", "after_share_low"] == pytest.approx(own)
    in_one_module = table[table.before_module_share + table.after_module_share < 2.5 / len(plain)]
    assert len(in_one_module) and in_one_module.p_value.min() > 0.05


@pytest.mark.parametrize("paired", [True, False])
def test_copies_add_no_confidence(paired, builds):
    once = spvnb.compare(*builds, ci=0.95, paired=paired, cluster="fingerprint")
    copies = [spvnb.concat(dict.fromkeys("abc", side)) for side in builds]
    key = (lambda name: name.replace("-opt", "")) if paired else None
    thrice = spvnb.compare(*copies, key=key, ci=0.95, paired=paired, cluster="fingerprint")
    columns = ["share_change_low", "share_change_high", "p_value"]
    np.testing.assert_allclose(thrice.distinctive()[columns], once.distinctive()[columns])
    columns = ["relative_change_low", "mean_change_high", "p_value"]
    np.testing.assert_allclose(thrice.totals()[columns], once.totals()[columns], atol=1e-12)


def test_clusters_come_from_either_side():
    old, new, labels = sized([9, 8, 7, 6]), sized([8, 7, 5, 5]), list("aabb")
    series = pd.Series(labels, old.modules.index)
    for sides, cluster in (
        ((old.assign(project=labels), new), "project"),
        ((old, new.assign(project=labels)), "project"),
        ((old, new), series),
        ((spvnb.concat({"x": old}), new), series),
    ):
        comparison = spvnb.compare(*sides, ci=0.95, cluster=cluster)
        assert instructions(comparison).p_value == pytest.approx(0.5, abs=0.02)
        assert "4 pairs, 2 clusters" in repr(comparison)


def test_missing_figures_are_left_out_and_absent_opcodes_are_zero():
    old = corpus_of([[1, 0, 0, 0, 0, 9]] * 2 + [[0, 0, 0, 0, 0, 9]] * 2, gain=[-4, -6, -8, None])
    new = corpus_of([[0, 0, 0, 0, 0, 9]] * 4, gain=[-3, -4, -5, 1])
    comparison = spvnb.compare(old, new, ci=0.95, metrics="gain")
    gain, returns = comparison.totals().iloc[-1], comparison.opcodes().iloc[0]
    assert (gain.mean_change, gain.effect_size) == (2, 2)
    assert gain.relative_change_low < 1 / 3 == gain.relative_change < gain.relative_change_high
    assert (returns.mean_change, returns.effect_size) == (-0.5, pytest.approx(-(0.75**0.5)))


@pytest.mark.filterwarnings("ignore:no SPIR-V modules")
@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize("sizes", [([], []), ([], [3, 4]), ([5], [3]), ([5, 6], [3, 5])])
def test_one_cluster_has_no_interval(sizes, paired):
    comparison = spvnb.compare(*map(sized, sizes), ci=0.9, paired=paired, cluster="folder")
    for table in (comparison.totals(), comparison.opcodes(by="module"), comparison.distinctive()):
        assert table.filter(regex="_(low|high|value)$").isna().all(axis=None)
    assert "confidence interval" not in repr(comparison) + comparison._repr_html_()


def test_the_summary_ends_like_a_shader_db_report():
    old, new = [100, 200, 50, 80, 10, 400], [90, 188, 41, 69, 10, 401]
    low, high = stats.ttest_1samp([-10, -12, -9, -11, 1], 0).confidence_interval()
    least, most = stats.ttest_1samp([-10, -6, -18, -13.75, 0.25], 0).confidence_interval()
    comparison = spvnb.compare(sized(old), sized(new))
    assert repr(comparison).split("\n\n")[-1].splitlines() == [
        "total instructions in shared programs: 840 -> 799 (-4.88%)",
        "instructions in affected programs: 830 -> 789 (-4.94%)",
        "helped: 4",
        "HURT: 1",
        "helped stats (abs) min: 9 max: 12 mean: 10.50 median: 10.50",
        "helped stats (rel) min: 6.00% max: 18.00% mean: 11.94% median: 11.88%",
        "HURT stats (abs) min: 1 max: 1 mean: 1 median: 1",
        "HURT stats (rel) min: 0.25% max: 0.25% mean: 0.25% median: 0.25%",
        f"95% mean confidence interval for instructions value: {low:.2f} {high:.2f}",
        f"95% mean confidence interval for instructions %-change: {least:.2f}% {most:.2f}%",
        "Instructions are helped.",
    ]
    assert "840 -&gt; 799" in comparison._repr_html_()


@pytest.mark.parametrize(
    ("old", "new", "ending"),
    [
        ([10, 20, 30], [13, 24, 35], "Instructions are HURT."),
        ([10, 20, 30], [12, 17, 30], "(value mean confidence interval includes 0)."),
        ([10, 900, 900], [5, 894, 895], "(%-change mean confidence interval includes 0)."),
        ([10, 20], [9, 20], "(too few independent programs are affected)."),
        ([10, 20], [10, 20], "HURT: 0"),
    ],
)
def test_verdicts(old, new, ending):
    assert repr(spvnb.compare(sized(old), sized(new))).endswith(ending)


@pytest.mark.parametrize("paired", [True, False])
def test_names(paired, builds):
    comparison = spvnb.compare(*builds, names=["<b>{old}", "new\x1b"], paired=paired, ci=0.95)
    assert comparison.names == ("<b>{old}", "new\x1b")
    assert repr(comparison).count("<b>{old}") > 2 and "\x1b" not in repr(comparison)
    assert "<b>{old}" not in comparison._repr_html_()
    clashing = spvnb.compare(*builds, names=("change", "opcode"), paired=paired)
    assert "in change" in repr(clashing) and "in opcode" in clashing._repr_html_()
    for names in ("ab", ["a"], ["a", "a"], ["a", 1], ["", "b"]):
        with pytest.raises(spvnb.SpirvError, match="two different texts"):
            spvnb.compare(*builds, names=names)


def test_the_commands(builds, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for side, folder in zip(builds, "ab", strict=True):
        side.write(folder)

    def run(line):
        return CliRunner().invoke(main, line.split())

    report = run("compare a b --ci 0.9 --cluster fingerprint --names plain tuned --seed 2").output
    assert "46 in tuned, 46 pairs, 46 clusters" in report and "90% interval" in report
    assert report.isascii() and report.endswith("Instructions are helped.\n")
    assert run("compare a b --ci 95").exit_code == 2
    run("stats a -t opcodes --ci 0.9 --cluster stages --weights bound --average modules -o t.csv")
    expected = builds[0].stats.opcodes(ci=0.9, cluster="stages", weights="bound", average="modules")
    np.testing.assert_allclose(pd.read_csv("t.csv")["share_high"], expected["share_high"])
