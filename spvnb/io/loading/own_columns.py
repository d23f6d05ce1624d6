"""The columns that a user adds to `modules`."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from spvnb.io.loading.contents import Contents
from spvnb.io.loading.summary import NAME_COLUMN, labels_table
from spvnb.ir.tables import MODULE_COLUMNS
from spvnb.support.errors import SpirvError


def own_columns(modules: pd.DataFrame, columns: Mapping[str, Any]) -> pd.DataFrame:
    """The `Contents.extras` of `modules` once these columns are assigned."""
    for name in columns:
        if name in (NAME_COLUMN, *MODULE_COLUMNS):
            raise SpirvError(f"{name!r} is one of spvnb's own columns; choose another name")
    try:
        table = modules.assign(**columns)
    except ValueError as error:
        raise SpirvError(f"cannot assign to {len(modules):,} modules: {error}") from error
    return table.drop(columns=list(MODULE_COLUMNS)).reset_index(drop=True)


def joined_columns(
    contents: Contents, frame: "pd.DataFrame | pd.Series[Any]", on: str | None
) -> dict[str, Any]:
    """The frame's columns with a row for each module, matched by name or by the column `on`."""
    try:
        table, key = pd.DataFrame(frame), on or NAME_COLUMN
    except ValueError as error:
        raise TypeError("join takes a DataFrame or a Series, such as pd.read_csv gives") from error
    table = table.set_index(key) if key in table.columns else table
    if table.index.has_duplicates:
        repeated = table.index[table.index.duplicated()][0]
        raise SpirvError(f"cannot join: the frame has several rows for {repeated!r}")
    keys = labels_table(contents, [key])[key].astype(object)
    if len(table) and len(keys) and not keys.isin(table.index).any():
        cause = f"cannot join: no row matches a {key!r} such as {keys[0]!r}"
        raise SpirvError(f"{cause}; the frame needs that as a column, or as its index")
    return {str(name): rows.array for name, rows in table.reindex(keys).items()}
