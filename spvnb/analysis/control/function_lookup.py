"""What functions are called, and finding a function or a block by what a user calls it."""

from numbers import Integral

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spvnb.analysis.control import cfg
from spvnb.analysis.control.calls import entry_points
from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.literals import strings_at
from spvnb.grammar import Op, enumerant
from spvnb.ir.friendly import friendly_names
from spvnb.ir.names import RowTexts, result_names
from spvnb.support.arrays import place_in
from spvnb.support.errors import NotFoundError, SpirvError, did_you_mean

_LISTED = 8


@per_batch
def full_names(batch: Batch) -> pa.Array:
    """By function: its `OpName`, else its entry point's name, else its linkage name, else null."""
    functions, entries = cfg.functions(batch), entry_points(batch)
    links = batch.rows_of(Op.Decorate)
    links = links[batch.word_at(links, 2) == enumerant("Decoration", "LinkageAttributes")]
    linked = place_in(functions.rows, batch.definition_at(links, 0))
    names = result_names(batch).at(functions.rows)
    for rows, named in ((entries.rows, entries.functions), (links, linked)):
        codes = np.full(len(functions.rows) + 1, -1, np.int32)
        codes[named[::-1]] = np.arange(len(rows))[::-1]
        names = pc.coalesce(names, RowTexts(codes[:-1], strings_at(batch, rows, 2)).at(slice(None)))
    return names


@per_batch
def function_names(batch: Batch) -> pa.Array:
    """By function: its full name without glslang's mangling, so `shade` for `shade(vf3;`."""
    return pc.replace_substring_regex(full_names(batch), r"(?s)^([^(]+)\(.*", r"\1")


def find_function(batch: Batch, wanted: int | str | None = None) -> int:
    """The number of a function of one module, by id (12 or "%12") or by any of its names.

    An exact `OpName` goes before an entry point's name, and that before a plain name. None is the
    first entry point or, in a library, the first function that has blocks.
    """
    functions, entries = cfg.functions(batch), entry_points(batch)
    entered = entries.functions[entries.functions >= 0].tolist()
    if wanted is None:
        choices = [*entered, *np.flatnonzero(functions.has_body), *range(len(functions.ids))]
        if not choices:
            raise NotFoundError("the module has no functions", source=batch.names[0])
        return int(choices[0])
    full = full_names(batch).to_pylist()
    entry_names = strings_at(batch, entries.rows[entries.functions >= 0], 2).to_pylist()
    namings = [
        list(enumerate(result_names(batch).at(functions.rows).to_pylist())),
        list(zip(entered, entry_names, strict=True)),
        [*enumerate(function_names(batch).to_pylist()), *enumerate(full)],
    ]
    return _find(batch, "function", wanted, functions.ids.tolist(), full, namings)


def find_block(batch: Batch, wanted: int | str) -> int:
    """The number of a block of one module, by its label's id (12 or "%12") or `OpName`."""
    blocks = cfg.blocks(batch)
    if isinstance(wanted, Integral) and len(found := np.flatnonzero(blocks.ids == wanted)):
        return int(found[0])
    names = result_names(batch).at(blocks.rows).to_pylist()
    return _find(batch, "block", wanted, blocks.ids.tolist(), names, [list(enumerate(names))])


def _find(
    batch: Batch,
    noun: str,
    wanted: int | str,
    ids: list[int],
    labels: list[str | None],
    namings: list[list[tuple[int, str | None]]],
) -> int:
    def listed(numbers: list[int]) -> str:
        shown = [f"%{ids[n]} {labels[n] or ''}".rstrip() for n in numbers[:_LISTED]]
        return ", ".join(shown) + (", ..." if len(numbers) > _LISTED else "")

    if not isinstance(wanted, str | Integral):
        raise TypeError(f"a {noun} is given by its id or its name, not by {wanted!r}")
    if isinstance(wanted, str) and wanted.startswith("%") and not wanted[1:].isdecimal():
        spellings = friendly_names(batch)
        namings = [*namings, [(n, f"%{spellings.get(each, each)}") for n, each in enumerate(ids)]]
    for naming in namings:
        found = sorted({number for number, name in naming if name == wanted})
        if len(found) > 1:
            cause = f"{len(found)} {noun}s are named {wanted!r}; choose by id: {listed(found)}"
            raise SpirvError(cause, source=batch.names[0])
        if found:
            return found[0]
    digits = str(wanted).removeprefix("%")
    if digits in (spelt := [str(each) for each in ids]):
        return spelt.index(digits)
    cause = f"has the id {digits}" if digits.isdecimal() else f"is named {wanted!r}"
    hint = did_you_mean(str(wanted), {name for naming in namings for _, name in naming if name})
    hint = hint or f"; the module has {listed(list(range(len(ids)))) or 'none'}"
    raise NotFoundError(f"no {noun} {cause}{hint}", source=batch.names[0])
