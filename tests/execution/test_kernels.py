"""What only OpenCL kernels do with pointers, against values worked out by hand."""

import numpy as np
import pytest

import spvnb

TEMPLATE = """
OpCapability Addresses\nOpCapability Kernel\nOpCapability Int64\nOpCapability Int8
OpCapability Float16Buffer\nOpCapability GenericPointer
%std = OpExtInstImport "OpenCL.std"
OpMemoryModel Physical{bits} OpenCL
OpEntryPoint Kernel %main "main" %ids
OpName %words "words"\nOpName %n "n"\nOpDecorate %ids BuiltIn GlobalInvocationId
%void = OpTypeVoid\n%bool = OpTypeBool\n%u8 = OpTypeInt 8 0\n%u32 = OpTypeInt 32 0
%u64 = OpTypeInt 64 0\n%f16 = OpTypeFloat 16\n%f32 = OpTypeFloat 32\n%v3 = OpTypeVector %u32 3
%sizes = OpTypeVector %u{bits} 3\n%input = OpTypePointer Input %sizes
%p8 = OpTypePointer CrossWorkgroup %u8\n%p32 = OpTypePointer CrossWorkgroup %u32
%p64 = OpTypePointer CrossWorkgroup %u64\n%p16 = OpTypePointer CrossWorkgroup %f16
%any = OpTypePointer Generic %u32\n%local = OpTypePointer Workgroup %u32
%slot = OpTypePointer Function %p32\n%action = OpTypeFunction %void %p32 %u32
%c0 = OpConstant %u32 0\n%c1 = OpConstant %u32 1\n%c2 = OpConstant %u32 2\n%c5 = OpConstant %u32 5
%back = OpConstant %u32 0xFFFFFFFF\n%ids = OpVariable %input Input
{top}
%main = OpFunction %void None %action\n%words = OpFunctionParameter %p32
%n = OpFunctionParameter %u32\n%entry = OpLabel\n%kept = OpVariable %slot Function
%all = OpLoad %sizes %ids\n%id = OpCompositeExtract %u{bits} %all 0
%bytes = OpBitcast %p8 %words
{body}
OpReturn\nOpFunctionEnd"""
WORDS = [0x03020100, 0x07060504, 0x0B0A0908, 0x0F0E0D0C]
CASES = {
    "a word across two": (
        "%a = OpPtrAccessChain %p8 %bytes %c5 | %b = OpBitcast %p32 %a | "
        "%c = OpLoad %u32 %b | OpStore %words %c",
        [0x08070605, *WORDS[1:]],
    ),
    "a long and a byte": (
        "%a = OpBitcast %p64 %words | %b = OpLoad %u64 %a | %c = OpPtrAccessChain %p64 %a %c1 | "
        "OpStore %c %b | %d = OpUConvert %u8 %n | OpStore %bytes %d",
        [0x030201FE, WORDS[1], *WORDS[:2]],
    ),
    "a pointer in memory, out of bounds and back": (
        "%a = OpPtrAccessChain %p32 %words %back | OpStore %kept %a | %b = OpLoad %p32 %kept | "
        "%c = OpPtrAccessChain %p32 %b %c2 | %d = OpPtrDiff %u32 %c %a | OpStore %c %d",
        [WORDS[0], 2, *WORDS[2:]],
    ),
    "through an integer": (
        "%a = OpConvertPtrToU %u64 %words | %b = OpUConvert %u64 %c2 | %c = OpIMul %u64 %b %b | "
        "%d = OpIAdd %u64 %a %c | %e = OpConvertUToPtr %p32 %d | OpStore %e %n",
        [WORDS[0], 0xFFFFFFFE, *WORDS[2:]],
    ),
    "a generic pointer knows its storage": (
        "%a = OpPtrCastToGeneric %any %words | %b = OpGenericCastToPtrExplicit %local %a Workgroup"
        " | %c = OpConvertPtrToU %u32 %b | %d = OpGenericCastToPtrExplicit %p32 %a CrossWorkgroup"
        " | OpStore %d %c",
        [0, *WORDS[1:]],
    ),
    "a sized copy": (
        "%a = OpPtrAccessChain %p32 %words %c2 | OpCopyMemorySized %words %a %c5",
        [WORDS[2], 0x0706050C, *WORDS[2:]],
    ),
    "vectors": (
        "%a = OpExtInst %v3 %std vloadn %c0 %words 3 | %b = OpPtrAccessChain %p32 %words %c1 | "
        "%c = OpExtInst %void %std vstoren %a %c0 %b",
        [WORDS[0], *WORDS[:3]],
    ),
    "halves": (
        "%a = OpBitcast %p16 %words | %b = OpConvertUToF %f32 %c5 | "
        "%c = OpExtInst %void %std vstore_half %b %c1 %a | "
        "%d = OpExtInst %f32 %std vload_half %c1 %a | %e = OpConvertFToU %u32 %d | "
        "%f = OpPtrAccessChain %p32 %words %c1 | OpStore %f %e",
        [0x45000100, 5, *WORDS[2:]],
    ),
}


