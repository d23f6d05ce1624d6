"""Which bytes, members and images an entry point uses: through calls, copies, loads and casts."""

import itertools

import numpy as np
import pytest
from helpers.inputs import awkward
from hypothesis import given
from hypothesis import strategies as st

RANGE = "offset size_bytes read written"
LOAD = "%x = OpLoad %u %p"


@pytest.mark.parametrize(
    ("name", "ranges", "used"),
    [
        ("callee-indexes", [(0, 32, True, False)], [True]),
        ("pointer-argument", [(4, 4, True, False)], [False, True, False]),
        ("copied-pointer", [(8, 4, True, False)], [False, False, True]),
        ("copy-logical", [(4, 4, True, False)], [False, True, False]),
        ("byte-address", [(24, 4, True, False)], [True]),
    ],
)
def test_a_use_is_of_the_part_that_is_selected_in_the_end(valid, rows, name, ranges, used):
    reflection = valid(awkward(name)).reflect()
    assert rows(reflection.active_ranges, RANGE) == ranges
    assert rows(reflection.members, "used") == used


@pytest.mark.parametrize(
    ("code", "ranges"),
    [
        ("OpStore %p %u0 | %x = OpUndef %u", [(4, 4, False, True)]),
        ("%x = OpAtomicIAdd %u %p %u1 %u0 %u1", [(4, 4, True, True)]),
        ("%x = OpFunctionCall %u %g %a", []),
        ("%y = OpLoad %B %a | %x = OpCompositeExtract %u %y 2", [(8, 4, True, False)]),
        (
            "%q = OpAccessChain %pu %a %u2 | %c = OpIEqual %bool %u0 %u1"
            " | %s = OpSelect %pu %c %p %q | %x = OpLoad %u %s",
            [(4, 4, True, False), (8, 4, True, False)],
        ),
        ("%c = OpBitcast %pu %a | %x = OpLoad %u %c", [(0, 12, True, False)]),
    ],
)
def test_what_a_callee_does_to_its_argument(rows, code, ranges):
    module = awkward(
        "pointer-argument", (LOAD, code), ("%f = OpTypeFloat 32", "%bool = OpTypeBool")
    )
    assert rows(module.reflect().active_ranges, RANGE) == ranges


def test_each_entry_point_has_only_what_it_passes(rows):
    module = awkward(
        "pointer-argument",
        ("OpExecutionMode", 'OpEntryPoint GLCompute %other "other" %c | OpExecutionMode'),
        ("%gt =", "%c = OpVariable %pB StorageBuffer | %gt ="),
        (
            "%g = OpFunction",
            "%other = OpFunction %void None %fn | %m = OpLabel | %s = OpFunctionCall %u %g %c"
            " | OpReturn | OpFunctionEnd | %g = OpFunction",
        ),
    )
    assert rows(module.resources, "entry_point used read_bytes") == [
        *[("main", True, 4), ("main", False, 0)],
        *[("other", False, 0), ("other", True, 4)],
    ]


def test_modf_only_writes_its_member(assembled, valid, rows):
    module = assembled(
        capabilities='%glsl = OpExtInstImport "GLSL.std.450"',
        annotations="OpDecorate %B Block\nOpMemberDecorate %B 0 Offset 0"
        "\nOpMemberDecorate %B 1 Offset 4",
        globals="""%B = OpTypeStruct %float %float\n%pB = OpTypePointer StorageBuffer %B
            %pf = OpTypePointer StorageBuffer %float\n%v = OpVariable %pB StorageBuffer
            %half = OpConstant %float 0.5""",
        body="%p = OpAccessChain %pf %v %c1\n%x = OpExtInst %float %glsl Modf %half %p",
    )
    assert rows(valid(module).active_ranges, RANGE) == [(4, 4, False, True)]
    assert rows(module.members, "read written") == [(False, False), (False, True)]


@pytest.mark.parametrize(
    ("code", "paths"),
    [
        ("%x = OpCompositeExtract %u %c 1 | %y = OpCompositeExtract %u %w 2", ["_m1", "_m2"]),
        ("%x = OpCompositeExtract %u %c 1 | %y = OpCompositeInsert %L %x %c 0", [""]),
        (" | ".join(f"%x{n} = OpCompositeExtract %u %c {n}" for n in range(3)), [""]),
    ],
)
def test_a_loaded_block_is_whole_unless_only_some_parts_are_taken(rows, code, paths):
    module = awkward("copy-logical", ("%x = OpCompositeExtract %u %c 1", code))
    assert rows(module.active_ranges, "path") == paths


