"""The `types`, `constants` and `decorations` tables, against SPIRV-Tools and worked values."""

import math
import re

import pandas as pd
import pytest

import spvnb

HEAD = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n"
TABLES = ("types", "constants", "decorations")


@pytest.fixture
def build():
    return lambda text: spvnb.assemble(HEAD + text)


def marked(module, column):
    return module.types.set_index("id")[column].dropna().to_dict()


def test_structure_ignores_names_and_a_duplicate_needs_equal_decorations(build):
    module = build("""
        OpName %10 "A"
        OpName %11 "B"
        OpDecorate %6 ArrayStride 4
        OpDecorate %7 ArrayStride 16
        OpMemberDecorate %10 0 Offset 0
        OpMemberDecorate %10 1 Offset 4
        OpMemberDecorate %11 0 Offset 0
        OpMemberDecorate %11 1 Offset 4
        OpMemberDecorate %12 1 Offset 4
        OpMemberDecorate %12 0 Offset 0
        %1 = OpTypeInt 32 0
        %2 = OpConstant %1 3
        %3 = OpConstant %1 3
        %4 = OpSpecConstant %1 3
        %5 = OpSpecConstant %1 3
        %6 = OpTypeArray %1 %2
        %7 = OpTypeArray %1 %3
        %8 = OpTypeArray %1 %4
        %9 = OpTypeArray %1 %5
        %10 = OpTypeStruct %1 %6
        %11 = OpTypeStruct %1 %7
        %12 = OpTypeStruct %1 %6
        %13 = OpTypeStruct %6 %1
    """)
    assert marked(module, "same_as") == {7: 6, 11: 10, 12: 10}
    assert marked(module, "duplicate_of") == {12: 10}
    types = module.types.set_index("id")
    assert types.type[[6, 10, 13]].tolist() == ["array<u32, 3>", "A", "struct{array<u32, 3>, u32}"]
    assert types.num_uses[[6, 10]].tolist() == [3, 0]


def test_recursive_types_are_compared_all_the_way_round(build):
    lists = "".join(
        f"""OpTypeForwardPointer %{n + 1} PhysicalStorageBuffer
        %{n} = OpTypeStruct %{n + 1} %{item}
        %{n + 1} = OpTypePointer PhysicalStorageBuffer %{n}
        """
        for n, item in ((10, 1), (20, 1), (30, 2))
    )
    module = build(f"%1 = OpTypeInt 32 0\n%2 = OpTypeFloat 32\n{lists}%40 = OpTypeStruct %11 %1")
    assert marked(module, "same_as") == {20: 10, 21: 11, 40: 10}


@pytest.mark.parametrize(
    ("depth", "cycle", "marks"),
    [
        (400, "", 400),
        (250, "%2 = OpTypeStruct %2 %3\n%3 = OpTypeVoid", 250),
        (400, "%2 = OpTypeStruct %2 %3\n%3 = OpTypeVoid", 0),
    ],
)
def test_types_nested_beyond_the_limit_are_never_marked_wrongly(build, depth, cycle, marks):
    towers = "".join(
        f"%{base + n} = OpTypeStruct %{base + n - 1 if n else 1}\n"
        for base in (1000, 2000)
        for n in range(depth)
    )
    found = marked(build(f"%1 = OpTypeBool\n{towers}{cycle}"), "same_as")
    assert found == {2000 + n: 1000 + n for n in range(marks)}


def test_constants_of_every_kind(build):
    constants = build("""
        OpName %14 "size"
        OpDecorate %14 SpecId 7
        %1 = OpTypeInt 64 1
        %2 = OpTypeFloat 16
        %3 = OpTypeBool
        %4 = OpTypeVector %2 2
        %5 = OpTypeMatrix %4 2
        %10 = OpConstant %1 -9007199254740993
        %11 = OpConstant %2 1.5
        %12 = OpConstantComposite %4 %11 %11
        %13 = OpConstantNull %4
        %14 = OpSpecConstant %1 8
        %15 = OpConstantComposite %5 %12 %13
        %16 = OpSpecConstantOp %1 IMul %14 %10
        %17 = OpConstantTrue %3
        %18 = OpConstantComposite %4 %18 %99
    """).constants.set_index("id")
    assert constants.text[:8].tolist() == [
        *("-9007199254740993", "1.5", "(1.5, 1.5)", "null", "8", "((1.5, 1.5), null)"),
        *("(OpIMul, size, -9007199254740993)", "true"),
    ]
    assert "…" in constants.text[18]
    assert constants.value[[11, 14, 17]].tolist() == [1.5, 8, 1]
    assert math.isnan(constants.value[12])
    assert constants.index[constants.specialized].tolist() == [14, 16]
    assert constants.spec_id.dropna().to_dict() == {14: 7}
    assert constants.type[15] == "mat2x2<f16>"


