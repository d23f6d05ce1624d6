"""How pages and plots alike word a class of instructions and a change."""

import math


def class_label(opclass: str) -> str:
    return opclass.replace("_", " ").replace("-", " ").capitalize()


def amount(value: float) -> str:
    """12,345 for a whole number, be it a float; else about six significant digits."""
    is_whole = value % 1 == 0 or abs(value) >= 100_000
    return f"{value:,.0f}" if is_whole else f"{value:,.6g}"


def signed(value: float) -> str:
    return ("+" if value > 0 else "−") + amount(abs(value)) if value else "0"


def signed_share(fraction: float) -> str:
    """+1.25%, with more digits where fewer would round a change to nothing."""
    if fraction == 0 or math.isinf(fraction):
        return "new" if fraction else "0%"
    digits = 1 if abs(fraction) >= 0.01 else 1 - math.floor(math.log10(abs(100 * fraction)))
    return f"{fraction:+,.{digits}%}".replace("-", "−")
