"""Modules for the tests of remapping, and ways to look at them."""

import numpy as np

import spvnb


def compute(body="", *, head="", modes="", notes="", globals_="", functions="", interface=""):
    """The text of a compute module whose `main` holds `body`."""
    return f"""
    OpCapability Shader
    {head}
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" {interface}
    {modes or "OpExecutionMode %main LocalSize 1 1 1"}
    {notes}
    %void = OpTypeVoid
    %action = OpTypeFunction %void
    %bool = OpTypeBool
    %true = OpConstantTrue %bool
    %int = OpTypeInt 32 1
    %zero = OpConstant %int 0
    %one = OpConstant %int 1
    %two = OpConstant %int 2
    %local = OpTypePointer Function %int
    %private = OpTypePointer Private %int
    {globals_}
    %main = OpFunction %void None %action
    %entry = OpLabel
    {body}
    OpReturn
    OpFunctionEnd
    {functions}
    """


def count(module, opcode):
    return int((module.instructions.opcode == opcode).sum())


def removed_ids(module):
    return set(module.remapping.removed.result_id.dropna())


def id_words(module):
    """The offsets of the words that are ids."""
    operands = module.operands
    starts = module.instructions.offset.to_numpy()[operands.position]
    before = operands.groupby("position").num_words.cumsum() - operands.num_words
    return (starts + 1 + before)[operands.kind.str.startswith("Id")].to_numpy()


def shuffled(module, seed):
    """The module with other ids, in another order and with gaps."""
    chance = np.random.default_rng(seed)
    ids = np.r_[0, 1 + chance.permutation(3 * module.bound)]
    words, places = module.words.copy(), id_words(module)
    words[places], words[3] = ids[words[places]], len(ids)
    return spvnb.read(words.tobytes())
