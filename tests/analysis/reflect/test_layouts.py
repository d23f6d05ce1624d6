"""Sizes, offsets and strides, worked out by hand from the layout rules."""

import pytest
from helpers.inputs import awkward

import spvnb

BOUND = "OpDecorate %v DescriptorSet 0\nOpDecorate %v Binding 0\nOpDecorate %B Block\n"
VARIABLE = "\n%ptr = OpTypePointer Uniform %B\n%v = OpVariable %ptr Uniform"


def test_a_struct_ends_with_its_greatest_offset_not_its_last_member(assembled, valid, rows):
    offsets = "OpMemberDecorate %B 0 Offset 4\nOpMemberDecorate %B 1 Offset 0"
    module = assembled(
        annotations=BOUND + offsets, globals="%B = OpTypeStruct %float %float" + VARIABLE
    )
    reflection = valid(module).reflect()
    assert rows(reflection.resources, "size_bytes padding_bytes") == [(8, 0)]
    assert rows(reflection.members, "path offset padding_bytes") == [("_m0", 4, 0), ("_m1", 0, 0)]


def test_a_runtime_array_has_a_stride_and_no_size(glsl, rows):
    reflection = glsl("layout(binding=0) buffer B { uint n; vec4 v[]; }; void main() {}").reflect()
    assert rows(reflection.resources, "name size_bytes runtime_stride") == [("B", 16, 16)]
    assert rows(reflection.members, "size_bytes padding_bytes array_length array_stride") == [
        (4, 12, None, None),
        (0, 0, None, 16),
    ]


def test_arrays_of_arrays_keep_their_source_order(glsl, rows):
    reflection = glsl("""struct S { float x, y; };
        layout(binding=0, std140) uniform B { S a[2][3]; S b; } u; void main() {}""").reflect()
    assert rows(reflection.resources, "size_bytes padding_bytes") == [(104, 48)]
    assert rows(reflection.members, "path depth offset size_bytes padding_bytes") == [
        ("a", 0, 0, 96, 0),
        ("a[][].x", 1, 0, 4, 0),
        ("a[][].y", 1, 4, 4, 8),
        ("b", 0, 96, 8, 0),
        ("b.x", 1, 96, 4, 0),
        ("b.y", 1, 100, 4, 0),
    ]
    first = rows(reflection.members, "type array_shape array_strides array_length array_stride")[0]
    assert first == ("array<array<S, 3>, 2>", "[2][3]", "48, 16", 2, 48)


@pytest.mark.parametrize(("offset", "size"), [(0, 4), (32, 36)])
def test_a_push_range_starts_at_the_smallest_offset(glsl, rows, offset, size):
    source = (
        f"layout(push_constant) uniform P {{ layout(offset={offset}) int n; }}; void main() {{}}"
    )
    module = glsl(source)
    assert rows(module.reflect().resources, "kind size_bytes") == [("push_constant", size)]
    assert rows(spvnb.pipeline(module).push_constants, "offset size_bytes") == [(offset, 4)]


