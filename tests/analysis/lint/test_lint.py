"""Each rule, where it must speak and where it must not, for plain and optimised code alike."""

import pytest
from helpers.building import rows

import spvnb

SAMPLE = "color = texture(image, uv);"
TOP = """
vec4 sampled() { return texture(image, uv); }
vec4 chosen(int i) { return texture(images[i], uv); }
void set(out float x) { x = u.scale; }
layout(binding = 5) buffer Rows { vec4 row; } buffers[4];
"""
FRAGMENT = {
    "divergent_derivative": {
        f"if (uv.x > 0.0) {SAMPLE}": 1,
        "if (uv.x > 0.0) color.x = dFdx(uv.y);": 1,
        "if (uv.x > 0.0) color.xy = textureQueryLod(image, uv);": 1,
        f"if (uv.x > 0.0) discard; {SAMPLE}": 1,
        "bool b = uv.x > 0.0; if (b) color = sampled();": 1,
        "for (float x = 0.0; x < uv.x; x++) color += texture(image, uv + x);": 1,
        SAMPLE: 0,
        "if (uv.x > 0.0) { vec4 unused = texture(image, uv); }": 0,
        f"if (u.count > 0) {SAMPLE}": 0,
        f"if (id > 0) {SAMPLE}": 0,
        f"if (gl_FrontFacing) {SAMPLE}": 0,
        f"if (uv.x > 0.0) demote; {SAMPLE}": 0,
        f"if (uv.x > 0.0) results[0] = 1.0; {SAMPLE}": 0,
        "if (uv.x > 0.0) color = textureLod(image, uv, 0.0);": 0,
        "for (int i = 0; i < u.count; i++) color += texture(image, uv + i);": 0,
    },
    "missing_non_uniform": {
        "color = texture(images[id], uv);": 1,
        "color = texture(images[int(uv.x)], uv);": 1,
        "color = chosen(id);": 1,
        "int i = 0; while (i < id) i++; color = texture(images[i], uv);": 1,
        "color = buffers[id].row;": 1,
        "int i = 0; if (uv.x > 0.0) i = 1; color = texture(images[i], uv);": 1,
        "color = texture(images[nonuniformEXT(id)], uv) + texture(images[id], uv.yx);": 1,
        "color = texture(images[nonuniformEXT(id)], uv);": 0,
        "color = buffers[nonuniformEXT(id)].row;": 0,
        "color = texture(images[u.count], uv);": 0,
        "color = chosen(3);": 0,
        "color.x = given[id];": 0,
        "for (int i = 0; i < id; i++) results[i] = textureLod(images[i], uv, 0.0).x;": 0,
    },
    "uninitialized_read": {
        "float x; color = vec4(x);": 1,
        "float x; color.x = x + uv.x;": 1,
        "vec2 v; v.x = uv.x; color.x = v.y;": 1,
        "float s; for (int i = 0; i < id; i++) s += uv.x; color.x = s;": 1,
        "float a[4]; color.x = a[id];": 1,
        "float s; for (int i = 4; i-- > 0;) for (int j = 4; j-- > 0;) s++; color.x = s;": 1,
        "float a[4]; for (int i = 0; i < 4; i++) a[i] += uv.x; color.x = a[id];": 1,
        "float x = 1.0; color.x = x;": 0,
        "float x; set(x); color.x = x;": 0,
        "vec2 v; v.x = uv.x; color.x = v.x;": 0,
        "float x; if (id > 0) x = 1.0; else x = 2.0; color.x = x;": 0,
        "float x; if (id > 0) x = uv.x; if (id > 1) color.x = x;": 0,
        "float a[4]; for (int i = 0; i < 4; i++) a[i] = uv.x; color.x = a[id];": 0,
        "float p; for (int i = 0; i < id; i++) { if (i > 0) results[i] = p; p = given[i]; }": 0,
        "color.rgb = shade.rgb; color.rg *= 2.0;": 0,
    },
    "index_out_of_range": {
        "int i = 8; color = texture(images[i], uv);": 1,
        "int i = -1; color = u.view[i];": 1,
        "for (int i = 0; i <= 4; i++) color += u.view[i];": 1,
        "for (int i = 0; i < 4; i++) color += u.view[i + 1];": 1,
        "for (int i = 3; i >= 0; i--) color += u.view[i - 1];": 1,
        "for (int i = 0; i < 3; i++) for (int j = 0; j < 2; j++) color += u.view[2 * i + j];": 1,
        "int i; for (i = 0; i < 4; i++) results[i] = 1.0; color = u.view[i];": 1,
        "int i = 7; color = texture(images[i], uv);": 0,
        "for (int i = 0; i < 4; i++) color += u.view[i];": 0,
        "for (int i = 0; i < 9; i++) if (i < 4) color += u.view[i];": 0,
        "for (int i = 0; i < 9; i++) { if (i >= id) break; color += u.view[i]; }": 0,
        "for (int i = 0; i < 9; i++) color += u.view[i % 4];": 0,
        "for (int i = 0; i < 900; i++) color.x += given[i];": 0,
    },
    "unwritten_output": {
        "results[0] = 1.0;": 1,
        "bool no = false; if (no) color = shade;": 1,
        "color = shade;": 0,
        "if (id > 0) color = shade;": 0,
    },
}
COMPUTE = {
    "divergent_barrier": {
        "if (lane > 3) barrier();": 1,
        "if (lane > u.count) return; barrier();": 1,
        "for (int i = lane; i < u.count; i += 64) barrier();": 1,
        "if (gl_SubgroupID == 0) barrier();": 1,
        "if (group > 3) barrier();": 0,
        "if (lane > 3) tile[lane] = 1.0; barrier();": 0,
        "for (int n = 32; n > 0; n >>= 1) { if (lane < n) tile[lane] += 1.0; barrier(); }": 0,
        "if (lane == 0) tile[0] = given[0]; barrier(); if (tile[0] > 0.0) barrier();": 0,
        "if (lane > 3) subgroupBarrier();": 0,
    },
    "missing_non_uniform": {
        "results[0] = textureLod(images[lane], vec2(0), 0.0).x;": 1,
        "results[0] = textureLod(images[group], vec2(0), 0.0).x;": 0,
    },
}
CASES = [
    (stage, rule, body, count)
    for stage, rules in (("frag", FRAGMENT), ("comp", COMPUTE))
    for rule, cases in rules.items()
    for body, count in cases.items()
]


