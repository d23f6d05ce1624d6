"""Functions, blocks, edges, loops, phis and calls."""

import io
import random
import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from helpers.building import KERNEL, from_graph, ids, rows

import spvnb
from spvnb.analysis.control.calls import functions_reached
from spvnb.analysis.control.function_lookup import find_function
from spvnb.binary.series import concat_frames

TABLES = """functions blocks edges loops phis calls variables accesses parameters globals_used
    instruction_descriptors""".split()
DIAMOND = """
    OpBranch %test
    %test = OpLabel | OpSelectionMerge %join None | OpBranchConditional %yes %then %else
    %then = OpLabel | %sum = OpIAdd %int %one %one | OpBranch %join
    %else = OpLabel | OpNoLine | OpBranch %join
    %join = OpLabel | %picked = OpPhi %int %sum %then %zero %else | OpReturn"""


def test_edges_are_those_of_spirv_cfg(examples, tool):
    styles = {"merge": "dashed", "continue": "dotted"}
    for module in list(examples)[::4]:
        dot = tool("spirv-cfg", "-", data=module.to_bytes()).decode()
        theirs = Counter(re.findall(r"^(\d+) -> (\d+)(?: \[style=(\w+)\])?;", dot, re.M))
        edges = module.edges[["source", "target", "kind"]].itertuples(index=False)
        assert Counter((str(a), str(b), styles.get(kind, "")) for a, b, kind in edges) == theirs


def test_a_selection(build):
    module = build(DIAMOND)
    columns = "id", "num_instructions", "merge_block", "immediate_dominator"
    assert rows(module, module.blocks, *columns, "immediate_post_dominator", "construct") == [
        ("entry", 2, None, None, "test", None),
        ("test", 3, "join", "entry", "join", "test"),
        ("then", 3, None, "test", "join", "test"),
        ("else", 3, None, "test", "join", "test"),
        ("join", 3, None, "test", None, None),
    ]
    assert rows(module, module.edges, "kind")[:4] == ["branch", "merge", "true", "false"]
    assert rows(module, module.phis, "block", "result_id", "predecessor", "value") == [
        ("join", "picked", "then", "sum"),
        ("join", "picked", "else", "zero"),
    ]
    columns = "num_blocks", "num_instructions", "cyclomatic_complexity", "nesting_depth"
    assert rows(module, module.functions, *columns) == [(5, 16, 2, 1)]


@pytest.mark.parametrize(
    ("first", "second", "holding"),
    [
        ("entry", "entry", "dominates post_dominates outside branchless nothing"),
        ("entry", "test", "dominates outside branchless nothing"),
        ("entry", "join", "dominates outside"),
        ("test", "then", "dominates"),
        ("then", "join", "outside branchless"),
        ("else", "join", "outside branchless nothing"),
        ("join", "then", "post_dominates"),
        ("then", "else", ""),
    ],
)
def test_questions_about_two_blocks(build, first, second, holding):
    module = build(DIAMOND)
    questions = {
        "dominates": module.dominates,
        "post_dominates": module.post_dominates,
        "outside": module.is_outside_flow_control,
        "branchless": module.is_branchless,
        "nothing": module.does_nothing,
    }
    assert [name for name, ask in questions.items() if ask(first, second)] == holding.split()


def test_a_block_by_id_name_or_spelling(build):
    module = build(DIAMOND)
    test = ids(module)["test"]
    assert all(module.dominates(each, "then") for each in (test, f"%{test}", "test", "%test"))
    with pytest.raises(spvnb.SpirvError, match="no block is named 'tset'; did you mean 'test'"):
        module.dominates("tset", "then")
    with pytest.raises(spvnb.SpirvError, match="no block has the id 9999"):
        module.dominates(9999, "then")


@pytest.mark.parametrize(
    "terminator",
    [
        "OpKill",
        "OpTerminateInvocation",
        "OpEmitMeshTasksEXT %one %one %one",
        "OpTerminateRayKHR",
        "OpIgnoreIntersectionKHR",
        "OpAbortKHR %int %one",
    ],
)
def test_every_terminator_ends_a_block_like_any_other(build, terminator):
    module = build(f"OpBranch %last | %last = OpLabel | {terminator} | OpNoLine")
    assert rows(module, module.blocks, "id", "terminator", "num_instructions", "reachable")[1:] == [
        ("last", terminator.split()[0], 2, True)
    ]
    assert module.post_dominates("last", "entry")
    assert not module.functions["pure"].item()


