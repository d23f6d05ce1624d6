"""The assembler against spirv-as, and what it says about mistakes."""

import pytest

import spvnb
from spvnb.text.assembler.assembling import assemble_file

AWKWARD = {
    "aliases": 'OpDecorateStringGOOGLE %a HlslSemanticGOOGLE "X" OpCapability ShadingRateNV',
    "masks": "%a = OpLoad %t %p MakePointerVisible|Aligned|Volatile 4 %s OpSelectionMerge %a None",
    "two masks": "OpCopyMemory %a %b Aligned 4 Aligned|Nontemporal 8",
    "image operands": "%a = OpImageFetch %t %i %c Offset|Grad|Bias %b %x %y %o",
    "escapes": 'OpName %a "q\\"\\\\ \\n;é\t(,)\n" OpName %b "" OpName %c "fo"u"r"',
    "layout": "%a\n=\n;c\nOpTypeInt\t32;c\n0 %b = OpTypeBool",
    "ids": "%b = OpTypeStruct %later %2 %0x10 %007 %1a %4000000000 %later = OpTypeBool",
    "immediates": '%r = OpVariable %p !7 %x -1 1.5 "s" 0x10 %s = OpUndef !3 OpCapability !0x1',
    "raw instruction": 'OpCapability Shader !0x00030005 %a "b" OpNop',
    "unknown": 'OpUnknown(60000, 4) %a "abc" !3 OpUnknown ( 0 , 1 )',
    "embedded": "%a = OpSpecConstantOp %t VectorShuffle %x %y 0 0xffffffff",
    "switch": "%l = OpTypeInt 64 1 %v = OpUndef %l OpSwitch %v %d -1 %a 0x100000000 %b",
    "float literal": "OpDecorate %a FPMaxErrorDecorationINTEL 0.25",
    "non-semantic": '%s = OpExtInstImport "NonSemantic.Mine" %a = OpExtInst %t %s 77 %x %y',
    "debug": '%s = OpExtInstImport "OpenCL.DebugInfo.100" '
    "%a = OpExtInst %t %s DebugOperation BitPiece 1 2 "
    "%b = OpExtInst %t %s DebugTypeFunction FlagIsPublic|FlagPrototyped %t",
    "pairs": "OpGroupMemberDecorate %g %a 1 %b 2 %p = OpPhi %t %a %b",
    "version": "; made by hand\n; Version: 1.2\nOpNop\n; Version: 1.4",
    "only a comment": "; nothing yet\n",
}
FLOATS = """0 -0 +1 1. .5 1e2 1E-3 0.1 -2.7 3.999 255 1e-8 1e-46 1e-320 0x0p0 -0x0p+0 0x1p+0
    0X1.8p-3 0x.8p1 0x18p-4 0x0.0002p-4 0x1.fffffffffffffffp+2 0x1p-24 0x1p-25 0x1.8p-149 0x1p-9
    0x1p-1074 0x1p+16 0x1.8p+16 -0x1p+128 0x1.0002p+128 0x1p+1024 0x1.8p+1024 0x1p+9999 0x1.ep+8
    1.00000005960464477539062500001 1.00000017881393432617187499999 007"""
