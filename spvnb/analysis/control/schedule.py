"""An order of a function's blocks in which invocations that have parted meet again.

If the earliest block that any invocation waits at always runs next, all who enter a construct
reach its merge block together. Where nothing declares merges, they meet at the post-dominator.
"""

from typing import NamedTuple

from spvnb.analysis.control import cfg
from spvnb.analysis.control.constructs import constructs
from spvnb.analysis.control.dominance import reachable_blocks
from spvnb.binary.batch import Batch
from spvnb.ir.environment import in_kernel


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
    nesting, reachable = constructs(batch), reachable_blocks(batch)
    order = _reverse_postorder(batch, function)
    ranks = {block: rank for rank, block in enumerate(order)}
    loops: dict[int, tuple[int, ...]] = {-1: ()}
    keys: dict[tuple[int, ...], tuple[int, bool]] = {}
    for block in order:
        outer = int(nesting.outer[block])
        around = loops.get(int(nesting.loops[outer]) if outer >= 0 else -1, ())
        own = (*around, ranks[block])
        if nesting.is_loop[block]:
            loops[block] = own
        if reachable[block]:
            keys[own] = block, False
            if nesting.is_loop[block]:
                keys[*own, len(order)] = block, True
    found = Schedule({}, {})
    for turn, key in enumerate(sorted(keys)):
        block, is_return = keys[key]
        (found.next_iterations if is_return else found.turns)[block] = turn
    return found


def _reverse_postorder(batch: Batch, function: int) -> list[int]:
    """A merge block and a continue target are searched first, so that they come last."""
    merges, successors = cfg.merges(batch), cfg.jumps(batch).successors
    entry = int(cfg.functions(batch).block_starts[function])
    follows_merges = not in_kernel(batch, cfg.blocks(batch).rows[entry : entry + 1])[0]

    def ahead(block: int) -> list[int]:
        declared = [int(merges.continues[block]), int(merges.merges[block])] * follows_merges
        return [each for each in successors.of(block) + declared if each >= 0]

    seen, stack, finished = {entry}, [(entry, ahead(entry))], []
    while stack:
        if not (pending := stack[-1][1]):
            finished.append(stack.pop()[0])
        elif (following := pending.pop()) not in seen:
            seen.add(following)
            stack.append((following, ahead(following)))
    return finished[::-1]