def kernel(body, top="", bits=64):
    return spvnb.assemble(TEMPLATE.format(body=body.replace(" | ", "\n"), top=top, bits=bits))


@pytest.mark.parametrize("bits", [32, 64])
@pytest.mark.parametrize("case", CASES)
def test_pointers(case, bits):
    body, expected = CASES[case]
    run = kernel(body, bits=bits).run({"words": WORDS, "n": -2})
    assert run.value("words") == expected
    assert run.problems.empty


def test_the_workgroup_size_is_the_callers():
    module = kernel("%a = OpPtrAccessChain %p32 %words %id | %b = OpAtomicIAdd %u32 %a %c1 %c0 %n")
    run = module.run({"words": np.zeros(7, int), "n": 3}, groups=2, workgroup_size=3)
    assert run.outputs["words"].tolist() == [3] * 6 + [0]
    assert module.run({"n": 3}).value("words") == [3] + [0] * 63


def test_printf_reads_its_template_from_memory():
    text = b"%d of %u\0"
    top = "".join(f"%char{n} = OpConstant %u8 {n}\n" for n in set(text))
    top += f"""%length = OpConstant %u32 {len(text)}\n%string = OpTypeArray %u8 %length
        %text = OpConstantComposite %string {" ".join(f"%char{n}" for n in text)}
        %whole = OpTypePointer UniformConstant %string\n%first = OpTypePointer UniformConstant %u8
        %template = OpVariable %whole UniformConstant %text
        %start = OpSpecConstantOp %first InBoundsPtrAccessChain %template %c0 %c0"""
    run = kernel("%a = OpExtInst %u32 %std printf %start %n %c5", top).run({"n": -1})
    assert run.printed.text.tolist() == ["-1 of 5"]


def test_a_broadcast_names_its_source_by_coordinates():
    body = """%pair = OpCompositeConstruct %v3 %c1 %c1 %c0 | %y = OpCompositeExtract %u64 %all 1
        %sum = OpIAdd %u64 %id %y | %own = OpUConvert %u32 %sum
        %a = OpGroupBroadcast %u32 %c2 %own %pair | OpStore %words %a"""
    assert kernel(body).run(workgroup_size=(3, 2)).value("words")[0] == 2


def test_an_image_holds_what_it_is_read_as():
    module = spvnb.assemble("""OpCapability Kernel\nOpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %main "main"\nOpName %image "image"
        %void = OpTypeVoid\n%u32 = OpTypeInt 32 0\n%v4 = OpTypeVector %u32 4
        %c0 = OpConstant %u32 0\n%c1 = OpConstant %u32 1
        %line = OpTypeImage %void 1D 0 0 0 0 Unknown ReadWrite\n%fn = OpTypeFunction %void %line
        %main = OpFunction %void None %fn\n%image = OpFunctionParameter %line\n%entry = OpLabel
        %size = OpImageQuerySize %u32 %image\n%texel = OpImageRead %v4 %image %c0
        %sum = OpIAdd %v4 %texel %texel\nOpImageWrite %image %c1 %sum\nOpReturn\nOpFunctionEnd""")
    assert module.run({"image": np.array([7, 0], np.uint8)}).value("image") == [7, 14]
    assert module.run({"image": [2**30 + 1, 0]}).value("image")[1] == 2**31 + 2