NUMBERS = {
    "OpTypeFloat 16": FLOATS + " 65519",
    "OpTypeFloat 32": FLOATS + " 3.4028235e38 16777217 1e-40",
    "OpTypeFloat 64": FLOATS + " 1.7976931348623157e308",
    "OpTypeFloat 16 BFloat16KHR": FLOATS,
    "OpTypeFloat 8 Float8E4M3EXT": FLOATS + " 448",
    "OpTypeFloat 8 Float8E5M2EXT": FLOATS + " 57344",
    "OpTypeInt 8 1": "0 -0 -128 127 0xff 0x80 -0x80 010 +5",
    "OpTypeInt 16 0": "65535 0xFFFF",
    "OpTypeInt 33 1": "-1 0x1ffffffff 4294967295",
    "OpTypeInt 64 0": "18446744073709551615 0x100000000",
}
MISTAKES = [
    ("OpNop\n  OpCapabilty Shader", 2, 3, "did you mean 'OpCapability'"),
    ("opnop", 1, 1, "did you mean 'OpNop'"),
    ("OpCapability shader", 1, 14, "did you mean 'Shader'"),
    ("OpCapability 1", 1, 14, "write !1"),
    ("OpStore %a %b Volatile|Alined 4", 1, 15, "did you mean 'Aligned'"),
    ('%s = OpExtInstImport "GLSL.std.450"\n%a = OpExtInst %t %s Sqr %x', 2, 22, "mean 'Sqrt'"),
    ("%a = OpExtInst %t %s Sqrt %x", 1, 19, "%s is not an earlier OpExtInstImport"),
    ("%a = OpSpecConstantOp %t OpIAdd %x %y", 1, 26, "did you mean 'IAdd'"),
    ("%a = OpTypeInt 32\nOpNop", 1, 16, "needs another operand after this one: Signedness"),
    ("%a = OpTypeBool 1", 1, 17, "one operand too many for OpTypeBool"),
    ("OpTypeBool", 1, 1, "needs a result id"),
    ("%a = OpNop", 1, 1, "has no result"),
    ("%a=OpTypeBool", 1, 1, "put spaces around it"),
    ("%a =", 1, 4, "the end of the text"),
    ("%a.b = OpTypeBool", 1, 1, "letters, digits"),
    ("OpBranch next", 1, 10, "starts with %"),
    ('OpName %a "open\nOpNop', 1, 11, "not closed"),
    ("OpName %a main", 1, 11, "double quotes"),
    ("%a = OpTypeBool\n%a = OpTypeVoid", 2, 1, "defined a second time"),
    ("%a = OpConstant %t 1", 1, 20, "declared earlier"),
    ("%t = OpTypeInt 8 1 %a = OpConstant %t 128", 1, 39, "does not fit in s8"),
    ("%t = OpTypeInt 8 0 %a = OpConstant %t -1", 1, 39, "does not fit in u8"),
    ("%t = OpTypeFloat 16 %a = OpConstant %t 65536", 1, 40, "does not fit in f16"),
    ("%t = OpTypeFloat 32 %a = OpConstant %t 1e39", 1, 40, "does not fit in f32"),
    ("%t = OpTypeFloat 32 %a = OpConstant %t inf", 1, 40, "infinity is 0x1p+128"),
    ("%t = OpTypeFloat 8 BFloat16KHR", 1, 1, "has 16 bits"),
    ("OpCapability !1 Shader", 1, 17, "only numbers, strings and ids"),
    ("OpUnknown(1, 3) 1", 1, 1, "has 2 words, not 3"),
    ("OpNop // why", 1, 7, "a comment starts with ;"),
    ("OpNop\n%f = OpFunction %v None %t", 2, 1, "function %f is never closed"),
    pytest.param(f'OpName %a "{"x" * 300_000}"', 1, 1, "the limit is 65,535", id="long"),
    ("", 1, 1, "empty"),
    ("#version 450\nvoid main() {}", 1, 1, "GLSL source"),
    ("OpCapability Shader".encode("utf-16"), 1, 1, "UTF-16"),
    ("; SPIR-V\nOpCapability Shader".encode("utf-16-le"), 2, 1, "UTF-16"),
    (b"\x03\x02\x23\x07" + bytes(16), 1, 1, "a SPIR-V binary already"),
]


def test_the_examples_assemble_as_with_spirv_as(examples, spirv_as):
    for module in list(examples)[::3]:
        text = str(module.disassemble())
        assert spvnb.assemble(text).to_bytes() == spirv_as(text), module.name


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_text(case, tool, spirv_as):
    text = AWKWARD[case]
    assert spvnb.assemble(text).to_bytes() == spirv_as(text)
    renumbered = tool("spirv-as", "-", "-o", "-", data=text.encode())
    assert assemble_file(case, text.encode(), None, keep_ids=False) == renumbered


