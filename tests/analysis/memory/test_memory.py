"""Accesses, purity, parameter directions, globals, and what may change a loaded value."""

import pytest
from helpers.building import KERNEL, position, rows

import spvnb

GLOBALS = """%a = OpVariable %private_int Private | %b = OpVariable %private_int Private
    %null = OpConstantNull %private_int"""
KERNEL_TYPES = """%global = OpTypePointer CrossWorkgroup %float
    %generic = OpTypePointer Generic %float
    %holder = OpTypePointer Function %global | %local = OpTypePointer Function %float
    %takes_two = OpTypeFunction %void %global %global"""


def kernel(build, body, notes=""):
    rest = f"""%work = OpFunction %void None %takes_two
        %p = OpFunctionParameter %global | %q = OpFunctionParameter %global
        %start = OpLabel | {body} | OpReturn | OpFunctionEnd"""
    return build("OpReturn", top=KERNEL_TYPES, rest=rest, notes=notes, model=KERNEL)


def test_paths_are_spelt_as_in_the_source(glsl):
    module = glsl("""
        #extension GL_EXT_buffer_reference : require
        struct Light { vec4 color; vec3 pos; };
        layout(binding = 0) uniform Scene { Light lights[4]; mat4 view; } ubo;
        layout(binding = 1) buffer Results { float sums[]; };
        layout(buffer_reference) buffer Node { float weight; };
        layout(push_constant) uniform Push { Node node; } push;
        void main() {
            int i = 1;
            sums[2] = length(ubo.lights[i].pos) + ubo.view[1].z + push.node.weight;
        }""")
    found = rows(module, module.accesses, "kind", "name", "path", "storage_class", "may_alias")
    assert found[2:] == [
        ("read", "ubo", "ubo.lights[i].pos", "Uniform", False),
        ("read", "ubo", "ubo.view[1].z", "Uniform", False),
        ("read", "push", "push.node", "PushConstant", False),
        ("read", None, "push.node.weight", "PhysicalStorageBuffer", True),
        ("write", "Results", "Results.sums[2]", "StorageBuffer", True),
    ]


def test_images_atomics_and_restrict(glsl):
    module = glsl("""
        layout(binding = 0, r32i) uniform iimage2D counts;
        layout(binding = 1, r32i) uniform restrict writeonly iimage2D marks[2];
        layout(binding = 2) restrict buffer Own { int n; } own;
        void main() {
            imageStore(marks[1], ivec2(0), ivec4(imageAtomicAdd(counts, ivec2(0), own.n)));
        }""")
    assert rows(module, module.accesses, "opcode", "kind", "path", "may_alias") == [
        ("OpLoad", "read", "marks[1]", False),
        ("OpLoad", "read", "own.n", False),
        ("OpAtomicIAdd", "atomic", "counts", True),
        ("OpImageWrite", "write", "marks[1]", False),
    ]
    assert rows(module, module.globals_used, "name", "read", "written", "atomic") == [
        ("marks", False, True, False),
        ("counts", True, True, True),
        ("own", True, False, False),
    ]


def test_a_buffer_block_and_a_decoration_group(build):
    module = build(
        "%1 = OpLoad %block %open | %2 = OpLoad %block %own | OpReturn",
        notes="""OpDecorate %block BufferBlock | OpDecorate %group Restrict
            %group = OpDecorationGroup | OpGroupDecorate %group %own""",
        top="""%block = OpTypeStruct %int | %pointer = OpTypePointer Uniform %block
            %open = OpVariable %pointer Uniform | %own = OpVariable %pointer Uniform""",
    )
    assert module.accesses["may_alias"].tolist() == [True, False]


