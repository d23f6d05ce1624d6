"""Random compute shaders in GLSL that always end, and whose results are fully defined.

Each invocation folds what it computes, and so the way that it takes, into one word of `results`.
Barriers stand only where a whole workgroup is sure to come.
"""

import itertools
from typing import NamedTuple

import numpy as np

GROUP_SIZE, GROUPS = 12, 3
_HEAD = f"""#version 450
layout(local_size_x = {GROUP_SIZE}) in;
struct Item {{ uint key; uvec3 parts; uint slots[2]; }};
layout(binding = 0) readonly buffer Source {{ uint given; uint words[32]; Item stock[]; }};
layout(binding = 1) writeonly buffer Results {{ uint results[]; }};
shared uint tile[{GROUP_SIZE}];
uint digest, kept[4];
void note(uint value) {{ digest = digest * 31u + value; }}
"""
_LOCALS = """uint x = 1u, y = given, row[4] = uint[](3u, 2u, 1u, 0u);
Item items[2] = Item[](Item(5u, uvec3(6u, 7u, 8u), uint[](9u, 10u)), stock[1]);"""
_EVERYTHING = """note(a + 3u * x + 5u * y + row[0] + 7u * row[3] + kept[1] + item.key);
note(items[0].parts.y + items[1].slots[1] + 3u * items[1].key + item.parts.z + item.slots[0]);"""
_FINISH = "results[gl_GlobalInvocationID.x] = digest;"
_AGREED = ["given", "gl_WorkGroupID.x", "0u", "1u", "2u", "3u", "7u"]
_OWN = ["gl_LocalInvocationID.x", "words[gl_GlobalInvocationID.x & 31u]"]


class _Place(NamedTuple):
    """Where a statement stands."""

    depth: int
    exits: tuple[str, ...]
    counters: tuple[str, ...] = ()

    def inside(self, *exits, counter=None):
        counters = self.counters + (counter,) * bool(counter)
        return _Place(self.depth - 1, self.exits + exits, counters)


