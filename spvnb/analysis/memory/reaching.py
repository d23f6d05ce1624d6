"""Which writes a read may see, within one function of one module.

Only accesses that start from the same variable or pointer are related, so aliases are not followed.
A call counts as an access of what it is given, and of the globals that its callee uses.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from spvnb.analysis.control import cfg
from spvnb.analysis.control.calls import calls
from spvnb.analysis.memory.effects import global_uses, touches
from spvnb.analysis.memory.places import Path, index_path, may_overlap
from spvnb.analysis.memory.pointers import origins, pointers
from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.grammar.effects import READ, WRITE
from spvnb.grammar.enumerants import Storage
from spvnb.grammar.opcodes import CHAINS
from spvnb.support.errors import MAX_TYPE_DEPTH

_UNSHARED = (Storage.Function, Storage.Private, Storage.Output)
_MAX_OVERWRITTEN = 16
"""Parts beyond this many are taken as not overwritten, which errs on the safe side."""


class Access(NamedTuple):
    row: int
    base: int
    """The row of the variable, parameter or computed pointer that it starts from."""
    steps: tuple[int, ...]
    """The rows of the access chains and casts that lead from there, the last one first."""
    path: Path
    mode: int
    replaces: bool
    """Is all that `path` selects certain to hold the written value afterwards?"""


class Reached(NamedTuple):
    rows: list[int]
    passes_through: bool
    """Does some path get to the function's entry, or forwards to an exit, with the value intact?"""


class Memory:
    """The accesses of a module, by instruction and by base."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._blocks: list[int] = cfg.blocks(batch).at(np.arange(len(batch.opcodes))).tolist()
        self.by_row: dict[int, list[Access]] = defaultdict(list)
        self.by_base: dict[int, dict[int, list[Access]]] = defaultdict(lambda: defaultdict(list))
        """By base, then by block, in order."""
        for access in sorted({*self._direct(), *self._by_callees()}, key=lambda each: each[:3]):
            if self._blocks[access.row] >= 0 and access.mode & (READ | WRITE):
                self.by_row[access.row].append(access)
                self.by_base[access.base][self._blocks[access.row]].append(access)

    def _direct(self) -> Iterable[Access]:
        every, (rows, entries, _, modes) = pointers(self._batch), touches(self._batch)
        pointer_rows, parents = every.rows.tolist(), origins(self._batch).parents.tolist()
        for row, entry, mode in zip(rows.tolist(), entries.tolist(), modes.tolist(), strict=True):
            if every.is_handle[entry]:
                continue
            steps: list[int] = []
            path, exact = index_path(self._batch, entry), True
            while parents[entry] != entry and len(steps) < MAX_TYPE_DEPTH:
                opcode = self._batch.opcodes[pointer_rows[entry]]
                if opcode in (Op.Load, Op.Phi, Op.Select):
                    break
                exact &= opcode in (*CHAINS, Op.CopyObject)
                steps.append(pointer_rows[entry])
                entry = parents[entry]
            replaces = exact and None not in path and every.storage[entry] in _UNSHARED
            replaces &= mode == WRITE and self._batch.opcodes[row] in (Op.Store, Op.CopyMemory)
            yield Access(row, pointer_rows[entry], tuple(steps), path, mode, bool(replaces))

    def _by_callees(self) -> Iterable[Access]:
        used, pointer_rows = defaultdict(list), pointers(self._batch).rows
        functions, entries, modes, _ = global_uses(self._batch)
        columns = functions.tolist(), pointer_rows[entries].tolist(), modes.tolist()
        for function, base, mode in zip(*columns, strict=True):
            used[function].append((base, mode))
        rows, _, callees = calls(self._batch)
        for row, callee in zip(rows.tolist(), callees.tolist(), strict=True):
            yield from (Access(row, base, (), (), mode, False) for base, mode in used[callee])

    def reached(self, start: Access, *, forward: bool) -> Reached:
        """The reads that may see a write or, backwards, the writes that a read may see."""
        jumps, accesses = cfg.jumps(self._batch), self.by_base[start.base]
        following = jumps.successors if forward else jumps.predecessors
        wanted, step = (READ, 1) if forward else (WRITE, -1)
        rows, passes_through = set(), False

        # For each block, the parts that every path to it has overwritten. The sets only shrink.
        arriving: dict[int, frozenset[Path]] = {}
        pending = [(self._blocks[start.row], frozenset[Path](), True)]
        while pending:
            block, overwritten, is_first = pending.pop()
            for access in accesses.get(block, [])[::step]:
                if is_first and (access.row - start.row) * step <= 0:
                    continue
                if not may_overlap(access.path, start.path):
                    continue
                shared = max(access.path, start.path, key=len)
                if access.mode & wanted and not any(_holds(part, shared) for part in overwritten):
                    rows.add(access.row)
                if access.replaces and _holds(access.path, start.path):
                    break
                if access.replaces and len(overwritten) < _MAX_OVERWRITTEN:
                    overwritten |= {access.path}
            else:
                others = following.of(block)
                passes_through |= not others
                for other in others:
                    common = arriving.get(other, overwritten) & overwritten
                    if arriving.get(other) != common:
                        arriving[other] = common
                        pending.append((other, common, False))
        return Reached(sorted(rows), passes_through)


def _holds(whole: Path, part: Path) -> bool:
    return part[: len(whole)] == whole