@pytest.mark.parametrize(
    ("derivation", "variable", "written"),
    [
        ("%p = OpCopyObject %private_int %a", "a", "a"),
        ("%p = OpBitcast %private_int %a", "a", "a"),
        ("%p = OpPtrAccessChain %private_int %a %one", "a", "a"),
        ("%p = OpSelect %private_int %yes %a %null", "a", "a"),
        ("%p = OpSelect %private_int %yes %a %b", None, "a b"),
        (
            "%p = OpPhi %private_int %a %entry %q %entry | %q = OpCopyObject %private_int %p",
            "a",
            "a",
        ),
        (
            "%p = OpPhi %private_int %a %entry %q %entry | %q = OpSelect %private_int %yes %p %b",
            None,
            "a b",
        ),
        ("%p = OpConvertUToPtr %private_int %one", None, ""),
        ("%p = OpCopyObject %private_int %q | %q = OpCopyObject %private_int %p", None, ""),
    ],
)
def test_the_variable_behind_a_pointer(build, derivation, variable, written):
    module = build(f"{derivation} | OpStore %p %one | OpReturn", top=GLOBALS)
    assert rows(module, module.accesses, "variable") == [variable]
    assert rows(module, module.globals_used.query("written"), "variable") == written.split()
    assert not module.functions["pure"].item()


def test_long_chains_of_pointers_stay_bounded(build):
    variables = " | ".join(f"%{2000 + n} = OpVariable %private_int Private" for n in range(300))
    steps = " | ".join(
        f"%{1001 + n} = OpSelect %private_int %yes %{1000 + n} %{2000 + n}"
        f" | %{3001 + n} = OpPtrAccessChain %private_int %{3000 + n} %one"
        for n in range(300)
    )
    module = build(
        f"""%1000 = OpCopyObject %private_int %a | %3000 = OpCopyObject %private_int %a
        {steps} | OpStore %1300 %one | OpStore %3300 %one | OpReturn""",
        top=f"{GLOBALS} | {variables}",
    )
    assert rows(module, module.accesses, "variable", "path") == [
        (None, "%1300"),
        ("a", "…" + "[+1]" * 32),
    ]


def test_untyped_pointers(build):
    module = build(
        "%p = OpUntypedAccessChainKHR %untyped %block %data %one %two | OpStore %p %one | OpReturn",
        notes='OpMemberName %block 1 "items"',
        top="""%array = OpTypeRuntimeArray %int | %block = OpTypeStruct %int %array
            %untyped = OpTypeUntypedPointerKHR StorageBuffer
            %data = OpUntypedVariableKHR %untyped StorageBuffer %block""",
    )
    assert rows(module, module.accesses, "variable", "path") == [("data", "data.items[2]")]


@pytest.mark.parametrize(
    ("body", "directions", "effects"),
    [
        ("OpCopyMemory %p %q", "out in", "write"),
        ("OpCopyMemorySized %q %p %two", "in out", "write"),
        ("%1 = OpExtInst %float %glsl Modf %half %p", "out in", "write"),
        ("%1 = OpExtInst %float %glsl Frexp %half %q", "in out", "write"),
        ("%1 = OpExtInst %float %opencl sincos %half %q", "in out", "write"),
        ("%1 = OpExtInst %void %opencl vstoren %half %zero %p", "out in", "write"),
        ("%1 = OpExtInst %float %opencl vloadn %zero %p 2", "in in", None),
        ("%1 = OpExtInst %int %opencl printf %p %q", "in in", "print"),
        (
            "%1 = OpCooperativeMatrixLoadKHR %float %p %zero"
            " | OpCooperativeMatrixStoreKHR %q %1 %zero",
            "in out",
            "write",
        ),
        ("%1 = OpGroupAsyncCopy %int %two %p %q %one %one %zero", "out in", "write"),
        ("%1 = OpAtomicFAddEXT %float %p %one %zero %half", "inout in", "atomic"),
        ("%1 = OpAtomicLoad %float %p %one %zero", "in in", "atomic"),
        (
            "OpStore %p %half | %1 = OpPtrAccessChain %global %p %one | %2 = OpLoad %float %1",
            "inout in",
            "write",
        ),
        ("%1 = OpPtrCastToGeneric %generic %q | OpStore %1 %half", "in out", "write"),
        (
            "%1 = OpVariable %local Function | %2 = OpPtrCastToGeneric %generic %1"
            " | OpStore %2 %half",
            "in in",
            None,
        ),
        (
            "%1 = OpVariable %holder Function | OpStore %1 %q"
            " | %2 = OpLoad %global %1 | OpStore %2 %half",
            "in out",
            "write",
        ),
        ("%1 = OpConvertPtrToU %int %p", "inout in", None),
        ("OpStore %p %half | %1 = OpFunctionCall %void %work %q %p", "out out", "write"),
    ],
)
def test_what_instructions_do_through_pointers(build, body, directions, effects):
    module = kernel(build, body)
    assert module.parameters["direction"].tolist() == directions.split()
    assert rows(module, module.functions, "side_effects")[1] == effects


