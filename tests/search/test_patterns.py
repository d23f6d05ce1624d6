"""The pattern language, rule by rule, on a module that is small enough to check by eye."""

import io
import pickle
from collections import Counter

import pandas as pd
import pytest
from handmade import in_function, op
from helpers.parquet import read_parquet
from hypothesis import given, settings
from hypothesis import strategies as st

import spvnb

TEXT = """
OpCapability Shader
%1 = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
%2 = OpString "a.frag"
OpName %30 "shade(f1;"
OpName %32 "<b>v</b>"
OpDecorate %19 SpecId 7
%3 = OpTypeVoid
%4 = OpTypeFunction %3
%5 = OpTypeFloat 32
%6 = OpTypeFloat 16
%7 = OpTypeInt 64 0
%8 = OpTypeVector %5 2
%9 = OpTypePointer Function %8
%10 = OpTypeBool
%11 = OpConstant %5 2
%12 = OpConstant %5 0.1
%13 = OpConstant %6 0x1.998p-4
%14 = OpConstant %7 0xFFFFFFFFFFFFFFFF
%15 = OpConstant %7 2
%16 = OpConstantComposite %8 %11 %11
%17 = OpConstantComposite %8 %11 %12
%18 = OpConstantNull %8
%19 = OpSpecConstant %5 2
%20 = OpConstantTrue %10
%21 = OpConstantNull %10
%22 = OpConstant %6 0x1p+16
%30 = OpFunction %3 Inline|Pure %4
%31 = OpLabel
%32 = OpVariable %9 Function
%33 = OpLoad %8 %32
OpLine %2 1 1
%34 = OpLoad %8 %32
%35 = OpDot %5 %33 %34
%36 = OpExtInst %5 %1 Sqrt %35
%37 = OpFMul %5 %36 %36
%38 = OpFAdd %5 %11 %37
%39 = OpFSub %5 %12 %37
OpStore %32 %16
%40 = OpLoad %8 %32
%41 = OpDot %5 %33 %40
%42 = OpLoad %8 %32 Volatile
%43 = OpDot %5 %40 %42
%44 = OpExtInst %5 %1 FMax %12 %43
%45 = OpCompositeExtract %5 %40 1
%46 = OpCompositeConstruct %8 %12 %12
OpBranch %50
%50 = OpLabel
%51 = OpLoad %8 %32 Aligned 4
%52 = OpDot %5 %40 %51
%53 = OpAccessChain %9 %32 %15 %15
OpReturn
OpFunctionEnd
"""


@pytest.fixture(scope="module")
def module():
    return spvnb.assemble(TEXT)


