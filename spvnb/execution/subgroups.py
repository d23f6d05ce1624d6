"""Operations across the active lanes of a subgroup.

Lane `n` has the place `n % size` in subgroup `n // size`. Floats are combined in the order of the
lanes. Reading a lane that is inactive or does not exist is undefined in the specification, and
gives zero here.
"""

import re
from collections.abc import Callable
from functools import partial

import numpy as np

from spvnb.execution.combining import COMBINERS, combined_as, identity
from spvnb.ir.semantics.values import Array, Lanes, Numeric, ValueType

SubgroupEvaluator = Callable[..., Array]
"""Takes the active lanes, the subgroup size, and the id operands after the scope and operation."""

_BALLOT_BITS = 128
_NAME = re.compile(
    r"Op(?:GroupNonUniform|Group|Subgroup)(?:Bitwise|Logical)?(\w+?)(?:NonUniformAMD|KHR|NV|EXT)?"
)
_OPERATION = re.compile(r"(Clustered|Partitioned|)(Reduce|InclusiveScan|ExclusiveScan)(?:NV|EXT)?")


def subgroup_evaluator(
    name: str, result: ValueType, operation: str | None
) -> SubgroupEvaluator | None:
    """The function that runs a subgroup or group instruction, or None if it is not supported.

    `operation` is the name of its GroupOperation, if it has one.
    """
    match = _NAME.fullmatch(name)
    if not match or not isinstance(result, Numeric):
        return None
    scan = _OPERATION.fullmatch(operation or "")
    if scan and match[1] in COMBINERS:
        compute: SubgroupEvaluator = partial(_arithmetic, match[1], scan[1], scan[2])
    elif scan and match[1] == "BallotBitCount":
        compute = partial(_bit_count, scan[2])
    elif match[1] in _PLAIN:
        compute = _PLAIN[match[1]]
    else:
        return None
    return lambda *arguments: compute(*arguments).astype(result.dtype, copy=False)


def lane_mask(name: str, lanes: Lanes, size: int) -> Array:
    """The built-in `SubgroupEqMask`, or that with Ge, Gt, Le or Lt, as four words for each lane."""
    place = lanes % size
    ranges: dict[str, tuple[Array | int, Array | int]] = {
        "Eq": (place, place + 1),
        "Ge": (place, size),
        "Gt": (place + 1, size),
        "Le": (0, place + 1),
        "Lt": (0, place),
    }
    start, stop = ranges[name.removeprefix("Subgroup")[:2]]
    return np.asarray(_below(stop) & ~_below(start))


