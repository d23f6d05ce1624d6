"""Simulated corpora whose true shares are known, with families of modules that are much alike.

A family draws a size and a mix of opcodes, and each of its modules varies a little around those.
The mix is independent of the size, so an opcode's true share is its mean rate, pooled or averaged.
"""

import numpy as np
import pandas as pd

import spvnb
from spvnb.compare.differences import Ratio
from spvnb.grammar import Op

# Any opcodes without operands would do. Each has a mean rate in the families that use it, and the
# chance that a family does. OpNop fills the rest.
KINDS = {
    "OpReturn": (0.2, 1),
    "OpKill": (0.03, 1),
    "OpUnreachable": (0.005, 1),
    "OpEmitVertex": (0.03, 0.3),
    "OpEndPrimitive": (0.03, 0.1),
}
SHARES = pd.Series({name: rate * chance for name, (rate, chance) in KINDS.items()})
_WORDS = np.array([1 << 16 | getattr(Op, name[2:]) for name in (*KINDS, "OpNop")], np.uint32)
_HEADER = np.array([0x07230203, 0x10000, 0, 1, 0], np.uint32).tobytes()
_EVENNESS = 100


def draw_counts(chance, families, skew, clustered=True):
    """Each module's family, and its count of each opcode. `skew` is the deviation of log sizes."""
    members = 1 + clustered * chance.poisson(chance.lognormal(0, skew / 2, families))
    family = np.repeat(np.arange(families), members)
    rates, chances = np.array(list(KINDS.values())).T
    shape = families, len(KINDS)
    mixes = chance.beta(rates * _EVENNESS, (1 - rates) * _EVENNESS, shape)
    mixes *= chance.random(shape) < chances
    mixes = np.column_stack([mixes, 1 - mixes.sum(axis=1)])
    sizes = 1 + chance.poisson(chance.lognormal(5, skew, families)[family])
    return family, chance.multinomial(sizes, mixes[family])


def mean_size(skew):
    return 1 + np.exp(5 + skew**2 / 2)


def module_shares(skew):
    """The true `module_share` of each opcode, to three digits."""
    counts = draw_counts(np.random.default_rng(0), 200_000, skew, clustered=False)[1]
    return pd.Series((counts[:, :-1] > 0).mean(axis=0), list(KINDS))


def corpus_of(counts, **columns):
    binaries = (_HEADER + np.repeat(_WORDS, row).tobytes() for row in counts)
    corpus = spvnb.load({f"{number:07}.spv": data for number, data in enumerate(binaries)})
    return corpus.assign(**columns)


def studies(chance, trials, families, skew, clustered=True):
    """Many independent corpora as one, with the columns `trial` and `family`."""
    family, counts = draw_counts(chance, trials * families, skew, clustered)
    return corpus_of(counts, trial=family // families, family=family)


def coverage(table, truth, column="share", key="opcode"):
    """For each of `truth`, how often its interval holds it, among the trials that give one."""
    table = table[table[key].isin(truth.index) & table[f"{column}_low"].notna()]
    names = table[key].astype(object)
    covers = names.map(truth).between(table[f"{column}_low"], table[f"{column}_high"])
    return covers.groupby(names).mean()[truth.index]


def paired_studies(chance, trials, families, skew, growth):
    """Before and after. Each family scales each opcode by its own luck on either side."""
    family, counts = draw_counts(chance, trials * families, skew)
    luck = chance.gamma(20, 1 / 20, (2, trials * families, counts.shape[1]))[:, family]
    old, new = chance.poisson(counts * luck * np.reshape([1, 1 + growth], (2, 1, 1)))
    return corpus_of(old, trial=family // families, family=family), corpus_of(new)


def unpaired_studies(chance, trials, families, skew):
    """Two `Ratio`s for each opcode, with a row for each trial. Only the modules' sizes differ."""
    sides = []
    for side, (number, scale) in enumerate(zip(families, (1, 3), strict=True)):
        family, counts = draw_counts(chance, trials * number, skew)
        sums = pd.DataFrame(counts * scale).groupby(family).sum().to_numpy()
        padding = (0, 0), (side * families[0], (1 - side) * families[1]), (0, 0)
        sides.append(np.pad(sums.reshape(trials, number, -1), padding).astype(float))
    return {
        name: [Ratio(side[:, :, column], side.sum(axis=2)) for side in sides]
        for column, name in enumerate(KINDS)
    }
