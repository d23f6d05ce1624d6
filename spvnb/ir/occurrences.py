"""Where a batch uses a term of the grammar."""

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.batch import Batch
from spvnb.binary.literals import strings_at
from spvnb.grammar import Op
from spvnb.grammar.opcodes import EXTENDED
from spvnb.grammar.terms import EXTENSION, OPCODE, OPERAND_KIND, SET, Term, is_extended
from spvnb.ir.constants import fixed_naturals
from spvnb.support.arrays import Rows

KINDS_OF_CONSTANTS = {"IdScope": "Scope", "IdMemorySemantics": "MemorySemantics"}
"""Operands that give an enumerant through the id of a constant."""


def rows_using(batch: Batch, term: Term) -> Rows:
    kind, spec = term
    if kind == OPCODE:
        return batch.rows_of(spec.value)
    if kind in (EXTENSION, SET):
        rows = batch.rows_of(Op.Extension if kind == EXTENSION else Op.ExtInstImport)
        names = strings_at(batch, rows, 0 if kind == EXTENSION else 1).to_pylist()
        return rows[np.array([name == spec.name for name in names], np.bool_)]
    if is_extended(batch.grammar, term):
        rows = batch.rows_of(*EXTENDED)
        number = [each.name for each in batch.grammar.sets].index(kind)
        in_set = rows[np.flatnonzero(batch.contexts[rows] == number)]
        return in_set[np.flatnonzero(batch.word_at(in_set, 4) == spec.value)]
    operands, words = _enumerants(batch, spec.name if kind == OPERAND_KIND else kind)
    if kind != OPERAND_KIND:
        is_bit = batch.grammar.kinds[kind].category == "BitEnum" and spec.value
        operands = operands[(words & spec.value if is_bit else words) == spec.value]
    return batch.operand_rows[operands]


def _enumerants(batch: Batch, kind: str) -> tuple[NDArray[np.intp], NDArray[np.uint32]]:
    """The operands of a kind, and their values."""
    if f"Id{kind}" not in KINDS_OF_CONSTANTS:
        operands = batch.operands_of(batch.machine.roles_of_kind(kind))
        return operands, batch.operand_words(operands)
    operands = batch.operands_of(batch.machine.roles_of_kind(f"Id{kind}"))
    values = fixed_naturals(batch, batch.definitions[operands])
    return operands[values >= 0], values[values >= 0].astype(np.uint32)