def test_directions_agree_with_the_source(glsl):
    module = glsl("""
        void basic(float i, out float o, inout float io) { o = i; io += i; }
        void reread(out float o, bool c) { if (c) o = 1.0; else o = 2.0; o *= 2.0; }
        void partly(inout vec2 v, out float o) { v.x = 1.0; o = v.y; }
        void sometimes(inout float io, bool c) { if (c) io = 1.0; io *= 2.0; }
        void main() {
            float x; vec2 v;
            basic(x, x, x); reread(x, true); partly(v, x); sometimes(x, true);
        }""")
    declared = {"i": "in", "c": "in", "o": "out", "io": "inout", "v": "inout"}
    found = module.parameters
    assert found["direction"].tolist() == [declared[name] for name in found["name"]]
    assert found["number"].tolist() == [0, 1, 2, 0, 1, 0, 1, 0, 1]
    assert module.functions["pure"].all()


@pytest.mark.parametrize(
    ("stage", "top", "statement", "effects"),
    [
        ("frag", "layout(binding = 0) uniform sampler2D s;", "vec4 c = texture(s, vec2(0));", None),
        ("frag", "layout(location = 0) out float o;", "o = 1.0;", "write"),
        ("frag", "", "discard;", "discard"),
        ("comp", "", "barrier();", "barrier"),
        ("comp", "shared int n;", "n = 0; atomicAdd(n, 1);", "write+atomic"),
        (
            "comp",
            "layout(binding = 0, r32f) uniform image1D i;",
            "imageStore(i, 0, vec4(0));",
            "image",
        ),
        (
            "geom",
            "layout(points) in; layout(points, max_vertices = 1) out;",
            "EmitVertex();",
            "output",
        ),
        (
            "rint",
            "#extension GL_EXT_ray_tracing : require",
            "reportIntersectionEXT(1.0, 0);",
            "ray",
        ),
        ("comp", "#extension GL_EXT_debug_printf : require", 'debugPrintfEXT("here");', "print"),
    ],
)
def test_side_effects_reach_the_caller(glsl, stage, top, statement, effects):
    module = glsl(f"{top}\nvoid inner() {{ {statement} }} void main() {{ inner(); }}", stage)
    assert rows(module, module.functions, "pure", "side_effects") == [(not effects, effects)] * 2


def test_a_global_that_is_passed_to_a_callee(build):
    module = build(
        "%1 = OpFunctionCall %void %copy %a %b | OpReturn",
        top=f"{GLOBALS} | %copying = OpTypeFunction %void %private_int %private_int",
        rest="""%copy = OpFunction %void None %copying
            %to = OpFunctionParameter %private_int | %from = OpFunctionParameter %private_int
            %2 = OpLabel | OpCopyMemory %to %from | OpReturn | OpFunctionEnd""",
    )
    assert rows(module, module.globals_used, "function", "variable", "read", "written") == [
        ("main", "a", False, True),
        ("main", "b", True, False),
    ]


