"""Modules built word by word, for what no assembler would write."""

import numpy as np

from spvnb.binary.literals import string_words
from spvnb.grammar import Op


def op(opcode, *operands):
    """One instruction. The opcode is a name without its "Op", or a number."""
    words = []
    for operand in operands:
        words += string_words(operand) if isinstance(operand, str | bytes) else [operand]
    number = getattr(Op, opcode) if isinstance(opcode, str) else opcode
    return [(len(words) + 1) << 16 | number, *words]


def binary(*instructions, version=0x10000, generator=0, bound=100):
    words = [0x07230203, version, generator, bound, 0, *(w for each in instructions for w in each)]
    return np.array(words, "<u4").tobytes()


def in_function(*body, globals_=(), **header):
    """`body` after label %4 of the void function %3. The body starts at word 17 if alone."""
    start = [op("TypeVoid", 1), op("TypeFunction", 2, 1), *globals_, op("Function", 1, 3, 0, 2)]
    return binary(*start, op("Label", 4), *body, op("FunctionEnd"), **header)
