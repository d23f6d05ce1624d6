"""Intervals against known truths and SciPy, and weights against sums worked out with pandas."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers.populations import SHARES, corpus_of, coverage, module_shares, studies
from scipy import stats

import spvnb
from spvnb.api.results.statistics import STATISTICS
from spvnb.stats import estimates

BOUNDS = ["share_low", "share_high", "module_share_low", "module_share_high"]


@pytest.fixture(scope="module")
def corpus():
    examples = spvnb.examples()
    return examples.assign(uses=np.arange(len(examples)) % 7, family=examples.families())


def test_intervals_cover_known_shares():
    simulated = studies(np.random.default_rng(1), 800, 30, skew=0.8)
    for average in ("pooled", "modules"):
        table = simulated.stats.opcodes(by="trial", ci=0.95, cluster="family", average=average)
        assert coverage(table, SHARES).between(0.92, 0.98).all(), coverage(table, SHARES)
    held = module_shares(0.8)[["OpUnreachable", "OpEmitVertex"]]
    assert coverage(table, held, "module_share").between(0.92, 0.98).all()
    careless = simulated.stats.opcodes(by="trial", ci=0.95)
    assert coverage(careless, SHARES)["OpReturn"] < 0.9


def test_many_modules_give_the_normal_interval():
    simulated = studies(np.random.default_rng(2), 1, 5000, skew=0.3, clustered=False)
    own = simulated.stats.opcodes(by="module").query("opcode == 'OpReturn'")["share"]
    for level in (0.8, 0.99):
        table = simulated.stats.opcodes(ci=level, average="modules").set_index("opcode")
        low, high = stats.ttest_1samp(own, 0).confidence_interval(level)
        found = table.loc["OpReturn", BOUNDS[:2]].tolist()
        assert found == pytest.approx([low, high], abs=(high - low) * 0.06)


@pytest.mark.parametrize("holders", [1, 3, 197, 200])
def test_a_rare_row_has_the_exact_binomial_interval(holders):
    counts = [[number < holders, 0, 0, 0, 0, 5] for number in range(200)]
    table = corpus_of(counts).stats.opcodes(ci=0.95).set_index("opcode")
    exact = stats.binomtest(holders, 200).proportion_ci()
    assert table.loc["OpReturn", BOUNDS[2:]].tolist() == pytest.approx(list(exact), abs=0.0005)


@pytest.mark.parametrize("name", STATISTICS)
def test_every_statistic_on_a_corpus_and_a_scan(name, corpus, tmp_path, monkeypatch):
    part = corpus.sample(40)
    part.save(tmp_path)
    for options in ({}, {"by": "version", "cluster": "fingerprint", "weights": "bound"}):
        table = getattr(part.stats, name)(ci=0.9, **options)
        for share in ("share", "module_share"):
            low, high = table[f"{share}_low"].dropna(), table[f"{share}_high"].dropna()
            assert len(low) and table[share][low.index].between(low, high).all()
            assert low.min() >= 0 and high.max() <= 1
        if not options:
            plain = getattr(part.stats, name)()
            pd.testing.assert_frame_equal(table.drop(columns=BOUNDS), plain, check_exact=True)
    monkeypatch.setattr(estimates, "_CELLS_AT_ONCE", 2000)
    scanned = getattr(spvnb.scan(tmp_path, partition_bytes=40_000).stats, name)(ci=0.9, **options)
    pd.testing.assert_frame_equal(scanned, table, check_exact=True)


@pytest.mark.parametrize("average", ["pooled", "modules"])
def test_weighted_shares(average, corpus):
    keys = ["folder", "opcode", "next_opcode"]
    cells = corpus.stats.transitions(by=["module", "folder"])
    cells["weight"] = cells["module"].astype(object).map(corpus.modules["uses"])
    cells["part"] = cells["weight"] * cells["count" if average == "pooled" else "share"]
    sums = cells.groupby(keys, observed=True)[["part", "weight"]].sum()
    shares = sums["part"] / sums["part"].groupby(keys[:2], observed=True).transform("sum")
    weights = corpus.modules.groupby("folder", observed=True)["uses"].sum()

    table = corpus.stats.transitions(by="folder", weights="uses", average=average)
    assert table["count"].equals(corpus.stats.transitions(by="folder")["count"])
    table = table.set_index(keys).loc[sums.index]
    np.testing.assert_allclose(table["share"], shares)
    np.testing.assert_allclose(table["module_share"], sums["weight"].div(weights, level="folder"))


def test_copies_add_no_confidence(corpus):
    part = corpus.groupby("folder")["glsl-opt"]
    once = part.stats.opcodes(ci=0.95, cluster="fingerprint")
    copies = spvnb.concat(dict.fromkeys("abcd", part))
    clustered = copies.stats.opcodes(ci=0.95, cluster="fingerprint")
    np.testing.assert_allclose(clustered[BOUNDS], once[BOUNDS])
    naive = copies.stats.opcodes(ci=0.95)
    assert (naive.share_high - naive.share_low).sum() < (once.share_high - once.share_low).sum() / 2


def test_a_group_has_the_intervals_that_it_has_alone(corpus):
    grouped = corpus.stats.opcodes(by="folder", ci=0.95, cluster="family")
    alone = corpus.groupby("folder")["hlsl"].stats.opcodes(ci=0.95, cluster=corpus.families())
    np.testing.assert_allclose(grouped[grouped["folder"] == "hlsl"][BOUNDS], alone[BOUNDS])


def test_extreme_weights_keep_the_bounds_in_range(corpus):
    weighed = corpus.assign(uses=np.random.default_rng(0).lognormal(0, 30, len(corpus)))
    bounds = weighed.stats.transitions(ci=0.999, weights="uses", by="folder")[BOUNDS]
    assert (bounds.min(axis=None), bounds.max(axis=None)) == (0, 1)


def test_seeds(corpus):
    default, zero, one, fresh = (
        corpus.stats.opcodes(ci=0.95, **seed) for seed in ({}, *({"seed": n} for n in (0, 1, None)))
    )
    assert default.equals(zero) and not default.equals(one) and not default.equals(fresh)


def test_one_cluster_has_no_interval(corpus):
    for table in (
        corpus[0].stats.opcodes(ci=0.95),
        corpus.stats.opcodes(ci=0.95, by="module"),
        corpus.stats.opcodes(ci=0.95, by="folder", cluster="folder"),
    ):
        assert table[BOUNDS].isna().all(axis=None) and table["share"].notna().all()
    assert list(corpus.select([]).stats.opcodes(ci=0.95)) == list(table)[1:]
    unlabelled = corpus.assign(project=None).stats.opcodes(ci=0.95, cluster="project")
    assert unlabelled.equals(corpus.stats.opcodes(ci=0.95))
    with pytest.raises(spvnb.SpirvError, match="a run is of one module"):
        corpus["glsl/reduce.comp.spv"].run(seed=1).stats.opcodes(ci=0.95)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ci": 95}, "such as 0.95, not 95"),
        ({"ci": True}, "not True"),
        ({"ci": 0.9, "seed": -1}, "seed must be"),
        ({"cluster": "folder"}, "give a level too"),
        ({"ci": 0.9, "cluster": "foldr"}, "no column 'foldr'"),
        ({"ci": 0.9, "cluster": 2}, "not by int"),
        ({"ci": 0.9, "cluster": {"a": 1}}, "no value for .* such as 'glsl"),
        ({"ci": 0.9, "cluster": pd.Series([1, 2])}, "2 values for"),
        ({"weights": pd.Series([1, 2], ["a", "a"])}, "several values for 'a'"),
        ({"weights": "folder"}, "has 'glsl"),
        ({"weights": "debt"}, "from 0, but .* has -1"),
        ({"weights": "nothing"}, "all 0"),
        ({"average": "mean"}, "'pooled' or 'modules'"),
    ],
)
def test_bad_arguments(options, message, corpus):
    with pytest.raises(spvnb.SpirvError, match=message):
        corpus.assign(debt=-1, nothing=0).stats.versions(**options)


def test_clusters_are_given_as_groups_are(corpus):
    part = corpus.select(["glsl/*", "glsl-opt/*"])
    sides, family = part.groupby("folder").values(), part.modules.family

    def tables(cluster):
        unpaired = spvnb.compare(*sides, paired=False, ci=0.9, cluster=cluster)
        return part.stats.versions(ci=0.9, cluster=cluster), unpaired.distinctive()

    wanted = tables("family")
    assert not wanted[1].equals(tables(None)[1])
    for cluster in (lambda modules: modules.family, family.to_dict(), ["family", family]):
        for table, expected in zip(tables(cluster), wanted, strict=True):
            pd.testing.assert_frame_equal(table, expected)
    in_order = part.stats.opcodes(ci=0.9, cluster=list(family), weights=lambda it: it.uses)
    assert in_order.equals(part.stats.opcodes(ci=0.9, cluster="family", weights="uses"))


def test_a_misspelt_argument(corpus):
    with pytest.raises(TypeError, match=r"'weight'.*weights"):
        corpus.stats.opcodes(weight="uses")


def test_plain_counts_need_no_scipy():
    code = "import spvnb.api.compare, sys; assert 'scipy.special' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
