"""The cards, the byte map and the command."""

import re

import spvnb
from spvnb.views.pages.reflection import reflection_html

HOSTILE = '<script>alert("x")</script>\x1b'


def cells(reflection):
    found = re.findall(
        r'class="sv-reflection-(\w+)" title="(.*?): (\d+)–(\d+)"', reflection._repr_html_()
    )
    return [(int(start), int(end), state, path) for state, path, start, end in found]


def test_the_byte_map_shows_members_padding_and_use(examples):
    assert cells(examples["teaching/layout_std430.comp.spv"].reflect())[:9] == [
        (0, 3, "written", "particle.mass"),
        (4, 15, "padding", "padding"),
        (16, 27, "untouched", "particle.position"),
        (28, 31, "padding", "padding"),
        (32, 39, "untouched", "particle.uv"),
        (40, 43, "untouched", "particle.weights[0]"),
        (44, 47, "read", "particle.weights[1]"),
        (48, 51, "untouched", "particle.weights[2]"),
        (52, 63, "padding", "padding"),
    ]


def test_the_map_and_the_table_count_the_same_bytes(examples):
    reflection = examples["glsl/pbr.frag.spv"].reflect()
    drawn = sum(end + 1 - start for start, end, state, _ in cells(reflection) if state == "read")
    assert drawn == reflection.resources.read_bytes.sum() == 300


def test_a_huge_block_is_cut_and_says_so(glsl):
    reflection = glsl("""layout(binding=0) buffer B { vec3 many[100000000]; float last; };
        layout(binding=1) uniform sampler2D idle;
        void main() { last = many[gl_LocalInvocationIndex].x; }""").reflect()
    html = reflection._repr_html_()
    assert len(html) < 30_000 and "bytes not shown" in html
    assert cells(reflection)[-1] == (1_600_000_000, 1_600_000_003, "written", "last")
    assert re.search(r'<tr class="sv-dim">.*idle.*unused', html)


def test_a_marked_resource_is_shown_beyond_the_last_entry_point_and_row():
    inputs = [f"%{100 + n}" for n in range(60)]
    lines = [
        "OpCapability Shader\nOpMemoryModel Logical GLSL450",
        *(f'OpEntryPoint Vertex %1 "idle{n}"' for n in range(10)),
        f'OpEntryPoint Vertex %1 "last" {" ".join(inputs)}',
        *(f"OpDecorate {each} Location {n}" for n, each in enumerate(inputs)),
        "%2 = OpTypeVoid\n%3 = OpTypeFunction %2\n%4 = OpTypeFloat 32\n%5 = OpTypePointer Input %4",
        *(f"{each} = OpVariable %5 Input" for each in inputs),
        "%1 = OpFunction %2 None %3\n%6 = OpLabel\nOpReturn\nOpFunctionEnd",
    ]
    reflection = spvnb.assemble("\n".join(lines)).reflect()
    assert "Not shown: 3 more entry points" in reflection._repr_html_()
    last = int(reflection.resources.query("location == 59").id.item())
    html = reflection_html(reflection._module, reflection, {last})
    assert re.findall(r'"id (\d+)" data-marked', html) == [str(last)]
    assert "Showing 49 of 60 rows" in html and "Not shown: 2 more entry points" in html


def test_names_stay_text(examples):
    module = examples["glsl/pbr.vert.spv"].set_name("scene", HOSTILE, member=0)
    module = module.set_name("scene", HOSTILE).set_name("uv", HOSTILE)
    pipeline = spvnb.pipeline(module, examples["glsl/blur.frag.spv"])
    for shown in (module.reflect(), pipeline):
        assert "<script" not in shown._repr_html_() and "&lt;script" in shown._repr_html_()
        assert "\x1b" not in repr(shown) and "<script>" in repr(shown)


def test_a_module_with_nothing_and_an_empty_corpus(examples):
    assert "No resources" in examples["teaching/minimal.comp.spv"].reflect()._repr_html_()
    empty = examples.select([]).reflect()
    assert "0 modules" in repr(empty) and "0 modules" in empty._repr_html_()


def test_narrow_cells_keep_the_letters_that_tell_them_apart(glsl):
    reflection = glsl("""struct Light { vec4 position; vec4 color; };
        layout(binding=0) buffer B { Light lights[8]; };
        void main() { lights[0].color.y = lights[0].color.x; }""").reflect()
    labels = re.findall(r"color\.[xy]: [^>]*>(.*?)<", reflection._repr_html_())
    assert labels == ["col…x", "col…y"]


def test_the_card_and_the_text_show_sampler_pairs_references_and_interpolation(examples):
    pairs, references = (
        examples[f"glsl/{name}.spv"].reflect() for name in ("tonemap.frag", "vertex_pulling.vert")
    )
    assert "bloomImage  linearSampler" in repr(pairs)
    assert "Images with their samplers" in pairs._repr_html_()
    for shown in (repr(references), references._repr_html_()):
        assert "Vertices.at[].position" in shown
        assert "Flat" in shown
        assert "Images with their samplers" not in shown
