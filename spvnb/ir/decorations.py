"""Which decorations each result and each member has, directly or through a group."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import enumerant
from spvnb.grammar.opcodes import MEMBER_DECORATIONS, WHOLE_DECORATIONS
from spvnb.ir.annotations import group_links, grouped_members
from spvnb.support.arrays import Indices, Mask, Rows, Words, lookup, numbering, spans
from spvnb.support.errors import warn

MAX_GROUP_ROWS = 1_000_000
"""Groups multiply decorations by targets, so a small module could otherwise fill the memory."""


class Applied(NamedTuple):
    """One entry per decoration and target, in the order of the operands that name the targets."""

    targets: Indices
    """The row that defines the target, or -1."""
    members: NDArray[np.int64]
    """-1 if it is on the whole."""
    kinds: Words
    """The value of the decoration."""
    operands: Indices
    """The decoration's own. Its parameters follow, up to the instruction's end."""
    target_operands: Indices


@per_batch
def applied_decorations(batch: Batch) -> Applied:
    rows = batch.rows_of(*WHOLE_DECORATIONS, *MEMBER_DECORATIONS)
    on_member = batch.has_opcode(rows, *MEMBER_DECORATIONS)
    naming = batch.operand_starts[rows]
    members = np.where(on_member, batch.word_at(rows, 2).astype(np.int64), -1)
    operands = naming + 1 + on_member
    if len(group_links(batch).rows):
        links, sources = _through_groups(batch, batch.definitions[naming])
        naming = np.concatenate([naming, group_links(batch).operands[links]], dtype=np.int32)
        order = np.argsort(naming, kind="stable")
        members = np.append(members, grouped_members(batch)[links])[order]
        naming, operands = naming[order], np.append(operands, operands[sources])[order]
    kinds = batch.operand_words(operands)
    return Applied(batch.definitions[naming], members, kinds, operands, naming)


def _through_groups(batch: Batch, targets: Indices) -> tuple[Rows, Rows]:
    """Pairs of one of `group_links` and a direct decoration of its group."""
    rows, order = group_links(batch).rows, np.argsort(targets, kind="stable")
    groups, modules = batch.definition_at(rows, 0), batch.modules_at(rows)
    firsts = np.searchsorted(targets[order], groups)
    counts = (np.searchsorted(targets[order], groups, side="right") - firsts) * (groups >= 0)
    for module in np.flatnonzero(np.bincount(modules, counts) > MAX_GROUP_ROWS).tolist():
        counts[modules == module] = 0
        cause = f"groups apply over {MAX_GROUP_ROWS:,} decorations, which are left out"
        warn(f"{batch.names[module]}: {cause}")
    links, places = spans(firsts, firsts + counts)
    return links, order[places]


def among(batch: Batch, *names: str) -> Mask:
    """For each of `applied_decorations`: is it one of these?"""
    values = [enumerant("Decoration", name) for name in names]
    kinds = applied_decorations(batch).kinds
    return kinds == values[0] if len(values) == 1 else np.isin(kinds, values)


def decorated(batch: Batch, *names: str, others: bool = False) -> Mask:
    """For each row: has its result one of these decorations, or with `others`, any other one?"""
    applied = applied_decorations(batch)
    return batch.mask_at(applied.targets[(among(batch, *names) != others) & (applied.members < 0)])


class DecorationColumns:
    """The decorations of some results or members, a column at a time. Of two, the last counts."""

    def __init__(self, batch: Batch, owners: Rows, size: int) -> None:
        """`owners` has, for each of `applied_decorations`, which of `size` things it is on."""
        applied, is_owned = applied_decorations(batch), owners >= 0
        self._size, self._owners = size, owners[is_owned]
        self._words, self._offsets = batch.words, batch.operand_offsets
        self._definitions = batch.definitions
        self._kinds, self._operands = applied.kinds[is_owned], applied.operands[is_owned]

    def _chosen(self, name: str) -> NDArray[np.intp]:
        return np.flatnonzero(self._kinds == enumerant("Decoration", name))

    def has(self, name: str, parameter: int | None = None) -> Mask:
        """With a `parameter`, any of several decorations of this name may have it."""
        chosen, found = self._chosen(name), np.zeros(self._size, np.bool_)
        if parameter is not None:
            chosen = chosen[self._words[self._offsets[self._operands[chosen] + 1]] == parameter]
        found[self._owners[chosen]] = True
        return found

    def parameters(self, name: str) -> Indices:
        """The operand that is the first parameter of a decoration that must have one, or -1."""
        chosen, found = self._chosen(name), np.full(self._size, -1, np.int32)
        found[self._owners[chosen]] = self._operands[chosen] + 1
        return found

    def values(self, name: str) -> NDArray[np.int64]:
        """That parameter's word, or -1."""
        chosen, found = self._chosen(name), np.full(self._size, -1, np.int64)
        found[self._owners[chosen]] = self._words[self._offsets[self._operands[chosen] + 1]]
        return found

    def definitions(self, name: str) -> Indices:
        """The row that defines that parameter, which is an id, or -1."""
        return lookup(self._definitions, self.parameters(name))


def decorations_of(batch: Batch, rows: Rows) -> DecorationColumns:
    """Of the results of these rows, which are distinct."""
    applied = applied_decorations(batch)
    owners = numbering(len(batch.opcodes), rows)[np.where(applied.members < 0, applied.targets, -1)]
    return DecorationColumns(batch, owners, len(rows))
