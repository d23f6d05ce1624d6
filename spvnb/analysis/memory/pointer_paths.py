"""Pointers spelt as source code would, such as `ubo.lights[i].pos`, for whole batches.

What has no name is `%id`. A variable without one takes its block's, and an index that is loaded
from a variable takes the variable's. A path of unreasonable length is cut, with an ellipsis.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spvnb.analysis.memory.aliasing import memory, pointee_types
from spvnb.analysis.memory.pointers import (
    CHAINS,
    ELEMENT_CHAINS,
    UNTYPED_CHAINS,
    UNTYPED_ELEMENT_CHAINS,
    VARIABLES,
    origins,
    pointers,
    variables_behind,
)
from spvnb.binary.batch import Batch
from spvnb.binary.literals import TEXT, typed_numbers
from spvnb.grammar import Op
from spvnb.ir.names import member_names, result_names
from spvnb.support.arrays import Indices, Mask, Rows, chain_ends, indices, lookup, place_in, spans

_MAX_STEPS = 32
_MAX_NAME = 120
_ALL_CHAINS = (*CHAINS, *ELEMENT_CHAINS, *UNTYPED_CHAINS, *UNTYPED_ELEMENT_CHAINS)
_CONVERSIONS = (Op.SConvert, Op.UConvert, Op.Bitcast, Op.CopyObject)


def _join(*parts: Any) -> pa.Array:
    texts = [pa.scalar(part, TEXT) if isinstance(part, str) else part for part in (*parts, "")]
    return pc.binary_join_element_wise(*texts)


def _short(names: pa.Array) -> pa.Array:
    return pc.utf8_slice_codeunits(names, 0, _MAX_NAME)


def _numbered(ids: Rows) -> pa.Array:
    return _join("%", pa.array(ids).cast(TEXT))


def origin_names(batch: Batch, entries: Rows) -> pa.Array:
    """The `OpName` of each, or else of the block that it is a variable of; null for entry -1."""
    rows, names = lookup(pointers(batch).rows, entries), result_names(batch)
    types = lookup(memory(batch).elements, entries)
    is_global = lookup(batch.scopes.function, rows, 1) == 0
    is_block = is_global & (lookup(batch.opcodes, types, 0) == Op.TypeStruct)
    return pc.coalesce(names.at(rows), names.at(np.where(is_block, types, -1)))


def pointer_paths(batch: Batch, entries: Rows) -> pa.Array:
    """The path of each of these entries of `Pointers`."""
    rows, parents = pointers(batch).rows, _spelling_parents(batch)
    is_chain = np.isin(batch.opcodes[rows], _ALL_CHAINS)
    # Copies and casts add nothing to a path, so each step goes to the next chain or to the root.
    spelt = chain_ends(np.where(is_chain, np.arange(len(rows)), parents))
    spelt = np.where(spelt < 0, np.arange(len(rows)), spelt)
    chains = np.flatnonzero(is_chain)
    steps = _chain_texts(batch, rows[chains], is_chain[spelt[parents[chains]]])

    wanted, codes = np.unique(spelt[entries], return_inverse=True)
    current, moving = wanted.copy(), np.arange(len(wanted))
    owners, pieces = [], []
    for _ in range(_MAX_STEPS):
        moving = moving[is_chain[current[moving]] & (parents[current[moving]] != current[moving])]
        owners.append(moving)
        pieces.append(place_in(chains, current[moving]))
        current[moving] = spelt[parents[current[moving]]]
        if not len(moving):
            break
    roots = pc.coalesce(
        origin_names(batch, current), _numbered(batch.scopes.result_id[rows[current]])
    )
    is_cut = is_chain[current] & (parents[current] != current)
    roots = pc.if_else(is_cut, pa.scalar("…", TEXT), _short(roots))
    tails = _concatenate(
        steps, np.concatenate(pieces[::-1]), np.concatenate(owners[::-1]), len(wanted)
    )
    return _join(roots, tails).take(codes)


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
    opcodes = batch.opcodes[rows]
    is_untyped = np.isin(opcodes, (*UNTYPED_CHAINS, *UNTYPED_ELEMENT_CHAINS))
    has_element = np.isin(opcodes, (*ELEMENT_CHAINS, *UNTYPED_ELEMENT_CHAINS))
    firsts, ends = batch.operand_starts[rows] + 3 + is_untyped, batch.operand_starts[rows + 1]
    owners, operands = spans(firsts, np.minimum(ends, firsts + _MAX_STEPS))
    is_element = has_element[owners] & (operands == firsts[owners])
    texts, values = _index_texts(batch, operands)

    types = batch.definition_at(rows, 2)
    bases = pointers(batch).at(types)
    types[~is_untyped] = -1
    types[~is_untyped & (bases >= 0)] = pointee_types(batch, bases[~is_untyped & (bases >= 0)])
    containers = np.full(len(operands), -1, np.int32)
    levels = np.where(is_element, -1, operands - firsts[owners])
    for level in range(levels.max(initial=-1) + 1):
        at = np.flatnonzero(levels == level)
        containers[at] = types[owners[at]]
        types[owners[at]] = _part_types(batch, containers[at], values[at])

    kinds = lookup(batch.opcodes, containers, 0)
    is_member = (kinds == Op.TypeStruct) & (values >= 0)
    is_component = (kinds == Op.TypeVector) & (values >= 0) & (values < 4)
    components = pa.array(list("xyzw"), TEXT).take(pa.array(values, mask=~is_component))
    names = pc.coalesce(_short(member_names(batch, containers, values)), components, texts)
    opening = pa.array(["[", "[+"], TEXT).take(indices(is_element & is_nested[owners]))
    steps = pc.if_else(is_member | is_component, _join(".", names), _join(opening, texts, "]"))
    # Element 0 on the way to a part is only how a kernel says "what this points to".
    is_idle = is_element & (values == 0) & ((ends - firsts > 1) | is_nested)[owners]
    kept = np.flatnonzero(~is_idle)
    ellipses = pa.array(["", "…"], TEXT).take(indices(ends - firsts > _MAX_STEPS))
    return _join(_concatenate(steps, kept, owners[kept], len(rows)), ellipses)


def _index_texts(batch: Batch, operands: Rows) -> tuple[pa.Array, Indices]:
    """The text of each index, and its value if it is a small constant (else -1)."""
    rows, names = batch.definitions[operands], result_names(batch)
    constants = np.unique(rows[lookup(batch.opcodes, rows, 0) == Op.Constant])
    numbers = typed_numbers(batch, batch.operand_starts[constants] + 2)
    places = place_in(constants, rows)
    small = np.where(numbers.bits < 1 << 31, numbers.bits.astype(np.int64), -1)
    values = indices(
        np.where(lookup(batch.opcodes, rows, 0) == Op.ConstantNull, 0, lookup(small, places))
    )

    sources = rows.copy()
    for passing in (_CONVERSIONS, (Op.Load,)):
        chosen = np.isin(lookup(batch.opcodes, sources, 0), passing)
        sources[chosen] = batch.definition_at(sources[chosen], 2)
    is_named = np.isin(lookup(batch.opcodes, sources, 0), (*VARIABLES, Op.FunctionParameter))
    texts = pc.coalesce(
        numbers.texts.take(pa.array(places, mask=places < 0)),
        pa.array(values, mask=values < 0).cast(TEXT),
        names.at(np.where(is_named, sources, -1)),
        names.at(rows),
        _numbered(batch.operand_words(operands)),
    )
    return _short(texts), values


def _part_types(batch: Batch, types: Indices, values: Indices) -> Indices:
    """A struct's member, or the element of any other composite."""
    slots = np.where(lookup(batch.opcodes, types, 0) == Op.TypeStruct, values.astype(np.int64), 0)
    operands = batch.operand_starts[types] + 1 + slots
    exists = (types >= 0) & (slots >= 0) & (operands < batch.operand_starts[types + 1])
    return lookup(batch.definitions, np.where(exists, operands, -1))
