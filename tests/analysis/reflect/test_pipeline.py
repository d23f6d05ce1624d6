"""Merged layouts and mismatches, by the rules of Vulkan's "Interface Matching"."""

import pytest
from helpers.inputs import awkward

import spvnb


@pytest.mark.parametrize(
    "stem", ["glsl/pbr", "slang/pbr", "glsl/terrain", "glsl/meshlet", "glsl/pathtrace"]
)
def test_the_example_pipelines_fit_together(examples, rows, stem):
    names = [name for name in examples.modules.index if name.startswith(f"{stem}.")]
    pipeline = spvnb.pipeline(examples.select(names))
    assert rows(pipeline.problems.query("severity != 'note'"), "message") == []
    assert pipeline.ok and len(pipeline.stages) == len(names) > 1


def test_layouts_are_merged(glsl, rows):
    shared = "layout(set=0, binding=0) uniform U { vec4 a; } u;"
    vertex = glsl(
        shared
        + "layout(push_constant) uniform P { mat4 m; }; void main() { gl_Position = m * u.a; }",
        "vert",
    )
    fragment = glsl(
        shared
        + """layout(push_constant) uniform P { layout(offset=64) vec3 tint; };
        layout(set=1, binding=2) uniform texture2D maps[3];
        layout(set=1, binding=2) uniform sampler s[3];
        void main() { texture(sampler2D(maps[0], s[0]), tint.xy); }""",
        "frag",
    )
    pipeline = spvnb.pipeline(fragment, vertex)
    assert rows(
        pipeline.bindings, "set binding descriptor_type descriptor_count stages used_by"
    ) == [
        (0, 0, "UNIFORM_BUFFER", 1, "Vertex+Fragment", "Vertex"),
        (1, 2, "COMBINED_IMAGE_SAMPLER", 3, "Fragment", "Fragment"),
    ]
    assert rows(pipeline.push_constants, "stages offset size_bytes") == [
        ("Vertex", 0, 64),
        ("Fragment", 64, 12),
    ]
    assert pipeline.problems.empty


@pytest.mark.parametrize(
    ("declaration", "use", "expected"),
    [
        ("uniform sampler2D t", "texture(t, vec2(0))", ("error", "binding_conflict")),
        ("uniform sampler2D t", "", ("warning", "binding_conflict")),
        ("uniform U { vec4 a; } u[2]", "", ("warning", "count_mismatch")),
        ("uniform U { vec4 b; vec4 a; } u", "", ("warning", "layout_mismatch")),
        ("uniform U { ivec4 other; } u", "", ("warning", "layout_mismatch")),
    ],
)
def test_binding_conflicts(glsl, rows, declaration, use, expected):
    vertex = glsl(
        "layout(binding=0) uniform U { vec4 a; }; void main() { gl_Position = a; }", "vert"
    )
    fragment = glsl(f"layout(binding=0) {declaration}; void main() {{ {use}; }}", "frag")
    pipeline = spvnb.pipeline(vertex, fragment)
    assert rows(pipeline.problems, "severity kind") == [expected]
    assert pipeline.ok == (expected[0] != "error")


def test_outputs_meet_inputs_by_location_and_component(glsl, rows):
    vertex = glsl(
        """layout(location=0) out mat2 m; layout(location=2) out vec2 narrow;
        layout(location=3) out vec4 wide; layout(location=4) out int whole;
        layout(location=5) out vec2 low; layout(location=5, component=2) out float high;
        layout(location=6) out float idle; layout(location=8) out vec2 shifted;
        void main() { m = mat2(1); narrow = low = shifted = vec2(1);
            wide = vec4(whole = 1); high = 1; }""",
        "vert",
    )
    fragment = glsl(
        """layout(location=0) in V { vec2 a; vec2 b; }; layout(location=2) in vec3 narrow;
        layout(location=3) in vec2 wide; layout(location=4) in float whole;
        layout(location=5, component=2) in float high; layout(location=6) in float idle;
        layout(location=7) in float missing; layout(location=8, component=1) in float shifted;
        layout(location=0) out float o; void main() { o = a.x + narrow.x + idle + missing; }""",
        "frag",
    )
    pipeline = spvnb.pipeline(vertex, fragment)
    assert rows(pipeline.interface, "location component output input status") == [
        (0, 0, "m", "V.a", "type_mismatch"),
        (1, 0, "m", "V.b", "type_mismatch"),
        (2, 0, "narrow", "narrow", "type_mismatch"),
        (3, 0, "wide", "wide", "wider_output"),
        (4, 0, "whole", "whole", "type_mismatch"),
        (5, 0, "low", None, "no_input"),
        (5, 2, "high", "high", "ok"),
        (6, 0, "idle", "idle", "never_written"),
        (7, 0, None, "missing", "no_output"),
        (8, 1, "shifted", "shifted", "component_mismatch"),
    ]
    assert rows(pipeline.problems.query("severity == 'error'"), "message") == [
        "location 0: Vertex output m (mat2x2<f32>) does not match Fragment input V (V)",
        "location 2: Vertex output narrow (vec2<f32>) does not match "
        "Fragment input narrow (vec3<f32>)",
        "location 7: Fragment input missing (f32) is not an output of Vertex",
    ]


