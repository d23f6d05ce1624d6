"""64-bit hashes of instructions, which never depend on how ids are numbered.

They are the same on every machine and in every batch. Unlike descriptors they respect order, and
collide only by chance; they are not meant to withstand an attacker.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op
from spvnb.support.arrays import Indices, Mask, Words
from spvnb.support.kernels import kernel, subkernel
from spvnb.transform.annotations import (
    MEMBER_DECORATIONS,
    WHOLE_DECORATIONS,
    continuations,
    group_links,
)

Hashes = NDArray[np.uint64]

_GOLDEN, _FIRST, _SECOND = np.array(
    [0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB], np.uint64
)
_30, _27, _31 = np.array([30, 27, 31], np.uint64)


def _stir(state: Any, item: Any) -> Any:
    """The finalizer of SplitMix64, for arrays as well as for scalars in a kernel."""
    mixed = state * _GOLDEN + item + _GOLDEN
    mixed = (mixed ^ mixed >> _30) * _FIRST
    mixed = (mixed ^ mixed >> _27) * _SECOND
    return mixed ^ mixed >> _31


_stir_one = subkernel(_stir)


def mix(*columns: NDArray[Any]) -> Hashes:
    """One hash for each row of these columns of integers."""
    state = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        state = _stir(state, column.astype(np.uint64))
    return state


def hash_rows(batch: Batch, tokens: Hashes, chained: Mask, seeds: Hashes | None = None) -> Hashes:
    """Hash each row's seed, opcode and operands, leaving out its result id.

    An id counts as the token of the row that defines it. Once a `chained` row has been hashed,
    that hash is its token.
    """
    out = np.zeros(len(tokens), np.uint64) if seeds is None else seeds.copy()
    operands = (batch.operand_starts, batch.operand_offsets, batch.roles, batch.definitions)
    is_id = batch.machine.is_id
    _hash_rows(batch.words, batch.offsets, *operands, is_id, tokens.copy(), chained, out)
    return out


@kernel
def _hash_rows(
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
    for row in range(len(offsets)):
        start, operand = offsets[row], np.int64(operand_starts[row])
        state = _stir_one(out[row], np.uint64(words[start]))
        for at in range(start + 1, start + (words[start] >> 16)):
            item = np.uint64(words[at])
            if operand < operand_starts[row + 1] and operand_offsets[operand] == at:
                if is_id[roles[operand]]:
                    defined = definitions[operand]
                    item = tokens[defined] if 0 <= defined != row else np.uint64(0)
                operand += 1
            state = _stir_one(state, item)
        out[row] = state
        if chained[row]:
            tokens[row] = state


def decoration_seeds(batch: Batch, tokens: Hashes) -> Hashes:
    """For each row, a hash of its decorations in any order, and of the rows that continue it."""
    seeds = np.zeros(len(tokens) + 1, np.uint64)
    own = hash_rows(batch, tokens, np.zeros(len(tokens), np.bool_))
    rows = batch.rows_of(*WHOLE_DECORATIONS, *MEMBER_DECORATIONS)
    np.add.at(seeds, batch.definition_at(rows, 0), own[rows])
    links = group_links(batch)
    with_member = batch.opcodes[links.rows] == Op.GroupMemberDecorate
    members = batch.operand_words(links.operands + with_member) * with_member
    np.add.at(seeds, links.targets, mix(seeds[batch.definition_at(links.rows, 0)], members))
    tails, heads = continuations(batch)
    np.add.at(seeds, heads, mix(own[tails], tails - heads))
    return seeds[:-1]


@per_batch
def structural_hashes(batch: Batch) -> Hashes:
    """For each row, a hash of its opcode, literals, decorations and, in depth, its operands.

    Names do not count. An id that is defined further down counts as its opcode, so that cycles
    end; an `OpFunction` is hashed without its body. Two variables of one type and with the same
    decorations are alike, and so are the loads from them.
    """
    tokens = mix(batch.opcodes)
    return hash_rows(batch, tokens, np.ones(len(tokens), np.bool_), decoration_seeds(batch, tokens))
