"""Which writes a read may see, within one function of one module.

Only accesses that start from the same variable or pointer are related, so aliases are not followed.
A call counts as an access of what it is given, and of the globals that its callee uses.
"""

from typing import NamedTuple

import numpy as np

from spvnb.analysis.control import cfg
from spvnb.analysis.control.calls import calls
from spvnb.analysis.memory.effects import global_uses, touches
from spvnb.analysis.memory.places import Path, index_path, may_overlap
from spvnb.analysis.memory.pointers import origins, pointers
from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op
from spvnb.grammar.effects import READ, WRITE
from spvnb.grammar.enumerants import Storage
from spvnb.grammar.opcodes import CHAINS
from spvnb.support.arrays import Indices, Mask, Rows, indices, spans
from spvnb.support.errors import MAX_TYPE_DEPTH
from spvnb.support.graphs import Adjacency, adjacency, reach

_UNSHARED = (Storage.Function, Storage.Private, Storage.Output)
_MAX_OVERWRITTEN = 16
"""Parts beyond this many are taken as not overwritten, which errs on the safe side."""


class BasedAccesses(NamedTuple):
    """The reads and writes in blocks, ordered by row and then by base."""

    rows: Indices
    blocks: Indices
    entries: Indices
    """Its pointer, as an entry of `Pointers`; -1 for a global that a callee uses."""
    bases: Indices
    """The row of the variable, parameter or computed pointer that it starts from."""
    modes: Indices
    stores_exactly: Mask
    """Is it a plain store, through no cast, to memory that no other invocation shares?"""
    steps: Adjacency
    """By entry: the rows of the access chains and casts from its base, the last one first."""

    def at(self, rows: Rows) -> Rows:
        """The accesses that these rows make."""
        wanted = indices(rows)
        return spans(self.rows.searchsorted(wanted), self.rows.searchsorted(wanted + 1))[1]

    def steps_of(self, accesses: Rows) -> tuple[Indices, Indices]:
        """Pairs of rows: that of one of these accesses, and that of a step from its base."""
        accesses = accesses[self.entries[accesses] >= 0]
        owners, steps = self.steps.of_each(self.entries[accesses])
        return self.rows[accesses[owners]], steps


class Reached(NamedTuple):
    rows: list[int]
    passes_through: bool
    """Does some path get to the function's entry, or forwards to an exit, with the value intact?"""


@per_batch
def based_accesses(batch: Batch) -> BasedAccesses:
    every, (rows, entries, _, modes) = pointers(batch), touches(batch)
    rows, entries, modes = (column[~every.is_handle[entries]] for column in (rows, entries, modes))
    base_rows, is_exact, steps = _derivations(batch)
    stores_exactly = (modes == WRITE) & batch.has_opcode(rows, Op.Store, Op.CopyMemory)
    stores_exactly &= is_exact[entries] & np.isin(every.storage[entries], _UNSHARED)

    sites, globals_used, callee_modes = _by_callees(batch)
    bases = np.append(base_rows[entries], globals_used)
    rows, modes = np.append(rows, sites), np.append(modes, callee_modes)
    entries = np.append(entries, np.full(len(sites), -1, np.int32))
    stores_exactly = np.append(stores_exactly, np.zeros(len(sites), np.bool_))

    blocks = cfg.blocks(batch).at(rows)
    order = np.lexsort((modes, entries, bases, rows))
    order = order[(blocks[order] >= 0) & (modes[order] & (READ | WRITE) != 0)]
    columns = rows[order], blocks[order], entries[order], bases[order], modes[order]
    return BasedAccesses(*columns, stores_exactly[order], steps)


def _derivations(batch: Batch) -> tuple[Indices, Mask, Adjacency]:
    """By entry: its base's row, whether only chains and copies lead from there, and those steps."""
    rows, parents = pointers(batch).rows, origins(batch).parents
    current = np.arange(len(rows))
    is_step = (parents != current) & ~batch.has_opcode(rows, Op.Load, Op.Phi, Op.Select)
    keeps_type = batch.has_opcode(rows, *CHAINS, Op.CopyObject)
    is_exact, moving = np.ones(len(rows), np.bool_), np.flatnonzero(is_step)
    owners, steps = [moving[:0]], [rows[:0]]
    while len(moving) and len(steps) <= MAX_TYPE_DEPTH:
        owners.append(moving)
        steps.append(rows[current[moving]])
        is_exact[moving] &= keeps_type[current[moving]]
        current[moving] = parents[current[moving]]
        moving = moving[is_step[current[moving]]]
    by_entry = adjacency(len(rows), np.concatenate(owners), np.concatenate(steps))
    return rows[current], is_exact, by_entry


