"""Each module's surprise under the chain of all the others, without building a chain for each.

A module that helped to count the chain would vouch for its own oddities, so its counts are taken
out again. The result is that of `Predictor.surprise` for a chain that never saw it.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.binary.batch import Batch
from spvnb.binary.distinct import SKIP, distinct
from spvnb.binary.series import opcode_column
from spvnb.stats.instructions import Transitions
from spvnb.stats.markov import Chain
from spvnb.support.arrays import Rows
from spvnb.support.pandas_compat import STR


class _Level(NamedTuple):
    """By step of the chain, when only the last few opcodes of its context are looked at."""

    steps: Rows
    contexts: Rows
    """Both are numbered afresh."""
    counts: Rows
    totals: Rows
    varieties: Rows
    """How many different opcodes follow the context."""


class Model(NamedTuple):
    statistic: Transitions
    steps: pd.DataFrame
    levels: list[_Level]
    """From no context to all of it."""


def model_of(chain: Chain) -> Model:
    steps = chain.counts[list(chain.statistic.keys)].astype(STR)
    number, levels = chain.counts["count"].to_numpy(), []
    contexts = np.zeros(len(steps), np.int64)
    for name in [*reversed(chain.context), None]:
        codes, firsts = distinct(contexts << 32 | pd.factorize(steps["next_opcode"])[0])
        varieties = np.bincount(contexts[firsts])[contexts]
        levels.append(
            _Level(codes, contexts, _summed(codes, number), _summed(contexts, number), varieties)
        )
        if name:
            longer = contexts << 32 | pd.factorize(steps[name])[0]
            contexts = distinct(longer).codes.astype(np.int64)
    return Model(chain.statistic, steps, levels)


def _summed(groups: Rows, values: NDArray[Any]) -> NDArray[Any]:
    """For each item, the sum over its group."""
    return np.bincount(groups, values)[groups]


def _chances(model: Model, modules: Rows, steps: Rows, own: Rows) -> NDArray[np.float64]:
    """As in `WittenBell`, for each step that a module takes `own` times."""
    chances = np.ones(len(steps))
    for depth, level in enumerate(model.levels):
        joint, firsts = distinct(modules << 32 | level.steps[steps])
        contexts = distinct(modules << 32 | level.contexts[steps]).codes
        counts = level.counts[steps] - _summed(joint, own)
        totals = level.totals[steps] - _summed(contexts, own)
        lost = np.bincount(contexts[firsts], counts[firsts] == 0)[contexts]
        varieties = level.varieties[steps] - lost
        if depth:
            varieties = np.maximum(varieties, 1)
            chances = (counts + varieties * chances) / (totals + varieties)
        else:
            chances = (counts + 1) / (totals + varieties + 1)
    return chances


def surprises(model: Model, batch: Batch, _: pd.DataFrame) -> pd.DataFrame:
    """A row for each module that is long enough to take a step. The model has counted them."""
    keys, _starts, describe, _weights = model.statistic.occurrences(batch)
    codes, firsts = distinct(keys)
    seen = pd.DataFrame({key: opcode_column(batch, each) for key, each in describe(firsts).items()})
    numbers = seen.astype(STR).merge(model.steps.reset_index(), how="left")["index"].to_numpy()

    counted = model.statistic.rows(batch)
    owners = batch.row_modules[counted].astype(np.int64)
    # SKIP has every bit set, so it stays SKIP.
    cells, rows = distinct(owners << 32 | codes)
    own = np.bincount(cells[cells != SKIP], minlength=len(rows))
    modules, steps = owners[rows], numbers[codes[rows]]
    bits = -np.log2(_chances(model, modules, steps, own))

    bounds = np.flatnonzero(np.diff(modules, prepend=-1))
    filled = modules[bounds]
    is_worst = bits == np.maximum.reduceat(bits, bounds)[np.searchsorted(filled, modules)]
    worst = np.flatnonzero(is_worst)[np.searchsorted(modules[is_worst], filled)]
    first, *others = (column for _, column in model.steps.iloc[steps[worst]].items())
    starts = batch.instruction_starts
    ends = np.arange(starts[-1])[counted][rows[worst] + model.statistic.order]
    columns = {
        "module": pd.array(batch.names, dtype=STR)[filled],
        "surprise": np.add.reduceat(bits * own, bounds) / np.add.reduceat(own, bounds),
        "num_instructions": np.diff(starts).astype(np.int64)[filled],
        "rarest": sum((" " + other for other in others), first).array,
        "position": (ends - starts[filled]).astype(np.int32),
    }
    return pd.DataFrame(columns)
