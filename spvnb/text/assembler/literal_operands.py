"""The operands whose words do not depend on the rest of the text. Errors have only a cause."""

from collections.abc import Iterable
from functools import lru_cache

from spvnb.binary.literals import string_words
from spvnb.binary.numbers import F32, U32
from spvnb.grammar import Kind
from spvnb.support.errors import SpirvError, did_you_mean
from spvnb.text.assembler.lexing import unquote
from spvnb.text.assembler.number_parsing import number_words, quoted


def string_operand(token: str) -> list[int]:
    text = unquote(token)
    if text is None and token[0] == '"':
        raise SpirvError("this string is not closed by a quote with a space or line end after it")
    if text is None:
        raise SpirvError(f"expected a string in double quotes, not {quoted(token)}")
    if "\0" in text:
        raise SpirvError("a string cannot hold a zero byte")
    return string_words(text.encode(errors="surrogateescape"))


@lru_cache(maxsize=4096)
def literal_operand(token: str, kind: Kind) -> int:
    """A number of one word, an enumerant, or the bits of a mask."""
    if kind.category == "Literal":
        return number_words(token, F32 if kind.name == "LiteralFloat" else U32)[0]
    word = 0
    for name in token.split("|") if kind.category == "BitEnum" else [token]:
        if name not in kind.by_name:
            hint = (
                f"; for a number write !{name}"
                if name.isdigit()
                else near_match(name, kind.by_name)
            )
            raise SpirvError(f"there is no {kind.name} {quoted(name)}{hint}")
        word |= kind.by_name[name].value
    return word


def near_match(token: str, choices: Iterable[str]) -> str:
    """`did_you_mean`, which first tries the same letters in another case."""
    names = list(choices)
    alike = [name for name in names if name.lower() in (token.lower(), f"op{token.lower()}")]
    return f"; did you mean {alike[0]!r}?" if alike else did_you_mean(token[:100], names)
