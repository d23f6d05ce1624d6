"""What a user means by a label for each module, in `groupby`, `unique`, `split` and `cluster=`."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd

from spvnb.api.base import Modules
from spvnb.binary.batch import Batch
from spvnb.binary.series import concat_frames
from spvnb.io.loading.summary import NAME_COLUMN, module_labels
from spvnb.ir.tables import MODULE_COLUMNS
from spvnb.support.arrays import Rows
from spvnb.support.errors import SpirvError
from spvnb.support.pandas_compat import STR

Grouping = str | Sequence[Any] | Mapping[str, Any] | pd.Series | Callable[[Any], Any]
_ALL = slice(None)


def groups(modules: Modules[Any], by: Grouping) -> dict[Hashable, list[int]]:
    """The indices of the modules with each label, or each tuple of several. Null is a label."""
    keys: Any = _keys(modules, by, _ALL)
    try:
        indices = pd.Series(np.arange(len(modules._names)))
        grouped = indices.groupby(keys, dropna=False, observed=True)
        return {key: rows.tolist() for key, rows in grouped}
    except TypeError as error:
        raise SpirvError(f"cannot group by these labels: {error}") from error


def labels(modules: Modules[Any], by: Grouping, rows: Rows | slice = _ALL) -> pd.Series[Any]:
    """The label of each module, or tuple of several. Only the modules at `rows` need have one."""
    keys = _keys(modules, by, rows)
    if not isinstance(keys, list):
        return keys
    tuples = pd.Series(list(zip(*keys, strict=True)), dtype=object)
    return tuples.where(pd.concat(keys, axis=1).notna().all(axis=1))


def _keys(
    modules: Modules[Any], by: Any, rows: Rows | slice
) -> pd.Series[Any] | list[pd.Series[Any]]:
    if pd.api.types.is_list_like(by) and not isinstance(by, pd.Series | pd.DataFrame | Mapping):
        by = list(cast("Iterable[Any]", by))
    if isinstance(by, list) and by and not _are_labels(modules, by):
        return [_key(modules, each, rows).reset_index(drop=True) for each in by]
    return _key(modules, by, rows).reset_index(drop=True)


def _are_labels(modules: Modules[Any], values: Sequence[Any]) -> bool:
    """Is this a label for each module, and not a list of groupings?"""
    if not all(map(pd.api.types.is_scalar, values)):
        return False
    if len(values) != len(modules._names):
        return not isinstance(values[0], str)
    columns = (NAME_COLUMN, "bytes", "fingerprint", *MODULE_COLUMNS, *modules._own_columns)
    return values[0] not in columns


def _key(modules: Modules[Any], by: Any, rows: Rows | slice) -> pd.Series[Any]:
    if isinstance(by, str):
        name = "sha256" if by == "bytes" and by not in modules._own_columns else by
        build = partial(modules._reduce, partial(_column, name), concat_frames)
        return modules._frame(f"column {name}", build)[name].iloc[rows]
    if callable(by):
        return _key(modules, _applied(modules, by), rows)
    if not pd.api.types.is_list_like(by) or getattr(by, "ndim", 1) != 1:
        kinds = "a column of modules, 'fingerprint', a Series by name or a function"
        raise SpirvError(f"modules are labelled by {kinds}, not by {type(by).__name__}")
    given, names = pd.Series(dict(by) if isinstance(by, Mapping) else by), modules._names
    if given.index.dtype.kind in "iu":
        if len(given) != len(names):
            raise SpirvError(f"there are {len(given):,} values for {len(names):,} modules")
        return given.iloc[rows]
    for name in given.index[given.index.duplicated()][:1]:
        raise SpirvError(f"there are several values for {name!r}")
    places = given.index.get_indexer(names := names[rows])
    if len(missing := names[places < 0]):
        count = f"{len(missing):,} of {len(names):,} modules"
        raise SpirvError(f"there is no value for {count}, such as {missing[0]!r}")
    return given.iloc[places]


def _column(name: str, batch: Batch, extras: pd.DataFrame) -> pd.DataFrame:
    batch = batch.lent()
    if name == "fingerprint" and name not in extras:
        from spvnb.transform.fingerprint import fingerprints

        return pd.DataFrame({name: pd.array(fingerprints(batch), dtype=STR)})
    return module_labels(batch, extras, [name])


def _applied(modules: Any, function: Callable[[Any], Any]) -> Any:
    """`select` gives a function the table, `map` gives it modules, and pandas gives it names."""
    names = modules._names
    attempts: dict[str, Callable[[], Any]] = {
        "the table modules": lambda: function(modules.modules),
        "each Module": lambda: modules.map(function),
        "each name": lambda: pd.Series(list(map(function, names)), names),
    }
    faults, nulls = [], None
    for given, attempt in attempts.items():
        try:
            found = attempt()
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            faults.append(f"given {given}, it raised {error!r}")
            continue
        if not isinstance(found, pd.Series | pd.Index | np.ndarray | list | Mapping):
            faults.append(f"given {given}, it gave a {type(found).__name__}")
        elif len(found) < len(names):
            # `lambda module: module.generator[:3]` takes the table too, and gives three rows.
            faults.append(f"given {given}, it labelled {len(found):,} of {len(names):,} modules")
        elif isinstance(found, pd.Series) and found.isna().all():
            nulls = found  # The `get` of a dict by name gives None for each Module.
        else:
            return found
    if nulls is not None:
        return nulls
    raise SpirvError(f"the function gives no label for each module: {'; '.join(faults)}")
