"""Where an instruction may stand: in which section, and where in its block."""

import numpy as np

from spvnb.analysis.control import cfg
from spvnb.analysis.validity.violations import Violations
from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.grammar.opcodes import EXTENDED, VARIABLES, constant_opcodes, type_opcodes
from spvnb.ir.debug import does_work
from spvnb.ir.logical_layout import NAMES, misplaced_positions, section_numbers

_AFTER_MERGE = {
    Op.SelectionMerge: (Op.BranchConditional, Op.Switch),
    Op.LoopMerge: (Op.Branch, Op.BranchConditional),
}
_AROUND_BLOCKS = (Op.Function, Op.FunctionParameter, Op.FunctionEnd, Op.Line, Op.NoLine)
_CODE = ("Arithmetic", "Composite", "Control-Flow", "Derivative", "Relational_and_Logical")


def sections(batch: Batch) -> Violations:
    name, numbers = batch.grammar.opcode_name, section_numbers(batch)
    for row in misplaced_positions(batch).tolist():
        section = NAMES[numbers[row]]
        yield row, f"{name(batch.opcodes[row])} stands too late: its section is '{section}'"
    in_function = batch.scopes.function != 0
    declares = batch.mask_of(*type_opcodes(batch.grammar), *constant_opcodes(batch.grammar))
    for row in np.flatnonzero(declares & in_function).tolist():
        yield row, f"{name(batch.opcodes[row])} belongs among the globals, not in a function"
    for row in np.flatnonzero(~in_function).tolist():
        opcode = int(batch.opcodes[row])
        if batch.grammar.opclass(opcode) in _CODE or opcode in (Op.Load, Op.Store, Op.Nop):
            yield row, f"{name(opcode)} belongs in a function"


def places_in_blocks(batch: Batch) -> Violations:
    name, opcodes, blocks = batch.grammar.opcode_name, batch.opcodes.tolist(), cfg.blocks(batch)
    rows = np.flatnonzero((batch.scopes.function != 0) & ~batch.mask_of(*_AROUND_BLOCKS))
    for row in rows[blocks.at(rows) < 0].tolist():
        cause = "a block starts with OpLabel, and ends at its branch or return"
        yield row, f"{name(opcodes[row])} is in no block: {cause}"

    is_remark = batch.mask_of(Op.Line, Op.NoLine) | (batch.mask_of(*EXTENDED) & ~does_work(batch))
    entries = cfg.functions(batch).entry_blocks.tolist()
    for block, (label, end) in enumerate(zip(blocks.rows, blocks.end_rows, strict=True)):
        opening, is_opening = VARIABLES if block in entries else (Op.Phi,), True
        for row in range(label + 1, end + 1):
            opcode = opcodes[row]
            is_opening &= opcode in opening or bool(is_remark[row])
            if opcode in VARIABLES and not is_opening:
                yield row, f"{name(opcode)} must stand at the very start of its function"
            elif opcode == Op.Phi and block in entries:
                yield row, "OpPhi cannot stand in a function's first block, which has no way in"
            elif opcode == Op.Phi and not is_opening:
                yield row, "OpPhi must stand at the start of its block, right after the label"
            elif opcode in _AFTER_MERGE and opcodes[row + 1] not in _AFTER_MERGE[opcode]:
                wanted = " or ".join(map(name, _AFTER_MERGE[opcode]))
                yield row, f"{name(opcode)} must stand right before its block's {wanted}"
