"""What the graphs of blocks share: how a block is named, marked and shaded."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from spvnb.analysis.control import cfg
from spvnb.analysis.control.constructs import constructs
from spvnb.analysis.control.dominance import dominators
from spvnb.analysis.control.function_lookup import function_names
from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.views.core.html import format_number
from spvnb.views.graphs.code import spelt
from spvnb.views.graphs.engine import Badge, LegendEntry, Node, Tone

_EXITS = {
    Op.Return: Badge("return", "accent"),
    Op.ReturnValue: Badge("return", "accent"),
    Op.Unreachable: Badge("unreachable", "muted"),
    Op.Kill: Badge("discard", "bad"),
    Op.TerminateInvocation: Badge("discard", "bad"),
}


@dataclass(frozen=True)
class Emphasis:
    """What the user wants to stand out. Blocks are given by their number in the batch."""

    blocks: frozenset[int] = frozenset()
    positions: frozenset[int] = frozenset()
    values: Mapping[int, float] = field(default_factory=dict)
    values_name: str = ""

    @property
    def legend(self) -> list[LegendEntry]:
        entries = [LegendEntry("highlighted", sample="highlight")] if self.blocks else []
        if self.values:
            low, high = (format_number(end(self.values.values())) for end in (min, max))
            label = f"{self.values_name or 'value'}: {low} to {high}"
            entries.append(LegendEntry(label, sample="shade"))
        return entries


def function_title(batch: Batch, function: int) -> str:
    name: str | None = function_names(batch)[function].as_py()
    return name or spelt(batch, int(cfg.functions(batch).ids[function]))


class BlockNodes:
    """Makes the nodes of one function. A node's key is the id of its first block."""

    def __init__(self, batch: Batch, function: int, emphasis: Emphasis) -> None:
        self._batch, self._emphasis = batch, emphasis
        self._span = cfg.functions(batch).blocks_of(function)
        self._blocks, self._exits = cfg.blocks(batch), cfg.exit_blocks(batch)
        self._is_live = dominators(batch).enter >= 0
        merges, span = cfg.merges(batch), slice(self._span.start, self._span.stop)
        self._roles = {"continue": set(merges.continues[span]), "merge": set(merges.merges[span])}
        self._low = min(emphasis.values.values(), default=0)
        self._spread = max(emphasis.values.values(), default=0) - self._low

    def key(self, block: int) -> int | str:
        result = int(self._blocks.ids[block])
        row = int(self._blocks.rows[block])
        is_first = self._batch.definitions[self._batch.operand_starts[row]] == row
        return result if is_first else f"{result}_at_{row}"  # a damaged module may repeat an id

    def name(self, block: int) -> str:
        return spelt(self._batch, int(self._blocks.ids[block]))

    def node(self, block: int) -> Node:
        first, last = int(self._blocks.rows[block]), int(self._blocks.end_rows[block])
        terminator = int(self._batch.opcodes[last])
        badges = [Badge(role) for role, held in self._roles.items() if block in held]
        tone: Tone | None = None
        if block == self._span.start:
            badges.append(Badge("entry", tone := "good"))
        if self._exits[block]:
            badges.append(_EXITS.get(terminator, Badge("exit", "bad")))
            tone = tone or badges[-1].tone
        data = {
            "position": first,
            "num_instructions": last - first + 1,
            "terminator": self._batch.grammar.opcode_name(terminator),
            "loop_depth": int(constructs(self._batch).loop_depths[block]),
            "reachable": bool(self._is_live[block]),
        }
        tooltip = f"block {self.key(block)}, positions {first} to {last}"
        return Node(
            self.key(block),
            self.name(block),
            tone=None if tone == "muted" else tone,
            tooltip=tooltip + ("" if data["reachable"] else ", never reached"),
            data=data,
            **self._emphasised([block], badges),
        )

    def folded(self, blocks: list[int], title: str, summary: str, tone: Tone | None) -> Node:
        exits = int(self._exits[blocks].sum())
        badges = [Badge(summary)]
        if blocks[0] == self._span.start:
            badges.append(Badge("entry", "good"))
        if exits:
            badges.append(Badge("1 exit" if exits == 1 else f"{exits:,} exits", "accent"))
        return Node(
            self.key(blocks[0]),
            title,
            tone=tone,
            tooltip=f"unfold={self.key(blocks[0])} opens this",
            folded=True,
            **self._emphasised(blocks, badges),
        )

    def _emphasised(self, blocks: list[int], badges: list[Badge]) -> dict[str, Any]:
        known, shade = self._emphasis.values, None
        if values := [known[block] for block in blocks if block in known]:
            shade = (max(values) - self._low) / self._spread if self._spread else 0.5
            badges = [*badges, Badge("≤ " * (len(blocks) > 1) + format_number(max(values)))]
        return {
            "badges": badges,
            "shade": shade,
            "highlight": not self._emphasis.blocks.isdisjoint(blocks),
            "dim": not self._is_live[blocks].any(),
        }
