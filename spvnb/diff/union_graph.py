"""Two modules as one graph in which id numbers no longer appear.

A *node* is an instruction, or an id that nothing defines. Its *shape* is everything in it but its
ids, and its *refs* are the nodes that those ids name. Shapes are equal only if the words are.
"""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.grammar.opcodes import VARIABLES
from spvnb.ir.annotations import is_annotation
from spvnb.ir.debug import debug_information, extended_debug_rows, is_debug
from spvnb.ir.liveness import is_type_or_constant, live_rows
from spvnb.support.arrays import Mask

Numbers = NDArray[np.int64]
NONE = -1
UNDEFINED = 1 << 16
"""The opcode of a node that stands for an id without a definition."""

OPENERS = (Op.Function, Op.GraphARM)
_CLOSERS = (Op.FunctionEnd, Op.GraphEndARM)


class _Columns(NamedTuple):
    positions: Numbers
    opcodes: Numbers
    shapes: Numbers
    ids: Numbers
    owners: Numbers
    ordered: Mask
    optional: Mask
    # One entry per ref, in the order of their users
    users: Numbers
    used: Numbers


class PairGraph:
    """The nodes below `split` are the first module's, in file order; the rest are the second's."""

    def __init__(self, before: Batch, after: Batch, *, debug: bool) -> None:
        shapes: dict[bytes, int] = {}
        first = _columns(before, debug, shapes, 0)
        self.split = len(first.positions)
        both = _Columns._make(
            map(np.concatenate, zip(first, _columns(after, debug, shapes, self.split), strict=True))
        )
        self.batches = before, after
        self.size = len(both.positions)
        self.positions = both.positions
        """`NONE` for an undefined id."""
        self.opcodes, self.shapes, self.ids = both.opcodes, both.shapes, both.ids
        self.owners = both.owners
        """The `OpFunction` whose body a node is in; `NONE` for a declaration, which it is too."""
        self.ordered = both.ordered
        """Does its place matter? In a body, only that of the opening variables does not."""
        self.optional = both.optional
        """Is it there only for the sake of debug information that is being ignored?"""
        self.users, self.used = both.users, both.used
        self.ref_starts = np.searchsorted(self.users, np.arange(self.size + 1))
        self.slots = np.arange(len(self.users)) - self.ref_starts[self.users]
        self.in_interface = (self.opcodes[self.users] == Op.EntryPoint) & (self.slots > 0)
        """For each ref: is it in the interface of an entry point, which has no order?"""
        self.roles = np.where(self.in_interface, 1, self.slots).astype(np.uint64)
        """For each ref, its slot as far as that means anything."""

    def batch_of(self, node: int) -> Batch:
        return self.batches[node >= self.split]

    def nodes_of(self, *opcodes: int) -> Mask:
        wanted = np.zeros(UNDEFINED + 1, np.bool_)
        wanted[list(opcodes)] = True
        return wanted[self.opcodes]

    def words(self, node: int) -> list[int]:
        batch = self.batch_of(node)
        start = batch.offsets[self.positions[node]]
        words: list[int] = batch.words[start : start + (batch.words[start] >> 16)].tolist()
        return words

    @cached_property
    def refs(self) -> list[list[int]]:
        used = self.used.tolist()
        return [used[start:end] for start, end in pairwise(self.ref_starts.tolist())]

    @cached_property
    def is_note(self) -> Mask:
        """Declarations without a result: names, decorations, entry points, capabilities."""
        marks: Mask = (self.owners == NONE) & (self.ids == 0) & (self.positions != NONE)
        return marks

    @cached_property
    def first_refs(self) -> Numbers:
        """What a note is about, or the type of a value; `NONE` for a node without refs."""
        firsts = np.append(self.used, NONE)[self.ref_starts[:-1]]
        return np.where(np.diff(self.ref_starts) > 0, firsts, NONE)

    @cached_property
    def bodies(self) -> dict[int, range]:
        """The nodes that follow each `OpFunction`, up to and with its end."""
        sizes = np.bincount(self.owners + 1, minlength=self.size + 1)[1:]
        starts = np.flatnonzero(self.nodes_of(*OPENERS)).tolist()
        return {start: range(start + 1, start + 1 + int(sizes[start])) for start in starts}


