"""No run shows more variation than a level allows, and odd code gets a cautious answer."""

import random

import numpy as np
import pytest
from helpers import lockstep, shapes_of_code
from helpers.building import position, rows
from hypothesis import given, settings
from hypothesis import strategies as st

import spvnb

TABLES = "uniformity loops costs block_costs line_costs descriptor_accesses findings".split()


def is_alike(level, mask, values):
    """Among the invocations in the mask, as far as the level promises."""
    groups = np.zeros_like(lockstep.LANES)
    if level not in ("constant", "uniform"):
        groups = lockstep.LANES // (lockstep.GROUP_SIZE if level == "workgroup" else 1)
    return len({*zip(groups[mask], values[mask], strict=True)}) == len({*groups[mask]})


def check_against_runs(statements, writer, module):
    levels = module.uniformity.dropna(subset="result_id").set_index("result_id")
    loops = module.loops.set_index("header")[["trip_count", "max_trip_count"]].fillna(-1)
    constants = {}
    for given_value in range(4):
        for key, visits in lockstep.Run(statements, given_value).seen.items():
            own_id = writer.ids[key]
            value, control = levels.loc[own_id, ["value", "control"]]
            assert control != "constant"
            for mask, values in visits:
                if own_id in loops.index:
                    exact, most = loops.loc[own_id]
                    assert exact < 0 or (values[mask] == exact).all()
                    assert most < 0 or (values[mask] <= most).all()
                    continue
                assert is_alike(value, mask, values)
                assert is_alike(control, lockstep.LANES >= 0, mask)
                if value == "constant":
                    assert constants.setdefault(key, values[mask][0]) == values[mask][0]


@settings(max_examples=60)
@given(st.integers(0, 1 << 32))
def test_levels_and_trip_counts_hold_in_every_run(seed):
    statements = lockstep.program(random.Random(seed))
    writer = lockstep.Writer(statements)
    check_against_runs(statements, writer, spvnb.assemble(writer.text()))


@given(st.lists(st.lists(st.integers(0, 7), max_size=3), min_size=8, max_size=8))
def test_any_graph_gets_an_answer(successors):
    module = spvnb.assemble(shapes_of_code.jumping(successors))
    reachable = module.blocks.query("reachable")["id"]
    labels = module.uniformity.query("opcode == 'OpLabel'")
    assert set(labels.loc[labels["control"] > "constant", "block"]) >= set(reachable)
    assert module.costs["operations"].notna().all()


def test_a_corpus_says_what_each_of_its_modules_does(examples):
    names = examples.modules.index[::12]
    for table in TABLES:
        whole = getattr(examples, table)
        for name in names:
            own, part = getattr(examples[name], table), whole[whole["module"] == name]
            assert own.astype(str).values.tolist() == part.astype(str).values.tolist()


COUNTING = "%x = OpVariable %local_int Function %zero"
PROBE = "%seen = OpLoad %int %x | %probe = OpIAdd %int %seen %one"


def probed(module):
    return rows(
        module,
        module.uniformity.query(f"position == {position(module, 'probe')}"),
        "value",
        "control",
    )[0]


def test_recursion_is_cautious(build):
    again = """%again = OpFunction %int None %gives | %n = OpFunctionParameter %int | %top = OpLabel
        %probe = OpIAdd %int %n %one | %deeper = OpFunctionCall %int %again %probe
        OpReturnValue %deeper | OpFunctionEnd"""
    module = build(
        "%r = OpFunctionCall %int %again %one | OpReturn",
        top="%gives = OpTypeFunction %int %int",
        rest=again,
    )
    assert probed(module) == ("divergent", "divergent")
    assert module.costs["alu"].tolist() == [1]


def test_irreducible_flow_is_cautious(build):
    module = build(
        f"""{COUNTING} | %either = OpUndef %bool | OpBranchConditional %either %a %b
        %a = OpLabel | OpStore %x %one | OpBranch %b
        %b = OpLabel | {PROBE} | OpBranchConditional %either %a %end | %end = OpLabel | OpReturn"""
    )
    assert probed(module) == ("divergent", "divergent")
    assert module.uniformity["control"][0] == "uniform"


@pytest.mark.parametrize(
    ("between", "level"), [("OpNop", "constant"), ("!0x0002FFF0 %x", "divergent")]
)
def test_an_unknown_instruction_may_write_any_variable(build, between, level):
    module = build(f"{COUNTING}\nOpNop\n{between}\n{PROBE} | OpReturn")
    assert probed(module) == (level, "uniform")


def test_calls_that_would_inline_to_a_trillion_are_counted_at_each_site(build):
    def calling(name, callee):
        calls = " | ".join(f"%{name}_{n} = OpFunctionCall %void %{callee}" for n in range(2))
        head = f"%{name} = OpFunction %void None %action | %{name}_ = OpLabel"
        return f"{head} | {calls} | OpReturn | OpFunctionEnd"

    last = (
        "%f40 = OpFunction %void None %action | %end = OpLabel | OpControlBarrier %two %two %zero"
    )
    functions = [calling(f"f{n}", f"f{n + 1}") for n in range(40)]
    rest = " | ".join([*functions, last, "OpReturn | OpFunctionEnd"])
    module = build("%first = OpFunctionCall %void %f0 | OpReturn", rest=rest)
    assert module.costs["barriers"].tolist() == [2**40]


def test_a_module_without_code_has_empty_tables():
    module = spvnb.assemble("OpCapability Shader")
    assert [len(getattr(module, table)) for table in TABLES] == [0] * len(TABLES)


def test_an_empty_corpus_has_the_same_columns(examples):
    for table in TABLES:
        empty, full = getattr(examples.select([]), table), getattr(examples, table)
        assert (len(empty), [*empty]) == (0, [*full])
