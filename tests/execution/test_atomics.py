"""Atomics of many lanes, against one lane at a time."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spvnb.execution.atomics import atomic_evaluator


def as_signed(number):
    return number.view(f"i{number.itemsize}")


def as_unsigned(number):
    return number.view(f"u{number.itemsize}")


RULES = {
    "IIncrement": lambda old: old + 1,
    "IDecrement": lambda old: old - 1,
    "IAdd": lambda old, new: old + new,
    "ISub": lambda old, new: old - new,
    "SMin": lambda old, new: min(old, new, key=as_signed),
    "SMax": lambda old, new: max(old, new, key=as_signed),
    "UMin": lambda old, new: min(old, new, key=as_unsigned),
    "UMax": lambda old, new: max(old, new, key=as_unsigned),
    "And": lambda old, new: old & new,
    "Or": lambda old, new: old | new,
    "Xor": lambda old, new: old ^ new,
    "Exchange": lambda old, new: new,
    "CompareExchange": lambda old, new, comparator: new if old == comparator else old,
    "CompareExchangeWeak": lambda old, new, comparator: new if old == comparator else old,
    "FAddEXT": lambda old, new: old + new,
    "FMinEXT": lambda old, new: new if np.isnan(old) or new < old else old,
    "FMaxEXT": lambda old, new: new if np.isnan(old) or new > old else old,
}
PLACES = (
    st.lists(st.sampled_from([0, 0, 0, 0, 1, 1, 2, 3, 4, 5, 6]), min_size=1, max_size=40)
    | st.lists(st.integers(0, 6), min_size=1, unique=True).map(sorted)
).map(np.array)


@pytest.mark.parametrize("name", RULES)
@given(places=PLACES, seed=st.integers(0, 999))
def test_lanes_go_one_at_a_time(name, places, seed):
    rng, rule = np.random.default_rng(seed), RULES[name]
    if name.startswith("F"):
        pool = np.array([0.1, -0.7, 3, 1e4, 1e-3, np.nan], rng.choice(["f2", "f4", "f8"]))
    else:
        pool = np.array([0, 1, -1, 2**31 - 1]).astype(rng.choice(["i4", "u4", "i8", "u8"]))
    memory = rng.choice(pool, 7)
    count = rule.__code__.co_argcount - 1
    operands = [rng.choice(pool, rng.choice([1, len(places)], p=[0.2, 0.8])) for _ in range(count)]
    before, seen = memory[places], []
    for value in (before, *operands):
        value.flags.writeable = False

    with np.errstate(all="ignore"):
        results, after = atomic_evaluator("OpAtomic" + name, pool.dtype)(places, before, *operands)
        for lane, place in enumerate(places):
            seen.append(memory[place])
            memory[place] = rule(memory[place], *(each[lane % len(each)] for each in operands))
    np.testing.assert_array_equal(results, np.array(seen), strict=True)
    np.testing.assert_array_equal(after, memory[places], strict=True)


def test_a_counter_hands_out_tickets():
    add = atomic_evaluator("OpAtomicIAdd", np.dtype("u4"))
    results, after = add(np.zeros(16384, np.int64), np.full(16384, 5, "u4"), np.uint32([2]))
    assert results.tolist() == list(range(5, 5 + 2 * 16384, 2))
    assert set(after.tolist()) == {5 + 2 * 16384}


def test_exchanges_can_succeed_one_after_another():
    swap = atomic_evaluator("OpAtomicCompareExchange", np.dtype("i4"))
    expected = np.arange(100, dtype="i4")
    results, after = swap(np.zeros(100, np.int64), np.zeros(100, "i4"), expected + 1, expected)
    assert (results.tolist(), set(after.tolist())) == (list(range(100)), {100})


def test_only_the_first_lane_finds_a_flag_clear():
    test_and_set = atomic_evaluator("OpAtomicFlagTestAndSet", np.dtype("u4"))
    results, after = test_and_set(np.array([0, 4, 0]), np.uint32([0, 1, 0]))
    assert (results.tolist(), after.tolist()) == ([False, True, True], [1, 1, 1])


@pytest.mark.parametrize("name", ["OpAtomicLoad", "OpAtomicStore", "OpAtomicFlagClear", "OpIAdd"])
def test_others_have_no_evaluator(name):
    assert atomic_evaluator(name, np.dtype("u4")) is None
