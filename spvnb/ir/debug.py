"""The one rule for what is a debug instruction, and what follows from it.

`debug=False` leaves these out of counts and listings. Stripping and a diff also drop what is there
only for their sake. Non-semantic instructions that do something, such as `DebugPrintf` and clspv's
reflection, are not debug instructions.
"""

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.literals import strings_at
from spvnb.grammar import Op
from spvnb.grammar.opcodes import EXTENDED, class_opcodes
from spvnb.ir.annotations import is_annotation
from spvnb.ir.liveness import is_pinned, is_type_or_constant, live_rows
from spvnb.support.arrays import Mask, Rows, lookup

_DEBUG_SETS = r"^(OpenCL\.|NonSemantic\..*)?DebugInfo|^SPIRV\.debug$"
_NON_SEMANTIC_SETS = r"^NonSemantic\."


def _matching(batch: Batch, opcode: int, slot: int, pattern: str) -> NDArray[np.intp]:
    rows = batch.rows_of(opcode)
    found = pc.match_substring_regex(strings_at(batch, rows, slot), pattern, ignore_case=True)
    return rows[np.asarray(found, np.bool_)]


def _of_sets(batch: Batch, pattern: str) -> NDArray[np.intp]:
    """The instructions of the sets that are imported under a name that matches."""
    imports, extended = _matching(batch, Op.ExtInstImport, 1, pattern), batch.rows_of(*EXTENDED)
    is_of_set = lookup(batch.mask_at(imports), batch.definition_at(extended, 2), False)
    return extended.compress(is_of_set)


@per_batch
def extended_debug_rows(batch: Batch) -> NDArray[np.intp]:
    """The instructions of the extended sets of debug information."""
    return _of_sets(batch, _DEBUG_SETS)


@per_batch
def is_debug(batch: Batch) -> Mask:
    """For each row: does it only describe the code? No analysis counts it as a use of anything."""
    mask = batch.mask_of(*class_opcodes(batch.grammar, "Debug"))
    mask[extended_debug_rows(batch)] = True
    return mask


@per_batch
def is_non_semantic(batch: Batch) -> Mask:
    """For each row: is it from a set whose name starts with `NonSemantic.`?"""
    return batch.mask_at(_of_sets(batch, _NON_SEMANTIC_SETS))


@per_batch
def does_work(batch: Batch) -> Mask:
    """For each row: is it in a block, and neither a debug nor a non-semantic instruction?"""
    mask: Mask = (batch.scopes.block != 0) & ~is_debug(batch) & ~is_non_semantic(batch)
    return mask


@per_batch
def debug_information(batch: Batch) -> Mask:
    """For each row: is it a debug instruction that nothing needs, or there only for their sake?"""
    return debug_information_but(batch, np.empty(0, np.intp))


def debug_information_but(batch: Batch, kept_names: Rows) -> Mask:
    """`debug_information`, as if these rows of names were no debug instructions."""
    debug, described = is_debug(batch).copy(), extended_debug_rows(batch)
    debug[_matching(batch, Op.ExtInstImport, 1, _DEBUG_SETS)], debug[kept_names] = True, False
    spare = debug
    if len(described):  # the line numbers of a non-semantic set are constants
        used = live_rows(batch, batch.mask_at(described), np.ones_like(debug))
        spare = debug | (used & is_type_or_constant(batch) & ~is_pinned(batch))
    annotations = is_annotation(batch)
    mask: Mask = ~live_rows(batch, ~spare & ~annotations, debug) & (spare | annotations)

    non_semantic = _matching(batch, Op.ExtInstImport, 1, _NON_SEMANTIC_SETS)
    for extension, users in (
        ("SPV_KHR_non_semantic_info", non_semantic),
        ("SPV_KHR_relaxed_extended_instruction", batch.rows_of(Op.ExtInstWithForwardRefsKHR)),
    ):
        rows = _matching(batch, Op.Extension, 0, f"^{extension}$")
        mask[rows] = ~np.isin(batch.modules_at(rows), batch.modules_at(users[~mask[users]]))
    return mask
