"""What goes into a run and what comes out, in each form that users may write."""

import struct

import numpy as np
import pytest

import spvnb

SCENE = """
struct Light { vec3 color; float power[2]; };
layout(binding = 0, std140) uniform Scene {
    layout(row_major) mat2x3 turn; mat2 scale; Light lights[2]; bool on; } scene;
layout(set = 1, binding = 2) buffer Out { vec3 turned; uint count; float values[]; };
layout(push_constant) uniform Push { int index; } push;
void main() {
    turned = scene.turn * (scene.scale * vec2(1, 10));
    count = values.length();
    values[0] = scene.on ? scene.lights[push.index].power[1] + scene.lights[1].color.z : -1;
}"""
GIVEN = {
    "turn": [[1, 2, 3], [4, 5, 6]],
    "scale": [[1, 0], [1, 1]],
    "lights": [{"power": [7, 8]}, {"color": [0, 0, 0.5]}],
    "on": True,
}
EXPECTED = {"turned": [51, 72, 93], "count": 3, "values": [8.5, 2, 3]}
VARYINGS = """
layout(location = 0) in vec2 place; layout(location = 1) in mat2 turn;
layout(location = 3, component = 1) in int number; layout(location = 0) out vec2 turned;
layout(location = 1) out Block { int number; int index; } block;
void main() {
    turned = turn * place; block.number = number; block.index = gl_VertexIndex;
    gl_Position = vec4(place, 0, 1);
}"""


@pytest.fixture
def scene(glsl):
    return glsl(SCENE)


def test_a_buffer_has_room_for_what_each_of_two_keys_gives(examples):
    module = examples["glsl/reduce.comp.spv"]
    for first in ({"values": [1, 2]}, {"source": struct.pack("<2f", 1, 2)}):
        assert module.run(first | {(0, 0): [3]}).value("values") == [3, 2]


@pytest.mark.parametrize("key", ["scene", "Scene", (0, 0), "id"])
def test_every_kind_of_key(scene, key):
    key = scene.definition("scene").id if key == "id" else key
    run = scene.run({key: GIVEN, "Out": {"values": [1, 2, 3]}})
    assert run.value((1, 2)) == EXPECTED
    assert list(run.value("Out")) == ["turned", "count", "values"]
    assert run.value(key)["turn"] == GIVEN["turn"]
    assert list(run.outputs) == ["Out"]


def test_members_are_keys_too(scene):
    run = scene.run({**GIVEN, "values": np.array([1.0, 2.0, 3.0])})
    assert run.value("turned") == EXPECTED["turned"]
    assert run.outputs["values"].dtype == np.float32
    assert run.outputs["Out"]["values"].tolist() == EXPECTED["values"]


def test_bytes_follow_std140(scene):
    rows = struct.pack("12f", 1, 4, 0, 0, 2, 5, 0, 0, 3, 6, 0, 0)
    columns = struct.pack("8f", 1, 0, 0, 0, 1, 1, 0, 0)
    lights = np.zeros((2, 12), np.float32)
    lights[0, 8], lights[1, 2] = 8, 0.5
    data = rows + columns + lights.tobytes() + struct.pack("I", 1)
    output = bytes(16) + struct.pack("3f", 1, 2, 3)
    assert scene.run({"scene": data, "Out": output}).value("Out") == EXPECTED
    run = scene.run({"scene": GIVEN, "values": [1]})
    assert run.to_bytes("Out") == struct.pack("3fIf", 51, 72, 93, 1, 8.5)
    assert run.to_bytes("scene")[: len(rows + columns)] == rows + columns
    typed = np.frombuffer(data, scene.reflect().dtype("scene"))
    as_floats = np.frombuffer(output, np.float32)
    assert scene.run({"scene": typed, "Out": as_floats}).value("Out") == EXPECTED


def test_plain_arrays_are_values_or_else_bytes(glsl):
    module = glsl("""struct Ball { vec3 place; float size; };
        layout(binding = 0) buffer A { vec3 points[]; };
        layout(binding = 1) buffer B { Ball balls[]; };
        layout(binding = 2) buffer C { int count; float scale; }; void main() {}""")
    points, padded = [[0, 1, 2], [4, 5, 6]], np.arange(8, dtype=np.float32)
    for given in (np.array(points), padded, padded.reshape(2, 4), padded.view(np.uint8)):
        assert module.run({"A": given}).value("points") == points
    balls = module.run({"B": np.arange(8.0)}).value("balls")
    assert balls == [{"place": [0, 1, 2], "size": 3}, {"place": [4, 5, 6], "size": 7}]
    assert module.run({"C": np.int32([3, 0x40000000])}).value("C") == {"count": 3, "scale": 2}
    with pytest.raises(spvnb.SpirvError, match="C holds several types, so an array of float64"):
        module.run({"C": np.array([3, 2.0])})


def test_results_can_be_given_again(scene):
    first = scene.run(seed=4)
    again = scene.run({key: first.outputs[key] for key in ("scene", "push")} | {"Out": [0, 0, [0]]})
    assert again.value("scene") == first.value("scene")
    assert again.value("turned") == first.value("turned")
    assert scene.run({"Out": first.value("Out")}).value("count") == 64


