"""Finding lines in one module's listing: those that hold a text, and those that name an id."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.literals import TEXT
from spvnb.ir.friendly import friendly_names
from spvnb.ir.uses import uses_frame
from spvnb.text.disassembler.layout import lay_out
from spvnb.text.disassembler.selection import Ordered
from spvnb.text.disassembler.spelling import spell_columns
from spvnb.text.disassembler.tokens import displayable
from spvnb.views.core.html import plural, printable
from spvnb.views.pages.listing import short


class Found(NamedTuple):
    positions: Ordered
    title: str = ""
    query: str = ""
    """What was typed, if this is a search."""
    id: int = 0
    """The id that the lines name, if that is what was sought."""


NOTHING = Found(np.empty(0, np.intp))


def search(batch: Batch, query: str) -> Found:
    """An id (`%name` or `%12`) finds its definition and uses, and other text ignores case."""
    text = printable(query.strip())
    if not text:
        return NOTHING
    if sought := _id_spelt(batch, text):
        definitions = np.flatnonzero(batch.scopes.result_id == sought)
        positions = np.union1d(definitions, _use_rows(batch, sought))
        title = f"{plural(len(positions), 'line')} with the id {_spelling(batch, sought)}"
        return Found(positions, title, query, sought)
    positions = np.flatnonzero(pc.match_substring(_lines(batch), text, ignore_case=True))
    return Found(positions, f"{plural(len(positions), 'line')} with “{short(text)}”", query)


def uses(batch: Batch, sought: int) -> Found:
    """The title counts operands, as `module.uses` does."""
    rows = _use_rows(batch, sought)
    positions = np.unique(rows)
    title = f"{plural(len(rows), 'use')} of {_spelling(batch, sought)}"
    if len(positions) < len(rows):
        title += f" in {plural(len(positions), 'line')}"
    return Found(positions, title, id=sought)


def _use_rows(batch: Batch, sought: int) -> NDArray[np.intp]:
    return uses_frame(batch, sought)["position"].to_numpy(np.intp)


def _spelling(batch: Batch, any_id: int) -> str:
    return short(f"%{friendly_names(batch).of(any_id)}")


def _id_spelt(batch: Batch, text: str) -> int:
    """0 if the text is no id. `find_id` would spend long on hints for each half-typed name."""
    if not text.startswith("%") or " " in text:
        return 0
    defining = batch.scopes.result_id[np.asarray(pc.starts_with(_lines(batch), f"{text} = "))]
    if len(defining):
        return int(defining[0])
    digits = text[1:]
    return int(digits) if digits.isdecimal() and len(digits) <= 10 and int(digits) < 1 << 32 else 0


@per_batch
def _lines(batch: Batch) -> pa.Array:
    """Each instruction as the listing spells it, but uncut and with no indent."""
    rows = np.arange(len(batch.opcodes))
    spelt = spell_columns(batch, rows, raw_ids=False)
    lines = lay_out(spelt, 0, np.zeros(len(rows), np.int32), colour=False)
    return pa.array(map(displayable, lines.strings()), TEXT)
