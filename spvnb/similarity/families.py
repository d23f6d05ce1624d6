"""Families of near-duplicates, by MinHash, in time and memory that follow the number of modules.

Two modules are *linked* if the Jaccard index of their bags of shingles reaches the threshold, and a
family is all that links connect. Each bag gets a *signature*: the least of its shingles under each
of many hash functions. Two bags agree in one place with a chance equal to their index. For each
*band* of places, modules are sorted by their signatures read from there on, which brings similar
ones together. Each is then compared exactly with the few before it that agree in the whole band.
So a link may be missed, but none is ever false.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.ir.hashing import mix
from spvnb.similarity.shingles import Bags
from spvnb.support.arrays import Indices, Words, chain_ends, indices
from spvnb.support.kernels import Index, kernel, subkernel
from spvnb.support.pandas_compat import STR
from spvnb.support.parallel import map_threads
from spvnb.support.progress import with_progress

_PLACES = 128
_MISS = 0.01
"""The chance allowed that two modules just at the threshold agree in no band."""
_WINDOW = 16
"""How many modules before it each is compared with, at most, for each band."""
_TIE_BREAKERS = 32
"""How many places after a band order the modules that agree in it."""
_SIGNED_AT_ONCE = 2048

Signatures = NDArray[np.uint16]


class _Bags(NamedTuple):
    shingles: Words
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]


def families(parts: Sequence[Bags], threshold: float) -> "pd.Series[int]":
    """Each module's family, numbered from 0, the largest first and then by first member."""
    names = [name for part in parts for name in part.names]
    sizes = np.concatenate([part.sizes for part in parts])
    digests = np.concatenate([part.digests for part in parts])
    # Equal bags count once, or they would fill one another's windows.
    _, firsts, copies = np.unique(digests, return_index=True, return_inverse=True)
    ends = sizes.cumsum()[firsts]
    bags = _Bags(np.concatenate([part.shingles for part in parts]), ends - sizes[firsts], ends)
    codes = pd.factorize(_roots(bags, threshold)[copies])[0]
    numbers = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
    return pd.Series(numbers[codes], pd.Index(names, dtype=STR, name="module"), name="family")


def _band_width(threshold: float) -> int:
    """The widest that is safe, since wider bands leave fewer pairs to compare."""
    widths = range(1, _PLACES + 1)
    return max((n for n in widths if (1 - threshold**n) ** (_PLACES // n) <= _MISS), default=1)


def _roots(bags: _Bags, threshold: float) -> Indices:
    """For each bag, the one that stands for its family."""
    count, width = len(bags.starts), _band_width(threshold)
    parents, signatures = np.arange(count, dtype=np.int32), _signatures(bags)
    ahead = np.arange(width + _TIE_BREAKERS)
    for start in with_progress(range(0, _PLACES - width + 1, width), "Linking", "bands"):
        # Big-endian bytes sort as their numbers do, on every machine.
        keys = signatures.take(start + ahead, axis=1, mode="wrap").astype(">u2")
        order = indices(np.argsort(keys.view(f"S{2 * len(ahead)}")[:, 0], kind="stable"))
        band = keys[order, :width]
        buckets = indices(np.append(0, (band[1:] != band[:-1]).any(axis=1)).cumsum())
        _link(bags, order, buckets, threshold, parents)
    return chain_ends(parents)


def _signatures(bags: _Bags) -> Signatures:
    """The low half of each least hash is enough to tell whether two agree."""
    multipliers = mix(np.arange(_PLACES)).astype(np.uint32) | np.uint32(1)

    def sign(first: int) -> Signatures:
        starts, ends = (each[first : first + _SIGNED_AT_ONCE] for each in (bags.starts, bags.ends))
        least = np.full((len(starts), _PLACES), 0xFFFFFFFF, np.uint32)
        _min_hash(_Bags(bags.shingles, starts, ends), multipliers, least)
        return least.astype(np.uint16)

    firsts = range(0, len(bags.starts) or 1, _SIGNED_AT_ONCE)
    return np.concatenate(map_threads(sign, firsts, "Hashing"))


@kernel
def _min_hash(bags: _Bags, multipliers: Words, out: Words) -> None:
    for bag in range(len(out)):
        least, shingles = out[bag], bags.shingles[bags.starts[bag] : bags.ends[bag]]
        assert len(least) == len(multipliers)
        repeats = 0
        for at in range(len(shingles)):
            # Each repeat is an item of its own, so that the index of sets is that of the bags.
            repeats = repeats + 1 if at and shingles[at] == shingles[at - 1] else 0
            item = np.uint32(shingles[at] + repeats * 0x9E3779B1)
            item = np.uint32(np.uint32(item ^ item >> 15) * 0x2C1B3C6D)
            item = np.uint32(item ^ item >> 13)
            for place in range(len(least)):
                least[place] = min(least[place], np.uint32(item * multipliers[place]))


@kernel
def _link(bags: _Bags, order: Indices, buckets: Indices, least: float, parents: Indices) -> None:
    for at in range(len(order)):
        for before in range(at - 1, max(at - _WINDOW, 0) - 1, -1):
            if buckets[before] != buckets[at]:
                break
            one, other = _root(parents, order[at]), _root(parents, order[before])
            if one != other and _are_linked(bags, order[at], order[before], least):
                parents[max(one, other)] = min(one, other)


@subkernel
def _root(parents: Indices, node: Index) -> Index:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@subkernel
def _are_linked(bags: _Bags, first: Index, second: Index, least: float) -> bool:
    one = bags.shingles[bags.starts[first] : bags.ends[first]]
    other = bags.shingles[bags.starts[second] : bags.ends[second]]
    total = len(one) + len(other)
    # It ends as soon as either bag has too many shingles of its own.
    fewest = int(total * least / (1 + least))
    here = there = shared = 0
    while here < len(one) and there < len(other):
        if shared + min(len(one) - here, len(other) - there) < fewest:
            return False
        left, right = one[np.uint32(here)], other[np.uint32(there)]
        shared += int(left == right)
        here += int(left <= right)
        there += int(right <= left)
    return shared / (total - shared) >= least
