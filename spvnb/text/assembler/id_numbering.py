"""Numbers for the ids of assembly text: `%12` keeps its own, and names fill the gaps from 1."""

import re
from itertools import count

from spvnb.support.errors import SpirvError
from spvnb.text.assembler.lexing import is_opcode
from spvnb.text.assembler.number_parsing import integer_value, quoted

_ID = re.compile(r"%[A-Za-z0-9_]+")


class Numbering(dict[str, int]):
    """The number of each id, by its text. Asking for a new name numbers it.

    `%0` is a name, as no id can be 0. So is `%010` or `%0x8` in a text that also has `%8`.
    """

    def __init__(self, tokens: list[str], *, avoid_raw_words: bool) -> None:
        numerals = [word for word in set(tokens) if word[:1] == "%" and word[1:2].isdigit()]
        taken = {0}
        for word in sorted(numerals, key=lambda word: (word[1] == "0", word)):
            number = integer_value(word[1:])
            if number is not None and number <= 0xFFFFFFFF and number not in taken:
                self[word] = number
                taken.add(number)
        if avoid_raw_words:
            taken |= _raw_words(tokens)
        self._free = (number for number in count(1) if number not in taken)

    def __missing__(self, word: str) -> int:
        if not word.startswith("%"):
            raise SpirvError(f"expected an id, which starts with %, not {quoted(word)}")
        if not _ID.fullmatch(word):
            raise SpirvError(f"{quoted(word)} is not an id: use only letters, digits and _ after %")
        number = self[word] = next(self._free)
        return number

    @property
    def bound(self) -> int:
        return max(self.values(), default=0) + 1

    def with_names(self, message: str) -> str:
        """A message about the binary, with its ids as the text has them."""
        names = {f"%{number}": word for word, number in self.items()}
        return _ID.sub(lambda hit: names.get(hit[0], hit[0]), message)


def _raw_words(tokens: list[str]) -> set[int]:
    found, inside = set(), False
    for word in tokens:
        if is_opcode(word):
            inside = word == "OpUnknown"
        elif inside and (number := integer_value(word)):
            found.add(number)
    return found
