"""Why a module's ids cannot be followed, so that changing it would risk breaking it unseen."""

from collections.abc import Callable

import numpy as np

from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op, grammar_at
from spvnb.support.arrays import Mask, Rows

Refusals = dict[int, tuple[int, str]]
"""By the index of a module: the row at fault, and the cause."""

_NEWER = "spvnb.use_headers() takes a newer grammar"
_ONLY_LITERALS = (
    Op.Decorate,
    Op.DecorateString,
    Op.MemberDecorate,
    Op.MemberDecorateString,
    Op.ExecutionMode,
)


@per_batch
def is_unfamiliar(batch: Batch) -> Mask:
    """The rows that only a newer grammar describes: their ids are known, but not their meaning."""
    return ~batch.mask_of(*grammar_at(None).core.by_value)


def unknown_opcodes(batch: Batch) -> Refusals:
    rows = np.flatnonzero(~batch.mask_of(*batch.grammar.core.by_value))
    return _first_of_each(batch, rows, lambda _: f"may hold ids that cannot be found; {_NEWER}")


def untraceable_ids(batch: Batch) -> Refusals:
    """Operands that the grammar lacks, and ids with no definition or with two."""
    machine, rows, definitions = batch.machine, batch.operand_rows, batch.definitions
    unknown = np.flatnonzero(batch.roles == 0)
    unknown = unknown[~np.isin(batch.opcodes[rows[unknown]], _ONLY_LITERALS)]
    ids = batch.operands_of(machine.is_id)
    undefined = ids[definitions.take(ids) < 0]
    results = batch.operands_of(machine.is_result)
    repeated = results[definitions[results] != rows[results]]

    def refuse(operands: Rows, cause: str) -> Refusals:
        words = batch.operand_words(operands)
        return _first_of_each(batch, rows[operands], lambda at: cause.format(words[at]))

    return (
        refuse(undefined, "uses %{}, which is never defined")
        | refuse(repeated, "defines %{} a second time")
        | refuse(unknown, f"has an operand that the grammar lacks, which may be an id; {_NEWER}")
    )


def _first_of_each(batch: Batch, rows: Rows, cause: Callable[[int], str]) -> Refusals:
    modules, firsts = np.unique(batch.modules_at(rows), return_index=True)
    name = batch.grammar.opcode_name
    return {
        module: (int(rows[at]), f"{name(int(batch.opcodes[rows[at]]))} {cause(at)}")
        for module, at in zip(modules.tolist(), firsts.tolist(), strict=True)
    }
