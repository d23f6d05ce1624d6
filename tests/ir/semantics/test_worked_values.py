"""OpenCL's operations, rounding and saturation, against values that are worked out apart."""

import math
from math import inf, nan, pi

import numpy as np
import pytest
from helpers.operands import EDGES, LANES, Case, first_difference, identical, ulp
from helpers.worked_cases import OPENCL, SUBJECTS, fused, rounded

FEWEST_LANES = 20


def chosen_lanes(case):
    """All edge values, or pairs of them, and some common values."""
    edges = range(0, EDGES**2, EDGES if len(case.types) == 1 else 1 if len(case.types) == 2 else 3)
    return [*edges, *range(LANES - 96, LANES)]


def in_type(value, dtype):
    if isinstance(value, list):
        return [in_type(part, dtype) for part in value]
    if dtype.kind == "f":
        return value if isinstance(value, float) else rounded(value, dtype)
    return value % (1 << 8 * dtype.itemsize)


@np.errstate(all="ignore")
def differences(case):
    operands, found = [x[..., chosen_lanes(case)] for x in case.operands()], []
    types = operands[0].dtype, case.results[0].dtype
    by_lane = zip(*(x.T.tolist() for x in operands), strict=True)
    worked = [case.details["worked"](*types, *values) for values in by_lane]
    operands = [x[..., [each is not None for each in worked]] for x in operands]
    worked = [x if isinstance(x, tuple) else (x,) for x in worked if x is not None]
    assert len(worked) >= FEWEST_LANES, case
    for ours, values in zip(case.evaluate(operands), zip(*worked, strict=True), strict=True):
        theirs = np.array([in_type(value, ours.dtype) for value in values], ours.dtype).T
        agrees = identical(ours, theirs) | case.details.get("signless", False) & (ours == theirs)
        if "ulps" in case.details and ours.dtype.kind == "f":
            error = case.details["ulps"] * ulp(theirs.astype(np.float64), ours.dtype)
            agrees |= (ours != theirs) & (abs(ours.astype(np.float64) - theirs) <= error)
        found += first_difference(case, agrees, operands, ours, theirs)
    return found


@pytest.mark.parametrize("subject", SUBJECTS)
def test_the_table_gives_what_is_worked_out(subject):
    found = [line for case in SUBJECTS[subject] for line in differences(case)]
    assert not found, "\n".join(found)


# From "Edge Case Behavior" in the specification of OpenCL C, and the annex F of C99 that it cites.
# Each has the operands and then the results. Python's integers stand for OpenCL's.
SPECIAL = {
    "acospi": [(1.0, 0.0), (2.0, nan)],
    "asinpi": [(-0.0, -0.0), (2.0, nan)],
    "atanpi": [(-0.0, -0.0), (-inf, -0.5)],
    "atan2pi": [(-0.0, -0.0, -1.0), (0.0, 0.0, 0.0), (inf, -inf, 0.75), (-1.0, inf, -0.0)],
    "cbrt": [(-0.0, -0.0), (-inf, -inf)],
    "cospi": [(-0.0, 1.0), (0.5, 0.0), (-1.5, 0.0), (inf, nan)],
    "sinpi": [(-0.0, -0.0), (1.0, 0.0), (2.0, 0.0), (-1.0, -0.0), (-2.0, -0.0), (inf, nan)],
    "tanpi": [(-2.0, -0.0), (1.0, -0.0), (-1.0, 0.0), (0.5, inf), (1.5, -inf), (-0.5, -inf)],
    "exp10": [(-0.0, 1.0), (-inf, 0.0), (inf, inf), (400.0, inf)],
    "log": [(-0.0, -inf), (-1.0, nan), (inf, inf)],
    "rsqrt": [(0.0, inf), (-1.0, nan), (inf, 0.0)],
    "hypot": [(-inf, nan, inf)],
    "logb": [(-0.0, -inf), (-inf, inf), (nan, nan)],
    "ilogb": [(0.0, -(2**31)), (nan, 2**31 - 1), (inf, 2**31 - 1)],
    "pow": [(nan, 0.0, 1.0), (1.0, nan, 1.0), (-inf, 0.5, inf), (-0.0, 0.5, 0.0), (-2.0, 0.5, nan)],
    "pown": [(nan, 0, 1.0), (-0.0, -3, -inf), (-0.0, -2, inf), (-0.0, 2, 0.0), (-0.0, 3, -0.0)],
    "powr": [
        *[(2.0, -0.0, 1.0), (-0.0, -3.0, inf), (0.0, -inf, inf), (-0.0, 3.0, 0.0), (1.0, 5.0, 1.0)],
        *[(-1.0, 2.0, nan), (0.0, 0.0, nan), (inf, 0.0, nan), (1.0, inf, nan), (nan, 0.0, nan)],
    ],
    "rootn": [
        *[(-0.0, -3, -inf), (-0.0, -2, inf), (-0.0, 2, 0.0), (-0.0, 3, -0.0), (-inf, 3, -inf)],
        *[(-4.0, 2, nan), (4.0, 0, nan), (inf, -2, 0.0), (inf, 1, inf)],
    ],
    "fmod": [(1.0, 0.0, nan), (inf, 1.0, nan), (-3.0, inf, -3.0)],
    "remainder": [(1.0, 0.0, nan), (inf, 1.0, nan), (-3.0, inf, -3.0)],
    "erf": [(-0.0, -0.0), (-inf, -1.0), (1.0, 0.8427007929497149)],
    "erfc": [(-inf, 2.0), (inf, 0.0), (1.0, 0.15729920705028513)],
    "tgamma": [(-0.0, -inf), (-1.0, nan), (-inf, nan), (200.0, inf), (5.0, 24.0), (0.5, pi**0.5)],
    "lgamma": [(1.0, 0.0), (2.0, 0.0), (-3.0, inf), (-inf, inf), (5.0, math.log(24))],
    "ldexp": [(-inf, -9, -inf), (nan, 1, nan)],
}
SPECIAL_PAIRS = {
    "fract": [(-0.0, -0.0, -0.0), (inf, 0.0, inf), (-inf, -0.0, -inf), (nan, nan, nan)],
    "modf": [(-inf, -0.0, -inf), (nan, nan, nan)],
    "frexp": [(-inf, -inf, 0), (nan, nan, 0)],
    "remquo": [(inf, 1.0, nan, 0), (1.0, 0.0, nan, 0), (1.0, nan, nan, 0), (2.0, inf, 2.0, 0)],
    "lgamma_r": [(0.0, inf, 0), (-2.0, inf, 0)],
    "sincos": [(-0.0, -0.0, 1.0), (inf, nan, nan)],
}