@pytest.mark.parametrize(("stage", "rule", "body", "count"), CASES)
def test_a_rule(both_forms, stage, rule, body, count):
    forms = both_forms(body, stage, TOP if stage == "frag" else "")
    assert [len(form.lint(rule)) for form in forms] == [count, count]


def test_an_unused_resource_is_named(both_forms):
    plain, optimised = both_forms("color = u.tint * texture(image, uv) * given[0];")
    found = plain.lint("unused_resource")["message"].str.extract("uses '(\\w+)'")[0]
    assert found.tolist() == ["images", "Results"]
    assert optimised.lint("unused_resource").empty  # The optimiser has removed them.


def test_a_finding_says_where_and_why(glsl):
    lines = [
        "layout(binding = 0) uniform sampler2D image;",
        "layout(location = 0) in vec2 uv; layout(location = 0) out vec4 color;",
        "void main() {",
        "  if (uv.x > 0.5)",
        "    color = texture(image, uv);",
        "}",
    ]
    module = glsl("\n".join(lines), "frag", "-g")
    (found,) = module.lint().itertuples()
    opcodes = module.instructions["opcode"]
    assert (found.rule, found.severity) == ("divergent_derivative", "warning")
    assert (opcodes[found.position], opcodes[found.cause]) == (
        "OpImageSampleImplicitLod",
        "OpBranchConditional",
    )
    assert (found.line, found.text) == (6, lines[4])
    assert f"the branch at position {found.cause} depends on 'uv'" in found.message


@pytest.mark.parametrize(
    "use",
    [
        "color = copy * 2.0;",
        "color = twice(copy);",
        "for (int i = 0; i < 4; i++) copy += uv; color = copy;",
    ],
)
def test_an_uninitialized_read_is_marked_at_the_variable_and_not_at_a_copy(glsl, use):
    lines = [
        "layout(location = 0) in float uv; layout(location = 0) out float color;",
        "float twice(float x) { return x * 2.0; }",
        "void main() { float unset;",
        "float copy = unset;",
        use + "}",
    ]
    (found,) = glsl("\n".join(lines), "frag", "-g").lint().itertuples()
    assert found.text == "float copy = unset;"
    assert found.message.startswith("'unset' is read before anything is stored there.")


def test_findings_are_chosen_by_rule_and_severity(both_forms):
    plain, _ = both_forms(f"float x; if (uv.x > x) {SAMPLE}")
    assert set(plain.lint(ignore="unused_resource")["rule"]) == {
        "uninitialized_read",
        "divergent_derivative",
    }
    assert plain.lint(severity="error")["rule"].tolist() == ["uninitialized_read"]
    with pytest.raises(spvnb.SpirvError, match=r"no rule .unused_resources.*unused_resource"):
        plain.lint("unused_resources")
    with pytest.raises(spvnb.SpirvError, match="severity must be one of note, warning, error"):
        plain.lint(severity="fatal")


def test_each_index_of_a_descriptor_array_is_listed(both_forms):
    body = "color = chosen(2) + buffers[u.count].row + texture(images[nonuniformEXT(id)], uv);"
    for form in both_forms(body, top=TOP):
        columns = "binding", "constant_index", "level", "non_uniform"
        assert sorted(rows(form, form.descriptor_accesses, *columns), key=str) == [
            (2, 2, "constant", False),
            (2, None, "quad", True),
            (5, None, "uniform", False),
        ]


def test_the_examples_are_clean(examples):
    assert examples.lint()["message"].tolist() == []
