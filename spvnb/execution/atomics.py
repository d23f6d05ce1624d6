"""Atomics of many lanes at once, with the outcome of one lane at a time in ascending order."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from spvnb.execution.combining import COMBINERS, combined_as
from spvnb.ir.semantics.values import Array

AtomicEvaluator = Callable[..., tuple[Array, Array]]
"""Takes each lane's place in memory, what that held, and the Value and Comparator if there are any.
Gives what each lane saw, and what its place holds when all lanes are done."""


class _Update(NamedTuple):
    step: Callable[..., Array]
    """From contents and operands to new contents, for lanes at different places."""
    history: Callable[..., Array]
    """From one place's content and its lanes' operands to its content before each and after all."""


def atomic_evaluator(name: str, dtype: np.dtype[Any]) -> AtomicEvaluator | None:
    """The function that runs an atomic that reads and writes a `dtype`, or None for any other."""
    if not name.startswith("OpAtomic"):
        return None
    dtype = np.dtype(dtype)
    operation = name.removeprefix("OpAtomic").removesuffix("EXT").removesuffix("Weak")
    one = np.ones(1, dtype)
    if operation in ("IIncrement", "IDecrement"):
        update = _combining(np.add if operation == "IIncrement" else np.subtract)
        return lambda places, before: _in_order(update, dtype, places, before, one)
    if operation == "FlagTestAndSet":
        return _test_and_set
    if operation in COMBINERS:
        return partial(_in_order, _combining(COMBINERS[operation]), combined_as(operation, dtype))
    return partial(_in_order, _UPDATES[operation], dtype) if operation in _UPDATES else None


def _test_and_set(places: Array, before: Array) -> tuple[Array, Array]:
    seen, after = _in_order(
        _UPDATES["Exchange"], before.dtype, places, before, np.ones_like(before)
    )
    return seen != 0, after


def _in_order(
    update: _Update, dtype: np.dtype[Any], places: Array, before: Array, *operands: Array
) -> tuple[Array, Array]:
    if (places[1:] > places[:-1]).all() and len(places) == len(before) >= max(map(len, operands)):
        after = update.step(*(each.view(dtype) for each in (before, *operands)))
        return before, after.view(before.dtype)
    places, contents, *values = np.broadcast_arrays(places, before, *operands)
    order = np.argsort(places, kind="stable")
    places = places[order]
    values = [value[order].view(dtype) for value in values]
    starts = np.flatnonzero(np.concatenate([[True], places[1:] != places[:-1]]))
    counts = np.diff(starts, append=len(order))
    contents = contents[order[starts]].view(dtype)
    seen = np.empty(len(order), dtype)

    # Few places can have many lanes, and each takes one step. The others advance together, a lane
    # at a time. So n lanes take at most 2 √n steps, however they are spread.
    crowded = counts > math.isqrt(len(order))
    for place in np.flatnonzero(crowded):
        entries = slice(starts[place], starts[place] + counts[place])
        history = update.history(contents[place : place + 1], *(v[entries] for v in values))
        seen[entries], contents[place] = history[:-1], history[-1]
    waiting, turn = np.flatnonzero(~crowded), 0
    while len(waiting):
        next_up = starts[waiting] + turn
        seen[next_up] = held = contents[waiting]
        contents[waiting] = update.step(held, *(value[next_up] for value in values))
        turn += 1
        waiting = waiting[counts[waiting] > turn]

    results, after = np.empty_like(seen), np.empty_like(seen)
    results[order], after[order] = seen, np.repeat(contents, counts)
    return results.view(before.dtype), after.view(before.dtype)


def _combining(ufunc: np.ufunc) -> _Update:
    return _Update(
        ufunc, lambda held, values: ufunc.accumulate(np.append(held, values), 0, held.dtype)
    )


def _compare_exchange(held: Array, value: Array, comparator: Array) -> Array:
    return np.where(held == comparator, value, held)


def _compare_exchange_history(held: Array, values: Array, comparators: Array) -> Array:
    """Goes from one lane that changes the place to the next. In a retry loop there is only one."""
    history = np.empty(len(values) + 1, held.dtype)
    changes = values != comparators
    content, start = held[0], 0
    while (succeeds := (comparators[start:] == content) & changes[start:]).any():
        lane = start + int(succeeds.argmax())
        history[start : lane + 1] = content
        content, start = values[lane], lane + 1
    history[start:] = content
    return history


_UPDATES = {
    "ISub": _combining(np.subtract),
    "Exchange": _Update(lambda held, value: np.broadcast_to(value, held.shape), np.append),
    "CompareExchange": _Update(_compare_exchange, _compare_exchange_history),
}