def test_groups_decorate_each_of_their_targets(build):
    module = build("""
        OpMemberName %4 1 "second"
        OpDecorate %1 RelaxedPrecision
        OpDecorate %1 Location 3
        %1 = OpDecorationGroup
        OpGroupDecorate %1 %5 %6
        OpGroupMemberDecorate %1 %4 1
        %2 = OpTypeFloat 32
        %3 = OpTypePointer Input %2
        %4 = OpTypeStruct %2 %2
        %5 = OpVariable %3 Input
        %6 = OpVariable %3 Input
    """)
    ours = module.decorations.query("group == 1")
    assert ours.id.tolist() == [5, 5, 6, 6, 4, 4]
    assert ours.decoration.tolist() == ["RelaxedPrecision", "Location"] * 3
    assert ours.value.fillna(-1).tolist() == [-1, 3] * 3
    assert ours.member.fillna(-1).tolist() == [-1, -1, -1, -1, 1, 1]
    assert set(ours.member_name.dropna()) == {"second"}


def test_groups_that_would_fill_the_memory_are_left_out(build):
    module = build(
        "OpDecorate %1 Flat\n" * 1100 + "%1 = OpDecorationGroup\nOpGroupDecorate %1" + " %2" * 1000
    )
    with pytest.warns(spvnb.SpirvWarning, match="groups apply over 1,000,000"):
        assert len(module.decorations) == 1100


def test_decorations_read_as_spirv_dis_prints_them(examples, tool):
    for module in list(examples)[::9]:
        listing = tool("spirv-dis", "--raw-id", "-", data=module.to_bytes()).decode()
        lines = re.findall(r"^ *Op(?:Member)?Decorate(?:String)? %(.*)", listing, re.MULTILINE)
        rows = module.decorations.query("group.isna()")[["id", "member", "decoration", "text"]]
        ours = [" ".join(str(cell) for cell in row if not pd.isna(cell)) for row in rows.to_numpy()]
        assert ours == [line.replace('"', "") for line in lines], module.name


@pytest.mark.parametrize("table", TABLES)
def test_a_corpus_has_the_rows_of_its_modules(examples, build, table, tmp_path):
    whole = getattr(examples, table)
    for module in list(examples)[::25]:
        part = whole[whole.module == module.name].reset_index(drop=True)
        pd.testing.assert_frame_equal(part, getattr(module, table), check_categorical=False)
    empty = getattr(build(""), table)
    assert empty.empty
    assert empty.dtypes.map(str).to_dict() == whole.dtypes.map(str).to_dict()
    assert not set(whole.columns) & set(dir(pd.DataFrame))
    whole.to_parquet(tmp_path / "table.parquet")


def declared(text):
    return spvnb.assemble("%1 = OpTypeInt 32 1\n%2 = OpTypeFloat 32\n" + text.replace(" | ", "\n"))


def test_a_continuation_is_part_of_its_struct():
    module = declared("""%3 = OpTypeFloat 16 | %10 = OpTypeStruct %1 | OpTypeStructContinuedINTEL %2
        %11 = OpTypeStruct %1 | OpTypeStructContinuedINTEL %3 | %12 = OpTypeStruct %1
        %13 = OpTypeStruct %1 | OpTypeStructContinuedINTEL %2""")
    assert module.types["duplicate_of"].fillna(0).tolist()[3:] == [0, 0, 0, 10]


def test_the_value_of_an_expression_and_of_a_null():
    module = declared("""%3 = OpSpecConstant %1 4 | %4 = OpSpecConstantOp %1 IMul %3 %3
        %5 = OpConstantNull %2 | %6 = OpConstant %1 1000000000 | %7 = OpTypeArray %1 %6
        %8 = OpTypeStruct %2 %7 | %9 = OpConstantNull %8
        %10 = OpSpecConstantOp %8 CompositeInsert %4 %9 1 7
        %11 = OpSpecConstantOp %1 CompositeExtract %10 1 7
        %12 = OpSpecConstantOp %1 CompositeExtract %10 1 8
        %13 = OpSpecConstantOp %2 CompositeExtract %10 0""")
    values = module.constants.set_index("id")["value"].dropna().to_dict()
    assert values == {3: 4, 4: 16, 5: 0, 6: 1e9, 11: 16, 12: 0, 13: 0}