def _columns(batch: Batch, debug: bool, shapes: dict[bytes, int], base: int) -> _Columns:
    count = len(batch.opcodes)
    operands = batch.operands_of(batch.machine.is_id)
    users = batch.operand_rows[operands].astype(np.int64)
    used = batch.definitions[operands].astype(np.int64)
    # A result that repeats an earlier one stays, as a ref to the first.
    is_ref = ~batch.machine.is_result[batch.roles[operands]] | (used != users)
    users, used = users[is_ref], used[is_ref]
    undefined, numbers = np.unique(
        batch.operand_words(operands[is_ref][used < 0]), return_inverse=True
    )
    used[used < 0] = count + numbers

    kept = np.ones(count + len(undefined), np.bool_)
    optional = ~kept
    if not debug:
        kept[:count], optional[:count] = _without_debug(batch)
        kept[count:] = np.isin(np.arange(count, len(kept)), used[kept[users]])
        undefined = undefined[kept[count:]]
    rows = np.flatnonzero(kept[:count])
    node_of = np.cumsum(kept) - 1
    users, used = node_of[users[kept[users]]], node_of[used[kept[users]]]

    opcodes = batch.opcodes[rows].astype(np.int64)
    owners = _owners(opcodes)
    tied, anchors = _neighbours(batch, rows, owners)
    order = np.argsort(users := np.concatenate([tied, users]), kind="stable")
    ordered = (owners != NONE) & ~_opening_variables(opcodes, owners, is_debug(batch)[rows])

    blanked = batch.words.copy()
    blanked[batch.operand_offsets[operands]] = 0
    data, starts = blanked.tobytes(), 4 * batch.offsets[rows].astype(np.int64)
    spans = zip(starts.tolist(), (starts + 4 * batch.word_counts[rows]).tolist(), strict=True)
    numbered = [shapes.setdefault(data[start:end], len(shapes)) for start, end in spans]

    def padded(column: NDArray[np.generic], filler: int) -> Numbers:
        return np.concatenate([column, np.full(len(undefined), filler)], dtype=np.int64)

    return _Columns(
        positions=padded(rows, NONE),
        opcodes=padded(opcodes, UNDEFINED),
        shapes=padded(np.array(numbered, np.int64), NONE),
        ids=np.concatenate([batch.scopes.result_id[rows], undefined], dtype=np.int64),
        owners=padded(np.where(owners == NONE, NONE, owners + base), NONE),
        ordered=padded(ordered, 0) > 0,
        optional=optional[kept],
        users=users[order] + base,
        used=np.concatenate([anchors, used])[order] + base,
    )


def _without_debug(batch: Batch) -> tuple[Mask, Mask]:
    """The rows to keep, and those of them that are no change where only one module has them.

    Extended debug information brings types and constants, and glslang leaves some unused. The
    other module may have the same ones, so they stay to be paired.
    """
    ignored = debug_information(batch)
    if not len(extended_debug_rows(batch)):
        return ~ignored, np.zeros_like(ignored)
    declared = is_type_or_constant(batch)
    roots = ~ignored & ~declared & ~is_annotation(batch)
    return ~ignored | declared, declared & ~live_rows(batch, roots, ignored)


def _among(opcodes: Numbers, pair: tuple[int, int]) -> Mask:
    marks: Mask = (opcodes == pair[0]) | (opcodes == pair[1])
    return marks


def _latest(marks: Mask) -> Numbers:
    """For each place, the last marked one up to it."""
    return np.maximum.accumulate(np.where(marks, np.arange(len(marks)), NONE))


def _owners(opcodes: Numbers) -> Numbers:
    opens, closes = _among(opcodes, OPENERS), _among(opcodes, _CLOSERS)
    opened, closed = _latest(opens), np.append(NONE, _latest(closes))[:-1]
    return np.where((opened > closed) & ~opens, opened, NONE)


def _opening_variables(opcodes: Numbers, owners: Numbers, debug: Mask) -> Mask:
    variables, labels = _among(opcodes, VARIABLES), opcodes == Op.Label
    is_code = ~(variables | labels | debug | (opcodes == Op.FunctionParameter))
    marks: Mask = variables & (_latest(is_code) == owners) & (_latest(labels) > owners)
    return marks


def _neighbours(batch: Batch, rows: Numbers, owners: Numbers) -> tuple[Numbers, Numbers]:
    """Declarations that mean something only beside another, each with that other."""
    opcodes, outside = batch.opcodes[rows].astype(np.int64), owners == NONE
    lines = np.flatnonzero(outside & _among(opcodes, (Op.Line, Op.NoLine)))
    lines = lines[lines + 1 < len(rows)]
    continues = np.zeros(len(rows), np.bool_)
    for opcode in set(opcodes[outside].tolist()):
        if "Continued" in batch.grammar.opcode_name(opcode):
            continues |= opcodes == opcode
    for node in np.flatnonzero(outside & (opcodes == Op.ExtInst)).tolist():
        if (index := batch.contexts[rows[node]]) >= 0:
            number = int(batch.words[batch.offsets[rows[node]] + 4])
            continues[node] = "Continued" in batch.grammar.sets[index].name_of(number)
    sequels = np.flatnonzero((continues & outside)[1:]) + 1
    return np.concatenate([lines, sequels]), np.concatenate([lines + 1, sequels - 1])
