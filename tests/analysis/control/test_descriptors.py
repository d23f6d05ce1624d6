"""`locate` and `find`."""

import json

import pytest
from helpers.building import ids, position

import spvnb
from spvnb import InstructionDescriptor

BODY = """%x = OpVariable %local_int Function
    {before}
    %base = OpIAdd %int %one %two
    OpStore %x %one | OpNop | {between} | OpStore %x %base
    OpBranch %next
    %next = OpLabel | OpStore %x %zero | OpReturn"""


def test_every_instruction_follows_the_rule_and_is_found_again(examples):
    module = examples["glsl-debug/blur.frag.spv"]
    table, described = module.instructions, module.instruction_descriptors
    opcodes, results = table["opcode"].tolist(), table["result_id"].fillna(0).tolist()
    assert described["descriptor"].notna().tolist() == table["block"].notna().tolist()
    for row in described.dropna().itertuples():
        at = row.position
        base = max(each for each in range(at + 1) if results[each])
        wanted = InstructionDescriptor(
            results[base], opcodes[at], opcodes[base:at].count(opcodes[at])
        )
        assert (
            module.locate(at) == wanted == InstructionDescriptor(row.base_id, row.opcode, row.skip)
        )
        assert module.find(wanted) == module.find(row.descriptor) == at


def test_a_descriptor_survives_edits_elsewhere(build):
    body = BODY.replace("%base", "%500")
    module = build(body.format(before="", between=""))
    edited = build(
        body.format(before="OpStore %x %two", between="%new = OpLoad %int %x"),
        top="%extra = OpConstant %int 9",
    )
    descriptor = module.locate(position(module, "next") - 2)
    assert descriptor == InstructionDescriptor(500, "OpStore", 1)
    assert edited.find(descriptor) == position(edited, "next") - 2 != module.find(descriptor)


def test_a_search_stays_in_its_block(build):
    module = build(BODY.format(before="", between=""))
    named = ids(module)
    assert module.find(InstructionDescriptor(named["base"], "OpStore", 2)) is None
    assert module.find(InstructionDescriptor(named["base"], "OpReturn")) is None
    assert module.find(InstructionDescriptor(named["main"], "OpLabel")) is None
    assert module.find(InstructionDescriptor(9999, "OpStore")) is None
    assert module.find(InstructionDescriptor(0, "OpBranch")) is None


def test_what_cannot_be_located_or_found(build):
    module = build("OpReturn")
    with pytest.raises(spvnb.SpirvError, match="OpExtInstImport at position 0 is outside every"):
        module.locate(0)
    for absent in (-9999, 9999):
        with pytest.raises(spvnb.SpirvError, match=f"there is no position {absent}"):
            module.locate(absent)
    with pytest.raises(spvnb.SpirvError, match="did you mean 'OpStore'"):
        module.find("%1/OpStor/0")
    with pytest.raises(spvnb.SpirvError, match="is not a descriptor"):
        module.find("OpStore")


def test_the_json_of_spirv_fuzz():
    descriptor = InstructionDescriptor(12, "OpStore", 2)
    fields = {"baseInstructionResultId": 12, "targetInstructionOpcode": 62, "numOpcodesToIgnore": 2}
    assert json.loads(descriptor.to_json()) == fields
    assert InstructionDescriptor.from_json(fields) == descriptor
    assert InstructionDescriptor.from_json(descriptor.to_json()) == descriptor
    sparse = '{"base_instruction_result_id": "12", "targetInstructionOpcode": 65520}'
    unknown = InstructionDescriptor.from_json(sparse)
    assert unknown == InstructionDescriptor(12, "OpUnknown(65520)", 0)
    assert InstructionDescriptor.from_json(unknown.to_json()) == unknown


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not JSON"),
        ("[]", "must be a JSON object"),
        ("{}", "needs a baseInstructionResultId"),
        ('{"baseInstructionResultId": -1}', "must be a whole number"),
        ('{"baseInstructionResultId": 4294967296}', "must fit 32"),
        ('{"numOpcodeToIgnore": 1}', "did you mean 'numOpcodesToIgnore'"),
    ],
)
def test_bad_json(text, cause):
    with pytest.raises(spvnb.SpirvError, match=cause):
        InstructionDescriptor.from_json(text)


def test_the_rich_form_explains_itself_and_escapes():
    shown = InstructionDescriptor(12, "<script>", 2)._repr_html_()
    assert "%12/&lt;script&gt;/2" in shown
    assert "after skipping 2" in shown
    assert "<script>" not in shown
