"""Variables that an instruction names by their `Location`, and not by their id.

`OpTraceNV` names its ray payload so, and `OpExecuteCallableNV` its callable data. The rule goes by
the grammar's name for an operand, so it holds for every instruction that is given an integer where
a payload, callable data or hit object attributes belong.
"""

import re
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op, enumerant, grammar_at
from spvnb.grammar.opcodes import VARIABLES
from spvnb.ir.constants import fixed_naturals
from spvnb.ir.decorations import decorations_of
from spvnb.ir.types import result_type_rows
from spvnb.support.arrays import Rows, spans_of_length

_STORAGE_BY_OPERAND = {
    r"Payload ?(Id)?": ("RayPayloadKHR", "IncomingRayPayloadKHR"),
    r"Callable ?Data ?(Id)?": ("CallableDataKHR", "IncomingCallableDataKHR"),
    r"Hit ?Object ?Attributes?": ("HitObjectAttributeNV", "HitObjectAttributeEXT"),
}


class LocatedUses(NamedTuple):
    """Pairs of rows: an instruction, and a variable that it names by location."""

    instructions: NDArray[np.intp]
    variables: NDArray[np.intp]


@per_batch
def located_uses(batch: Batch) -> LocatedUses:
    """A location that is no plain constant, or fits no variable, may mean any of its kind."""
    pairs = [np.empty((2, 0), np.intp)]
    variables = batch.rows_of(*VARIABLES)
    storage = batch.word_at(variables, 3)
    for pattern, classes in _STORAGE_BY_OPERAND.items():
        of_kind = variables[np.isin(storage, [enumerant("StorageClass", name) for name in classes])]
        if len(of_kind) and len(operands := _integer_operands(batch, pattern)):
            pairs.append(_pair(batch, operands, of_kind))
    return LocatedUses(*np.concatenate(pairs, axis=1))


@cache
def _slots(headers: str | None, pattern: str) -> dict[int, int]:
    """By opcode, the place of the operand that has such a name."""
    return {
        opcode: slot
        for opcode, spec in grammar_at(headers).core.by_value.items()
        for slot, operand in enumerate(spec.operands)
        if operand.kind == "IdRef" and re.fullmatch(pattern, operand.name)
    }


def _integer_operands(batch: Batch, pattern: str) -> Rows:
    slots = _slots(batch.headers, pattern)
    rows = batch.rows_of(*slots)
    places = np.array([slots[opcode] for opcode in batch.opcodes[rows].tolist()], np.intp)
    operands = batch.operand_starts[rows] + places
    operands = operands[operands < batch.operand_starts[rows + 1]]
    held = result_type_rows(batch, batch.definitions[operands])
    integers: Rows = operands[batch.has_opcode(held, Op.TypeInt)]
    return integers


def _pair(batch: Batch, operands: Rows, variables: Rows) -> NDArray[np.intp]:
    users, values = batch.operand_rows[operands], batch.definitions[operands]
    wanted, locations = fixed_naturals(batch, values), decorations_of(batch, variables)
    wanted[wanted >> 32 > 0] = -1

    # A key holds the module above the location, which counts from 1 so that 0 can stand for none.
    keys = (batch.modules_at(variables).astype(np.int64) << 33) + locations.values("Location") + 1
    order = np.argsort(keys)
    keys, module_keys = keys[order], batch.modules_at(users).astype(np.int64) << 33
    first, end = np.searchsorted(keys, [module_keys + wanted + 1, module_keys + wanted + 2])
    unknown = (wanted < 0) | (first == end)
    whole_module = np.searchsorted(keys, [module_keys, module_keys + (1 << 33)])
    first, end = np.where(unknown, whole_module, [first, end])
    places, owners, _ = spans_of_length(first, end - first)
    return np.array([users[owners], variables[order[places]]], np.intp)
