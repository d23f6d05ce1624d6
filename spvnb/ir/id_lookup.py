"""Finding an id of one module by what a user calls it. Every name is resolved here."""

from collections.abc import Iterator
from numbers import Integral

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spvnb.binary.batch import Batch
from spvnb.binary.literals import TEXT
from spvnb.ir.friendly import friendly_names
from spvnb.ir.names import demangled, external_names, full_names, names_at
from spvnb.support.arrays import Rows
from spvnb.support.errors import NotFoundError, SpirvError, did_you_mean

_LISTED = 8
_MAX_SUGGESTIONS = 20_000


def find_id(batch: Batch, wanted: int | str) -> int:
    """A defined id, from its number, its spelling in the listing ("%12", "%i_0") or its name."""
    return int(batch.scopes.result_id[find_definition(batch, wanted)])


def find_definition(batch: Batch, wanted: int | str) -> int:
    """The position of the instruction that defines what `find_id` finds."""
    rows = np.flatnonzero(batch.scopes.result_id)
    return int(rows[find_among(batch, rows, wanted, "id")])


def find_among(batch: Batch, rows: Rows, wanted: int | str, noun: str) -> int:
    """The place among these rows, each of which a message calls a `noun`, of the one wanted.

    A name is an `OpName`, else an entry point's or a linkage name, else one of these without
    glslang's mangling, else a spelling in the listing.
    """
    if isinstance(wanted, bool) or not isinstance(wanted, str | Integral):
        raise TypeError(f"{noun}s are given by their number or their name, not by {wanted!r}")
    ids, bare, known = batch.scopes.result_id[rows], str(wanted).removeprefix("%"), []
    if isinstance(wanted, str):
        sought = pa.scalar(bare.encode(errors="backslashreplace").decode(), TEXT)
        for named, names in _namings(batch, rows, only_spellings=bare != wanted):
            is_equal = np.asarray(pc.equal(names, sought).fill_null(False))
            found = np.flatnonzero(np.isin(rows, named[is_equal]))
            if len(set(ids[found].tolist())) > 1:
                cause = f"{len(found)} {noun}s are named {wanted!r}; choose one of "
                found = found[np.argsort(ids[found])]
                raise SpirvError(cause + _listed(batch, rows[found]), source=batch.names[0])
            if len(found):
                return int(found[0])
            known += names.filter(np.isin(named, rows)).drop_null()[:_MAX_SUGGESTIONS].to_pylist()
    is_number = not isinstance(wanted, str) or (bare.isdecimal() and len(bare) <= 10)
    if is_number and len(found := np.flatnonzero(ids == int(bare))):
        return int(found[0])
    if noun == "id":
        cause = f"nothing defines the id {bare}" if is_number else f"no id is named {wanted!r}"
    else:
        cause = f"no {noun} has the id {bare}" if is_number else f"no {noun} is named {wanted!r}"
    hint = "" if is_number else did_you_mean(bare, known[:_MAX_SUGGESTIONS])
    if isinstance(wanted, Integral) and len(found := np.flatnonzero(rows == wanted)):
        hint = f"; if you mean position {wanted}, its id is {ids[found[0]]}"
    if noun != "id" and not hint:
        hint = f"; the module has {_listed(batch, rows) or 'none'}"
    raise NotFoundError(cause + hint, source=batch.names[0])


def _namings(batch: Batch, rows: Rows, *, only_spellings: bool) -> Iterator[tuple[Rows, pa.Array]]:
    """Rows with their names, from the strongest claim to the weakest."""
    if not only_spellings:
        exact = [(rows, names_at(batch, rows)), *external_names(batch)]
        yield from exact
        named, names = zip(*exact, strict=True)
        yield np.concatenate(named), demangled(pa.concat_arrays(names))
    spellings = friendly_names(batch)
    yield rows, pa.array(map(spellings.of, batch.scopes.result_id[rows].tolist()), TEXT)


def _listed(batch: Batch, rows: Rows) -> str:
    """Each by a spelling that finds it, and by its name where that says more."""
    ids, names = batch.scopes.result_id[rows[:_LISTED]], full_names(batch, rows[:_LISTED])
    spellings = map(friendly_names(batch).of, ids.tolist())
    shown = [
        f"'%{spelling}'" + (f" ({name})" if name and not spelling.startswith(name) else "")
        for spelling, name in zip(spellings, names.to_pylist(), strict=True)
    ]
    return ", ".join(shown) + ", ..." * (len(rows) > _LISTED)