@pytest.mark.filterwarnings("ignore::spvnb.SpirvWarning")
def test_a_terminator_that_is_newer_than_the_grammar(build):
    module = build("!0x0001FFF0 | OpNoLine | %next = OpLabel | OpReturn")
    assert rows(module, module.blocks, "terminator") == ["OpUnknown(65520)", "OpReturn"]
    assert rows(module, module.functions, "side_effects") == ["unknown"]


def test_an_import_has_an_empty_graph(build):
    module = build(
        "%1 = OpFunctionCall %void %900 | OpReturn",
        notes='OpDecorate %900 LinkageAttributes "elsewhere" Import',
        rest="%900 = OpFunction %void None %action | OpFunctionEnd",
    )
    columns = "name", "num_blocks", "cyclomatic_complexity", "reachable", "side_effects"
    assert rows(module, module.functions, *columns) == [
        ("main", 1, 1, True, "unknown"),
        ("elsewhere", 0, 0, True, "unknown"),
    ]
    assert 900 not in set(module.blocks["function"])


def test_an_unreachable_merge_block_and_a_dead_continue_block(build):
    module = build("""
        OpBranch %loop
        %loop = OpLabel | OpLoopMerge %after %again None | OpBranch %body
        %body = OpLabel | OpReturn
        %again = OpLabel | OpBranch %loop
        %after = OpLabel | OpUnreachable""")
    assert rows(module, module.blocks, "id", "reachable", "immediate_dominator", "loop")[2:] == [
        ("body", True, "loop", "loop"),
        ("again", False, None, "loop"),
        ("after", False, None, None),
    ]
    assert rows(module, module.edges.query("back_edge"), "source", "target") == [("again", "loop")]


def test_an_endless_loop(build):
    module = build("""
        OpBranch %loop
        %loop = OpLabel | OpLoopMerge %after %loop None | OpBranch %loop
        %after = OpLabel | OpUnreachable""")
    assert rows(module, module.loops, "header", "form", "exit_test") == [
        ("loop", "while", "neither")
    ]
    assert module.blocks["immediate_post_dominator"].isna().all()
    assert module.is_outside_flow_control("entry", "after")
    assert not from_graph([[1], [0], []]).is_branchless(10, 12)


def test_irreducible_flow(build):
    module = build(
        """OpBranchConditional %yes %left %right
        %left = OpLabel | OpBranch %right
        %right = OpLabel | OpBranchConditional %yes %left %done
        %done = OpLabel | OpReturn""",
        model=KERNEL,
    )
    assert rows(module, module.functions, "irreducible", "num_loops") == [(True, 0)]
    assert rows(module, module.blocks, "immediate_dominator") == [None, "entry", "entry", "right"]


def test_an_unroll_hint_does_not_make_a_kernel_structured(build):
    module = build(
        """OpBranch %loop
        %loop = OpLabel | OpLoopMerge %ended %body Unroll | OpBranchConditional %yes %body %ended
        %body = OpLabel | OpBranchConditional %yes %loop %done
        %ended = OpLabel | OpBranch %done
        %done = OpLabel | OpReturn""",
        model=KERNEL,
    )
    assert rows(module, module.blocks, "loop_depth") == [0, 1, 1, 0, 0]


def test_recursion_and_dead_functions(build):
    module = build(
        "%1 = OpFunctionCall %void %ping | OpReturn",
        top="%total = OpVariable %private_int Private",
        rest="""
        %ping = OpFunction %void None %action | %2 = OpLabel
        %3 = OpFunctionCall %void %pong | OpReturn | OpFunctionEnd
        %pong = OpFunction %void None %action | %4 = OpLabel | OpStore %total %one
        %5 = OpFunctionCall %void %ping | OpReturn | OpFunctionEnd
        %idle = OpFunction %void None %action | %6 = OpLabel
        %7 = OpFunctionCall %void %idle | OpReturn | OpFunctionEnd""",
    )
    pairs = [("main", "ping"), ("ping", "pong"), ("pong", "ping"), ("idle", "idle")]
    assert rows(module, module.calls, "caller", "callee") == pairs
    assert rows(module, module.calls, "caller_name", "callee_name") == pairs
    assert rows(module, module.functions, "reachable", "pure") == [(True, False)] * 3 + [
        (False, True)
    ]
    assert rows(module, module.globals_used, "function", "written", "direct") == [
        ("main", True, False),
        ("ping", True, False),
        ("pong", True, True),
    ]
    inside = module.functions["id"][
        functions_reached(module._batch, [find_function(module._batch, "pong")])
    ]
    assert set(inside) == {ids(module)["ping"], ids(module)["pong"]}


