"""Each operation that lavapipe lacks, worked out with Python's integers, fractions and `math`.

`worked` takes one lane's operands as numbers and lists, and returns None where there is no result.
It gets `T`, the first operand's type, and `R`, the result's, before them. An integer that it gives
is wrapped to the type, and a float is rounded. `ulps` is how far the two may be apart.
"""
# ruff: noqa: E731

import math
from decimal import Decimal
from fractions import Fraction
from itertools import permutations, product

import numpy as np
from helpers.operands import FLOATS, UNSIGNED, cases

OPENCL, TRINARY = "OpenCL.std:", "SPV_AMD_shader_trinary_minmax:"
MODES = {"RTE": round, "RTZ": math.trunc, "RTP": math.ceil, "RTN": math.floor}


def rounded(number, dtype, mode="RTE"):
    if isinstance(number, float) and not (number and math.isfinite(number)):
        return number
    exact, limits = Fraction(number), np.finfo(dtype)
    exponent = exact.numerator.bit_length() - exact.denominator.bit_length()
    exponent -= abs(exact) < Fraction(2) ** exponent
    step = Fraction(2) ** (max(exponent, limits.minexp) - limits.nmant)
    size, sign = abs(MODES[mode](exact / step) * step), -1 if exact < 0 else 1
    if size > float(limits.max):
        is_toward_zero = mode in ("RTZ", "RTP" if exact < 0 else "RTN")
        size = float(limits.max) if is_toward_zero else math.inf
    return math.copysign(size, sign)


def width(dtype):
    return 8 * dtype.itemsize


def as_signed(value, dtype):
    return value - (value >> width(dtype) - 1 << width(dtype))


def saturated(value, dtype, is_signed):
    low = -(1 << width(dtype) - 1) if is_signed else 0
    return min(max(value, low), low + (1 << width(dtype)) - 1)


def digits(value, dtype):
    return format(value, f"0{width(dtype)}b")


def each(prefix, signature, types, functions, **details):
    for names, function in functions.items():
        yield from cases(prefix, names, signature, types, worked=function, **details)


def _integers():
    """The operands have unsigned types, so only the name can say that they are signed."""
    for letter, is_signed in ("s", True), ("u", False):
        limit = lambda value, T, is_signed=is_signed: saturated(value, T, is_signed)
        is_24_bits = lambda *values, low=-(2**23) * is_signed: all(
            low <= value < low + 2**24 for value in values
        )
        functions = {
            "abs": lambda T, a: abs(a),
            "abs_diff": lambda T, a, b: abs(a - b),
            "min": lambda T, a, b: min(a, b),
            "max": lambda T, a, b: max(a, b),
            "add_sat": lambda T, a, b, limit=limit: limit(a + b, T),
            "sub_sat": lambda T, a, b, limit=limit: limit(a - b, T),
            "hadd": lambda T, a, b: (a + b) // 2,
            "rhadd": lambda T, a, b: (a + b + 1) // 2,
            "mul_hi": lambda T, a, b: a * b >> width(T),
            "mad_hi": lambda T, a, b, c: (a * b >> width(T)) + c,
            "mad_sat": lambda T, a, b, c, limit=limit: limit(a * b + c, T),
            "clamp": lambda T, a, b, c: sorted([a, b, c])[1] if b <= c else None,
            "mul24": lambda T, a, b, fits=is_24_bits: a * b if fits(a, b) else None,
            "mad24": lambda T, a, b, c, fits=is_24_bits: a * b + c if fits(a, b) else None,
            "Min3AMD": lambda T, a, b, c: min(a, b, c),
            "Max3AMD": lambda T, a, b, c: max(a, b, c),
            "Mid3AMD": lambda T, a, b, c: sorted([a, b, c])[1],
        }
        for name, function in functions.items():

            def worked(T, R, *values, function=function, is_signed=is_signed):
                return function(T, *(as_signed(x, T) if is_signed else x for x in values))

            count = function.__code__.co_argcount - len(function.__defaults__ or ()) - 1
            prefix = TRINARY + letter.upper() if "AMD" in name else f"{OPENCL}{letter}_"
            types = "u4" if "24" in name else UNSIGNED
            yield from cases(prefix, name, "T =" + " T" * count, types, worked=worked)
    for size in 1, 2, 4:
        join = {"s_upsample u_upsample": lambda T, R, high, low: high * 2 ** width(T) + low}
        yield from each(OPENCL, f"u{2 * size} = T T", f"u{size}", join)
    modulus = lambda T, R, a, b: as_signed(a, T) % as_signed(b, T) if b else None
    yield from cases("Op", "SMod", "T = T T", UNSIGNED, worked=modulus)
    yield from cases("Op", "ExpectKHR", "T = T T", "u4 ?", worked=lambda T, R, a, b: a)


