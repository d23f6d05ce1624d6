"""A growing one-to-one pairing of the nodes of two modules, and the ways to extend it by their ids.

Any pairing gives a true diff, because pairs are compared afterwards. A better one gives a shorter.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable

import numpy as np

from spvnb.diff.colours import Colours, lone_pairs
from spvnb.diff.union_graph import NONE, OPENERS, UNDEFINED, PairGraph
from spvnb.support.arrays import Mask

Pair = tuple[int, int]


class Pairing:
    def __init__(self, graph: PairGraph) -> None:
        self.graph, self.refs = graph, graph.refs
        self.opcodes: list[int] = graph.opcodes.tolist()
        self.shapes: list[int] = graph.shapes.tolist()
        self.owners: list[int] = graph.owners.tolist()
        self.partners = [NONE] * graph.size
        self.votes: Counter[Pair] = Counter()
        """How often paired instructions name these two nodes, unpaired then, in the same place."""
        self.new_functions: list[Pair] = []
        """Those whose bodies are still to be lined up."""
        self._yet_to_vote: list[Pair] = []

    def join(self, first: int, second: int) -> None:
        self.partners[first], self.partners[second] = second, first
        self._yet_to_vote.append((first, second))
        if self.opcodes[first] in OPENERS:
            self.new_functions.append((first, second))

    def unpaired(self) -> Mask:
        marks: Mask = np.array(self.partners, np.int64) == NONE
        return marks

    def are_free(self, first: int, second: int) -> bool:
        return self.partners[first] == self.partners[second] == NONE

    def same_scope(self, first: int, second: int) -> bool:
        """Are both declarations, or both in functions that are paired?"""
        owner, other = self.owners[first], self.owners[second]
        return owner == other if NONE in (owner, other) else self.partners[owner] == other

    def are_equal(self, first: int, second: int) -> bool:
        partners = self.partners
        mapped = [partners[ref] for ref in self.refs[first]]
        return self.shapes[first] == self.shapes[second] and mapped == self.refs[second]

    def are_akin(self, first: int, second: int) -> bool:
        """Could one have been edited into the other?"""
        opcodes = self.opcodes[first], self.opcodes[second]
        if opcodes[0] == opcodes[1]:
            return True
        if UNDEFINED in opcodes or opcodes[0] in OPENERS or opcodes[1] in OPENERS:
            return False
        grammar = self.graph.batches[0].grammar
        classes = {grammar.opclass(opcode) for opcode in opcodes}
        return len(classes) == 1 or (self.owners[first] != NONE and "Control-Flow" not in classes)

    def join_lone(self, colours: Colours, among: Mask) -> None:
        """Pair those whose colour no other unpaired node of either module has."""
        firsts, seconds = lone_pairs(self.graph, colours, among & self.unpaired())
        for first, second in zip(firsts.tolist(), seconds.tolist(), strict=True):
            self.join(first, second)

    def join_by_key(
        self,
        among: Mask,
        key: Callable[[int], Hashable],
        *,
        refs: slice = slice(None),
        lone: bool = False,
    ) -> None:
        """Pair, in file order, those of one scope with equal keys and whose `refs` correspond.

        With `lone`, only where there is no choice.
        """
        partners, owners = self.partners, self.owners
        nodes = np.flatnonzero(among & self.unpaired())
        cut = int(np.searchsorted(nodes, self.graph.split))
        firsts = nodes[:cut].tolist()
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for node in nodes[cut:].tolist() if firsts else ():
            waiting[key(node), owners[node], *self.refs[node][refs]].append(node)
        if not waiting:
            return

        def counterpart(node: int) -> Hashable:
            owner = NONE if owners[node] == NONE else partners[owners[node]]
            if owner == NONE != owners[node]:
                return None
            return key(node), owner, *[partners[ref] for ref in self.refs[node][refs]]

        rivals = Counter(map(counterpart, firsts) if lone else ())
        for node in firsts:
            others = waiting.get(wanted := counterpart(node))
            if others and (not lone or len(others) == rivals[wanted] == 1):
                self.join(node, others.popleft())

    def shared_places(self, first: int, second: int) -> Iterable[Pair]:
        """The nodes that two paired instructions name in the same places."""
        refs, others = self.refs[first], self.refs[second]
        return zip(refs, others, strict=True) if len(refs) == len(others) else ()

    def follow_refs(self, needed: list[int]) -> None:
        """Pair what paired instructions name, once it has the votes that both nodes need."""
        partners, votes = self.partners, self.votes
        while self._yet_to_vote:
            for pair in self.shared_places(*self._yet_to_vote.pop()):
                first, second = pair
                if partners[first] == partners[second] == NONE:
                    votes[pair] += 1
                    if votes[pair] >= max(needed[first], needed[second]):
                        self.join_if_fit(first, second)

    def join_if_fit(self, first: int, second: int) -> None:
        fit = self.are_free(first, second) and self.same_scope(first, second)
        if fit and self.are_akin(first, second):
            self.join(first, second)