@pytest.mark.parametrize(
    ("pattern", "options", "results"),
    [
        ("OpFAdd(OpFMul, _)", {}, [38]),
        ("OpFAdd(OpFMul, _)", {"commutative": False}, []),
        ("OpFSub(OpFMul, _)", {}, []),
        ("FMax(OpDot, 0.1)", {}, [44]),
        ("OpExtInst(_, _, OpDot, _)", {}, []),
        ("OpExtInst(OpExtInstImport, _, _, OpDot)", {}, [44]),
        ("OpFMul(x, x)", {}, [37]),
        ("(OpFAdd|OpFMul)(x, x)", {}, [37]),
        ("(OpFAdd|OpFSub)(OpFMul, _)", {}, [38]),  # Only the sum is tried in both orders.
        ("(FMax|OpFSub|OpFAdd)(0.1, _)", {}, [39, 44]),
        ("OpFAdd((OpDot|OpFMul)(x, x), _)", {}, [38]),
        ("(Sqrt|OpFNegate)(OpDot)", {}, [36]),
        ("(Sqrt|OpFNegate) (OpDot|OpFMul)", {}, [36]),
        ("(Sqrt|OpFNegate) (OpDot)", {}, []),
        ("(OpFAdd|_)(x, x)", {}, [16, 37, 46]),
        ("OpFAdd(...)|OpFMul(x, x)", {}, [37, 38]),
        ("OpDot(x, x)", {}, []),
        ("OpDot(x, x)", {"merge_loads": True}, [35]),
        ("Sqrt(OpDot(x, x))", {"merge_loads": True}, [36]),
        ("OpDot(OpLoad(p), OpLoad(p))", {}, [35, 41, 43, 52]),
        ("sqrt", {}, [36]),
        ("OpLoad OpLoad", {}, [33]),
        ("OpLoad OpLoad", {"debug": True}, []),
        ("OpLoad _ OpLoad", {"debug": True}, [33, 40]),
        ("OpLoad; OpLine; OpLoad", {}, [33]),
        ("OpLoad ... OpStore", {}, [33, 34]),
        ("OpLoad ... OpReturn", {}, [51]),
        ("v=OpLoad ... OpCompositeExtract(v, 1)", {}, [40]),
        ("OpF*(_, OpFMul)", {}, [38, 39]),
        ("_(0.1, OpFMul|OpDot)", {}, [39, 44]),
        ("OpAccessChain(_, 2)", {}, []),
        ("OpAccessChain(_, 2, ...)", {}, [53]),
        ("OpLoad(_, Aligned, 4)", {}, [51]),
        ("OpFunction(Pure, _)", {}, [30]),
        ("OpFunction(Const, _)", {}, []),
        ("OpVariable(Function)", {}, [32]),
        ('OpString("a.frag")', {}, [2]),
        ('OpString("a")', {}, []),
        ("2", {}, [11, 15, 16]),
        ("2.0", {}, [11, 16]),
        ("OpSpecConstant(2)", {}, [19]),
        ("0.1", {}, [12, 13, 46]),
        ("-1", {}, [14]),
        ("0xFFFFFFFFFFFFFFFF", {}, [14]),
        ("0", {}, [18]),
        ("true", {}, [20]),
        ("false", {}, [21]),
        ("inf", {}, [22]),
        ("1e30", {}, []),
        ("OpConstant & type(f16)", {}, [13, 22]),
        ("OpConstant & !type(f*)", {}, [14, 15]),
        ("OpConstantNull & type(vec2)", {}, [18]),
        ("OpConstantNull & type(vec)", {}, []),
        ("OpConstantNull & type(bool|'vec2<f32>')", {}, [18, 21]),
        ('type("ptr<Function,vec2<*>>")', {}, [32, 53]),
        ("OpTypeFloat & type(*)", {}, []),
        ("_(type(vec2), 1)", {}, [45]),
        ("OpFAdd|OpDot & type(f16)", {}, [38]),
        ("(OpFAdd|OpDot) & type(f16)", {}, []),
        ("OpF* & !(OpFunction*|OpFMul)", {}, [38, 39]),
        ("!!OpFAdd", {}, [38]),
        ("OpLoad !OpLoad", {}, [34, 40, 42, 51]),
        ("OpLoad & !OpLoad(_, Volatile)", {}, [33, 34, 40, 51]),
        ("OpFAdd(!2, _)", {}, [38]),
        ("OpFAdd(!2, _)", {"commutative": False}, []),
        ("OpDot(x, !x)", {"merge_loads": True}, [41, 43, 52]),
        ("OpF* & _(_, _) & !_(x, x) & type(f32)", {}, [38, 39]),
        ("v=OpLoad OpDot & !OpDot(v, _)", {"commutative": False}, [34, 40, 42, 51]),
        ("v=OpLoad OpDot & !OpDot(v, _)", {}, []),
    ],
)
def test_what_matches(module, pattern, options, results):
    assert module.search(pattern, **options).result_id.tolist() == results


DECORATED = """
OpDecorate %1 Binding 3
OpDecorate %1 DescriptorSet 3
OpDecorate %2 Binding 4
OpDecorate %2 DescriptorSet 3
OpDecorate %3 BuiltIn FragCoord
OpMemberDecorate %11 0 Flat
OpDecorate %9 Flat
%9 = OpDecorationGroup
OpGroupDecorate %9 %4
%10 = OpTypeFloat 32
%11 = OpTypeStruct %10
%12 = OpTypePointer Input %11
%1 = OpVariable %12 Input
%2 = OpVariable %12 Input
%3 = OpVariable %12 Input
%4 = OpVariable %12 Input
"""


@pytest.mark.parametrize(
    ("pattern", "results"),
    [
        ("decorated(Binding)", [1, 2]),
        ("decorated(Binding, 4)", [2]),
        ("decorated(Binding|BuiltIn, !4)", [1, 3]),
        ("decorated(BuiltIn, FragCoord)", [3]),
        ("decorated(Binding, n) & decorated(Descr*, n)", [1]),
        ("decorated(Binding, _, _)", []),
        ("OpVariable & decorated(Flat)", [4]),
        ("OpVariable & !decorated(Binding|Flat)", [3]),
        ("OpTypeStruct & decorated(Flat)", []),
    ],
)
def test_decorations(pattern, results):
    assert spvnb.assemble(DECORATED).search(pattern).result_id.tolist() == results


def places(table):
    return set(zip(table.module, table.position, strict=True))


