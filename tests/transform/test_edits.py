"""Every edit does what it says, leaves its input alone, and passes spirv-val."""

import numpy as np
import pytest
from helpers.templates import glsl  # noqa: F401  # It gives a module, and takes flags.
from vulkan import run_compute

import spvnb

BLOCK = """layout(binding=0) uniform Colors { vec4 a; vec4 b; vec4 c; } colors;
    layout(location=0) uniform mat4 before[2]; layout(location=0) out vec4 o;
    void main() { o = before[1] * colors.c + colors.a.y; }"""


@pytest.fixture(scope="module")
def vertex(examples):
    return examples["glsl/pbr.vert.spv"]


@pytest.fixture(scope="module")
def listing(tool):
    return lambda module: tool("spirv-dis", "-", data=module.to_bytes()).decode()


def test_names(vertex, valid, rows):
    before = vertex.to_bytes()
    edited = vertex.set_name("scene", "café").set_name("Scene", "proj", member="projection")
    edited = edited.set_name("draw", None, member=1).set_name("inUV", None)
    reflection = valid(edited).reflect()
    assert rows(reflection.members.query("offset == 64"), "name path") == [
        ("draw", "_m1"),
        ("café", "proj"),
    ]
    assert rows(reflection.resources.query("kind == 'input' and location == 3"), "name") == [None]
    assert vertex.to_bytes() == before
    assert vertex.set_name("scene", "x").set_name("x", "scene") == vertex


def test_the_first_name_and_decoration_find_their_sections(assembled, valid, listing):
    module = assembled(globals="%50 = OpSpecConstant %uint 1")
    text = listing(valid(module.set_decoration(50, "SpecId", 4).set_name(50, "n")))
    assert 'OpName %n "n"' in text and "OpDecorate %n SpecId 4" in text


def test_a_name_goes_before_module_processed(examples, valid):
    module = examples["teaching/triangle.vert.spv"]
    assert "OpModuleProcessed" in set(module.instructions.opcode)
    assert len(valid(module.set_name("%float", "real")).words) == len(module.words) + 4


def test_decorations_are_added_replaced_and_removed(vertex, valid, rows, listing):
    moved = valid(vertex.set_decoration("uv", "Location", 7))
    assert rows(moved.reflect().resources.query("name == 'uv'"), "location") == [7]
    assert moved.set_decoration("uv", "Location", 3) == vertex
    flat = valid(vertex.set_decoration("uv", "Flat"))
    assert "OpDecorate %uv Flat" in listing(flat)
    assert flat.remove_decoration("uv", "Flat") == vertex
    turned = valid(vertex.set_decoration("scene", "RowMajor", member="view"))
    assert rows(turned.reflect().members.query("path == 'view'"), "majorness") == ["RowMajor"]
    broken = vertex.remove_decoration("Scene", "Offset", member="time")
    assert rows(broken.reflect().resources.query("name == 'scene'"), "size_bytes") == [None]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (("uv", "Sample"), "OpCapability SampleRateShading"),
        (("inUV", "UserSemantic", "TEXCOORD0"), 'OpDecorateString %inUV UserSemantic "TEXCOORD0"'),
        (("scene", "UserTypeGOOGLE", "cbuffer"), 'OpExtension "SPV_GOOGLE_user_type"'),
        (("inUV", "BuiltIn", "DrawIndex"), 'OpExtension "SPV_KHR_shader_draw_parameters"'),
        (("uv", np.uint32(17)), "OpCapability SampleRateShading"),
    ],
)
def test_what_a_decoration_needs_is_declared(vertex, valid, listing, arguments, expected):
    assert expected in listing(valid(vertex.set_decoration(*arguments)))


def test_a_decoration_that_names_an_id(examples, valid, rows):
    module = examples["glsl-opt/particles.comp.spv"]
    buffer, counter = module.reflect().resources.query("kind == 'storage_buffer'").id
    edited = valid(module.set_decoration(buffer, "CounterBuffer", counter))
    assert rows(edited.reflect().resources.dropna(subset="counter_id"), "id counter_id") == [
        (buffer, counter)
    ]


def test_one_target_leaves_a_group_and_keeps_the_rest(assembled, valid, rows):
    module = assembled(
        annotations="""OpDecorate %g DescriptorSet 2\nOpDecorate %g Binding 5\nOpDecorate %B Block
            OpDecorate %h Offset 0\nOpDecorate %h RelaxedPrecision
            %g = OpDecorationGroup\n%h = OpDecorationGroup
            OpGroupDecorate %g %50 %51\nOpGroupMemberDecorate %h %B 0""",
        globals="""%B = OpTypeStruct %vec4\n%p = OpTypePointer Uniform %B
            %50 = OpVariable %p Uniform\n%51 = OpVariable %p Uniform""",
    )
    edited = valid(module.rebind(50, binding=1).set_decoration(50, "Offset", 16, member=0))
    assert rows(edited.reflect().resources, "set binding size_bytes") == [(2, 1, 32), (2, 5, 32)]


