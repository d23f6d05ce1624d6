"""What a run executed, against counting through every invocation's trace."""

import random
from collections import Counter

import numpy as np
import pytest
from helpers import lockstep
from helpers.discarding import discarding_shader
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import spvnb
from spvnb.api.results.statistics import STATISTICS
from spvnb.execution import paths, running

OFFERED = [
    *("opcodes", "arities", "transitions", "arity_transitions", "enums", "slot_words"),
    *("ext_instructions", "ngrams", "producers"),
]


@pytest.fixture(scope="module")
def module():
    return discarding_shader()


@pytest.fixture(scope="module")
def run(module):
    """The sizes are odd, so helpers fill the quads."""
    return module.render(5, 3).run


def counted(table):
    keys = list(table.columns[: table.columns.get_loc("count")])
    return dict(zip(map(tuple, table[keys].to_numpy().tolist()), table["count"], strict=True))


def windows(traces, length, stride=1):
    span = (length - 1) * stride + 1
    return Counter(
        tuple(trace[at : at + span : stride])
        for trace in traces
        for at in range(len(trace) - span + 1)
    )


def check_against_traces(module, run):
    steps = [run.trace(each)["position"].tolist() for each in range(run.invocations)]
    opcodes, arities = (module.instructions[name].tolist() for name in ("opcode", "num_operands"))
    traces = [[opcodes[at] for at in each] for each in steps]
    ran = run.instructions.query("count > 0")
    assert dict(zip(ran["position"], ran["count"], strict=True)) == Counter(np.concatenate(steps))
    assert counted(run.stats.opcodes()) == windows(traces, 1)
    assert counted(run.stats.arities()) == Counter(
        (opcodes[at], arities[at]) for each in steps for at in each
    )
    assert counted(run.stats.arity_transitions()) == Counter(
        (opcodes[a], opcodes[b], arities[b]) for a, b in windows(steps, 2).elements()
    )
    for gap in (0, 7):
        assert counted(run.stats.transitions(gap)) == windows(traces, 2, gap + 1)
    for order, gap in ((0, 0), (2, 1), (5, 0)):
        assert counted(run.markov(order, gap).counts) == windows(traces, order + 1, gap + 1)
    named = [[name.replace("OpExtInst", "Sqrt") for name in trace] for trace in traces]
    for n in (1, 3, 20):
        expected = {(" ".join(key),): count for key, count in windows(named, n).items()}
        assert counted(run.stats.ngrams(n)) == expected


def test_calls_discards_and_helpers(module, run):
    assert run.discarded.sum() == 4
    check_against_traces(module, run)


def test_no_sequence_crosses_from_one_wave_to_the_next(module, monkeypatch):
    monkeypatch.setattr(running, "_WAVE_LANES", 8)
    check_against_traces(module, module.render(5, 3, subgroup_size=4).run)


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_random_programs(seed):
    module = spvnb.assemble(lockstep.Writer(lockstep.program(random.Random(seed))).text())
    check_against_traces(module, module.run(groups=2, subgroup_size=4))


def test_operands_count_as_often_as_their_instructions(run):
    # Each of two rows makes 0 + 1 + 2 + 3 + 4 calls, and four pixels of the third make one.
    calls, roots, tests = 24, 20, 20 + 15
    assert counted(run.stats.ext_instructions()) == {("GLSL.std.450", "Sqrt"): roots}
    assert counted(run.stats.enums()) == {
        ("MemoryAccess", "Volatile"): 15,
        ("MemoryAccess", "Aligned"): 15,
        ("LoopControl", "None"): tests,
        ("SelectionControl", "None"): calls + 11,
    }
    words = counted(run.stats.slot_words())
    assert words["OpCompositeExtract", 3, 1] == 15
    assert words["OpExtInst", 3, 31] == roots
    uses = counted(run.stats.producers())
    assert uses["OpCompositeExtract", "OpFunctionCall"] == calls
    assert uses["OpFunctionCall", "OpStore"] == roots
    assert counted(run.stats.producers(declarations=True))["OpVariable", "OpStore"] == roots
    assert counted(run.stats.opcodes(extended=True))["OpExtInst Sqrt",] == roots
    assert counted(run.stats.opcodes(by="type"))["f32", "OpPhi"] == tests
    assert run.stats.opcodes().set_index("opcode").loc["OpPhi", "words"] == 7 * tests


