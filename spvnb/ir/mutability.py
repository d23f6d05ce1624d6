"""Whether source code could assign to a result, and whether its value may change.

These are SPIRV-Cross' rules for `expression_is_lvalue` and `is_immutable`.
"""

import numpy as np

from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.grammar.enumerants import Storage
from spvnb.grammar.opcodes import IMAGE_AND_SAMPLER_TYPES, POINTER_TYPES
from spvnb.ir.types import below_arrays, pointee_types, result_type_rows
from spvnb.support.arrays import Mask, Rows


def is_assignable(batch: Batch, rows: Rows) -> Mask:
    """Anything is but images and samplers, arrays of them, and pointers to those."""
    pointees = pointee_types(batch, rows)
    held = below_arrays(batch, np.where(pointees < 0, result_type_rows(batch, rows), pointees))
    return ~batch.has_opcode(held, *IMAGE_AND_SAMPLER_TYPES)


def is_immutable(batch: Batch, rows: Rows) -> Mask:
    """A value is. A pointer or a parameter only if it is UniformConstant or not assignable."""
    result_types = result_type_rows(batch, rows)
    may_change = batch.has_opcode(result_types, *POINTER_TYPES)
    may_change[may_change] = batch.word_at(result_types[may_change], 2) != Storage.UniformConstant
    may_change &= ~batch.has_opcode(rows, Op.Phi, Op.ConstantNull, Op.Undef)
    by_value = ~batch.has_opcode(result_types, *POINTER_TYPES)
    may_change |= by_value & batch.has_opcode(rows, Op.FunctionParameter)
    return ~(may_change & is_assignable(batch, rows))
