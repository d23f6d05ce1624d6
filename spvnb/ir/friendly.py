"""The names that spirv-dis gives to ids: `main`, `v4float`, `_ptr_Input_float`, `uint_1`.

They are unique in their module, and hold only ASCII letters, digits and underscores.
"""

import struct
from collections.abc import Callable

import numpy as np

from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Grammar, Op, enumerant
from spvnb.ir.number_spelling import spell_number

LONGEST = 4096
"""An id with a longer name keeps its number: nested arrays could double a name at every level."""

_BUILT_IN = enumerant("Decoration", "BuiltIn")
_IN_GLSL = """Position PointSize ClipDistance CullDistance VertexId InstanceId PrimitiveId
    InvocationId Layer ViewportIndex TessLevelOuter TessLevelInner TessCoord PatchVertices FragCoord
    PointCoord FrontFacing SampleId SamplePosition SampleMask FragDepth HelperInvocation
    NumWorkgroups WorkgroupSize WorkgroupId LocalInvocationId GlobalInvocationId
    LocalInvocationIndex VertexIndex InstanceIndex BaseInstance"""
_IN_OPENCL = """WorkDim GlobalSize EnqueuedWorkgroupSize GlobalOffset GlobalLinearId SubgroupSize
    SubgroupMaxSize NumSubgroups NumEnqueuedSubgroups SubgroupId SubgroupLocalInvocationId
    SubgroupEqMaskKHR SubgroupGeMaskKHR SubgroupGtMaskKHR SubgroupLeMaskKHR SubgroupLtMaskKHR"""
_BUILT_IN_NAMES = {enumerant("BuiltIn", name): name for name in _IN_OPENCL.split()} | {
    enumerant("BuiltIn", name): "gl_" + name.replace("Id", "ID").replace("group", "Group")
    for name in _IN_GLSL.split()
}
_INTEGERS = {8: "char", 16: "short", 32: "int", 64: "long"}
_FLOATS = {16: "half", 32: "float", 64: "double"}
_ENCODINGS = {
    enumerant("FPEncoding", "BFloat16KHR"): "bfloat16",
    enumerant("FPEncoding", "Float8E4M3EXT"): "fp8e4m3",
    enumerant("FPEncoding", "Float8E5M2EXT"): "fp8e5m2",
}
_FIXED = {
    Op.TypeVoid: "void",
    Op.TypeBool: "bool",
    Op.TypeEvent: "Event",
    Op.TypeDeviceEvent: "DeviceEvent",
    Op.TypeReserveId: "ReserveId",
    Op.TypeQueue: "Queue",
    Op.TypePipeStorage: "PipeStorage",
    Op.TypeNamedBarrier: "NamedBarrier",
    Op.ConstantTrue: "true",
    Op.ConstantFalse: "false",
}
_NAMING = (
    *_FIXED,
    *(Op.Name, Op.Decorate, Op.Constant, Op.TypeInt, Op.TypeFloat, Op.TypeVector, Op.TypeMatrix),
    *(Op.TypeArray, Op.TypeRuntimeArray, Op.TypeNodePayloadArrayAMDX, Op.TypeStruct),
    *(Op.TypePointer, Op.TypeUntypedPointerKHR, Op.TypePipe, Op.TypeOpaque),
)
_TO_WORD_CHARACTERS = bytes(byte if bytes([byte]).isalnum() else ord("_") for byte in range(256))


@per_batch
def friendly_names(batch: Batch) -> dict[int, str]:
    """For a batch of one module: the name, without `%`, of every id that is defined or named.

    An id with nothing to be called after has its number. Do not change the result: it is kept.
    """
    results = batch.scopes.result_id
    rows = batch.rows_of(*_NAMING)
    opcodes = batch.opcodes[rows]
    third_words = batch.words.take(batch.offsets[rows] + 2, mode="clip")
    rows = rows[(opcodes != Op.Decorate) | (third_words == _BUILT_IN)]
    initials = third_words[opcodes == Op.Name] & 0xFF
    if ((initials >= ord("0")) & (initials <= ord("9"))).any():
        rows = np.union1d(rows, np.flatnonzero(results))  # plain numbers compete for such names

    names: dict[int, str] = {}
    next_suffixes: dict[str, int] = {}
    grammar, words = batch.grammar, batch.words.data

    def name_of(any_id: int) -> str:
        return names.get(any_id) or str(any_id)

    columns = (column[rows].tolist() for column in (batch.offsets, results, batch.contexts))
    for start, result, number_format in zip(*columns, strict=True):
        target = result or words[start + 1]
        if target in names:
            continue
        instruction = words[start : start + (words[start] >> 16)].tolist()
        wanted = _suggestion(instruction, number_format, name_of, grammar)
        if wanted is None and not result:
            continue
        name = base = wanted if wanted and len(wanted) <= LONGEST else str(target)
        while name in next_suffixes:
            name = f"{base}_{next_suffixes[base]}"
            next_suffixes[base] += 1
        names[target], next_suffixes[name] = name, 0

    numbers = results[results != 0].tolist()
    return dict(zip(numbers, map(str, numbers), strict=True)) | names


def _suggestion(
    words: list[int], number_format: int, name_of: Callable[[int], str], grammar: Grammar
) -> str | None:
    def enumerant_name(kind: str) -> str:
        spec = grammar.kinds[kind].by_value.get(words[2])
        return spec.name if spec else f"{kind}{words[2]}"

    match opcode := words[0] & 0xFFFF:
        case Op.Name:
            return _identifier(words[2:])
        case Op.Constant:
            value = (spell_number(number_format, words[3:]) or "").replace("-", "n")
            return f"{name_of(words[1])}_{value.replace('.', '_').replace('+', '_')}"
        case Op.TypePointer:
            return f"_ptr_{enumerant_name('StorageClass')}_{name_of(words[3])}"
        case Op.Decorate:
            return _BUILT_IN_NAMES.get(words[3])
        case Op.TypeInt:
            root = _INTEGERS.get(words[2])
            return (root or f"i{words[2]}") if words[3] else f"u{root or words[2]}"
        case Op.TypeFloat:
            encoded = _ENCODINGS.get(words[3]) if len(words) > 3 else None
            return encoded or _FLOATS.get(words[2], f"fp{words[2]}")
        case Op.TypeVector:
            return f"v{words[3]}{name_of(words[2])}"
        case Op.TypeMatrix:
            return f"mat{words[3]}{name_of(words[2])}"
        case Op.TypeArray:
            return f"_arr_{name_of(words[2])}_{name_of(words[3])}"
        case Op.TypeRuntimeArray:
            return f"_runtimearr_{name_of(words[2])}"
        case Op.TypeNodePayloadArrayAMDX:
            return f"_payloadarr_{name_of(words[2])}"
        case Op.TypeStruct:
            return f"_struct_{words[1]}"
        case Op.TypeUntypedPointerKHR:
            return f"_ptr_{enumerant_name('StorageClass')}"
        case Op.TypePipe:
            return f"Pipe{enumerant_name('AccessQualifier')}"
        case Op.TypeOpaque:
            return f"Opaque_{_identifier(words[2:])}"
    return _FIXED.get(opcode)


def _identifier(words: list[int]) -> str:
    text = struct.pack(f"<{len(words)}I", *words).partition(b"\0")[0]
    return text.translate(_TO_WORD_CHARACTERS).decode() or "_"
