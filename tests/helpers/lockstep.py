"""Random structured programs, as SPIR-V and as run by invocations in lockstep under a mask.

A program is nested tuples. An expression is ("leaf", name), ("var", n), ("element", index) or
(opcode, a, b). Each statement is told in `Writer.statement`.

Nothing here shares code with spvnb, and `Run` walks the statements, not their blocks. So it knows
exactly when a loop's body runs, and is an independent check of both the analyses and the engine.
"""

import itertools
import operator
from collections import defaultdict

import numpy as np

VARIABLES, LENGTH, GROUP_SIZE = 3, 4, 4
LANES = np.arange(2 * GROUP_SIZE)
OPERATIONS = {"OpIAdd": operator.add, "OpBitwiseXor": operator.xor, "OpBitwiseAnd": operator.and_}
LEAVES = ["c0", "c1", "c2", "c3", "given", "given", "group", "lane"]


def expression(chance, depth=2):
    kind = chance.choice(["leaf", "var", "var", "element", *OPERATIONS][: 7 if depth else 3])
    if kind in ("leaf", "var"):
        return kind, chance.choice(LEAVES) if kind == "leaf" else chance.randrange(VARIABLES)
    return kind, *(expression(chance, depth - 1) for _ in range(1 + (kind != "element")))


def program(chance, depth=3, in_loop=False):
    kinds = ["set", "set", "probe", "probe", "put"] + ["if", "if", "for", "do", "call"] * (
        depth > 0
    )
    made = []
    for kind in chance.choices(kinds, k=chance.randint(1, 4)):
        value, variable = expression(chance, chance.randrange(3)), chance.randrange(VARIABLES)
        if kind == "if":
            sides = [program(chance, depth - 1, in_loop) for _ in range(2)]
            exits = [None, None, None, "return"] + ["break", "continue"] * in_loop
            made.append((kind, value, *([*side, (chance.choice(exits),)] for side in sides)))
        elif kind in ("for", "do", "call"):
            made.append((kind, value, variable, program(chance, depth - 1, kind != "call")))
        else:
            made.append((kind, value, expression(chance, 0) if kind == "put" else variable))
    return made


class Writer:
    """Writes as glslang does. `ids` has each probe's and each loop's id, by `id()` of its tuple."""

    def __init__(self, statements):
        self.ids, self._numbers, self._functions = {}, itertools.count(1000), []
        self._function("main", statements, "%action", "")

    def _new(self):
        return f"%{next(self._numbers)}"

    def _emit(self, text):
        self._lines.append(f"{(result := self._new())} = {text}")
        return result

    def _function(self, name, statements, signature, parameter):
        """Variable 0 of a callee is its caller's, by pointer; the others are private."""
        outer = getattr(self, "_lines", None), getattr(self, "_locals", None)
        self._lines, self._locals, self._name = [], [], name
        self._first = parameter or self._local()
        self._block(statements, None)
        head = [f"%{name} = OpFunction %void None {signature}"]
        head += [f"{parameter} = OpFunctionParameter %local"] * bool(parameter)
        head += [f"{self._new()} = OpLabel", *self._locals]
        self._functions += [*head, *self._lines, "OpReturn", "OpFunctionEnd"]
        self._lines, self._locals = outer

    def _local(self):
        self._locals.append(f"{(result := self._new())} = OpVariable %local Function %c0")
        return result

    def _pointer(self, variable):
        return f"%v{variable}" if variable else self._first

    def _element(self, index):
        within = self._emit(f"OpBitwiseAnd %int {self._value(index)} %c3")
        return self._emit(f"OpAccessChain %private %array {within}")

    def _value(self, node):
        kind, first, *rest = node
        if kind == "leaf" and first[0] == "c":
            return f"%{first}"
        if kind == "leaf":
            return self._emit(f"OpCompositeExtract %int {self._emit(f'OpLoad %int3 %{first}')} 0")
        if kind in ("var", "element"):
            pointer = self._pointer(first) if kind == "var" else self._element(first)
            return self._emit(f"OpLoad %int {pointer}")
        return self._emit(f"{kind} %int {self._value(first)} {self._value(rest[0])}")

    def _block(self, statements, loop):
        for each in statements:
            self.statement(each, loop)

    def _jump(self, text, then):
        self._lines += [text, f"{then} = OpLabel"]

    def statement(self, node, loop):
        kind, *rest = node
        if kind == "set":
            self._lines.append(f"OpStore {self._pointer(rest[1])} {self._value(rest[0])}")
        elif kind == "put":
            self._lines.append(f"OpStore {self._element(rest[1])} {self._value(rest[0])}")
        elif kind == "probe":
            self.ids[id(node)] = int(self._emit(f"OpCopyObject %int {self._value(rest[0])}")[1:])
        elif kind == "if":
            bit = self._emit(f"OpBitwiseAnd %int {self._value(rest[0])} %c1")
            test, labels = self._emit(f"OpIEqual %bool {bit} %c1"), [self._new() for _ in range(3)]
            self._lines.append(f"OpSelectionMerge {labels[2]} None")
            self._jump(f"OpBranchConditional {test} {labels[0]} {labels[1]}", labels[0])
            for (*side, (leaving,)), following in zip(rest[1:], labels[1:], strict=True):
                self._block(side, loop)
                target = loop[leaving] if leaving in ("break", "continue") else labels[2]
                self._jump("OpReturn" if leaving == "return" else f"OpBranch {target}", following)
        elif kind == "call":
            name, first = f"f{next(self._numbers)}", self._first
            self._function(name, rest[2], "%takes_pointer", self._new())
            self._first = first
            self._emit(f"OpFunctionCall %void %{name} {first}")
        else:
            self._loop(node)

    def _loop(self, node):
        """A hidden counter runs up to the value's low bits, and is copied to the variable."""
        kind, limit, variable, body = node
        counter, (header, top, inside, latch, merge) = (
            self._local(),
            [self._new() for _ in range(5)],
        )
        self.ids[id(node)] = int(header[1:])

        def test():
            most = self._emit(f"OpBitwiseAnd %int {self._value(limit)} %c3")
            return self._emit(f"OpSLessThan %bool {self._emit(f'OpLoad %int {counter}')} {most}")

        self._lines.append(f"OpStore {counter} %c0")
        self._jump(f"OpBranch {header}", header)
        self._jump(f"OpLoopMerge {merge} {latch} None\nOpBranch {top}", top)
        entering = f"OpBranchConditional {test()} {inside} {merge}" if kind == "for" else None
        self._jump(entering or f"OpBranch {inside}", inside)
        turn = self._emit(f"OpLoad %int {counter}")
        self._lines.append(f"OpStore {self._pointer(variable)} {turn}")
        self._block(body, {"break": merge, "continue": latch})
        self._jump(f"OpBranch {latch}", latch)
        self._lines.append(f"OpStore {counter} {self._emit(f'OpIAdd %int {turn} %c1')}")
        again = f"OpBranchConditional {test()} {header} {merge}" if kind == "do" else None
        self._jump(again or f"OpBranch {header}", merge)

    def text(self):
        return "\n".join([_DECLARATIONS, *self._functions])


