"""Typed numbers as spirv-dis spells them, in listings and inside friendly names."""

import struct
from typing import NamedTuple

from spvnb.binary.numbers import SIGNED, UNSIGNED, float_format
from spvnb.grammar import enumerant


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


def spell_number(number_format: int, words: list[int]) -> str | None:
    """The literal in these words; None for a format that assembly has no spelling for."""
    if len(words) > 2:
        return None
    bits = words[0] if len(words) == 1 else words[0] | words[1] << 32
    family = number_format >> 16
    if family == UNSIGNED:
        return str(bits)
    if family == SIGNED:
        width = 32 * len(words)
        return str(bits - (bits >> width - 1 << width))
    layout = FLOAT_LAYOUTS.get(number_format)
    return None if layout is None else _spell_float(layout, bits)


def _spell_float(layout: FloatLayout, bits: int) -> str:
    exponent = bits >> layout.fraction_bits & layout.top_exponent
    fraction = bits & (1 << layout.fraction_bits) - 1
    if 0 < exponent < layout.top_exponent or exponent == fraction == 0:
        if layout is SINGLE:
            return f"{struct.unpack('<f', bits.to_bytes(4, 'little'))[0]:.9g}"
        if layout is DOUBLE:
            return f"{struct.unpack('<d', bits.to_bytes(8, 'little'))[0]:.17g}"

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