def test_inputs_are_copied(scene):
    values = np.ones(3, np.float32)
    run = scene.run({"values": values, "on": True})
    assert values.tolist() == [1, 1, 1]
    values[:] = 9
    assert run.value("values") == [0, 1, 1]


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"scen": {}}, "no variable is named 'scen'; did you mean 'scene'"),
        ({(3, 3): {}}, r"nothing is bound to the set and binding \(3, 3\)"),
        ({"scene": {"light": []}}, "scene has no member 'light'; did you mean 'lights'"),
        ({"scene": {"lights": [{}, {}, {}]}}, "scene.lights has 2 elements, and 3 are given"),
        ({"scene": {"lights": [{"color": [1, 2]}]}}, r"lights\[0\].color.*\(3,\).*has \(2,\)"),
        ({"scene": {"turn": [[1, 2, 3], [4]]}}, "scene.turn is given lists of different lengths"),
        ({"scene": 5}, "scene is a struct, so give a dict with any of turn, scale, lights, on"),
        ({"push": {"index": 1.5}}, "push.index holds int32, which 1.5 is not"),
        ({"push": {"index": 1 << 40}}, "push.index holds int32"),
        ({"push": {"index": "1"}}, "push.index takes numbers, not '1'"),
    ],
)
def test_bad_inputs_name_their_place(scene, inputs, message):
    with pytest.raises(spvnb.SpirvError, match=message) as error:
        scene.run(inputs)
    assert error.value.source == scene.name


def test_a_leading_axis_gives_vertices(glsl):
    module = glsl(VARYINGS, "vert")
    run = module.run({"place": [[1, 0], [0, 1], [1, 1]], "turn": [[1, 2], [3, 4]], "number": 7})
    assert run.invocations == 3
    assert run.outputs["turned"].tolist() == [[1, 2], [3, 4], [4, 6]]
    assert run.value("block", 2) == {"number": 7, "index": 2}
    assert run.value("gl_Position", 1) == run.value("Position", 1) == [0, 1, 0, 1]
    assert module.run({"VertexIndex": [5, 9]}).outputs["block"]["index"].tolist() == [5, 9]
    with pytest.raises(spvnb.SpirvError, match="place for 3, number for 2"):
        module.run({"place": np.zeros((3, 2)), "number": [1, 2]})
    with pytest.raises(spvnb.SpirvError, match="turned is not an input"):
        module.run({"turned": [0, 0]})
    with pytest.raises(spvnb.SpirvError, match="from 0 to 2, so there is no 3"):
        run.value("turned", 3)
    with pytest.raises(spvnb.SpirvError, match="has no workgroups"):
        module.run(groups=2)


def test_a_dict_for_each_fragment(glsl):
    module = glsl(
        """struct Inner { float a; }; struct Outer { Inner inner; float b; };
        layout(location = 0) in Outer outer; layout(location = 2) in Only { float c; } only;
        layout(location = 0) out float sum;
        void main() { sum = outer.inner.a + outer.b + only.c; }""",
        "frag",
    )
    outer = [{"inner": {"a": 1}, "b": 10}, {"b": 20, "inner": {"a": 2}}]
    run = module.run({"outer": outer, "only": [{"c": 100}, {"c": 200}]})
    assert run.outputs["sum"].tolist() == [111, 222]
    assert module.run({"outer": [{"a": 1}, 2]}).outputs["sum"].tolist() == [3]
    with pytest.raises(spvnb.SpirvError, match="outer must be given the same members for every"):
        module.run({"outer": [{"b": 1}, outer[1]]})


def test_lists_keep_all_64_bits(glsl):
    module = glsl("""#extension GL_ARB_gpu_shader_int64 : require
        #extension GL_EXT_shader_image_int64 : require
        layout(binding = 0) buffer B { uint64_t x[]; };
        layout(binding = 1, r64ui) uniform u64image2D image;
        void main() { x[2] += imageLoad(image, ivec2(0)).x; }""")
    run = module.run({"x": [2**64 - 1, 2**63 + 1, 1], "image": [[2**63 + 2, 1]]})
    assert run.value("x") == [2**64 - 1, 2**63 + 1, 2**63 + 3]


def test_seeded_values_are_tame_and_go_by_place(scene, glsl):
    run = scene.run(seed=1)
    values = np.array(run.value("values")[1:])
    assert len(values) == 63
    assert 0.1 < values.min() < 0.3
    assert 0.8 < values.max() < 1
    assert {scene.run(seed=seed).value("index") for seed in range(60)} == set(range(8))
    assert scene.run(seed=1).value("Out") == run.value("Out") != scene.run(seed=2).value("Out")

    flat = glsl("layout(set = 1, binding = 2) buffer B { float x[]; }; void main() { x[0] = 0; }")
    assert flat.run(seed=1).value("x")[5:] == values[:59].tolist()
    partly = scene.run({"scene": {"on": False}}, seed=1).value("scene")
    assert partly == run.value("scene") | {"on": False}


