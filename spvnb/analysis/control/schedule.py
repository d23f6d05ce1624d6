"""An order of a function's blocks in which invocations that have parted meet again.

If the earliest block that any invocation waits at always runs next, all who enter a construct
reach its merge block together. Where nothing declares merges, they meet at the post-dominator.
"""

from typing import NamedTuple

from spvnb.analysis.control import cfg
from spvnb.analysis.control.constructs import back_edges, constructs
from spvnb.analysis.control.dominance import reachable_blocks
from spvnb.binary.batch import Batch
from spvnb.ir.environment import in_kernel
from spvnb.support.arrays import lookup


class Schedule(NamedTuple):
    """Lower turns come first."""

    turns: dict[int, int]
    """By block, for those that can be reached, in order."""
    next_iterations: dict[int, int]
    """By loop header: its turn for those who come back to it, after all of the loop's blocks."""

    def turn(self, source: int, target: int) -> int:
        is_back = self.turns[target] <= self.turns[source] and target in self.next_iterations
        return self.next_iterations[target] if is_back else self.turns[target]


def schedule(batch: Batch, function: int) -> Schedule:
    order, reachable = _reverse_postorder(batch, function), reachable_blocks(batch)
    outer, headers = _loops(batch, order)
    loops: dict[int, tuple[int, ...]] = {-1: ()}
    keys: dict[tuple[int, ...], tuple[int, bool]] = {}
    for rank, block in enumerate(order):
        own = (*loops.get(outer.get(block, -1), ()), rank)
        if block in headers:
            loops[block] = own
        if reachable[block]:
            keys[own] = block, False
            if block in headers:
                keys[*own, len(order)] = block, True
    found = Schedule({}, {})
    for turn, key in enumerate(sorted(keys)):
        block, is_return = keys[key]
        (found.next_iterations if is_return else found.turns)[block] = turn
    return found


def _loops(batch: Batch, order: dict[int, int]) -> tuple[dict[int, int], set[int]]:
    """By block, the header of the innermost loop around it but its own; and all headers."""
    nesting, blocks = constructs(batch), list(order)
    closing = cfg.edges(batch).sources[back_edges(batch).is_irreducible]
    if order.keys().isdisjoint(closing.tolist()):
        loops = lookup(nesting.loops, nesting.outer[blocks], -1).tolist()
        return dict(zip(blocks, loops, strict=True)), {n for n in blocks if nesting.is_loop[n]}

    # A cycle with several entries must end before what follows it too. As in Havlak's forest, its
    # header is the block that the search came to first.
    predecessors, outer, headers = cfg.jumps(batch).predecessors, dict[int, int](), set()
    ranks = {block: rank for rank, block in enumerate(blocks)}
    for rank, header in enumerate(blocks):
        pending = [header]
        while pending:
            for source in predecessors.of(pending.pop()):
                if rank <= ranks.get(source, -1) < rank + order[header]:
                    headers.add(header)
                    if source != header and outer.get(source) != header:
                        outer[source] = header
                        pending.append(source)
    return outer, headers


def _reverse_postorder(batch: Batch, function: int) -> dict[int, int]:
    """Each block with the size of its subtree in the search, which stands right after it.

    A merge block and a continue target are searched first, so that they come last.
    """
    merges, successors = cfg.merges(batch), cfg.jumps(batch).successors
    entry = int(cfg.functions(batch).block_starts[function])
    follows_merges = not in_kernel(batch, cfg.blocks(batch).rows[entry : entry + 1])[0]

    def ahead(block: int) -> list[int]:
        declared = [int(merges.continues[block]), int(merges.merges[block])] * follows_merges
        return [each for each in successors.of(block) + declared if each >= 0]

    seen, stack, finished = {entry}, [(entry, 0, ahead(entry))], []
    while stack:
        if not (pending := stack[-1][2]):
            block, seen_before, _ = stack.pop()
            finished.append((block, len(seen) - seen_before))
        elif (following := pending.pop()) not in seen:
            stack.append((following, len(seen), ahead(following)))
            seen.add(following)
    return dict(finished[::-1])