def _packed(bits: Array) -> Array:
    """A ballot for each row of at most 128 booleans."""
    octets = np.zeros((len(bits), _BALLOT_BITS // 8), np.uint8)
    octets[:, : (bits.shape[1] + 7) // 8] = np.packbits(bits, axis=1, bitorder="little")
    return octets.view("<u4").T


_BELOW = _packed(np.tri(_BALLOT_BITS + 1, _BALLOT_BITS, -1, np.bool_))


def _below(place: Array | int) -> Array:
    """The ballot of all places before this one."""
    return _BELOW.take(np.atleast_1d(place), axis=1)


def _unpacked(ballot: Array, size: int) -> Array:
    octets = np.ascontiguousarray(ballot.T, "<u4").view(np.uint8)
    return np.unpackbits(octets, axis=1, count=size, bitorder="little")


def _split(lanes: Lanes, size: int) -> tuple[Array, Array]:
    """Each lane's subgroup, counted from the first active one, and its place there."""
    group = lanes // size
    return group - group[0], lanes - group * size


def _grid(group: Array, place: Array, size: int, value: Array, inactive: object = 0) -> Array:
    """A value with its axis of lanes spread into one of groups and one of places."""
    grid = np.full((*value.shape[:-1], group.max() + 1, size), inactive, value.dtype)
    grid[..., group, place] = value
    return grid


def _read(lanes: Lanes, size: int, value: Array, source: Array) -> Array:
    """For each lane, the value at the place `source` of its subgroup."""
    group, place = _split(lanes, size)
    source = source.astype(np.int64, copy=False)
    # One more place, which no lane has, answers for all that lie outside the subgroup.
    source = np.where((source < 0) | (source >= size), size, source)
    return np.asarray(_grid(group, place, size + 1, value)[..., group, source])


def _leaders(lanes: Lanes, size: int) -> Array:
    """For each lane, the entry of the first active lane of its subgroup."""
    return np.asarray(np.searchsorted(lanes, lanes // size * size))


def _first(lanes: Lanes, size: int, value: Array) -> Array:
    return value if value.shape[-1] == 1 else value.take(_leaders(lanes, size), axis=-1)


def _any(lanes: Lanes, size: int, predicate: Array) -> Array:
    group, place = _split(lanes, size)
    return np.asarray(_grid(group, place, size, predicate).any(axis=-1))[group]


def _all(lanes: Lanes, size: int, predicate: Array) -> Array:
    return ~_any(lanes, size, ~predicate)


def _all_equal(lanes: Lanes, size: int, value: Array) -> Array:
    equal = np.atleast_2d(value == _first(lanes, size, value))
    return _all(lanes, size, np.asarray(equal.all(axis=0)))


def _ballot(lanes: Lanes, size: int, predicate: Array) -> Array:
    group, place = _split(lanes, size)
    return _packed(_grid(group, place, size, predicate)).take(group, axis=1)


def _partition(lanes: Lanes, size: int, value: Array) -> Array:
    group, place = _split(lanes, size)
    value = np.atleast_2d(value)
    equal = (_grid(group, place, size, value)[:, group] == value[..., None]).all(axis=0)
    active = _ballot(lanes, size, np.ones(1, np.bool_))
    # A NaN equals nothing, but its lane still belongs to its own subset.
    return np.asarray(_packed(equal) & active | lane_mask("Eq", lanes, size))


def _bit(ballot: Array, place: Array) -> Array:
    word = np.choose(place.astype(np.int64) >> 5, ballot, mode="clip")
    return np.asarray((word >> (place & 31).astype(np.uint32)) & 1 & (place < _BALLOT_BITS))


def _bit_count(scan: str, lanes: Lanes, size: int, ballot: Array) -> Array:
    stop = size if scan == "Reduce" else lanes % size + (scan == "InclusiveScan")
    return np.asarray(np.bitwise_count(ballot & _below(stop)).sum(axis=0))


def _lowest_bit(lanes: Lanes, size: int, ballot: Array) -> Array:
    return np.asarray(_unpacked(ballot, size).argmax(axis=1))


def _highest_bit(lanes: Lanes, size: int, ballot: Array) -> Array:
    return np.asarray(size - 1 - _unpacked(ballot, size)[:, ::-1].argmax(axis=1))


def _cluster_size(size: int, cluster: Array | None) -> int:
    return size if cluster is None else min(max(int(cluster[0]), 1), size)


def _rotate(
    lanes: Lanes, size: int, value: Array, delta: Array, cluster: Array | None = None
) -> Array:
    size = _cluster_size(size, cluster)
    return _read(lanes, size, value, (lanes + delta.astype(np.int64)) % size)


def _shuffle_by(step: np.ufunc, lanes: Lanes, size: int, value: Array, operand: Array) -> Array:
    return _read(lanes, size, value, step(lanes % size, operand.astype(np.int64)))


def _window(lanes: Lanes, size: int, low: Array, high: Array, shift: Array) -> Array:
    """Reads from two values laid end to end, as Intel's shuffles do."""
    source = lanes % size + shift
    from_high = _read(lanes, size, high, source - size)
    return np.where(source < size, _read(lanes, size, low, source), from_high)


def _arithmetic(
    operation: str,
    subsets: str,
    scan: str,
    lanes: Lanes,
    size: int,
    value: Array,
    subset: Array | None = None,
) -> Array:
    if subsets == "Clustered":
        size = _cluster_size(size, subset)
    group, place = _split(lanes, size)
    if subsets == "Partitioned" and subset is not None:
        group = np.unique(group * size + _lowest_bit(lanes, size, subset), return_inverse=True)[1]
    dtype = combined_as(operation, value.dtype)
    # Each row begins with the identity, which is what an exclusive scan gives its first lane.
    grid = _grid(group, place + 1, size + 1, value.view(dtype), identity(operation, dtype))
    totals = COMBINERS[operation].accumulate(grid, axis=-1, dtype=dtype)
    return totals[..., group, size if scan == "Reduce" else place + (scan == "InclusiveScan")]


# By the name without its prefix, and without the suffix of an extension that kept the meaning.
_PLAIN: dict[str, SubgroupEvaluator] = {
    "Elect": lambda lanes, size: _leaders(lanes, size) == np.arange(len(lanes)),
    "All": _all,
    "Any": _any,
    "AllEqual": _all_equal,
    **dict.fromkeys(("Broadcast", "Shuffle", "ReadInvocation", "ShuffleINTEL"), _read),
    **dict.fromkeys(("BroadcastFirst", "FirstInvocation"), _first),
    "Ballot": _ballot,
    "Partition": _partition,
    "InverseBallot": lambda lanes, size, ballot: _bit(ballot, lanes % size),
    "BallotBitExtract": lambda lanes, size, ballot, place: _bit(ballot, place.astype(np.uint32)),
    "BallotFindLSB": _lowest_bit,
    "BallotFindMSB": _highest_bit,
    **dict.fromkeys(("ShuffleXor", "ShuffleXorINTEL"), partial(_shuffle_by, np.bitwise_xor)),
    "ShuffleUp": partial(_shuffle_by, np.subtract),
    "ShuffleDown": partial(_shuffle_by, np.add),
    "ShuffleDownINTEL": lambda lanes, size, current, following, delta: _window(
        lanes, size, current, following, delta.astype(np.int64)
    ),
    "ShuffleUpINTEL": lambda lanes, size, previous, current, delta: _window(
        lanes, size, previous, current, size - delta.astype(np.int64)
    ),
    "Rotate": _rotate,
    "QuadBroadcast": lambda lanes, size, value, place: _read(lanes, 4, value, place),
    "QuadSwap": lambda lanes, size, value, direction: _shuffle_by(
        np.bitwise_xor, lanes, 4, value, direction + 1
    ),
    "QuadAll": lambda lanes, size, predicate: _all(lanes, 4, predicate),
    "QuadAny": lambda lanes, size, predicate: _any(lanes, 4, predicate),
}
