"""Kinds of resource, entry points, and what counts as used."""

import pytest
from helpers.inputs import awkward

import spvnb

TWO_ENTRIES = {
    "entries": """OpEntryPoint Vertex %main "main" %in\nOpEntryPoint Fragment %other "main"
        OpExecutionMode %other OriginUpperLeft""",
    "annotations": """OpName %a "a"\nOpName %b "b"\nOpName %in "in"\nOpDecorate %in Location 0
        OpDecorate %a DescriptorSet 0\nOpDecorate %a Binding 1
        OpDecorate %b DescriptorSet 0\nOpDecorate %b Binding 1""",
    "globals": """%S = OpTypeSampler\n%p = OpTypePointer UniformConstant %S
        %a = OpVariable %p UniformConstant\n%b = OpVariable %p UniformConstant
        %pi = OpTypePointer Input %float\n%in = OpVariable %pi Input""",
    "body": "%x = OpLoad %S %a",
    "functions": """%other = OpFunction %void None %fn\n%l = OpLabel\n%y = OpLoad %S %b
        OpReturn\nOpFunctionEnd""",
}


def test_entry_points_of_one_name_and_variables_on_one_binding(assembled, valid, rows):
    module = valid(assembled(**TWO_ENTRIES))
    assert rows(module.reflect("main").resources, "stage name used shares_binding") == [
        ("Vertex", "in", False, False),
        ("Vertex", "a", True, True),
        ("Vertex", "b", False, True),
        ("Fragment", "a", False, True),
        ("Fragment", "b", True, True),
    ]
    assert rows(module.reflect(stage="Fragment").entry_points, "modes") == ["OriginUpperLeft"]
    with pytest.raises(spvnb.SpirvError, match=r"no entry point 'mian'; it has 'main' \(Vertex\)"):
        module.reflect("mian")


@pytest.mark.parametrize(
    ("mode", "built_in", "expected"),
    [
        ("OpExecutionMode %main LocalSize 4 5 6", False, (4, 5, 6, "LocalSize", False)),
        ("OpExecutionModeId %main LocalSizeId %n %c2 %c1", False, (8, 2, 1, "LocalSizeId", True)),
        ("OpExecutionMode %main LocalSize 4 5 6", True, (1, 8, 2, "WorkgroupSize", True)),
    ],
)
def test_workgroup_size(assembled, valid, rows, mode, built_in, expected):
    module = assembled(
        entries=f'OpEntryPoint GLCompute %main "main"\n{mode}',
        annotations="OpDecorate %n SpecId 3\n" + "OpDecorate %w BuiltIn WorkgroupSize" * built_in,
        globals="""%n = OpSpecConstant %uint 7\n%uvec3 = OpTypeVector %uint 3
            %w = OpSpecConstantComposite %uvec3 %c1 %n %c2""",
    )
    columns = "workgroup_x workgroup_y workgroup_z workgroup_source workgroup_specializable"
    assert rows(valid(module).reflect(specialize={3: 8}).entry_points, columns) == [expected]


def test_shared_memory_counts_used_variables_with_alignment(glsl, rows):
    reflection = glsl("""shared bool flag; shared vec3 points[4]; shared float idle[100];
        void main() { flag = true; points[0] = vec3(1); }""").reflect()
    assert rows(reflection.entry_points, "shared_bytes") == [16 + 64]
    assert rows(reflection.resources, "kind size_bytes") == [("shared", n) for n in (4, 64, 400)]


def test_a_call_an_atomic_and_a_texel_pointer_are_uses(glsl, rows):
    module = glsl(
        """layout(binding=0) uniform sampler2D passed;
        layout(binding=1) buffer Counter { uint other; uint n; } counter;
        layout(binding=2, r32ui) uniform uimage2D texels;
        layout(binding=3) uniform sampler2D unreached;
        layout(binding=4) uniform sampler2D onlyDebug;
        void ignore(sampler2D s) {}
        void never() { textureLod(unreached, vec2(0), 0); }
        void main() {
            ignore(passed); atomicAdd(counter.n, 1); imageAtomicAdd(texels, ivec2(0), 1); }
        """,
        *("comp", "--keep-uncalled", "-gVS"),
    )
    reflection = module.reflect()
    used = reflection.resources.sort_values("binding")
    assert rows(used, "used") == [True, True, True, False, False]
    assert rows(reflection.members, "path used") == [("other", False), ("n", True)]
    assert rows(reflection.active_ranges, "path read written") == [("n", True, True)]