def _bits():
    def field(T, R, base, offset, count, is_signed=False):
        text = digits(base, T)[::-1][offset : offset + count][::-1]
        is_negative = is_signed and text.startswith("1")
        return int("0" + text, 2) - is_negative * 2**count if len(text) == count else None

    def insert(T, R, base, new, offset, count):
        old, new = digits(base, T)[::-1], digits(new, T)[::-1]
        text = old[:offset] + new[:count] + old[offset + count :]
        return int(text[::-1], 2) if len(text) == width(T) else None

    def rotate(T, R, a, count):
        text, count = digits(a, T), count % width(T)
        return int(text[count:] + text[:count], 2)

    of_one = {
        OPENCL + "clz": lambda T, R, a: width(T) - a.bit_length(),
        OPENCL + "ctz": lambda T, R, a: width(T) - len(digits(a, T).rstrip("0")),
        OPENCL + "popcount OpBitCount": lambda T, R, a: a.bit_count(),
        "OpBitReverse": lambda T, R, a: int(digits(a, T)[::-1], 2),
        "GLSL.std.450:FindILsb": lambda T, R, a: digits(a, T)[::-1].find("1"),
    }
    yield from each("", "T = T", UNSIGNED, of_one)
    yield from cases(OPENCL, "rotate", "T = T T", UNSIGNED, worked=rotate)
    for code in "u1", "u2", "u8":
        place = f"u4<{8 * int(code[1]) + 1}"
        extracts = {"UExtract": field, "SExtract": lambda *operands: field(*operands, True)}
        yield from each("OpBitField", f"T = T {place} {place}", code, extracts)
        yield from cases("OpBitField", "Insert", f"T = T T {place} {place}", code, worked=insert)


def _conversions():
    for a, b in product(UNSIGNED.split(), repeat=2):
        between_signs = {
            "SToU": lambda T, R, x: saturated(as_signed(x, T), R, False),
            "UToS": lambda T, R, x: saturated(x, R, True),
        }
        yield from each("OpSatConvert", f"{a} = T", b, between_signs)
        resizes = {
            "SConvert": lambda T, R, x: saturated(as_signed(x, T), R, True),
            "UConvert": lambda T, R, x: saturated(x, R, False),
        }
        if a != b:
            yield from each("Op", f"{a} = T", b, resizes, decorations={"saturated": True})
    for mode, to_whole in MODES.items():
        details = {"decorations": {"rounding": mode, "saturated": True}}
        for a, b in permutations(FLOATS.split(), 2):
            convert = {"FConvert": lambda T, R, x, mode=mode: rounded(x, R, mode)}
            yield from each("Op", f"{a} = T", b, convert, decorations={"rounding": mode})

        def to_integer(x, R, is_signed, to_whole=to_whole):
            return saturated(to_whole(x) if math.isfinite(x) else x, R, is_signed) if x == x else 0

        for real, whole in product(FLOATS.split(), UNSIGNED.split()):
            to_float = {
                "SToF": lambda T, R, x, mode=mode: rounded(as_signed(x, T), R, mode),
                "UToF": lambda T, R, x, mode=mode: rounded(x, R, mode),
            }
            yield from each(
                "OpConvert", f"{real} = T", whole, to_float, decorations={"rounding": mode}
            )
            from_float = {
                "FToS": lambda T, R, x, convert=to_integer: convert(x, R, True),
                "FToU": lambda T, R, x, convert=to_integer: convert(x, R, False),
            }
            yield from each("OpConvert", f"{whole} = T", real, from_float, **details)


