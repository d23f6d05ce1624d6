"""The rules that are checked without a validator, against spirv-val.

tests/test_course_verdicts.py does the same for operands and ids, through the course's checker.
"""

import random

import pytest

import spvnb
from spvnb.analysis.validity.rules import first_violation
from spvnb.analysis.validity.structure import structurally_reachable

SHADER = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%void = OpTypeVoid
%signature = OpTypeFunction %void
%bool = OpTypeBool
%true = OpConstantTrue %bool
%main = OpFunction %void None %signature
{}
OpFunctionEnd"""


def random_graph(rng):
    """Nested selections and loops, with up to three targets changed, and as a rule in order."""
    blocks = [[]]  # Each is the targets of its branch, and then those of its merge instruction.

    def add(depth):
        """Extends the last block into a statement."""
        header = len(blocks) - 1
        kind = rng.choice(["plain", "if", "else", "loop", "loop"] if depth else ["none", "plain"])
        arms = []
        for _ in range({"none": 0, "plain": 0, "if": 1}.get(kind, 2)):
            blocks.append([])
            start = len(blocks) - 1
            add(rng.randrange(depth))
            arms.append((start, len(blocks) - 1))
        merge = len(blocks)
        if kind == "none":
            return
        blocks.append([])
        if kind == "loop":
            (body, end), (target, latch) = arms
            blocks[header] = [[body, merge][: rng.randint(1, 2)], [merge, target]]
            blocks[end] = [rng.choice([[target], [target, merge], [merge]]), []]
            blocks[latch] = [[header, merge][: rng.randint(1, 2)], []]
        else:
            blocks[header] = [[*(start for start, _ in arms), merge][:2], [merge] * bool(arms)]
            for _, end in arms:
                blocks[end] = [[merge], []]

    blocks[0] = [[1], []]
    blocks.append([])
    add(rng.randint(1, 3))
    blocks[-1] = [[], []]
    for _ in range(rng.randrange(4)):
        branch, declared = rng.choice(blocks)
        targets = declared if declared and rng.random() < 0.4 else branch
        at = rng.randrange(len(declared) if targets is declared else 2)
        keeps = targets is declared or rng.random() < 0.85
        targets[at : at + 1] = [rng.randrange(len(blocks))] * keeps

    texts = []
    for number, (branch, declared) in enumerate(blocks):
        merges = ["", "OpSelectionMerge %b{} None", "OpLoopMerge %b{} %b{} None"]
        ends = ["OpReturn", "OpBranch %b{}", "OpBranchConditional %true %b{} %b{}"]
        merge, end = merges[len(declared)].format(*declared), ends[len(branch)].format(*branch)
        texts.append(f"%b{number} = OpLabel\n{merge}\n{end}")
    if rng.random() < 0.1:
        texts.insert(rng.randrange(1, len(texts)), texts.pop())
    return SHADER.format("\n".join(texts))


def test_control_flow_is_judged_as_spirv_val_judges_it(need):
    need("spirv-val")
    rng = random.Random(0)
    texts = [random_graph(rng) for _ in range(300)]
    modules = {text: spvnb.assemble(text, target_env="spv1.3") for text in texts}
    modules = {text: m for text, m in modules.items() if structurally_reachable(m._batch).all()}
    corpus = spvnb.load({f"{n:03}": each.to_bytes() for n, each in enumerate(modules.values())})
    verdicts = corpus.validate("vulkan1.1").valid.tolist()
    for (text, module), is_valid in zip(modules.items(), verdicts, strict=True):
        violation = first_violation(module._batch)
        # Unlike the specification, spirv-val lets a branch without a merge lead to another arm.
        is_stricter = violation and "needs an OpSelectionMerge" in violation.cause
        assert (violation is None) == is_valid or is_stricter, text
    assert 50 < sum(verdicts) < len(verdicts) - 50


def test_no_example_breaks_a_rule(examples):
    found = [first_violation(examples[name]._batch) for name in examples.modules.index[::3]]
    assert len(found) > 50 and list(filter(None, found)) == []


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("%9 = OpTypeFloat 64", "no capability that allows 64"),
        ("%9 = OpTypePointer CrossWorkgroup %bool\n%8 = OpTypeEvent", "capability Kernel"),
        ("%9 = OpTypeVector %8 2\n%8 = OpTypeFloat 32", "%8 is used before"),
        ("%9 = OpTypeMatrix %bool 2", "columns are vectors of floats"),
    ],
)
def test_a_violation_has_its_cause_and_word(line, cause):
    text = SHADER.format("%entry = OpLabel\nOpReturn").replace("%true =", f"{line}\n%true =")
    module = spvnb.assemble(text)
    violation = first_violation(module._batch)
    assert cause in violation.cause
    assert violation.offset in module.instructions.query("result_id in (8, 9)").offset.tolist()
