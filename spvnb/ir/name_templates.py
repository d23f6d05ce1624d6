"""What spirv-dis would like to call an id, as a template that `friendly` fills in.

In a template, a character below `PLACEHOLDERS` stands for the instruction's operand of that number:
the name of an id, the digits of a number, or a string with underscores for all but letters and
digits. An empty template asks for the id's own number.
"""

from typing import NamedTuple

import numpy as np

from spvnb.binary.batch import Batch
from spvnb.binary.byte_texts import ByteTexts
from spvnb.binary.distinct import distinct
from spvnb.grammar import Grammar, Op, enumerant
from spvnb.ir.number_spelling import spell_numbers
from spvnb.support.arrays import Indices, Rows, indices, spans

PLACEHOLDERS = 3
_FIRST, _SECOND, _THIRD = map(chr, range(PLACEHOLDERS))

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
_BY_OPCODE = {
    Op.Name: _SECOND,
    Op.TypeVoid: "void",
    Op.TypeBool: "bool",
    Op.TypeVector: f"v{_THIRD}{_SECOND}",
    Op.TypeMatrix: f"mat{_THIRD}{_SECOND}",
    Op.TypeArray: f"_arr_{_SECOND}_{_THIRD}",
    Op.TypeRuntimeArray: f"_runtimearr_{_SECOND}",
    Op.TypeNodePayloadArrayAMDX: f"_payloadarr_{_SECOND}",
    Op.TypeStruct: f"_struct_{_FIRST}",
    Op.TypeOpaque: f"Opaque_{_SECOND}",
    Op.TypeEvent: "Event",
    Op.TypeDeviceEvent: "DeviceEvent",
    Op.TypeReserveId: "ReserveId",
    Op.TypeQueue: "Queue",
    Op.TypePipeStorage: "PipeStorage",
    Op.TypeNamedBarrier: "NamedBarrier",
    Op.ConstantTrue: "true",
    Op.ConstantFalse: "false",
}
_BY_TWO_WORDS = (Op.TypeInt, Op.TypeFloat, Op.Decorate)
_BY_ONE_WORD = (Op.TypePointer, Op.TypeUntypedPointerKHR, Op.TypePipe)
_ALWAYS_NAMING = {*_BY_OPCODE, *_BY_ONE_WORD, *_BY_TWO_WORDS} - {Op.Decorate}
_IN_A_NAME = str.maketrans("-.+", "n__")


class Templates(NamedTuple):
    """The instructions that suggest a name, in order."""

    rows: Indices
    codes: Indices
    """For each an index into `texts`."""
    texts: ByteTexts


def name_templates(batch: Batch) -> Templates:
    declarations, constants = _declarations(batch), batch.rows_of(Op.Constant)
    declaration_codes, of_declarations = _declaration_templates(batch, declarations)
    constant_codes, of_constants = _constant_templates(batch, constants)
    texts = [*of_declarations, *of_constants, ""]

    by_row = np.full(len(batch.opcodes), -1, np.int32)
    by_row[_competing_numbers(batch)] = len(texts) - 1
    by_row[declarations] = declaration_codes
    by_row[constants] = len(of_declarations) + constant_codes
    rows = np.flatnonzero(by_row >= 0)
    return Templates(indices(rows), by_row[rows], ByteTexts.of(texts))


def _competing_numbers(batch: Batch) -> Rows:
    """Every result of a module in which a name starts with a digit, and so may take a number."""
    names = batch.rows_of(Op.Name)
    initials = batch.word_at(names, 2) & 0xFF
    numeric = names[(initials >= ord("0")) & (initials <= ord("9"))]
    if not len(numeric):
        return numeric
    modules = np.unique(batch.modules_at(numeric))
    _, rows = spans(batch.instruction_starts[modules], batch.instruction_starts[modules + 1])
    return rows.compress(batch.scopes.result_id[rows] != 0)


def _declarations(batch: Batch) -> Rows:
    """All that suggest a name, apart from the constants that are numbers."""
    decorations = batch.rows_of(Op.Decorate)
    built_ins = decorations[batch.word_at(decorations, 2) == _BUILT_IN]
    is_named = map(_BUILT_IN_NAMES.__contains__, batch.word_at(built_ins, 3).tolist())
    return np.append(built_ins[np.fromiter(is_named, np.bool_)], batch.rows_of(*_ALWAYS_NAMING))


def _declaration_templates(batch: Batch, rows: Rows) -> tuple[Indices, list[str]]:
    """One template is made for all rows that agree in the words that it depends on."""
    keys = batch.opcodes[rows].astype(np.int64)
    for word, opcodes in ((2, _BY_ONE_WORD + _BY_TWO_WORDS), (3, _BY_TWO_WORDS)):
        chosen = np.flatnonzero(batch.has_opcode(rows, *opcodes))
        chosen = chosen[batch.word_at(rows[chosen], 0) >> 16 > word]
        keys = distinct(keys).codes.astype(np.int64) << 33
        keys[chosen] += batch.word_at(rows[chosen], word).astype(np.int64) + 1
    codes, firsts = distinct(keys)
    examples = map(batch.instruction_words, rows[firsts].tolist())
    return codes, [_template(words, batch.grammar) for words in examples]


def _template(words: list[int], grammar: Grammar) -> str:
    def enumerant_name(kind: str) -> str:
        spec = grammar.kinds[kind].by_value.get(words[2])
        return spec.name if spec else f"{kind}{words[2]}"

    match opcode := words[0] & 0xFFFF:
        case Op.Decorate:
            return _BUILT_IN_NAMES[words[3]]
        case Op.TypeInt:
            root = _INTEGERS.get(words[2])
            return (root or f"i{words[2]}") if words[3] else f"u{root or words[2]}"
        case Op.TypeFloat:
            encoded = _ENCODINGS.get(words[3]) if len(words) > 3 else None
            return encoded or _FLOATS.get(words[2], f"fp{words[2]}")
        case Op.TypePointer:
            return f"_ptr_{enumerant_name('StorageClass')}_{_THIRD}"
        case Op.TypeUntypedPointerKHR:
            return f"_ptr_{enumerant_name('StorageClass')}"
        case Op.TypePipe:
            return f"Pipe{enumerant_name('AccessQualifier')}"
    return _BY_OPCODE[opcode]


def _constant_templates(batch: Batch, rows: Rows) -> tuple[Indices, list[str]]:
    """The type's name and the value, which is left out if it has no spelling."""
    sizes = indices(batch.word_at(rows, 0) >> 16) - 3
    spelt = spell_numbers(batch.words, batch.offsets[rows] + 3, sizes, batch.contexts[rows])
    templates = f"{_FIRST}_" + f" {_FIRST}_".join(["", *spelt.texts])
    return spelt.codes + 1, templates.translate(_IN_A_NAME).split(" ")