@pytest.mark.parametrize(("target", "storage"), [("1.0", "Uniform"), ("1.1", "StorageBuffer")])
def test_both_spellings_of_a_storage_buffer(glsl, rows, target, storage):
    source = "layout(binding=0) readonly buffer B { int n; }; void main() {}"
    resources = glsl(source, "comp", "--target-env", f"vulkan{target}").reflect().resources
    assert rows(resources, "kind descriptor_type storage_class access") == [
        ("storage_buffer", "STORAGE_BUFFER", storage, "read_only")
    ]


def test_descriptor_types_of_images(glsl, rows):
    source = """#extension GL_EXT_nonuniform_qualifier : require
        layout(binding=0) uniform samplerBuffer a;
        layout(binding=1) uniform textureBuffer b;
        layout(binding=2, r32f) writeonly uniform imageBuffer c;
        layout(binding=3, input_attachment_index=2) uniform subpassInput d;
        layout(binding=4) uniform texture2D e[];
        layout(binding=5) uniform sampler s;
        layout(location=0) flat in int i;
        void main() { texture(sampler2D(e[i], s), vec2(0)); }"""
    found = glsl(source, "frag").reflect().resources.dropna(subset="set").sort_values("binding")
    assert rows(found, "kind descriptor_type access image_format input_attachment_index") == [
        ("sampled_image", "UNIFORM_TEXEL_BUFFER", "read_only", None, None),
        ("image", "UNIFORM_TEXEL_BUFFER", "read_only", None, None),
        ("storage_image", "STORAGE_TEXEL_BUFFER", "write_only", "R32f", None),
        ("subpass_input", "INPUT_ATTACHMENT", "read_only", None, 2),
        ("image", "SAMPLED_IMAGE", "read_only", None, None),
        ("sampler", "SAMPLER", None, None, None),
    ]
    assert rows(found.query("runtime_array"), "name array_length") == [("e", None)]


def test_resources_of_opengl(glsl, rows):
    source = """layout(binding=0) uniform atomic_uint hits; layout(location=3) uniform vec4 tint;
        void main() { atomicCounterIncrement(hits); }"""
    resources = glsl(source, "comp", "-G").reflect().resources
    assert rows(resources, "kind binding location used") == [
        ("atomic_counter", 0, None, True),
        ("plain_uniform", None, 3, False),
    ]


@pytest.mark.parametrize("flags", [(), ("-fhlsl_functionality1",)])
def test_an_append_buffer_is_linked_to_its_counter(glsl, rows, flags):
    source = """AppendStructuredBuffer<float4> found;
        float4 main(float2 uv : TEXCOORD3) : SV_Target { found.Append(1); return uv.x; }"""
    module = glsl(source, "frag", "-D", "-e", "main", "--auto-map-bindings", *flags)
    if flags:  # so that only the decoration can link them
        module = module.set_name(module.reflect().resources.id.iloc[-1], "anything")
    resources = module.reflect().resources
    buffer, counter = rows(resources.query("kind == 'storage_buffer'"), "id counter_id")
    assert (buffer[1], counter[1]) == (counter[0], None)
    assert rows(resources.query("kind == 'input'"), "semantic") == ["TEXCOORD3" if flags else None]


def test_untyped_variables_and_heaps(assembled, rows):
    reflection = assembled(
        version="1.6",
        capabilities="OpCapability UntypedPointersKHR\nOpCapability DescriptorHeapEXT",
        annotations="""OpName %B "B"\nOpDecorate %B Block\nOpMemberDecorate %B 0 Offset 0
            OpMemberDecorate %B 1 Offset 16\nOpDecorate %v DescriptorSet 0\nOpDecorate %v Binding 1
            OpDecorate %heap BuiltIn ResourceHeapEXT""",
        globals="""%B = OpTypeStruct %float %vec4\n%p = OpTypeUntypedPointerKHR StorageBuffer
            %v = OpUntypedVariableKHR %p StorageBuffer %B
            %q = OpTypeUntypedPointerKHR UniformConstant
            %heap = OpUntypedVariableKHR %q UniformConstant""",
        body="%m = OpUntypedAccessChainKHR %p %B %v %c1\n%x = OpLoad %vec4 %m",
    ).reflect()
    assert rows(reflection.resources, "kind type set binding size_bytes read_bytes") == [
        ("storage_buffer", "B", 0, 1, 32, 16),
        ("heap", None, None, None, None, None),
    ]
    assert rows(reflection.members, "used") == [False, True]


