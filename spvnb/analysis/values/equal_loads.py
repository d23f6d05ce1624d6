"""Which loads are certain to give the value that an earlier load gave.

A location is a pointer, or an access chain with the same operands. What nothing can write to
(inputs, push constants, uniform buffers that nothing may alias) is equal wherever the first load
dominates. Other ordinary memory is equal within a block, until an instruction comes that may write
to it or makes writes visible.
"""

import numpy as np
from numpy.typing import NDArray

from spvnb.analysis.control import cfg
from spvnb.analysis.control.dominance import dominators
from spvnb.analysis.memory.accesses import access_masks
from spvnb.analysis.memory.pointers import operand_storage, pointers, variables_behind
from spvnb.binary.batch import Batch
from spvnb.grammar import Op, enumerant, grammar_at
from spvnb.grammar.enumerants import Storage
from spvnb.grammar.opcodes import CHAINS
from spvnb.grammar.rewritable import (
    DATA_TYPES,
    DESCRIPTIVE_DECORATIONS,
    ORDINARY_STORAGE,
    WRITES_NOTHING,
)
from spvnb.ir.debug import is_debug
from spvnb.ir.decorations import among, applied_decorations, decorated
from spvnb.ir.hashing import Hashes, hash_rows, mix
from spvnb.ir.types import below_arrays, pointee_types
from spvnb.support.arrays import Mask, Rows, lookup

_HINTS = enumerant("MemoryAccess", "Aligned") | enumerant("MemoryAccess", "Nontemporal")


def plain_accesses(batch: Batch, opcode: int) -> NDArray[np.intp]:
    """The loads or stores in blocks that are not volatile, synchronizing or decorated to matter."""
    rows = batch.rows_of(opcode)
    masks = access_masks(batch, rows)
    is_plain: Mask = ((masks | _HINTS) == _HINTS) & (batch.scopes.block[rows] != 0)
    is_plain &= ~decorated(batch, "RelaxedPrecision", others=True)[rows]
    return rows[is_plain]


def equal_loads(batch: Batch, loads: Rows, values: Hashes | None = None) -> tuple[Rows, Rows]:
    """Those of these plain loads that repeat an earlier one, and the first that each repeats.

    `values` has by row a hash that is the same for results that are known to be equal already.
    """
    loads = loads[np.isin(operand_storage(batch, loads, 2), ORDINARY_STORAGE)]
    every, chains = pointers(batch), batch.rows_of(*CHAINS)
    roots = np.arange(len(batch.opcodes))
    roots[every.rows] = variables_behind(batch, every.rows)
    roots = np.where(batch.has_opcode(roots, Op.Variable), roots, np.arange(len(roots)))
    storage = np.full(len(roots), -1, np.int64)
    storage[batch.rows_of(Op.Variable)] = batch.word_at(batch.rows_of(Op.Variable), 3)

    through = batch.definition_at(loads, 2)
    steady = ~_may_change_by_itself(batch, loads, roots[through], storage)
    loads, through = loads[steady], through[steady]
    fixed = _is_read_only(batch, storage)[roots[through]]
    fixed &= batch.has_opcode(batch.definition_at(loads, 0), *DATA_TYPES)
    since = np.where(fixed, 0, _last_writes(batch, loads, roots, storage))

    identities = mix(np.arange(len(roots))) if values is None else values
    is_chain = batch.mask_at(chains)
    locations = np.where(is_chain, hash_rows(batch, identities, is_chain), identities)
    relaxed = decorated(batch, "RelaxedPrecision")[loads]
    keys = mix(locations[through], since, batch.scopes.type_id[loads], relaxed)
    loads, firsts = _dominating(batch, loads, keys)
    return loads[firsts < loads], firsts[firsts < loads]


def _in_module_with(batch: Batch, rows: Rows, *names: str) -> Mask:
    """For each of these rows: has any result or member of its module one of these decorations?"""
    declaring = batch.operand_rows[applied_decorations(batch).operands[among(batch, *names)]]
    return np.isin(batch.modules_at(rows), batch.modules_at(declaring))


