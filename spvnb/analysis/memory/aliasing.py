"""Which memory can be reached under more than one name.

Storage buffers, storage images, atomic counters and a kernel's global memory may alias one another
unless they are Restrict. So may whatever is decorated Aliased, and a kernel's pointer parameters.
"""

from typing import NamedTuple

import numpy as np

from spvnb.analysis.memory.pointers import origins, pointers
from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op, enumerant
from spvnb.grammar.enumerants import DEVICE_STORAGE, READ_ONLY_STORAGE, Dim, Storage
from spvnb.grammar.opcodes import VARIABLES
from spvnb.ir.decorations import decorated, decorations_of
from spvnb.ir.environment import in_kernel
from spvnb.ir.types import all_members_have, below_arrays, pointee_types
from spvnb.support.arrays import Indices, Mask, Rows, indices, lookup


class Memory(NamedTuple):
    """By entry of `Pointers`, taken as an origin."""

    is_device: Mask
    """Is it a storage buffer or image, or other memory that the application binds?"""
    is_restrict: Mask
    may_alias: Mask
    elements: Indices
    """The row of the type that it points to, below any arrays; -1 if that is not known."""


def is_storage_image(batch: Batch, types: Rows) -> Mask:
    """For rows of types, or -1: can its texels be written?"""
    images = batch.rows_of(Op.TypeImage)
    writable = (batch.word_at(images, 7) != 1) & (batch.word_at(images, 3) != Dim.SubpassData)
    mask = batch.mask_at(np.append(images[writable], batch.rows_of(Op.TypeTensorARM)))
    found: Mask = lookup(mask, types, False)
    return found


@per_batch
def held_types(batch: Batch) -> Indices:
    """By entry: the row of the type that it points to, or for a handle its own; else -1."""
    every = pointers(batch)
    return np.where(every.is_handle, every.types, pointee_types(batch, every.rows))


@per_batch
def memory(batch: Batch) -> Memory:
    every = pointers(batch)
    rows, decorations = every.rows, decorations_of(batch, every.rows)
    elements = below_arrays(batch, held_types(batch))
    is_variable = batch.has_opcode(rows, *VARIABLES)
    is_parameter = batch.has_opcode(rows, Op.FunctionParameter)

    is_device = np.isin(every.storage, DEVICE_STORAGE) | is_storage_image(batch, elements)
    is_buffer = lookup(decorated(batch, "BufferBlock"), elements, False)
    is_device |= (every.storage == Storage.Uniform) & (is_buffer | ~is_variable)
    no_alias = decorations.has("FuncParamAttr", enumerant("FunctionParameterAttribute", "NoAlias"))
    is_restrict = decorations.has("Restrict") | no_alias
    is_restrict |= is_variable & all_members_have(batch, elements, "Restrict")

    is_loose = ~is_variable & (~is_parameter | in_kernel(batch, rows))
    may_alias = is_device | (is_loose & ~np.isin(every.storage, READ_ONLY_STORAGE))
    may_alias = (may_alias & ~is_restrict) | decorations.has("Aliased")
    return Memory(is_device, is_restrict, may_alias, elements)


def storage_of(batch: Batch, entries: Rows, found: Rows | None = None) -> Indices:
    """The storage class of these pointers. A Generic one has that of the origin `found` for it."""
    storage = pointers(batch).storage
    found = origins(batch).roots[entries] if found is None else found
    is_known = (storage[entries] == Storage.Generic) & (found >= 0)
    return indices(np.where(is_known, storage[found], storage[entries]))
