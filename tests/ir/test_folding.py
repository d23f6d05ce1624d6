"""Specialization constant expressions, against the specification and spirv-opt's folding."""

import re
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import spvnb
from spvnb.grammar import Op
from spvnb.ir.folding import _NAMES, Folder
from spvnb.ir.index import module_index

OPERANDS = """%m7 = OpSpecConstant %int -7\n%two = OpSpecConstant %int 2\n%big = OpConstant %uint 32
    %top = OpSpecConstant %uint 0xFFFFFFFF\n%yes = OpSpecConstantTrue %bool
    %short = OpTypeInt 16 1\n%ulong = OpTypeInt 64 0\n%uvec2 = OpTypeVector %uint 2
    %v = OpSpecConstantComposite %uvec2 %c1 %c2\n%null = OpConstantNull %uvec2
    %third = OpSpecConstant %float 0.333333343\n%zero = OpConstant %float 0
    %minus = OpConstant %float -2.5\n%m1 = OpConstant %int -1\n%least = OpConstant %int -2147483648
    %u24 = OpTypeInt 24 0\n%top24 = OpConstant %u24 0xFFFFFF\n%two24 = OpConstant %u24 2
    %u128 = OpTypeInt 128 0\n%long = OpSpecConstantOp %u128 SConvert %m7
    %over = OpConstant %ulong 0x1000001000000001\n"""
BINARY = """IAdd ISub IMul UDiv SDiv UMod SRem SMod BitwiseOr BitwiseXor BitwiseAnd
    ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic""".split()
UNARY = "Convert|Negate|Quantize|Not$"


def folded(module, result=1000):
    return Folder(module._batch).value(module.definition(result).position)


EXPRESSIONS = {
    "%int SDiv %m7 %two": -3,
    "%int SRem %m7 %two": -1,
    "%int SMod %m7 %two": 1,
    "%uint UDiv %m7 %two": 0x7FFFFFFC,
    "%uint IAdd %top %c2": 1,
    "%int ShiftRightArithmetic %top %c1": -1,
    "%uint ShiftRightLogical %m7 %c1": 0x7FFFFFFC,
    "%bool SLessThan %top %c0": True,
    "%bool ULessThan %m7 %c0": False,
    "%bool LogicalNot %yes": False,
    "%short SConvert %top": -1,
    "%ulong UConvert %m7": 0xFFFFFFF9,
    "%int Select %yes %m7 %two": -7,
    "%uvec2 IMul %v %v": (1, 4),
    "%uvec2 IAdd %v %null": (1, 2),
    "%uint CompositeExtract %v 1": 2,
    "%uint CompositeExtract %null 1": 0,
    "%uvec2 CompositeInsert %c0 %v 1": (1, 0),
    "%uvec2 VectorShuffle %v %null 3 1": (0, 2),
    "%float QuantizeToF16 %third": 0.333251953125,
    "%u24 IAdd %top24 %two24": 1,
    "%u24 SDiv %two24 %top24": 0xFFFFFE,
    "%bool SLessThan %top24 %two24": True,
    "%u128 ShiftRightLogical %long %c1": 2**127 - 4,
    "%u128 ConvertFToS %minus": 2**128 - 2,
    "%float ConvertUToF %over": 2.0**60 + 2.0**37,
    "%float FMul %minus %minus": 6.25,
    "%float FDiv %minus %zero": float("-inf"),
    "%float FMod %minus %zero": None,
    "%uint ConvertFToU %minus": None,
    "%int SDiv %least %m1": None,
    "%uint UDiv %c1 %c0": None,
    "%uint ShiftLeftLogical %c1 %big": None,
    "%uint CompositeExtract %v 5": None,
    "%uint IAdd %v %yes": None,
}


def test_operations(assembled):
    lines = [f"%{1000 + n} = OpSpecConstantOp {text}" for n, text in enumerate(EXPRESSIONS)]
    module = assembled(globals=OPERANDS + "\n".join(lines))
    assert {text: folded(module, 1000 + n) for n, text in enumerate(EXPRESSIONS)} == EXPRESSIONS


