"""Names for instructions that stay valid while other code is edited, as spirv-fuzz has them.

Only an instruction inside a block has one, and a search never leaves the block of its base.
"""

import json
import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from spvnb.analysis.control import cfg
from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.literals import TEXT
from spvnb.binary.series import id_column, key_columns, opcode_column
from spvnb.grammar import current_headers, grammar_at
from spvnb.ir.positions import find_instruction
from spvnb.support import formats
from spvnb.support.arrays import Indices, Rows, Words
from spvnb.support.errors import NotFoundError, SpirvError, did_you_mean
from spvnb.support.files import StrPath
from spvnb.support.pandas_compat import STR

_JSON_FIELDS = {
    "baseInstructionResultId": "base_instruction_result_id",
    "targetInstructionOpcode": "target_instruction_opcode",
    "numOpcodesToIgnore": "num_opcodes_to_ignore",
}


@dataclass(frozen=True)
class InstructionDescriptor:
    """A name for an instruction that stays valid while other code is edited, as in spirv-fuzz.

    It names the instruction by a result id near it, and `str()` gives the form `%12/OpStore/0`.
    `module.locate` makes one from a position, and `module.find` gives the position back. Only an
    instruction inside a block has one.

    Parameters
    ----------
    base_id : int
        The nearest result id at or before the instruction in its block.
    opcode : str
        The name of the instruction's opcode, such as "OpStore".
    skip : int, default 0
        How many instructions with that opcode lie from the base up to it.

    Examples
    --------
    >>> module = spvnb.examples()["teaching/for.frag.spv"]
    >>> position = int(module.search("OpStore").position[1])
    >>> descriptor = module.locate(position)
    >>> str(descriptor), module.find(descriptor) == position
    ('%13/OpStore/1', True)
    """

    base_id: int
    opcode: str
    skip: int = 0

    def __post_init__(self) -> None:
        for name in ("base_id", "skip"):  # NumPy's integers, from a table, become Python's
            number = operator.index(getattr(self, name))
            if not 0 <= number < 1 << 32:
                raise SpirvError(f"a descriptor's {name} must fit 32 unsigned bits, not {number}")
            object.__setattr__(self, name, number)
        if not isinstance(self.opcode, str):
            raise TypeError(f"an opcode is given by name, such as 'OpStore', not {self.opcode!r}")

    def __str__(self) -> str:
        return f"%{self.base_id}/{self.opcode}/{self.skip}"

    def save(self, path: StrPath, *, format: str | None = None) -> None:
        """Write the descriptor to a file: as JSON, or as a page of what a notebook shows.

        Parameters
        ----------
        path : str or os.PathLike
            The file. A name in `.json` gets `to_json()`, and one in `.html` the page.
        format : {"json", "html"}, optional
            Overrules the suffix.

        Examples
        --------
        >>> spvnb.InstructionDescriptor(12, "OpStore").save("place.json")
        """
        head = '<meta charset="utf-8"><meta name="color-scheme" content="light dark">'
        page = f"<!DOCTYPE html>{head}<title>{escape(str(self))}</title>{self._repr_html_()}\n"
        formats.save(path, format, {"html": lambda: page, "json": self.to_json}, "a descriptor")

    def _repr_html_(self) -> str:
        opcode, base = escape(self.opcode), f"<code>%{self.base_id}</code>"
        skipping = f", after skipping {self.skip}" if self.skip else ""
        return (
            f"<div><code>{escape(str(self))}</code>: the first <code>{opcode}</code> from {base} "
            f"on in its block{skipping}</div>"
        )

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read a descriptor from the text that `str()` gives.

        Parameters
        ----------
        text : str
            Such as "%12/OpStore/0", or a value of a table's column `descriptor`.

        Returns
        -------
        InstructionDescriptor
            The descriptor whose `str()` this is.

        Examples
        --------
        >>> spvnb.InstructionDescriptor.parse("%12/OpStore/1")
        InstructionDescriptor(base_id=12, opcode='OpStore', skip=1)
        """
        match = re.fullmatch(r"%(\d{1,10})/([\w()]+)/(\d{1,10})", text.strip())
        if not match:
            raise SpirvError(f"{text!r} is not a descriptor, which looks like '%12/OpStore/0'")
        return cls(int(match[1]), match[2], int(match[3]))

    def to_json(self) -> str:
        """Spell the descriptor as spirv-fuzz does in a list of transformations.

        Returns
        -------
        str
            A JSON object, with the opcode as a number.

        Examples
        --------
        >>> print(spvnb.InstructionDescriptor(12, "OpStore").to_json())
        {"baseInstructionResultId": 12, "targetInstructionOpcode": 62, "numOpcodesToIgnore": 0}
        """
        numbers = (self.base_id, _opcode_number(self.opcode, current_headers()), self.skip)
        return json.dumps(dict(zip(_JSON_FIELDS, numbers, strict=True)))

    @classmethod
    def from_json(cls, data: str | bytes | Mapping[str, Any]) -> Self:
        """Read a descriptor from spirv-fuzz's JSON.

        Parameters
        ----------
        data : str, bytes or dict
            The JSON object, as text or parsed. As in protobuf, an absent field is 0.

        Returns
        -------
        InstructionDescriptor
            The descriptor, with its opcode by name.

        Raises
        ------
        SpirvError
            If it is no JSON object, has a field that is unknown or no whole number, or has no base.

        Examples
        --------
        >>> fields = {"baseInstructionResultId": 12, "targetInstructionOpcode": 62}
        >>> spvnb.InstructionDescriptor.from_json(fields)
        InstructionDescriptor(base_id=12, opcode='OpStore', skip=0)
        """
        try:
            fields = json.loads(data) if isinstance(data, str | bytes) else data
        except ValueError as error:
            raise SpirvError(f"a descriptor is not JSON: {error}") from None
        if not isinstance(fields, Mapping):
            raise SpirvError(f"a descriptor must be a JSON object, not {type(fields).__name__}")
        for key, value in fields.items():
            if key not in (*_JSON_FIELDS, *_JSON_FIELDS.values()):
                hint = did_you_mean(str(key), _JSON_FIELDS)
                raise SpirvError(f"a descriptor has no field {key!r}{hint}")
            if not re.fullmatch(r"\d{1,10}", str(value)):
                raise SpirvError(f"a descriptor's {key} must be a whole number, not {value!r}")
        base_id, opcode, skip = (
            int(fields.get(key, fields.get(alias, 0))) for key, alias in _JSON_FIELDS.items()
        )
        if not base_id:
            raise SpirvError("a descriptor needs a baseInstructionResultId")
        return cls(base_id, grammar_at(current_headers()).opcode_name(opcode), skip)


def _opcode_number(name: str, headers: str | None) -> int:
    known = grammar_at(headers).core.by_name
    if name in known:
        return known[name].value
    if match := re.fullmatch(r"OpUnknown\((\d{1,10})\)", name):
        return int(match[1])
    raise NotFoundError(f"there is no opcode {name!r}{did_you_mean(name, known)}")


class Descriptors(NamedTuple):
    """By row. The opcode is the row's own."""

    base_ids: Words
    """0 outside blocks."""
    skips: Indices


