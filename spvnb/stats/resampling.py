"""What all intervals share: the units that are resampled, and the studentized bootstrap.

A *cluster* is a set of modules that were not written independently; by default a module is one. A
*unit* is a cluster or, where there are very many, a random handful of them. Such handfuls are
independent too, so the work has a bound and the intervals stay valid.

Each resample takes each unit a Poisson number of times. Unlike a draw of exactly n from n, that
lets one table of resamples serve every group, whatever its size.
"""

import math
import secrets
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.support.arguments import check_count
from spvnb.support.errors import SpirvError

Floats = NDArray[np.float64]
Numbers = NDArray[np.integer[Any]]

MOST_UNITS = 1000
FEWEST_TO_RESAMPLE = 10
"""With fewer units, too many resamples hold only one, and so have no spread to studentize by."""
ROUNDING = 1e-12
"""A sum of squares that is this much smaller than its terms is what is left of zero."""


@dataclass(frozen=True)
class Resampling:
    level: float
    seed: int

    @classmethod
    def checked(cls, ci: object, seed: int | None) -> "Resampling":
        if not isinstance(ci, Real) or not 0.5 <= float(ci) <= 0.999:
            raise SpirvError(f"ci must be a level from 0.5 to 0.999, such as 0.95, not {ci!r}")
        seed = secrets.randbits(64) if seed is None else seed
        check_count("seed", seed, 0)
        return cls(float(ci), int(seed))

    @property
    def tail(self) -> float:
        """The chance that is left on each side of an interval."""
        return (1 - self.level) / 2

    def generator(self, purpose: str) -> np.random.Generator:
        """Random numbers that do not depend on what else was drawn before."""
        return np.random.default_rng([*purpose.encode(), self.seed])

    @cached_property
    def draws(self) -> Floats:
        """A row for each unit and a column for each resample: how often that takes it."""
        resamples = max(1000, round(10 / (1 - self.level))) - 1
        return self.generator("draws").poisson(1, (MOST_UNITS, resamples)).astype(np.float64)

    def units(
        self, clusters: Numbers, groups: Numbers | None = None, most: int = MOST_UNITS
    ) -> Numbers:
        """Each module's unit. Every group numbers its own from 0, as if it stood alone."""
        groups = np.zeros(len(clusters), np.int64) if groups is None else groups
        members, found = pd.factorize(groups.astype(np.int64) << 32 | clusters)
        owners = found >> 32
        numbers = pd.Series(owners).groupby(owners).cumcount().to_numpy(copy=True)
        for group in np.flatnonzero(np.bincount(owners) > most):
            own = np.flatnonzero(owners == group)
            numbers[own] = self.generator("units").permutation(len(own)) % most
        return numbers[members]

    def critical(self, errors: Floats, standard_errors: Floats) -> Floats:
        """For each row, how many standard errors `level` of its resamples stay within.

        It is infinite if too many have no spread.
        """
        ratios = np.abs(errors / standard_errors)
        rank = math.ceil(round(self.level * (ratios.shape[1] + 1), 6)) - 1
        ratios.partition(rank)  # NaN sorts last.
        return np.where(np.isnan(ratios[:, rank]), np.inf, ratios[:, rank])


def cluster_numbers(labels: "pd.Series[Any]") -> Numbers:
    """Equal where the labels are. A module whose label is null is a cluster of its own."""
    try:
        numbers = pd.factorize(labels)[0]
    except TypeError as error:
        raise SpirvError(f"cannot cluster by these values: {error}") from error
    return np.where(numbers < 0, len(numbers) + np.arange(len(numbers)), numbers)