def test_the_bytes_that_are_read(glsl, rows):
    reflection = glsl("""struct Light { vec3 pos; float range; vec4 color; };
        layout(binding=0) uniform U {
            vec4 eye; Light lights[4]; layout(row_major) mat4 m; float w[3]; vec4 idle; } u;
        layout(binding=1) buffer O { vec4 o[]; };
        void main() {
            uint i = gl_LocalInvocationIndex;
            o[i] = u.eye.y * u.lights[i].pos.xyzz + u.lights[2].color + u.m[1] * u.w[i];
        }""").reflect()
    assert rows(reflection.active_ranges, "path offset size_bytes stride repeats written") == [
        ("o[]", 0, 16, 16, None, True),
        ("eye.y", 4, 4, None, 1, False),
        ("lights[].pos", 16, 12, 32, 4, False),
        ("lights[2].color", 96, 16, None, 1, False),
        ("m[1]", 148, 4, 16, 4, False),
        ("w[]", 208, 4, 16, 3, False),
    ]
    assert rows(reflection.resources.query("name == 'u'"), "read_bytes") == [4 + 48 + 16 + 16 + 12]
    assert rows(reflection.members.query("not used"), "path") == ["lights[].range", "idle"]


@pytest.mark.parametrize(
    ("body", "used", "read"),
    [
        (
            "%a = OpAccessChain %pS %v %c0\n%b = OpAccessChain %pf %a %c1\n%x = OpLoad %float %b",
            "1010",
            4,
        ),
        ("%a = OpAccessChain %pS %v %c0\n%x = OpLoad %S %a", "1110", 8),
        ("%a = OpAccessChain %pf %v %c1", "0001", 0),
        ("%x = OpLoad %B %v", "1111", 12),
        (
            "%a = OpCopyObject %pB %v\n%b = OpAccessChain %pf %a %c1\n%x = OpLoad %float %b",
            "0001",
            4,
        ),
    ],
)
def test_a_chain_uses_its_member_and_anything_else_all(assembled, valid, rows, body, used, read):
    module = assembled(
        annotations="""OpDecorate %B Block\nOpMemberDecorate %B 0 Offset 0
            OpMemberDecorate %B 1 Offset 16\nOpMemberDecorate %S 0 Offset 0
            OpMemberDecorate %S 1 Offset 4""",
        globals="""%S = OpTypeStruct %float %float\n%B = OpTypeStruct %S %float
            %pB = OpTypePointer PushConstant %B\n%pS = OpTypePointer PushConstant %S
            %pf = OpTypePointer PushConstant %float\n%v = OpVariable %pB PushConstant""",
        body=body,
    )
    reflection = valid(module).reflect()
    assert "".join(str(int(flag)) for flag in reflection.members.used) == used
    assert rows(reflection.resources, "used read_bytes") == [(True, read)]


def test_the_index_into_an_array_of_blocks_is_not_a_member(glsl, rows):
    reflection = glsl("""layout(binding=0) buffer B { int a; int b; } many[3];
        void main() { many[0].b = 1; }""").reflect()
    assert rows(reflection.resources, "array_length size_bytes") == [(3, 8)]
    assert rows(reflection.members, "path used") == [("a", False), ("b", True)]


def test_arguments_of_kernels(examples, rows):
    reflection = examples["opencl-opt/blas.cl.spv"].reflect("saxpy")
    arguments = reflection.resources.query("kind == 'kernel_argument'")
    assert rows(arguments, "argument name storage_class access size_bytes") == [
        (0, "a", None, None, 4),
        (1, "x", "CrossWorkgroup", "read_only", 8),
        (2, "y", "CrossWorkgroup", "read_write", 8),
    ]