def _may_change_by_itself(batch: Batch, loads: Rows, roots: Rows, storage: Rows) -> Mask:
    """Where a module has volatile or coherent memory, all but its own variables are suspect."""
    marked = decorated(batch, "Volatile", "Coherent")
    marked |= decorated(batch, *DESCRIPTIVE_DECORATIONS, others=True)
    suspect = _in_module_with(batch, loads, "Volatile", "Coherent")
    return marked[roots] | (suspect & ~np.isin(storage[roots], (Storage.Function, Storage.Private)))


def _is_read_only(batch: Batch, storage: Rows) -> Mask:
    """Built-ins are not: a demotion or a shader call changes some."""
    uniforms = np.flatnonzero(storage == Storage.Uniform)
    uniforms = uniforms[~_in_module_with(batch, uniforms, "Aliased")]
    structs = below_arrays(batch, pointee_types(batch, uniforms))
    buffers = batch.mask_at(uniforms[lookup(decorated(batch, "Block"), structs, False)])
    is_given = np.isin(storage, (Storage.Input, Storage.PushConstant))
    return buffers | (is_given & ~decorated(batch, "BuiltIn"))


def _may_write(batch: Batch) -> Mask:
    """All but what is known to be harmless; labels too, as another path may join there."""
    harmless = batch.mask_of(*WRITES_NOTHING)
    harmless[plain_accesses(batch, Op.Load)] = True

    glsl = [entry.name for entry in batch.grammar.sets].index("GLSL.std.450")
    known = next(entry for entry in grammar_at(None).sets if entry.name == "GLSL.std.450")
    pure = [n for n, spec in known.by_value.items() if spec.name not in ("Modf", "Frexp")]
    extended = batch.rows_of(Op.ExtInst)
    in_glsl = batch.contexts[extended] == glsl
    harmless[extended] = in_glsl & np.isin(batch.word_at(extended, 4), pure)
    return ~(harmless | is_debug(batch))


def _last_writes(batch: Batch, loads: Rows, roots: Rows, storage: Rows) -> Rows:
    """For each load, the latest row that may have changed what it reads."""
    count = len(roots)
    writes, stores = _may_write(batch), plain_accesses(batch, Op.Store)
    written, read = roots[batch.definition_at(stores, 0)], roots[batch.definition_at(loads, 2)]
    aliases_nothing = np.isin(storage, (Storage.Function, Storage.Private, Storage.Output))
    aliases_nothing &= ~decorated(batch, "Aliased")
    stores, written = stores[aliases_nothing[written]], written[aliases_nothing[written]]

    any_write = np.maximum.accumulate(np.arange(count) * writes)[loads]
    writes[stores] = False
    wild_write = np.maximum.accumulate(np.arange(count) * writes)[loads]
    own = np.sort(np.r_[-1, written.astype(np.int64) * count + stores])
    start = read.astype(np.int64) * count
    own_write = own[np.searchsorted(own, start + loads) - 1] - start  # negative if there is none
    return np.where(storage[read] >= 0, np.maximum(wild_write, own_write), any_write)


def _dominating(batch: Batch, loads: Rows, keys: NDArray[np.uint64]) -> tuple[Rows, Rows]:
    """The reachable loads, and for each the first with its key that dominates it, or itself."""
    tree, blocks = dominators(batch), cfg.blocks(batch).at(loads)
    order = np.lexsort((tree.enter[blocks], keys))
    order = order[tree.enter[blocks[order]] >= 0]
    loads, keys, blocks = loads[order], keys[order], blocks[order]
    # In preorder, a block is dominated by an earlier one if that one's subtree is not over yet.
    groups = np.cumsum(keys != np.roll(keys, 1))
    enters = groups * (len(tree.enter) + 1) + tree.enter[blocks]
    covered = enters < np.r_[0, np.maximum.accumulate(enters + tree.sizes[blocks])][:-1]
    return loads, loads[np.maximum.accumulate(np.arange(len(loads)) * ~covered)]
