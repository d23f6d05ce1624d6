"""The rules of lint, and what one of them gives."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from spvnb.binary.batch import Batch
from spvnb.grammar.enumerants import Decoration
from spvnb.ir.decorations import applied_decorations
from spvnb.ir.names import names_at
from spvnb.ir.types import below_arrays, pointee_types
from spvnb.support.arrays import Rows
from spvnb.support.errors import NotFoundError, hint_at

SEVERITIES = ("note", "warning", "error")
NOTE, WARNING, ERROR = range(len(SEVERITIES))

RULES = {
    "divergent_derivative": "An implicit derivative where control varies within the quad",
    "divergent_barrier": "A workgroup barrier where control varies within the workgroup",
    "missing_non_uniform": "A descriptor index that is not dynamically uniform, without NonUniform",
    "uninitialized_read": "A variable that is read before any store",
    "index_out_of_range": "A constant or loop-bounded index past the end",
    "unwritten_output": "An output that its entry point never writes",
    "unused_resource": "A resource that no entry point uses",
}


class Finding(NamedTuple):
    row: int
    rule: str
    severity: int
    message: str
    """What is wrong, why that matters, and what to change."""
    cause: int = -1
    """The row of another instruction that the reader should look at."""


def checked_rules(names: str | Iterable[str]) -> list[str]:
    chosen = [names] if isinstance(names, str) else list(names)
    for name in chosen:
        if name not in RULES:
            hint = hint_at(name, RULES)
            raise NotFoundError(f"there is no rule {name!r}{hint}")
    return chosen


def variable_names(batch: Batch, rows: Rows) -> list[str]:
    """For a message: each one's name, its block's or its built-in's, or else its id."""
    applied, kind = applied_decorations(batch), batch.grammar.kinds["BuiltIn"]
    marks = np.flatnonzero((applied.kinds == Decoration.BuiltIn) & np.isin(applied.targets, rows))
    values = batch.operand_words(applied.operands[marks] + 1).tolist()
    built_ins = dict(zip(applied.targets[marks].tolist(), map(kind.name_of, values), strict=True))
    blocks = names_at(batch, below_arrays(batch, pointee_types(batch, rows))).to_pylist()
    found = zip(rows.tolist(), names_at(batch, rows).to_pylist(), blocks, strict=True)
    names = (own or built_ins.get(row) or block for row, own, block in found)
    ids = batch.scopes.result_id[rows].tolist()
    return [f"'{name}'" if name else f"%{id_}" for name, id_ in zip(names, ids, strict=True)]
