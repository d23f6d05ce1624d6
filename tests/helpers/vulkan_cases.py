"""Each operation that lavapipe has, where it is defined, and how precise Vulkan says it is.

`defined` takes the operands, with floats as doubles, and says in which lanes there is a result.
Without `error`, floats must be identical, signs of zero and NaN too. `error` takes the type and the
operands, and bounds the absolute error as the appendix "Precision of Individual Operations" does.
Vulkan then promises nothing for infinities and NaN, so a lane counts only if its bound is finite.
"""
# ruff: noqa: E731

from itertools import permutations, product

import numpy as np
from helpers.operands import FLOATS, INTEGERS, UNSIGNED, cases, ulp

GLSL = "GLSL.std.450:"
NARROW = "f2 f4"
ORDERS = "LessThan LessThanEqual GreaterThan GreaterThanEqual".split()


def ulps(count, function):
    def error(dtype, *operands):
        exact = function(*operands)
        return np.where(abs(exact) <= np.finfo(dtype).max, count * ulp(exact, dtype), np.nan)

    return error


def inherited(steps, size):
    """Each step may round by an ULP of `size`, the formula on magnitudes, or flush to zero."""

    def error(dtype, *operands):
        largest = size(*map(abs, operands))
        return ulps(steps, lambda: largest)(dtype) + steps * float(np.finfo(dtype).tiny)

    return error


def whole(dtype, *operands):
    """No error, but the sign of a zero is free."""
    return 0 * sum(operands)


def sine(dtype, x):
    return np.where(abs(x) <= np.pi, 2.0 ** (-7 if dtype == "f2" else -11), np.nan)


def tangent(dtype, x):
    least_cosine = np.maximum(abs(np.cos(x)) - sine(dtype, x), 0)
    return sine(dtype, x) * (1 + abs(np.tan(x))) / least_cosine + ulps(2.5, np.tan)(dtype, x)


def angle(function):
    return lambda dtype, *operands: ulps(5 if dtype == "f2" else 4096, function)(dtype, *operands)


def arc(function):
    """An arc tangent of x and sqrt(1 - x * x), whose difference loses digits near 1."""

    def error(dtype, x):
        lost = np.finfo(dtype).eps * x * x / np.sqrt(1 - x * x)
        return angle(function)(dtype, x) + np.where(abs(x) == 1, 0, lost)

    return error


def exponential(function):
    return lambda dtype, x: ulps((1 if dtype == "f2" else 3) + 2 * abs(x), function)(dtype, x)


def logarithm(function):
    def error(dtype, x):
        near_one = 2.0 ** (-7 if dtype == "f2" else -21)
        return np.where((x >= 0.5) & (x <= 2), near_one, ulps(3, function)(dtype, x))

    return error


def power(dtype, x, y):
    exponent = y * np.log2(x)
    slack = abs(y) * logarithm(np.log2)(dtype, x) + ulp(exponent, dtype)
    error = exponential(np.exp2)(dtype, exponent) + x**y * (np.exp2(slack) - 1)
    return np.where(x**y + error <= np.finfo(dtype).max, error, np.nan)


def hyperbolic(dtype, x):
    return 2 * exponential(np.exp)(dtype, abs(x))


def logarithm_of_sum(function, amplification):
    """log(x + sqrt(x * x ± 1)) and the like, whose argument has that many ULP of error."""

    def error(dtype, x):
        own = logarithm(np.log)(dtype, np.exp(abs(function(x))))
        return own + amplification(x) * np.finfo(dtype).eps + ulps(0, np.square)(dtype, x)

    return error


def quotient(dtype, x, y):
    is_moderate = abs(y) * np.finfo(dtype).tiny <= 1
    return np.where(is_moderate, ulps(2.5, np.divide)(dtype, x, y), np.nan)


def remainder(dtype, x, y):
    """x - y * floor(x / y) is off by a whole y where the quotient's error crosses an integer."""
    is_clear = abs(x / y - np.rint(x / y)) > quotient(dtype, x, y)
    return np.where(is_clear, inherited(3, np.add)(dtype, x, y), np.nan)


