"""Which modules a user means by names, by a mask or by a column."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from typing import Any

import pandas as pd

from spvnb.io.loading.contents import Contents, LoadError, partial_errors
from spvnb.io.loading.summary import labels_table
from spvnb.support.errors import NotFoundError, SpirvError, did_you_mean


def selected_names(chosen: Iterable[Any], names: "list[str] | pd.Index[str]") -> list[str]:
    """A mask is a Series indexed by name, or a flag for each of `names`. Names are not checked."""
    if isinstance(chosen, str):
        return [chosen]
    values = chosen if isinstance(chosen, pd.Series) else pd.Series(list(chosen))
    if not pd.api.types.is_bool_dtype(values):
        return list(values.dropna().unique())  # A null in `pipelines.module` names no module.
    if values.index.dtype.kind in "iu" and values.index.is_unique:
        values = values.sort_index()  # The rows of a table keep their numbers when it is sorted.
    marked = values.fillna(False).to_numpy(bool)
    if values.index.dtype.kind not in "iu":
        return list(values.index[marked])
    if len(marked) != len(names):
        raise SpirvError(f"the mask has {len(marked):,} flags for {len(names):,} modules")
    return list(compress(names, marked))


def no_such_module(
    name: str, names: "list[str] | pd.Index[str]", errors: Iterable[LoadError]
) -> NotFoundError:
    for error in errors:
        if error.module == name:
            return NotFoundError(error.reason, source=name, offset=error.offset)
    return NotFoundError(f"no module is named {name!r}{_hint(str(name), names)}")


def _hint(name: str, names: "list[str] | pd.Index[str]") -> str:
    folder = f"{name.removesuffix('/')}/"
    if "*" in name:
        return f"; for a glob, use select({name!r})"
    if any(other.startswith(folder) for other in names):
        return f"; for the modules in that folder, use select({folder + '*'!r})"
    if ending := next((other for other in names if other.endswith(f"/{name}")), None):
        return f"; did you mean {ending!r}?"
    longer = next((other for other in names if name in other), None)
    return did_you_mean(name, names[:20_000]) or (f"; did you mean {longer!r}?" if longer else "")


def first_twins(contents: Contents) -> list[int]:
    """For each module, the index of the first that has its bytes."""
    firsts: dict[str, int] = {}
    digests = labels_table(contents, ["sha256"])["sha256"].tolist()
    return [firsts.setdefault(digest, index) for index, digest in enumerate(digests)]


def without_duplicates(contents: Contents) -> Contents:
    """The first of each binary, to which the pipelines of the others now lead."""
    twins, names = first_twins(contents), contents.names
    pipelines = contents.pipelines.renamed(names, [names[index] for index in twins])
    kept = contents.take(sorted(set(twins)))
    return replace(kept, errors=partial_errors(contents.errors), pipelines=pipelines)
