"""Listings against spirv-dis, byte for byte."""

import numpy as np
import pytest

import spvnb
from spvnb.grammar import grammar_at
from spvnb.ir.friendly import LONGEST, friendly_names
from spvnb.text.disassembler.tokens import instruction_tokens
from spvnb.views.core.palette import TOKENS

GRAMMAR = grammar_at(None)
FLAGS = {
    "": {},
    "--raw-id --no-header": {"raw_ids": True, "header": False},
    "--no-indent --offsets": {"indent": False, "offsets": True},
    "--nested-indent --offsets": {"nested": True, "offsets": True},
}
AWKWARD_NAMES = r"""
OpName %1 "7"  OpName %2 "a b.é"  OpName %3 ""  OpName %4 "float"  OpName %4 "second"
OpName %5 "float_0"  OpName %6 "7_0"  OpName %99 "never \"defined\" \\"
OpDecorate %4 BuiltIn Position  OpDecorate %40 BuiltIn Position  OpDecorate %41 BuiltIn Position
OpTypeForwardPointer %21 PhysicalStorageBuffer
%1 = OpTypeVoid  %2 = OpTypeBool  %3 = OpTypeSampler  %4 = OpTypeEvent  %5 = OpTypeQueue
%7 = OpTypeFunction %1  %6 = OpTypeFunction %2  %8 = OpTypeFloat 32  %9 = OpTypeFloat 24
%10 = OpTypeInt 7 1  %11 = OpTypeInt 48 0  %12 = OpTypeInt 8 0  %13 = OpTypeInt 64 1
%14 = OpConstant %10 -3  %15 = OpConstant %11 0xffffffffffff  %16 = OpConstant %13 -5000000000
%17 = OpConstant %8 -1e-10  %18 = OpConstant %8 -1e-10  %19 = OpConstant %8 1e30
%20 = OpTypeRuntimeArray %21  %21 = OpTypePointer PhysicalStorageBuffer %20
%22 = OpTypeArray %20 %15  %23 = OpTypeOpaque "a.b"  %24 = OpTypePipe WriteOnly
%25 = OpTypeUntypedPointerKHR Uniform  %26 = OpTypeNodePayloadArrayAMDX %8  %27 = OpTypeStruct
%28 = OpTypeDeviceEvent  %29 = OpTypeReserveId  %30 = OpTypePipeStorage  %31 = OpTypeNamedBarrier
%32 = OpConstantTrue %2  %33 = OpConstantFalse %2  %34 = OpTypeVector %12 3
%35 = OpTypeMatrix %34 2  %36 = OpSpecConstantOp %12 CompositeExtract %14 1 2
"""


def body(module):
    return module.words[5:].tolist()


@pytest.mark.parametrize("flags", FLAGS)
def test_the_examples_print_as_spirv_dis_prints_them(examples, tool, flags):
    for module in list(examples)[:: 3 if flags else 1]:
        want = tool("spirv-dis", *flags.split(), "-", data=module.to_bytes())
        assert bytes(module.disassemble(**FLAGS[flags])) == want, module.name


def test_awkward_names(tool, spirv_as):
    binary = spirv_as(AWKWARD_NAMES)
    assert bytes(spvnb.assemble(AWKWARD_NAMES).disassemble()) == tool("spirv-dis", "-", data=binary)


def test_the_name_of_every_built_in(tool):
    kind = GRAMMAR.kinds["BuiltIn"]
    module = spvnb.assemble("".join(f"OpDecorate %{n} BuiltIn {n}\n" for n in kind.by_name))
    assert bytes(module.disassemble()) == tool("spirv-dis", "-", data=module.to_bytes())


@pytest.mark.parametrize("generator", [0, 28, 8 << 16 | 11, 1 << 16, 0xFFFF0001])
def test_headers(tool, generator):
    binary = np.array([0x07230203, 0x10400, generator, 9, 0, 1 << 16], "<u4").tobytes()
    assert bytes(spvnb.read(binary).disassemble()) == tool("spirv-dis", "-", data=binary)


def test_bytes_that_are_not_utf8_are_kept(tool, tmp_path):
    module = spvnb.assemble(b'%1 = OpString "caf\xe9\r\n"\n')
    listing = module.disassemble(offsets=True)
    listing.save(tmp_path / "a.spvasm")
    want = tool("spirv-dis", "--offsets", "-", data=module.to_bytes())
    assert (tmp_path / "a.spvasm").read_bytes() == want
    assert str(listing) == want.decode(errors="replace")
    assert spvnb.read(tmp_path / "a.spvasm") == spvnb.assemble(listing) == module
    assert "caf\\xe9" in repr(listing)
    assert "caf\\xe9" in listing._repr_html_()


