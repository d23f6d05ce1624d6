"""The mathematics of a Markov chain over opcodes, given its table of transitions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.binary.batch import Batch
from spvnb.binary.distinct import distinct
from spvnb.binary.series import opcode_column
from spvnb.stats.instructions import Transitions
from spvnb.support.errors import SpirvError
from spvnb.support.pandas_compat import STR

_MOST_STEPS = 200_000


class _Walk(NamedTuple):
    """The transitions as edges between numbered states."""

    states: list[tuple[str, ...]]
    sources: NDArray[np.intp]
    targets: NDArray[np.intp]
    restart: NDArray[np.float64]
    """The chance of each state at the start of a module."""


@dataclass(frozen=True, eq=False)
class Chain:
    statistic: Transitions
    counts: pd.DataFrame

    @property
    def context(self) -> list[str]:
        return list(self.statistic.shares_within)

    @property
    def entropy(self) -> float:
        bits = np.log2(1 / self.counts["share"])
        return float(np.average(bits, weights=self.counts["count"])) if len(bits) else 0.0

    def matrix(self) -> pd.DataFrame:
        plain = self.counts.astype(dict.fromkeys(self.statistic.keys, STR))
        if not self.context:
            return plain.set_index("next_opcode")[["share"]].sort_index().T
        wide = plain.pivot(index=self.context, columns="next_opcode", values="share")
        opcodes = sorted({*plain["opcode"], *plain["next_opcode"]})
        return wide.reindex(columns=pd.Index(opcodes, name="next_opcode")).fillna(0.0)

    @cached_property
    def _walk(self) -> _Walk:
        if self.counts.empty:
            raise SpirvError("the chain is empty: no module has enough instructions")
        rows = list(zip(*(self.counts[key] for key in self.statistic.keys), strict=True))
        states = sorted({row[:-1] for row in rows} | {row[1:] for row in rows})
        numbers = {state: number for number, state in enumerate(states)}
        sources = np.array([numbers[row[:-1]] for row in rows])
        targets = np.array([numbers[row[1:]] for row in rows])
        leaving, entering = (
            np.bincount(ends, self.counts["count"], len(states)) for ends in (sources, targets)
        )
        # A state is left more often than entered just where modules begin with it.
        restart = np.maximum(leaving - entering, 0) if (leaving > entering).any() else leaving
        return _Walk(states, sources, targets, restart / restart.sum())

    def stationary(self) -> "pd.Series[float]":
        states, sources, targets, restart = self._walk
        shares = self.counts["share"].to_numpy()
        if not self.context:
            return pd.Series(
                shares, pd.Index(self.counts["next_opcode"], name="opcode"), name="share"
            )
        weights = restart
        for _ in range(_MOST_STEPS):
            moved = np.bincount(targets, weights[sources] * shares, len(states)).astype(float)
            moved += max(1 - moved.sum(), 0) * restart
            if np.abs(moved - weights).sum() < 1e-12:
                break
            weights = 0.1 * weights + 0.9 * moved  # staying put now and then damps any cycle
        index = pd.MultiIndex.from_tuples(states, names=self.context)
        labels = index.get_level_values(0) if index.nlevels == 1 else index
        settled = pd.Series(weights / weights.sum(), labels, name="share").round(10)
        return settled.sort_values(ascending=False, kind="stable")

    def sample(self, length: int, seed: int | None) -> list[str]:
        states, sources, targets, restart = self._walk
        choices = pd.Series(sources).groupby(sources).indices
        shares, opcodes = self.counts["share"].to_numpy(), self.counts["next_opcode"].tolist()
        random = np.random.default_rng(seed)
        walked: list[str] = []
        state = -1
        while len(walked) < length:
            if state in choices:
                limits = np.cumsum(shares[choices[state]])
                edge = choices[state][np.searchsorted(limits, random.random() * limits[-1])]
                walked.append(opcodes[edge])
                state = targets[edge]
            else:
                state = int(random.choice(len(states), p=restart))
                walked += states[state]
        return walked[: max(length, 0)]

    def surprise(self, batch: Batch, _: pd.DataFrame) -> "pd.Series[float]":
        """Mean bits per predicted instruction in each module; NaN if it is too short."""
        keys, starts, describe, _weights = self.statistic.occurrences(batch)
        codes, firsts = distinct(keys)
        seen = {key: opcode_column(batch, values) for key, values in describe(firsts).items()}
        bits = np.r_[-np.log2(self._smoothed(pd.DataFrame(seen))), 0]
        modules = batch.row_modules
        totals = np.bincount(modules, bits[codes], len(starts) - 1)
        predicted = np.bincount(modules, codes >= 0, len(starts) - 1)
        means = np.divide(totals, predicted, out=np.full(len(totals), np.nan), where=predicted > 0)
        return pd.Series(means, pd.Index(batch.names, dtype=STR, name="module"), name="surprise")

    def _smoothed(self, seen: pd.DataFrame) -> NDArray[np.float64]:
        """Witten-Bell: trust a context by its count against the variety of what followed it."""
        plain = dict.fromkeys(self.statistic.keys, STR)
        counts, seen = self.counts.astype(plain), seen.astype(plain)

        def look_up(table: "pd.Series[Any]") -> NDArray[np.float64]:
            names = list(table.index.names)
            found = seen[names].merge(table.rename("found").reset_index(), how="left")["found"]
            return found.fillna(0).to_numpy(np.float64)

        singles = counts.groupby("next_opcode", observed=True)["count"].sum()
        chances = (look_up(singles) + 1) / float(singles.sum() + len(singles) + 1)
        for length in range(1, len(self.context) + 1):
            context = self.context[-length:]
            joint = counts.groupby([*context, "next_opcode"], observed=True)["count"].sum()
            total = look_up(joint.groupby(context, observed=True).sum())
            variety = np.maximum(look_up(joint.groupby(context, observed=True).size()), 1)
            chances = (look_up(joint) + variety * chances) / (total + variety)
        return chances
