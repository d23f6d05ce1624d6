"""An extracted entry point is valid, does what it did, and has nothing that only others needed."""

import random
from pathlib import Path

import pytest
from helpers import tools

import spvnb

INPUTS = Path(__file__).parents[1] / "inputs"
SIZE = "OpExecutionMode %f LocalSize 1 1 1"
LINKED = [
    ("glsl/pbr.vert.spv", "glsl/pbr.frag.spv"),
    ("glsl-debug/skinning.vert.spv", "glsl-debug/foliage.frag.spv"),
    ("glsl-debug/pbr.vert.spv", "hlsl-debug/pbr.frag.spv"),
]
THREE_STAGES = """
OpCapability Shader
OpCapability Linkage
OpExtension "SPV_KHR_non_semantic_info"
%printf = OpExtInstImport "NonSemantic.DebugPrintf"
OpMemoryModel Logical GLSL450
OpEntryPoint Vertex %vertex "main" %unread
OpEntryPoint Fragment %fragment "main" %color
OpEntryPoint GLCompute %compute "work"
OpExecutionMode %fragment OriginUpperLeft
OpExecutionMode %compute LocalSize 1 1 1
%format = OpString "from compute"
%file = OpString "compute.glsl"
%remark = OpString "for a runtime"
{names}
OpDecorate %unread Location 0
OpDecorate %color Location 0
OpDecorate %gain SpecId 1
OpDecorate %width SpecId 2
OpDecorate %size BuiltIn WorkgroupSize
OpDecorate %exported LinkageAttributes "exported" Export
OpDecorate %group RelaxedPrecision
%group = OpDecorationGroup
OpGroupDecorate %group %color %both
%void = OpTypeVoid
%fn = OpTypeFunction %void
%float = OpTypeFloat 32
%uint = OpTypeInt 32 0
%uvec3 = OpTypeVector %uint 3
%in = OpTypePointer Input %float
%out = OpTypePointer Output %float
%private = OpTypePointer Private %float
%one = OpConstant %uint 1
%gain = OpSpecConstant %float 2
%width = OpSpecConstant %uint 8
%size = OpSpecConstantComposite %uvec3 %width %one %one
%unread = OpVariable %in Input
%color = OpVariable %out Output
%both = OpVariable %private Private
{helper} %1 = OpLoad %float %both {end}
{vertex} %2 = OpFunctionCall %void %helper {end}
{fragment} OpStore %color %gain {end}
OpLine %file 1 1
{compute} %3 = OpFunctionCall %void %helper
%4 = OpExtInst %void %printf 1 %format {end}
{exported} {end}
"""
FUNCTIONS = ["helper", "vertex", "fragment", "compute", "exported"]

REFLECTED = """
OpCapability Shader
OpExtension "SPV_KHR_non_semantic_info"
%set = OpExtInstImport "NonSemantic.ClspvReflection.1"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %a "a"
OpEntryPoint GLCompute %b "b"
OpExecutionMode %a LocalSize 1 1 1
OpExecutionMode %b LocalSize 2 1 1
%name_a = OpString "a"
%name_b = OpString "b"
%name_x = OpString "x"
%name_y = OpString "y"
%void = OpTypeVoid
%fn = OpTypeFunction %void
%uint = OpTypeInt 32 0
%0_ = OpConstant %uint 0
{a} {end}
{b} {end}
%kernel_a = OpExtInst %void %set Kernel %a %name_a
%x = OpExtInst %void %set ArgumentInfo %name_x
%1 = OpExtInst %void %set ArgumentStorageBuffer %kernel_a %0_ %0_ %0_ %x
%kernel_b = OpExtInst %void %set Kernel %b %name_b
%y = OpExtInst %void %set ArgumentInfo %name_y
%2 = OpExtInst %void %set ArgumentStorageBuffer %kernel_b %0_ %0_ %0_ %y
%3 = OpExtInst %void %set SpecConstantWorkDim %0_
"""