def dot(a, b):
    return (np.atleast_2d(a) * b).sum(axis=0)


def norm(v):
    return np.sqrt(dot(v, v))


def has_square(dtype, v):
    """0 where the square of the length neither overflows nor loses bits that count; else NaN."""
    limits, square = np.finfo(dtype), dot(v, v)
    return np.where((square <= limits.max) & (square >= 16 * limits.tiny), 0, np.nan)


def length(dtype, v):
    return ulps(8, norm)(dtype, v) + has_square(dtype, v)


def permanent(m):
    """The determinant with every sign a plus. Factors are 1 or more, to bound partial products."""
    sides = range(len(m))
    m = np.maximum(m, 1)
    return sum(np.prod(m[sides, order], axis=0) for order in permutations(sides))


def inverse(dtype, m):
    tame = np.where(abs(m) < 100, m, 0).T
    slack, size = inherited(8, permanent)(dtype, m), abs(np.linalg.det(tame))
    is_clear = (abs(m) < 100).all(axis=(0, 1)) & (size > 8 * slack)
    largest = np.full(size.shape, np.nan)
    largest[is_clear] = abs(np.linalg.inv(tame[is_clear])).max(axis=(1, 2))
    return slack / size * (1 + 2 * largest)


def face_forward(dtype, normal, incident, reference):
    is_clear = abs(dot(incident, reference)) > inherited(4, dot)(dtype, incident, reference)
    return np.where(is_clear, whole(dtype, normal), np.nan)


def refract(dtype, incident, normal, eta):
    cosine = dot(normal, incident)
    k = 1 - eta**2 * (1 - cosine**2)
    slack = inherited(8, lambda i, n, e: (1 + e * e) * (1 + dot(i, n) ** 2))
    slack = slack(dtype, incident, normal, eta)
    rest = inherited(8, lambda i, n, e, k: (1 + e) * (i + (dot(i, n) + np.sqrt(k)) * (1 + n)))
    bound = rest(dtype, incident, normal, eta, k) + abs(normal) * slack / np.sqrt(abs(k))
    return np.where(abs(k) > 2 * slack, bound, np.nan)


def smooth_step(dtype, start, end, x):
    rise, span = x - start, end - start
    is_finite = np.maximum(abs(rise), span) <= np.finfo(dtype).max
    return np.where(is_finite & np.isfinite(quotient(dtype, rise, span)), ulp(12, dtype), np.nan)


def as_signed(a):
    return a.view(f"i{a.itemsize}")


def divides(a, b):
    return (b != 0) & ((as_signed(a) != -(1 << 8 * a.itemsize - 1)) | (as_signed(b) != -1))


def fits(low, high):
    return lambda x: (np.trunc(x) >= low) & (np.trunc(x) < high)


def not_halfway(scale):
    """Rounding may go either way at a half, and the product has been rounded once already."""
    return lambda v: (abs(np.clip(v, -1, 1) * scale % 1 - 0.5) > 0.01).all(axis=0)


def in_word(*operands):
    return operands[-2] + operands[-1] <= 32


def _integers():
    yield from cases("Op", "SNegate Not", "T = T", INTEGERS)
    yield from cases("Op", "IAdd ISub IMul BitwiseAnd BitwiseOr BitwiseXor", "T = T T", INTEGERS)
    yield from cases("Op", "IAdd IMul", "i4x2 = u4x2 i4x2")
    yield from cases("Op", "UDiv UMod", "T = T T", UNSIGNED, defined=lambda a, b: b != 0)
    yield from cases("Op", "SDiv SRem", "T = T T", INTEGERS, defined=divides)
    # Vulkan leaves it undefined for negative operands, and lavapipe then gives what SRem gives.
    is_positive = lambda a, b: (as_signed(a) >= 0) & (as_signed(b) > 0)
    yield from cases("Op", "SMod", "T = T T", INTEGERS, defined=is_positive)
    yield from cases("Op", "IAddCarry ISubBorrow UMulExtended", "T,T = T T", UNSIGNED)
    yield from cases("Op", "SMulExtended", "T,T = T T", INTEGERS)
    yield from cases(GLSL, "SAbs SSign", "T = T", INTEGERS)
    yield from cases(GLSL, "SMin SMax UMin UMax", "T = T T", INTEGERS)
    for name, read in ("SClamp", as_signed), ("UClamp", lambda a: a.view(f"u{a.itemsize}")):
        is_range = lambda x, low, high, read=read: read(low) <= read(high)
        yield from cases(GLSL, name, "T = T T T", INTEGERS, defined=is_range)


