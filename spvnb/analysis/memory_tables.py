"""The tables of variables, accesses, parameters and the globals that functions use."""

import numpy as np

from spvnb.analysis.control import cfg
from spvnb.analysis.control_tables import frame_at, function_column, function_name_column
from spvnb.analysis.memory.accesses import accesses
from spvnb.analysis.memory.aliasing import memory, storage_of
from spvnb.analysis.memory.effects import global_uses, touches
from spvnb.analysis.memory.parameters import parameter_modes, parameters, resolve_escapes
from spvnb.analysis.memory.pointer_paths import origin_names, pointer_paths
from spvnb.analysis.memory.pointers import origins_of, pointers, variables_behind
from spvnb.binary.batch import Batch
from spvnb.binary.series import id_column, integer_column
from spvnb.binary.texts import Columns, Texts
from spvnb.grammar import Op
from spvnb.grammar.effects import ATOMIC, READ, WRITE
from spvnb.grammar.opcodes import VARIABLES
from spvnb.ir.decorations import decorations_of
from spvnb.ir.mutability import is_assignable, is_immutable
from spvnb.ir.names import debug_names
from spvnb.ir.type_names import type_names
from spvnb.ir.types import pointee_types
from spvnb.ir.uses import use_counts
from spvnb.support.arrays import Rows, indices, lookup

_KINDS = {READ: "read", WRITE: "write", ATOMIC: "atomic"}
_DIRECTIONS = {0: "in", READ: "in", WRITE: "out", READ | WRITE: "inout"}


def _storage_column(batch: Batch, storage: Rows) -> Texts:
    return Texts.named(storage, batch.grammar.kinds["StorageClass"].name_of)


def accesses_frame(batch: Batch) -> Columns:
    every, (rows, entries, modes, _) = pointers(batch), accesses(batch)
    bits = np.array(list(_KINDS))
    chosen, kinds = np.nonzero(np.where(modes & ATOMIC, ATOMIC, modes)[:, None] & bits)
    rows, entries = rows[chosen], entries[chosen]
    variables = variables_behind(batch, every.rows[entries])
    owners, found = origins_of(batch, entries)
    may_alias = np.zeros(len(rows), np.bool_)
    may_alias[owners[lookup(memory(batch).may_alias, found, True)]] = True
    return frame_at(
        batch,
        rows,
        function=function_column(batch, rows),
        block=id_column(batch.scopes.block[rows]),
        opcode=Texts.opcodes(batch, batch.opcodes[rows]),
        kind=Texts.named(bits[kinds], _KINDS.__getitem__),
        pointer=id_column(batch.scopes.result_id[every.rows[entries]]),
        variable=id_column(lookup(batch.scopes.result_id, variables, 0)),
        name=origin_names(batch, every.at(variables)),
        path=pointer_paths(batch, entries),
        storage_class=_storage_column(batch, storage_of(batch, entries)),
        may_alias=may_alias,
    )


def variables_frame(batch: Batch) -> Columns:
    every, rows = pointers(batch), batch.rows_of(*VARIABLES)
    entries, decorations = every.at(rows), decorations_of(batch, rows)
    _, through, found, modes = touches(batch)
    modes = resolve_escapes(batch, through, modes)
    merged = np.zeros(len(every.rows) + 1, np.int32)
    np.bitwise_or.at(merged, found[found >= 0], modes[found >= 0])
    initializers = batch.operand_starts[rows] + 3 + batch.has_opcode(rows, Op.UntypedVariableKHR)
    is_initialized = initializers < batch.operand_starts[rows + 1]
    built_ins = batch.grammar.kinds["BuiltIn"]
    return frame_at(
        batch,
        rows,
        id=id_column(batch.scopes.result_id[rows]),
        name=origin_names(batch, entries),
        type=type_names(batch).column(pointee_types(batch, rows)),
        storage_class=_storage_column(batch, batch.word_at(rows, 3)),
        function=function_column(batch, rows),
        function_name=function_name_column(batch, cfg.functions(batch).at(rows)),
        initializer=id_column(batch.operand_words(initializers * is_initialized) * is_initialized),
        set=integer_column(decorations.values("DescriptorSet")),
        binding=integer_column(decorations.values("Binding")),
        location=integer_column(decorations.values("Location")),
        built_in=Texts.enumerants(decorations.values("BuiltIn"), built_ins),
        read=merged[entries] & READ != 0,
        written=merged[entries] & WRITE != 0,
        atomic=merged[entries] & ATOMIC != 0,
        may_alias=lookup(memory(batch).may_alias, entries, False),
        assignable=is_assignable(batch, rows),
        immutable=is_immutable(batch, rows),
        num_uses=use_counts(batch)[rows],
    )


def parameters_frame(batch: Batch) -> Columns:
    rows, functions, starts = parameters(batch)
    modes = np.where(pointers(batch).at(rows) < 0, 0, parameter_modes(batch))
    return frame_at(
        batch,
        rows,
        function=function_column(batch, rows),
        function_name=function_name_column(batch, functions),
        number=indices(np.arange(len(rows)) - starts[functions]),
        id=id_column(batch.scopes.result_id[rows]),
        name=debug_names(batch).column(rows),
        type=type_names(batch).column(batch.definition_at(rows, 0)),
        direction=Texts.named(modes, _DIRECTIONS.__getitem__),
    )


def globals_frame(batch: Batch) -> Columns:
    every, (functions, entries, modes, is_direct) = pointers(batch), global_uses(batch)
    rows = cfg.functions(batch).rows[functions]
    return frame_at(
        batch,
        rows,
        function=function_column(batch, rows),
        function_name=function_name_column(batch, functions),
        variable=id_column(batch.scopes.result_id[every.rows[entries]]),
        name=origin_names(batch, entries),
        storage_class=_storage_column(batch, every.storage[entries]),
        read=modes & READ != 0,
        written=modes & WRITE != 0,
        atomic=modes & ATOMIC != 0,
        direct=is_direct,
    )
