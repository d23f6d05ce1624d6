"""How pages and plots alike word a class of instructions and a change."""

import math


def class_label(opclass: str) -> str:
    return opclass.replace("_", " ").replace("-", " ").capitalize()


def signed(value: int) -> str:
    return f"{value:+,}".replace("-", "−") if value else "0"


def signed_share(fraction: float) -> str:
    """+1.25%, with more digits where fewer would round a change to nothing."""
    if fraction == 0 or math.isinf(fraction):
        return "new" if fraction else "0%"
    digits = 1 if abs(fraction) >= 0.01 else 1 - math.floor(math.log10(abs(100 * fraction)))
    return f"{fraction:+,.{digits}%}".replace("-", "−")