def test_a_callback_is_reachable(build):
    module = build(
        "%1 = OpCooperativeMatrixPerElementOpNV %int %one %each | OpReturn",
        rest="%each = OpFunction %void None %action | %2 = OpLabel | OpReturn | OpFunctionEnd",
    )
    assert module.functions["reachable"].all()
    assert module.calls.empty


@pytest.mark.parametrize(
    ("kind", "literal", "value"),
    [
        ("16 1", -2, -2),
        ("32 0", 2**32 - 1, 2**32 - 1),
        ("64 1", -(2**40), -(2**40)),
        ("64 0", 2**63, None),
    ],
)
def test_case_values(build, kind, literal, value):
    module = build(
        f"""OpSelectionMerge %end None | OpSwitch %selector %end {literal} %case 7 %case
        %case = OpLabel | OpBranch %end | %end = OpLabel | OpReturn""",
        top=f"%number = OpTypeInt {kind} | %selector = OpUndef %number",
    )
    assert rows(module, module.edges, "kind", "target", "case_value", "case_text")[1:4] == [
        ("default", "end", None, None),
        ("case", "case", value, str(literal)),
        ("case", "case", 7, "7"),
    ]
    assert module.functions["cyclomatic_complexity"].item() == 2


@pytest.mark.parametrize(
    ("loop", "form", "exit_test"),
    [
        ("while (n < 9) n++;", "while", "next_block"),
        ("for (; n < 9; n++) {}", "for", "next_block"),
        ("do n++; while (n < 9);", "do_while", "neither"),
        ("do n++; while (n < 9 && more());", "do_while", "neither"),
        ("for (;;) { if (more()) break; }", "while", "neither"),
        ("for (; n < 9; n += more() ? n++ : n--) {}", "complex", "next_block"),
    ],
)
def test_loop_forms(glsl, loop, form, exit_test):
    module = glsl(f"int n; bool more() {{ return n++ < 3; }} void main() {{ {loop} }}")
    assert rows(module, module.loops, "form", "exit_test") == [(form, exit_test)]


def test_a_break_stays_inside_its_loop_and_loops_know_their_parent(glsl):
    module = glsl("int n; void main() { for (;;) { while (n < 5) n++; if (n > 7) break; } }")
    outer, inner = module.loops.itertuples()
    assert (inner.parent, inner.depth, outer.depth) == (outer.header, 2, 1)
    outside = module.blocks.query("loop_depth == 0")["id"].tolist()
    assert outside == [module.blocks["id"][0], outer.merge_block]


def test_an_exit_test_in_the_header(examples):
    assert examples["teaching-opt/for.frag.spv"].loops["exit_test"].tolist() == ["header"]


def test_finding_a_function(glsl):
    module = glsl("""void shade(vec3 c) {} void mixed(int a) {} void mixed(float a) {}
        void main() { shade(vec3(0)); mixed(1); mixed(1.0); }""")
    assert module.functions["name"].tolist() == ["main", "shade", "mixed", "mixed"]
    shade = module.functions["id"][1]
    for wanted in ("shade", "shade(vf3;", "%shade_vf3_", shade, f"%{shade}"):
        assert find_function(module._batch, wanted) == 1
    assert find_function(module._batch) == 0
    with pytest.raises(spvnb.SpirvError, match=r"2 functions are named 'mixed'.*mixed\(f1;"):
        find_function(module._batch, "mixed")
    with pytest.raises(spvnb.SpirvError, match="did you mean 'shade'"):
        find_function(module._batch, "shaed")


def test_a_stripped_function_takes_its_entry_point_name(examples, tool):
    data = examples["teaching/call.frag.spv"].to_bytes()
    module = spvnb.read(tool("spirv-opt", "--strip-debug", "-", "-o", "-", data=data))
    assert rows(module, module.functions, "name", "entry_point")[:2] == [
        ("main", True),
        (None, False),
    ]