def finite(function):
    """Infinities, NaN and what `math` refuses are left to the table of special values."""

    def worked(T, R, *operands):
        try:
            return function(*operands) if np.isfinite(np.hstack(operands)).all() else None
        except (ArithmeticError, ValueError):
            return None

    return worked


def fused(T, R, a, b, c):
    if not (math.isfinite(a) and math.isfinite(b)):
        return a * b + c
    if not math.isfinite(c):
        return c
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    return rounded(exact, R) if exact else a * b + c


def next_after(T, R, x, y):
    if math.isnan(x) or math.isnan(y) or x == y:
        return y if x == x else x
    start = math.copysign(float(np.finfo(T).max), x)
    if math.isinf(x):
        return start
    return rounded(
        Fraction(x) + Fraction(1 if y > x else -1, 2**1100), T, "RTP" if y > x else "RTN"
    )


def sine_of_half_turns(x):
    nearest = round(x)
    return math.sin(math.pi * float(x - nearest)) * (-1 if nearest % 2 else 1)


def root(x, n):
    size = (Decimal(abs(x)).ln() / n).exp()
    return math.copysign(size, x) if x > 0 or (x < 0 and n % 2) else None


def _exact_floats():
    numbers = lambda *values: [x for x in values if x == x] or [math.nan]
    with_sign = lambda whole: lambda T, R, x: math.copysign(whole(x), x) if math.isfinite(x) else x
    of_one = {
        "floor": with_sign(math.floor),
        "ceil": with_sign(math.ceil),
        "trunc": with_sign(math.trunc),
        "rint": with_sign(round),
        "round": with_sign(lambda x: math.floor(abs(Fraction(x)) + Fraction(1, 2))),
        "fabs": lambda T, R, x: abs(x),
        "sign": lambda T, R, x: 1 if x > 0 else -1 if x < 0 else x if x == 0 else 0,
        "logb": finite(lambda x: math.frexp(x)[1] - 1 if x else None),
    }
    yield from each(OPENCL, "T = T", FLOATS, of_one)
    of_two = {
        "copysign": lambda T, R, x, y: math.copysign(x, y),
        "fdim": lambda T, R, x, y: 0 if x <= y else x - y,
        "fmod": finite(math.fmod),
        "remainder": finite(math.remainder),
        "nextafter": next_after,
        "step": lambda T, R, edge, x: 0 if x < edge else 1,
    }
    yield from each(OPENCL, "T = T T", FLOATS, of_two)
    extremes = {
        "fmin fmin_common": lambda T, R, *values: min(numbers(*values)),
        "fmax fmax_common": lambda T, R, *values: max(numbers(*values)),
        "minmag": lambda T, R, *values: min(numbers(*values), key=lambda x: (abs(x), x)),
        "maxmag": lambda T, R, *values: max(numbers(*values), key=lambda x: (abs(x), x)),
    }
    yield from each(OPENCL, "T = T T", FLOATS, extremes, signless=True)
    of_three = {
        OPENCL + "fclamp": lambda T, R, x, a, b: min(max(numbers(x, a)), b) if a <= b else None,
        TRINARY + "FMin3AMD": finite(min),
        TRINARY + "FMax3AMD": finite(max),
        TRINARY + "FMid3AMD": finite(lambda *values: sorted(values)[1]),
    }
    yield from each("", "T = T T T", FLOATS, of_three, signless=True)
    yield from cases("", f"OpFmaKHR {OPENCL}fma", "T = T T T", FLOATS, worked=fused)
    by_steps = {
        "mad": lambda T, R, a, b, c: rounded(a * b, T) + c,
        "mix": lambda T, R, x, y, a: x + rounded(rounded(y - x, T) * a, T),
    }
    yield from each(OPENCL, "T = T T T", FLOATS, by_steps)
    scale = lambda x, n: Fraction(x) * Fraction(2) ** max(min(n, 5000), -5000) if x else x
    yield from cases(OPENCL, "ldexp", "T = T i4", FLOATS, worked=finite(scale))
    exponent = finite(lambda x: math.frexp(x)[1] - 1 if x else None)
    yield from cases(OPENCL, "ilogb", "u4 = T", FLOATS, worked=exponent)
    for size in 2, 4, 8:
        yield from cases(OPENCL, "nan", f"f{size} = u{size}", worked=lambda T, R, code: math.nan)

    def fract(T, R, x):
        if not (x and math.isfinite(x)):
            return None
        return min(rounded(Fraction(x) % 1, T), 1 - float(np.finfo(T).epsneg)), math.floor(x)

    def remquo(x, y):
        remainder = math.remainder(x, y)
        quotient = (Fraction(x) - Fraction(remainder)) / Fraction(y)
        return remainder, int(abs(quotient) % 128) * (-1 if quotient < 0 else 1)

    yield from each(OPENCL, "T,T = T", FLOATS, {"fract": fract, "modf": finite(math.modf)})
    yield from cases(OPENCL, "frexp", "T,u4 = T", FLOATS, worked=finite(math.frexp))
    yield from cases(OPENCL, "remquo", "T,u4 = T T", FLOATS, worked=finite(remquo))
    tests = {
        "IsFinite": lambda T, R, x: math.isfinite(x),
        "IsNormal": lambda T, R, x: float(np.finfo(T).tiny) <= abs(x) < math.inf,
        "SignBitSet": lambda T, R, x: math.copysign(1, x) < 0,
    }
    yield from each("Op", "? = T", FLOATS, tests)
    relations = {
        "LessOrGreater": lambda T, R, x, y: x < y or x > y,
        "Ordered": lambda T, R, x, y: not (math.isnan(x) or math.isnan(y)),
        "Unordered": lambda T, R, x, y: math.isnan(x) or math.isnan(y),
    }
    yield from each("Op", "? = T T", FLOATS, relations)


