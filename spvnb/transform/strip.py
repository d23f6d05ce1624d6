"""Removing debug information, and whatever was there only for its sake.

Non-semantic instructions that do something, such as `DebugPrintf` and clspv's reflection, stay,
and so do the strings that they use.
"""

import fnmatch
import re
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from spvnb.binary.batch import Batch
from spvnb.binary.literals import strings_at
from spvnb.grammar import Op
from spvnb.ir.names import is_debug
from spvnb.support.arrays import Mask
from spvnb.transform.annotations import is_annotation, without
from spvnb.transform.dead_code import is_pinned
from spvnb.transform.liveness import is_type_or_constant, needed
from spvnb.transform.rewrite import Rewrite, marks_at

_DEBUG_IMPORT = r"^(OpenCL\.|NonSemantic\..*)?DebugInfo|^SPIRV\.debug$"


def strip(batch: Batch, keep_names: Sequence[str] = ()) -> Rewrite:
    """Without debug information, except for names that match one of the shell-style patterns."""
    imports = marks_at(batch, _matching(batch, Op.ExtInstImport, 1, _DEBUG_IMPORT))
    extended = batch.rows_of(Op.ExtInst, Op.ExtInstWithForwardRefsKHR)
    sets = batch.definition_at(extended, 2)
    described = marks_at(batch, extended[imports[sets] & (sets >= 0)])
    debug = is_debug(batch) | imports | described
    if keep_names:
        debug[_named(batch, keep_names)] = False

    spare = debug
    if described.any():  # the line numbers of a non-semantic set are constants
        declared = is_type_or_constant(batch)
        used = needed(batch, described, np.ones_like(debug))
        spare = debug | (used & declared & ~is_pinned(batch))
    annotations = is_annotation(batch)
    dropped = ~needed(batch, ~spare & ~annotations, debug) & (spare | annotations)
    rewrite = without(batch, dropped)

    non_semantic = _matching(batch, Op.ExtInstImport, 1, r"^NonSemantic\.")
    for extension, users in (
        ("SPV_KHR_non_semantic_info", non_semantic),
        ("SPV_KHR_relaxed_extended_instruction", batch.rows_of(Op.ExtInstWithForwardRefsKHR)),
    ):
        rows = _matching(batch, Op.Extension, 0, f"^{extension}$")
        still_used = batch.modules_at(users[~dropped[users]])
        rewrite.drop(rows[~np.isin(batch.modules_at(rows), still_used)])
    return rewrite


def _matching(batch: Batch, opcode: int, slot: int, pattern: str) -> NDArray[np.intp]:
    rows = batch.rows_of(opcode)
    found = pc.match_substring_regex(strings_at(batch, rows, slot), pattern, ignore_case=True)
    return rows[np.asarray(found, np.bool_)]


def _named(batch: Batch, patterns: Sequence[str]) -> Mask:
    """A function's name also matches without glslang's mangling (`shade(vf3;` as `shade`)."""
    match = re.compile("|".join(map(fnmatch.translate, patterns))).match
    marks = np.zeros(len(batch.opcodes), np.bool_)
    for opcode, slot in ((Op.Name, 1), (Op.MemberName, 2)):
        rows = batch.rows_of(opcode)
        names = strings_at(batch, rows, slot).dictionary_encode()
        wanted = [
            name in patterns or bool(match(name) or match(name.partition("(")[0]))
            for name in names.dictionary.to_pylist()
        ]
        marks[rows] = np.array(wanted, np.bool_)[names.indices.to_numpy()]
    return marks
