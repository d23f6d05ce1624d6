"""What the static tables promise, held against every step and access of a run.

It reads only the public tables, and shares no logic with the analyses behind them.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace

import numpy as np
import pandas as pd

from spvnb.execution.composites import extract, leaves, mapped
from spvnb.execution.wave import Observer
from spvnb.grammar import Op
from spvnb.grammar.enumerants import Decoration, Storage
from spvnb.ir.index import module_index

_BUFFERS = (Storage.Uniform, Storage.StorageBuffer, Storage.PushConstant)
_NOT_BEGUN, _UNSURE, _BEGUN = range(3)


@dataclass(eq=False)
class _Loop:
    """Blocks go by id."""

    position: int
    header: int
    exact: int | None
    most: int
    latches: list[int]
    blocks: set[int]
    """Those from which the header is reached again; or all of a loop that never goes back."""
    tests: list[int]
    """Those that have a way out, unless they test a constant, as `while (true)` does."""
    bare_tests: list[int]
    """Of those, each `if (...) break;` of an endless loop."""


def _reached(starts, links, stop):
    found, pending = {stop}, [*starts]
    while pending:
        if (block := pending.pop()) not in found:
            found.add(block)
            pending += links[block]
    return found


class _Flow:
    def __init__(self, module, decided):
        self.sources, self.targets, self._back = (defaultdict(set) for _ in range(3))
        self._decided = decided
        self._blocks = {row.id: row for row in _rows(module.blocks)}
        for edge in _rows(module.edges):
            if self._blocks[edge.source].reachable and edge.kind not in ("merge", "continue"):
                self.sources[edge.target].add(edge.source)
                self.targets[edge.source].add(edge.target)
                if edge.back_edge:
                    self._back[edge.target].add(edge.source)

    def loop(self, row):
        latches = [*self._back[row.header]]
        ends = latches or [each.id for each in self._blocks.values() if each.loop == row.header]
        blocks = _reached(ends, self.sources, row.header)
        tests = [block for block in blocks - self._decided if self.targets[block] - blocks]
        empty = {n for n in self.sources[row.merge_block] if self._blocks[n].num_instructions == 2}
        is_endless = latches and not {*latches} & {*tests}
        bare = [n for n in tests if is_endless and self.targets[n] & (empty - blocks)]
        counts = row.trip_count, row.max_trip_count
        return _Loop(row.position, row.header, *counts, latches, blocks, tests, bare)


def _rows(table):
    """With None for what is null."""
    columns = (table[name].to_numpy(object, na_value=None) for name in table)
    return [
        SimpleNamespace(**dict(zip(table, row, strict=True))) for row in zip(*columns, strict=True)
    ]


def _are_equal(a, b):
    return bool(((a == b) | ((a != a) & (b != b))).all())


class Promises(Observer):
    """`checked` counts what was held by its kind, and `broken` has each (kind, place) that failed.

    A level counts as checked only if the step had lanes that could have disagreed. Give a table to
    put it in the place of the module's own.
    """

    def __init__(self, module, *, uniformity=None, loops=None, active_ranges=None):
        self.checked, self.broken, self._constants = Counter(), set(), {}
        self._module = module
        levels = module.uniformity if uniformity is None else uniformity
        self._rows = {row.position: row for row in _rows(levels)}
        rows = self._rows.values()
        self._selections = {row.block for row in rows if row.opcode == "OpSelectionMerge"}
        self._flow = _Flow(module, {row.block for row in rows if row.condition == "constant"})
        self._loops = defaultdict(list)
        counted = _rows(module.loops if loops is None else loops)
        for loop in (self._flow.loop(row) for row in counted if row.max_trip_count is not None):
            for block in loop.blocks:
                self._loops[block].append(loop)
        self._ranges = _rows(module.active_ranges if active_ranges is None else active_ranges)

    def hold(self, run):
        program = run._execution.program
        self._entry, self._types = (program.name, program.stage), program.types
        self._wave, self._calls, self._allowed, self._turns = None, [], {}, {}
        run._execution.replay(self)
        self._end_wave()
        return self

    def _judge(self, kind, place, holds):
        self.checked[kind] += 1
        if not holds:
            self.broken.add((kind, place))

    def _begin_wave(self, wave):
        self._end_wave()
        self._wave, self._last_blocks = wave, defaultdict(lambda: np.zeros(wave.count, int))
        self._groups = {
            **dict.fromkeys(("constant", "uniform"), 0 * wave.all),
            "workgroup": wave.all // wave.launch.together,
            "subgroup": wave.slots // wave.launch.subgroup_size,
            "quad": wave.slots // 4,
        }

    def _end_wave(self):
        for loop in self._turns:
            self._end_loop(loop, self._wave.all)
        self._turns, self._block = {}, {}

    def step(self, wave, position, value):
        if wave is not self._wave:
            self._begin_wave(wave)
        if (row := self._rows.get(position)) is None:
            return
        if row.opcode == "OpFunctionCall":
            self._calls[wave.depth :] = [position]
        # A block is entered anew unless this step follows the last one in it.
        block, last = self._block.get(wave.depth, (None, 0))
        self._block[wave.depth] = row.block, position
        if block != row.block or position <= last:
            self._enter(wave, row)
        if row.opcode in ("OpStore", "OpFunctionCall"):
            for loop in self._loops[row.block]:
                self._may_have_begun(loop, wave.lanes)
        self._check_control(wave, row)
        self.returned(wave, position, value)

    def returned(self, wave, position, value):
        row = self._rows[position]
        kind, level = "value", row.value
        if row.condition and len(self._flow.targets[row.block]) > 1:
            kind, level = "condition", row.condition
        if value is None or level not in self._groups:
            return
        parts, groups = list(leaves(value)), self._groups[level][wave.lanes]
        if len(pairs := np.flatnonzero(groups[1:] == groups[:-1])):
            varying = (part for part in parts if part.shape[-1] > 1)
            holds = all(_are_equal(part[..., pairs], part[..., pairs + 1]) for part in varying)
            self._judge(f"{level} {kind}", position, holds)
        if level == "constant":
            own = [part[..., 0] for part in parts]
            key = self._entry, *self._calls[: wave.depth], position
            if (first := self._constants.setdefault(key, own)) is not own:
                self._judge("constant again", position, all(map(_are_equal, first, own)))

    def _check_control(self, wave, row):
        if row.control == "constant":
            self._judge("constant control", row.position, False)
        elif row.control in self._groups:
            groups = self._groups[row.control]
            holds = wave.lanes is wave.all
            holds = holds or np.isin(groups, groups[wave.lanes]).sum() == len(wave.lanes)
            self._judge(f"{row.control} control", row.position, holds)

    def _enter(self, wave, row):
        """A lane's last turn counts once it has passed a way out or come to the way back.

        It does not if the loop's own test ends it before any store. Otherwise it may or may not.
        """
        lanes, block = wave.lanes, row.block
        before = self._last_blocks[row.function][lanes]
        self._last_blocks[row.function][lanes] = block
        for loop in self._loops[block]:
            turns, progress = self._turns.setdefault(loop, np.zeros((2, wave.count), int))
            if block == loop.header:
                self._end_loop(loop, lanes[~np.isin(before, loop.latches)])
                turns[lanes] += 1
                progress[lanes] = _NOT_BEGUN
            else:
                progress[lanes[np.isin(before, loop.tests)]] = _BEGUN
            if block in loop.latches:
                progress[lanes] = _BEGUN
            is_choice = block in self._selections and block not in loop.bare_tests
            if is_choice or not self._flow.targets[block] & loop.blocks:
                self._may_have_begun(loop, lanes)

    def _may_have_begun(self, loop, lanes):
        progress = self._turns[loop][1]
        progress[lanes] = np.maximum(progress[lanes], _UNSURE)

    def _end_loop(self, loop, lanes):
        turns, progress = self._turns[loop][:, lanes[self._turns[loop][0, lanes] > 0]]
        self._turns[loop][0, lanes] = 0
        if len(turns):
            least, most = turns - (progress < _BEGUN), turns - (progress < _UNSURE)
            self._judge("max_trip_count", loop.position, (least <= loop.most).all())
            if loop.exact is not None:
                holds = ((least <= loop.exact) & (loop.exact <= most)).all()
                self._judge("trip_count", loop.position, holds)

    def access(self, wave, part, access, is_write):
        variable, direction = part.allocation.variable, "written" if is_write else "read"
        if variable is None or variable.storage not in _BUFFERS:
            return
        key = variable.id, direction, part.allocation.region.size
        if key not in self._allowed:
            self._allowed[key] = self._allowed_bytes(*key)
        spans = mapped(lambda x: np.add.outer(x.offsets, np.arange(x.stored.itemsize)), access.plan)
        if self._rows[wave.position].opcode == "OpLoad":
            spans = self._taken(wave.position, spans)
        for span in leaves(spans):
            holds = self._allowed[key][np.add.outer(part.offsets, span)].all()
            self._judge(direction, wave.position, holds)

    def _taken(self, position, spans):
        """A struct or an array that is loaded whole counts only for the parts taken from it."""
        index, taken = module_index(self._module._batch), []
        _, _, (_, type_id, result_id, *_) = index.at(position)
        if (of := self._types.of(type_id)).form not in ("struct", "array"):
            return spans
        for user in self._users.get(result_id, ()):
            _, opcode, words = index.at(user)
            if opcode not in (Op.CompositeExtract, Op.CopyLogical, Op.CopyObject):
                return spans
            taken.append(self._taken(user, extract(of, spans, words[4:])))
        return tuple(taken)

    @cached_property
    def _users(self):
        """The positions of the instructions in blocks that use each id."""
        uses = self._module.operands.query("kind == 'IdRef'")
        return uses[uses["position"].isin(self._rows)].groupby("word")["position"].agg(list)

    def _allowed_bytes(self, variable_id, direction, size):
        allowed = np.zeros(size, bool)
        for row in self._ranges:
            is_own = (row.id, row.entry_point, row.stage) == (variable_id, *self._entry)
            if is_own and getattr(row, direction):
                for start in range(row.offset, size, row.stride or size)[: row.repeats]:
                    allowed[start:][: row.size_bytes] = True
        return allowed


_IN_A_DRAW = ("BaseVertex", "BaseInstance", "DrawIndex", "DeviceIndex", "HelperInvocation")
_IN_A_PRIMITIVE = (
    *("FrontFacing", "PrimitiveId", "Layer", "ViewportIndex", "ViewIndex", "ShadingRateKHR"),
)


def _varying(of, pattern, is_flat, random, count):
    """Tame numbers for `count` invocations. `pattern` has those of one, and so their type."""
    if of.members:
        parts = zip(of.field_names, of.members, strict=True)
        return {
            name: _varying(
                each.type,
                pattern[name],
                is_flat or Decoration.Flat in each.decorations,
                random,
                count,
            )
            for name, each in parts
        }
    shape = count, *pattern.shape[1:]
    numbers = random.integers(0, 2 if pattern.dtype.kind == "b" else 8, shape)
    numbers = random.uniform(-0.2, 1, shape) if pattern.dtype.kind == "f" else numbers
    return numbers[np.arange(count) // 4 if is_flat else ...].astype(pattern.dtype)


def varied_run(module, entry, seed, **options):
    """A run of a row of `entry_points`, in which all that may differ between invocations does."""
    options |= {"entry_point": entry.entry_point, "stage": entry.stage, "subgroup_size": 8}
    if entry.stage in ("GLCompute", "Kernel"):
        size = (6, 2) if pd.isna(entry.workgroup_x) else None
        return module.run(groups=(2, 2), workgroup_size=size, seed=seed, **options)
    first, random, inputs = module.run(seed=seed, **options), np.random.default_rng(seed), {}
    for each in first._execution.program.variables:
        name = each.built_in or ""
        if each.storage == Storage.Input and name not in _IN_A_DRAW and "Subgroup" not in name:
            is_flat = name in _IN_A_PRIMITIVE if name else Decoration.Flat in each.decorations
            is_flat &= entry.stage == "Fragment"
            inputs[each.id] = _varying(each.type, first.outputs[each.id], is_flat, random, 32)
    return module.run(inputs, seed=seed, **options)