def test_rebind(vertex, valid, rows):
    edited = valid(vertex.rebind((0, 0), set=3, binding=9), "--target-env", "vulkan1.0")
    assert rows(edited.reflect().resources.dropna(subset="set"), "name set binding") == [
        ("scene", 3, 9)
    ]


def test_specialization_defaults_are_those_that_spirv_opt_sets(glsl, tool, valid):
    module = glsl("""#extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(constant_id=0) const int16_t S = 1s; layout(constant_id=1) const double D = 1;
        layout(constant_id=2) const bool B = false; layout(constant_id=3) const float F = 1;
        layout(constant_id=4) const int64_t L = 1; void main() {}""")
    edited = valid(module.set_spec_defaults({"S": -2, 1: 0.1, "B": True, "F": 0.1, "L": -5}))
    option = "--set-spec-const-default-value=0:-2 1:0.1 2:true 3:0.1 4:-5"
    assert edited == spvnb.read(tool("spirv-opt", option, "-", "-o", "-", data=module.to_bytes()))


def test_a_driver_sees_a_new_default_and_a_new_binding(glsl):
    module = glsl("""layout(constant_id=0) const int N = 1; layout(binding=0) buffer B { int n; };
        void main() { n = N; }""")
    edited = module.set_spec_defaults({"N": 42}).rebind("B", binding=3)
    assert run_compute(edited, {3: np.zeros(1, np.int32)})[3].tolist() == [42]


def test_reserve_ids(vertex, valid):
    edited = valid(vertex.reserve_ids(10))
    assert edited.bound == vertex.bound + 10
    assert np.array_equal(edited.words[4:], vertex.words[4:])


@pytest.mark.parametrize("flags", [(), ("-gVS",)])
def test_flatten_gives_the_array_that_spirv_cross_then_reads(glsl, tool, valid, rows, flags):
    module = glsl(BLOCK, "frag", "-G", *flags)
    flat = valid(module.flatten_block("colors"), "--target-env", "opengl4.5")
    assert rows(
        flat.reflect().resources.query("name == 'Colors'"), "kind type location binding"
    ) == [("plain_uniform", "array<vec4<f32>, 3>", 8, None)]
    if not flags:
        source = tool("spirv-cross", "-", data=flat.to_bytes()).decode()
        assert "uniform vec4 Colors[3];" in source
        assert "Colors[2]" in source and "Colors[0].y" in source


def test_flatten_rebuilds_a_block_that_is_read_whole(assembled, valid, rows):
    module = assembled(
        annotations="""OpDecorate %B Block\nOpMemberDecorate %B 0 Offset 0
            OpMemberDecorate %B 1 Offset 4\nOpDecorate %50 Binding 0""",
        globals="""%B = OpTypeStruct %float %float\n%p = OpTypePointer Uniform %B
            %local = OpTypePointer Function %B\n%50 = OpVariable %p Uniform""",
        body="""%t = OpVariable %local Function\n%x = OpLoad %B %50
            %y = OpCompositeExtract %float %x 1\n%alias = OpCopyObject %p %50
            OpCopyMemory %t %alias""",
    )
    flat = valid(valid(module).flatten_block(50, location=4))
    assert rows(flat.reflect().resources, "kind location used") == [("plain_uniform", 4, True)]


@pytest.mark.parametrize(
    ("declaration", "reason"),
    [
        ("uniform B { vec4 a; float b; } u", "member 'b' is f32, but 'a' is vec4<f32>"),
        ("uniform B { vec4 a[2]; } u", "member 'a' is array<vec4<f32>, 2>, not a scalar"),
        ("uniform B { vec4 a; } u[2]", "it is an array of blocks"),
        ("buffer B { vec4 a; } u", "it is of kind storage_buffer"),
    ],
)
def test_other_blocks_are_refused_with_the_reason(glsl, declaration, reason):
    with pytest.raises(spvnb.SpirvError, match=f"cannot flatten u: {reason}"):
        glsl(f"layout(binding=0) {declaration}; void main() {{}}").flatten_block("u")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda m: m.set_name(9999, "x"), "nothing defines the id 9999"),
        (lambda m: m.set_name("uv", "a\0b"), "no NUL"),
        (lambda m: m.set_name("uv", "x", member=0), "'uv' is not a struct"),
        (lambda m: m.set_name("Scene", "x", member="veiw"), "did you mean 'view'"),
        (lambda m: m.set_name("Scene", "x", member=8), "it has 8, numbered from 0"),
        (lambda m: m.set_decoration("uv", "Locaton", 1), "did you mean 'Location'"),
        (lambda m: m.set_decoration("uv", "Location"), "takes Location, but was given 0 values"),
        (lambda m: m.set_decoration("uv", "Location", -1), "must be a whole number"),
        (lambda m: m.remove_decoration("uv", "Flat"), "has no Flat decoration"),
        (lambda m: m.rebind("draw", binding=1), "push_constant, which has no binding"),
        (lambda m: m.rebind("scene"), "give the new set"),
        (lambda m: m.reserve_ids(1 << 22), "past its limit"),
    ],
)
def test_mistakes_are_explained(vertex, edit, message):
    with pytest.raises(spvnb.SpirvError, match=message):
        edit(vertex)