@pytest.mark.parametrize("name", TABLES)
def test_a_corpus_has_the_rows_of_its_modules(examples, name):
    some = list(examples)[::12]
    whole = getattr(spvnb.load({module.name: module.to_bytes() for module in some}), name)
    pd.testing.assert_frame_equal(whole, concat_frames([getattr(module, name) for module in some]))
    assert len(whole) == len(pd.read_parquet(io.BytesIO(whole.to_parquet()))) > 0
    assert not set(whole.columns) & set(dir(pd.DataFrame))

    empty = getattr(spvnb.read(np.array([0x07230203, 0x10000, 0, 1, 0], "<u4").tobytes()), name)
    assert empty.empty
    assert empty.dtypes.astype(str).to_dict() == whole.dtypes.astype(str).to_dict()


@pytest.mark.filterwarnings("ignore::spvnb.SpirvWarning")
def test_scrambled_ids_spoil_nothing(examples):
    chance, sound = random.Random(4), examples["glsl/pbr.frag.spv"]
    cases = {"sound": sound.to_bytes()}
    for module in examples:
        batch, words = module._batch, module.words.copy()
        places = batch.operand_offsets[batch.machine.is_use[batch.roles]]
        for _ in range(len(places) // 8):
            words[chance.choice(places)] = chance.randrange(module.bound + 2)
        cases[module.name] = words.tobytes()
    corpus = spvnb.load(cases)
    assert len(corpus) > len(examples) // 4
    for name in TABLES:
        found = getattr(corpus, name).query("module == 'sound'").drop(columns="module")
        assert found.to_csv(index=False) == getattr(sound, name).iloc[:, 1:].to_csv(index=False)
    answers = 0
    for read in corpus.accesses.query("kind == 'read'")[::100].itertuples():
        module = corpus[read.module]
        later = module.later_writes(read.position)
        functions = module.instructions["function"]
        assert (functions[later["position"]] == functions[read.position]).all()
        answers += len(later)
    assert answers > 0


FOR_LOOP = """
    OpBranch %header
    %header = OpLabel | OpLoopMerge %after %next None | OpBranch %test
    %test = OpLabel | OpBranchConditional %yes %body %after
    %body = OpLabel | OpSelectionMerge %join None | OpBranchConditional %yes %then %join
    %then = OpLabel | OpStore %global %one | OpBranch %join
    %join = OpLabel | OpBranch %next
    %next = OpLabel | %result = OpFunctionCall %void %quiet | OpBranch %header
    %after = OpLabel | OpReturn"""
QUIET = "%quiet = OpFunction %void None %action | %start = OpLabel | {} | OpReturn | OpFunctionEnd"
GLOBAL = "%global = OpVariable %private_int Private"


def test_conditional_branches_that_declare_no_merge_can_be_passed(build):
    module = build(FOR_LOOP, top=GLOBAL, rest=QUIET.format("OpNop"))
    assert not module.is_outside_flow_control("test", "next")
    assert module.is_outside_flow_control("test", "next", conditional=True)
    assert not module.is_outside_flow_control("test", "then", conditional=True)


@pytest.mark.parametrize(
    ("callee", "impure"),
    [("OpNop", ["then"]), ("OpStore %global %two", ["then", "next", "start"])],
)
def test_a_block_is_pure_unless_it_or_a_callee_has_an_effect(build, callee, impure):
    module = build(FOR_LOOP, top=GLOBAL, rest=QUIET.format(callee))
    assert rows(module, module.blocks.query("not pure"), "id") == impure


@pytest.mark.parametrize(
    ("leaving", "phi", "blocked"),
    [
        ("%after", "OpNop", False),
        ("%after", "%last = OpPhi %int %i %header", True),
        ("%between | %between = OpLabel | OpBranch %after", "OpNop", False),
    ],
)
def test_a_phi_on_the_way_out_keeps_a_loop_from_being_a_while(build, leaving, phi, blocked):
    module = build(f"""OpBranch %header
        %header = OpLabel | %i = OpPhi %int %zero %entry %one %next
        OpLoopMerge %after %next None | OpBranchConditional %yes %next {leaving}
        %next = OpLabel | OpBranch %header
        %after = OpLabel | {phi} | OpReturn""")
    assert module.loops["blocked_by_phi"].tolist() == [blocked]


def test_every_lookup_knows_a_linkage_name(build):
    module = build(
        "%1 = OpFunctionCall %void %900 | OpReturn",
        notes='OpDecorate %900 LinkageAttributes "linked" Export',
        rest="%900 = OpFunction %void None %action | %901 = OpLabel | OpReturn | OpFunctionEnd",
    )
    assert module.definition("linked").id == 900
    assert module.uses("linked")["opcode"].tolist() == ["OpDecorate", "OpFunctionCall"]
    assert find_function(module._batch, "linked") == 1