DESCRIBED = """
OpCapability Addresses
OpCapability Kernel
%set = OpExtInstImport "OpenCL.DebugInfo.100"
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %a "a"
OpEntryPoint Kernel %b "b"
%file = OpString "k.cl"
%name_a = OpString "a"
%name_b = OpString "b"
%name_x = OpString "x"
%name_uint = OpString "uint"
%void = OpTypeVoid
%fn = OpTypeFunction %void
%uint = OpTypeInt 32 0
%32_ = OpConstant %uint 32
%pointer = OpTypePointer CrossWorkgroup %uint
%x = OpVariable %pointer CrossWorkgroup
%source = OpExtInst %void %set DebugSource %file
%unit = OpExtInst %void %set DebugCompilationUnit 1 4 %source OpenCL_C
%type = OpExtInst %void %set DebugTypeFunction FlagIsPublic %void
%basic = OpExtInst %void %set DebugTypeBasic %name_uint %32_ Unsigned
%1 = OpExtInst %void %set DebugGlobalVariable %name_x %basic %source 1 1 %unit %name_x %x None
%of_a = OpExtInst %void %set DebugFunction %name_a %type %source 2 1 %unit %name_a None 2 %a
%of_b = OpExtInst %void %set DebugFunction %name_b %type %source 3 1 %unit %name_b None 3 %b
{a} %2 = OpExtInst %void %set DebugScope %of_a
OpStore %x %32_ {end}
{b} {end}
"""

DEFINED = """
OpCapability Shader
OpExtension "SPV_KHR_non_semantic_info"
%set = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
OpMemoryModel Logical GLSL450
OpEntryPoint Vertex %a "a"
OpEntryPoint Vertex %b "b"
%file = OpString "s.slang"
%name_a = OpString "a"
%name_b = OpString "b"
%void = OpTypeVoid
%fn = OpTypeFunction %void
%uint = OpTypeInt 32 0
%n = OpConstant %uint 1
%source = OpExtInst %void %set DebugSource %file
%unit = OpExtInst %void %set DebugCompilationUnit %n %n %source %n
%type = OpExtInst %void %set DebugTypeFunction %n %void
%of_a = OpExtInst %void %set DebugFunction %name_a %type %source %n %n %unit %name_a %n %n
%of_b = OpExtInst %void %set DebugFunction %name_b %type %source %n %n %unit %name_b %n %n
%1 = OpExtInst %void %set DebugEntryPoint %of_a %unit %file %file
%2 = OpExtInst %void %set DebugEntryPoint %of_b %unit %file %file
{a} %3 = OpExtInst %void %set DebugFunctionDefinition %of_a %a {end}
{b} %4 = OpExtInst %void %set DebugFunctionDefinition %of_b %b {end}
"""


def filled(text, functions, **parts):
    heads = {name: f"%{name} = OpFunction %void None %fn %{name}_ = OpLabel" for name in functions}
    return text.format(end="OpReturn OpFunctionEnd", **heads, **parts)


@pytest.fixture(scope="module")
def three(build):
    named = [*FUNCTIONS, "unread", "color", "both", "gain", "width"]
    names = "\n".join(f'OpName %{name} "{name}"' for name in named)
    return build(filled(THREE_STAGES, FUNCTIONS, names=names))


def strings(module, opcode):
    return set(module.stats.strings().query("opcode == @opcode").string)


@pytest.mark.parametrize(
    ("name", "stage", "names", "modes", "texts"),
    [
        ("main", "Vertex", "vertex helper unread both", 0, []),
        (None, "Fragment", "fragment color gain", 1, []),
        ("work", None, "compute helper both width", 1, ["from compute", "compute.glsl"]),
    ],
)
def test_only_what_it_needs_stays(three, valid, name, stage, names, modes, texts):
    alone = valid(three.extract(name, stage=stage))
    assert strings(alone, "OpName") == set(names.split())
    assert strings(alone, "OpString") == {"for a runtime", *texts}
    assert (alone.instructions.opcode == "OpExecutionMode").sum() == modes
    assert (alone.name, alone.extract()) == (three.name, alone)
    assert alone.entry_points.workgroup_x.fillna(0).tolist() == [8 if name == "work" else 0]


def test_a_choice_that_is_not_clear_is_refused(three, assembled):
    with pytest.raises(spvnb.SpirvError, match=r"'main' \(Vertex\), 'main' \(Fragment\); .*stage="):
        three.extract("main")
    with pytest.raises(spvnb.SpirvError, match="no entry point 'mian'; it has 'main'"):
        three.extract("mian")
    with pytest.raises(spvnb.SpirvError, match="no entry point"):
        assembled(entries="").extract()
    with pytest.raises(spvnb.SpirvError, match=r"word \d+: cannot extract: OpCopyObject uses %99"):
        assembled(body="%98 = OpCopyObject %uint %99").extract()


