"""What modules lack on a device, for each module or for groups of them."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np
import pandas as pd

from spvnb.analysis.vulkan.requirements import declared
from spvnb.binary.batch import Batch
from spvnb.binary.series import concat_frames
from spvnb.grammar.vulkan import Requirement, any_of, ways_to_meet
from spvnb.support.errors import SpirvError
from spvnb.support.pandas_compat import STR

COLUMNS = ("supported", "modules", "supported_modules", "lacks", "needs")
Unmet = tuple[Requirement, ...]


def _missing(offered: frozenset[str], requirement: Requirement) -> list[tuple[str, ...]]:
    """What is missing from each way, leaving out a way that lacks all that another does."""
    ways = [
        tuple(part for part in way.parts() if part not in offered)
        for way in ways_to_meet(requirement)
    ]
    return [way for way in ways if not any(set(other) < set(way) for other in ways)]


def unmet_by_module(offered: frozenset[str], batch: Batch) -> list[Unmet]:
    modules, codes, requirements = declared(batch)
    is_unmet = np.array([() not in _missing(offered, each) for each in requirements], np.bool_)
    unmet: list[list[Requirement]] = [[] for _ in batch.names]
    for module, code in np.c_[modules, codes][is_unmet[codes]].tolist():
        unmet[module].append(requirements[code])
    return list(map(tuple, unmet))


def support_table(
    offered: frozenset[str], parts: Sequence[tuple[pd.DataFrame, list[Unmet]]]
) -> pd.DataFrame:
    """A row for each group. A part has the labels and the `unmet_by_module` of one batch."""
    labels = concat_frames([labels for labels, _ in parts]).reset_index(drop=True)
    if clash := set(labels.columns) & set(COLUMNS):
        raise SpirvError(f"cannot group by {min(clash)!r}: the result has a column of that name")
    groups = labels.groupby(list(labels.columns), observed=True, dropna=False).ngroup().to_numpy()
    _, firsts, sizes = np.unique(groups, return_index=True, return_counts=True)
    supported, lacks = sizes.copy(), [set[Requirement]() for _ in firsts]
    for group, unmet in zip(groups, (each for _, part in parts for each in part), strict=True):
        if unmet:
            supported[group] -= 1
            lacks[group].update(unmet)
    describe = cache(partial(_describe, offered))
    texts = [describe(frozenset(each)) for each in lacks]
    return (
        labels.iloc[firsts]
        .reset_index(drop=True)
        .assign(
            supported=supported == sizes,
            modules=sizes,
            supported_modules=supported,
            lacks=pd.array([names for names, _ in texts], dtype=STR),
            needs=pd.array([needs for _, needs in texts], dtype=STR),
        )
    )


def _describe(offered: frozenset[str], unmet: frozenset[Requirement]) -> tuple[str | None, ...]:
    ordered = sorted(unmet)
    needs = dict.fromkeys(any_of(_missing(offered, each)) for each in ordered)
    return ", ".join(map(str, ordered)) or None, "; ".join(needs) or None
