"""Subgroup operations, against the specification's words applied to one lane at a time."""

import operator
from functools import reduce

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spvnb.execution.subgroups import lane_mask, subgroup_evaluator
from spvnb.grammar import grammar_at
from spvnb.ir.semantics.values import Numeric

PREFIX = "OpGroupNonUniform"
SCANS = ("Reduce", "InclusiveScan", "ExclusiveScan")


class Active:
    """Some lanes of a few subgroups."""

    def __init__(self, size, share, seed):
        self.size, self.rng = size, np.random.default_rng(seed)
        chosen = self.rng.random(2 * size + 3) < share
        chosen[self.rng.integers(len(chosen))] = True
        self.lanes = np.flatnonzero(chosen) + size * int(self.rng.integers(3))

    def draw(self, pool, dtype, shape=()):
        """A value that is sometimes shared."""
        length = 1 if self.rng.random() < 0.2 else len(self.lanes)
        return self.rng.choice(np.array(pool).astype(dtype), (*shape, length))

    def each(self, value):
        """A list of a Python value for each lane."""
        return np.broadcast_to(value, (*value.shape[:-1], len(self.lanes))).T.tolist()

    def views(self, value, size=None):
        """For each lane: its place, and the value at each active place of its subgroup."""
        size, groups = size or self.size, {}
        for lane, own in zip(self.lanes.tolist(), self.each(value), strict=True):
            groups.setdefault(lane // size, {})[lane % size] = own
        return [(lane % size, groups[lane // size]) for lane in self.lanes.tolist()]

    def run(self, name, dtype, *operands, operation=None):
        name = name if name.startswith("Op") else PREFIX + name
        evaluate = subgroup_evaluator(name, Numeric(np.dtype(dtype)), operation)
        with np.errstate(all="ignore"):
            result = evaluate(self.lanes, self.size, *operands)
        assert result.dtype == dtype
        return self.each(result)


ACTIVE = st.builds(
    Active, st.sampled_from([4, 8, 32, 64, 128]), st.sampled_from([0, 0.3, 1]), st.integers(0, 999)
)


def ballot_of(places):
    bits = sum(1 << place for place in places)
    return [bits >> shift & 0xFFFFFFFF for shift in (0, 32, 64, 96)]


@given(ACTIVE)
def test_votes_and_ballots(active):
    predicate = active.draw(active.rng.choice([[0, 1, 1], [0, 0, 0], [1, 1, 1]]), bool)
    views = active.views(predicate)
    assert active.run("Elect", bool) == [place == min(group) for place, group in views]
    for word, rule in [("All", all), ("Any", any)]:
        for name in (word, f"OpSubgroup{word}KHR", f"OpGroup{word}"):
            assert active.run(name, bool, predicate) == [rule(g.values()) for _, g in views]
        quads = [rule(quad.values()) for _, quad in active.views(predicate, 4)]
        assert active.run(f"Quad{word}KHR", bool, predicate) == quads
    ballots = [ballot_of(place for place in group if group[place]) for _, group in views]
    assert active.run("Ballot", "u4", predicate) == ballots
    assert active.run("OpSubgroupBallotKHR", "u4", predicate) == ballots


@given(ACTIVE, st.sampled_from([(), (2,)]))
def test_equal_values(active, shape):
    value = active.draw([0.0, -0.0, 0.0, 0.0, 1.0], "f4", shape)
    views = active.views(value)
    same = [[other for other in group if group[other] == group[place]] for place, group in views]
    everywhere = [len(each) == len(group) for each, (_, group) in zip(same, views, strict=True)]
    assert active.run("AllEqual", bool, value) == everywhere
    assert active.run("PartitionNV", "u4", value) == [ballot_of(each) for each in same]
    assert active.run("BroadcastFirst", "f4", value) == [group[min(group)] for _, group in views]


@given(ACTIVE)
def test_reading_a_ballot_ignores_bits_beyond_the_subgroup(active):
    ballot = active.draw([1, 6, 0x80000002, 0xF0F0F0F1], "u4", (4,))
    index = active.draw(range(active.size), "u4")
    bits = [
        [bit for bit in range(active.size) if words[bit // 32] >> bit % 32 & 1]
        for words in active.each(ballot)
    ]
    rows = list(zip((active.lanes % active.size).tolist(), active.each(index), bits, strict=True))
    assert active.run("InverseBallot", bool, ballot) == [own in b for own, _, b in rows]
    assert active.run("BallotBitExtract", bool, ballot, index) == [at in b for _, at, b in rows]
    assert active.run("BallotFindLSB", "u4", ballot) == [min(b) for b in bits]
    assert active.run("BallotFindMSB", "u4", ballot) == [max(b) for b in bits]
    for scan, counts in zip(SCANS, (lambda *_: True, operator.le, operator.lt), strict=True):
        expected = [sum(counts(bit, own) for bit in b) for own, _, b in rows]
        assert active.run("BallotBitCount", "u4", ballot, operation=scan) == expected


@given(ACTIVE)
def test_masks(active):
    for word in ("Eq", "Ge", "Gt", "Le", "Lt"):
        holds, size = getattr(operator, word.lower()), active.size
        mask = lane_mask(f"Subgroup{word}Mask", active.lanes, size)
        expected = [
            ballot_of(bit for bit in range(size) if holds(bit, lane % size))
            for lane in active.lanes.tolist()
        ]
        assert (mask.dtype, mask.T.tolist()) == (np.uint32, expected)


@given(ACTIVE)
def test_shuffles_read_zero_from_a_lane_that_is_not_there(active):
    value = active.draw(range(1, 999), "i2", (2,))
    anywhere = active.draw([0, 1, 2, 3, active.size - 1, active.size, 2**32 - 1], "u4")
    two, three = np.uint32([2]), np.uint32([3])
    for name, operands, source in [
        ("Shuffle", [anywhere], lambda own, n: n),
        ("Broadcast", [two], lambda own, n: n),
        ("OpSubgroupReadInvocationKHR", [three], lambda own, n: n),
        ("OpSubgroupShuffleINTEL", [anywhere], lambda own, n: n),
        ("OpSubgroupShuffleXorINTEL", [anywhere], operator.xor),
        ("ShuffleXor", [anywhere], operator.xor),
        ("ShuffleUp", [anywhere], operator.sub),
        ("ShuffleDown", [anywhere], operator.add),
        ("RotateKHR", [three], lambda own, n: (own + n) % active.size),
        ("RotateKHR", [three, two], lambda own, n: own // 2 * 2 + (own + n) % 2),
        ("QuadBroadcast", [three], lambda own, n: own // 4 * 4 + n),
        ("QuadSwap", [np.uint32([0])], lambda own, n: own // 4 * 4 + [1, 0, 3, 2][own % 4]),
        ("QuadSwap", [np.uint32([1])], lambda own, n: own // 4 * 4 + [2, 3, 0, 1][own % 4]),
        ("QuadSwap", [two], lambda own, n: own // 4 * 4 + [3, 2, 1, 0][own % 4]),
    ]:
        rows = zip(active.views(value), active.each(operands[0]), strict=True)
        expected = [group.get(source(own, n), [0, 0]) for (own, group), n in rows]
        assert active.run(name, "i2", value, *operands) == expected, name


def signed(number):
    return (number + 2**31) % 2**32 - 2**31


# The dtype, the rule and its identity. The sign of a type must not matter.
ARITHMETIC = {
    "IAdd": ("u4", lambda a, b: (a + b) % 2**32, 0),
    "IMul": ("u4", lambda a, b: a * b % 2**32, 1),
    "SMin": ("u4", lambda a, b: min(a, b, key=signed), 2**31 - 1),
    "SMax": ("u4", lambda a, b: max(a, b, key=signed), 2**31),
    "UMin": ("i4", lambda a, b: min(a, b, key=lambda n: n % 2**32), -1),
    "UMax": ("i4", lambda a, b: max(a, b, key=lambda n: n % 2**32), 0),
    "FAdd": ("f8", operator.add, 0),
    "FMul": ("f8", operator.mul, 1),
    "FMin": ("f4", min, np.inf),
    "FMax": ("f2", max, -np.inf),
    "BitwiseAnd": ("u1", operator.and_, 255),
    "BitwiseOr": ("i8", operator.or_, 0),
    "BitwiseXor": ("i4", operator.xor, 0),
    "LogicalAnd": ("?", operator.and_, True),
    "LogicalOr": ("?", operator.or_, False),
    "LogicalXor": ("?", operator.xor, False),
}


@pytest.mark.parametrize("name", ARITHMETIC)
@settings(max_examples=12)
@given(active=ACTIVE)
def test_arithmetic(name, active):
    dtype, rule, identity = ARITHMETIC[name]
    value = active.draw({"?": [0, 1], "f": [0.1, -3.3, 7]}.get(dtype[0], [-5, 3, 77]), dtype)
    for operation, cluster, takes in [
        ("Reduce", None, lambda other, own: True),
        ("InclusiveScan", None, operator.le),
        ("ExclusiveScan", None, operator.lt),
        ("ClusteredReduce", 2, lambda other, own: other // 2 == own // 2),
    ]:
        expected = [
            reduce(rule, [group[other] for other in group if takes(other, own)], identity)
            for own, group in active.views(value)
        ]
        operands = [value, np.uint32([cluster])] if cluster else [value]
        assert active.run(name, dtype, *operands, operation=operation) == expected


def worked(name, lanes, size, *operands, operation=None):
    evaluate = subgroup_evaluator(name, Numeric(operands[0].dtype), operation)
    return evaluate(np.array(lanes), size, *operands).tolist()


def test_a_minimum_of_vectors_passes_over_nan():
    value = np.float32([[np.nan, 2, 1], [4, np.nan, 5]])
    assert worked(PREFIX + "FMin", [0, 1, 3], 4, value, operation="Reduce") == [[1] * 3, [4] * 3]


def test_a_partitioned_scan_stays_in_its_subset():
    ballots = np.uint32([ballot_of(places) for places in ([0, 2], [1, 3]) * 4]).T
    value, operation = np.arange(1, 9), "PartitionedInclusiveScanNV"
    totals = worked(PREFIX + "IAdd", range(8), 4, value, ballots, operation=operation)
    assert totals == [1, 2, 4, 6, 5, 6, 12, 14]


def test_a_workgroup_can_have_any_size():
    lanes, ones = range(600), np.int32([1])
    counted = worked("OpGroupIAdd", lanes, 300, ones, operation="ExclusiveScan")
    assert counted == [*range(300)] * 2
    shared = worked("OpGroupBroadcast", lanes, 300, np.arange(600), np.uint64([299]))
    assert shared == [299] * 300 + [599] * 300


def test_intel_shuffles_go_on_into_a_second_value():
    operands = np.int32([1, 2, 3, 4]), np.int32([5, 6, 7, 8]), np.uint32([1])
    assert worked("OpSubgroupShuffleDownINTEL", range(4), 4, *operands) == [2, 3, 4, 5]
    assert worked("OpSubgroupShuffleUpINTEL", range(4), 4, *operands) == [4, 5, 6, 7]


def test_every_non_uniform_instruction_is_supported_and_pipes_are_not():
    result = Numeric(np.dtype("u4"))
    names = [
        op.name
        for op in grammar_at(None).core.by_value.values()
        if op.name.startswith("OpGroupNonUniform")
    ]
    assert len(names) > 35
    assert [name for name in names if not subgroup_evaluator(name, result, "Reduce")] == []
    for name in ("OpGroupAsyncCopy", "OpGroupCommitReadPipe", "OpSubgroupBlockReadINTEL", "OpIAdd"):
        assert subgroup_evaluator(name, result, None) is None
