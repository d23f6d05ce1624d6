"""Typed numbers as spirv-dis spells them, in listings and inside friendly names."""

from typing import NamedTuple

import numpy as np

from spvnb.binary.literals import Bits, number_bits_in
from spvnb.binary.numbers import SIGNED, UNSIGNED, float_format, typed_values
from spvnb.grammar import enumerant
from spvnb.support.arrays import Indices, Mask, Words


class FloatLayout(NamedTuple):
    exponent_bits: int
    fraction_bits: int

    @property
    def bias(self) -> int:
        return (1 << self.exponent_bits - 1) - 1

    @property
    def top_exponent(self) -> int:
        """The exponent field of infinities and NaNs."""
        return (1 << self.exponent_bits) - 1

    @property
    def sign_bit(self) -> int:
        return 1 << self.exponent_bits + self.fraction_bits


SINGLE, DOUBLE, E4M3 = FloatLayout(8, 23), FloatLayout(11, 52), FloatLayout(4, 3)
FLOAT_LAYOUTS = {
    float_format(16): FloatLayout(5, 10),
    float_format(32): SINGLE,
    float_format(64): DOUBLE,
    float_format(16, enumerant("FPEncoding", "BFloat16KHR")): FloatLayout(8, 7),
    float_format(8, enumerant("FPEncoding", "Float8E4M3EXT")): E4M3,
    float_format(8, enumerant("FPEncoding", "Float8E5M2EXT")): FloatLayout(5, 2),
}
_DECIMAL_FORMS = {SINGLE: "{:.9g}", DOUBLE: "{:.17g}"}


class SpeltNumbers(NamedTuple):
    codes: Indices
    """For each literal an index into `texts`; -1 if assembly has no spelling for its format."""
    texts: list[str]
    is_exact: Mask
    """Are the bits above its type's width zero, or a signed integer's sign, as assembling makes?"""


def spell_numbers(words: Words, offsets: Indices, sizes: Indices, formats: Indices) -> SpeltNumbers:
    """The literals with these offsets, sizes in words, and formats. Equal ones share a text."""
    spelt = SpeltNumbers(np.full(len(offsets), -1, np.int32), [], np.zeros(len(offsets), np.bool_))
    all_bits = number_bits_in(words, offsets, sizes, np.zeros_like(formats))
    shapes = np.where(sizes <= 2, formats.astype(np.int64) << 2 | sizes, 0)
    for shape in np.unique(shapes).tolist():
        number_format, stored_bits = shape >> 2, 32 * (shape & 3)
        family, width = divmod(number_format, 1 << 16)
        if family not in (SIGNED, UNSIGNED) and number_format not in FLOAT_LAYOUTS:
            continue
        chosen = np.flatnonzero(shapes == shape)
        bits, codes = np.unique(all_bits[chosen], return_inverse=True)
        values = bits.astype(f"i{stored_bits // 8}") if family == SIGNED else bits
        spelt.codes[chosen] = len(spelt.texts) + codes
        if number_format in FLOAT_LAYOUTS:
            spelt.texts.extend(_spell_floats(number_format, bits))
        else:
            spelt.texts.extend(map(str, values.tolist()))
        if width <= stored_bits:
            span = 1 << width
            lowest = -span // 2 if family == SIGNED else 0
            spelt.is_exact[chosen] = ((values >= lowest) & (values <= lowest + span - 1))[codes]
    return spelt


def _spell_floats(number_format: int, bits: Bits) -> list[str]:
    """Normal numbers and zeros of 32 and 64 bits are decimal, and all others hexadecimal."""
    layout, texts = FLOAT_LAYOUTS[number_format], np.empty(len(bits), object)
    exponents = bits >> layout.fraction_bits & layout.top_exponent
    is_zero = bits & layout.sign_bit - 1 == 0
    is_decimal = is_zero | ((exponents > 0) & (exponents < layout.top_exponent))
    is_decimal &= layout in _DECIMAL_FORMS
    if is_decimal.any():
        values = typed_values(number_format, bits[is_decimal])
        assert values is not None
        texts[is_decimal] = list(map(_DECIMAL_FORMS[layout].format, values.tolist()))
    texts[~is_decimal] = [_hexadecimal(layout, each) for each in bits[~is_decimal].tolist()]
    return list(texts)


def _hexadecimal(layout: FloatLayout, bits: int) -> str:
    exponent = bits >> layout.fraction_bits & layout.top_exponent
    fraction = bits & (1 << layout.fraction_bits) - 1
    # Infinities and NaNs are written as if their exponent were an ordinary one.
    sign = "-" if bits & layout.sign_bit else ""
    if exponent == fraction == 0:
        return f"{sign}0x0p+0"
    if exponent == 0:
        shift = layout.fraction_bits + 1 - fraction.bit_length()
        exponent, fraction = 1 - shift, (fraction << shift) - (1 << layout.fraction_bits)
    digits = -(-layout.fraction_bits // 4)
    tail = f".{fraction << 4 * digits - layout.fraction_bits:0{digits}x}".rstrip("0").rstrip(".")
    return f"{sign}0x1{tail}p{exponent - layout.bias:+d}"