@per_batch
def descriptors(batch: Batch) -> Descriptors:
    results, in_block = batch.scopes.result_id, batch.scopes.block != 0
    bases = np.maximum.accumulate(np.where(results != 0, np.arange(len(results)), 0))
    rows = np.flatnonzero(in_block & (results == 0))
    keys = bases[rows] << 16 | batch.opcodes[rows]
    order = np.argsort(keys, kind="stable")
    counting = np.arange(len(rows))
    firsts = np.maximum.accumulate(np.where(np.diff(keys[order], prepend=-1) != 0, counting, 0))
    skips = np.zeros(len(results), np.int32)
    skips[rows[order]] = counting - firsts
    return Descriptors(results[bases] * in_block, skips)


def descriptor_column(batch: Batch, rows: Rows) -> Any:
    """The descriptors of any rows as a column of text, which `find` takes; null outside blocks."""
    base_ids, skips = (column[rows] for column in descriptors(batch))
    opcodes = opcode_column(batch, batch.opcodes[rows])
    names = pa.array([f"/{name}/" for name in opcodes.categories], TEXT).take(opcodes.codes)
    parts = pa.array(base_ids, mask=base_ids == 0).cast(TEXT), names, pa.array(skips).cast(TEXT)
    texts = pc.binary_join_element_wise(pa.scalar("%", TEXT), *parts, pa.scalar("", TEXT))
    return pd.array(texts, dtype=STR)


def descriptors_frame(batch: Batch) -> pd.DataFrame:
    rows, (base_ids, skips) = np.arange(len(batch.opcodes)), descriptors(batch)
    columns = {
        "base_id": id_column(base_ids.copy()),
        "opcode": opcode_column(batch, batch.opcodes),
        "skip": pd.arrays.IntegerArray(skips.copy(), base_ids == 0),
        "descriptor": descriptor_column(batch, rows),
    }
    return pd.DataFrame(key_columns(batch, rows) | columns, copy=False)


def locate(batch: Batch, position: int | str) -> InstructionDescriptor:
    row, (base_ids, skips) = find_instruction(batch, position), descriptors(batch)
    name = batch.grammar.opcode_name(int(batch.opcodes[row]))
    if not base_ids[row]:
        cause = f"the {name} at position {row} is outside every block, so it has no descriptor"
        raise SpirvError(cause, source=batch.names[0], offset=int(batch.offsets[row]))
    return InstructionDescriptor(base_ids[row], name, skips[row])


def find(batch: Batch, descriptor: InstructionDescriptor) -> int | None:
    """The position in one module. Other results may have come between the base and it."""
    opcode, blocks = _opcode_number(descriptor.opcode, batch.headers), cfg.blocks(batch)
    bases = np.flatnonzero(batch.scopes.result_id == descriptor.base_id)[:1]
    if not descriptor.base_id or not len(bases) or (block := blocks.at(bases)[0]) < 0:
        return None
    matches = np.flatnonzero(batch.opcodes[bases[0] : blocks.end_rows[block] + 1] == opcode)
    return int(bases[0] + matches[descriptor.skip]) if descriptor.skip < len(matches) else None
