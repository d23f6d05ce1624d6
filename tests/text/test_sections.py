"""The parts into which a listing folds a module."""

import spvnb
from spvnb.text.disassembler.sections import ANNOTATIONS, DEBUG, GLOBALS, SETUP, sections


def test_a_conditional_extension_is_part_of_the_setup():
    module = spvnb.assemble("""OpCapability Shader  OpConditionalExtensionINTEL %on "SPV_x"
        OpMemoryModel Logical GLSL450  OpName %on "on"  OpDecorate %on SpecId 0
        %bool = OpTypeBool  %on = OpSpecConstantTrue %bool""")
    starts, kinds = sections(module._batch)
    assert (starts.tolist(), kinds) == ([0, 3, 4, 5], [SETUP, DEBUG, ANNOTATIONS, GLOBALS])
