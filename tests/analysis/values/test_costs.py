"""Counts worked out by hand, for plain and optimised code alike."""

import pandas as pd
import pytest

COUNTS = "alu transcendental texture buffer_reads buffer_writes atomics barriers branches".split()
TOP = """
vec4 squared(vec4 x) { return x * x; }
layout(binding = 5) buffer Counter { uint counter; };
"""
CASES = {
    "color = shade;": {},
    "vec4 a = shade.wzyx; vec2 b = a.xy; color = vec4(b, a.zw);": {},
    "color = shade * shade;": {"alu": 4},
    "color.x = (shade * shade).y;": {"alu": 1},
    "vec4 unused = sin(shade); color = shade;": {},
    "float a = 2.0, b = a * 3.0; color.x = uv.x * (a + b);": {"alu": 1},
    "color.xy = (uv * uv) + (uv * uv);": {"alu": 4},
    "float a = 2.0; color.x = sqrt(a) + pow(a, sin(a));": {},
    "color.xy = vec2(uv.x + uv.y, uv.y + uv.x);": {"alu": 1},
    "color.xyz = sin(shade.xyz);": {"transcendental": 3},
    "color.x = dot(shade.xyz, shade.yzw);": {"alu": 3},
    "color.xyz = normalize(shade.xyz);": {"alu": 6, "transcendental": 1},
    "color = u.view * shade;": {"alu": 16, "buffer_reads": 16},
    "color = texture(image, uv);": {"texture": 1},
    "color = squared(squared(shade));": {"alu": 8},
    "color.x = u.scale + u.scale;": {"alu": 1, "buffer_reads": 1},
    "results[0] = given[id]; results[1] = 1.0;": {"buffer_reads": 1, "buffer_writes": 2},
    "atomicAdd(counter, 1u);": {"atomics": 1},
    "if (uv.x > 0.0) discard;": {"alu": 1, "branches": 1},
    "bool no = false; if (no) color = texture(image, uv);": {},
    "float x = 0.0; for (int i = 0; i < id; i++) x += uv.x; color = shade;": {},
    "for (int i = 0; i < 9; i++) results[i] = 1.0;": {"alu": 2, "buffer_writes": 1, "branches": 1},
}


@pytest.mark.parametrize(("body", "expected"), CASES.items())
def test_counts(both_forms, body, expected):
    for form in both_forms(body, top=TOP):
        counts = form.costs.iloc[0][COUNTS]
        assert counts[counts != 0].to_dict() == expected


def test_a_barrier_counts(both_forms):
    for form in both_forms("tile[lane] = 1.0; barrier(); results[lane] = tile[0];", "comp"):
        assert form.costs["barriers"].tolist() == [1]


def test_operations_in_loops_are_weighted_by_their_trips(both_forms):
    def figures(outer, inner):
        body = f"""for (int i = 0; i < {outer}; i++) for (int j = 0; j < {inner}; j++)
            results[i] = sin(given[j]);"""
        return both_forms(body)[0].costs.iloc[0]

    small, wider, large, unknown = figures(2, 2), figures(2, 3), figures(4, 3), figures("id", 3)
    assert small.operations == large.operations
    inner_turn = (wider.weighted_operations - small.weighted_operations) / 2
    assert 0 < inner_turn < small.operations
    assert large.weighted_operations == 2 * wider.weighted_operations
    assert (large.unknown_loops, unknown.unknown_loops) == (0, 1)


def test_specialization_constants_have_their_defaults(both_forms):
    top = "layout(constant_id = 0) const int QUALITY = 1;"
    plain, _ = both_forms("color = shade; if (QUALITY > 1) color = texture(image, uv);", top=top)
    assert plain.costs["texture"].tolist() == [0]


@pytest.mark.parametrize(
    ("body", "live"),
    [
        ("color = u.tint * u.scale;", 0),
        ("color.x = sin(cos(uv.x));", 1),
        ("color = shade;", 4),
        ("vec4 a = shade, b = sin(a); results[0] = dot(a, b);", 8),
        ("vec4 a = shade; for (int i = 0; i < 9; i++) results[i] = dot(a, vec4(i));", 5),
    ],
)
def test_the_most_live_scalars(both_forms, body, live):
    assert [form.costs["max_live"][0] for form in both_forms(body)] == [live, live]


def test_blocks_and_lines_add_up_to_their_entry_point(examples):
    single = examples.select([name for name in examples.modules.index if "glsl-debug/" in name])
    sums = [*COUNTS, "operations", "weighted_operations"]
    whole, blocks, lines = (
        table.groupby("module", observed=True).agg(dict.fromkeys(sums, "sum") | {"max_live": "max"})
        for table in (single.costs, single.block_costs, single.line_costs)
    )
    pd.testing.assert_frame_equal(blocks, whole.astype("int64"))
    pd.testing.assert_frame_equal(lines[sums], whole[sums].astype("int64"))


def test_optimising_changes_little(examples):
    costs = examples.costs.astype({"module": str}).set_index("module")["operations"]
    optimised = costs[costs.index.str.startswith("glsl-opt/")]
    ratios = costs[optimised.index.str.replace("-opt", "")].to_numpy() / optimised.to_numpy()
    assert len(ratios) > 20
    assert 0.95 < pd.Series(ratios).median() < 1.05


@pytest.mark.parametrize("passing", ["OpPhi %pointer %data %entry", "OpFunctionCall %pointer %get"])
def test_memory_is_accessed_through_a_pointer_that_is_merged_or_returned(build, passing):
    module = build(
        f"""OpBranch %next | %next = OpLabel | %passed = {passing}
        %old = OpLoad %int %passed | %new = OpIAdd %int %old %one | OpStore %passed %new
        OpReturn""",
        top="""%pointer = OpTypePointer CrossWorkgroup %int | %getter = OpTypeFunction %pointer
        %data = OpVariable %pointer CrossWorkgroup""",
        rest="""%get = OpFunction %pointer None %getter | %body = OpLabel | OpReturnValue %data
        OpFunctionEnd""",
    )
    counts = module.costs.iloc[0][COUNTS]
    assert counts[counts != 0].to_dict() == {"alu": 1, "buffer_reads": 1, "buffer_writes": 1}
    assert module.uniformity.query("opcode == 'OpLoad'")["value"].tolist() == ["divergent"]
