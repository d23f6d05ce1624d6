"""What is true at a step, against values worked out by hand and against the run itself."""

import numpy as np
import pytest

import spvnb
from spvnb.execution.packing import as_python
from spvnb.execution.stepping import Timeline

SWAP = """
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpName %a "a"
OpName %b "b"
OpName %i "i"
OpName %entry "entry"
OpName %loop "loop"
%void = OpTypeVoid
%signature = OpTypeFunction %void
%bool = OpTypeBool
%int = OpTypeInt 32 1
%one = OpConstant %int 1
%three = OpConstant %int 3
%seven = OpConstant %int 7
%main = OpFunction %void None %signature
%entry = OpLabel
OpBranch %loop
%loop = OpLabel
%a = OpPhi %int %three %entry %b %loop
%b = OpPhi %int %seven %entry %a %loop
%i = OpPhi %int %one %entry %next %loop
%next = OpIAdd %int %i %one
%again = OpSLessThan %bool %i %three
OpLoopMerge %end %loop None
OpBranchConditional %again %loop %end
%end = OpLabel
%sum = OpIAdd %int %a %a
OpReturn
OpFunctionEnd
"""


def followed(module, inputs=None, invocation=0, **options):
    run = module.run(inputs, **options)
    return Timeline(run._execution, invocation), run.trace(invocation), run


def variables(timeline, step):
    held = timeline.variables(step)
    return {each.history.name: as_python(each.contents) if each.is_set else None for each in held}


def test_phis_that_swap_each_take_the_value_from_before_the_edge():
    timeline, trace, _ = followed(spvnb.assemble(SWAP))
    entry, loop = trace[trace.opcode == "OpLabel"].position.iloc[:2]
    taken = [
        (choice.parent, choice.operand.value)
        for step in trace.index[trace.text.str.startswith("%b =")]
        for choice in timeline.choices(step)
        if choice.is_taken
    ]
    assert taken == [(entry, 7), (loop, 3), (loop, 7)]


def test_a_result_is_live_until_its_last_use():
    timeline, trace, _ = followed(spvnb.assemble(SWAP))
    branches = trace.index[trace.opcode == "OpBranchConditional"]
    live = [[each.value for each in timeline.live(step)] for step in branches]
    assert live == [[2, 7, 3], [3, 3, 7], [3]]  # next, b and a; after the loop only a is used
    assert [each.value for each in timeline.operands(branches[0] - 2)] == [1, 3]
    assert timeline.live(timeline.last) == []


def test_a_value_is_stale_from_the_back_edge_until_it_is_computed_again():
    timeline, trace, _ = followed(spvnb.assemble(SWAP))
    first, second, _ = trace.index[trace.opcode == "OpSLessThan"]
    header = trace.index[trace.opcode == "OpLabel"][2]
    steps = range(first, second + 1)
    stale = [step for step in steps if timeline.is_stale(step, trace.position[first])]
    assert stale == list(range(header, second))


def test_calls(examples):
    timeline, trace, _ = followed(examples["teaching/call.frag.spv"], {"point": [3, 4]})
    outer, first, second = trace.index[trace.opcode == "OpFunctionCall"]
    product = trace.index[trace.opcode == "OpFMul"][1]
    assert timeline.stack(product) == [outer, second, product]
    assert timeline.over(first) == timeline.out(first + 1) == second - 2
    assert trace.text[timeline.over(outer)].startswith("OpStore %result")
    assert timeline.out(0) == timeline.over(timeline.last) == timeline.last
    # A call has no value until it has returned, and the second call forgets the first.
    assert timeline.value(outer, trace.position[outer]) is None
    assert timeline.value(timeline.over(outer), trace.position[outer]) == 5
    assert timeline.value(second + 1, trace.position[product]) is None
    assert [each.value for each in timeline.live(second)] == [9]
    assert variables(timeline, first) == {
        "param": 3,
        "param_0": None,
        "param_1": 3,
        "param_2": 4,
        "result": 0,
        "point": [3, 4],
    }
    assert list(variables(timeline, timeline.last)) == ["param_1", "param_2", "result", "point"]


def test_the_next_line_follows_the_source(examples):
    timeline, _, _ = followed(examples["teaching/call.frag.spv"])
    lines, step = [], 0
    while (step := timeline.next_line(step)) < timeline.last:
        lines.append(timeline.locations.lines[timeline.steps[step].position])
    assert lines == [15, 10, 11, 6, 7, 11, 6, 7, 11, 15]


def test_shared_memory_shows_what_the_others_wrote_and_lanes_drop_out(examples):
    inputs = {"source": {"values": np.ones(512, np.float32)}, "range": {"count": 512}}
    timeline, trace, run = followed(examples["glsl/reduce.comp.spv"], inputs, 257, groups=2)
    barriers = trace.index[trace.opcode == "OpControlBarrier"]
    sums = [variables(timeline, step)["partial"][0] for step in barriers]
    assert sums == [1, 2, 4, 8, 16, 32, 64, 128, 256]
    assert timeline.lane == 1
    assert {step.lanes for step in timeline.steps} >= {2**count - 1 for count in (32, 16, 8, 4, 2)}
    assert variables(timeline, timeline.last)["index"] == run.value("index", 257) == 257


@pytest.mark.parametrize("name", ["glsl/raymarch.frag.spv", "teaching/for.frag.spv"])
def test_a_load_gives_what_its_variable_is_said_to_hold(examples, name):
    timeline, trace, _ = followed(examples[name], seed=3)
    checked = 0
    for step in trace.index[trace.opcode == "OpLoad"][:300]:
        (pointer,) = timeline.operands(step)
        held = variables(timeline, step).get(pointer.value[1:])
        if held is not None:
            assert held == trace.value[step]
            checked += 1
    assert checked > 3