@pytest.mark.parametrize(("given", "length"), [(None, 9), ({"N": 10}, 21), ({7: 0}, 1)])
def test_lengths_are_folded_from_specialization_constants(glsl, rows, given, length):
    module = glsl("""layout(constant_id=7) const int N = 4;
        layout(binding=0) buffer B { float fixed_[2]; float a[N * 2 + 1]; };
        layout(binding=1) uniform sampler2D maps[N * 2 + 1]; void main() {}""")
    reflection = module.reflect(specialize=given)
    assert rows(reflection.members, "array_length specializable") == [(2, False), (length, True)]
    assert rows(reflection.resources, "size_bytes array_length specializable") == [
        (8 + 4 * length, None, True),
        (None, length, True),
    ]
    assert rows(reflection.spec_constants, "spec_id name default value") == [
        (7, "N", 4, length // 2)
    ]


@pytest.mark.parametrize(
    ("major", "name", "size"), [("row", "RowMajor", 48), ("column", "ColMajor", 64)]
)
def test_a_matrix_spans_its_columns_or_its_rows(glsl, rows, major, name, size):
    source = f"layout(binding=0, {major}_major) uniform B {{ mat4x3 m; }}; void main() {{}}"
    members = glsl(source).reflect().members
    assert rows(members, "size_bytes matrix_stride majorness") == [(size, 16, name)]


def test_a_buffer_reference_is_eight_bytes_and_a_repeat_is_not_a_cycle(glsl, rows):
    reflection = glsl("""#extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Node;
        layout(buffer_reference) buffer Node { Node next; int value; };
        struct Pair { Node a; Node b; };
        layout(binding=0) buffer B { Node head; Pair p; Pair q; };
        void main() { head.next.value = 1; }""").reflect()
    assert rows(reflection.members, "path offset size_bytes") == [
        ("head", 0, 8),
        *[("p", 8, 16), ("p.a", 8, 8), ("p.b", 16, 8)],
        *[("q", 24, 16), ("q.a", 24, 8), ("q.b", 32, 8)],
    ]


def test_a_bound_struct_may_point_to_itself(assembled, valid, rows):
    module = assembled(
        version="1.5",
        capabilities="OpCapability PhysicalStorageBufferAddresses",
        memory="PhysicalStorageBuffer64 GLSL450",
        annotations=BOUND + "OpMemberDecorate %B 0 Offset 0",
        globals="""OpTypeForwardPointer %next PhysicalStorageBuffer
            %B = OpTypeStruct %next
            %next = OpTypePointer PhysicalStorageBuffer %B"""
        + VARIABLE,
    )
    assert rows(valid(module).reflect().members, "path size_bytes") == [("_m0", 8)]


def test_decorations_of_groups_count_as_direct_ones(assembled, valid, rows):
    module = assembled(
        annotations="""OpDecorate %g DescriptorSet 2\nOpDecorate %g Binding 5
            OpDecorate %h Offset 16\nOpDecorate %B Block
            %g = OpDecorationGroup\n%h = OpDecorationGroup
            OpGroupDecorate %g %v\nOpGroupMemberDecorate %h %B 0""",
        globals="%B = OpTypeStruct %vec4" + VARIABLE,
    )
    assert rows(valid(module).reflect().resources, "set binding size_bytes") == [(2, 5, 32)]


def test_what_is_not_decorated_is_null(assembled, rows):
    reflection = assembled(globals="%B = OpTypeStruct %float" + VARIABLE).reflect()
    assert rows(reflection.resources, "name set binding size_bytes read_bytes") == [(None,) * 5]
    assert rows(reflection.members, "offset size_bytes used") == [(None, 4, False)]


def test_members_of_an_interface_block_take_consecutive_locations(glsl, rows):
    source = """layout(location=2) out V {
            mat3 m; dvec4 d; layout(location=9) vec2 a[2]; float f; } v;
        void main() {}"""
    members = glsl(source, "vert").reflect().members.query("kind == 'output'")
    assert rows(members, "path location") == [("m", 2), ("d", 5), ("a", 9), ("f", 11)]


def chain(levels, parts):
    lines = [f"%s{n + 1} = OpTypeStruct" + f" %s{n}" * parts for n in range(levels)]
    return "\n".join(["%s0 = OpTypeStruct %float", *lines, f"%B = OpTypeStruct %s{levels}"])


def test_deep_and_widely_shared_types_are_refused_at_once(assembled):
    assert len(assembled(globals=chain(253, 1) + VARIABLE).reflect().members) == 255
    with pytest.raises(spvnb.SpirvError, match=r"word \d+: .* nested over 255 deep"):
        assembled(globals=chain(3000, 1) + VARIABLE).reflect()
    with pytest.raises(spvnb.SpirvError, match="over 1,000,000 members"):
        assembled(globals=chain(200, 2) + VARIABLE).reflect()
    assert assembled(globals=chain(200, 2)).reflect().resources.empty


def test_a_struct_that_holds_itself_is_refused(assembled):
    with pytest.raises(spvnb.SpirvError, match="used before it is declared"):
        assembled(globals="%B = OpTypeStruct %B" + VARIABLE).reflect()


def test_the_data_of_a_ray_has_the_scalar_layout(valid, rows):
    module = valid(awkward("ray-payload"))
    assert rows(module.resources, "kind size_bytes") == [("ray_payload", 20), ("hit_attribute", 8)]
    assert rows(module.members, "path offset") == [("c", 0), ("t", 12), ("n", 16)]


@pytest.mark.parametrize(
    ("packing", "offsets", "size"),
    [("", [0, 16, 32], 48), ("OpDecorate %S CPacked", [0, 1, 17], 21)],
)
def test_a_struct_argument_is_laid_out_as_in_opencl_c(valid, rows, packing, offsets, size):
    module = awkward(
        "aligned-local",
        ("OpDecorate %b", f"OpDecorate %s FuncParamAttr ByVal | {packing} | OpDecorate %b"),
        (
            "%fn = OpTypeFunction %void",
            "%S = OpTypeStruct %c %v3 %u | %pS = OpTypePointer Function %S"
            " | %pu = OpTypePointer Function %u | %two = OpConstant %u 2"
            " | %fn = OpTypeFunction %void %pS",
        ),
        (
            "%l = OpLabel",
            "%s = OpFunctionParameter %pS | %l = OpLabel | %p = OpAccessChain %pu %s %two"
            " | %n = OpLoad %u %p",
        ),
    )
    assert rows(valid(module).members, "offset") == offsets
    assert rows(module.members, "size_bytes used") == [(1, False), (16, False), (4, True)]
    assert rows(module.resources.query("kind == 'kernel_argument'"), "size_bytes") == [size]


@pytest.mark.parametrize(
    "alignment", ["OpDecorate %b Alignment 16", "OpDecorateId %b AlignmentId %n16"]
)
def test_shared_memory_keeps_a_declared_alignment(rows, alignment):
    module = awkward("aligned-local", ("OpDecorate %b Alignment 16", alignment))
    assert rows(module.entry_points, "shared_bytes") == [32]


def test_a_struct_goes_on_in_its_continuation(assembled, rows):
    module = assembled(
        annotations=BOUND + "OpMemberDecorate %B 0 Offset 0\nOpMemberDecorate %B 1 Offset 16",
        globals="%B = OpTypeStruct %float\nOpTypeStructContinuedINTEL %vec4" + VARIABLE,
    )
    assert rows(module.members, "offset size_bytes") == [(0, 4), (16, 16)]