def test_the_length_of_an_array_uses_that_member_alone(assembled, valid, rows):
    module = assembled(
        annotations="""OpDecorate %B Block\nOpDecorate %A ArrayStride 4
            OpMemberDecorate %B 0 Offset 0\nOpMemberDecorate %B 1 Offset 4""",
        globals="""%A = OpTypeRuntimeArray %uint\n%B = OpTypeStruct %uint %A
            %pB = OpTypePointer StorageBuffer %B\n%v = OpVariable %pB StorageBuffer""",
        body="%n = OpArrayLength %uint %v 1",
    )
    assert rows(valid(module).members, "used read") == [(False, False), (True, False)]
    assert module.active_ranges.empty


def test_paths_that_double_at_every_call_stay_bounded(assembled, rows):
    """Each of 40 functions hands both elements of its array to the next."""
    types, functions = ["%t0 = OpTypeInt 16 0\n%p0 = OpTypePointer StorageBuffer %t0"], []
    for n in range(1, 41):
        types.append(
            f"%t{n} = OpTypeArray %t{n - 1} %c2\n%p{n} = OpTypePointer StorageBuffer %t{n}"
        )
    for n in range(41):
        types.append(f"%ft{n} = OpTypeFunction %void %p{n}")
        calls = "\n".join(
            f"%e{n}_{i} = OpAccessChain %p{n - 1} %a{n} %c{i}"
            f"\n%r{n}_{i} = OpFunctionCall %void %f{n - 1} %e{n}_{i}"
            for i in (0, 1)
        )
        functions.append(
            f"%f{n} = OpFunction %void None %ft{n}\n%a{n} = OpFunctionParameter %p{n}"
            f"\n%l{n} = OpLabel\n"
            f"{calls if n else '%x = OpLoad %t0 %a0'}\nOpReturn\nOpFunctionEnd"
        )
    module = assembled(
        globals="\n".join(types) + "\n%B = OpTypeStruct %t40\n%pB = OpTypePointer StorageBuffer %B"
        "\n%v = OpVariable %pB StorageBuffer",
        body="%all = OpAccessChain %p40 %v %c0\n%r = OpFunctionCall %void %f40 %all",
        functions="\n".join(functions),
    )
    assert rows(module.active_ranges, "path read") == [("", True)]


INDEX = st.sampled_from([0, 1, 2, None])


@given(
    st.lists(st.tuples(INDEX, st.integers(0, 1), INDEX, st.integers(0, 3)), min_size=1, max_size=6)
)
def test_read_bytes_are_those_that_marking_each_byte_gives(assembled, rows, reads):
    """The block is `struct { uint n; uint a[3]; } s[3]`, and a read stops after so many indices."""
    body, marked = [], np.zeros(3 * 32, bool)
    for number, (outer, member, inner, length) in enumerate(reads):
        path = [outer, member, *[inner] * member][:length]
        held = ["SA", "S", ["uint", "A"][member], "uint"][len(path)]
        names = " ".join("%any" if index is None else f"%c{index}" for index in path)
        body.append(f"%p{number} = OpAccessChain %p{held} %v %c0 {names}")
        body.append(f"%x{number} = OpLoad %{held} %p{number}")
        for leaf in itertools.product(range(3), range(2), range(3)):
            if all(index in (None, own) for index, own in zip(path, leaf, strict=False)):
                start = 32 * leaf[0] + leaf[1] * (4 + 8 * leaf[2])
                marked[start : start + 4] = True
    module = assembled(
        annotations="""OpDecorate %B Block\nOpMemberDecorate %B 0 Offset 0
            OpDecorate %A ArrayStride 8\nOpDecorate %SA ArrayStride 32
            OpMemberDecorate %S 0 Offset 0\nOpMemberDecorate %S 1 Offset 4""",
        globals="""%c3 = OpConstant %uint 3\n%any = OpUndef %uint\n%A = OpTypeArray %uint %c3
            %S = OpTypeStruct %uint %A\n%SA = OpTypeArray %S %c3\n%B = OpTypeStruct %SA\n"""
        + "\n".join(f"%p{x} = OpTypePointer StorageBuffer %{x}" for x in "uint A S SA B".split())
        + "\n%v = OpVariable %pB StorageBuffer",
        body="\n".join(body),
    )
    assert rows(module.resources, "read_bytes") == [marked.sum()]


