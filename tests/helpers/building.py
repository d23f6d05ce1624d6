"""Small modules for the tests of control flow, from text and from bare graphs."""

import numpy as np

import spvnb
from spvnb.grammar import Op

TYPES = """
%void = OpTypeVoid
%bool = OpTypeBool
%int = OpTypeInt 32 1
%float = OpTypeFloat 32
%action = OpTypeFunction %void
%yes = OpConstantTrue %bool
%zero = OpConstant %int 0
%one = OpConstant %int 1
%two = OpConstant %int 2
%half = OpConstant %float 0.5
%local_int = OpTypePointer Function %int
%private_int = OpTypePointer Private %int
"""
SHADER = 'OpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main "main"'
KERNEL = 'OpMemoryModel Physical64 OpenCL\nOpEntryPoint Kernel %main "main"'


def source(body, *, top="", notes="", rest="", model=SHADER):
    """A module whose `main` has this body. Each `%name` that is defined gets that `OpName`."""
    code = f"""{TYPES} {top}
        %main = OpFunction %void None %action
        %entry = OpLabel
        {body}
        OpFunctionEnd
        {rest}""".replace(" | ", "\n")
    defined = [line.split()[0] for line in code.splitlines() if " = " in line]
    names = "\n".join(f'OpName {name} "{name[1:]}"' for name in defined if name[1].isalpha())
    imports = '%glsl = OpExtInstImport "GLSL.std.450"\n%opencl = OpExtInstImport "OpenCL.std"'
    return "\n".join([imports, model, names, notes.replace(" | ", "\n"), code])


def ids(module):
    """The id of each name."""
    named = module.detailed_instructions.dropna(subset="name")
    return dict(zip(named["name"], named["result_id"], strict=True))


def position(module, name):
    return int(module.detailed_instructions.query("name == @name")["position"].iloc[0])


def rows(module, table, *columns):
    """These columns as tuples, with None for null and each id as its name."""
    names = {number: name for name, number in ids(module).items()}
    values = []
    for column in columns:
        cells = table[column].astype(object).where(table[column].notna(), None)
        is_id = table[column].dtype == "UInt32"
        values.append([names.get(cell, cell) if is_id else cell for cell in cells])
    return values[0] if len(columns) == 1 else list(zip(*values, strict=True))


FIRST_LABEL = 10


def from_graph(successors, merges=None):
    """A function whose block `n` has the id `FIRST_LABEL + n` and jumps to `successors[n]`.

    `merges` gives a header its (merge block,) or (merge block, continue target).
    """
    words = [0x07230203, 0x10000, 0, FIRST_LABEL + len(successors), 0]

    def add(opcode, *operands):
        words.extend([len(operands) + 1 << 16 | opcode, *operands])

    add(Op.TypeVoid, 1)
    add(Op.TypeFunction, 2, 1)
    add(Op.TypeInt, 3, 32, 0)
    add(Op.Undef, 3, 4)
    add(Op.Function, 1, 5, 0, 2)
    for block, targets in enumerate(successors):
        add(Op.Label, FIRST_LABEL + block)
        if declared := [FIRST_LABEL + each for each in (merges or {}).get(block, ())]:
            add(Op.LoopMerge if len(declared) == 2 else Op.SelectionMerge, *declared, 0)
        labels = [FIRST_LABEL + target for target in targets]
        if len(labels) > 2:
            add(Op.Switch, 4, labels[0], *(w for case in enumerate(labels[1:]) for w in case))
        else:
            opcode = (Op.Return, Op.Branch, Op.BranchConditional)[len(labels)]
            add(opcode, *[4] * (len(labels) == 2), *labels)
    add(Op.FunctionEnd)
    return spvnb.read(np.array(words, np.uint32).tobytes())
