"""A compute shader that does many cases of `operands`, and what lavapipe makes of it.

There is one buffer for each type of scalar. It has a row of `LANES` for each operand or result.
"""

from collections import defaultdict

import numpy as np
from helpers.operands import LANES, column, numeric
from vulkan import run_compute

import spvnb
from spvnb.grammar.effects import RESULT_BY_POINTER
from spvnb.ir.semantics.values import Numeric

_GROUP = 64
_U32, _BOOL = np.dtype("u4"), np.dtype(bool)
_CAPABILITIES = """Shader Int8 Int16 Int64 Float16 Float64 StorageBuffer8BitAccess
    StorageBuffer16BitAccess SignedZeroInfNanPreserve RoundingModeRTE
    DotProduct DotProductInputAll DotProductInput4x8Bit DotProductInput4x8BitPacked""".split()


def _stored(dtype):
    return _U32 if dtype == _BOOL else dtype


class _Shader:
    def __init__(self):
        self.declared, self.variables, self.body = {}, [], []
        self.rows, self.loaded = defaultdict(list), {}

    def declare(self, text):
        return self.declared.setdefault(text, f"%d{len(self.declared)}")

    def type(self, dtype, shape=()):
        if shape:
            kind = "Vector" if len(shape) == 1 else "Matrix"
            return self.declare(f"OpType{kind} {self.type(dtype, shape[1:])} {shape[0]}")
        width = 8 * dtype.itemsize
        integer = f"Int {width} {int(dtype.kind == 'i')}"
        return self.declare(
            "OpType" + {"b": "Bool", "f": f"Float {width}"}.get(dtype.kind, integer)
        )

    def constant(self, value):
        return self.declare(f"OpConstant {self.type(_U32)} {value}")

    def do(self, opcode, *operands):
        self.body.append(f"%v{len(self.body)} = {opcode} {' '.join(map(str, operands))}")
        return f"%v{len(self.body) - 1}"

    def new_row(self, dtype, values):
        """A pointer to this lane's element of it."""
        rows = self.rows[dtype]
        index = self.do("OpIAdd", self.type(_U32), "%lane", self.constant(len(rows) * LANES))
        rows.append(values)
        pointer = self.declare(f"OpTypePointer StorageBuffer {self.type(dtype)}")
        return self.do("OpAccessChain", pointer, f"%{dtype}", self.constant(0), index)

    def load(self, key):
        if key not in self.loaded:
            dtype = _stored(key[0])
            value = self.do("OpLoad", self.type(dtype), self.new_row(dtype, column(*key)))
            if key[0] == _BOOL:
                value = self.do("OpINotEqual", self.type(_BOOL), value, self.constant(0))
            self.loaded[key] = value
        return self.loaded[key]

    def construct(self, dtype, shape, keys):
        if not shape:
            return self.load(next(keys))
        parts = [self.construct(dtype, shape[1:], keys) for _ in range(shape[0])]
        return self.do("OpCompositeConstruct", self.type(dtype, shape), *parts)

    def store(self, value, dtype, shape):
        """The rows that it will be in."""
        start = len(self.rows[_stored(dtype)])
        for path in np.ndindex(shape):
            part = self.do("OpCompositeExtract", self.type(dtype), value, *path) if path else value
            if dtype == _BOOL:
                part = self.do("OpSelect", self.type(_U32), part, *map(self.constant, (1, 0)))
            self.body.append(f"OpStore {self.new_row(_stored(dtype), np.zeros(LANES))} {part}")
        return slice(start, len(self.rows[_stored(dtype)]))

    def add(self, case):
        operands = [
            self.construct(*numeric(text), iter(keys))
            for text, keys in zip(case.types, case.columns(), strict=True)
        ]
        operands += ["PackedVectorFormat4x8Bit" if "Dot" in case.name else x for x in case.literals]
        _, is_extended, name = case.name.partition(":")
        opcode, operands = (
            ("OpExtInst", ["%glsl", name, *operands]) if is_extended else (case.name, operands)
        )
        types = [self.type(*result) for result in case.results]
        if case.name in RESULT_BY_POINTER:
            variable, pointer = (
                f"%p{len(self.body)}",
                self.declare(f"OpTypePointer Function {types[1]}"),
            )
            self.variables.append(f"{variable} = OpVariable {pointer} Function")
            values = [self.do(opcode, types[0], *operands, variable)]
            values.append(self.do("OpLoad", types[1], variable))
        elif len(types) > 1:
            both = self.do(opcode, self.declare(f"OpTypeStruct {' '.join(types)}"), *operands)
            values = [self.do("OpCompositeExtract", types[at], both, at) for at in range(2)]
        else:
            values = [self.do(opcode, types[0], *operands)]
        return [self.store(x, *result) for x, result in zip(values, case.results, strict=True)]

    def text(self):
        uint, ids = self.type(_U32), self.type(*Numeric(_U32, (3,)))
        annotations, buffers = [], []
        for binding, dtype in enumerate(self.rows):
            array = self.declare(f"OpTypeRuntimeArray {self.type(dtype)}")
            block = self.declare(f"OpTypeStruct {array}")
            pointer = self.declare(f"OpTypePointer StorageBuffer {block}")
            buffers.append(f"%{dtype} = OpVariable {pointer} StorageBuffer")
            annotations.append(
                f"""OpDecorate {array} ArrayStride {dtype.itemsize}
                OpDecorate {block} Block
                OpMemberDecorate {block} 0 Offset 0
                OpDecorate %{dtype} DescriptorSet 0
                OpDecorate %{dtype} Binding {binding}"""
            )
        modes = [
            f"{mode} {width}"
            for mode in ("SignedZeroInfNanPreserve", "RoundingModeRTE")
            for width in (16, 32, 64)
        ]
        return "\n".join(
            [
                *(f"OpCapability {name}" for name in _CAPABILITIES),
                '%glsl = OpExtInstImport "GLSL.std.450"\nOpMemoryModel Logical GLSL450',
                'OpEntryPoint GLCompute %main "main" %id ' + " ".join(f"%{x}" for x in self.rows),
                *(f"OpExecutionMode %main {x}" for x in (f"LocalSize {_GROUP} 1 1", *modes)),
                "OpDecorate %id BuiltIn GlobalInvocationId",
                *annotations,
                *(f"{name} = {text}" for text, name in self.declared.items()),
                *buffers,
                f"""%input = OpTypePointer Input {ids}
                %id = OpVariable %input Input
                %void = OpTypeVoid
                %function = OpTypeFunction %void
                %main = OpFunction %void None %function
                %start = OpLabel""",
                *self.variables,
                f"%ids = OpLoad {ids} %id\n%lane = OpCompositeExtract {uint} %ids 0",
                *self.body,
                "OpReturn\nOpFunctionEnd",
            ]
        )


def on_lavapipe(cases, validate):
    """For each case, a list of its results."""
    shader = _Shader()
    places = [shader.add(case) for case in cases]
    module = spvnb.assemble(shader.text())
    validate(module.to_bytes(), "--target-env", "vulkan1.3")
    before = [np.array([row.astype(dtype) for row in rows]) for dtype, rows in shader.rows.items()]
    after = run_compute(module, dict(enumerate(before)), groups=(LANES // _GROUP, 1, 1))
    buffers = dict(zip(shader.rows, after.values(), strict=True))
    return [
        [
            buffers[_stored(dtype)][rows].astype(dtype).reshape(*shape, LANES)
            for (dtype, shape), rows in zip(case.results, place, strict=True)
        ]
        for case, place in zip(cases, places, strict=True)
    ]