def test_seeded_inputs_go_by_location_and_component(glsl):
    first = glsl(VARYINGS, "vert").run(seed=3)
    loose = """layout(location = 2) in vec2 column; layout(location = 3) in ivec2 pair;
        void main() { gl_Position = vec4(column, pair); }"""
    second = glsl(loose, "vert").run(seed=3)
    assert second.value("column") == first.value("turn")[1]
    assert second.value("pair")[1] == first.value("number")


def test_variables_on_one_binding_are_one_buffer(glsl):
    module = glsl("""layout(binding = 0) buffer F { float floats[]; };
        layout(binding = 0) buffer U { uint words[]; };
        void main() { floats[0] = 1.0; words[1] = words[0]; }""")
    assert module.run({(0, 0): bytes(8)}).value("words") == [0x3F800000] * 2


def test_variables_on_one_binding_are_one_image(glsl):
    module = glsl("""layout(binding = 0, r32i) readonly uniform iimage2D source;
        layout(binding = 0, r32i) writeonly uniform iimage2D target;
        void main() {
            for (int i = 0; i < 2; i++)
                imageStore(target, ivec2(0), imageLoad(source, ivec2(0)) * 3);
        }""")
    assert module.run({(0, 0): [[1]]}).value((0, 0)) == [[9]]


def test_arrays_of_buffers(glsl):
    module = glsl("""#extension GL_EXT_nonuniform_qualifier : require
        layout(local_size_x = 3) in; layout(binding = 0) buffer B { int x[]; } buffers[];
        void main() {
            uint i = gl_LocalInvocationIndex;
            buffers[nonuniformEXT(i)].x[0] += buffers[nonuniformEXT(i)].x.length();
        }""")
    run = module.run({"buffers": [[10], [20, 0]]})
    assert run.value("buffers") == [{"x": [11]}, {"x": [22, 0]}]
    assert set(run.problems.invocation) == {2}


def test_buffer_references(glsl):
    module = glsl("""#extension GL_EXT_buffer_reference : require
        #extension GL_EXT_buffer_reference_uvec2 : require
        layout(buffer_reference) buffer Node;
        layout(buffer_reference) buffer Node { Node next; int value; };
        layout(push_constant) uniform Push { Node head; };
        layout(binding = 0) buffer Out { int total; int length; };
        void main() {
            total = length = 0;
            for (Node at = head; uvec2(at) != uvec2(0); at = at.next) {
                total += at.value; at.value = length++;
            }
        }""")
    run = module.run({"head": {"value": 5, "next": {"value": 6, "next": {"value": 7}}}})
    assert run.value("Out") == {"total": 18, "length": 3}
    second = run.pointee(run.pointee(run.value("head"))["next"])
    assert second["value"] == 1
    assert module.run().value("length") == 0
    assert module.run(seed=1).value("length") == 4
    with pytest.raises(spvnb.SpirvError, match="no buffer begins at the address 0x8"):
        run.pointee(8)


def test_specialization(glsl):
    module = glsl("""layout(local_size_x_id = 0) in; layout(constant_id = 1) const int n = 2;
        layout(binding = 0) buffer Out { int x[]; };
        void main() { int a[n * 2]; x[gl_LocalInvocationIndex] = a.length(); }""")
    assert module.run({"x": [0] * 3}).value("x") == [4, 0, 0]
    assert module.run({"x": [0] * 3}, specialize={0: 2, "n": 5}).value("x") == [10, 10, 0]


def test_images_and_samplers(glsl):
    module = glsl(
        """#extension GL_EXT_nonuniform_qualifier : require
        layout(binding = 0) uniform sampler2D joined;
        layout(binding = 1) uniform texture2D images[2]; layout(binding = 2) uniform sampler apart;
        layout(location = 0) flat in int which; layout(location = 0) out vec2 color;
        void main() {
            vec2 at = vec2(0.4375, 0.5);
            color.x = texture(joined, at).r;
            color.y = texture(nonuniformEXT(sampler2D(images[which], apart)), at).r;
        }""",
        "frag",
    )
    ramp, nearest = np.array([[0.0, 8.0]]), spvnb.Sampler("nearest")
    inputs = {"joined": ramp, "images": [ramp + 1, ramp + 2], "which": [1, 0, 2, 1]}
    run = module.run(inputs)
    assert run.outputs["color"].tolist() == [[3, 5], [3, 4], [3, 0], [3, 5]]
    assert set(run.problems.invocation) == {2}
    run = module.run(inputs | {"joined": (ramp, nearest), "apart": nearest})
    assert run.outputs["color"].tolist() == [[0, 2], [0, 1], [0, 0], [0, 2]]
    with pytest.raises(spvnb.SpirvError, match="joined: this 2D image needs the axes"):
        module.run({"joined": [1, 2]})
    with pytest.raises(spvnb.SpirvError, match="apart is a sampler"):
        module.run({"apart": ramp})
    with pytest.raises(spvnb.SpirvError, match="images is an array of 2 descriptors"):
        module.run({"images": [ramp] * 3})