@pytest.mark.parametrize(
    ("path", "code", "reasons"),
    [
        ("tile[0]", "tile[0] = 1; LOAD; tile[1] = 2; tile[k] = 3; barrier();", "write barrier"),
        ("tile[0]", "for (;;) { tile[0] = 1; LOAD; }", "write"),
        ("tile[0]", "if (k > 0) { LOAD; } else { tile[0] = 1; }", ""),
        ("tile[0]", "LOAD; atomicAdd(tile[0], 1); waits(); counts();", "atomic call"),
        ("count", "LOAD; barrier(); waits(); counts(); a.x = 1;", "call"),
        ("a.x", "LOAD; a.y = 1; b.y = 1; own.x = 1; tile[0] = 1;", "write"),
        ("a.x", "LOAD; imageStore(picture, 0, ivec4(0));", "write"),
        ("own.x", "LOAD; a.x = 1; own.x = 2;", "write"),
        ("many[0].x", "LOAD; many[1].x = 1; many[1].y = 1;", "write"),
        ("fixed_.x", "LOAD; a.x = 1; barrier();", ""),
        ("k", "LOAD; barrier(); counts(); k++;", "write"),
    ],
)
def test_what_may_change_a_loaded_value(glsl, path, code, reasons):
    module = glsl(f"""
        layout(binding = 0) buffer A {{ int x, y; }} a;
        layout(binding = 1) buffer B {{ int x, y; }} b;
        layout(binding = 2) restrict buffer C {{ int x; }} own;
        layout(binding = 3) uniform D {{ int x; }} fixed_;
        layout(binding = 4) buffer E {{ int x, y; }} many[2];
        layout(binding = 5, r32i) uniform iimage1D picture;
        shared int tile[4]; int count;
        void waits() {{ barrier(); }} void counts() {{ count++; }}
        void main() {{ int k, got; {code.replace("LOAD", f"got = {path}")} }}""")
    load = module.accesses.query("kind == 'read' and path == @path")["position"].iloc[0]
    found = module.later_writes(load)
    assert found["reason"].tolist() == reasons.split()
    assert [module.find(each) for each in found["descriptor"]] == found["position"].tolist()


@pytest.mark.parametrize(("notes", "count"), [("", 1), ("OpDecorate %q FuncParamAttr NoAlias", 0)])
def test_kernel_arguments_may_alias(build, notes, count):
    module = kernel(build, "%got = OpLoad %float %p | OpStore %q %half", notes)
    assert len(module.later_writes(position(module, "got"))) == count


def test_a_local_changes_only_in_a_call_that_writes_it(build):
    module = build(
        """%x = OpVariable %local_int Function | %y = OpVariable %local_int Function
        %got = OpLoad %int %x
        %reading = OpFunctionCall %void %copy %y %x | %writing = OpFunctionCall %void %copy %x %y
        OpReturn""",
        top="%copying = OpTypeFunction %void %local_int %local_int",
        rest="""%copy = OpFunction %void None %copying
            %to = OpFunctionParameter %local_int | %from = OpFunctionParameter %local_int
            %2 = OpLabel | OpCopyMemory %to %from | OpReturn | OpFunctionEnd""",
    )
    found = module.later_writes(position(module, "got"))
    assert found["position"].tolist() == [position(module, "writing")]
    with pytest.raises(spvnb.SpirvError, match=r"the OpVariable at position \d+ reads no memory"):
        module.later_writes(position(module, "x"))


def test_the_table_of_variables(build):
    module = build(
        """%own = OpVariable %local_int Function %one | %got = OpLoad %int %own
        %sum = OpIAdd %int %got %one | OpStore %a %sum
        %handle = OpLoad %image %texture | OpReturn""",
        top=f"""{GLOBALS} | %image = OpTypeImage %float 2D 0 0 0 1 Unknown
            %to_image = OpTypePointer UniformConstant %image
            %texture = OpVariable %to_image UniformConstant""",
        notes="OpDecorate %texture DescriptorSet 1 | OpDecorate %texture Binding 2",
    )
    columns = "name type storage_class function initializer binding read written num_uses".split()
    assert rows(module, module.variables, *columns) == [
        ("a", "s32", "Private", None, None, None, False, True, 1),
        ("b", "s32", "Private", None, None, None, False, False, 0),
        ("texture", "image2D<f32>", "UniformConstant", None, None, 2, True, False, 1),
        ("own", "s32", "Function", "main", "one", None, True, False, 1),
    ]
    details = module.detailed_instructions.set_index("name")[["assignable", "immutable"]]
    assert details.loc[["a", "own", "texture", "handle", "sum", "one"]].to_numpy().tolist() == [
        *[[True, False]] * 2,
        *[[False, True]] * 2,
        *[[True, True]] * 2,
    ]
    assert details.loc["int"].isna().all()