_DECLARATIONS = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %given %group %lane %v1 %v2 %array
OpExecutionMode %main LocalSize 4 1 1
OpDecorate %given BuiltIn NumWorkgroups
OpDecorate %group BuiltIn WorkgroupId
OpDecorate %lane BuiltIn LocalInvocationId
%void = OpTypeVoid
%bool = OpTypeBool
%int = OpTypeInt 32 1
%int3 = OpTypeVector %int 3
%c0 = OpConstant %int 0
%c1 = OpConstant %int 1
%c2 = OpConstant %int 2
%c3 = OpConstant %int 3
%c4 = OpConstant %int 4
%ints = OpTypeArray %int %c4
%zeros = OpConstantNull %ints
%input = OpTypePointer Input %int3
%local = OpTypePointer Function %int
%private = OpTypePointer Private %int
%private_ints = OpTypePointer Private %ints
%action = OpTypeFunction %void
%takes_pointer = OpTypeFunction %void %local
%given = OpVariable %input Input
%group = OpVariable %input Input
%lane = OpVariable %input Input
%v1 = OpVariable %private Private %c0
%v2 = OpVariable %private Private %c1
%array = OpVariable %private_ints Private %zeros"""


class Run:
    """`seen` has, by `id()` of a probe or a loop, each mask with the values or the trips."""

    def __init__(self, statements, given):
        self._leaves = {f"c{n}": n + 0 * LANES for n in range(4)} | {"given": given + 0 * LANES}
        self._leaves |= {"group": LANES // GROUP_SIZE, "lane": LANES % GROUP_SIZE}
        self._variables = np.array([0 * LANES, 0 * LANES, 1 + 0 * LANES])
        self._array, self.seen = np.zeros((LENGTH, len(LANES)), int), defaultdict(list)
        self._block(statements, LANES >= 0, defaultdict(lambda: LANES < 0))

    def _value(self, node):
        kind, first, *rest = node
        if kind in ("leaf", "var"):
            return (self._leaves if kind == "leaf" else self._variables)[first].copy()
        if kind == "element":
            return self._array[self._value(first) & 3, LANES]
        return OPERATIONS[kind](self._value(first), self._value(rest[0]))

    def _block(self, statements, mask, left):
        """Gives the mask at its end. `left` gathers those that leave, by how they do."""
        for node in statements:
            kind, *rest = node
            if kind is None or not mask.any():
                continue
            if not rest:
                left[kind], mask = left[kind] | mask, LANES < 0
            elif kind == "set":
                self._variables[rest[1], mask] = self._value(rest[0])[mask]
            elif kind == "put":
                places = (self._value(rest[1]) & 3)[mask], LANES[mask]
                self._array[places] = self._value(rest[0])[mask]
            elif kind == "probe":
                self.seen[id(node)].append((mask, self._value(rest[0])))
            elif kind == "if":
                test = self._value(rest[0]) & 1 == 1
                taken = self._block(rest[1], mask & test, left)
                mask = taken | self._block(rest[2], mask & ~test, left)
            elif kind == "call":
                self._block(rest[2], mask, defaultdict(lambda: LANES < 0))
            else:
                mask = self._loop(node, mask, left)
        return mask

    def _loop(self, node, mask, left):
        kind, limit, variable, body = node
        running, trips, returned = mask, 0 * LANES, LANES < 0
        for turn in itertools.count():
            if turn or kind == "for":
                running = running & (turn < self._value(limit) & 3)
            if not running.any():
                break
            self._variables[variable, running], own = turn, defaultdict(lambda: LANES < 0)
            trips = trips + running
            running = self._block(body, running, own) | own["continue"]
            returned = returned | own["return"]
        self.seen[id(node)].append((mask, trips))
        left["return"] = left["return"] | returned
        return mask & ~returned
