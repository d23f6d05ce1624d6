"""Which loads give way, and above all which do not. In each case %100 is the load in question."""

import pytest
from helpers.shaders import compute, count, removed_ids

import spvnb
from spvnb import Remap

VARIABLE = "%v = OpVariable %local Function\n"
LOAD = "\n%100 = OpLoad %int %v\n%101 = OpIAdd %int %100 %100\n"
CALLEE = """
%callee = OpFunction %void None %takes_pointer
%parameter = OpFunctionParameter %local
%top = OpLabel
OpStore %parameter %two
OpReturn
OpFunctionEnd"""
GLOBALS = """
%takes_pointer = OpTypeFunction %void %local
%minus = OpConstant %int -1
%50 = OpConstant %int 50
%pair = OpTypeArray %int %two
%private_pair = OpTypePointer Private %pair
%array = OpVariable %private_pair Private
%other = OpVariable %private Private
%block = OpTypeStruct %int %int
%uniform_block = OpTypePointer Uniform %block
%storage_block = OpTypePointer StorageBuffer %block
%uniform = OpTypePointer Uniform %int
%storage = OpTypePointer StorageBuffer %int
%ubo = OpVariable %uniform_block Uniform
%ssbo = OpVariable %storage_block StorageBuffer
%alias = OpVariable %storage_block StorageBuffer"""
LAYOUT = """
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpMemberDecorate %block 1 Offset 4
"""


def branch(then):
    return f"""
    OpSelectionMerge %join None
    OpBranchConditional %true %then %join
    %then = OpLabel
    {then}
    OpBranch %join
    %join = OpLabel
    """


def shader(body, notes="", head="", layout=LAYOUT):
    return compute(body, head=head, notes=notes + layout, globals_=GLOBALS, functions=CALLEE)


@pytest.mark.parametrize(
    "body",
    [
        VARIABLE + "OpStore %v %50" + LOAD,
        VARIABLE + "OpStore %v %50 Nontemporal" + branch(LOAD),
        VARIABLE + branch("OpStore %v %50" + LOAD),
        "%v = OpVariable %local Function %50" + LOAD,
        "%v = OpVariable %local Function %one\nOpStore %v %50" + LOAD,
        VARIABLE + "%w = OpVariable %local Function %50\n%x = OpLoad %int %w\nOpStore %v %x" + LOAD,
    ],
)
def test_a_variable_that_is_stored_once_gives_way(build, remap, body):
    notes = 'OpName %v "v"\nOpName %100 "load"\nOpDecorate %100 RelaxedPrecision'
    small = remap(build(shader(body, notes)), Remap.OPT_LOADSTORE)
    assert small.operands.query("opcode == 'OpIAdd'").word.tolist()[2:] == [50, 50]
    assert [count(small, opcode) for opcode in ("OpLoad", "OpName", "OpStore")] == [0, 0, 1]


KEPT = {
    "never stored": VARIABLE + LOAD,
    "stored twice": VARIABLE + "OpStore %v %one\nOpStore %v %two" + LOAD,
    "stored in a branch": VARIABLE + branch("OpStore %v %one") + LOAD,
    "initialized, and stored in a branch": "%v = OpVariable %local Function %two"
    + branch("OpStore %v %one")
    + LOAD,
    "stored afterwards": VARIABLE + LOAD + "OpStore %v %one",
    "passed on": VARIABLE + "OpStore %v %one\n%c = OpFunctionCall %void %callee %v" + LOAD,
    "copied into": VARIABLE + "OpStore %v %one\nOpCopyMemory %v %other" + LOAD,
    "copied": VARIABLE + "OpStore %v %one\n%p = OpCopyObject %local %v\nOpStore %p %two" + LOAD,
    "atomic": VARIABLE + "OpStore %v %one\n%a = OpAtomicIIncrement %int %v %two %zero" + LOAD,
    "volatile store": VARIABLE + "OpStore %v %one Volatile" + LOAD,
    "volatile load": VARIABLE + "OpStore %v %one\n%100 = OpLoad %int %v Volatile",
    "negative index": VARIABLE
    + "OpStore %v %minus"
    + LOAD
    + "%p = OpAccessChain %private %array %100",
}


@pytest.mark.parametrize("case", KEPT)
def test_other_variables_stay(case):
    module = spvnb.assemble(shader(KEPT[case]))
    assert module.remap(Remap.OPT_LOADSTORE) == module


def test_a_load_that_is_not_uniform_stays(build):
    text = shader(
        VARIABLE + "OpStore %v %one" + LOAD,
        "OpDecorate %100 NonUniform",
        "OpCapability ShaderNonUniform",
    )
    assert not removed_ids(build(text, "1.5").remap(Remap.OPT_LOADSTORE | Remap.OPT_FWD_LS))


def twice(pointer, between, index="%zero"):
    return f"""{VARIABLE}
    %first_pointer = OpAccessChain {pointer} %zero
    %first = OpLoad %int %first_pointer
    {between}
    %102 = OpAccessChain {pointer} {index}
    {LOAD.replace("%v", "%102")}"""


UNIFORM, STORAGE, PRIVATE = "%uniform %ubo", "%storage %ssbo", "%private %array"
STORE_ALIAS = "%q = OpAccessChain %storage %alias %zero\nOpStore %q %one"
CALL = "%c = OpFunctionCall %void %callee %v"


@pytest.mark.parametrize(
    ("body", "reused"),
    [
        (twice(UNIFORM, branch(STORE_ALIAS) + CALL), True),
        (twice(UNIFORM, "", "%one"), False),
        (twice(STORAGE, "OpStore %v %one"), True),
        (twice(STORAGE, STORE_ALIAS), False),
        (twice(STORAGE, "OpControlBarrier %two %two %zero"), False),
        (twice(STORAGE, "%a = OpAtomicIIncrement %int %first_pointer %one %zero"), False),
        (twice(PRIVATE, "OpStore %other %one"), True),
        (twice(PRIVATE, "OpStore %first_pointer %one"), False),
        (twice(PRIVATE, "%q = OpCopyObject %private %first_pointer\nOpStore %q %one"), False),
        (twice(PRIVATE, CALL), False),
        (twice(PRIVATE, branch("OpStore %first_pointer %one")), False),
        (
            "%v = OpAccessChain %uniform %ubo %zero" + branch("%first = OpLoad %int %v") + LOAD,
            False,
        ),
    ],
)
def test_repeated_loads(build, remap, body, reused):
    small = remap(build(shader(body)), Remap.OPT_FWD_LS)
    assert removed_ids(small) == ({100, 102} if reused else set())


@pytest.mark.parametrize(
    "note", ["OpDecorate %ssbo Volatile", "OpMemberDecorate %block 0 Coherent"]
)
def test_volatile_and_coherent_memory_is_read_again(build, note):
    assert not removed_ids(build(shader(twice(STORAGE, ""), note)).remap(Remap.OPT_FWD_LS))


def test_a_buffer_block_in_uniform_storage_can_change(build):
    text = shader(
        twice(UNIFORM, "OpStore %first_pointer %one"), layout=LAYOUT.replace("Block", "BufferBlock")
    )
    assert not removed_ids(build(text.replace("StorageBuffer", "Private")).remap(Remap.OPT_FWD_LS))


def test_a_store_through_a_chosen_pointer_may_hit_either(build):
    between = """%q = OpAccessChain %storage %alias %zero
    %chosen = OpSelect %storage %true %q %first_pointer
    OpStore %chosen %one"""
    text = shader(twice(STORAGE, between), head="OpCapability VariablePointers")
    assert not removed_ids(build(text).remap(Remap.OPT_FWD_LS))