def test_a_thousand_entry_points_on_a_long_chain_of_calls(assembled, rows):
    function = "%{0} = OpFunction %void None %fn\n%l{0} = OpLabel\n{1}\nOpReturn\nOpFunctionEnd"
    count = 1000
    calls = [f"%r{n} = OpFunctionCall %void %f{n + 1}" for n in range(count)]
    calls[499] += "\n%y = OpLoad %S %b"
    calls[-1] = "%r = OpFunctionCall %void %main"
    parts = {
        "entries": "\n".join(f'OpEntryPoint GLCompute %f{n} "e{n}"' for n in range(count)),
        "functions": "\n".join(function.format(f"f{n}", call) for n, call in enumerate(calls)),
    }
    resources = assembled(**TWO_ENTRIES | parts).reflect().resources
    assert resources.query("name == 'a'").used.all()
    assert rows(resources.query("name == 'b'"), "used") == [True] * 500 + [False] * 500


def test_a_library_lists_its_resources_under_no_entry_point(assembled, rows):
    parts = {"entries": "", "capabilities": "OpCapability Linkage"}
    reflection = assembled(**TWO_ENTRIES | parts).reflect()
    assert reflection.entry_points.empty
    assert rows(reflection.resources, "entry_point name used") == [
        (None, "a", True),
        (None, "b", True),
        (None, "in", False),
    ]
    assert "No entry point" in repr(reflection)


def test_a_variable_pointer_moves_along_its_array_only(assembled, valid, rows):
    module = assembled(
        capabilities="OpCapability VariablePointersStorageBuffer",
        annotations="""OpDecorate %B Block\nOpDecorate %A ArrayStride 4
            OpDecorate %pf ArrayStride 4
            OpMemberDecorate %B 0 Offset 0\nOpMemberDecorate %B 1 Offset 8
            OpMemberDecorate %B 2 Offset 12""",
        globals="""%A = OpTypeArray %float %c2\n%B = OpTypeStruct %A %float %float
            %pB = OpTypePointer StorageBuffer %B\n%pf = OpTypePointer StorageBuffer %float
            %v = OpVariable %pB StorageBuffer\n%yes = OpConstantTrue %bool""",
        body="""%a = OpAccessChain %pf %v %c0 %c0\n%b = OpPtrAccessChain %pf %a %c1
            %x = OpLoad %float %b\n%c = OpAccessChain %pf %v %c1\n%d = OpSelect %pf %yes %c %c
            %y = OpLoad %float %d""",
    )
    reflection = valid(module).reflect()
    assert rows(reflection.active_ranges, "path size_bytes") == [("_m0[]", 8), ("_m1", 4)]
    assert rows(reflection.members, "used") == [True, True, False]


def test_a_data_graph_is_an_entry_point(valid, rows):
    module = valid(awkward("graph-entry-point"))
    assert rows(module.entry_points, "entry_point stage") == [("net", "GraphARM")]
    assert rows(module.reflect("net").resources, "name tensor_shape read written") == [
        ("src", "[4]", True, False),
        ("dst", "[4]", False, True),
    ]
    assert rows(module.modules, "stages") == ["GraphARM"]


def test_a_tensors_shape_follows_specialization(rows):
    module = awkward(
        "graph-entry-point",
        ("%u4 = OpConstant ", "%u4 = OpSpecConstant "),
        ("OpConstantComposite", "OpSpecConstantComposite"),
        ("OpDecorate ", "OpDecorate %u4 SpecId 0\nOpDecorate "),
    )
    assert rows(module.resources, "tensor_shape") == ["[4]", "[4]"]
    assert rows(module.reflect(specialize={0: 8}).resources, "tensor_shape") == ["[8]", "[8]"]


def test_how_inputs_are_interpolated(glsl, rows):
    source = """layout(location=0) in vec2 plain; layout(location=1) flat in int whole;
        layout(location=2) noperspective centroid in float screen;
        layout(location=3) in V { sample float fine; flat int own; } block;
        layout(location=0) out float o;
        void main() { o = plain.x + whole + screen + block.fine; }"""
    module, columns = glsl(source, "frag"), "interpolation sampling"
    assert rows(module.resources, f"name {columns}") == [
        ("o", None, None),
        ("plain", "Smooth", None),
        ("whole", "Flat", None),
        ("screen", "NoPerspective", "Centroid"),
        ("block", None, None),
    ]
    assert rows(module.members, columns) == [("Smooth", "Sample"), ("Flat", None)]