def _by_callees(batch: Batch) -> tuple[Indices, Indices, Indices]:
    """For each call and global that its callee uses: the row of each, and the mode."""
    functions, entries, modes, _ = global_uses(batch)
    by_function = adjacency(len(cfg.functions(batch).rows), functions, np.arange(len(functions)))
    rows, _, callees = calls(batch)
    owners, uses = by_function.of_each(callees[callees >= 0])
    return rows[callees >= 0][owners], pointers(batch).rows[entries[uses]], modes[uses]


def reached(batch: Batch, start: int, *, forward: bool) -> Reached:
    """The reads that may see access `start` or, backwards, the writes that it may see."""
    every, own_path = based_accesses(batch), _path(batch, start)
    wanted, step = (READ, 1) if forward else (WRITE, -1)
    related = _related(batch, start, wanted)
    walk = _walk_towards(batch, every.blocks[related], forward)
    rows, passes_through = set(), False

    # For each block, the parts that every path to it has overwritten. The sets only shrink.
    arriving: dict[int, frozenset[Path]] = {}
    pending = [(int(every.blocks[start]), frozenset[Path](), True)]
    while pending:
        block, overwritten, is_first = pending.pop()
        inside = related[walk.access_starts[block] : walk.access_starts[block + 1]][::step]
        if is_first:
            inside = inside[(every.rows[inside] - every.rows[start]) * step > 0]
        for access in inside:
            path = _path(batch, access)
            shared = max(path, own_path, key=len)
            if every.modes[access] & wanted and not any(_holds(p, shared) for p in overwritten):
                rows.add(int(every.rows[access]))
            if every.stores_exactly[access] and None not in path:
                if _holds(path, own_path):
                    break
                if len(overwritten) < _MAX_OVERWRITTEN:
                    overwritten |= {path}
        else:
            others = walk.following.of(block)
            passes_through |= not others
            for other in others:
                common = arriving.get(other, overwritten) & overwritten
                if not walk.leads_to_access[other]:
                    passes_through |= bool(_leads_out(batch)[forward][other])
                elif arriving.get(other) != common:
                    arriving[other] = common
                    pending.append((other, common, False))
    return Reached(sorted(rows), passes_through)


class _Walk(NamedTuple):
    """By block, for one direction and some accesses."""

    following: Adjacency
    access_starts: Rows
    """Where its accesses start among them; with one more entry."""
    leads_to_access: Mask
    """Has it, or a block that follows it, one of them? If not, it need not be entered."""


def _walk_towards(batch: Batch, blocks: Indices, forward: bool) -> _Walk:
    following, preceding = cfg.jumps(batch)[:: 1 if forward else -1]
    counts = np.bincount(blocks, minlength=len(following.starts) - 1)
    return _Walk(following, np.append(0, counts.cumsum()), reach(preceding, np.flatnonzero(counts)))


@per_batch
def _leads_out(batch: Batch) -> dict[bool, Mask]:
    """Forwards and backwards, for each block: does a path from it come to an end?"""
    successors, predecessors = cfg.jumps(batch)
    return {
        True: reach(predecessors, np.flatnonzero(cfg.exit_blocks(batch))),
        False: reach(successors, np.flatnonzero(np.diff(predecessors.starts) == 0)),
    }


def _related(batch: Batch, start: int, wanted: int) -> Rows:
    """The accesses of what `start` accesses that have this mode, or may overwrite it."""
    every = based_accesses(batch)
    found = np.flatnonzero(every.bases == every.bases[start])
    found = found[(every.modes[found] & wanted != 0) | every.stores_exactly[found]]
    related: Rows = found[may_overlap(batch, every.entries[found], _path(batch, start))]
    return related


def _path(batch: Batch, access: int) -> Path:
    entry = based_accesses(batch).entries[access]
    return index_path(batch, entry) if entry >= 0 else ()


def _holds(whole: Path, part: Path) -> bool:
    return part[: len(whole)] == whole
