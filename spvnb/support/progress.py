"""A progress bar that shows only when work turns out to be long."""

import os
import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

Item = TypeVar("Item")

QUIET_SECONDS = 2.0


def is_watched() -> bool:
    """True in a notebook or on a terminal, unless `SPVNB_PROGRESS` is 0."""
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return watched and os.environ.get("SPVNB_PROGRESS") != "0"


def with_progress(
    items: Iterable[Item], label: str, unit: str, show: bool | None = None, total: int | None = None
) -> Iterable[Item]:
    """`show` None means where `is_watched`."""
    total = len(items) if isinstance(items, Sized) else total
    if show is None:
        return _tracked(items, label, unit, total, QUIET_SECONDS) if is_watched() else items
    return _tracked(items, label, unit, total, 0) if show else items


def _tracked(
    items: Iterable[Item], label: str, unit: str, total: int | None, delay: float
) -> Iterator[Item]:
    rest, done, deadline = iter(items), 0, time.monotonic() + delay
    # tqdm's own delay would leave an empty widget in the output of every quick cell.
    while time.monotonic() < deadline:
        try:
            yield next(rest)
        except StopIteration:
            return
        done += 1
    from tqdm.auto import tqdm

    yield from tqdm(rest, label, total, initial=done, unit=f" {unit}", leave=False)