@pytest.mark.parametrize(
    ("name", "block", "members"),
    [
        ("reference-members", "Item", [("idle", 0, 4, False), ("live", 16, 4, True)]),
        ("reference-by-cast", "Rec", [("w", 0, 4, True), ("v", 16, 16, False)]),
    ],
)
def test_what_is_behind_a_buffer_reference(valid, rows, name, block, members):
    reflection = valid(awkward(name)).reflect()
    assert rows(reflection.references, "path offset size_bytes used") == members
    assert set(reflection.references["name"]) == {block}
    assert block not in {*reflection.resources["name"], *reflection.members["name"]}
    dtype = reflection.dtype(block)
    assert [(field, dtype.fields[field][1]) for field in dtype.names] == [x[:2] for x in members]


def test_a_list_of_references_and_a_reference_to_a_scalar(rows):
    module = awkward(
        "reference-members",
        (
            "%Item = OpTypeStruct %u %u",
            "OpTypeForwardPointer %pI PhysicalStorageBuffer | %Item = OpTypeStruct %u %pI",
        ),
        (
            "%PC = OpTypeStruct %pI",
            "%ppB = OpTypePointer PhysicalStorageBuffer %pI | %PC = OpTypeStruct %pI %pu",
        ),
        (
            "%q = OpAccessChain %pu %e %u1",
            "%n = OpAccessChain %ppB %e %u1 | %next = OpLoad %pI %n Aligned 8"
            " | %q = OpAccessChain %pu %next %u0",
        ),
        ("%x = OpLoad %u %q", "OpStore %q %u1"),
    )
    assert rows(module.references, "path type read written reference_stride") == [
        ("idle", "u32", False, True, 32),
        ("live", "ptr<PhysicalStorageBuffer, Item>", True, False, 32),
        (None, "u32", False, False, None),
    ]


def test_a_payload_that_is_named_by_its_location_is_used(rows):
    module = awkward("payload-by-location")
    assert rows(module.resources.query("name == 'colour'"), "used read written") == [(True,) * 3]


def test_what_is_really_done_to_images(glsl, rows):
    module = glsl("""layout(binding=0, r32i) uniform iimage2D source, target, measured, counted;
        layout(binding=1) uniform sampler2D sampled, fetched, sized;
        int get(sampler2D s) { return int(texelFetch(s, ivec2(0), 0).x); }
        void main() {
            imageStore(target, imageSize(measured), imageLoad(source, textureSize(sized, 0)));
            imageAtomicAdd(counted, ivec2(textureLod(sampled, vec2(0), 0)), get(fetched));
        }""")
    assert {name: row for name, *row in rows(module.resources, "name read written atomic")} == {
        "source": [True, False, False],
        "target": [False, True, False],
        "counted": [True, True, True],
        **{name: [False] * 3 for name in ("measured", "sized")},
        **{name: [True, False, False] for name in ("sampled", "fetched")},
    }
    assert module.resources["used"].all()


def test_samplers_meet_images_call_by_call(glsl, rows):
    module = glsl(
        """layout(set=1, binding=0) uniform texture2D albedo, normals, shadows[2], idle;
        layout(set=0, binding=1) uniform sampler linear, nearest;
        layout(set=0, binding=2) uniform samplerShadow compare;
        layout(location=0) out vec4 o;
        vec4 inner(texture2D t, sampler s) { return texture(sampler2D(t, s), vec2(0)); }
        vec4 outer(texture2D t) { return inner(t, nearest); }
        vec4 never() { return inner(idle, linear); }
        void main() {
            o = inner(albedo, linear) + outer(normals) + inner(albedo, linear);
            o *= texture(sampler2DShadow(shadows[1], compare), vec3(0));
        }""",
        *("frag", "--keep-uncalled"),
    )
    columns = "image_name sampler_name image_set sampler_binding depth_compare"
    assert sorted(rows(module.sampler_pairs, columns)) == [
        ("albedo", "linear", 1, 1, False),
        ("normals", "nearest", 1, 1, False),
        ("shadows", "compare", 1, 2, True),
    ]
    assert module.sampler_pairs.equals(module.reflect().sampler_pairs)


def test_one_sampler_meets_two_images(rows):
    module = awkward("weight-image")
    assert rows(module.sampler_pairs, "image_name sampler_name") == [("t", "s"), ("w", "s")]
    assert rows(module.resources.dropna(subset="set"), "descriptor_type read") == [
        ("SAMPLED_IMAGE", True),
        ("SAMPLER", True),
        ("SAMPLE_WEIGHT_IMAGE_QCOM", True),
    ]
    matching = awkward("weight-image", ("WeightTextureQCOM", "BlockMatchTextureQCOM"))
    assert rows(matching.resources, "descriptor_type")[-1] == "BLOCK_MATCH_IMAGE_QCOM"