@pytest.mark.parametrize("declaration", NUMBERS)
def test_numbers_are_read_and_printed_as_by_the_khronos_tools(declaration, tool, spirv_as):
    literals = NUMBERS[declaration].split()
    lines = [f"%c{n} = OpConstant %t {literal}\n" for n, literal in enumerate(literals)]
    text = f"%t = {declaration}\n{''.join(lines)}"
    want = tool("spirv-dis", "-", data=spirv_as(text)).decode().splitlines()
    got = str(spvnb.assemble(text).disassemble()).splitlines()
    assert list(zip(literals, got[6:], strict=True)) == list(zip(literals, want[6:], strict=True))


@pytest.mark.parametrize(
    "env", ["vulkan1.1", "vulkan1.1spv1.4", "opencl2.2", "opengl4.5", "spv1.5"]
)
def test_a_target_environment_outranks_the_comment(env, spirv_as):
    text = "; Version: 1.1\nOpNop"
    assert spvnb.assemble(text, target_env=env).to_bytes() == spirv_as(text, "--target-env", env)


def test_no_id_is_zero():
    assert spvnb.assemble("%0 = OpTypeVoid %1 = OpTypeBool").words[[6, 8]].tolist() == [2, 1]


@pytest.mark.parametrize(("text", "line", "column", "cause"), MISTAKES)
def test_mistakes(text, line, column, cause):
    with pytest.raises(spvnb.SpirvError) as caught:
        spvnb.assemble(text, name="a.spvasm")
    assert str(caught.value).startswith(f"a.spvasm: line {line}, column {column}: ")
    assert cause in caught.value.cause


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(" = ", "\t=\t").replace("Version: ", "Version:\t"),
        lambda text: "\n \n" + text.replace("Bool\n", "Bool  \n\n\t\n").rstrip(),
        lambda text: text.replace(" Op", "\xa0Op"),
    ],
    ids=["bom", "windows", "cr", "tabs", "blank lines", "pasted from a page"],
)
def test_text_reads_alike_however_it_was_saved(resave, tmp_path):
    source = '%1 = OpString "a.frag"\nOpSource GLSL 450 %1 "two\nlines"\n%2 = OpTypeBool\n'
    module = spvnb.assemble(source, target_env="spv1.3")
    (tmp_path / "a.spvasm").write_bytes(resave(str(module.disassemble())).encode())
    assert spvnb.read(tmp_path / "a.spvasm") == module


def test_the_largest_e4m3_floats_keep_their_values():
    # spirv-as 2026.2 turns every decimal from 256 up into 448.
    module = spvnb.assemble("%t = OpTypeFloat 8 Float8E4M3EXT %c = OpConstant %t 288")
    assert module.words[-1] == 0b0_1111_001


@pytest.mark.parametrize(
    ("text", "string"),
    [
        ('OpNop\r\n\n%1 = OpString "a\r\nb"\r\nOpNop\r\n', "a\nb"),
        ('OpNop\n%1 = OpString "a\r\nb\r\nc\r\nd"\n', "a\r\nb\r\nc\r\nd"),
        ('; "pasted\r\nOpNop\n%1 = OpString "a\r\nb"\n', "a\r\nb"),
        ('OpNop\r\n%1 = OpString "a\r\nb\nc"\r\n', "a\r\nb\nc"),
    ],
    ids=["CRLF and a stray LF", "a source with CRLF", "LF and a stray CRLF", "a mixed source"],
)
def test_mixed_line_ends_count_as_most_lines_have_them(text, string):
    assert f'"{string}"' in str(spvnb.assemble(text).disassemble())


@pytest.mark.parametrize("after", ["", "%b = OpTypeBool", "OpNop"])
@pytest.mark.parametrize(
    "mistake",
    ["%void=OpTypeVoid", "%void= OpTypeVoid", "%void", "%void =", "OpUnknown(1,", "OpUnknown"],
)
def test_a_mistake_is_not_blamed_on_a_later_line(mistake, after):
    with pytest.raises(spvnb.SpirvError) as caught:
        spvnb.assemble(f"OpNop\n{mistake}\n\n; a comment\n{after}\n")
    assert caught.value.line == 2
