"""Pointers spelt as source code would, such as `ubo.lights[i].pos`, for whole batches.

What has no name is `%id`. A variable without one takes its block's, and an index that is loaded
from a variable takes the variable's. A path of unreasonable length is cut, with an ellipsis.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spvnb.analysis.memory.aliasing import held_types, memory
from spvnb.analysis.memory.pointers import origins, pointers, variables_behind
from spvnb.binary.batch import Batch
from spvnb.binary.distinct import distinct
from spvnb.binary.literals import TEXT, joined, typed_numbers
from spvnb.binary.texts import Texts
from spvnb.grammar import Op
from spvnb.grammar.opcodes import ALL_CHAINS, ELEMENT_CHAINS, UNTYPED_CHAINS, VARIABLES
from spvnb.ir.constants import fixed_naturals
from spvnb.ir.names import debug_names, member_names, names_at, naming_rows
from spvnb.ir.types import types
from spvnb.support.arrays import Indices, Mask, Rows, chain_ends, indices, lookup, spans

_MAX_STEPS = 32
_MAX_NAME = 120
_CONVERSIONS = (Op.SConvert, Op.UConvert, Op.Bitcast, Op.CopyObject)


def _short(names: pa.Array) -> pa.Array:
    return pc.utf8_slice_codeunits(names, 0, _MAX_NAME)


def _numbered(ids: Rows) -> pa.Array:
    return joined("%", pa.array(ids).cast(TEXT))


def origin_names(batch: Batch, entries: Rows) -> Texts:
    """The `OpName` of each, or else of the block that it is a variable of; null for entry -1."""
    rows, held = lookup(pointers(batch).rows, entries), lookup(memory(batch).elements, entries)
    is_block = (lookup(batch.scopes.function, rows, 1) == 0) & batch.has_opcode(held, Op.TypeStruct)
    is_named = naming_rows(batch)[rows] >= 0
    return debug_names(batch).column(np.where(is_block & ~is_named, held, rows))


def pointer_paths(batch: Batch, entries: Rows) -> Texts:
    """The path of each of these entries of `Pointers`."""
    rows, parents = pointers(batch).rows, _spelling_parents(batch)
    is_chain = batch.has_opcode(rows, *ALL_CHAINS)
    # Copies and casts add nothing to a path, so each step goes to the next chain or to the root.
    spelt = chain_ends(np.where(is_chain, np.arange(len(rows)), parents))
    spelt = np.where(spelt < 0, np.arange(len(rows)), spelt)

    codes, firsts = distinct(spelt[entries].astype(np.int64))
    wanted = spelt[entries[firsts]]
    current, moving = wanted.copy(), np.arange(len(wanted))
    owners, pieces = [], []
    for _ in range(_MAX_STEPS):
        moving = moving[is_chain[current[moving]] & (parents[current[moving]] != current[moving])]
        owners.append(moving)
        pieces.append(current[moving])
        current[moving] = spelt[parents[current[moving]]]
        if not len(moving):
            break
    sources, firsts = distinct(current.astype(np.int64))
    current = current[firsts]
    numbers = _numbered(batch.scopes.result_id[rows[current]])
    roots = _short(pc.coalesce(origin_names(batch, current).array(), numbers))
    is_cut = is_chain[current] & (parents[current] != current)
    roots = pc.if_else(is_cut, pa.scalar("…", TEXT), roots).take(sources)
    places, first_pieces = distinct(np.concatenate(pieces[::-1]).astype(np.int64))
    chains = np.concatenate(pieces[::-1])[first_pieces]
    steps = _chain_texts(batch, rows[chains], is_chain[spelt[parents[chains]]])
    tails = _concatenate(steps, places, np.concatenate(owners[::-1]), len(wanted))
    return Texts(codes, joined(roots, tails))


def _spelling_parents(batch: Batch) -> Indices:
    """A pointer that was loaded from memory is spelt as the place that it was loaded from."""
    every, parents = pointers(batch), origins(batch).parents.copy()
    loads = np.flatnonzero(batch.opcodes[every.rows] == Op.Load)
    loads = loads[(parents[loads] == loads) | (variables_behind(batch, every.rows[loads]) < 0)]
    sources = every.at(batch.definition_at(every.rows[loads], 2))
    parents[loads[sources >= 0]] = sources[sources >= 0]
    return parents


def _concatenate(texts: pa.Array, pieces: Rows, owners: Rows, size: int) -> pa.Array:
    """For each owner, its pieces of `texts` in the order that they are given."""
    starts = np.append(0, np.cumsum(np.bincount(owners, minlength=size)))
    ordered = texts.take(pieces[np.argsort(owners, kind="stable")])
    return pc.binary_join(pa.LargeListArray.from_arrays(starts, ordered), pa.scalar("", TEXT))


def _chain_texts(batch: Batch, rows: Indices, is_nested: Mask) -> pa.Array:
    """What each access chain adds to its base, such as `.lights[i].pos`."""
    is_untyped = batch.has_opcode(rows, *UNTYPED_CHAINS)
    has_element = batch.has_opcode(rows, *ELEMENT_CHAINS)
    firsts, ends = batch.operand_starts[rows] + 3 + is_untyped, batch.operand_starts[rows + 1]
    owners, operands = spans(firsts, np.minimum(ends, firsts + _MAX_STEPS))
    is_element = has_element[owners] & (operands == firsts[owners])
    index_rows = batch.definitions[operands]
    values = fixed_naturals(batch, index_rows)

    every, bases = types(batch), batch.definition_at(rows, 2)
    held = lookup(held_types(batch), pointers(batch).at(bases))
    current = every.numbers[np.where(is_untyped, bases, held)]
    containers = np.full(len(operands), -1, np.int32)
    levels = np.where(is_element, -1, operands - firsts[owners] - has_element[owners])
    for level in range(levels.max(initial=-1) + 1):
        at = np.flatnonzero(levels == level)
        containers[at] = lookup(every.rows, current[owners[at]])
        current[owners[at]] = every.part(current[owners[at]], values[at])

    # A module takes the same few steps time and again, and each is spelt once.
    is_offset = is_element & is_nested[owners]
    selectors = np.where(index_rows < 0, len(batch.opcodes) + operands, index_rows)
    codes, new = distinct(containers + np.int64(1) << 32 | selectors << 1 | is_offset)
    steps = _step_texts(batch, containers[new], operands[new], values[new], is_offset[new])
    # Element 0 on the way to a part is only how a kernel says "what this points to".
    is_idle = is_element & (values == 0) & ((ends - firsts > 1) | is_nested)[owners]
    kept = np.flatnonzero(~is_idle)
    cut = np.flatnonzero(ends - firsts > _MAX_STEPS)
    pieces = np.append(codes[kept], np.full(len(cut), len(steps)))
    steps = pa.concat_arrays([steps, pa.array(["…"], TEXT)])
    return _concatenate(steps, pieces, np.append(owners[kept], cut), len(rows))


def _step_texts(
    batch: Batch, containers: Rows, operands: Rows, values: Rows, is_offset: Mask
) -> pa.Array:
    """Such as `.pos`, `.x`, `[i]` and `[+2]`. A value is -1 where the index is not constant."""
    texts, kinds = _index_texts(batch, operands, values), lookup(batch.opcodes, containers, 0)
    is_member = (kinds == Op.TypeStruct) & (values >= 0)
    is_component = (kinds == Op.TypeVector) & (values >= 0) & (values < 4)
    components = pa.array(list("xyzw"), TEXT).take(pa.array(values, mask=~is_component))
    names = pc.coalesce(_short(member_names(batch, containers, values)), components, texts)
    bracket = pa.array(["[", "[+"], TEXT).take(indices(is_offset))
    return pc.if_else(is_member | is_component, joined(".", names), joined(bracket, texts, "]"))


def _index_texts(batch: Batch, operands: Rows, values: Rows) -> pa.Array:
    rows = batch.definitions[operands]
    sources = rows.copy()
    for passing in (_CONVERSIONS, (Op.Load,)):
        chosen = batch.has_opcode(sources, *passing)
        sources[chosen] = batch.definition_at(sources[chosen], 2)
    is_named = batch.has_opcode(sources, *VARIABLES, Op.FunctionParameter)
    is_named &= naming_rows(batch)[sources] >= 0
    is_negative = (values < 0) & batch.has_opcode(rows, Op.Constant)
    negatives = typed_numbers(batch, batch.operand_starts[rows[is_negative]] + 2).texts
    texts = pc.coalesce(
        pa.array(values, mask=values < 0).cast(TEXT),
        negatives.take(pa.array(np.cumsum(is_negative) - 1, mask=~is_negative)),
        names_at(batch, np.where(is_named, sources, rows)),
        _numbered(batch.operand_words(operands)),
    )
    return _short(texts)
