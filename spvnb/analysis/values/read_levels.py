"""What reading memory adds to the variation of a pointer.

Memory is taken to be free of data races: one load from one place in shared memory gives a whole
workgroup the same. What the module writes in a buffer or image may differ for each invocation.
"""

import numpy as np

from spvnb.analysis.control import cfg
from spvnb.analysis.control.calls import entry_functions
from spvnb.analysis.memory.accesses import access_masks, accesses
from spvnb.analysis.memory.aliasing import memory, storage_of
from spvnb.analysis.memory.effects import touches
from spvnb.analysis.memory.places import ANY, first_members
from spvnb.analysis.memory.pointers import origins, origins_of, pointers
from spvnb.analysis.values.levels import CONSTANT, DIVERGENT, UNIFORM, WORKGROUP, Levels, coded
from spvnb.binary.batch import Batch
from spvnb.grammar import Op, enumerant
from spvnb.grammar.effects import ATOMIC, ESCAPE, READ, WRITE
from spvnb.grammar.enumerants import DEVICE_STORAGE, Dim, Storage
from spvnb.grammar.opcodes import VARIABLES
from spvnb.ir.decorations import decorated
from spvnb.ir.types import all_members_have
from spvnb.support.arrays import Mask, Rows, lookup

_BY_STORAGE = {
    Storage.Input: CONSTANT,  # the variable has the level
    Storage.UniformConstant: UNIFORM,
    Storage.PushConstant: UNIFORM,
    Storage.Uniform: UNIFORM,
    **dict.fromkeys(DEVICE_STORAGE, UNIFORM),
    Storage.Workgroup: WORKGROUP,
    Storage.TaskPayloadWorkgroupEXT: WORKGROUP,
}
_VOLATILE = enumerant("MemoryAccess", "Volatile")


def _has_decoration(batch: Batch, name: str) -> Mask:
    """By entry of `Pointers`: has it this decoration, or each member of what it points to?"""
    on_members = all_members_have(batch, memory(batch).elements, name)
    return decorated(batch, name)[pointers(batch).rows] | on_members


def _is_written(batch: Batch, entries: Rows, sources: Rows, written: Rows, targets: Rows) -> Mask:
    """For pointers with their origins: is one of the `written` into the same member of the same?"""
    is_written = np.isin(sources, targets) & (sources >= 0)
    if is_written.any():
        roots = origins(batch).roots  # A choice between pointers has paths of its own.
        members = np.where(roots[entries] == sources, first_members(batch, entries), ANY)
        changed = np.where(roots[written] == targets, first_members(batch, written), ANY)
        is_same = np.isin(
            sources.astype(np.int64) << 32 | members, targets.astype(np.int64) << 32 | changed
        )
        is_written &= is_same | (members == ANY) | np.isin(sources, targets[changed == ANY])
    return is_written


def _may_change(batch: Batch, rows: Rows, entries: Rows, sources: Rows) -> Mask:
    """For reads of the application's memory, each with an origin: may the module write there?"""
    every, done = pointers(batch), touches(batch)
    is_parameter = batch.has_opcode(every.rows, Op.FunctionParameter)
    is_named, functions = batch.has_opcode(every.rows, *VARIABLES), cfg.functions(batch)
    is_named[is_parameter] = np.isin(functions.at(every.rows[is_parameter]), entry_functions(batch))
    is_exact = lookup(is_named, sources, False)
    writes = np.flatnonzero(done.modes & (WRITE | ATOMIC | ESCAPE) != 0)
    writes = writes[every.storage[done.entries[writes]] != Storage.Function]
    written, targets = done.entries[writes], done.origins[writes]

    # A call's write shows at the call, so only an origin that is no parameter can be any variable.
    spaces = batch.modules_at(done.rows[writes]) << 32 | storage_of(batch, written, targets)
    is_stray = ~lookup(is_named | is_parameter, targets, False)
    own_spaces = batch.modules_at(rows) << 32 | storage_of(batch, entries, sources)
    changes: Mask = np.isin(own_spaces, spaces[is_stray]) | (
        np.isin(own_spaces, spaces) & ~is_exact
    )
    changes &= ~lookup(_has_decoration(batch, "NonWritable"), sources, False)
    changes |= _is_written(batch, entries, sources, written, targets)
    changes |= lookup(
        _has_decoration(batch, "Volatile") | _has_decoration(batch, "Aliased"), sources, False
    )
    changes &= lookup(memory(batch).is_device, sources, True) | ~is_exact
    return changes


def read_levels(batch: Batch) -> tuple[Rows, Levels]:
    """Rows that read memory or texels, each with a level that this gives its result."""
    every, (rows, entries, modes, _) = pointers(batch), accesses(batch)
    reads = (modes & READ != 0) & (every.storage[entries] != Storage.Function)
    local = rows[(modes & READ != 0) & ~reads]
    owners, sources = origins_of(batch, entries[reads])
    rows, entries = rows[reads][owners], entries[reads][owners]
    storage = storage_of(batch, entries, sources)
    levels = coded(storage, _BY_STORAGE)
    bound = np.flatnonzero(np.isin(storage, (*DEVICE_STORAGE, Storage.Uniform)))
    levels[bound[_may_change(batch, rows[bound], entries[bound], sources[bound])]] = DIVERGENT
    loads = np.flatnonzero(batch.has_opcode(rows, Op.Load))
    levels[loads[access_masks(batch, rows[loads]) & _VOLATILE != 0]] = DIVERGENT
    images = np.flatnonzero(batch.has_opcode(every.types[entries], Op.TypeImage))
    levels[images[batch.word_at(every.types[entries[images]], 3) == Dim.SubpassData]] = DIVERGENT
    return np.append(rows, local), np.append(levels, np.full(len(local), DIVERGENT, np.int8))
