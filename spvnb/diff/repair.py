"""Second thoughts about a pairing: swap partners wherever that leaves fewer differences.

Of two equal loads side by side, lining up may pick the wrong one, and every user of it would then
seem changed. The users tell which one was meant.
"""

from collections import Counter

import numpy as np

from spvnb.diff.pairing import Pair, Pairing
from spvnb.diff.union_graph import NONE, OPENERS

_ROUNDS = 8
_REACH = 64
"""How far to look for the paired neighbours that tell whether a pair is in order."""


def repair(pairing: Pairing, labels: list[list[int]]) -> None:
    """Each of `labels` is a hash per node, such as of its name, that a pair had better share."""
    partners, shapes, ordered = pairing.partners, pairing.shapes, pairing.graph.ordered.tolist()

    def worth(first: int, second: int, votes: Counter[Pair]) -> float:
        """About how many rows of the diff this pair saves."""
        if NONE in (first, second):
            return 0
        saved = votes[first, second] + sum(each[first] == each[second] != 0 for each in labels)
        in_place = not ordered[first] or _in_order(pairing, first, second)
        # A move takes two lines and is hard to read, the more so if the instruction changed too.
        return saved + pairing.are_equal(first, second) + (1 if in_place else -0.5)

    for _ in range(_ROUNDS):
        votes = Counter(
            pair
            for first, second in enumerate(partners[: pairing.graph.split])
            if second != NONE
            for pair in pairing.shared_places(first, second)
        )
        rivals = [pair for pair in votes if partners[pair[0]] != pair[1]] + _equals(pairing)
        swaps = 0
        for first, second in sorted(rivals, key=votes.__getitem__, reverse=True):
            old_second, old_first = partners[first], partners[second]
            if old_second == second or pairing.opcodes[first] in OPENERS:
                continue
            if not (pairing.same_scope(first, second) and pairing.are_akin(first, second)):
                continue
            # A type or constant that both modules have is never said to have become another.
            if pairing.owners[first] == NONE and shapes[first] != shapes[second]:
                continue
            # Nor is an equal partner given up for an unequal one on the word of a single user.
            olds = ((first, old_second), (old_first, second))
            has_equal = any(NONE not in pair and pairing.are_equal(*pair) for pair in olds)
            if has_equal and votes[first, second] < 2 and not pairing.are_equal(first, second):
                continue
            old = worth(first, old_second, votes) + worth(old_first, second, votes)
            partners[old_first if old_first != NONE else first] = NONE
            partners[old_second if old_second != NONE else second] = NONE
            partners[first], partners[second] = second, first
            rest = worth(old_first, old_second, votes)
            rest = rest if rest >= 1 and pairing.are_akin(old_first, old_second) else 0
            if worth(first, second, votes) + rest > old:
                swaps += 1
                if rest:
                    partners[old_first], partners[old_second] = old_second, old_first
            else:
                partners[first], partners[second] = old_second, old_first
                if old_second != NONE:
                    partners[old_second] = first
                if old_first != NONE:
                    partners[old_first] = second
        if not swaps:
            return


def _equals(pairing: Pairing) -> list[Pair]:
    """Equal instructions without a result, for which nothing votes, that lack an equal partner."""
    graph, partners = pairing.graph, pairing.partners
    nodes = np.flatnonzero(graph.ordered & (graph.ids == 0)).tolist()
    firsts = [node for node in nodes if node < graph.split]
    settled = {n for n in firsts if partners[n] != NONE and pairing.are_equal(n, partners[n])}
    seconds = {
        (pairing.shapes[node], pairing.owners[node], *pairing.refs[node]): node
        for node in nodes[len(firsts) :]
        if partners[node] not in settled
    }
    pairs = []
    for node in firsts:
        if node not in settled and pairing.refs[node]:
            named = (partners[each] for each in (pairing.owners[node], *pairing.refs[node]))
            pairs.append((node, seconds.get((pairing.shapes[node], *named), NONE)))
    return [pair for pair in pairs if pair[1] != NONE]


def _in_order(pairing: Pairing, first: int, second: int) -> bool:
    body, ordered = pairing.graph.bodies[pairing.owners[first]], pairing.graph.ordered
    for step in (-1, 1):
        for node in range(first + step, first + step * _REACH, step):
            if node not in body:
                break
            if pairing.partners[node] != NONE and ordered[node]:
                if (pairing.partners[node] - second) * step < 0:
                    return False
                break
    return True
