"""The comments of `spirv-dis --comment`: headings, the ids behind names, and decorations."""

from collections import defaultdict

import numpy as np

from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.grammar.opcodes import class_opcodes, type_opcodes
from spvnb.text.disassembler.spelling import listed_names, spell_columns
from spvnb.text.disassembler.terminal import coloured


def headings(batch: Batch, *, raw_ids: bool) -> dict[int, str]:
    """By the position that each stands above."""
    grammar = batch.grammar
    groups = {
        "Debug Information": set(class_opcodes(grammar, "Debug")),
        "Annotations": set(class_opcodes(grammar, "Annotation")) - {Op.DecorationGroup},
        "Types, variables and constants": set(type_opcodes(grammar)) - {Op.TypeForwardPointer},
    }
    found = {
        first: title
        for title, opcodes in groups.items()
        for first in batch.rows_of(*opcodes)[:1].tolist()
    }
    for row in batch.rows_of(Op.Function).tolist():
        result = int(batch.scopes.result_id[row])
        found[row] = f"Function {result if raw_ids else listed_names(batch).of(result)}"
    return found


def remarks(batch: Batch, *, raw_ids: bool, colour: bool) -> dict[int, list[str]]:
    """By position: the id that an `OpName` names, or what each `OpDecorate` says of a result."""
    found = defaultdict(list)
    rows = batch.rows_of(Op.Name)
    for row, target in zip(rows.tolist(), batch.word_at(rows, 1).tolist(), strict=True):
        found[row].append(f"id %{target}")
    rows = batch.rows_of(Op.Decorate)
    spelling = spell_columns(batch, rows, raw_ids=raw_ids, for_spirv_as=True).as_lists(batch, rows)
    texts, starts = coloured(batch, spelling) if colour else spelling.texts, spelling.starts
    targets = batch.definition_at(rows, 0)
    for index in np.flatnonzero(targets > rows).tolist():
        found[int(targets[index])].append(" ".join(texts[starts[index] + 1 : starts[index + 1]]))
    return found
