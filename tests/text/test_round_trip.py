"""Modules generated from the grammar go through text unchanged, as with the Khronos tools."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spvnb
from spvnb.binary.literals import string_words
from spvnb.grammar import Op, grammar_at

GRAMMAR = grammar_at(None)
WORDS = st.integers(0, 0xFFFFFFFF)
# Widths and what follows them. These are the types %1, %2 and so on.
FLOATS = [[16], [32], [64], [16, 0], [8, 4214], [8, 4215]]
INTEGERS = [[32, 0], [32, 1], [64, 0], [64, 1]]
NEED_CONTEXT = {"LiteralContextDependentNumber", "PairLiteralIntegerIdRef"}
NEED_CONTEXT |= {"LiteralExtInstInteger", "LiteralSpecConstantOpInteger"}
STANDALONE = [
    spec
    for spec in GRAMMAR.core.by_value.values()
    if not NEED_CONTEXT & {operand.kind for operand in spec.operands}
    and spec.value not in (Op.Function, Op.ExtInstImport, Op.TypeFloat)
]


def encode(opcode, *words):
    return [len(words) + 1 << 16 | opcode, *words]


def draw_operands(draw, operands, result):
    words = []
    for name, quantifier, _ in operands:
        times = draw(st.integers(0, 1 if quantifier == "?" else 3)) if quantifier else 1
        if not times:
            break
        for part in (GRAMMAR.kinds[name].bases or [name]) * times:
            words += draw_operand(draw, GRAMMAR.kinds[part], result)
    return words


def draw_operand(draw, kind, result):
    if kind.category == "Id":
        return [result if kind.name == "IdResult" else draw(st.integers(1, 40))]
    if kind.name == "LiteralString":
        return string_words(draw(st.text() | st.text('"\\;\r\n %1')).replace("\0", ""))
    if kind.category == "Literal":
        return [draw(WORDS)]
    values = st.sampled_from(sorted(kind.by_value))
    chosen = draw(st.sets(values, min_size=1, max_size=1 if kind.category == "ValueEnum" else 3))
    specs = [kind.by_value[value] for value in sorted(chosen)]
    parameters = [word for spec in specs for word in draw_operands(draw, spec.operands, result)]
    return [sum(chosen), *parameters]


@st.composite
def modules(draw, *, strange=False):
    types = [(Op.TypeFloat, f) for f in FLOATS] + [(Op.TypeInt, i) for i in INTEGERS]
    words = [word for n, (op, rest) in enumerate(types, 1) for word in encode(op, n, *rest)]
    for result in range(20, 20 + draw(st.integers(1, 12))):
        type_id = draw(st.integers(1, len(types)))
        width = types[type_id - 1][1][0]
        bits = int.from_bytes(draw(st.binary(min_size=width // 8, max_size=width // 8)))
        value = [bits >> shift & 0xFFFFFFFF for shift in range(0, width, 32)]
        words += encode(Op.Constant, type_id, result + 20, *value)
        spec = draw(st.sampled_from(STANDALONE))
        words += encode(spec.value, *draw_operands(draw, spec.operands, result))
        if strange:
            opcode = draw(st.sampled_from([60000, Op.Decorate, Op.Capability, Op.ExecutionMode]))
            words += encode(opcode, 1, draw(st.integers(70_000, 70_009)), *draw(st.lists(WORDS)))
    return np.array([0x07230203, 0x10600, 7 << 16, 60, 0, *words], np.uint32)


def load(words):
    return spvnb.load({"generated": words.tobytes()})


@given(modules())
def test_generated_modules_agree_with_the_khronos_tools(tool, spirv_as, words):
    (module,) = load(words)
    assert bytes(module.disassemble()) == tool("spirv-dis", "-", data=words.tobytes())
    text = str(module.disassemble(raw_ids=True))
    assert spvnb.assemble(text).words[5:].tolist() == words[5:].tolist()
    assert spirv_as(text)[20:] == words[5:].tobytes()


@given(modules(strange=True))
def test_modules_with_unknown_parts_round_trip(words):
    (module,) = load(words)
    assert spvnb.assemble(module.disassemble(raw_ids=True)).words[5:].tolist() == words[5:].tolist()


def test_a_short_constant_that_is_not_sign_extended_keeps_its_bits():
    module = spvnb.read(Path(__file__).parents[1] / "inputs/short-constant.spvasm")
    assert "OpConstant %short !65436" in str(module.disassemble())
    assert spvnb.assemble(module.disassemble(raw_ids=True)) == module


@pytest.mark.parametrize(
    "declaration",
    [
        *(
            f"OpTypeInt {width} {signed}"
            for width in (1, 4, 8, 16, 32, 48, 64)
            for signed in (0, 1)
        ),
        "OpTypeFloat 16",
        "OpTypeFloat 16 BFloat16KHR",
        "OpTypeFloat 8 Float8E4M3EXT",
        "OpTypeFloat 8 Float8E5M2EXT",
    ],
)
def test_any_bits_of_a_narrow_number_come_back(declaration):
    low = "!7 " * (int(declaration.split()[1]) > 32)
    words = [0, 1, 0x7F, 0x80, 0xFF, 0x8000, 0xFF9C, 0x13C00, 0x7FFFFFFF, 0xFFFF8000, 0xFFFFFFFF]
    lines = [f"%{2 + n} = OpConstant %1 {low}!{word}" for n, word in enumerate(words)]
    if "Int" in declaration:
        lines += [f"OpSwitch %2 %3 {low}!{word} %4 {low}!1 %5" for word in words]
    module = spvnb.assemble("\n".join([f"%1 = {declaration}", *lines]))
    assert spvnb.assemble(module.disassemble(raw_ids=True)) == module