class _Writer:
    def __init__(self, chance):
        self._chance, self._numbers, self._callees = chance, itertools.count(), []

    def text(self):
        functions = []
        for name in ("first", "second")[: self._chance.randint(1, 2)]:
            body = self._block(_Place(2, ("return x ^ a;",)))
            head = f"uint {name}(inout uint a, inout Item item, uint b)"
            functions.append(f"{head} {{\n{_LOCALS}\nx += b;\n{body}\n{_EVERYTHING}\nreturn y; }}")
            self._callees.append(name)
        start = "digest = 0u; kept = uint[](0u, 1u, 2u, 3u); uint a = 2u; Item item = stock[0];"
        body = self._together(2, ()), self._block(_Place(3, (f"{_FINISH} return;",)))
        main = ["void main() {", start, _LOCALS, *body, _EVERYTHING, _FINISH, "}"]
        return "\n".join([_HEAD, *functions, *main])

    def _pick(self, *choices):
        return self._chance.choice(choices)

    def _variable(self, place, depth=1):
        if not depth or self._chance.random() < 0.6:
            return self._pick("a", "x", "y")
        first, second = self._value(place, depth - 1), self._value(place, 0)
        item = self._pick("item", f"items[{second} & 1u]")
        return self._pick(
            *(f"row[{first} & 3u]", f"kept[{first} & 3u]", f"{item}.key"),
            *(f"{item}.parts[{first} % 3u]", f"{item}.slots[{first} & 1u]"),
        )

    def _value(self, place, depth=2):
        if not depth or self._chance.random() < 0.3:
            leaves = self._pick(_AGREED, _OWN, place.counters or _AGREED, None, None)
            return self._pick(*leaves) if leaves else self._variable(place, depth)
        a, b = (self._value(place, depth - 1) for _ in range(2))
        return self._pick(
            *(f"({a} {operator} {b})" for operator in "+-*^"),
            *(f"min({a}, {b})", f"({a} >> ({b} & 3u))", f"stock[{a} & 3u].parts[{b} % 3u]"),
            f"({self._test(place, depth - 1)} ? {a} : {b})",
        )

    def _test(self, place, depth=1):
        a, b = (self._value(place, depth) for _ in range(2))
        odd, less = f"({a} & 1u) == 1u", f"({b} & 7u) < 4u"
        return self._pick(odd, less, f"{a} < {b}", f"{odd} && {less}", f"{odd} || {less}")

    def _block(self, place, leaving=0.0):
        made = [self._statement(place) for _ in range(self._chance.randint(1, 3))]
        return "\n".join(made + [self._pick(*place.exits)] * (self._chance.random() < leaving))

    def _statement(self, place):
        plain = ["set", "set", "note", "copy", "leave"] + ["call"] * len(self._callees)
        nested = ["if", "if", "switch", "loop", "loop"] * (place.depth > 0)
        match self._pick(*plain, *nested):
            case "set":
                return f"{self._variable(place)} {self._pick('=', '+=')} {self._value(place)};"
            case "note":
                return f"note({self._value(place)});"
            case "copy":
                one, other = f"items[{self._value(place, 1)} & 1u]", self._value(place, 1)
                copies = f"item = {one};", f"{one} = item;", f"{one} = stock[{other} & 3u];"
                return self._pick(*copies, "row = kept;", "{ uint old = x; x = y; y = old; }")
            case "leave":
                return f"if ({self._test(place)}) {{ {self._pick(*place.exits)} }}"
            case "call":
                item = self._pick("item", f"items[{self._pick(*_AGREED, *_OWN)} & 1u]")
                arguments = f"{self._pick('a', 'x', 'row[2]')}, {item}, {self._value(place, 1)}"
                return f"y = {self._pick(*self._callees)}({arguments});"
            case "if":
                sides = [self._block(place.inside(), 0.25) for _ in range(self._pick(1, 2))]
                return f"if ({self._test(place)}) {{\n" + "\n} else {\n".join(sides) + "\n}"
            case "switch":
                labels = ["case 0u:", "case 1u:", "case 2u: case 4u:", "default:"]
                cases = [
                    f"{label}\n{self._block(place.inside('break;', 'break;'), 0.5)}"
                    for label in self._chance.sample(labels, self._chance.randint(1, 3))
                ]
                return f"switch ({self._value(place)} % 5u) {{\n" + "\n".join(cases) + "\n}"
        return self._loop(place)

    def _loop(self, place):
        i = f"i{next(self._numbers)}"
        limit = self._pick("0u", "1u", "2u", "3u", *[f"({self._value(place, 1)} & 3u)"] * 3)
        limit = self._pick(limit, limit, limit, f"min({self._value(place, 1)}, 3u)")
        body = self._block(place.inside("break;", "continue;", "continue;", counter=i), 0.1)
        return self._pick(
            f"for (uint {i} = 0u; {i} < {limit}; {i}++) {{\n{body}\n}}",
            f"for (uint {i} = 4u; {i} > {limit}; {i} >>= 1) {{\n{body}\n}}",
            f"{{ uint {i} = 0u; do {{\n{body}\n}} while (++{i} < {limit}); }}",
            f"{{ uint {i} = 0u; while (true) {{ if ({i}++ >= {limit}) break;\n{body}\n}} }}",
        )

    def _together(self, depth, counters):
        """Code that the invocations of a workgroup leave together."""
        place, agreed = _Place(1, ("note(1u);",), counters), self._pick(*_AGREED[:2], *counters)
        kind = self._pick("exchange", *["if", "loop"] * (depth > 0))
        if kind == "if":
            sides = [self._together(depth - 1, counters) for _ in range(2)]
            return f"if (({agreed} & 1u) == 0u) {{\n{sides[0]}\n}} else {{\n{sides[1]}\n}}"
        if kind == "loop":
            i = f"i{next(self._numbers)}"
            body = self._together(depth - 1, (*counters, i))
            return f"for (uint {i} = 0u; {i} <= ({agreed} & 3u); {i}++) {{\n{body}\n}}"
        return f"""{self._statement(place)}
tile[gl_LocalInvocationID.x] = {self._value(place)} + digest;
barrier();
{self._pick("a", "x", "y")} = tile[{self._value(place, 1)} % {GROUP_SIZE}u];
barrier();"""


def random_shader(chance):
    return _Writer(chance).text()


def random_buffers(seed):
    """By binding."""
    source = np.random.default_rng(seed).integers(0, 16, 36 + 4 * 12, np.uint32)
    return {0: source, 1: np.zeros(GROUPS * GROUP_SIZE, np.uint32)}
