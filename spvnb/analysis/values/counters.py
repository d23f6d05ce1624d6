"""Loop counters as expressions, and the number of turns for which a test of them holds.

An expression is a `Term` over constants and counters, each of which is its bits.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from spvnb.analysis.values.ssa.arithmetic import COMPARISONS, SIGNED, fold
from spvnb.grammar import Op

MAX_STEPS = 10_000
"""A counter that is not an integer stepped by adding is followed for this many turns."""


class Counter(NamedTuple):
    place: int


class Term(NamedTuple):
    opcode: int
    a: "Expression"
    b: "Expression"
    width: int
    result_width: int


Expression = int | Counter | Term
State = tuple[int | None, ...]


class Recurrence(NamedTuple):
    """For each counter, its first value and its next."""

    starts: tuple[int, ...]
    steps: tuple[Expression, ...]


def evaluate(expression: Expression, state: State) -> int | None:
    if isinstance(expression, Counter):
        return state[expression.place]
    if not isinstance(expression, Term):
        return expression
    a, b = evaluate(expression.a, state), evaluate(expression.b, state)
    if a is None or b is None:
        return None
    is_known, bits = fold(expression.opcode, a, b, expression.width, expression.result_width)
    return bits if is_known else None


def signed(bits: int, width: int) -> int:
    return (bits + (half := 1 << width - 1)) % (2 * half) - half


def _offset(expression: Expression) -> int | None:
    """What it adds to the first counter, if that is all it does."""
    if not isinstance(expression, Term):
        return 0 if expression == Counter(0) else None
    opcode, a, b = expression[:3]
    if opcode == Op.IAdd and isinstance(a, int):
        a, b = b, a
    if opcode not in (Op.IAdd, Op.ISub) or not isinstance(b, int) or (inner := _offset(a)) is None:
        return None
    return signed(inner + b if opcode == Op.IAdd else inner - b, expression.width)


def _stride(counters: Recurrence) -> int | None:
    return _offset(counters.steps[0]) if len(counters.steps) == 1 else None


def _states(counters: Recurrence) -> Iterator[State]:
    state: State = counters.starts
    while True:
        yield state
        before, state = state, tuple(evaluate(step, state) for step in counters.steps)
        if state == before:
            return


@lru_cache(4096)
def state_after(counters: Recurrence, turns: int) -> State:
    if (stride := _stride(counters)) and isinstance(step := counters.steps[0], Term):
        return (signed((counters.starts[0] + turns * stride) % (1 << step.width), 64),)
    *_, last = islice(_states(counters), min(turns, MAX_STEPS) + 1)
    return last


def _solve(test: Term, wanted: bool, counters: Recurrence, stride: int) -> int | None:
    """For a comparison of a counter with a constant. None if it outlasts a wrap of the counter."""
    moving, limit = (test.a, test.b) if isinstance(test.b, int) else (test.b, test.a)
    assert isinstance(limit, int)
    start, size = evaluate(moving, counters.starts), 1 << test.width
    assert start is not None
    is_equality = test.opcode in (Op.IEqual, Op.INotEqual)
    for is_signed in (False, True) if is_equality else (COMPARISONS[test.opcode] & SIGNED != 0,):
        lowest = -size // 2 * is_signed
        first, last = ((bits - lowest) % size + lowest for bits in (start, limit))
        near = max((last - first) // stride, 0)
        wraps = (lowest + (size - 1) * (stride > 0) - first) // stride + 1
        for turns in (0, 1, near, near + 1, wraps):
            if turns <= wraps and evaluate(test, state_after(counters, turns)) != wanted:
                return turns
    return None


@lru_cache(4096)
def passes(test: Expression, wanted: bool, counters: Recurrence) -> int | None:
    """How many turns in a row the test gives what is `wanted`; None if that is not found."""
    if (stride := _stride(counters)) and isinstance(test, Term) and test.opcode in COMPARISONS:
        sides = {type(side) is int or _offset(side) is not None for side in (test.a, test.b)}
        if sides == {True} and isinstance(test.a, int) != isinstance(test.b, int):
            return _solve(test, wanted, counters, stride)
    for turns, state in enumerate(islice(_states(counters), MAX_STEPS + 1)):
        if (result := evaluate(test, state)) != wanted:
            return None if result is None else turns
    return None