@pytest.mark.parametrize("code", ["f2", "f4", "f8"])
def test_special_values(code):
    for count, table in (1, SPECIAL), (2, SPECIAL_PAIRS):
        for name, rows in table.items():
            columns = [
                np.array(x, "i4" if isinstance(x[0], int) else code)
                for x in zip(*rows, strict=True)
            ]
            operands, results = columns[:-count], columns[-count:]
            case = Case(OPENCL + name, ",".join(x.dtype.str[1:] for x in results) + " = ", {})
            for ours, theirs in zip(case.evaluate(operands), results, strict=True):
                is_close = (ours != theirs) & np.isclose(ours, theirs, 1e-15, 0)
                agrees = identical(ours, theirs) | is_close
                assert not first_difference(case, agrees, operands, ours, theirs)


@pytest.mark.parametrize(
    ("vector", "expected"),
    [
        ([0, -0.0], [0, -0.0]),
        ([-inf, -5], [-1, -0.0]),
        ([inf, nan], [nan] * 2),
        ([0, nan], [nan] * 2),
    ],
)
def test_opencl_normalizes_what_has_no_direction(vector, expected):
    [ours] = Case(OPENCL + "normalize", "f4x2 = ", {}).evaluate([np.array([vector], "f4").T])
    assert identical(ours[:, 0], np.array(expected, "f4")).all()


@pytest.mark.parametrize("dtype", [np.dtype(code) for code in ("f2", "f4", "f8")])
def test_a_fused_product_is_rounded_once(dtype):
    """Products that end in a half, with addends too small to see, and sums that cancel."""
    random, limits = np.random.default_rng(0), np.finfo(dtype)
    half = (limits.nmant + 1) // 2
    a, b = (2 * random.integers(2 ** (half - 1), 2**half, (2, 300)) + 1).astype(dtype)
    x, y = random.normal(size=(2, 300)).astype(dtype)
    tiny = (np.sign(x) * max(2.0**-100, limits.tiny)).astype(dtype)
    operands = [np.concatenate(each) for each in ([a, x], [b, y], [tiny, -x * y])]
    expected = [fused(dtype, dtype, *values) for values in np.transpose(operands).tolist()]
    [ours] = Case("OpFmaKHR", f"{dtype.str[1:]} = ", {}).evaluate(operands)
    assert ours.tolist() == expected
    assert (ours != operands[0] * operands[1] + operands[2])[:300].any()
