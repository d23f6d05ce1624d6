"""The text of a pattern to its tree. Every fault is a `SpirvError` with the column.

pattern = term {["..."] term}
term    = [variable "="] every {"|" every}
every   = atom {"&" atom}
atom    = "_" | value | variable | "!" atom | "(" term ")" | test
        | name ["(" list ")"] | "(" names ")(" list ")"
list    = [term {"," term}] [[","] "..."]
test    = "type(" names ")" | "decorated(" names {"," term} ")"
        | "uniformity(" names ")" | "control(" names ")"
names   = name {"|" name}
"""

import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from typing import NamedTuple, NoReturn

from spvnb.analysis.values.levels import LEVELS
from spvnb.grammar import Grammar
from spvnb.search import pattern as tree
from spvnb.search.pattern import Instruction, Names, Pattern, Run, Step, Term
from spvnb.search.pattern_names import look_up, near_match, operand_range, type_expression
from spvnb.support.errors import SpirvError, did_you_mean, warn

MOST_TOKENS = 256
"""This also bounds how deep anything recurses on a pattern."""
MOST_NESTING = 32

_TOKEN = re.compile(
    r"""(?P<number>-?(0[xX][0-9a-fA-F]{1,64}|inf|(\d{1,64}(\.(?!\.)\d*)?|\.\d+)([eE][-+]?\d+)?)
            (?![\w*]))
      | (?P<word>[\w*]+)
      | (?P<string>"[^"]*"|'[^']*')
      | (?P<mark>\.\.\.|[(),;|=&!])
      | (?P<stray>\S)""",
    re.VERBOSE | re.ASCII,
)
_VARIABLE = re.compile(r"[a-z][a-z0-9_]*")
_TRUTHS = {"true": True, "false": False}
_ADVICE = {
    "%": "; ids differ between modules, so write a variable, such as x",
    '"': " without its closing quote",
    "'": " without its closing quote",
    ".": "; a gap is written ...",
    "?": "; any one instruction or operand is written _",
    "<": '; a type with arguments goes in quotes, as in type("vec2<f32>")',
}


class _Token(NamedTuple):
    kind: str
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def __str__(self) -> str:
        return repr(self.text) if self.text else "the end of the pattern"


def parse(text: str, grammar: Grammar, reserved: Collection[str] = ()) -> Pattern:
    """The pattern that `text` spells. No variable may have a `reserved` name."""
    if not isinstance(text, str):
        raise TypeError(f"a pattern is text, such as 'OpLoad OpStore', not a {type(text).__name__}")
    return _Parser(text, grammar, reserved).pattern()


