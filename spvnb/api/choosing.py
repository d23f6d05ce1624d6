"""Which modules a user means in `Corpus.select` and `Scan.load`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from fnmatch import translate
from functools import cache
from typing import Any

import pandas as pd

from spvnb.api.module import Module
from spvnb.io.loading.selecting import selected_names
from spvnb.io.loading.summary import NAME_COLUMN
from spvnb.support.errors import NotFoundError, SpirvError

Selection = str | int | slice | Module | Iterable[Any] | Callable[[pd.DataFrame], Any]

_WILDCARD = re.compile(r"[*?[]")


def chosen_names(which: Any, names: list[str] | pd.Index[str]) -> list[str]:
    """Of any `Selection` but a function. A plain name is not checked."""
    if hasattr(which, "npartitions"):  # A scan's table, or a column of it, is still to be computed.
        is_table = which.ndim == 2 and NAME_COLUMN in which.columns
        which = (which[NAME_COLUMN].drop_duplicates() if is_table else which).compute()
    if isinstance(which, slice):
        return _at(which, names)
    if isinstance(which, pd.DataFrame | pd.Series):
        return selected_names(_naming_part(which, names), names)
    items = list(which) if pd.api.types.is_list_like(which) else [which]
    if items and all(map(pd.api.types.is_bool, items)):
        return selected_names(items, names)
    known, chosen = cache(lambda: set(names)), list[str]()
    for item in items:
        if isinstance(item, Module):
            chosen.append(item.name)
        elif pd.api.types.is_integer(item):
            chosen += _at(item, names)
        elif not isinstance(item, str):
            kinds = "names, globs, places, a mask, a table or a function"
            raise SpirvError(f"modules are chosen by {kinds}, not by {type(item).__name__}")
        elif not _WILDCARD.search(item) or item in known():
            chosen.append(item)
        else:
            chosen += _matching(item, names)
    return list(dict.fromkeys(chosen))


def _at(place: Any, names: list[str] | pd.Index[str]) -> list[str]:
    try:
        found = range(len(names))[place]
    except IndexError:
        raise NotFoundError(f"there is no module {place} among {len(names):,}") from None
    except (TypeError, ValueError) as error:
        raise SpirvError(f"cannot take {place!r} of the modules: {error}") from None
    return [names[index] for index in (found if isinstance(found, range) else [found])]


def _naming_part(table: Any, names: list[str] | pd.Index[str]) -> pd.Series[Any]:
    """The mask, or the column or index that holds the names of modules."""
    if isinstance(table, pd.Series):
        if pd.api.types.is_bool_dtype(table) or table.empty or table.isin(names).any():
            return table
    elif NAME_COLUMN in table.columns:
        return pd.Series(table[NAME_COLUMN].dropna())
    if NAME_COLUMN in table.index.names:
        return pd.Series(table.index.get_level_values(NAME_COLUMN))
    if table.index.isin(names).all():
        return pd.Series(table.index)
    if isinstance(table, pd.Series) and not pd.api.types.is_numeric_dtype(table):
        return table  # so that the error names the value that is no module's
    raise SpirvError(f"this {type(table).__name__} has no column or index {NAME_COLUMN!r}")


def _matching(glob: str, names: Iterable[str]) -> list[str]:
    """A star passes slashes too, so that `*.frag.spv` looks in every folder."""
    # As in a shell, "**/" may stand for no folder at all.
    pattern = re.compile(f"{translate(glob)}|{translate(glob.replace('**/', ''))}")
    if found := list(filter(pattern.match, names)):
        return found
    raise NotFoundError(f"no module has a name that matches {glob!r}")