def test_per_vertex_arrays_and_patches(glsl, rows):
    control = glsl(
        """layout(vertices=3) out; layout(location=0) out vec2 uv[];
        layout(location=1) patch out float p[2];
        void main() { uv[gl_InvocationID] = vec2(p[0] = 1); }""",
        "tesc",
    )
    evaluation = glsl(
        """layout(triangles) in; layout(location=0) in vec2 uv[];
        layout(location=1) patch in float p;
        layout(location=2) in float q[]; void main() {}""",
        "tese",
    )
    interface = spvnb.pipeline(control, evaluation).interface
    assert rows(interface, "location status") == [
        (0, "ok"),
        (1, "type_mismatch"),
        (2, "rate_mismatch"),
    ]


def test_stages_that_form_no_pipeline(examples):
    vertex, compute = examples["glsl/pbr.vert.spv"], examples["glsl/fft.comp.spv"]
    kernels = examples["opencl/blas.cl.spv"]
    for stages, message in [
        ((), "at least one module"),
        ((vertex, vertex), "one Vertex stage"),
        ((vertex, compute), r"no pipeline has the stages Vertex\+GLCompute"),
        ((kernels,), "to choose"),
    ]:
        with pytest.raises(spvnb.SpirvError, match=message):
            spvnb.pipeline(*stages)
    assert len(spvnb.pipeline(kernels.reflect("scale")).stages) == 1


def problems(rows, *modules):
    return rows(spvnb.pipeline(*modules).problems.query("severity != 'note'"), "severity kind")


def test_declarations_must_match_and_not_only_their_components(rows):
    pipeline = spvnb.pipeline(awkward("array-output"), awkward("vector-input"))
    assert rows(pipeline.problems, "severity message") == [
        (
            "error",
            "location 0: Vertex output uv (array<vec2<f32>, 1>) does not match "
            "Fragment input uv (vec2<f32>)",
        )
    ]


@pytest.mark.parametrize(
    ("output", "wanted", "status"),
    [
        ("vec4 x", "float x", "type_mismatch"),
        ("vec4 x", "vec2 x", "wider_output"),
        ("V { float x; }", "float x", "type_mismatch"),
        ("V { float x; }", "W { float x; }", "ok"),
        ("V { float x; float y; }", "V { float x; }", "type_mismatch"),
        ("vec2 x[2]", "mat2 x", "type_mismatch"),
    ],
)
def test_maintenance4_relaxes_vectors_only(glsl, rows, output, wanted, status):
    vertex = glsl(f"layout(location=0) out {output}; void main() {{}}", "vert")
    fragment = glsl(f"layout(location=0) in {wanted}; void main() {{}}", "frag")
    assert rows(spvnb.pipeline(vertex, fragment).interface, "status")[0] == status


def test_an_initializer_writes_an_output(rows):
    reading = awkward("reads-initialized")
    assert problems(rows, awkward("initialized-output"), reading) == []
    only_read = awkward(
        "initialized-output",
        ("Output %one", "Output"),
        ("OpReturn", "%x = OpLoad %f %o | OpReturn"),
    )
    assert problems(rows, only_read, reading) == [("warning", "never_written")]


def test_a_mesh_shader_reads_the_payload_of_its_task_shader(rows):
    task, mesh = awkward("task-small"), awkward("mesh-reads-payload")
    assert problems(rows, task, mesh) == [("error", "payload_mismatch")]
    assert problems(rows, task, awkward("mesh-no-primitive-id")) == []


def test_a_payload_that_is_only_declared_is_not_sent(rows):
    mesh, sent = awkward("mesh-reads-payload"), awkward("task-small")
    lines = str(sent.disassemble(raw_ids=True)).splitlines()
    kept = [line.rpartition(" ")[0] if "OpEmitMesh" in line else line for line in lines]
    task = spvnb.assemble("\n".join(line for line in kept if "OpStore" not in line))
    (message,) = spvnb.pipeline(task, mesh).problems["message"]
    assert message.endswith("does not match TaskEXT, which has none")


def test_a_ray_payload_matches_one_that_is_sent(rows):
    hit = awkward("ray-payload")
    sending = [("ClosestHitKHR", "RayGenerationKHR"), ("IncomingRayPayloadKHR", "RayPayloadKHR")]
    assert problems(rows, hit, awkward("ray-payload", *sending)) == []
    shorter = awkward("ray-payload", *sending, ("%v3float %float %uint", "%v3float %float"))
    assert problems(rows, hit, shorter) == [("error", "payload_mismatch")]


def test_built_ins_that_the_stage_before_must_write(glsl, rows):
    fragment = awkward("reads-primitive-id")
    assert problems(rows, awkward("mesh-no-primitive-id"), fragment) == [("error", "no_output")]
    assert problems(rows, awkward("initialized-output"), fragment) == []  # Vulkan counts them
    geometry = glsl(
        """layout(points) in; layout(points, max_vertices=1) out;
        void main() { gl_Position = gl_in[0].gl_Position * gl_in[0].gl_PointSize; }""",
        "geom",
    )
    vertex = glsl("void main() { gl_Position = vec4(1); }", "vert")
    assert rows(spvnb.pipeline(vertex, geometry).problems, "message") == [
        "Geometry reads the built-in PointSize, which Vertex never writes"
    ]


def test_only_the_push_block_in_use_sets_the_range(rows):
    ranges = spvnb.pipeline(awkward("two-push-blocks")).push_constants
    assert rows(ranges, "offset size_bytes") == [(0, 4)]


def test_a_conflict_names_the_way_out(rows):
    [message] = rows(spvnb.pipeline(awkward("mutable-heap")).problems, "message")
    assert message.endswith("mutable descriptors (VK_EXT_mutable_descriptor_type) allow this")
