"""Which modules hold which features. It is sparse, as there may be more features than modules."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from spvnb.binary.batch import Batch
from spvnb.similarity.features import Part, Tally
from spvnb.stats.ordering import row_identity
from spvnb.support.arrays import Indices, indices


class Holdings(NamedTuple):
    """One entry per module and feature that it has, in the order of both."""

    names: list[str]
    labels: list[tuple[str, str]]
    """By feature: its group and its name, in the order of the groups and then of the names."""
    modules: Indices
    features: Indices
    counts: Indices


def spaced(*values: object) -> str:
    return " ".join(str(value) for value in values if value is not None)


def tally_rows(
    batch: Batch, table: pd.DataFrame, columns: Sequence[str], spell: Callable[..., str] = spaced
) -> Tally:
    """Each row as a feature of its `module`, which `spell` names from these columns' values."""
    features, firsts = row_identity([table[column].array for column in columns])
    examples = table[list(columns)].iloc[firsts].astype(object)
    labels = [spell(*row) for row in examples.where(examples.notna(), None).to_numpy()]
    owners = table["module"].astype("category").cat
    modules = pd.Index(batch.names).get_indexer(owners.categories)[owners.codes]
    return Tally(labels, indices(modules), features, np.ones(len(table), np.float32))


def gather(parts: Sequence[Part]) -> Holdings:
    """The result is the same however the modules were cut into parts."""
    labels = [
        (group, label)
        for group in parts[0].tallies
        for label in sorted({label for part in parts for label in part.tallies[group].labels})
    ]
    numbers = {label: number for number, label in enumerate(labels)}
    names: list[str] = []
    pieces = []
    for part in parts:
        keys, values = [], []
        for group, tally in part.tallies.items():
            features = indices([numbers[group, label] for label in tally.labels])[tally.features]
            keys.append(tally.modules.astype(np.int64) + len(names) << 32 | features)
            values.append(tally.values)
        cells, codes = np.unique(np.concatenate(keys), return_inverse=True)
        counts = np.bincount(codes, np.concatenate(values), len(cells))
        cells = cells[counts > 0]
        pieces.append(indices([cells >> 32, cells & 0xFFFFFFFF, counts[counts > 0]]))
        names += part.names
    return Holdings(names, labels, *np.concatenate(pieces, axis=1))
