"""Kernels whose blocks jump anywhere, against a walk of one invocation at a time."""

import random
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
from helpers.promises import Promises
from hypothesis import given, settings
from hypothesis import strategies as st

import spvnb
from spvnb.execution.wave import Observer

LANES, FUEL, FIRST_LABEL = 16, 12, 100
HEAD = f"""OpCapability Addresses
OpCapability Kernel
OpCapability Int64
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %main "main" %id
OpName %words "words"
OpDecorate %id BuiltIn GlobalInvocationId
%void = OpTypeVoid
%bool = OpTypeBool
%int = OpTypeInt 32 0
%long = OpTypeInt 64 0
%long3 = OpTypeVector %long 3
%input = OpTypePointer Input %long3
%global = OpTypePointer CrossWorkgroup %int
%signature = OpTypeFunction %void %global
%id = OpVariable %input Input
{"".join(f"%c{n} = OpConstant %int {n} " for n in range(32))}
%main = OpFunction %void None %signature
%words = OpFunctionParameter %global
%start = OpLabel
%ids = OpLoad %long3 %id
%lane = OpCompositeExtract %long %ids 0
%word = OpPtrAccessChain %global %words %lane
%given = OpLoad %int %word
OpBranch %{FIRST_LABEL}"""


class Graph(NamedTuple):
    """Each block has phis for `a`, `b` and the steps so far, and its edges swap `a` and `b`.

    The first target of a block is a later one, and is the only one taken once the fuel is spent.
    """

    targets: list[list[int]]

    @classmethod
    def random(cls, chance):
        size, backwards = chance.randint(3, 9), chance.choice([0, 0.3, 0.7])

        def other(n):
            return chance.randrange(0 if chance.random() < backwards else n + 1, size)

        ways = [
            [chance.randint(n + 1, min(n + 2, size - 1))]
            + [other(n) for _ in range(chance.choice([0, 1, 1, 1, 2]))]
            for n in range(size - 1)
        ]
        return cls([[*dict.fromkeys(each)] * (chance.random() < 0.95) for each in ways] + [[]])

    def reached(self, starts, without=None):
        found, pending = [], [*starts]
        while pending:
            if (block := pending.pop(0)) not in (*found, without):
                found.append(block)
                pending += self.targets[block]
        return found

    def text(self):
        lines, blocks = [HEAD], self.reached([0])
        for n in blocks:
            parents = [p for p in blocks if n in self.targets[p]]
            lines.append(f"%{FIRST_LABEL + n} = OpLabel")
            for phi, source, first in (
                ("a", "b", "given"),
                ("b", "sum", "c1"),
                ("t", "next", "c0"),
            ):
                pairs = [f"%{source}{p} %{FIRST_LABEL + p}" for p in parents]
                pairs += [f"%{first} %start"] * (n == 0)
                lines.append(f"%{phi}{n} = OpPhi %int {' '.join(pairs)}")
            lines.append(f"""%times{n} = OpIMul %int %a{n} %c{2 * n + 3}
                %sum{n} = OpIAdd %int %times{n} %b{n}
                %next{n} = OpIAdd %int %t{n} %c1""")
            lines.append(self._ending(n, [f"%{FIRST_LABEL + each}" for each in self.targets[n]]))
        return "\n".join([*lines, "OpFunctionEnd"])

    def _ending(self, n, labels):
        if len(labels) < 2:
            return f"OpBranch {labels[0]}" if labels else f"OpStore %word %sum{n} OpReturn"
        choice = f"""%high{n} = OpShiftRightLogical %int %sum{n} %c3
            %way{n} = OpUMod %int %high{n} %c{len(labels)}
            %fresh{n} = OpULessThan %bool %t{n} %c{FUEL}
            %taken{n} = OpSelect %int %fresh{n} %way{n} %c0"""
        if len(labels) == 3:
            return f"{choice} OpSwitch %taken{n} {labels[0]} 1 {labels[1]} 2 {labels[2]}"
        test = f"%first{n} = OpIEqual %bool %taken{n} %c0"
        return f"{choice} {test} OpBranchConditional %first{n} {labels[0]} {labels[1]}"

    def walk(self, a):
        """The blocks that one invocation passes, and its result."""
        path, b = [0], 1
        while True:
            targets, total = self.targets[path[-1]], (a * (2 * path[-1] + 3) + b) % (1 << 32)
            if not targets:
                return path, total
            path.append(targets[(total >> 3) % len(targets) if len(path) <= FUEL else 0])
            a, b = b, total

    def loops(self):
        """By header, the blocks of its natural loop; None if a cycle has two entries."""
        blocks, loops, forward = self.reached([0]), {}, [[*each] for each in self.targets]
        for header in blocks:
            inside = {*blocks} - {*self.reached([0], without=header)}
            for latch in (n for n in inside if header in self.targets[n]):
                forward[latch].remove(header)
                own = (n for n in inside if latch in self.reached([n], without=header))
                loops.setdefault(header, {header}).update(own)
        return None if any(map(Graph(forward).is_on_cycle, blocks)) else loops

    def is_on_cycle(self, block):
        return block in self.reached(self.targets[block])

    def post_dominators(self, block):
        others = self.reached(self.targets[block])
        return [n for n in others if all(self.targets[k] for k in self.reached([block], without=n))]


