"""Which memory can be reached under more than one name.

Storage buffers, storage images, atomic counters and a kernel's global memory may alias one another
unless they are Restrict. So may whatever is decorated Aliased, and a kernel's pointer parameters.
"""

from typing import NamedTuple

import numpy as np

from spvnb.analysis.memory.pointers import VARIABLES, origins, pointers
from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op, enumerant
from spvnb.ir.environment import in_kernel
from spvnb.support.arrays import Indices, Mask, Rows, chain_ends, indices, lookup, place_in, spans


def storage_classes(*names: str) -> tuple[int, ...]:
    return tuple(enumerant("StorageClass", name) for name in names)


GENERIC, UNIFORM = storage_classes("Generic", "Uniform")
DEVICE = storage_classes(
    "StorageBuffer",
    "PhysicalStorageBuffer",
    "AtomicCounter",
    "Image",
    "CrossWorkgroup",
    "DeviceOnlyINTEL",
    "HostOnlyINTEL",
)
READ_ONLY = storage_classes("UniformConstant", "Input", "PushConstant", "ShaderRecordBufferKHR")


class Memory(NamedTuple):
    """By entry of `Pointers`, taken as an origin."""

    is_device: Mask
    """Is it a storage buffer or image, or other memory that the application binds?"""
    is_restrict: Mask
    may_alias: Mask
    elements: Indices
    """The row of the type that it points to, below any arrays; -1 if that is not known."""


def decorated(batch: Batch, name: str, parameter: int | None = None) -> Mask:
    """For each row, and False for row -1: has it this decoration, directly or from a group?"""
    rows = batch.rows_of(Op.Decorate)
    rows = rows[batch.word_at(rows, 2) == enumerant("Decoration", name)]
    if parameter is not None:
        rows = rows[batch.word_at(rows, 3) == parameter]
    marks = np.zeros(len(batch.opcodes) + 1, np.bool_)
    marks[batch.definition_at(rows, 0)] = True
    marks[-1] = False
    groups = batch.rows_of(Op.GroupDecorate)
    groups = groups[marks[batch.definition_at(groups, 0)]]
    _, targets = spans(batch.operand_starts[groups] + 1, batch.operand_starts[groups + 1])
    marks[batch.definitions[targets]] = True
    marks[-1] = False
    return marks


def pointee_types(batch: Batch, entries: Rows) -> Indices:
    """The row of the type that each points to; for an image its own type. -1 if it is untyped."""
    every = pointers(batch)
    rows, types = every.rows[entries], every.types[entries]
    out = indices(np.where(every.is_image[entries], types, -1))
    typed = batch.opcodes[types] == Op.TypePointer
    out[typed] = batch.definition_at(types[typed], 2)
    has_data = batch.operand_starts[rows + 1] - batch.operand_starts[rows] > 3
    declared = (batch.opcodes[rows] == Op.UntypedVariableKHR) & has_data
    out[declared] = batch.definition_at(rows[declared], 3)
    return out


def _below_arrays(batch: Batch, types: Indices) -> Indices:
    arrays = batch.rows_of(Op.TypeArray, Op.TypeRuntimeArray)
    elements = batch.definition_at(arrays, 1)
    inner = place_in(arrays, elements)
    innermost = lookup(elements, chain_ends(np.where(inner < 0, np.arange(len(arrays)), inner)))
    places = place_in(arrays, types)
    return indices(np.where(places < 0, types, lookup(innermost, places)))


def _all_members_restrict(batch: Batch, structs: Indices) -> Mask:
    """glslang puts a block's `restrict` on each of its members."""
    rows = batch.rows_of(Op.MemberDecorate)
    rows = rows[batch.word_at(rows, 3) == enumerant("Decoration", "Restrict")]
    members = np.unique(
        batch.definition_at(rows, 0).astype(np.int64) << 32 | batch.word_at(rows, 2)
    )
    types, counts = np.unique(members[members >= 0] >> 32, return_counts=True)
    sizes = batch.operand_starts[types + 1] - batch.operand_starts[types] - 1
    return np.isin(structs, types[counts >= sizes])


def is_storage_image(batch: Batch, types: Indices) -> Mask:
    """For rows of types, or -1: can its texels be written?"""
    images = batch.rows_of(Op.TypeImage)
    writable = (batch.word_at(images, 7) != 1) & (
        batch.word_at(images, 3) != enumerant("Dim", "SubpassData")
    )
    return np.isin(types, np.append(images[writable], batch.rows_of(Op.TypeTensorARM)))


@per_batch
def memory(batch: Batch) -> Memory:
    every = pointers(batch)
    rows, opcodes = every.rows, batch.opcodes[every.rows]
    elements = _below_arrays(batch, pointee_types(batch, np.arange(len(rows))))
    is_variable = np.isin(opcodes, VARIABLES)
    is_parameter = opcodes == Op.FunctionParameter

    is_device = np.isin(every.storage, DEVICE) | is_storage_image(batch, elements)
    is_device |= (every.storage == UNIFORM) & (
        decorated(batch, "BufferBlock")[elements] | ~is_variable
    )
    no_alias = decorated(batch, "FuncParamAttr", enumerant("FunctionParameterAttribute", "NoAlias"))
    is_restrict = decorated(batch, "Restrict")[rows] | no_alias[rows]
    is_restrict |= is_variable & _all_members_restrict(batch, elements)

    is_loose = ~is_variable & (~is_parameter | in_kernel(batch, rows))
    may_alias = is_device | (is_loose & ~np.isin(every.storage, READ_ONLY))
    may_alias = (may_alias & ~is_restrict) | decorated(batch, "Aliased")[rows]
    return Memory(is_device, is_restrict, may_alias, elements)


def storage_of(batch: Batch, entries: Rows, found: Rows | None = None) -> Indices:
    """The storage class of these pointers. A Generic one has that of the origin `found` for it."""
    storage = pointers(batch).storage
    found = origins(batch).roots[entries] if found is None else found
    is_known = (storage[entries] == GENERIC) & (found >= 0)
    return indices(np.where(is_known, storage[found], storage[entries]))