class _Parser:
    def __init__(self, text: str, grammar: Grammar, reserved: Collection[str]) -> None:
        self._text, self._grammar, self._reserved = text, grammar, reserved
        self._tokens = [_Token(str(m.lastgroup), m[0], m.start()) for m in _TOKEN.finditer(text)]
        self._tokens.append(_Token("end", "", len(text.rstrip())))
        self._at = self._width = 0
        self._variables: dict[str, int] = {}
        self._mentions: list[tuple[int, _Token]] = []
        self._bound: set[int] = set()
        """The variables that are sure to have a value at this point of the run."""
        self._confined: list[tuple[int, _Token, range]] = []
        """Variables that had no value under a negation, with the mentions that it spans."""
        for token in self._tokens:
            if token.kind == "stray":
                self._fail(token, f"unexpected {token}{_ADVICE.get(token.text, '')}")
        if len(self._tokens) > MOST_TOKENS + 1:
            self._fail(self._tokens[MOST_TOKENS], f"it has more than {MOST_TOKENS} words and marks")

    def _fail(self, token: _Token, cause: str) -> NoReturn:
        lines = self._text[: token.start].split("\n")
        line = len(lines) if "\n" in self._text else None
        raise SpirvError(cause, source="pattern", line=line, column=len(lines[-1]) + 1)

    @property
    def _next(self) -> _Token:
        return self._tokens[self._at]

    def _take(self, *marks: str) -> bool:
        found = self._next.text in marks
        self._at += found
        return found

    def _new_column(self) -> int:
        self._width += 1
        return self._width - 1

    def pattern(self) -> Pattern:
        runs = [self._run()]
        while self._take("..."):
            self._take(",", ";")
            runs.append(self._run())
        columns = [column for column, _ in self._mentions]
        for column, token, inside in self._confined:
            if column in columns[: inside.start] + columns[inside.stop :]:
                self._fail(
                    token, f"{token} is under !, so it needs a value before, with no ... between"
                )
        for run in runs:
            sure = set().union(*(tree.always_bound(step.term) for step in run.steps))
            for column, token in self._mentions:
                is_shared = sum(column in other.variables for other in runs) > 1
                if is_shared and column in run.variables - sure:
                    self._fail(token, f"{token} reaches across ..., so each alternative needs it")
        repeated = tuple(each for each in self._variables.values() if columns.count(each) > 1)
        return Pattern(tuple(runs), self._variables, repeated, self._width)

    def _run(self) -> Run:
        steps: list[Step] = []
        earlier, self._bound = len(self._mentions), set()
        while not steps or self._next.text not in ("", "..."):
            steps.append(Step(self._term(0), self._new_column()))
            self._take(",", ";")
        return Run(tuple(steps), frozenset(column for column, _ in self._mentions[earlier:]))

    def _term(self, depth: int) -> Term:
        column = None
        if self._next.kind == "word" and self._tokens[self._at + 1].text == "=":
            column = self._variable(self._next)
            self._at += 2
        before, starts = set(self._bound), [self._at]
        terms = [self._every(depth)]
        while self._take("|"):
            self._bound = set(before)
            starts.append(self._at)
            terms.append(self._every(depth))
        self._warn_of_unshared_operands(terms, starts)
        term = terms[0] if len(terms) == 1 else tree.Choice(tuple(terms))
        self._bound = before | tree.always_bound(term)
        return term if column is None else tree.Variable(column, term)

    def _warn_of_unshared_operands(self, terms: list[Term], starts: list[int]) -> None:
        """`A|B(x, x)` is any `A`, which is seldom meant if `A` could take those operands too."""
        *others, last = terms
        if not (others and isinstance(last, Instruction) and last.names and last.operands):
            return
        for term, start in zip(others, starts, strict=False):
            is_bare = self._tokens[start + 1].text == "|"
            if not (is_bare and isinstance(term, Instruction) and term.names):
                return
            if not (term.names.opcodes or term.names.extended):
                return
            fewest, most = operand_range(self._grammar, term.names)
            if len(last.operands) > most or (len(last.operands) < fewest and not last.is_open):
                return
        names = [self._tokens[start].text for start in starts]
        operands = self._text[self._tokens[starts[-1] + 1].start : self._tokens[self._at - 1].end]
        warn(
            f"in this pattern only {names[-1]} has the operands {operands}, and any {names[0]} "
            f"matches; write ({'|'.join(names)}){operands} to give them to all, or "
            f"{names[0]}(...) to mean any"
        )

    def _every(self, depth: int) -> Term:
        terms = [self._atom(depth)]
        while self._take("&"):
            terms.append(self._atom(depth))
        return terms[0] if len(terms) == 1 else tree.Every(tuple(terms))

    def _negation(self, depth: int) -> Term:
        before, first = set(self._bound), len(self._mentions)
        term = self._atom(depth)
        inside = range(first, len(self._mentions))
        self._confined += [
            (*each, inside) for each in self._mentions[first:] if each[0] not in before
        ]
        self._bound = before
        return tree.Not(term)

    def _closed(self, term: Term) -> Term:
        if not self._take(")"):
            self._fail(self._next, f"expected ')', not {self._next}")
        return term

    def _variable(self, token: _Token) -> int:
        if not _VARIABLE.fullmatch(token.text) or token.text in _TRUTHS:
            self._fail(token, f"{token} cannot be a variable, which is a word in lower case")
        if token.text in self._reserved:
            self._fail(token, f"{token} is a column of the hits, so give the variable another name")
        if token.text not in self._variables:
            self._variables[token.text] = self._new_column()
        self._mentions.append((self._variables[token.text], token))
        self._bound.add(self._variables[token.text])
        return self._variables[token.text]

    def _atom(self, depth: int) -> Term:
        token = self._next
        if self._take("!"):
            return self._negation(depth)
        if self._take("("):
            return self._shared_call(depth) or self._closed(self._term(depth))
        if token.kind in ("mark", "end"):
            wanted = "an operand" if depth else "an instruction"
            self._fail(token, f"expected {wanted}, not {token}")
        if depth > MOST_NESTING:
            self._fail(token, f"it is nested more than {MOST_NESTING} deep")
        self._at += 1
        if token.kind == "number":
            return tree.Value(_number(token.text))
        if token.kind == "string":
            if not depth:
                self._fail(token, 'a string can only be an operand, as in OpName(_, "main")')
            return tree.Value(token.text[1:-1].encode(errors="backslashreplace"))
        if token.text in _TRUTHS:
            return tree.Value(_TRUTHS[token.text])
        if self._take("("):
            return self._test(token, depth) or self._call([token], depth)
        if token.text in ("_", "*"):
            return tree.Anything()
        if depth and _VARIABLE.fullmatch(token.text):
            if look_up(self._grammar, token.text, enumerants=False).extended:
                self._fail(
                    token,
                    f"{token} could be a variable or an extended instruction: rename it,"
                    f" or write {token.text}(...)",
                )
            return tree.Variable(self._variable(token), tree.Anything())
        return Instruction(self._names(token, enumerants=depth > 0), self._new_column())

    def _test(self, token: _Token, depth: int) -> Term | None:
        match token.text:
            case "type":
                names = [each.text.strip("\"'") for each in self._alternatives("a type")]
                return self._closed(tree.HasType(type_expression(names)))
            case "decorated":
                known = self._grammar.kinds["Decoration"].by_name
                kinds = tuple(known[name].value for name in self._among(known, "decoration"))
                parameters = []
                while self._take(","):
                    parameters.append(self._term(depth + 1))
                return self._closed(tree.Decorated(kinds, tuple(parameters)))
            case "uniformity" | "control":
                levels = tuple(map(LEVELS.index, self._among(LEVELS, "level")))
                return self._closed(tree.Uniformity(levels, token.text == "control"))
        return None

    def _alternatives(self, wanted: str) -> list[_Token]:
        tokens: list[_Token] = []
        while not tokens or self._take("|"):
            if self._next.kind not in ("word", "string"):
                self._fail(self._next, f"expected {wanted}, not {self._next}")
            tokens.append(self._next)
            self._at += 1
        return tokens

    def _among(self, known: Collection[str], noun: str) -> list[str]:
        """The known names that the next alternatives fit."""
        names = []
        for token in self._alternatives(f"a {noun}"):
            fitting = [n for n in known if token.kind == "word" and fnmatchcase(n, token.text)]
            if not fitting:
                listed = f"; there are {', '.join(known)}" if len(known) < 10 else ""
                hint = did_you_mean(token.text[:100], known) or listed
                self._fail(token, f"there is no {noun} {token}{hint}")
            names += fitting
        return names

    def _names(self, token: _Token, *, enumerants: bool) -> Names:
        names = look_up(self._grammar, token.text, enumerants=enumerants)
        if not any(names):
            noun = "instruction or enumerant" if enumerants else "instruction"
            hint = near_match(self._grammar, token.text[:100], enumerants=enumerants)
            self._fail(token, f"there is no {noun} {token}{hint}")
        return names

    def _shared_call(self, depth: int) -> Instruction | None:
        """The rest of `(A|B)(x, y)`. After a space, the second group would be the next step."""
        end = self._at
        while self._tokens[end].kind == "word" and self._tokens[end + 1].text == "|":
            end += 2
        if self._tokens[end].kind != "word" or self._tokens[end + 1].text != ")":
            return None
        if not self._text.startswith(")(", self._tokens[end + 1].start):
            return None
        if depth > MOST_NESTING:
            self._fail(self._next, f"it is nested more than {MOST_NESTING} deep")
        tokens, self._at = self._tokens[self._at : end + 1 : 2], end + 3
        return self._call(tokens, depth)

    def _call(self, tokens: list[_Token], depth: int) -> Instruction:
        """An instruction with any of these names, and the operands that follow."""
        named = {
            token: self._names(token, enumerants=False)
            for token in tokens
            if token.text not in ("_", "*")
        }
        operands: list[Term] = []
        while self._next.text not in (")", "..."):
            operands.append(self._term(depth + 1))
            if not self._take(",") and self._next.text not in (")", "..."):
                self._fail(self._next, f"expected ',' or ')', not {self._next}")
        is_open = self._take("...")
        if not self._take(")"):
            self._fail(self._next, f"expected ')', as ... ends the operands, not {self._next}")
        for token, names in named.items():
            fewest, most = operand_range(self._grammar, names)
            if len(operands) > most:
                self._fail(token, f"{token.text} has {_operands(most)}, not {len(operands)}")
            if len(operands) < fewest and not is_open:
                cause = f"{token.text} needs {_operands(fewest)}, not {len(operands)}"
                self._fail(token, f"{cause}; write _ for any one, or end with ...")
        either = tree.union(named.values()) if len(named) == len(tokens) else None
        return Instruction(either, self._new_column(), tuple(operands), is_open)


def _operands(count: float) -> str:
    return f"{count} operand{'s' * (count != 1)} (a result and its type do not count)"


def _number(text: str) -> int | float:
    if "x" in text.lower():
        return int(text, 16)
    return int(text) if text.lstrip("-").isdecimal() else float(text)