class Visits(Observer):
    """Each run of a block, with its lanes."""

    def __init__(self, module):
        labels = module.blocks.query("position > position.min()")
        self._blocks = dict(zip(labels["position"] + 1, labels["id"] - FIRST_LABEL, strict=True))
        self.seen = []

    def step(self, wave, position, _):
        if position in self._blocks:
            self.seen.append((self._blocks[position], tuple(wave.lanes.tolist())))


def meetings(paths, loops):
    """Lanes are together where they are in the same turn of every loop around a block."""
    found = defaultdict(list)
    for lane, path in enumerate(paths):
        turns = {}
        for block in path:
            turns = {h: turns.get(h, 0) + (h == block) for h in loops if block in loops[h]}
            found[block, *turns.values()].append(lane)
    return [(key[0], tuple(lanes)) for key, lanes in found.items()]


def check_kernel(graph, seed):
    """Gives what kinds of cases it held."""
    module, kinds = spvnb.assemble(graph.text()), Counter()
    words = np.random.default_rng(seed).integers(0, 1 << 32, LANES).tolist()
    run = module.run({"words": words}, groups=2, workgroup_size=LANES // 2, subgroup_size=4)
    paths, results = zip(*map(graph.walk, words), strict=True)
    assert run.value("words") == [*results]
    run._execution.replay(visits := Visits(module))
    for lane, path in enumerate(paths):
        assert [block for block, lanes in visits.seen if lane in lanes] == path

    for step, (block, lanes) in enumerate(visits.seen):
        for joint in graph.post_dominators(block) if graph.targets[block][1:] else ():
            # Within a cycle, lanes may come to the post-dominator in different turns.
            if not graph.is_on_cycle(joint):
                (there,) = [later for other, later in visits.seen[step:] if other == joint]
                assert {*lanes} <= {*there}
                kinds["met"] += 1
    if (loops := graph.loops()) is not None:
        assert sorted(visits.seen) == sorted(meetings(paths, loops))
    kinds["irreducible" if loops is None else "loops" if loops else "acyclic"] += 1
    assert not Promises(module).hold(run).broken
    return kinds


def test_lanes_go_their_own_ways_and_meet_again():
    kinds = Counter()

    @settings(max_examples=60)
    @given(st.integers(0, 1 << 32))
    def check(seed):
        kinds.update(check_kernel(Graph.random(random.Random(seed)), seed))

    check()
    assert min(kinds[each] for each in ("met", "irreducible", "loops", "acyclic")) >= 5


def test_what_follows_a_cycle_with_two_entries_waits_for_it():
    graph = Graph([[1, 2], [2], [3], [4, 1], []])
    assert check_kernel(graph, seed=0).keys() == {"met", "irreducible"}


def test_it_waits_in_each_turn_of_a_loop_around_it_too():
    graph, words = Graph([[1, 2], [2], [3], [4, 1], [5, 0], []]), [*range(LANES)]
    module = spvnb.assemble(graph.text())
    run = module.run({"words": words}, workgroup_size=LANES)
    run._execution.replay(visits := Visits(module))
    turns = max(graph.walk(word)[0].count(4) for word in words)
    assert [block for block, _ in visits.seen].count(4) == turns > 1


def test_a_phi_varies_if_an_inner_loop_jumps_straight_back_to_its_header():
    assert "loops" in check_kernel(Graph([[2], [], [4], [], [5, 4, 2], []]), seed=681)