def test_reflection_notes_go_with_their_kernel(build, valid):
    alone = valid(build(filled(REFLECTED, "ab")).extract("b"))
    assert strings(alone, "OpString") == {"b", "y"}
    assert set(alone.stats.ext_instructions()["count"]) == {1}
    assert len(alone.stats.ext_instructions()) == 4


def test_debug_information_keeps_nothing_of_others(build, valid):
    module = build(filled(DESCRIBED, "ab"))
    assert strings(valid(module.extract("a")), "OpString") == {"k.cl", "a", "x", "uint"}
    assert strings(valid(module.extract("b")), "OpString") == {"k.cl", "b"}
    assert (len(module.extract("b").functions), len(module.extract("b").variables)) == (1, 0)


def test_a_debug_entry_point_goes_with_its_function(build, valid):
    alone = valid(build(filled(DEFINED, "ab")).extract("b"))
    assert (strings(alone, "OpString"), described(alone)) == ({"s.slang", "b"}, [1, 0, 0, 1])


def test_a_graph_and_a_shader_are_taken_apart(build, valid, rows):
    text = (INPUTS / "graph-entry-point.spvasm").read_text()
    text = text.replace('OpName %i "src"', 'OpEntryPoint GLCompute %f "f" ' + SIZE)
    shader = filled("%void = OpTypeVoid %fn = OpTypeFunction %void {f} {end}", "f")
    module = build(text.replace("OpGraphEntryPointARM", f"{shader} OpGraphEntryPointARM"), "1.6")
    assert not valid(module.extract("f")).instructions.opcode.str.contains("ARM").any()
    graph = valid(module.extract("net"))
    assert (len(graph.functions), rows(graph.resources, "binding")) == (0, [0, 1])


def test_kernels_lose_the_exported_bodies_of_the_others(examples, valid):
    module = examples["opencl/blas.cl.spv"]
    for name in module.entry_points.entry_point:
        alone = valid(module.extract(name))
        assert alone.functions.reachable.all()
        before = module.costs.set_index("entry_point").operations
        assert alone.costs.operations.tolist() == [before[name]]


def test_extracting_undoes_spirv_link(examples, need, valid, tmp_path):
    need("spirv-link")
    for vertex, fragment in LINKED:
        paths = [tmp_path / "vertex.spv", tmp_path / "fragment.spv"]
        for name, path in zip((vertex, fragment), paths, strict=True):
            examples[name].save(path)
        flags = ["--use-highest-version", "-o", "-"]
        linked = valid(spvnb.read(tools.run("spirv-link", [*paths, *flags], b"")))
        for stage, name in ("Vertex", vertex), ("Fragment", fragment):
            alone, original = valid(linked.extract(stage=stage)), examples[name].extract()
            for table, column in ("functions", "num_instructions"), ("variables", "name"):
                assert getattr(alone, table)[column].equals(getattr(original, table)[column])
            assert described(alone) == described(original)


def described(module):
    counts = module.stats.ext_instructions().set_index("instruction")["count"]
    kinds = ["DebugFunction", "DebugLocalVariable", "DebugGlobalVariable", "DebugEntryPoint"]
    return [counts.get(kind, 0) for kind in kinds]


@pytest.mark.filterwarnings("ignore::spvnb.SpirvWarning")
def test_damage_gives_an_answer_or_an_error(three, build):
    chance, answers = random.Random(3), 0
    modules = [three, build(filled(DESCRIBED, "ab")), build(filled(REFLECTED, "ab"))]
    for _ in range(300):
        words = chance.choice(modules).words.copy()
        words[chance.randrange(5, len(words))] = chance.randrange(40)
        try:
            damaged = spvnb.read(words.tobytes())
            for name, stage in damaged.entry_points[["entry_point", "stage"]].dropna().to_numpy():
                answers += len(damaged.extract(name, stage=stage).entry_points)
        except spvnb.SpirvError:
            continue
    assert answers > 100