def _integer_dots():
    shapes = ["u4 = u4 u4 0", "u2 = u4 u4 0", "u4 = u1x4 u1x4", "u4 = u2x2 u2x2", "u8 = u4x3 u4x3"]
    for signature in [*shapes, "u1 = u1x2 u1x2", "u8 = u8x2 u8x2"]:
        yield from cases("Op", "SDot UDot SUDot", signature)
    # Only the accumulation may overflow, so these results are wide enough for the rest.
    for signature in "u4 = u4 u4 u4 0", "u4 = u1x4 u1x4 u4", "u8 = u2x3 u2x3 u8":
        yield from cases("Op", "SDotAccSat UDotAccSat SUDotAccSat", signature)


def _bits():
    shifts = "ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic"
    for each in INTEGERS.split():
        yield from cases("Op", shifts, f"T = T u4<{8 * int(each[1])}", each)
    yield from cases("Op", shifts, "u4 = i4 T<32", "u1 i8")
    # Vulkan has the rest at 32 bits only.
    yield from cases("Op", "BitReverse BitCount", "T = T", "u4 i4")
    yield from cases(GLSL, "FindILsb FindSMsb FindUMsb", "T = T", "u4 i4")
    fields = "BitFieldSExtract BitFieldUExtract"
    yield from cases("Op", fields, "T = T u4<33 u4<33", "u4 i4x2", defined=in_word)
    yield from cases("Op", "BitFieldInsert", "T = T T u4<33 u4<33", "u4 i4x2", defined=in_word)


def _comparisons():
    yield from cases("OpI", "Equal NotEqual", "? = T T", INTEGERS)
    for prefix in "OpS", "OpU":
        yield from cases(prefix, " ".join(ORDERS), "? = T T", INTEGERS)
    for prefix in "OpFOrd", "OpFUnord":
        yield from cases(prefix, " ".join([*ORDERS, "Equal", "NotEqual"]), "? = T T", FLOATS)
    yield from cases("Op", "IsNan IsInf", "? = T", FLOATS)
    yield from cases("OpLogical", "Equal NotEqual Or And", "? = ? ?")
    yield from cases("Op", "LogicalNot", "? = ?")
    yield from cases("Op", "Any All", "? = ?x3")


def _conversions():
    for a, b in permutations((1, 2, 4, 8), 2):
        yield from cases("Op", "SConvert", f"i{a} = u{b}")
        yield from cases("Op", "UConvert", f"u{a} = i{b}")
    for a, b in permutations(FLOATS.split(), 2):
        yield from cases("Op", "FConvert", f"{a} = {b}")
    for each, size in product(FLOATS.split(), (1, 2, 4, 8)):
        yield from cases("Op", "ConvertSToF ConvertUToF", f"T = i{size}", each)
        end = 2.0 ** (8 * size)
        yield from cases("Op", "ConvertFToS", f"u{size} = T", each, defined=fits(-end / 2, end / 2))
        yield from cases("Op", "ConvertFToU", f"u{size} = T", each, defined=fits(0, end))
    casts = "f4=u4 i2=f2 f8=i8 u1=i1 u4=u1x4 u2x2=f4 u8=f4x2 u2x4=u4x2 u4x2=i2x4 i1x2=f2"
    for signature in casts.split():
        yield from cases("Op", "Bitcast", signature.replace("=", " = "))
    yield from cases("Op", "QuantizeToF16", "f4 = f4")
    for name, size, scale in [
        ("Snorm4x8", 4, 127),
        ("Unorm4x8", 4, 255),
        ("Snorm2x16", 2, 32767),
        ("Unorm2x16", 2, 65535),
    ]:
        yield from cases(GLSL, f"Pack{name}", f"u4 = f4x{size}", defined=not_halfway(scale))
        yield from cases(GLSL, f"Unpack{name}", f"f4x{size} = u4", error=ulps(2.5, lambda a: 0.5))
    yield from cases(GLSL, "PackHalf2x16", "u4 = f4x2")
    yield from cases(GLSL, "UnpackHalf2x16", "f4x2 = u4")
    yield from cases(GLSL, "PackDouble2x32", "f8 = u4x2")
    yield from cases(GLSL, "UnpackDouble2x32", "u4x2 = f8")


