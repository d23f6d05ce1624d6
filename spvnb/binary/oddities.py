"""What is odd about modules that decoded. The first case of each kind is told, with its place."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.batch import Batch
from spvnb.binary.distinct import distinct
from spvnb.binary.literals import strings_at
from spvnb.grammar import Op
from spvnb.grammar.machine import TYPED_NUMBER
from spvnb.grammar.model import UNKNOWN
from spvnb.support.arrays import Rows

_Finding = tuple[Rows, Callable[[int], str]]
"""Operands or instructions, in order, and how to describe one."""


def module_warnings(batch: Batch) -> list[list[str]]:
    notes: list[list[str]] = [[] for _ in batch.names]
    versions = batch.header_words[:, 1]
    for module in np.flatnonzero(versions & 0xFFFF00FF != 0x10000).tolist():
        notes[module].append(f"word 1: {versions[module]:#x} is not a SPIR-V 1.x version")
    findings = [(rows, rows, describe) for rows, describe in _odd_instructions(batch)]
    findings += [(at, batch.operand_rows[at], describe) for at, describe in _odd_operands(batch)]
    for items, rows, describe in findings:
        found = np.unique(batch.modules_at(rows), return_index=True, return_counts=True)
        for module, first, count in zip(*found, strict=True):
            offset = batch.offsets[rows[first]] - batch.word_starts[module]
            more = f" (and {count - 1} more)" if count > 1 else ""
            notes[module].append(f"word {offset}: {describe(int(items[first]))}{more}")
    for module in np.flatnonzero(batch.padding).tolist():
        end, padding = len(batch.module_words(module)), batch.padding[module]
        notes[module].append(
            f"word {end}: {padding} bytes of zero padding after the last instruction"
        )
    return notes


def _known_opcodes(batch: Batch) -> NDArray[np.bool_]:
    known = np.zeros(1 << 16, np.bool_)
    known[list(batch.grammar.core.by_value)] = True
    return known


def _odd_instructions(batch: Batch) -> Iterator[_Finding]:
    grammar = batch.grammar
    unknown = np.flatnonzero(~_known_opcodes(batch).take(batch.opcodes))
    yield unknown, lambda row: f"unknown opcode {batch.opcodes[row]}"

    imports = batch.rows_of(Op.ExtInstImport)
    names = dict(zip(imports.tolist(), strings_at(batch, imports, 1).to_pylist(), strict=True))
    strange = {name for name in set(names.values()) if grammar.find_set(name) is None}
    rows = np.array([row for row, name in names.items() if name in strange], np.intp)
    yield rows, lambda row: f"unknown extended set {names[row]!r}"

    enclosed = batch.rows_of(Op.Label, Op.FunctionEnd)
    stray = enclosed[batch.scopes.function[enclosed] == 0]
    yield stray, lambda row: f"{grammar.opcode_name(batch.opcodes[row])} is outside any function"


def _odd_operands(batch: Batch) -> Iterator[_Finding]:
    machine, rows, definitions = batch.machine, batch.operand_rows, batch.definitions

    def word(operand: int) -> int:
        return int(batch.words[batch.operand_offsets[operand]])

    def opcode(operand: int) -> str:
        return batch.grammar.opcode_name(batch.opcodes[rows[operand]])

    results = batch.operands_of(machine.is_result)
    modules = batch.row_modules.take(rows.take(results))
    beyond = batch.operand_words(results) >= batch.header_words[:, 3].take(modules)
    yield results[beyond], lambda at: f"id %{word(at)} is not below the header's bound"
    again = results[definitions.take(results) != rows.take(results)]
    yield again, lambda at: f"id %{word(at)} is defined more than once"
    uses = batch.operands_of(machine.is_use)
    yield uses[definitions.take(uses) < 0], lambda at: f"id %{word(at)} is undefined"

    extra = batch.operands_of(machine.roles_of_kind(UNKNOWN))
    extra = extra[
        _known_opcodes(batch)[batch.opcodes[rows[extra]]] & (batch.contexts[rows[extra]] >= 0)
    ]
    yield extra, lambda at: f"{opcode(at)} has words that the grammar does not explain"
    numbers = batch.operands_of(machine.roles_of_kind(TYPED_NUMBER))
    untyped = numbers[batch.contexts[rows[numbers]] == 0]
    yield untyped, lambda at: f"{opcode(at)} has a literal whose type is not a number type"

    def unknown_value(at: int) -> str:
        kind = batch.grammar.kinds[machine.role_kinds[batch.roles[at]]]
        known = all(name in kind.by_name or name == "None" for name in kind.names_in(word(at)))
        return "" if known else f"unknown {kind.name} {word(at)}"

    enums = batch.operands_of(machine.is_enum)
    codes, firsts = distinct(batch.roles[enums].astype(np.int64) << 32 | batch.operand_words(enums))
    is_unknown = np.array([bool(unknown_value(at)) for at in enums[firsts].tolist()], np.bool_)
    yield enums[is_unknown[codes]], unknown_value
