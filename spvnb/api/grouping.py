"""What a user means by a grouping of modules, for `groupby`, `unique` and `split` alike."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, Protocol, cast

import numpy as np
import pandas as pd

from spvnb.api.module import Module
from spvnb.io.loading.contents import Contents
from spvnb.io.loading.summary import labels_table
from spvnb.support.errors import SpirvError

Grouping = str | Sequence[Any] | Mapping[str, Any] | pd.Series | Callable[[Any], Any]


class _Corpus(Protocol):
    _contents: Contents

    @property
    def modules(self) -> pd.DataFrame: ...
    @property
    def fingerprints(self) -> pd.Series[str]: ...
    def map(self, function: Callable[[Module], Any]) -> pd.Series[Any]: ...


def groups(corpus: _Corpus, by: Grouping) -> dict[Hashable, list[int]]:
    """The indices of the modules with each label, or each tuple of several. Null is a label."""
    count = len(corpus._contents.names)
    keys: Any
    if pd.api.types.is_list_like(by) and not isinstance(by, pd.Series | pd.DataFrame | Mapping):
        by = list(cast("Iterable[Any]", by))
    if isinstance(by, list) and by and not _are_labels(corpus, by):
        keys = [_labels(corpus, each).reset_index(drop=True) for each in by]
    else:
        keys = _labels(corpus, by).reset_index(drop=True)
    try:
        grouped = pd.Series(np.arange(count)).groupby(keys, dropna=False, observed=True)
        return {key: rows.tolist() for key, rows in grouped}
    except TypeError as error:
        raise SpirvError(f"cannot group by these labels: {error}") from error


def _are_labels(corpus: _Corpus, values: Sequence[Any]) -> bool:
    """Is this a label for each module, and not a list of groupings?"""
    if not all(map(pd.api.types.is_scalar, values)):
        return False
    if len(values) != len(corpus._contents.names):
        return not isinstance(values[0], str)
    return values[0] not in ("module", "bytes", "fingerprint", *corpus.modules.columns)


def _labels(corpus: _Corpus, by: Any) -> pd.Series[Any]:
    """A label for each module, in order."""
    contents, names = corpus._contents, corpus._contents.names
    if isinstance(by, str):
        is_own = by in contents.extras
        if by == "fingerprint" and not is_own:
            return corpus.fingerprints
        column = "sha256" if by == "bytes" and not is_own else by
        return labels_table(contents, [column])[column]
    if callable(by):
        return _labels(corpus, _applied(corpus, by))
    if not pd.api.types.is_list_like(by) or getattr(by, "ndim", 1) != 1:
        kinds = "a column of modules, 'fingerprint', a Series by name or a function"
        raise SpirvError(f"modules are grouped by {kinds}, not by {type(by).__name__}")
    labels = pd.Series(dict(by) if isinstance(by, Mapping) else by)
    if labels.index.dtype.kind in "iu":
        if len(labels) != len(names):
            raise SpirvError(f"there are {len(labels):,} labels for {len(names):,} modules")
        return labels
    if labels.index.has_duplicates:
        repeated = labels.index[labels.index.duplicated()][0]
        raise SpirvError(f"there are several labels for {repeated!r}")
    if missing := sorted(set(names) - set(labels.index)):
        count = f"{len(missing):,} of {len(names):,} modules"
        raise SpirvError(f"there is no label for {count}, such as {missing[0]!r}")
    return labels.reindex(names)


def _applied(corpus: _Corpus, function: Callable[[Any], Any]) -> Any:
    """`select` gives a function the table, `map` gives it modules, and pandas gives it names."""
    names = corpus._contents.names
    attempts: dict[str, Callable[[], Any]] = {
        "the table modules": lambda: function(corpus.modules),
        "each Module": lambda: corpus.map(function),
        "each name": lambda: pd.Series(list(map(function, names)), names),
    }
    faults = []
    for given, attempt in attempts.items():
        try:
            labels = attempt()
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            faults.append(f"given {given}, it raised {error!r}")
            continue
        if isinstance(labels, pd.Series | pd.Index | np.ndarray | list | Mapping):
            return labels
        faults.append(f"given {given}, it gave a {type(labels).__name__}")
    raise SpirvError(f"the function gives no label for each module: {'; '.join(faults)}")