def _functions():
    rough = lambda name: f"half_{name} native_{name}"
    also_rough = lambda name: f"{name} {rough(name)}"
    sinpi = lambda x: sine_of_half_turns(Fraction(x))
    cospi = lambda x: sine_of_half_turns(Fraction(x) + Fraction(1, 2))
    own = "asin acos atan sinh cosh tanh asinh acosh atanh expm1 log1p erf erfc degrees radians"
    of_one = {
        **{name: getattr(math, name) for name in own.split()},
        **{also_rough(x): getattr(math, x) for x in "sin cos tan exp exp2 log log2 log10".split()},
        also_rough("exp10"): lambda x: 10.0**x,
        also_rough("sqrt"): math.sqrt,
        also_rough("rsqrt"): lambda x: math.pow(x, -0.5),
        rough("recip"): lambda x: 1 / x,
        "cbrt": lambda x: root(x, 3),
        "sinpi": sinpi,
        "cospi": cospi,
        "tanpi": lambda x: sinpi(x) / cospi(x),
        "asinpi": lambda x: math.asin(x) / math.pi,
        "acospi": lambda x: math.acos(x) / math.pi,
        "atanpi": lambda x: math.atan(x) / math.pi,
        "tgamma": math.gamma,
        "lgamma": math.lgamma,
    }
    of_two = {
        "atan2": math.atan2,
        "atan2pi": lambda y, x: math.atan2(y, x) / math.pi,
        "hypot": math.hypot,
        "pow": math.pow,
        also_rough("powr"): lambda x, y: math.pow(x, y) if x > 0 else None,
        rough("divide"): lambda x, y: x / y,
    }
    with_sign = lambda x: (math.lgamma(x), 1 if x > 0 or math.floor(x) % 2 == 0 else -1)
    for signature, functions in {
        "T = T": of_one,
        "T = T T": of_two,
        "T = T i4": {"pown": math.pow, "rootn": root},
        "T,T = T": {"sincos": lambda x: (math.sin(x), math.cos(x))},
        "T,u4 = T": {"lgamma_r": with_sign},
    }.items():
        functions = {names: finite(function) for names, function in functions.items()}
        yield from each(OPENCL, signature, FLOATS, functions, ulps=4, signless=True)

    def smooth_step(T, R, *operands):
        if not all(abs(x) < 1000 for x in operands) or operands[0] >= operands[1]:
            return None
        start, end, x = map(Fraction, operands)
        t = min(max((x - start) / (end - start), 0), 1)
        return 3 * t**2 - 2 * t**3

    details = {"worked": smooth_step, "ulps": 10, "signless": True}
    yield from cases(OPENCL, "smoothstep", "T = T T T", FLOATS, **details)