def test_a_byte_swapped_module_prints_like_its_twin(examples):
    module = examples["teaching/if.frag.spv"]
    swapped = spvnb.read(module.words.byteswap().tobytes())
    assert str(swapped.disassemble()) == str(module.disassemble())


@pytest.mark.parametrize(
    "line",
    [
        "OpCapability !9999",
        "OpDecorate %1 !9999 !1 !2",
        "OpDecorate %1 BuiltIn !9999",
        "%5 = OpLoad %1 %2 !1073741826 !4",
        "%5 = OpVariable %1 !77 %2",
        'OpEntryPoint !99 %2 "main" %1',
        "%5 = OpExtInst %1 %3 !999 !2",
        "%5 = OpExtInst %1 %4 !1 !2",
        "%5 = OpSpecConstantOp %1 !60000 !2",
        "%5 = OpConstant %1 !1 !2 !3 !4",
        "%5 = OpUndef !0",
        "OpUnknown(60000, 4) 1 5 4294967295",
        "OpUnknown(71, 4) %1 2 5",
    ],
)
def test_what_the_grammar_lacks_is_printed_as_it_assembles(line):
    start = '%1 = OpTypeInt 128 0 %3 = OpExtInstImport "GLSL.std.450" %4 = OpExtInstImport "New"\n'
    module = spvnb.assemble(start + line)
    text = str(module.disassemble(raw_ids=True))
    assert text.splitlines()[-1].partition("  ; note")[0].strip() == line
    assert spvnb.assemble(text) == module


def test_an_unknown_opcode_prints_as_in_spirv_dis(tool):
    module = spvnb.assemble("%1 = OpTypeVoid OpUnknown(60000, 3) 1 7")
    want = tool("spirv-dis", "--raw-id", "--handle-unknown-opcodes", "-", data=module.to_bytes())
    assert bytes(module.disassemble(raw_ids=True)) == want


def test_unknown_words_still_name_their_ids_after_friendly_text():
    module = spvnb.assemble("%9 = OpTypeVoid %4 = OpTypeBool OpUnknown(60000, 3) 4 1")
    again = spvnb.assemble(module.disassemble())
    assert body(again) == [2 << 16 | 19, 2, *body(module)[2:]]  # 1 may be the unknown one's result


def test_nested_arrays_cannot_double_a_name_for_ever():
    arrays = "".join(f"%{n + 1} = OpTypeArray %{n} %{n}\n" for n in range(1, 80))
    names = friendly_names(spvnb.assemble("%1 = OpTypeBool\n" + arrays)._batch)
    spelt = {names.of(number) for number in range(1, 81)}
    assert len(spelt) == 80
    assert max(map(len, spelt)) <= LONGEST


def test_tokens_join_to_the_lines_of_the_listing(examples):
    module = examples["glsl-debug/blur.frag.spv"]
    lines = instruction_tokens(module._batch, range(len(module.instructions)))
    text = "".join("".join(text for text, _ in line) + "\n" for line in lines)
    assert text == str(module.disassemble(header=False, indent=False))
    assert {kind for line in lines for _, kind in line} == {"", *TOKENS} - {"comment"}
    assert instruction_tokens(module._batch, [40, 2, 40]) == [lines[40], lines[2], lines[40]]


@pytest.mark.parametrize("vocabulary", GRAMMAR.sets, ids=lambda vocabulary: vocabulary.name)
def test_every_extended_instruction(tool, spirv_as, vocabulary):
    def sample(operand):
        kind = GRAMMAR.kinds[operand.kind]
        plain = [spec.name for spec in kind.by_value.values() if not spec.operands]
        return plain[-1] if plain else "%1" if kind.category == "Id" else "3"

    lines = [f'%1 = OpExtInstImport "{vocabulary.name}{"101" * vocabulary.name.endswith(".")}"']
    for result, spec in enumerate(vocabulary.by_value.values(), 2):
        operands = " ".join(sample(operand) for operand in spec.operands if not operand.quantifier)
        lines.append(f"%{result} = OpExtInst %1 %1 {spec.name} {operands}")
    module = spvnb.assemble("\n".join(lines))
    text = str(module.disassemble())
    assert text == tool("spirv-dis", "-", data=module.to_bytes()).decode()
    assert spirv_as(text) == spvnb.assemble(text).to_bytes() == module.to_bytes()
