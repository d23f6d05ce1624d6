"""Repeated loads of an unchanged location reuse the first value.

A location is a pointer, or an access chain with the same operands. What nothing can write to
(inputs, push constants, uniform buffers that nothing may alias) is reused wherever the first load
dominates. Other ordinary memory is reused within a block, until an instruction comes that may write
to it or makes writes visible.
"""

import numpy as np
from numpy.typing import NDArray

from spvnb.analysis.control import cfg
from spvnb.analysis.control.dominance import dominators
from spvnb.analysis.memory.pointers import CHAINS
from spvnb.binary.batch import Batch
from spvnb.grammar import Op, enumerant, grammar_at
from spvnb.grammar.rewritable import (
    DATA_TYPES,
    DESCRIPTIVE_DECORATIONS,
    HANDLE_TYPES,
    ORDINARY_STORAGE,
    WRITES_NOTHING,
)
from spvnb.ir.names import is_debug
from spvnb.support.arrays import Mask, Rows, chain_ends
from spvnb.transform.annotations import MEMBER_DECORATIONS, decorated
from spvnb.transform.hashing import hash_rows, mix
from spvnb.transform.rewrite import Rewrite, marks_at, marks_of
from spvnb.transform.values import give_way, has_type, has_unfamiliar_use, plain_accesses


def forward_repeated_loads(batch: Batch) -> Rewrite:
    loads = _ordinary_loads(batch)
    chains, bases = batch.rows_of(*CHAINS), np.arange(len(batch.opcodes))
    bases[chains] = np.minimum(batch.definition_at(chains, 2), chains)
    roots = chain_ends(bases)
    storage = np.full(len(roots), -1, np.int64)
    storage[batch.rows_of(Op.Variable)] = batch.word_at(batch.rows_of(Op.Variable), 3)

    pointers = batch.definition_at(loads, 2)
    steady = ~_may_change_by_itself(batch, loads, roots[pointers], storage)
    loads, pointers = loads[steady], pointers[steady]
    fixed = _is_read_only(batch, storage)[roots[pointers]] & has_type(batch, loads, DATA_TYPES)
    since = np.where(fixed, 0, _last_writes(batch, loads, roots, storage))

    identities, is_chain = mix(np.arange(len(roots))), marks_at(batch, chains)
    locations = np.where(is_chain, hash_rows(batch, identities, is_chain), identities)
    relaxed = decorated(batch, ["RelaxedPrecision"])[loads]
    keys = mix(locations[pointers], since, batch.scopes.type_id[loads], relaxed)
    loads, firsts = _dominating(batch, loads, keys)
    return give_way(batch, loads[firsts < loads], firsts[firsts < loads], loads[:0])


def _ordinary_loads(batch: Batch) -> Rows:
    """The plain loads of a known type from a known storage class, whose users are known too."""
    types = batch.rows_of(Op.TypePointer, Op.TypeUntypedPointerKHR)
    ordinary = marks_at(batch, types[np.isin(batch.word_at(types, 2), ORDINARY_STORAGE)])
    loads = plain_accesses(batch, Op.Load)
    known = ordinary[batch.definition_at(batch.definition_at(loads, 2), 0)]
    known &= has_type(batch, loads, DATA_TYPES + HANDLE_TYPES)
    return loads[known & ~has_unfamiliar_use(batch)[loads]]


def _is_of(storage: Rows, *classes: str) -> Mask:
    return np.isin(storage, [enumerant("StorageClass", name) for name in classes])


def _in_module_with(batch: Batch, rows: Rows, *names: str) -> Mask:
    """For each of these rows: has any result or member of its module one of these decorations?"""
    marked, members = decorated(batch, names), batch.rows_of(*MEMBER_DECORATIONS)
    wanted = [enumerant("Decoration", name) for name in names]
    marked[members] = np.isin(batch.word_at(members, 3), wanted)
    return np.isin(batch.row_modules[rows], batch.row_modules[marked])


def _may_change_by_itself(batch: Batch, loads: Rows, roots: Rows, storage: Rows) -> Mask:
    """Where a module has volatile or coherent memory, all but its own variables are suspect."""
    marked = decorated(batch, ["Volatile", "Coherent"])
    marked |= decorated(batch, DESCRIPTIVE_DECORATIONS, others=True)
    suspect = _in_module_with(batch, loads, "Volatile", "Coherent")
    return marked[roots] | (suspect & ~_is_of(storage[roots], "Function", "Private"))


def _is_read_only(batch: Batch, storage: Rows) -> Mask:
    """Built-ins are not: a demotion or a shader call changes some."""
    uniforms = np.flatnonzero(_is_of(storage, "Uniform"))
    uniforms = uniforms[~_in_module_with(batch, uniforms, "Aliased")]
    wrappers, inner = batch.rows_of(Op.TypeArray, Op.TypeRuntimeArray), np.arange(len(storage))
    inner[wrappers] = batch.definition_at(wrappers, 1)
    pointer_types = batch.rows_of(Op.TypePointer)
    inner[pointer_types] = batch.definition_at(pointer_types, 2)
    structs = chain_ends(inner)[batch.definition_at(uniforms, 0)]
    buffers = marks_at(batch, uniforms[decorated(batch, ["Block"])[structs]])
    return buffers | (_is_of(storage, "Input", "PushConstant") & ~decorated(batch, ["BuiltIn"]))


def _may_write(batch: Batch) -> Mask:
    """All but what is known to be harmless; labels too, as another path may join there."""
    harmless = marks_of(batch, *WRITES_NOTHING)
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
    aliases_nothing = _is_of(storage, "Function", "Private", "Output")
    aliases_nothing &= ~decorated(batch, ["Aliased"])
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
