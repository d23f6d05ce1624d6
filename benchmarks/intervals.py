"""How often intervals cover a known truth and tests cry wolf, and their cost on 100,000 modules.

The simulated corpora are those of `tests/helpers/populations.py`. The large one is made from the
given corpus as in `families.py`, so its modules are all distinct.
"""

import sys
import time
import tracemalloc
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from families import generate
from harness import corpus_parser, read_corpus
from scipy import sparse, stats

import spvnb
from spvnb.compare.differences import Ratio, interval, share_p_values
from spvnb.stats.resampling import Resampling
from spvnb.stats.share_intervals import ShareIntervals, Wholes

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from helpers import populations
from helpers.populations import KINDS, SHARES, coverage

SKEWS, FAMILIES = (0.6, 1.2), (20, 50, 200)


def percentile_coverage(chance, trials, families, skew):
    """What the plain bootstrap would give, for comparison."""
    draws, covered = chance.multinomial(families, [1 / families] * families, 999), {}
    for name, (side, _) in populations.unpaired_studies(
        chance, trials, (families, 1), skew
    ).items():
        parts, wholes = (each[side.parts.any(axis=1), :families] @ draws.T for each in side)
        low, high = np.quantile(parts / wholes, [0.025, 0.975], axis=1)
        covered[name] = np.mean((low <= SHARES[name]) & (SHARES[name] <= high))
    return pd.Series(covered)


def simulate(trials, families, skew):
    """For each thing that is measured, a figure for each opcode."""
    chance, resampling = np.random.default_rng(families), Resampling(0.95, 0)
    corpus = populations.studies(chance, trials, families, skew)
    pooled, averaged = (
        corpus.stats.opcodes(by="trial", ci=0.95, cluster="family", average=average)
        for average in ("pooled", "modules")
    )
    halved, same = (
        spvnb.compare(
            *populations.paired_studies(chance, trials, families, skew, growth),
            ci=0.95,
            cluster="family",
        ).opcodes(by="trial")
        for growth in (-0.5, 0)
    )
    sides = populations.unpaired_studies(chance, trials, (families, 2 * families), skew)
    differences, alarms = {}, {}
    for name, (old, new) in sides.items():
        low, high = interval([new, Ratio(-old.parts, old.wholes)], resampling)
        differences[name] = np.mean((low * high <= 0)[~np.isnan(low)])
        alarms[name] = np.mean(share_p_values(old, new, resampling) <= 0.05)
    return {
        "share": coverage(pooled, SHARES),
        "share, by the percentile bootstrap": percentile_coverage(chance, trials, families, skew),
        "share, averaged": coverage(averaged, SHARES),
        "module_share": coverage(pooled, populations.module_shares(skew), "module_share"),
        "relative_change": coverage(halved, SHARES * 0 - 0.5, "relative_change"),
        "mean_change": coverage(halved, SHARES * -0.5 * populations.mean_size(skew), "mean_change"),
        "mean_change, where it is 0": coverage(same, SHARES * 0, "mean_change"),
        "share_change": pd.Series(differences),
        "false positives, paired": (same["p_value"] <= 0.05)
        .groupby(same["opcode"], observed=True)
        .mean(),
        "false positives, unpaired": pd.Series(alarms),
    }


def honesty(trials):
    rows = {
        (measure, skew, families): figures[list(KINDS)]
        for skew, families in product(SKEWS, FAMILIES)
        for measure, figures in simulate(trials, families, skew).items()
    }
    table = pd.DataFrame(rows).T.rename_axis(["measure", "skew", "clusters"]).sort_index()
    print(f"Per cent of {trials:,} trials; the aims are 92 to 98, and 5 for false positives")
    print((100 * table).round(1).to_string())


def honesty_on(corpus, trials, average):
    """The corpus' own families stand for the population, so its own shares are the truth."""
    cells = corpus.join(corpus.families()).stats.opcodes(by=["module", "family"])
    values = cells["count" if average == "pooled" else "share"]
    counts = values.groupby([cells["opcode"], cells["family"]], observed=True).sum()
    counts = counts.unstack(fill_value=0).to_numpy(float)
    truth, chance = counts.sum(axis=1) / counts.sum(), np.random.default_rng(0)
    kinds = pd.cut((counts > 0).mean(axis=1), [0, 0.02, 0.1, 0.5, 1])
    largest = np.sort(counts.sum(axis=0))[-10:].sum() / counts.sum()
    print(
        f"average={average}: 10 of the corpus' {counts.shape[1]:,} families are {largest:.0%} of it"
    )
    print("  clusters, then the opcodes' median coverage by the share of families that have them")
    resampling = Resampling(0.95, 0)
    for families in FAMILIES:
        covered, seen = np.zeros((2, len(truth)))
        for _ in range(trials):
            parts = counts[:, chance.integers(counts.shape[1], size=families)]
            intervals = ShareIntervals(Wholes(sparse.csr_array([parts.sum(axis=0)])), resampling)
            low, high = intervals.bounds(sparse.csr_array(parts), np.zeros(len(truth), int))
            seen += parts.any(axis=1)
            covered += parts.any(axis=1) & (low <= truth) & (truth <= high)
        medians = (covered / pd.Series(seen)).groupby(kinds, observed=True).median()
        print("", families, *(f"{kind}: {value:.0%}" for kind, value in medians.items()), sep="  ")


def processor_seconds(job):
    start = time.process_time()
    job()
    return time.process_time() - start


def speed(corpus):
    print(corpus)
    for name in ("opcodes", "transitions", "ngrams", "slot_descriptors"):
        statistic = getattr(corpus.stats, name)
        rows, plain = len(statistic()), processor_seconds(statistic)
        ours = processor_seconds(lambda: statistic(ci=0.95))  # noqa: B023
        tracemalloc.start()
        statistic(ci=0.95)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(
            f"{name}, {rows:,} rows: {ours:.1f} s of CPU and {peak / 1e6:,.0f} MB of arrays, "
            f"against {plain:.1f} s without intervals"
        )
    sizes = corpus.modules["num_instructions"].to_numpy()
    theirs = processor_seconds(
        lambda: stats.bootstrap([sizes], np.mean, n_resamples=999, batch=50, method="percentile")
    )
    print(f"scipy.stats.bootstrap, for the mean of one column: {theirs:.1f} s")
    names = list(corpus.modules.index)
    others = spvnb.load(
        {name: module.to_bytes() for name, module in zip(names[::-1], corpus, strict=True)}
    )
    comparison = spvnb.compare(corpus, others, ci=0.95)
    for name in ("totals", "opcodes", "distinctive", "__repr__"):
        print(f"comparison.{name}: {processor_seconds(getattr(comparison, name)):.1f} s")
    print(f"the corpus' card: {processor_seconds(corpus._repr_html_):.1f} s")


def main():
    parser = corpus_parser(__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--modules", type=int, default=100_000)
    arguments = parser.parse_args()
    corpus = spvnb.load(read_corpus(arguments.corpus))
    if arguments.trials:
        for average in ("pooled", "modules"):
            honesty_on(corpus, arguments.trials // 4, average)
        honesty(arguments.trials)
    if arguments.modules:
        speed(generate(corpus, arguments.modules))


if __name__ == "__main__":
    main()