def _vectors():
    def normalize(v):
        exact = list(map(Decimal, v))
        return [float(x / sum(y * y for y in exact).sqrt()) for x in exact]

    def cross(T, R, a, b):
        times = lambda i, j: rounded(a[i] * b[j], T)
        parts = [times(1, 2) - times(2, 1), times(2, 0) - times(0, 2), times(0, 1) - times(1, 0)]
        return [*parts, 0][: len(a)]

    for signature, name, function in [
        ("T = T", "length", abs),
        ("T = T", "normalize", lambda x: x / abs(x)),
        ("T = Tx3", "length", lambda v: math.hypot(*v)),
        ("T = Tx2 Tx2", "distance", math.dist),
        ("Tx4 = Tx4", "normalize", normalize),
    ]:
        names = f"{name} fast_{name}"
        yield from cases(OPENCL, names, signature, FLOATS, worked=finite(function), ulps=3)
    for signature in "Tx3 = Tx3 Tx3", "Tx4 = Tx4 Tx4":
        yield from cases(OPENCL, "cross", signature, FLOATS, worked=cross)

    def by_top_bit(T, R, a, b, c):
        return [y if z >> width(T) - 1 else x for x, y, z in zip(a, b, c, strict=True)]

    def by_bit(T, R, *operands):
        texts = [digits(int(np.array(x, T).view(f"u{T.itemsize}")), T) for x in operands]
        chosen = "".join(y if z == "1" else x for x, y, z in zip(*texts, strict=True))
        return np.array(int(chosen, 2), f"u{T.itemsize}").view(T).item()

    for code in "u1", "f2", "f4", "u8":
        mask = f"u{code[1]}"
        for name, signature, function in [
            ("select", f"T = T T {mask}", lambda T, R, a, b, c: b if c else a),
            ("select", f"Tx2 = Tx2 Tx2 {mask}x2", by_top_bit),
            ("bitselect", "T = T T T", by_bit),
            ("shuffle", f"Tx2 = Tx4 {mask}x2", lambda T, R, v, at: [v[i % 4] for i in at]),
            (
                "shuffle2",
                f"Tx4 = Tx2 Tx2 {mask}x4",
                lambda T, R, a, b, at: [(a + b)[i % 4] for i in at],
            ),
        ]:
            yield from cases(OPENCL, name, signature, code, worked=function)


SUBJECTS = {
    subject.__name__[1:]: list(subject())
    for subject in (_integers, _bits, _conversions, _exact_floats, _functions, _vectors)
}
