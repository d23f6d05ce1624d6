"""Removing the decorations that HLSL compilers add for reflection, and their extensions."""

import numpy as np

from spvnb.binary.batch import Batch
from spvnb.binary.literals import strings_at
from spvnb.grammar import Op, enumerant
from spvnb.grammar.opcodes import MEMBER_DECORATIONS, WHOLE_DECORATIONS
from spvnb.grammar.rewritable import HLSL_DECORATIONS, HLSL_EXTENSIONS
from spvnb.transform.rewrite import Rewrite


def strip_hlsl(batch: Batch) -> Rewrite:
    """An extension stays if the module's version needs it for another decoration's opcode."""
    rows = batch.rows_of(*WHOLE_DECORATIONS, *MEMBER_DECORATIONS)
    on_member = np.isin(batch.opcodes[rows], MEMBER_DECORATIONS)
    decorations = batch.operand_words(batch.operand_starts[rows] + 1 + on_member)
    going = np.isin(decorations, [enumerant("Decoration", name) for name in HLSL_DECORATIONS])
    rewrite = Rewrite(batch)
    rewrite.drop(rows[going])

    staying, extensions = rows[~going], batch.rows_of(Op.Extension)
    names = np.array(strings_at(batch, extensions, 0).to_pylist(), object)
    spare = np.isin(names, HLSL_EXTENSIONS)
    for opcode in np.unique(batch.opcodes[staying]).tolist():
        spec = batch.grammar.core.by_value[opcode]
        modules = batch.modules_at(staying[batch.opcodes[staying] == opcode])
        modules = modules[batch.header_words[modules, 1].astype(np.int64) < spec.version_word]
        spare &= ~(np.isin(names, spec.extensions) & np.isin(batch.modules_at(extensions), modules))
    rewrite.drop(extensions[spare])
    return rewrite
