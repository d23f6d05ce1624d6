"""64-bit hashes of instructions, which never depend on how ids are numbered.

They are the same on every machine and in every batch. Unlike descriptors they respect order, and
collide only by chance; they are not meant to withstand an attacker.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar.opcodes import MEMBER_DECORATIONS, WHOLE_DECORATIONS
from spvnb.ir.annotations import continuations, group_links, grouped_members
from spvnb.ir.decorations import applied_decorations
from spvnb.support.arrays import Indices, Mask, Rows, Words, indices, numbering, spans
from spvnb.support.kernels import kernel, subkernel

Hashes = NDArray[np.uint64]

_GOLDEN, _FIRST, _SECOND = np.array(
    [0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB], np.uint64
)
_30, _27, _31 = np.array([30, 27, 31], np.uint64)


@subkernel
def _stir(state: Any, item: Any) -> Any:
    """The finalizer of SplitMix64."""
    mixed = state * _GOLDEN + item + _GOLDEN
    mixed = (mixed ^ mixed >> _30) * _FIRST
    mixed = (mixed ^ mixed >> _27) * _SECOND
    return mixed ^ mixed >> _31


def mix(*columns: NDArray[Any]) -> Hashes:
    """One hash for each row of these columns of integers."""
    state = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        _stir_in(state, np.broadcast_to(column, len(state)).astype(np.uint64))
    return state


@kernel
def _stir_in(states: Hashes, items: Hashes) -> None:
    assert len(states) == len(items)
    for at in range(len(states)):
        states[at] = _stir(states[at], items[at])


def hash_rows(batch: Batch, tokens: Hashes, chained: Mask, seeds: Hashes | None = None) -> Hashes:
    """Hash each row's seed, opcode and operands, leaving out its result id.

    An id counts as the token of the row that defines it. Once a `chained` row has been hashed,
    that hash is its token.
    """
    rows = np.arange(len(tokens), dtype=np.int32)
    seeds = np.zeros_like(tokens) if seeds is None else seeds
    return hash_in_order(batch, rows, tokens.copy(), seeds, chained)


def hash_in_order(batch: Batch, rows: Rows, tokens: Hashes, seeds: Hashes, chained: Mask) -> Hashes:
    """`hash_rows` for these rows alone, to which `seeds` and `chained` run parallel.

    The hashes of the chained rows are left in `tokens`.
    """
    out = seeds.copy()
    operands = (batch.operand_starts, batch.operand_offsets, batch.roles, batch.definitions)
    is_id = batch.machine.is_id
    _hash_rows(indices(rows), batch.words, batch.offsets, *operands, is_id, tokens, chained, out)
    return out


@kernel
def _hash_rows(
    rows: Indices,
    words: Words,
    offsets: Indices,
    operand_starts: Indices,
    operand_offsets: Indices,
    roles: NDArray[np.uint16],
    definitions: Indices,
    is_id: Mask,
    tokens: Hashes,
    chained: Mask,
    out: Hashes,
) -> None:
    for place in range(len(rows)):
        row = rows[place]
        start, operand = offsets[row], np.int64(operand_starts[row])
        state = _stir(out[place], np.uint64(words[start]))
        for at in range(start + 1, start + (words[start] >> 16)):
            item = np.uint64(words[at])
            if operand < operand_starts[row + 1] and operand_offsets[operand] == at:
                if is_id[roles[operand]]:
                    defined = definitions[operand]
                    item = tokens[defined] if 0 <= defined != row else np.uint64(0)
                operand += 1
            state = _stir(state, item)
        out[place] = state
        if chained[place]:
            tokens[row] = state


def decoration_hashes(batch: Batch, rows: Rows) -> Hashes:
    """For each of these rows, a hash of its decorations in any order, however they are applied."""
    applied = applied_decorations(batch)
    owners = numbering(len(batch.opcodes), rows)[applied.targets]
    operands, codes = np.unique(applied.operands[owners >= 0], return_inverse=True)
    firsts, instructions = batch.operand_offsets[operands], batch.operand_rows[operands]
    runs, places = spans(
        firsts, batch.offsets[instructions] + (batch.word_at(instructions, 0) >> 16)
    )
    each, hashes = np.zeros(len(operands), np.uint64), np.zeros(len(rows), np.uint64)
    np.add.at(each, runs, mix(batch.words[places], places - firsts[runs]))
    np.add.at(hashes, owners[owners >= 0], mix(each[codes], applied.members[owners >= 0]))
    return hashes


def _annotation_seeds(batch: Batch, tokens: Hashes) -> Hashes:
    """For each row, a hash of the instructions that decorate it and that continue it.

    Fingerprints are made of these, so the values must never change.
    """

    def own(rows: Rows) -> Hashes:
        blank = np.zeros(len(rows), np.uint64)
        return hash_in_order(batch, rows, tokens, blank, blank != 0)

    seeds = np.zeros(len(tokens) + 1, np.uint64)
    rows = batch.rows_of(*WHOLE_DECORATIONS, *MEMBER_DECORATIONS)
    np.add.at(seeds, batch.definition_at(rows, 0), own(rows))
    links, members = group_links(batch), np.maximum(grouped_members(batch), 0)
    np.add.at(seeds, links.targets, mix(seeds[batch.definition_at(links.rows, 0)], members))
    tails, heads = continuations(batch)
    np.add.at(seeds, heads, mix(own(tails), tails - heads))
    return seeds[:-1]


@per_batch
def structural_hashes(batch: Batch) -> Hashes:
    """For each row, a hash of its opcode, literals, decorations and, in depth, its operands.

    Names do not count. An id that is defined further down counts as its opcode, so that cycles
    end; an `OpFunction` is hashed without its body. Two variables of one type and with the same
    decorations are alike, and so are the loads from them.
    """
    tokens = mix(batch.opcodes)
    return hash_rows(
        batch, tokens, np.ones(len(tokens), np.bool_), _annotation_seeds(batch, tokens)
    )
