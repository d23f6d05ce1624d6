"""Levels worked out from the specification, for plain and optimised code alike."""

import pandas as pd
import pytest

LEVELS = ["constant", "uniform", "workgroup", "subgroup", "quad", "divergent"]
FUNCTIONS = """
float wave(float x) { return sin(x); }
void raise(inout float most, float x) { most = max(most, x); }
float sign_of(float x) { if (x < 0.0) return -1.0; return 1.0; }
struct Pair { float a; vec2 b; };
float kept;
void keep(float x) { kept = x; }
"""


def probed(module, opcode="OpFNegate"):
    """The levels of the one instruction that has this opcode."""
    (row,) = module.uniformity.query("opcode == @opcode").itertuples()
    return row


# In each case, the value that is negated is the one that is judged.
FRAGMENT_VALUES = {
    "color.x = -u.scale;": "uniform",
    "color.x = -uv.x;": "divergent",
    "color.x = -float(id);": "quad",
    "color.x = -float(gl_FrontFacing);": "quad",
    "color.x = -float(gl_SubgroupSize);": "subgroup",
    "color.x = -gl_FragCoord.x;": "divergent",
    "color.x = -sin(u.scale * 3.0);": "uniform",
    "color.x = -texture(image, u.tint.xy).x;": "uniform",
    "color.x = -texture(image, uv).x;": "divergent",
    "color.x = -dFdxCoarse(uv.x);": "quad",
    "color.x = -subgroupQuadBroadcast(uv.x, 1);": "quad",
    "color.x = -given[u.count];": "uniform",
    "color.x = -given[id];": "quad",
    "results[id] = 1.0; color.x = -results[0];": "divergent",
    # Through variables, their members and components
    "float x = uv.x; x = u.scale; color.x = -x;": "uniform",
    "vec2 v = vec2(u.scale, uv.x); color.xy = vec2(-v.x, v.y);": "uniform",
    "vec2 v = vec2(u.scale, uv.x); v = v.yx; color.xy = vec2(-v.x, v.y);": "divergent",
    "Pair p = Pair(uv.x, uv); p.b.y = u.scale; color.xy = vec2(-p.b.y, p.a);": "uniform",
    "float a[2] = {u.scale, uv.x}; int i = 0; color.xy = vec2(-a[i], a[1]);": "uniform",
    "float a[2] = {u.scale, uv.x}; color.x = -a[u.count];": "divergent",
    "float a[2] = {u.scale, 1.0}; a[id] = 2.0; color.x = -a[0];": "quad",
    "float a[300]; a[7] = u.scale; a[200] = 1.0; color.x = -a[id];": "quad",
    "mat2 m = transpose(mat2(u.tint.xy, uv)); color.xy = vec2(-m[1].x, m[0].y);": "uniform",
    "color = u.tint; color.x = -color.y;": "uniform",
    # Through calls
    "color.xy = vec2(-wave(u.scale), wave(uv.x));": "uniform",
    "float s = 1.0, t = 1.0; raise(s, u.scale); raise(t, uv.x); color.xy = vec2(-s, t);": "uniform",
    "float s = 1.0; raise(s, uv.x); color.x = -s;": "divergent",
    "color.xy = vec2(-sign_of(u.scale), sign_of(uv.x));": "uniform",
    "color.x = -sign_of(uv.x);": "divergent",
    "keep(uv.x); keep(u.scale); color.x = -kept;": "uniform",
    # After branches and loops
    "float x = 1.0; if (uv.x > 0.0) x = 2.0; color.x = -x;": "divergent",
    "float x = 1.0; if (u.count > 0) x = 2.0; color.x = -x;": "uniform",
    "float x = 1.0; switch (id) { case 1: x = 2.0; } color.x = -x;": "quad",
    "float x = u.scale; if (uv.x > 0.0) results[0] = 1.0; color.x = -x;": "uniform",
    "if (uv.x > 0.0) { float x = 1.0; if (u.count > 0) x = given[0]; color.x = -x; }": "uniform",
    "float x = u.scale; bool no = false; if (no) x = uv.x; color.x = -x;": "uniform",
    "float x = 0.0; for (int i = 0; i < u.count; i++) x += 1.0; color.x = -x;": "uniform",
    "float x = 0.0; while (x < uv.x) x += 1.0; color.x = -x;": "divergent",
    "for (float x = 0.0; x < uv.x; x++) results[0] = -x;": "uniform",
    "float x; for (x = 0.0; x < 9.0; x++) if (x > uv.x) break; color.x = -x;": "divergent",
    "float x; for (x = 0.0; x < 9.0; x++) if (x > uv.x) discard; color.x = -x;": "uniform",
    "float x, y = 0.0; for (x = 0.0; x < 9.0; x++) { if (x > uv.x) continue; y++; }"
    "color.xy = vec2(-x, y);": "uniform",
    "float y = 0; for (int i = 0; i < 9; i++) { if (i > id) continue; y++; } color.x = -y;": "quad",
}
COMPUTE_VALUES = {
    "results[0] = -float(gl_NumWorkGroups.x);": "uniform",
    "results[0] = -float(group);": "workgroup",
    "results[0] = -float(gl_SubgroupID);": "subgroup",
    "results[0] = -float(lane);": "divergent",
    "results[0] = -float(gl_GlobalInvocationID.y);": "workgroup",
    "uvec3 id = gl_GlobalInvocationID; results[id.x] = -float(id.z);": "workgroup",
    "results[0] = -float(gl_SubgroupSize);": "uniform",
    "tile[lane] = given[lane]; barrier(); results[lane] = -tile[3];": "workgroup",
    "results[0] = -subgroupBroadcastFirst(given[lane]);": "subgroup",
    "results[0] = -subgroupBroadcastFirst(u.scale);": "uniform",
    "results[0] = -subgroupMax(given[group]);": "workgroup",
    "results[0] = -subgroupAdd(u.scale);": "subgroup",
    "results[0] = -subgroupInclusiveAdd(u.scale);": "divergent",
    "results[0] = -float(subgroupElect());": "divergent",
    "results[0] = -float(subgroupBallotBitCount(subgroupBallot(lane > 3)));": "subgroup",
}
NEGATING = "results[0] = -u.scale;"
CONTROLS = {
    "@": "uniform",
    "if (u.count > 0) { @ }": "uniform",
    "if (id > 0) { @ }": "quad",
    "if (uv.x > 0.0) { @ }": "divergent",
    "if (uv.x > 0.0) { if (u.count > 0) { @ } }": "divergent",
    "if (uv.x > 0.0) results[1] = 1.0; @": "uniform",
    "if (uv.x > 0.0) return; @": "divergent",
    "if (uv.x > 0.0) discard; @": "divergent",
    "if (uv.x > 0.0) demote; @": "uniform",
    "if (u.count > 0) discard; @": "uniform",
    "results[1] = sign_of(uv.x); @": "uniform",
    "bool no = false; if (uv.x > 0.0) { results[1] = 1.0; if (no) discard; } @": "uniform",
    "for (int i = 0; i < u.count; i++) { @ }": "uniform",
    "for (int i = 0; i < id; i++) { @ }": "quad",
    "for (int i = 0; i < id; i++) results[i] = 1.0; @": "uniform",
    "for (int i = 0; i < 9; i++) { @ if (uv.x > i) break; }": "divergent",
    "for (int i = 0; i < 9; i++) { @ if (uv.x > i) continue; results[i] = 1.0; }": "uniform",
    "for (int i = 0; i < 9; i++) { if (uv.x > i) continue; @ }": "divergent",
    "for (int i = 0; i < 9; i++) if (uv.x > i) return; @": "divergent",
    "for (int i = 0; ; i++) if (uv.x < i) { results[i] = 1.0; break; } @": "uniform",
    "switch (id) { case 0: results[1] = 1.0; default: @ }": "quad",
}


