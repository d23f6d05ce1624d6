"""Long lists, whose rows `static/pages.js` fetches a page at a time."""

from collections.abc import Callable, Iterable
from itertools import count

PAGE = 64
"""Rows. It is more than a list shows at once."""

_serials = count(1)


class Pages:
    """One list as it is now. Its `serial` tells it from those that came before and after.

    `spell` gives what the browser gets for a range of the rows.
    """

    def __init__(self, size: int, spell: Callable[[range], object]) -> None:
        self.serial, self._rows, self._spell = next(_serials), range(size), spell

    def opening(self, row: int) -> dict[str, object]:
        """For a trait. The pages around a row come unasked, to show while the kernel is busy."""
        numbers = {max(row - PAGE // 2, 0) // PAGE, (row + PAGE // 2) // PAGE}
        return self.answer(numbers) | {"size": len(self._rows), "length": PAGE}

    def answer(self, numbers: Iterable[int]) -> dict[str, object]:
        spans = {number: self._rows[number * PAGE : (number + 1) * PAGE] for number in numbers}
        pages = {str(number): self._spell(span) for number, span in spans.items() if span}
        return {"serial": self.serial, "pages": pages}