def _floats():
    yield from cases("Op", "FNegate", "T = T", FLOATS)
    yield from cases("Op", "FAdd FSub FMul", "T = T T", FLOATS)
    yield from cases("Op", "FDiv", "T = T T", FLOATS, error=quotient)
    yield from cases("Op", "FRem FMod", "T = T T", FLOATS, error=remainder)
    yield from cases(GLSL, "RoundEven Trunc Floor Ceil FAbs", "T = T", FLOATS)
    yield from cases(GLSL, "Round", "T = T", FLOATS, defined=lambda x: x % 1 != 0.5)
    yield from cases(GLSL, "Fract", "T = T", FLOATS, error=ulps(1, lambda x: x % 1))
    yield from cases(GLSL, "FSign", "T = T", FLOATS, signless=True, defined=lambda x: x == x)
    no_nan = lambda *operands: ~np.isnan(operands).any(axis=0)
    yield from cases(GLSL, "Step", "T = T T", FLOATS, defined=no_nan)
    yield from cases(GLSL, "FMin FMax", "T = T T", FLOATS, signless=True, defined=no_nan)
    yield from cases(GLSL, "NMin NMax", "T = T T", FLOATS, signless=True)
    for name, defined in [
        ("FClamp", lambda x, low, high: (low <= high) & (x == x)),
        ("NClamp", lambda x, low, high: ~(low > high)),
    ]:
        yield from cases(GLSL, name, "T = T T T", FLOATS, signless=True, defined=defined)
    for name, error in {
        "Fma": inherited(2, lambda a, b, c: a * b + c),
        "FMix": inherited(4, lambda x, y, a: (x + y) * (1 + a)),
    }.items():
        yield from cases(GLSL, name, "T = T T T", FLOATS, error=error)
    is_rising = lambda start, end, x: start < end
    yield from cases(GLSL, "SmoothStep", "T = T T T", FLOATS, error=smooth_step, defined=is_rising)
    yield from cases(GLSL, "Modf ModfStruct", "T,T = T", FLOATS)
    yield from cases(GLSL, "Frexp FrexpStruct", "T,i4 = T", FLOATS, defined=np.isfinite)
    for each in FLOATS.split():
        limits = np.finfo(each)

        def is_in_range(x, n, limits=limits):
            return (n > limits.minexp) & (n < limits.maxexp) & (abs(np.ldexp(x, n)) <= limits.max)

        yield from cases(GLSL, "Ldexp", "T = T i4", each, defined=is_in_range)