@pytest.mark.parametrize("name", ["glsl/reduce.comp.spv", "glsl-debug/shadow.frag.spv"])
def test_literals_against_the_table_of_operands(examples, name):
    module = examples[name]
    run = module.run(seed=1)
    operands = module.operands.merge(run.instructions[["position", "count"]]).query("count > 0")
    literals = operands[~operands["kind"].str.startswith("Id")]
    expected = literals.groupby(["opcode", "slot", "word"], observed=True)["count"].sum()
    assert counted(run.stats.slot_words()) == expected.to_dict()


@pytest.mark.parametrize("name", STATISTICS)
def test_a_statistic_has_the_columns_of_a_module_or_is_refused(module, run, name):
    if name not in OFFERED:
        with pytest.raises(spvnb.SpirvError, match=r"rows\.spv.*ask the module.*has opcodes"):
            getattr(run.stats, name)()
        assert name not in repr(run.stats)
        return
    for by in (None, "generator"):
        ours, theirs = (getattr(each.stats, name)(by=by) for each in (run, module))
        assert ours.dtypes.map(str).to_dict() == theirs.dtypes.map(str).to_dict()
        assert set(ours["modules"]) == {1}
    assert f"{name}()" in run.stats._repr_html_()


def test_weights_need_no_second_run(module, monkeypatch):
    run = module.render(2, 2).run
    monkeypatch.delattr(running.Execution, "replay")
    for name in ("opcodes", "arities", "enums", "slot_words", "ext_instructions", "producers"):
        assert len(getattr(run.stats, name)())
    assert run.markov(0).counts["count"].sum() == run.instructions["count"].sum()


def test_a_sequence_longer_than_any_trace(run):
    assert run.stats.transitions(10**30).empty
    assert run.markov(gap=1000).entropy == 0


def test_too_many_paths_are_refused(module, monkeypatch):
    monkeypatch.setattr(paths, "MAX_PATH_STEPS", 200)
    run = module.render(5, 3).run
    with pytest.raises(spvnb.SpirvError, match=r"rows\.spv.*too many different paths of 30 steps"):
        run.stats.ngrams(30)
    assert len(run.stats.transitions())


def test_a_walk_starts_as_an_invocation_does(run):
    assert run.markov(2).sample(3, seed=0) == ["OpLabel", "OpLoad", "OpCompositeExtract"]


def test_instructions_join_with_those_of_the_module(module, run):
    table = run.instructions
    joined = module.instructions.merge(table)
    assert joined[table.columns].to_csv() == table.to_csv()
    assert table["share"].sum() == pytest.approx(1)
    never = table.query("count == 0")
    assert never["opcode"].tolist() == ["OpLabel", "OpStore", "OpBranch"]
    assert never["active_share"].isna().all()
    kill = table.set_index("opcode").loc["OpKill"]
    assert (kill["count"], kill["line"], kill["active_share"]) == (4, 2, 4 / 15)


def test_the_active_share_is_that_of_the_steps(module):
    assert module.render(1, 3).run.active_share == 1
    # The first pixel takes 16 steps. The second takes them too, and 18 more by itself.
    run = module.render(2, 1).run
    assert [len(run.trace(each)) for each in range(2)] == [16, 34]
    assert run.active_share == pytest.approx((16 + 34) / (2 * 34))


def axes():
    return Figure().subplots()


def test_written_and_executed_shares(run):
    ax = run.plot.against_written(top=99, ax=axes())
    opcodes = [label.get_text() for label in ax.get_yticklabels()]
    sums = run.instructions.groupby("opcode", observed=True)["count"].agg(["size", "sum"])
    for bars, side in zip(ax.containers, sums, strict=True):
        shares = (sums[side] / sums[side].sum())[opcodes]
        assert [bar.get_width() for bar in bars] == pytest.approx(shares.tolist())
    assert len(opcodes) == len(sums)
    with pytest.raises(spvnb.SpirvError, match="top must be"):
        run.plot.against_written(top=0)


def test_plots_draw_what_was_executed(run):
    bars = run.plot.opcodes(top=3, ax=axes()).containers[0]
    assert [bar.get_width() for bar in bars] == run.stats.opcodes()["count"].head(3).tolist()
    for name in ("heatmap", "rank_frequency", "coverage", "transitions"):
        assert getattr(run.plot, name)(ax=axes()).has_data()
    for name in ("sizes", "constants", "costs", "trip_counts"):
        with pytest.raises(spvnb.SpirvError, match="ask the module"):
            getattr(run.plot, name)()
        assert name not in run.plot._repr_html_()
