"""How each entry point runs: its modes, its workgroup's size, and the shared memory that it takes.

None of this needs the rest of reflection.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spvnb.analysis.reflect.entries import Entries, naming_functions, reaching_entries
from spvnb.binary.batch import Batch
from spvnb.binary.literals import TEXT, joined
from spvnb.binary.series import id_column, integer_column
from spvnb.binary.texts import Columns, Texts
from spvnb.grammar import Op, enumerant
from spvnb.grammar.enumerants import BuiltIn, Mode, Storage
from spvnb.grammar.opcodes import VARIABLES, constant_opcodes
from spvnb.ir.constants import is_specializable, natural_numbers
from spvnb.ir.decorations import among, applied_decorations, decorated, decorations_of
from spvnb.ir.entry_points import entry_points
from spvnb.ir.environment import in_kernel
from spvnb.ir.folding import Folder
from spvnb.ir.layouts import EXPLICIT, OPENCL_C, STD430, aligned, declared_number, lay_out, plus
from spvnb.ir.types import pointee_types
from spvnb.support.arrays import Mask, Rows, lookup, numbering, spans_of_length
from spvnb.support.graphs import Adjacency, adjacency
from spvnb.support.kernels import kernel

_WORKGROUP_MODELS = [
    enumerant("ExecutionModel", name)
    for name in ("GLCompute", "Kernel", "TaskEXT", "MeshEXT", "TaskNV", "MeshNV")
]
_SOURCES = (None, "LocalSize", "LocalSizeId", "WorkgroupSize")


def entry_points_frame(batch: Batch, entries: Entries) -> Columns:
    entries, every = entries.where(entries.points >= 0), entry_points(batch)
    targets = every.targets[entries.points]
    has_workgroups = np.isin(every.models[entries.points], _WORKGROUP_MODELS)
    modes = batch.rows_of(Op.ExecutionMode, Op.ExecutionModeId)
    # Several entry points may have one function, and the last of them stands for them all.
    standing_in = numbering(len(batch.opcodes), targets)
    owners, own = standing_in[batch.definition_at(modes, 0)], standing_in[targets]
    by_entry = adjacency(len(targets) + 1, owners[owners >= 0], modes[owners >= 0])
    own[own < 0] = len(targets)
    return {
        **entries.key_columns(batch, np.arange(len(targets))),
        "function": id_column(batch.operand_words(every.name_operands[entries.points] - 1)),
        "modes": Texts.of(_mode_texts(batch, by_entry).take(own)),
        **_workgroups(batch, entries, by_entry.of_each(own), has_workgroups),
        "shared_bytes": integer_column(np.where(has_workgroups, _shared_bytes(batch, entries), -1)),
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


def _workgroups(
    batch: Batch, entries: Entries, modes: tuple[Rows, Rows], has_workgroups: Mask
) -> dict[str, Any]:
    """The built-in wins over a mode, and the first of each over later ones."""
    count = len(has_workgroups)
    sizes, sources = np.full((3, count), -1, np.int64), np.zeros(count, np.int8)
    specializable = np.zeros(count, np.bool_)
    owners, rows = (column[::-1] for column in modes)
    kept = (
        np.isin(batch.word_at(rows, 2), (Mode.LocalSize, Mode.LocalSizeId)) & has_workgroups[owners]
    )
    owners, rows = owners[kept], rows[kept]
    by_id = batch.word_at(rows, 2) == Mode.LocalSizeId
    sources[owners] = 1 + by_id
    for axis in range(3):
        values = batch.word_at(rows, 3 + axis).astype(np.int64)
        if by_id.any():
            constants = batch.definition_at(rows[by_id], 2 + axis)
            values[by_id] = natural_numbers(batch, constants)
            specializable[owners[by_id]] |= is_specializable(batch, constants)
        sizes[axis, owners] = values

    applied, built_ins = applied_decorations(batch), among(batch, "BuiltIn")
    is_size = batch.operand_words(applied.operands[built_ins] + 1) == BuiltIn.WorkgroupSize
    constants = applied.targets[built_ins][is_size][::-1]
    constants = constants[batch.has_opcode(constants, *constant_opcodes(batch.grammar))]
    if len(constants):
        folded = np.array(list(map(_three_naturals, map(Folder(batch).value, constants.tolist()))))
        places = numbering(len(batch), batch.modules_at(constants))[entries.modules]
        chosen = np.flatnonzero(has_workgroups & (places >= 0))
        sizes[:, chosen], sources[chosen] = (
            folded[places[chosen]].T,
            _SOURCES.index("WorkgroupSize"),
        )
        specializable[chosen] = is_specializable(batch, constants[places[chosen]])
    return {
        **{
            f"workgroup_{axis}": integer_column(size)
            for axis, size in zip("xyz", sizes, strict=True)
        },
        "workgroup_source": Texts.named(sources, _SOURCES.__getitem__),
        "workgroup_specializable": specializable,
    }


def _three_naturals(value: object) -> list[int]:
    parts = value if isinstance(value, tuple) and len(value) == 3 else [None] * 3
    return [part if type(part) is int and 0 <= part < 1 << 63 else -1 for part in parts]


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
