"""What the walk that builds the value graph does at each row."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.analysis.values.ssa.arithmetic import extended_code
from spvnb.analysis.values.ssa.inlining import inlined
from spvnb.analysis.values.ssa.scalars import bit_widths, selections, shapes, value_types
from spvnb.analysis.values.variation import variation
from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.literals import typed_bits
from spvnb.grammar import Op
from spvnb.grammar.computing import is_commutative, is_componentwise
from spvnb.grammar.opcodes import (
    COMPOSITE_CONSTANTS,
    NUMBER_CONSTANTS,
    PLAIN_SCALAR_CONSTANTS,
    REPLICATED_CONSTANTS,
    SETTABLE_CONSTANTS,
    TRUE_CONSTANTS,
)
from spvnb.ir.debug import is_debug, is_non_semantic
from spvnb.ir.decorations import decorated
from spvnb.ir.folding import Folder, number_bits, type_format
from spvnb.ir.operations import by_operation, operations_that
from spvnb.ir.types import types
from spvnb.support.arrays import Indices, Mask, lookup

(
    SKIP,
    LITERAL,
    UNDEF,
    VARIABLE,
    PARAMETER,
    COPY,  # the scalars of its operand, from `offsets` on
    CONSTRUCT,
    REPLICATE,
    INSERT,
    SHUFFLE,
    TRANSPOSE,
    MERGED,  # an `OpPhi` or an inlined call
    LOAD,
    STORE,
    COPY_MEMORY,
    EXTRACT_DYNAMIC,
    INSERT_DYNAMIC,
    SELECT,
    COMPONENTWISE,
    GENERAL,
    CHOOSE_BLOCK,
) = range(21)

_BY_OPCODE = {
    SKIP: (
        *(Op.Nop, Op.Label, Op.Branch, Op.SelectionMerge, Op.LoopMerge, Op.Return, Op.Unreachable),
        *(Op.Function, Op.FunctionEnd, Op.LifetimeStart, Op.LifetimeStop, Op.AssumeTrueKHR),
    ),
    LITERAL: (*PLAIN_SCALAR_CONSTANTS, Op.ConstantNull),
    UNDEF: (Op.Undef,),
    VARIABLE: (Op.Variable,),
    PARAMETER: (Op.FunctionParameter,),
    COPY: (Op.CopyObject, Op.CopyLogical, Op.CompositeExtract, Op.ExpectKHR),
    CONSTRUCT: (*COMPOSITE_CONSTANTS, Op.CompositeConstruct),
    REPLICATE: (*REPLICATED_CONSTANTS, Op.CompositeConstructReplicateEXT),
    INSERT: (Op.CompositeInsert,),
    SHUFFLE: (Op.VectorShuffle,),
    TRANSPOSE: (Op.Transpose,),
    MERGED: (Op.Phi,),
    LOAD: (Op.Load,),
    STORE: (Op.Store,),
    COPY_MEMORY: (Op.CopyMemory,),
    EXTRACT_DYNAMIC: (Op.VectorExtractDynamic,),
    INSERT_DYNAMIC: (Op.VectorInsertDynamic,),
    SELECT: (Op.Select,),
    CHOOSE_BLOCK: (Op.BranchConditional, Op.Switch),
}


class Plan(NamedTuple):
    """By row."""

    actions: NDArray[np.uint8]
    counts: Indices
    """How many scalars its result has."""
    bit_widths: Indices
    """Has one more entry, for row -1."""
    details: NDArray[np.int64]
    """A literal's bits, the first scalar that is extracted or inserted, or a matrix's columns."""
    codes: Indices
    """The opcode, or what `fold` takes in its place."""
    is_commutative: Mask
    is_pure: Mask
    is_effect: Mask
    is_non_uniform: Mask


@per_batch
def plan(batch: Batch) -> Plan:
    """A specialization constant is a `GENERAL` instruction without operands."""
    shape, own_types, selected = shapes(batch), value_types(batch), selections(batch)[0]
    counts, widths = lookup(shape.counts, own_types[:-1], 1), bit_widths(batch)
    counts *= batch.scopes.type_id != 0
    by_opcode = np.full(1 << 16, GENERAL, np.uint8)
    for action, opcodes in _BY_OPCODE.items():
        by_opcode[list(opcodes)] = action
    actions = by_opcode.take(batch.opcodes)
    actions[(actions == GENERAL) & operations_that(batch, is_componentwise)] = COMPONENTWISE
    actions[inlined(batch).call_rows] = MERGED

    casts = batch.rows_of(Op.Bitcast)
    keeps_width = (widths[casts] == widths[batch.definition_at(casts, 2)]) & (widths[casts] > 0)
    actions[casts[keeps_width]] = COPY
    building = np.flatnonzero((actions >= CONSTRUCT) & (actions <= TRANSPOSE))
    actions[building[~lookup(shape.is_split, own_types[building], False)]] = GENERAL
    actions[selected.in_lump] = GENERAL
    varying = variation(batch)
    is_noted = is_debug(batch) | (is_non_semantic(batch) & ~varying.is_effect)
    actions[is_noted | ((batch.scopes.block == 0) & (counts == 0))] = SKIP

    details, numeric = selected.offsets.astype(np.int64), batch.rows_of(*NUMBER_CONSTANTS)
    details[numeric] = typed_bits(batch, batch.operand_starts[numeric] + 2)[1].view(np.int64)
    details[batch.rows_of(*TRUE_CONSTANTS)] = 1
    actions[numeric[widths[numeric] > 64]] = GENERAL
    matrices = batch.rows_of(Op.Transpose)
    details[matrices] = np.maximum(lookup(types(batch).lengths, own_types[matrices]), 1)
    is_non_uniform = decorated(batch, "NonUniform")
    codes = np.maximum(by_operation(batch, extended_code, np.int32), batch.opcodes)
    flags = (
        operations_that(batch, is_commutative),
        varying.is_pure,
        varying.is_effect,
        is_non_uniform,
    )
    return Plan(actions, counts, widths, details, codes, *flags)


def with_defaults(batch: Batch) -> Plan:
    """Scalar specialization constants are literals, as they are to a driver."""
    made, folder = plan(batch), Folder(batch)
    actions, details = made.actions.copy(), made.details.copy()
    settable = batch.rows_of(*SETTABLE_CONSTANTS)
    actions[settable[made.bit_widths[settable] <= 64]] = LITERAL
    derived = batch.rows_of(Op.SpecConstantOp)
    derived = derived[made.bit_widths[derived] <= 64]
    for row, type_row in zip(
        derived.tolist(), batch.definition_at(derived, 0).tolist(), strict=True
    ):
        if isinstance(value := folder.value(row), int):
            bits = (
                number_bits(type_format(batch, type_row), value)
                if made.bit_widths[row] > 1
                else int(value)
            )
            actions[row], details[row] = LITERAL, np.uint64(bits).view(np.int64)
    return made._replace(actions=actions, details=details)
