"""Which module of one corpus goes with which of another. A key never pairs two with one."""

from collections.abc import Hashable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.support.errors import SpirvError

Keys = Sequence[Hashable]
"""One for each module; None pairs with nothing."""


class Pairs(NamedTuple):
    labels: list[str]
    """Each pair's key as text."""
    before: NDArray[np.intp]
    after: NDArray[np.intp]


def name_keys(before: list[str], after: list[str]) -> tuple[Keys, Keys]:
    """The names, less as many of the folders that each side's all start with as pairs the most.

    So `glsl/x.spv` goes with `glsl-opt/x.spv`. Two lone modules are paired whatever their names.
    """
    if len(before) == len(after) == 1:
        return after, after
    best, keys = -1, (before, after)
    for firsts, seconds in product(_shortenings(before), _shortenings(after)):
        if (paired := len(set(firsts).intersection(seconds))) > best:
            best, keys = paired, (firsts, seconds)
        if best == min(len(before), len(after)):
            break
    return keys


def _shortenings(names: list[str]) -> list[list[str]]:
    first, last = (extreme(names, default="").split("/")[:-1] for extreme in (min, max))
    lengths = [0]
    for folder, other in zip(first, last, strict=False):
        if folder != other:
            break
        lengths.append(lengths[-1] + len(folder) + 1)
    return [[name[length:] for name in names] for length in lengths]


def pair_up(names: Sequence[list[str]], keys: Sequence[Keys]) -> Pairs:
    """`names` and `keys` have an item for `before` and one for `after`."""
    before, after = map(_places, ("before", "after"), names, keys)
    shared = [key for key in before if key in after]
    labels = ["/".join(map(str, key)) if isinstance(key, tuple) else str(key) for key in shared]
    firsts, seconds = (np.array([side[key] for key in shared], np.intp) for side in (before, after))
    return Pairs(labels, firsts, seconds)


def _places(side: str, names: list[str], keys: Keys) -> dict[Hashable, int]:
    places: dict[Hashable, int] = {}
    for place, key in enumerate(keys):
        if key is not None and places.setdefault(key, place) != place:
            raise SpirvError(
                f"cannot pair by this key: in the {side!r} corpus, {names[places[key]]!r} and "
                f"{names[place]!r} both have the key {key!r}; select one of each, or use a key "
                "that tells them apart"
            )
    return places


def column_keys(labels: pd.DataFrame) -> Keys:
    """Each row's value, or its tuple of several. A row with a null pairs with nothing."""
    table = labels.astype(object)
    rows = zip(table.itertuples(index=False, name=None), table.isna().any(axis=1), strict=True)
    return [None if missing else row if len(row) > 1 else row[0] for row, missing in rows]
