"""Number literals to words, with the ranges and the rounding of spirv-as.

A decimal float is rounded to the nearest f64 or f32, and from f32 towards zero to anything
narrower. A hex float is cut towards zero, and can spell infinities and NaNs.
"""

import math
import re
import struct
from decimal import Decimal

from spvnb.binary.numbers import F32, SIGNED, U32, UNSIGNED, format_name, int_format
from spvnb.ir.number_spelling import DOUBLE, E4M3, FLOAT_LAYOUTS, SINGLE, FloatLayout
from spvnb.support.errors import SpirvError

_INTEGER = re.compile(r"[-+]?(?:(0[xX][0-9a-fA-F]+)|(0[0-7]*)|[1-9][0-9]*)")
_DECIMAL = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_HEX_FLOAT = re.compile(r"[-+]?0[xX]([0-9a-fA-F]*)(?:\.([0-9a-fA-F]*))?p([-+]?)0*([0-9]+)")
_MOST_DIGITS = 1300  # an integer of 4,096 bits has fewer; Python refuses to read many more
_LARGEST_E4M3 = 448
_S32 = int_format(32, 1)


def number_words(text: str, number_format: int) -> list[int]:
    """A literal of the given format, low word first. The error has a cause but no place."""
    width = number_format & 0xFFFF
    if number_format >> 16 in (UNSIGNED, SIGNED):
        bits = _integer(text, number_format)
    elif number_format in FLOAT_LAYOUTS:
        bits = _float(text, number_format)
    else:
        name = format_name(number_format)
        raise SpirvError(f"there is no way to write a number of type {name}; give its words as !N")
    return [bits >> shift & 0xFFFFFFFF for shift in range(0, width, 32)]


def untyped_word(text: str) -> int:
    """A literal whose type is not known: a float if it has a point, or else an integer."""
    return number_words(text, F32 if "." in text else _S32 if text[0] == "-" else U32)[0]


def integer_value(text: str) -> int | None:
    """An integer as C writes it: decimal, hex after `0x`, octal after `0`."""
    if len(text) > _MOST_DIGITS or not (match := _INTEGER.fullmatch(text)):
        return None
    return int(text, 16 if match[1] else 8 if match[2] else 10)


def quoted(text: str) -> str:
    """A word of the input, fit for a message."""
    return repr(text if len(text) <= 60 else text[:59] + "…")


def _integer(text: str, number_format: int) -> int:
    value = integer_value(text)
    if value is None:
        raise SpirvError(f"expected an integer ({format_name(number_format)}), not {quoted(text)}")
    width, is_signed = number_format & 0xFFFF, number_format >> 16 == SIGNED
    if is_signed and text[:2] in ("0x", "0X") and value >> width - 1 == 1:
        value -= 1 << width  # hex gives the bits, not the value
    if value >> width - is_signed not in (0, -is_signed):
        raise _too_large(text, number_format)
    return value


def _float(text: str, number_format: int) -> int:
    layout = FLOAT_LAYOUTS[number_format]
    sign = layout.sign_bit * text.startswith("-")
    if match := _HEX_FLOAT.fullmatch(text):
        whole, fraction, exponent_sign, exponent = match.groups("")
        power = int(exponent_sign + exponent[:12]) - 4 * len(fraction)
        return sign | _truncated(int(f"0{whole}{fraction}", 16), power, layout)
    if not _DECIMAL.fullmatch(text):
        advice = ""
        if text.lower().lstrip("+-") in ("inf", "infinity", "nan") and layout is not E4M3:
            advice = f"; infinity is 0x1p+{layout.bias + 1} and NaN is 0x1.8p+{layout.bias + 1}"
        name = format_name(number_format)
        raise SpirvError(f"expected a float ({name}), not {quoted(text)}{advice}")

    value = abs(float(text))
    if layout is not DOUBLE:
        value = _nearest_single(text.lstrip("+-"), value)
    if (value > _LARGEST_E4M3) if layout is E4M3 else (value >= _limit(layout)):
        raise _too_large(text, number_format)
    numerator, denominator = value.as_integer_ratio()
    return sign | _truncated(numerator, 1 - denominator.bit_length(), layout)


def _limit(layout: FloatLayout) -> float:
    return math.inf if layout is DOUBLE else math.ldexp(1, layout.bias + 1)


def _nearest_single(digits: str, double: float) -> float:
    """Going by way of `double` rounds twice, which is wrong only if it lies between two f32."""
    if 0 < double < _limit(SINGLE):
        half_steps = math.ldexp(double, 25 - max(math.frexp(double)[1], -125))
        if half_steps % 2 == 1 and (exact := Decimal(digits)) != Decimal(double):
            double = math.nextafter(double, math.inf if exact > Decimal(double) else 0)
    try:
        single: float = struct.unpack("<f", struct.pack("<f", double))[0]
    except OverflowError:
        return math.inf
    return single


def _truncated(mantissa: int, power: int, layout: FloatLayout) -> int:
    """The bits of `mantissa * 2**power`, cut towards zero. Beyond the top exponent, infinity."""
    if not mantissa:
        return 0
    exponent = max(mantissa.bit_length() - 1 + power + layout.bias, 1)
    if exponent > layout.top_exponent:
        return layout.top_exponent << layout.fraction_bits
    shift = power + layout.fraction_bits + layout.bias - exponent
    significand = mantissa << shift if shift >= 0 else mantissa >> -shift
    return (exponent - 1 << layout.fraction_bits) + significand  # its leading 1 carries


def _too_large(text: str, number_format: int) -> SpirvError:
    return SpirvError(f"{quoted(text)} does not fit in {format_name(number_format)}")