@pytest.mark.parametrize(("body", "level"), FRAGMENT_VALUES.items())
def test_a_value_in_a_fragment_shader(both_forms, body, level):
    assert [probed(form).value for form in both_forms(body, top=FUNCTIONS)] == [level, level]


@pytest.mark.parametrize(("body", "level"), COMPUTE_VALUES.items())
def test_a_value_in_a_compute_shader(both_forms, body, level):
    assert [probed(form).value for form in both_forms(body, "comp")] == [level, level]


@pytest.mark.parametrize(("body", "level"), CONTROLS.items())
def test_the_control_of_reaching_an_instruction(both_forms, body, level):
    forms = both_forms(body.replace("@", NEGATING), top=FUNCTIONS)
    assert [probed(form).control for form in forms] == [level, level]


def test_invocations_that_break_at_different_turns_meet_only_at_the_merge_block(both_forms):
    plain, _ = both_forms(f"for (int i = 0; ; i++) if (uv.x < i) {{ {NEGATING} break; }}")
    assert probed(plain).control == "divergent"
    assert plain.uniformity["condition"].dropna().tolist() == ["divergent"]


def test_a_function_has_the_worst_over_its_callers(both_forms):
    top = "float negated(float x) { return -x; }"
    plain, _ = both_forms(
        "color.x = negated(u.scale); if (id > 0) color.y = negated(uv.x);", top=top
    )
    assert (probed(plain).value, probed(plain).control) == ("divergent", "quad")
    calls = plain.uniformity.query("opcode == 'OpFunctionCall'")
    assert calls["value"].tolist() == ["uniform", "divergent"]


