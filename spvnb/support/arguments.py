"""Checks of the numbers and choices that users pass."""

from collections.abc import Sequence
from numbers import Integral

from spvnb.support.errors import SpirvError


def check_count(name: str, value: object, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise SpirvError(f"{name} must be a whole number from {least}, not {value!r}")


def check_choice(name: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise SpirvError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def check_limits(**limits: object) -> None:
    for name, limit in limits.items():
        if limit is not None and not (isinstance(limit, Integral) and int(limit) > 0):
            raise SpirvError(f"{name} must be None or a whole number above 0, not {limit!r}")