def _functions():
    yield from cases(GLSL, "Sqrt", "T = T", FLOATS, error=ulps(4.5, np.sqrt))
    yield from cases(GLSL, "InverseSqrt", "T = T", FLOATS, error=ulps(2, lambda x: x**-0.5))
    for name, error in {
        "Radians": ulps(2, np.radians),
        "Degrees": ulps(2, np.degrees),
        "Sin": sine,
        "Cos": sine,
        "Tan": tangent,
        "Asin": arc(np.arcsin),
        "Acos": arc(np.arccos),
        "Atan": angle(np.arctan),
        "Exp": exponential(np.exp),
        "Exp2": exponential(np.exp2),
        "Log": logarithm(np.log),
        "Log2": logarithm(np.log2),
        "Sinh": hyperbolic,
        "Cosh": hyperbolic,
        "Tanh": lambda dtype, x: 2 * hyperbolic(dtype, x) / np.cosh(x),
        "Asinh": logarithm_of_sum(np.arcsinh, lambda x: 7),
        "Acosh": logarithm_of_sum(np.arccosh, lambda x: 7 + x / np.sqrt(x * x - 1)),
        "Atanh": logarithm_of_sum(lambda x: 2 * np.arctanh(x), lambda x: 5),
    }.items():
        yield from cases(GLSL, name, "T = T", NARROW, error=error)
    yield from cases(GLSL, "Pow", "T = T T", NARROW, error=power)
    has_angle = lambda y, x: (y != 0) | (x > 0)
    yield from cases(GLSL, "Atan2", "T = T T", NARROW, error=angle(np.arctan2), defined=has_angle)


def _linear_algebra():
    yield from cases("Op", "VectorTimesScalar", "Tx2 = Tx2 T", FLOATS)
    yield from cases("Op", "MatrixTimesScalar", "Tx2x2 = Tx2x2 T", FLOATS)
    yield from cases("Op", "OuterProduct", "Tx2x3 = Tx3 Tx2", FLOATS)
    yield from cases("Op", "Transpose", "Tx2x3 = Tx3x2", FLOATS)
    for name, signature, indices in [
        ("Dot", "T = Tx4 Tx4", "kn,kn->n"),
        ("MatrixTimesVector", "Tx2 = Tx3x2 Tx3", "krn,kn->rn"),
        ("VectorTimesMatrix", "Tx3 = Tx2 Tx3x2", "kn,ckn->cn"),
        ("MatrixTimesMatrix", "Tx3x2 = Tx4x2 Tx3x4", "krn,ckn->crn"),
    ]:
        error = inherited(4, lambda a, b, indices=indices: np.einsum(indices, a, b))
        yield from cases("Op", name, signature, FLOATS, error=error)
    for m in "Tx2x2", "Tx3x3", "Tx4x4":
        yield from cases(GLSL, "Determinant", f"T = {m}", FLOATS, error=inherited(8, permanent))
        yield from cases(GLSL, "MatrixInverse", f"{m} = {m}", FLOATS, error=inverse)
    cross = inherited(3, lambda a, b: a.sum(axis=0) * b.sum(axis=0))
    yield from cases(GLSL, "Cross", "Tx3 = Tx3 Tx3", FLOATS, error=cross)
    for v, types in ("T", "f4"), ("Tx3", FLOATS):
        for name, signature, error in [
            ("Length", "T = V", length),
            ("Distance", "T = V V", lambda dtype, a, b: length(dtype, a - b)),
            ("Normalize", "V = V", lambda dtype, v: 2 * length(dtype, v) / norm(v)),
            ("FaceForward", "V = V V V", face_forward),
            ("Reflect", "V = V V", inherited(6, lambda i, n: i + 2 * dot(i, n) * (1 + n))),
            ("Refract", "V = V V T", refract),
        ]:
            yield from cases(GLSL, name, signature.replace("V", v), types, error=error)


def _selection():
    types = f"{FLOATS} {UNSIGNED} ?"
    yield from cases("Op", "Select", "T = ? T T", types)
    yield from cases("Op", "Select", "f4x2 = T f4x2 f4x2", "? ?x2")
    yield from cases("Op", "VectorShuffle", "Tx2 = Tx3 Tx2 4 1", types)
    yield from cases("Op", "VectorShuffle", "f4x3 = f4x2 f4x2 1 1 0")
    yield from cases("Op", "VectorExtractDynamic", "T = Tx3 i4<3", types)
    yield from cases("Op", "VectorInsertDynamic", "Tx2 = Tx2 T u4<2", types)


SUBJECTS = {
    subject.__name__[1:]: list(subject())
    for subject in (
        *(_integers, _integer_dots, _bits, _comparisons, _conversions),
        *(_floats, _functions, _linear_algebra, _selection),
    )
}
