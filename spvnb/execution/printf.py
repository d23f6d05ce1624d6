"""The text that one lane prints, by the rules of DebugPrintf or of OpenCL's `printf`."""

import math
import re
from collections.abc import Sequence

import numpy as np

from spvnb.ir.semantics.values import Array

# Widths and precisions have at most three digits, so that no template makes a huge line.
_CONVERSION = re.compile(
    r"%%|%(?P<flags>[-+ #0]{0,9})(?P<width>\d{0,3})(?P<precision>\.\d{0,3})?(?:v\d\d?)?"
    r"(?P<length>hh|hl|h|ll|l)?(?P<letter>ul|[diouxXfFeEgGaAcsp])",
    re.ASCII,
)


def formatted(template: str, arguments: Sequence[Array | str], opencl: bool = False) -> str:
    """Fills in a template from scalars, vectors and strings.

    DebugPrintf puts a comma and a space between components, and OpenCL only a comma. A conversion
    without an argument stays as it is, and an argument of the wrong kind is shown as what it is.
    """
    remaining = iter(arguments)

    def convert(match: re.Match[str]) -> str:
        if match[0] == "%%":
            return "%"
        if (argument := next(remaining, None)) is None:
            return match[0]
        components = np.ravel(argument)
        letter, rest = match["letter"][0], match["letter"][1:]
        if rest and components.itemsize == 8 and not opencl:
            letter, rest = "x", ""  # DebugPrintf's %ul is 64 bits in hexadecimal.
        texts = [_scalar(match, letter, component) for component in components]
        return ("," if opencl else ", ").join(texts) + rest

    return _CONVERSION.sub(convert, template)


def _scalar(match: re.Match[str], letter: str, scalar: np.generic) -> str:
    flags, width = match["flags"], int(match["width"] or 0)
    precision = int(match["precision"][1:] or 0) if match["precision"] else None
    value = scalar.item()
    if isinstance(value, int) and letter in "diouxXp":
        bits = {"hh": 8, "h": 16}.get(match["length"], 8 * scalar.itemsize)
        if letter in "di":
            value = value if bits > 8 * scalar.itemsize else _signed(value, bits)
        else:
            value, flags = value % (1 << bits), flags.replace("+", "").replace(" ", "")
        prefix, digits = _integer(abs(value), letter, precision, "#" in flags)
        negative, zeros = value < 0, precision is None
    elif isinstance(value, float) and letter in "fFeEgGaA":
        prefix, digits = _float(abs(value), letter, precision, "#" in flags)
        negative, zeros = math.copysign(1, value) < 0 and value == value, math.isfinite(value)
    else:
        text = chr(value % 256) if isinstance(value, int) and letter == "c" else str(scalar)
        text = text[:precision] if isinstance(value, str) else text
        return text.ljust(width) if "-" in flags else text.rjust(width)
    prefix = ("-" if negative else "+" if "+" in flags else " " if " " in flags else "") + prefix
    if "-" in flags:
        return (prefix + digits).ljust(width)
    if "0" in flags and zeros:
        digits = digits.zfill(width - len(prefix))
    return (prefix + digits).rjust(width)


def _signed(value: int, bits: int) -> int:
    half = 1 << bits - 1
    return (value + half) % (2 * half) - half


def _integer(value: int, letter: str, precision: int | None, alternate: bool) -> tuple[str, str]:
    """The prefix and the digits of a magnitude."""
    if letter == "p":
        return "0x", f"{value:x}"
    digits = format(value, letter if letter in "oxX" else "d").lstrip("0")
    digits = digits.zfill(1 if precision is None else precision)
    if alternate and letter == "o" and not digits.startswith("0"):
        digits = "0" + digits
    return "0" + letter if alternate and value and letter in "xX" else "", digits


def _float(value: float, letter: str, precision: int | None, alternate: bool) -> tuple[str, str]:
    """The prefix and the digits of a magnitude."""
    if letter not in "aA" or not math.isfinite(value):
        style = {"a": "f", "A": "F"}.get(letter, letter)
        return "", format(
            value, f"{'#' * alternate}.{6 if precision is None else precision}{style}"
        )
    mantissa, exponent = value.hex().split("p")
    places = 13 if precision is None else precision
    scaled = round(float.fromhex(mantissa) * 16 ** min(places, 13))
    digits = f"{scaled:0{min(places, 13) + 1}x}".ljust(places + 1, "0")
    fraction = digits[1:].rstrip("0") if precision is None else digits[1:]
    text = f"{digits[0]}{'.' if fraction or alternate else ''}{fraction}p{exponent}"
    return ("0x", text) if letter == "a" else ("0X", text.upper())