def test_tests_agree_with_the_tables(examples):
    rows = examples.detailed_instructions
    assert places(examples.search("type(vec3)")) == places(
        rows[rows.type.str.startswith("vec3<", na=False)]
    )
    marked = examples.decorations.query("decoration == 'NonUniform'")
    hits = examples.search("decorated(NonUniform)")
    assert (
        set(zip(hits.module, hits.result_id, strict=True))
        == set(zip(marked.module, marked.id, strict=True))
        != set()
    )


@pytest.mark.parametrize(
    "term", ["OpFMul(x, x)", "_(OpLoad, 2)", "type(f32)", "Sqrt|decorated(Location)"]
)
def test_a_term_and_its_negation_share_out_all_instructions(sample, term):
    some, others = places(sample.search(term)), places(sample.search(f"!({term})"))
    assert some
    assert others == places(sample.search("_")) - some


def test_a_hit_says_where_and_what(module):
    (hit,) = module.search("OpFAdd(m=OpFMul(Sqrt, _), k)").to_dict("records")
    assert list(hit.values())[:6] == [module.name, 36, 30, "shade", 31, "%38/OpFAdd/0"]
    assert (hit["opcode"], hit["result_id"], hit["type"]) == ("OpFAdd", 38, "f32")
    assert (hit["matched"], hit["positions"]) == ("Sqrt OpFMul OpFAdd", "34 35 36")
    assert (hit["m"], hit["k"]) == (37, 11)
    assert module.find(hit["descriptor"]) == 36


def test_a_variable_of_an_alternative_not_taken_is_null(module):
    hits = module.search("OpFAdd(x, ...)|OpFSub(_, y)")
    assert hits[["x", "y"]].fillna(0).to_numpy().tolist() == [[11, 0], [0, 37]]


def test_no_hits_have_the_same_columns(module):
    some, none = module.search("OpLoad(p)"), module.search("OpKill ... OpLoad(p)")
    assert some.dtypes.astype(str).to_dict() == none.dtypes.astype(str).to_dict()
    pd.testing.assert_frame_equal(read_parquet(io.BytesIO(some.to_parquet())), some)


def test_one_name_covers_glsl_and_opencl(examples):
    assert set(examples.search("Sqrt").matched) == {"Sqrt", "sqrt"}


def test_merged_loads_find_in_plain_code_what_the_optimiser_shows(examples):
    plain, optimised = examples["glsl/nbody.comp.spv"], examples["glsl-opt/nbody.comp.spv"]
    assert plain.search("OpDot(x, x)").empty
    assert len(plain.search("OpDot(x, x)", merge_loads=True)) == 1
    assert len(optimised.search("OpDot(x, x)")) == 1


@pytest.mark.parametrize(
    ("pattern", "column", "cause"),
    [
        ("OpFAdd(OpFMull, _)", 8, "no instruction or enumerant 'OpFMull'; did you mean 'OpFMul'?"),
        ("OpLoad fadd", 8, "did you mean 'OpFAdd'?"),
        ("OpSqrt(_)", 1, "did you mean 'Sqrt'?"),
        ("OpNothing*", 1, "there is no instruction"),
        ("", 1, "expected an instruction, not the end of the pattern"),
        ("OpLoad ...", 11, "expected an instruction"),
        ("OpFAdd(x, y", 12, "expected ',' or ')', not the end"),
        ("OpFAdd(x y)", 10, "expected ',' or ')', not 'y'"),
        ("OpFAdd(..., x)", 11, "... ends the operands"),
        ("OpLoad)", 7, "expected an instruction, not ')'"),
        ("OpFAdd(x)", 1, "OpFAdd needs 2 operands"),
        ("OpFNegate(x, y)", 1, "OpFNegate has 1 operand "),
        ("OpLoad(%12)", 8, "write a variable"),
        ('OpName(_, "main)', 11, "closing quote"),
        ("OpFAdd(sqrt, _)", 8, "could be a variable or an extended instruction"),
        ("OpLoad(block)", 8, "is a column of the hits"),
        ("X=OpLoad", 1, "lower case"),
        ("OpLoad(p)|OpKill ... OpStore(p, _)", 8, "each alternative needs it"),
        ("Sin(" * 40 + "_" + ")" * 40, 133, "nested more than 32 deep"),
        ("type(vec2<f32>)", 10, "goes in quotes"),
        ("type()", 6, "expected a type, not ')'"),
        ("decorated(NonUnifrom)", 11, "no decoration 'NonUnifrom'; did you mean 'NonUniform'?"),
        ("(OpLoad OpStore)", 9, "expected ')', not 'OpStore'"),
        ("OpLoad &", 9, "expected an instruction"),
        ("OpDot(!x, x)", 8, "'x' is under !"),
        ("OpStore(p, _) ... OpLoad(!p)", 27, "'p' is under !"),
        ("OpDot(x|2, !x)", 13, "'x' is under !"),
        ("_ " * 1000, 513, "more than 256"),
    ],
)
def test_a_bad_pattern_gets_its_column(module, pattern, column, cause):
    with pytest.raises(spvnb.SpirvError) as caught:
        module.search(pattern)
    assert str(caught.value).startswith(f"pattern: column {column}: ")
    assert cause in str(pickle.loads(pickle.dumps(caught.value)))


