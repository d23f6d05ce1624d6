"""The words of a pattern, looked up in the grammar, and what is known of those instructions."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import translate
from functools import cache

from spvnb.grammar import Grammar, Spec
from spvnb.grammar.computing import COMMUTATIVE
from spvnb.search.pattern import Names
from spvnb.support.errors import did_you_mean


def _extended(grammar: Grammar) -> Iterator[tuple[tuple[int, int], str]]:
    for index, entry in enumerate(grammar.sets):
        yield from (((index, spec.value), name) for name, spec in entry.by_name.items())


def _enumerants(grammar: Grammar) -> Iterator[tuple[tuple[str, int], str]]:
    for kind in grammar.kinds.values():
        yield from (((kind.name, spec.value), name) for name, spec in kind.by_name.items())


def _matching(grammar: Grammar, expression: str) -> Names:
    fits = re.compile(expression).fullmatch
    folded = re.compile(expression, re.IGNORECASE).fullmatch
    return Names(
        tuple({spec.value: 0 for name, spec in grammar.core.by_name.items() if fits(name)}),
        tuple({key: 0 for key, name in _extended(grammar) if folded(name)}),
    )


def look_up(grammar: Grammar, word: str, *, enumerants: bool) -> Names:
    """What a word names. `*` is any letters, and extended instructions go by any letter case."""
    names = _matching(grammar, translate(word))
    if enumerants:
        found = tuple(key for key, name in _enumerants(grammar) if name == word)
        return names._replace(enumerants=found)
    return names


def type_expression(names: Iterable[str]) -> str:
    """A regular expression for these types, without spaces. `vec2` is short for `vec2<*>`."""
    globs = [re.sub(r"[\[?]", r"[\g<0>]", name.replace(" ", "")) for name in names]
    return "|".join(translate(glob + arguments) for glob in globs for arguments in ("", "<*"))


@cache
def commutative_names(grammar: Grammar) -> Names:
    return _matching(grammar, COMMUTATIVE)


def near_match(grammar: Grammar, word: str, *, enumerants: bool) -> str:
    """The end of a message about a word that names nothing."""
    known = [*grammar.core.by_name, *(name for _, name in _extended(grammar))]
    known += [name for _, name in _enumerants(grammar) if enumerants]
    folded = {name.lower(): name for name in reversed(known)}
    for guess in (word.lower(), f"op{word.lower()}", word.lower().removeprefix("op")):
        if guess in folded:
            return did_you_mean(folded[guess], [folded[guess]])
    return did_you_mean(word, known)


def operand_range(grammar: Grammar, names: Names) -> tuple[int, float]:
    """The fewest and the most operands, after the result, that any of these instructions has."""
    specs = [grammar.core.by_value[opcode] for opcode in names.opcodes]
    specs += [grammar.sets[index].by_value[number] for index, number in names.extended]
    fewest, most = zip(*(_range_of(grammar, spec) for spec in specs), strict=True)
    return min(fewest), max(most)


def _range_of(grammar: Grammar, spec: Spec) -> tuple[int, float]:
    given = [each for each in spec.operands if each.kind not in ("IdResultType", "IdResult")]
    is_endless = any(
        quantifier == "*"
        or kind in ("LiteralExtInstInteger", "LiteralSpecConstantOpInteger")
        or any(value.operands for value in grammar.kinds[kind].by_value.values())
        for kind, quantifier, _ in given
    )
    return sum(not each.quantifier for each in given), float("inf") if is_endless else len(given)
