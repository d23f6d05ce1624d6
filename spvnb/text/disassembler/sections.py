"""A module's parts, for folding: the sections of its logical layout, then each function."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op, grammar_at

SETUP, DEBUG, ANNOTATIONS, GLOBALS, FUNCTION, TRAILER = range(6)
_KINDS_OF_CLASS = {"Mode-Setting": SETUP, "Debug": DEBUG, "Annotation": ANNOTATIONS}


class Sections(NamedTuple):
    """In order, and covering the module. The functions are those of the module, one each."""

    starts: NDArray[np.intp]
    kinds: list[int]


@per_batch
def sections(batch: Batch) -> Sections:
    """An instruction that is out of place stays in the section where it stands."""
    opcodes = batch.opcodes
    functions, ends = batch.rows_of(Op.Function), batch.rows_of(Op.FunctionEnd)
    ends = ends[batch.scopes.function[ends] != 0] + 1
    first = int(functions[0]) if len(functions) else len(opcodes)
    if len(functions) and first and opcodes[first - 1] == Op.Line:
        first -= 1  # that is the function's own line
    ranks = np.maximum.accumulate(_ranks(batch.headers)[opcodes[:first]])
    kinds, starts = np.unique(ranks, return_index=True)
    later = np.r_[first, ends]
    later = later[later < len(opcodes)]
    trailer = [TRAILER] * (len(later) - len(functions))
    return Sections(np.r_[starts, later], [*kinds.tolist(), *[FUNCTION] * len(functions), *trailer])


@cache
def _ranks(headers: str | None) -> NDArray[np.uint8]:
    ranks = np.full(1 << 16, SETUP, np.uint8)
    for opcode, spec in grammar_at(headers).core.by_value.items():
        ranks[opcode] = _KINDS_OF_CLASS.get(spec.opclass, GLOBALS)
    ranks[[Op.Nop, Op.Extension, Op.ExtInstImport, Op.SamplerImageAddressingModeNV]] = SETUP
    ranks[[Op.Line, Op.NoLine]] = GLOBALS
    return ranks
