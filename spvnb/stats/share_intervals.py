"""Intervals for shares, each a sum of parts over a sum of wholes, with one term for each unit.

The method is the symmetric studentized bootstrap on the logit scale. Resampling cannot tell what a
few units leave unseen, so rare rows and small groups get Korn and Graubard's beta interval, on the
jackknife's variance. As in Fay and Feuer's gamma interval, a rare row's upper bound allows for one
more unit that holds it. `benchmarks/intervals.py` measures how often they cover the truth.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special

from spvnb.stats.resampling import FEWEST_TO_RESAMPLE, ROUNDING, Floats, Numbers, Resampling

_FEWEST_HOLDERS = 5
_ROWS_AT_ONCE = 128


def row_of_each(matrix: sparse.csr_array) -> Numbers:
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def refilled(matrix: sparse.csr_array, values: Any) -> sparse.csr_array:
    """With other values in the same places."""
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


class Wholes:
    """What shares are taken of: a row for each total, and a column for each module or unit."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        matrix.sort_indices()
        self.matrix, self.owners = matrix, row_of_each(matrix)
        self.totals = self.sums(matrix.data)
        self._keys = self.owners * matrix.shape[1] + matrix.indices

    def sums(self, values: Any) -> Floats:
        return np.bincount(self.owners, values, self.matrix.shape[0]).astype(np.float64)

    def beside(self, parts: sparse.csr_array, owners: Numbers) -> Floats:
        """The whole of each entry of `parts`, whose rows belong to these totals."""
        firsts = np.repeat(owners.astype(np.int64) * parts.shape[1], np.diff(parts.indptr))
        values: Floats = self.matrix.data[np.searchsorted(self._keys, firsts + parts.indices)]
        return values


class ShareIntervals:
    def __init__(self, wholes: Wholes, resampling: Resampling) -> None:
        self._wholes, self._resampling = wholes, resampling
        self._units = np.diff(wholes.matrix.indptr)
        self._draws = resampling.draws[: wholes.matrix.shape[1]]
        # From here on, parts and wholes are fractions of their total.
        sizes = wholes.matrix.data / wholes.totals[wholes.owners]
        self._sizes = refilled(wholes.matrix, sizes)
        self._squares = wholes.sums(sizes**2)
        self._odds_squares = wholes.sums((sizes / _rest(sizes)) ** 2)
        student = special.stdtrit(np.arange(wholes.matrix.shape[1] + 1) - 1, resampling.tail)
        self._inflation = (student / special.ndtri(resampling.tail)) ** 2

    @np.errstate(divide="ignore", invalid="ignore")
    def bounds(self, parts: sparse.csr_array, owners: Numbers) -> Floats:
        """The lows and the highs of the rows of `parts`; NaN where a total has under two units."""
        rows, totals = row_of_each(parts), self._wholes.totals[owners]
        held, sizes = parts.data / totals[rows], self._wholes.beside(parts, owners) / totals[rows]
        units, squares = self._units[owners], self._squares[owners]

        def sums(values: Any) -> Floats:
            return np.bincount(rows, values, len(owners)).astype(np.float64)

        holders, is_full = np.diff(parts.indptr), held >= sizes * (1 - ROUNDING)
        others = units - sums(is_full)
        shares = np.where(others > 0, sums(held), 1)
        # A unit that lacks the row adds the square of its expected part; `excess` is the rest.
        excess = held * (held - 2 * shares[rows] * sizes)
        variance = _without_rounding(sums(excess), shares**2 * squares)
        jackknife = _without_rounding(
            sums(excess / _rest(sizes) ** 2), shares**2 * self._odds_squares[owners]
        )
        jackknife *= (units - 1) / units * self._inflation[units]

        bounds = np.full((2, len(owners)), np.nan)
        is_common = (np.minimum(holders, others) >= _FEWEST_HOLDERS) & (units >= FEWEST_TO_RESAMPLE)
        terms = [refilled(parts, values) for values in (held, held * held, held * sizes)]
        common = np.flatnonzero(is_common & (variance > 0))
        for start in range(0, len(common), _ROWS_AT_ONCE):
            at = common[start : start + _ROWS_AT_ONCE]
            critical = self._critical([term[at] for term in terms], owners[at], shares[at])
            reach = critical * np.sqrt(variance[at]) / (shares[at] * (1 - shares[at]))
            reach[np.isinf(reach)] = np.nan
            bounds[:, at] = special.expit(special.logit(shares[at]) + np.array([-reach, reach]))

        at = np.flatnonzero(np.isnan(bounds[0]) & (units > 1))
        sides = (1 - shares, others, 1 - sums(sizes * is_full)), (shares, holders, sums(sizes))
        for bound, (share, count, extent) in zip(bounds, sides, strict=True):
            # The unseen unit has the size of one that is hit at random, and a holder's density.
            unseen = np.where(count > 0, share / extent, 1) * squares * (count < _FEWEST_HOLDERS)
            bound[at] = _upper(share[at], jackknife[at], unseen[at], self._resampling.tail)
        bounds[0, at] = 1 - bounds[0, at]
        return bounds

    def _critical(self, terms: list[sparse.csr_array], owners: Numbers, shares: Floats) -> Floats:
        distinct, places = np.unique(owners, return_inverse=True)
        sizes = self._sizes[distinct]
        totals, squares = ((each @ self._draws)[places] for each in (sizes, sizes.power(2)))
        held, held_squares, products = (term @ self._draws for term in terms)
        drawn = held / totals
        spread = np.sqrt(
            _without_rounding(-2 * drawn * products, held_squares + drawn**2 * squares)
        )
        errors = np.log(drawn / (1 - drawn)) - special.logit(shares)[:, None]
        return self._resampling.critical(errors, spread / (held * (1 - drawn)))


def _rest(sizes: Floats) -> Floats:
    """What is left of a total without each unit."""
    return np.maximum(1 - sizes, ROUNDING)


def _without_rounding(term: Floats, positive_term: Floats) -> Floats:
    total = term + positive_term
    return np.where(total > ROUNDING * positive_term, total, 0)


def _upper(shares: Floats, variances: Floats, unseen: Floats, tail: float) -> Floats:
    """The beta bound. Where `unseen` is 0, it adds one trial of the effective sample instead."""
    added = np.where(unseen > 0, unseen, variances / (shares * (1 - shares)))
    means = (shares + added) / (1 + added)
    spreads = (variances + (added * (1 - shares)) ** 2) / (1 + added) ** 2
    trials = np.where(unseen > 0, means * (1 - means) / spreads, 1 + 1 / added)
    # Rare rows are very many and much alike, and the quantile is slow.
    places, shapes = pd.factorize(trials * (means + 1j * (1 - means)), use_na_sentinel=False)
    bounds: Floats = special.betaincinv(shapes.real, shapes.imag, 1 - tail)[places]
    return np.where(np.isfinite(trials) & (means < 1), np.fmax(bounds, shares), shares)