def test_a_pattern_of_several_lines_gets_its_line(module):
    with pytest.raises(spvnb.SpirvError, match="line 2, column 3"):
        module.search("OpLoad\n  OpStor")


WORDS = "OpLoad OpDot Sqrt Op* _ x y x= ( ) , | ... 2 -0.5 1e999 true None '' é".split()
WORDS += "! & type( decorated( SpecId".split()


def test_any_text_gives_hits_or_an_error_with_its_place(module):
    outcomes = Counter()

    @settings(max_examples=500)
    @given(st.lists(st.sampled_from(WORDS), max_size=7))
    def search(words):
        pattern = " ".join(words)
        try:
            hits = module.search(pattern)
        except spvnb.SpirvError as error:
            assert 1 <= error.column <= len(pattern) + 1
            outcomes["refused"] += 1
        else:
            assert hits.position.is_unique
            outcomes["found" if len(hits) else "none"] += 1

    search()
    assert min(outcomes["refused"], outcomes["found"]) >= 5, outcomes


def test_a_long_block_and_a_deep_shape_stay_cheap():
    """Trying every pair, or every order of operands, would take hours."""
    stores = [op("Store", 9, 9)] * 50_000
    sums = [op("FAdd", 1, 100 + at, 99 + at, 98 + at) for at in range(40)]
    with pytest.warns(spvnb.SpirvWarning):
        module = spvnb.read(in_function(*stores, *sums, op("Return")))
    assert module.search("OpStore(p, _) ... OpStore(p, v) ... OpLoad(p)").empty
    assert len(module.search("OpFAdd(" * 30 + "_" + ", _)" * 30)) == 11


def test_hits_are_shown_in_their_listing(module):
    shown = module.show_hits("OpFAdd(OpFMul(Sqrt, _), _)", context=1)
    assert shown.listings[module.name].positions.tolist() == [33, 34, 35, 36, 37]
    assert shown._repr_html_().count("<mark>") == repr(shown).count("; <--") == 3
    assert repr(module.show_hits("OpKill")) == "; No hits."


def test_shown_hits_are_bounded_and_escaped(examples, module):
    shown = examples.show_hits("OpFunction")
    assert sum(each._repr_html_().count("<mark>") for each in shown.listings.values()) == 5
    assert "Showing 5 of" in shown._repr_html_()
    html = spvnb.load({"<i>x": module.to_bytes()}).show_hits("OpName")._repr_html_()
    assert "&lt;b&gt;v" in html
    assert "<i>x" not in html


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"hits": pd.DataFrame({"module": ["a"]})}, "needs a column 'position'"),
        ({"hits": pd.DataFrame({"module": ["a"], "position": [1]})}, "in another module"),
        ({"hits": "OpLoad", "limit": 0}, "limit must be"),
    ],
)
def test_what_cannot_be_shown(module, arguments, cause):
    with pytest.raises(spvnb.SpirvError, match=cause):
        module.show_hits(**arguments)


def test_operands_after_alternatives_belong_to_the_last_with_a_warning(module, recwarn):
    assert module.search("OpReturn|OpFMul(x, x)").opcode.tolist() == ["OpFMul", "OpReturn"]
    assert not recwarn  # A return has no operands, so they cannot have been meant for it.
    with pytest.warns(spvnb.SpirvWarning, match=r"write \(OpFAdd\|OpFMul\)\(x, x\) to give"):
        assert module.search("OpFAdd|OpFMul(x, x)").result_id.tolist() == [37, 38]


def test_shared_operands_must_suit_each_alternative(module):
    with pytest.raises(spvnb.SpirvError, match="column 9: OpFNegate has 1 operand"):
        module.search("(OpFAdd|OpFNegate)(x, x)")


def test_the_manuals_join_gives_each_hit_its_block(module):
    hits = module.search("OpDot")
    blocks = module.blocks.rename(columns={"id": "block", "position": "block_position"})
    assert hits.merge(blocks).terminator.tolist() == ["OpBranch"] * 3 + ["OpReturn"]
