"""A program written against the release keeps working: additions pass, and all else fails."""

import re
from pathlib import Path

import pytest
from surface.survey import Survey, from_text

from spvnb.support.pandas_compat import STR

RELEASED = from_text((Path(__file__).parent / "released.txt").read_text(encoding="utf-8"))


def holds(subject, released, current):
    if current is None:
        return False
    if subject.endswith(" takes"):
        return takes_the_same_calls(released, current)
    remaining = iter(map(comparable, current))
    return all(comparable(item) in remaining for item in released)  # The order is kept too.


def comparable(item):
    """pandas 2.2 has another name for the `str` dtype."""
    return re.sub(f" {STR}$", " str", item)


def takes_the_same_calls(released, current):
    def positional(items):
        return items[: next((at for at, item in enumerate(items) if item[0] == "*"), len(items))]

    # A parameter may gain a default.
    current = [name if (name := item.split("=")[0]) in released else item for item in current]
    added = [item for item in current if item not in released]
    return (
        positional(current)[: len(positional(released))] == positional(released)
        and set(released) - {"*"} <= set(current)
        and all("=" in item or item[0] == "*" for item in added)
    )


def test_the_released_surface_is_whole():
    current = Survey(RELEASED).facts
    broken = [
        f"{subject}\n  released: {items}\n  now:      {current.get(subject)}"
        for subject, items in RELEASED.items()
        if not holds(subject, items, current.get(subject))
    ]
    assert len(RELEASED) > 500
    assert not broken, "\n".join(broken)


@pytest.mark.parametrize(
    ("subject", "current", "passes"),
    [
        ("f takes", "a; b=1; c=2; *; k=0; new=None", True),
        ("f takes", "a=0; b=1; k=0", True),
        ("f takes", "a; b=2; *; k=0", False),
        ("f takes", "a; new=0; b=1; *; k=0", False),
        ("f takes", "a; *; b=1; k=0", False),
        ("f takes", "a; /; b=1; *; k=0", False),
        ("f takes", "a; b=1; *; k=0; needed", False),
        ("f takes", "a; b=1", False),
        ("f gives", "a int32; new str; b category", True),
        ("f gives", "a int64; b category", False),
        ("f gives", "b category; a int32", False),
        ("f gives", "a int32", False),
    ],
)
def test_only_additions_pass(subject, current, passes):
    released = from_text("f takes: a; b=1; *; k=0\nf gives: a int32; b category")
    assert holds(subject, released[subject], current.split("; ")) == passes
