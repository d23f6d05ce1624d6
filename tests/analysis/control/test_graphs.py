"""Dominators and loops against their definitions, worked out by brute force."""

import random

import numpy as np
import pytest
from helpers.building import FIRST_LABEL, from_graph
from hypothesis import given, settings
from hypothesis import strategies as st


def reached(graph, starts, without=None):
    seen, pending = set(), list(starts)
    while pending:
        if (node := pending.pop()) not in seen and node != without:
            seen.add(node)
            pending += graph[node]
    return seen


def reverse(graph):
    return [[a for a, targets in enumerate(graph) if b in targets] for b in range(len(graph))]


def dominated(graph, roots):
    """By node: itself, and the nodes that are cut off without it."""
    live = reached(graph, roots)
    return [(live - reached(graph, roots, node)) | {node} for node in range(len(graph))]


def immediate(below):
    above = [[a for a in range(len(below)) if a != b and b in below[a]] for b in range(len(below))]
    return [min(each, key=lambda a: len(below[a]), default=-1) for each in above]


def numbers(column):
    return (column.astype("Int64") - FIRST_LABEL).fillna(-1).tolist()


def check(graph):
    module, nodes = from_graph(graph), range(len(graph))
    blocks, backward, live = module.blocks, reverse(graph), reached(graph, [0])
    below = dominated(graph, [0])
    before = dominated(backward, [node for node in nodes if not graph[node]])
    assert numbers(blocks["immediate_dominator"]) == immediate(below)
    assert numbers(blocks["immediate_post_dominator"]) == immediate(before)
    assert blocks["reachable"].tolist() == [node in live for node in nodes]
    for a in nodes[:8]:
        for question, truth in ((module.dominates, below), (module.post_dominates, before)):
            assert {b for b in nodes if question(FIRST_LABEL + a, FIRST_LABEL + b)} == truth[a]

    latches = {h: [a for a in backward[h] if a in below[h]] for h in sorted(live)}
    loops = {h: reached(backward, each, h) & live | {h} for h, each in latches.items() if each}
    assert numbers(module.loops["header"]) == list(loops)
    around = [[h for h in loops if node in loops[h]] for node in nodes]
    assert blocks["loop_depth"].tolist() == [len(each) for each in around]
    innermost = [min(each, key=lambda h: len(loops[h]), default=-1) for each in around]
    assert numbers(blocks["loop"]) == innermost

    def has_cycle(kept):
        return any(node in reached(kept, kept[node]) for node in live)

    is_back = iter(module.edges["back_edge"])
    assert not has_cycle([[b for b in targets if not next(is_back)] for targets in graph])
    forward = [[b for b in targets if a not in below[b]] for a, targets in enumerate(graph)]
    assert module.functions["irreducible"].item() == has_cycle(forward)


@st.composite
def graphs(draw):
    size = draw(st.integers(1, 9))
    return [draw(st.lists(st.integers(0, size - 1), max_size=3)) for _ in range(size)]


@given(graphs())
@settings(max_examples=100)
def test_small_graphs(graph):
    check(graph)


@pytest.mark.parametrize("seed", range(40))
def test_larger_graphs(seed):
    chance, size = random.Random(seed), 20 + seed
    span = chance.choice([3, 6, size])

    def near(node):
        return min(max(node + chance.randint(-span, span), 0), size - 1)

    ways = [[node + 1] * (chance.random() < 0.9) for node in range(size - 1)]
    graph = [
        way + [near(n) for _ in range(chance.choice([0, 1, 1, 2]))] for n, way in enumerate(ways)
    ]
    check([chance.sample(targets, len(targets)) for targets in graph] + [[]])


def test_a_chain_of_100_000_blocks():
    size = 100_000
    module = from_graph([[node + 1] for node in range(size - 1)] + [[]])
    assert numbers(module.blocks["immediate_dominator"]) == list(range(-1, size - 1))
    assert module.does_nothing(FIRST_LABEL, FIRST_LABEL + size - 1)
    assert module.functions["cyclomatic_complexity"].item() == 1


@pytest.mark.parametrize("declared", [True, False])
def test_loops_nested_1000_deep(declared):
    depth = 1000  # the entry, the headers going in, the latches coming out, the exit
    graph = [[node + 1] for node in range(depth + 1)]
    graph += [[depth - level, depth + level + 2] for level in range(depth)] + [[]]
    merges = {h: (2 * depth + 2 - h, 2 * depth + 1 - h) for h in range(1, depth + 1)}
    module = from_graph(graph, merges if declared else None)
    going_in = np.arange(depth + 1)
    assert module.blocks["loop_depth"].tolist() == [*going_in, *going_in[::-1]]
    assert set(module.loops["form"]) == {"do_while"}
    assert module.functions[["num_loops", "nesting_depth"]].iloc[0].tolist() == [depth, depth]
