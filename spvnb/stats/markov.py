"""The mathematics of a Markov chain over opcodes, given its table of transitions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.binary.batch import Batch
from spvnb.binary.distinct import distinct
from spvnb.binary.series import opcode_column
from spvnb.stats.instructions import Transitions
from spvnb.support.errors import SpirvError
from spvnb.support.pandas_compat import STR

if TYPE_CHECKING:
    from spvnb.stats.smoothing import WittenBell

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

    def check_not_empty(self) -> None:
        if self.counts.empty:
            raise SpirvError("the chain is empty: no module has enough instructions")

    @cached_property
    def _walk(self) -> _Walk:
        self.check_not_empty()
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

    @cached_property
    def predictor(self) -> "Predictor":
        from spvnb.stats.smoothing import WittenBell

        return Predictor(self.statistic, WittenBell(self.counts, self.context))


class Predictor(NamedTuple):
    """What is needed to score other modules by a chain. It is built once, for all batches."""

    statistic: Transitions
    smoothing: "WittenBell"

    def sums(self, batch: Batch, top: Sequence[int] = ()) -> pd.DataFrame:
        """By module, over the `instructions` that are predicted: their `bits`, how many are among
        the `top_K` guesses, and how many have an opcode that is `unseen`."""
        keys, starts, describe, _weights = self.statistic.occurrences(batch)
        codes, firsts = distinct(keys)
        seen = {key: opcode_column(batch, values) for key, values in describe(firsts).items()}
        chances, ranks = self.smoothing.predict(pd.DataFrame(seen))
        by_step = {
            "bits": -np.log2(chances),
            **{f"top_{k}": (ranks >= 0) & (ranks < k) for k in top},
            "unseen": ranks < 0,
            "instructions": np.ones(len(ranks)),
        }
        modules = np.repeat(np.arange(len(batch)), np.diff(starts))[codes >= 0]
        steps = codes[codes >= 0]
        sums = {
            name: np.bincount(modules, each[steps], len(batch)) for name, each in by_step.items()
        }
        return pd.DataFrame(sums, pd.Index(batch.names, dtype=STR, name="module"), dtype=float)

    def surprise(self, batch: Batch, _: pd.DataFrame) -> "pd.Series[float]":
        """Mean bits per predicted instruction in each module; NaN if it is too short."""
        sums = self.sums(batch)
        return (sums["bits"] / sums["instructions"]).rename("surprise")


def scores(sums: pd.DataFrame) -> pd.DataFrame:
    """Rows of `Predictor.sums`, or their totals, as figures for each instruction."""
    instructions = sums["instructions"]
    means = sums.drop(columns="instructions").div(instructions, axis=0)
    return means.assign(instructions=instructions.astype(np.int64))
