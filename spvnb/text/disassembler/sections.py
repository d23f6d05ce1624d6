"""A module's parts, for folding: the sections of its logical layout, then each function."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op
from spvnb.ir.logical_layout import NAMES, section_numbers

SETUP, DEBUG, ANNOTATIONS, GLOBALS, FUNCTION, TRAILER = range(6)
_BEGINNINGS = [NAMES.index(name) for name in ("debug sources", "annotations", "globals")]
"""The sections of the logical layout with which DEBUG, ANNOTATIONS and GLOBALS begin."""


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
    reached = np.maximum.accumulate(section_numbers(batch)[:first])
    kinds, starts = np.unique(np.digitize(reached, _BEGINNINGS), return_index=True)
    later = np.r_[first, ends]
    later = later[later < len(opcodes)]
    trailer = [TRAILER] * (len(later) - len(functions))
    return Sections(np.r_[starts, later], [*kinds.tolist(), *[FUNCTION] * len(functions), *trailer])
