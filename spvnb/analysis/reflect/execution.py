"""How each entry point runs: its modes, its workgroup's size, and the shared memory that it takes.

None of this needs the rest of reflection.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spvnb.analysis.reflect.entries import Entries, naming_functions, reaching_entries
from spvnb.binary.batch import Batch
from spvnb.binary.literals import TEXT, joined
from spvnb.binary.series import id_column, integer_column
from spvnb.binary.texts import Columns, Texts
from spvnb.grammar import Op
from spvnb.grammar.enumerants import Storage
from spvnb.grammar.opcodes import VARIABLES
from spvnb.ir.constants import natural_numbers
from spvnb.ir.decorations import decorated, decorations_of
from spvnb.ir.entry_points import entry_points
from spvnb.ir.environment import in_kernel
from spvnb.ir.layouts import EXPLICIT, OPENCL_C, STD430, aligned, declared_number, lay_out, plus
from spvnb.ir.types import pointee_types
from spvnb.ir.workgroups import SOURCES, execution_modes, workgroups
from spvnb.support.arrays import Mask, Rows, lookup, spans_of_length
from spvnb.support.graphs import Adjacency
from spvnb.support.kernels import kernel


def entry_points_frame(batch: Batch, entries: Entries) -> Columns:
    entries, every = entries.where(entries.points >= 0), entry_points(batch)
    points, (by_entry, own), groups = entries.points, execution_modes(batch), workgroups(batch)
    sizes = zip("xyz", groups.sizes[:, points], strict=True)
    shared_bytes = np.where(groups.has_workgroups[points], _shared_bytes(batch, entries), -1)
    return {
        **entries.key_columns(batch, np.arange(len(points))),
        "function": id_column(batch.operand_words(every.name_operands[points] - 1)),
        "modes": Texts.of(_mode_texts(batch, by_entry).take(own[points])),
        **{f"workgroup_{axis}": integer_column(size) for axis, size in sizes},
        "workgroup_source": Texts.named(groups.sources[points], SOURCES.__getitem__),
        "workgroup_specializable": groups.is_specializable[points],
        "shared_bytes": integer_column(shared_bytes),
    }


def _mode_texts(batch: Batch, by_entry: Adjacency) -> pa.Array:
    """Such as `LocalSize 8 8 1, DerivativeGroupQuadsKHR`; null where there are none."""
    rows, kind = by_entry.nodes, batch.grammar.kinds["ExecutionMode"]
    parameters = spans_of_length(batch.operand_starts[rows] + 2, batch.operand_counts(rows) - 2)
    values = batch.operand_words(parameters.items).astype(np.int64)
    if (is_id := batch.has_opcode(rows, Op.ExecutionModeId)[parameters.owners]).any():
        values[is_id] = natural_numbers(batch, batch.definitions[parameters.items[is_id]])
    texts = joined(" ", pa.array(values, mask=values < 0).cast(TEXT).fill_null("?"))
    modes, codes = np.unique(batch.word_at(rows, 2), return_inverse=True)
    names = pa.array(map(kind.name_of, modes.tolist()), TEXT).take(codes)
    counts = np.diff(by_entry.starts)
    lists = spans_of_length(counts, counts).join(joined(names, parameters.join(texts, "")), ", ")
    return pc.if_else(counts > 0, lists, None)


def _shared_bytes(batch: Batch, entries: Entries) -> Rows:
    """Variables lie one after another, except that blocks all share the same bytes."""
    totals = np.zeros((2, len(entries.points)), np.int64)
    rows = batch.rows_of(*VARIABLES)
    rows = rows[(batch.word_at(rows, 3) == Storage.Workgroup) & (batch.scopes.function[rows] == 0)]
    if len(rows):
        held = pointee_types(batch, rows)
        is_block = lookup(decorated(batch, "Block"), held, False)
        rules = np.where(is_block, EXPLICIT, np.where(in_kernel(batch, rows), OPENCL_C, STD430))
        (nodes, _), own = lay_out(batch, held, rules)
        sizes = np.where(nodes["fault"][own] > 0, -1, nodes["size"][own])
        declared = declared_number(batch, decorations_of(batch, rows), "Alignment", "AlignmentId")
        users, variables = reaching_entries(batch, entries, *naming_functions(batch, rows))
        order = np.argsort(variables, kind="stable")
        alignments, used = np.maximum(nodes["alignment"][own], declared), variables[order]
        _pack(users[order], sizes[used], alignments[used], is_block[used], totals)
    return np.where((totals < 0).any(axis=0), -1, totals.sum(axis=0))


@kernel
def _pack(users: Rows, sizes: Rows, alignments: Rows, is_block: Mask, totals: Rows) -> None:
    """`totals` gets by entry where its variables end, and the size of its largest block."""
    for at in range(len(users)):
        user = users[at]
        if is_block[at] and sizes[at] >= 0:
            totals[1, user] = max(totals[1, user], sizes[at])
        else:
            totals[0, user] = plus(aligned(totals[0, user], alignments[at]), sizes[at])
