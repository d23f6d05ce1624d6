"""A slow matcher that tries everything, on what spirv-dis prints. It shares no code with spvnb.

Terms are tuples: ("any",), ("value", 2), ("var", "x", term), ("or", a, b) and
("op", name, operands or None). A pattern is a list of terms and GAP.
"""

import re
from typing import NamedTuple

GAP = "..."
ANY = ("any",)
EXCHANGEABLE = {
    *("OpFAdd", "OpFMul", "OpIAdd", "OpIMul", "OpDot", "OpIEqual", "OpINotEqual", "OpBitwiseAnd"),
    *("OpBitwiseOr", "OpBitwiseXor", "OpLogicalAnd", "OpLogicalOr", "OpFOrdEqual", "Distance"),
    *("FMax", "FMin", "UMin", "UMax", "SMin", "SMax", "Fma", "OpFUnordNotEqual"),
}
DEBUG = ("OpLine", "OpNoLine", "OpName", "OpMemberName", "OpSource", "OpString", "Debug")


class Line(NamedTuple):
    name: str
    result: str | None
    type: str | None
    operands: list[str]
    block: int


class Listing:
    def __init__(self, text):
        """`text` is from `spirv-dis --raw-id --no-header`."""
        self.lines, self.defined, block = [], {}, 0
        for line in re.sub(r'"(\\.|[^"\\])*"', '""', text, flags=re.DOTALL).splitlines():
            words, result, type_id = line.split(), None, None
            if words[1:2] == ["="]:
                result, words = words[0], words[2:]
            name, *operands = words
            if result and not name.startswith(("OpType", "OpLabel", "OpString", "OpExtInstImport")):
                type_id = operands.pop(0)
            if name == "OpExtInst":
                _, name, *operands = operands
            block += name in ("OpLabel", "OpFunction", "OpFunctionEnd")
            self.lines.append(Line(name, result, type_id, operands, block))
            self.defined[result] = self.lines[-1]
        self.visible = [
            at
            for at, line in enumerate(self.lines)
            if not line.name.startswith((*DEBUG, "OpModuleProcessed")) or line.name == "DebugPrintf"
        ]

    def has_value(self, word, value):
        """`value` is a small whole number."""
        line = self.defined.get(word)
        if line is None:
            return word == str(value)
        if line.name == "OpConstant":
            return "x" not in line.operands[0] and float(line.operands[0]) == value
        is_vector = line.type and self.defined[line.type].name == "OpTypeVector"
        if is_vector and line.name in ("OpConstantComposite", "OpCompositeConstruct"):
            scalars = all(self.defined[each].name == "OpConstant" for each in line.operands)
            return scalars and all(self.has_value(each, value) for each in line.operands)
        return line.name == "OpConstantNull" and value == 0

    def ways(self, term, line, word, bound, commutative):
        match term:
            case ("any",):
                yield bound
            case ("value", value) if self.has_value(word, value):
                yield bound
            case ("var", name, inner) if word and bound.get(name, word) == word:
                yield from self.ways(inner, line, word, bound | {name: word}, commutative)
            case ("or", *choices):
                for choice in choices:
                    yield from self.ways(choice, line, word, bound, commutative)
            case ("op", name, None) if line and line.name == name:
                yield bound
            case ("op", name, terms) if line and line.name == name:
                orders = [line.operands]
                if commutative and name in EXCHANGEABLE:
                    orders.append([line.operands[1], line.operands[0], *line.operands[2:]])
                for words in orders:
                    if len(words) >= len(terms):
                        yield from self.all_ways(terms, words, bound, commutative)

    def all_ways(self, terms, words, bound, commutative):
        if not terms:
            yield bound
            return
        for more in self.ways(terms[0], self.defined.get(words[0]), words[0], bound, commutative):
            yield from self.all_ways(terms[1:], words[1:], more, commutative)

    def ends(self, steps, at, bound, commutative):
        """The last position of each way in which the steps match from visible line `at`."""
        if not steps:
            yield self.visible[at - 1]
        elif steps[0] == GAP:
            block = self.lines[self.visible[at - 1]].block
            while at < len(self.visible) and self.lines[self.visible[at]].block == block:
                yield from self.ends(steps[1:], at, bound, commutative)
                at += 1
        elif at < len(self.visible):
            line = self.lines[self.visible[at]]
            for more in self.ways(steps[0], line, line.result, bound, commutative):
                yield from self.ends(steps[1:], at + 1, more, commutative)

    def hits(self, steps, commutative):
        """The first position of each hit, and the soonest position of its last step."""
        found = {
            position: min(self.ends(steps, at, {}, commutative), default=None)
            for at, position in enumerate(self.visible)
        }
        return {first: last for first, last in found.items() if last is not None}


def spelt(term):
    match term:
        case ("any",):
            return "_"
        case ("value", value):
            return str(value)
        case ("var", name, inner):
            return f"{name}={spelt(inner)}"
        case ("or", *choices):
            return "|".join(map(spelt, choices))
        case ("op", name, None):
            return name
        case ("op", name, terms):
            return f"{name}({', '.join([*map(spelt, terms), GAP])})"
    return term