def test_one_member_of_an_input_block_may_be_flat(both_forms):
    top = "layout(location = 4) in Block { flat float a; float b; } block;"
    for member, level in (("a", "quad"), ("b", "divergent")):
        forms = both_forms(f"color.x = -block.{member};", top=top)
        assert [probed(form).value for form in forms] == [level, level]


LIST = "{ float size; float items[]; }"
REFERENCES = f"""#extension GL_EXT_buffer_reference : require
    layout(buffer_reference) readonly buffer In {LIST}; layout(buffer_reference) buffer Out {LIST};
    layout(push_constant) uniform Both {{ In a; Out b; }};"""


@pytest.mark.parametrize(
    ("top", "body", "level"),
    [
        (f"layout(binding = 5) buffer B {LIST} b;", "b.items[lane] = -b.size;", "uniform"),
        (f"layout(binding = 5) buffer B {LIST} b;", "b.items[lane] = -b.items[0];", "divergent"),
        (f"layout(binding = 5) volatile buffer B {LIST} b;", "results[0] = -b.size;", "divergent"),
        (
            f"#pragma use_vulkan_memory_model\nlayout(binding = 5) volatile buffer B {LIST} b;",
            "results[0] = -b.size;",
            "divergent",
        ),
        (REFERENCES, "b.items[lane] = -a.size;", "uniform"),
        (REFERENCES, "b.items[lane] = -b.items[0];", "divergent"),
    ],
)
def test_memory_varies_where_it_may_be_written(both_forms, top, body, level):
    assert [probed(form).value for form in both_forms(body, "comp", top)] == [level, level]


def test_specialization_may_take_either_side(both_forms):
    top = "layout(constant_id = 0) const bool FANCY = false;"
    plain, _ = both_forms("float x = 1.0; if (FANCY) x = uv.x; color.x = -x;", top=top)
    assert probed(plain).value == "divergent"


def test_code_that_constants_cut_off_has_constant_control(both_forms):
    plain, _ = both_forms("int n = 2; if (n > 3) color.x = -uv.x;")
    assert probed(plain).control == "constant"


def test_causes_lead_back_to_the_input(both_forms):
    plain, _ = both_forms("float x = 1.0; if (uv.x > 0.0) x = 2.0; color.x = -x;")
    table, listing = plain.uniformity.set_index("position"), plain.detailed_instructions
    position, opcodes = probed(plain).position, []
    while position in table.index:
        position = table.loc[position, "cause"]
        opcodes.append(listing["opcode"][position])
    expected = "OpBranchConditional OpFOrdGreaterThan OpLoad OpAccessChain OpVariable"
    assert opcodes == expected.split()
    assert (listing["name"][position], probed(plain).origin) == ("uv", position)


def test_the_table_has_every_instruction_of_a_block_and_ordered_levels(examples):
    table, instructions = examples.uniformity, examples.instructions
    assert len(table) == instructions["block"].notna().sum()
    assert (
        table["value"].dtype
        == table["control"].dtype
        == pd.CategoricalDtype(table["value"].cat.categories, ordered=True)
    )
    assert table["value"].cat.categories.tolist() == LEVELS
    assert table["control"].notna().all()
    assert table.loc[table["opcode"].isin(["OpStore", "OpLabel"]), "value"].isna().all()
    varies = (table[["value", "control", "condition"]] > "uniform").any(axis=1)
    assert table["cause"].notna().equals(varies)
