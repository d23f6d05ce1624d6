"""The `modules` table: columns read from the bytes, beside those that the source or user gave."""

from collections.abc import Sequence

import pandas as pd

from spvnb.binary.batch import Batch
from spvnb.binary.series import concat_frames
from spvnb.io.loading.contents import Contents
from spvnb.ir.tables import MODULE_COLUMNS, modules_frame
from spvnb.support.errors import NotFoundError, hint_at
from spvnb.support.pandas_compat import STR
from spvnb.support.parallel import map_threads

NAME_COLUMN = "module"
OWN_PREFIX = "modules."
"""Before the name of an own column, it tells that from a statistic's column of the same name."""


def modules_table(contents: Contents) -> pd.DataFrame:
    frame = concat_frames(map_threads(lambda batch: modules_frame(batch.lent()), contents.batches))
    frame = pd.concat([frame, contents.extras.reset_index(drop=True)], axis=1)
    return frame.set_axis(pd.Index(contents.names, dtype=STR, name=NAME_COLUMN))


def module_labels(batch: Batch, extras: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """Only these columns of `modules` (or `module`, the name), for one batch."""
    for name in extras.columns:
        if (prefixed := f"{OWN_PREFIX}{name}") in columns and prefixed not in extras:
            extras = extras.assign(**{prefixed: extras[name]})
    choices = [NAME_COLUMN, *MODULE_COLUMNS, *map(str, extras.columns)]
    for column in columns:
        if column not in choices:
            hint = hint_at(column, choices)
            raise NotFoundError(f"modules has no column {column!r}{hint}")
    frame = modules_frame(batch, [column for column in columns if column in MODULE_COLUMNS])
    if NAME_COLUMN in columns:
        frame[NAME_COLUMN] = pd.Categorical(pd.array(batch.names, dtype=STR))
    return pd.concat([frame, extras], axis=1)[list(columns)]


def labels_table(contents: Contents, columns: Sequence[str]) -> pd.DataFrame:
    """`module_labels` for every module, which is far cheaper than all of `modules`."""
    return concat_frames(
        map_threads(lambda part: module_labels(part[0].lent(), part[1], columns), contents.parts)
    )
