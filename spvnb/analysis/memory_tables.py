"""The tables of accesses, parameters and the globals that functions use; one frame for a batch."""

import numpy as np
import pandas as pd

from spvnb.analysis.control import cfg
from spvnb.analysis.control_tables import frame_at, function_column, function_name_column
from spvnb.analysis.memory.accesses import accesses
from spvnb.analysis.memory.aliasing import memory, storage_of
from spvnb.analysis.memory.effects import global_uses
from spvnb.analysis.memory.parameters import parameter_modes, parameters
from spvnb.analysis.memory.pointer_paths import origin_names, pointer_paths
from spvnb.analysis.memory.pointers import origins_of, pointers, variables_behind
from spvnb.binary.batch import Batch
from spvnb.binary.series import id_column, name_column, opcode_column, text_column
from spvnb.grammar.effects import ATOMIC, READ, WRITE
from spvnb.ir.names import result_names
from spvnb.ir.type_names import type_names
from spvnb.support.arrays import Rows, indices, lookup

_KINDS = {READ: "read", WRITE: "write", ATOMIC: "atomic"}
_DIRECTIONS = {0: "in", READ: "in", WRITE: "out", READ | WRITE: "inout"}


def _storage_column(batch: Batch, storage: Rows) -> pd.Categorical:
    return name_column(storage, batch.grammar.kinds["StorageClass"].name_of)


def accesses_frame(batch: Batch) -> pd.DataFrame:
    every, (rows, entries, modes) = pointers(batch), accesses(batch)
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
        opcode=opcode_column(batch, batch.opcodes[rows]),
        kind=name_column(bits[kinds], _KINDS.__getitem__),
        pointer=id_column(batch.scopes.result_id[every.rows[entries]]),
        variable=id_column(lookup(batch.scopes.result_id, variables, 0)),
        name=text_column(origin_names(batch, every.at(variables))),
        path=text_column(pointer_paths(batch, entries)),
        storage_class=_storage_column(batch, storage_of(batch, entries)),
        may_alias=may_alias,
    )


def parameters_frame(batch: Batch) -> pd.DataFrame:
    rows, functions, starts = parameters(batch)
    modes = np.where(pointers(batch).at(rows) < 0, 0, parameter_modes(batch))
    return frame_at(
        batch,
        rows,
        function=function_column(batch, rows),
        function_name=function_name_column(batch, functions),
        number=indices(np.arange(len(rows)) - starts[functions]),
        id=id_column(batch.scopes.result_id[rows]),
        name=text_column(result_names(batch).at(rows)),
        type=text_column(type_names(batch).at(batch.definition_at(rows, 0))),
        direction=name_column(modes, _DIRECTIONS.__getitem__),
    )


def globals_frame(batch: Batch) -> pd.DataFrame:
    every, (functions, entries, modes, is_direct) = pointers(batch), global_uses(batch)
    rows = cfg.functions(batch).rows[functions]
    return frame_at(
        batch,
        rows,
        function=function_column(batch, rows),
        function_name=function_name_column(batch, functions),
        variable=id_column(batch.scopes.result_id[every.rows[entries]]),
        name=text_column(origin_names(batch, entries)),
        storage_class=_storage_column(batch, every.storage[entries]),
        read=modes & READ != 0,
        written=modes & WRITE != 0,
        atomic=modes & ATOMIC != 0,
        direct=is_direct,
    )
