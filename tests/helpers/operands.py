"""Signatures of operations, and operands for them that include every pair of edge values.

A type is a NumPy code and a shape, as "f4", "f4x3" or "f4x2x3". An integer operand that is
marked "u4<9" stays below 9. In a signature such as "T,i4 = Tx3 T 0", T stands for each of a case's
types, a comma joins the members of a struct, and a number is a literal word.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from spvnb.ir.semantics.table import evaluator
from spvnb.ir.semantics.values import Numeric

EDGES = 32
LANES = 2 * EDGES**2
FLOATS, UNSIGNED, INTEGERS = "f2 f4 f8", "u1 u2 u4 u8", "i1 u2 i4 u4 i8"


def numeric(text):
    code, *shape = text.partition("<")[0].split("x")
    return Numeric(np.dtype(code), tuple(map(int, shape)))


def _edges(dtype):
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind == "f":
        limits = np.finfo(dtype)
        sizes = [0, 1, np.inf, limits.max, limits.tiny, 0.5, 1.5, 2, 2.5, 3, np.pi, 255.75, 1e-3]
        sizes += [1 - limits.epsneg, 2.0 ** (limits.nmant + 1) - 1]
        return np.array([np.nan, 32768, *sizes, *(-size for size in sizes)], dtype)
    width = 8 * dtype.itemsize
    powers = [1 << bit for bit in (width - 1, width - 2, width // 2, width // 2 - 1)]
    sizes = [1, 2, 3, 7, width, 100, *powers, *(power - 1 for power in powers), (1 << width) // 3]
    values = [0, (1 << width - 2) + 1, *sizes, *(-size for size in sizes)]
    return np.array([value % (1 << width) for value in values], f"u{dtype.itemsize}").view(dtype)


@cache
def column(dtype, place, below=0):
    """The scalar at a place among the operands. The second half of the lanes has common values."""
    random, half = np.random.default_rng([place, below]), LANES // 2
    if below:
        return random.integers(below, size=LANES).astype(dtype)
    choice = [np.arange(half) // EDGES, np.arange(half), random.integers(EDGES, size=half)]
    edges = _edges(dtype).take(choice[min(place, 2)], mode="wrap")
    if dtype.kind == "f":
        common = random.normal(size=half) * random.choice([0.5, 1, 4], half)
    else:
        common = random.integers(-(2**63), 2**63, half) >> random.integers(64, size=half)
    return np.concatenate([edges, (common < 0 if dtype.kind == "b" else common).astype(dtype)])


@dataclass
class Case:
    name: str
    signature: str
    details: dict

    def __post_init__(self):
        results, operands = self.signature.split(" = ")
        self.results = tuple(map(numeric, results.split(",")))
        self.types = [each for each in operands.split() if not each.isdigit()]
        self.literals = [int(each) for each in operands.split() if each.isdigit()]

    def __repr__(self):
        return f"{self.name}: {self.signature}"

    def columns(self):
        """For each operand, the arguments of `column` for each of its scalars."""
        place = 0
        for text in self.types:
            (dtype, shape), below = numeric(text), int(text.partition("<")[2] or 0)
            size = int(np.prod(shape))
            yield [(dtype, at, below) for at in range(place, place + size)]
            place += size

    def operands(self):
        return [
            np.reshape([column(*key) for key in keys], (*numeric(text).shape, LANES))
            for text, keys in zip(self.types, self.columns(), strict=True)
        ]

    def evaluate(self, operands):
        """What the table gives, as a tuple even of one result."""
        is_struct = len(self.results) > 1
        result = self.results if is_struct else self.results[0]
        function = evaluator(self.name, result, **self.details.get("decorations", {}))
        with np.errstate(all="ignore"):
            value = function(*operands, *self.literals)
        return value if is_struct else (value,)


def cases(prefix, names, signature, types="T", **details):
    return [
        Case(prefix + name, signature.replace("T", each), details)
        for name in names.split()
        for each in types.split()
    ]


def ulp(values, dtype):
    """The gap above each of these doubles in a type of float, as if it had no largest number."""
    limits = np.finfo(dtype)
    return np.ldexp(
        1.0, np.frexp(np.maximum(abs(values), float(limits.tiny)))[1] - 1 - limits.nmant
    )


def identical(a, b):
    """Equal with the same sign, or both NaN."""
    if a.dtype.kind != "f":
        return a == b
    return (a == b) & (np.signbit(a) == np.signbit(b)) | np.isnan(a) & np.isnan(b)


def first_difference(case, agrees, operands, ours, theirs):
    """A line about the first lane that does not agree, if there is one."""
    lanes = np.flatnonzero(~np.atleast_2d(agrees).reshape(-1, agrees.shape[-1]).all(axis=0))
    if not len(lanes):
        return []
    *given, ours, theirs = (each[..., lanes[0]].tolist() for each in (*operands, ours, theirs))
    return [f"{case} of {given} gives {ours}, not {theirs}; {len(lanes)} lanes differ"]
