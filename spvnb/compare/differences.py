"""Intervals and permutation tests of ratios, for many rows at once, with a column for each unit.

SciPy's `bootstrap` has no studentized interval, and its `permutation_test` would make an array of
rows by units by permutations. Here each resampled sum is one product of matrices.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from spvnb.stats.resampling import FEWEST_TO_RESAMPLE, ROUNDING, Floats, Resampling

PERMUTATIONS = 9999
_BLOCKS = 9
_TIE = 1 - 1e-9
"""A permutation whose statistic is the observed one but for rounding counts as equally extreme."""


class Ratio(NamedTuple):
    """For each row, the sum of `parts` over the sum of `wholes`, which may be one row for all."""

    parts: Floats
    wholes: Floats

    @property
    def total(self) -> Floats:
        return np.asarray(self.wholes.sum(axis=1, keepdims=True))

    @property
    def value(self) -> Floats:
        return np.asarray(self.parts.sum(axis=1, keepdims=True) / self.total)

    @property
    def residuals(self) -> Floats:
        return self.parts - self.value * self.wholes


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def interval(terms: Sequence[Ratio], resampling: Resampling) -> Floats:
    """The lows and highs of the sum of these ratios; NaN if it rests on fewer than two units.

    It is the wider of two. The symmetric studentized bootstrap allows for skew, but needs enough
    units with a part. Student's interval on the jackknife's variance allows for a few large units.
    """
    holders = np.any([term.parts for term in terms], axis=0).sum(axis=1)
    units = np.min([np.count_nonzero(term.wholes, axis=1) for term in terms], axis=0)
    count = np.minimum(holders, units)
    left_out = np.sum([term.residuals / (term.total - term.wholes) for term in terms], axis=0)
    # Kish's effective number of units is small where a few make up most of a total.
    effective = np.min([1 / ((term.wholes / term.total) ** 2).sum(axis=1) for term in terms], 0)
    reach = -special.stdtrit(np.minimum(count - 1, np.maximum(effective, 1)), resampling.tail)
    reach *= np.sqrt((left_out**2).sum(axis=1) * (units - 1) / units)
    reach[(holders == 0) & (units > 1)] = 0
    if (count >= FEWEST_TO_RESAMPLE).any():
        resampled = _resampled_reach(terms, resampling)
        reach = np.where(
            (count >= FEWEST_TO_RESAMPLE) & np.isfinite(resampled), np.fmax(resampled, reach), reach
        )
    reach[~np.isfinite(reach)] = np.nan
    return np.asarray(
        np.sum([term.value[:, 0] for term in terms], axis=0) + np.array([-reach, reach])
    )


def _resampled_reach(terms: Sequence[Ratio], resampling: Resampling) -> Floats:
    draws = resampling.draws[: terms[0].parts.shape[1]]
    # A unit's influence on a resample is a sum of these arrays of units, each times its factor.
    arrays, factors, errors = [], [], []
    for term in terms:
        total = term.wholes @ draws
        errors.append(term.residuals @ draws / total)
        arrays += [term.residuals, term.wholes]
        factors += [1 / total, -errors[-1] / total]
    products = [
        (1 + (i != j)) * factors[i] * factors[j] * (arrays[i] * arrays[j] @ draws)
        for i in range(len(arrays))
        for j in range(i + 1)
    ]
    variances = np.sum(products, axis=0)
    variances[variances < ROUNDING * products[0]] = 0
    influences = np.sum([term.residuals / term.total for term in terms], axis=0)
    critical = resampling.critical(np.sum(errors, axis=0), np.sqrt(variances))
    return np.asarray(critical * np.sqrt((influences**2).sum(axis=1)))


def _signs(resampling: Resampling, units: int) -> Iterator[Floats]:
    """Blocks with a row for each unit and a column for each permutation: -1 swaps its sides."""
    for block in range(_BLOCKS):
        chance = resampling.generator(f"signs {block}")
        yield 1 - 2.0 * chance.integers(2, size=(units, PERMUTATIONS // _BLOCKS), dtype=np.bool_)


def paired_p_values(changes: Floats, resampling: Resampling) -> Floats:
    """Two-sided, for the sum of each row, if each unit's change could as well have been undone."""
    least = np.abs(changes.sum(axis=1)) - (1 - _TIE) * np.abs(changes).sum(axis=1)
    extreme = np.zeros(len(changes))
    for signs in _signs(resampling, changes.shape[1]):
        extreme += (np.abs(changes @ signs) >= least[:, None]).sum(axis=1)
    return (1 + extreme) / (1 + PERMUTATIONS)


def _of_mean_size_one(side: Ratio) -> Ratio:
    """Otherwise a side whose modules are merely smaller would stand out from every permutation."""
    scale = np.count_nonzero(side.wholes[0]) / side.total
    return Ratio(side.parts * scale, side.wholes * scale)


@np.errstate(divide="ignore", invalid="ignore")
def share_p_values(before: Ratio, after: Ratio, resampling: Resampling) -> Floats:
    """Two-sided, for the difference of two shares. Every row has its wholes in the same units.

    A unit that is on both sides swaps them at random, and the others are dealt anew. The statistic
    is studentized, so that sides of unequal size and spread are not taken to differ in their share.
    """
    before, after = map(_of_mean_size_one, (before, after))
    pooled = Ratio(before.parts + after.parts, before.wholes + after.wholes)
    old, new = (side.parts - pooled.value * side.wholes for side in (before, after))
    squares, products = (each.sum(axis=1, keepdims=True) for each in (old**2 + new**2, old * new))

    def statistic(signs: Floats) -> Floats:
        new_total = (pooled.total + (after.wholes - before.wholes) @ signs) / 2
        new_squares = (squares + (new**2 - old**2) @ signs) / 2
        old_total, old_squares = pooled.total - new_total, squares - new_squares
        variance = old_squares / old_total**2 + new_squares / new_total**2
        variance -= 2 * products / (old_total * new_total)
        difference = (new - old) @ signs / 2 * (1 / old_total + 1 / new_total)
        return np.asarray(np.nan_to_num(difference**2 / np.abs(variance)))

    least = statistic(np.ones((old.shape[1], 1))) * _TIE - ROUNDING
    sides = np.sign(after.wholes[0]) - np.sign(before.wholes[0])
    lone, chance = np.flatnonzero(sides), resampling.generator("sides")
    extreme = np.zeros(len(old))
    for signs in _signs(resampling, len(sides)):
        own = np.broadcast_to(sides[lone, None], (len(lone), signs.shape[1]))
        signs[lone] = own * chance.permuted(own, axis=0)
        extreme += (statistic(signs) >= least).sum(axis=1)
    return (1 + extreme) / (1 + PERMUTATIONS)