def test_operands_of_any_types_give_a_value_or_none(assembled):
    operands, types = ["%m7", "%top24", "%minus", "%yes", "%v"], ["%int", "%float", "%bool"]
    lines = [
        f"OpSpecConstantOp {result} {name[2:]} {a}" + f" {b}" * (count - 1)
        for name in _NAMES.values()
        for count in [3 if name == "OpSelect" else 1 if re.search(UNARY, name) else 2]
        for result, a, b in product(types, operands, operands if count > 1 else [""])
    ]
    module = assembled(globals=OPERANDS + "\n".join(f"%x{n} = {x}" for n, x in enumerate(lines)))
    values = map(Folder(module._batch).value, module._batch.rows_of(Op.SpecConstantOp).tolist())
    assert set(map(type, values)) == {bool, int, float, tuple, type(None)}


@settings(max_examples=12)
@given(st.integers(0, 2**32 - 1), st.integers(1, 31))
def test_integers_fold_as_spirv_opt_folds_them(assembled, tool, a, b):
    lines = [
        f"%a = OpConstant %uint {a}\n%b = OpConstant %uint {b}",
        *(f"%{name} = OpSpecConstantOp %uint {name} %a %b" for name in BINARY),
        "%All = OpTypeStruct" + " %uint" * len(BINARY),
        "%999 = OpSpecConstantComposite %All %" + " %".join(BINARY),
    ]
    module = assembled(globals="\n".join(lines), annotations='OpName %999 "all"')
    data = tool(
        "spirv-opt", "--fold-spec-const-op-composite", "-", "-o", "-", data=module.to_bytes()
    )
    theirs = spvnb.read(data)
    assert "OpSpecConstantOp" not in set(theirs.instructions.opcode)
    [result] = module_index(theirs._batch).names
    assert folded(module, 999) == folded(theirs, result)


def test_long_chains_and_cycles_end(assembled):
    lines = [f"%{1000 + n} = OpSpecConstantOp %uint IAdd %{1001 + n} %c1" for n in range(5000)]
    assert folded(assembled(globals="\n".join(["%6000 = OpConstant %uint 0", *lines]))) == 5000
    cycle = "%6000 = OpSpecConstantOp %uint IAdd %1000 %c1"
    assert folded(assembled(globals="\n".join([cycle, *lines]))) is None


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"CONUT": 1}, "no specialization constant 'CONUT'; did you mean 'COUNT'"),
        ({9: 1}, r"constant 9; it has SpecId 0, 1 \(COUNT\), 2 \(SCALE\), 3 \(NEGATE\)$"),
        ({"COUNT": 1.5}, "'COUNT' is s32 and cannot be 1.5"),
        ({"COUNT": 2**31}, "is s32 and cannot be"),
        ({0: -1}, "is u32 and cannot be -1"),
        ({"SCALE": 1e40}, "is f32 and cannot be"),
        ({"SCALE": "1"}, "is f32 and cannot be '1'"),
        ({"NEGATE": 2}, "is bool and cannot be 2"),
    ],
)
def test_values_that_do_not_fit_are_refused(examples, values, message):
    with pytest.raises(spvnb.SpirvError, match=message):
        examples["teaching/spec_constants.comp.spv"].reflect(specialize=values)


def test_a_64_bit_constant_is_set_and_shown_exactly():
    module = spvnb.assemble(
        f"OpDecorate %c SpecId 0 %long = OpTypeInt 64 1 %c = OpSpecConstant %long {2**63 - 1}"
    )
    assert module.spec_constants["text"].tolist() == [str(2**63 - 1)]
    changed = module.reflect(specialize={0: -(2**53) - 1})
    assert changed.spec_constants["text"].tolist() == [str(-(2**53) - 1)]
