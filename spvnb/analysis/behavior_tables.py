"""The tables of what shaders do: uniformity, the turns of loops, and costs."""

import numpy as np

from spvnb.analysis.control import cfg
from spvnb.analysis.control.calls import callbacks, calls
from spvnb.analysis.reflect.entries import all_entries
from spvnb.analysis.values.causes import causes
from spvnb.analysis.values.costs import SUMS, costs, whole_numbers
from spvnb.analysis.values.levels import LEVELS
from spvnb.analysis.values.ssa.flow import flow
from spvnb.analysis.values.ssa.inlining import finishing_order, inlined
from spvnb.analysis.values.uniformity import uniformity
from spvnb.binary.batch import Batch
from spvnb.binary.series import id_column, integer_column, position_column
from spvnb.binary.texts import Columns, Ordered, Texts, instruction_keys
from spvnb.ir.source import batch_locations
from spvnb.ir.source_map import inferred_locations
from spvnb.support.arrays import lookup, numbering


def uniformity_frame(batch: Batch) -> Columns:
    found, rows = uniformity(batch), np.flatnonzero(batch.scopes.block)
    nearest, first = causes(batch, rows)
    return {
        **instruction_keys(batch, rows),
        "function": id_column(batch.scopes.function[rows]),
        "block": id_column(batch.scopes.block[rows]),
        "opcode": Texts.opcodes(batch, batch.opcodes[rows]),
        "result_id": id_column(batch.scopes.result_id[rows]),
        "value": Ordered(found.value[rows], LEVELS),
        "control": Ordered(found.control[rows], LEVELS),
        "condition": Ordered(found.condition[rows], LEVELS),
        "cause": position_column(batch, nearest),
        "origin": position_column(batch, first),
    }


def _opaque_calls(batch: Batch) -> list[tuple[int, int, float]]:
    """The calling root, the called root and the call's turns; callees first, and without cycles."""
    code, found, finished = inlined(batch), costs(batch), finishing_order(batch)
    rows, _, callees = map(np.concatenate, zip(calls(batch), callbacks(batch), strict=True))
    called = np.full(len(batch.opcodes), -1)
    called[rows] = numbering(len(finished), code.roots.functions)[callees]
    called[code.call_rows] = -1
    made = np.flatnonzero(called[found.rows] >= 0)
    sites = found.blocks[made].astype(np.int64) << 32 | found.rows[made]
    made = made[np.unique(sites, return_index=True)[1]]  # A call has a node for each scalar.
    callers, callees = flow(batch).blocks.roots[found.blocks[made]], called[found.rows[made]]
    ranks = finished[code.roots.functions]
    order = np.argsort(ranks[callers])
    order = order[(ranks[callees] < ranks[callers])[order]]
    columns = callers, callees, found.turns[made]
    return list(zip(*(column[order].tolist() for column in columns), strict=True))


def costs_frame(batch: Batch) -> Columns:
    found, roots, entries = costs(batch), inlined(batch).roots, all_entries(batch)
    totals = found.totals(flow(batch).blocks.roots[found.blocks], len(roots.functions))
    for caller, callee, turns in _opaque_calls(batch):
        for name in SUMS:
            added = totals[name][callee] * (turns if name == "weighted_operations" else 1)
            totals[name][caller] = min(totals[name][caller] + added, 1e30)
        totals["max_live"][caller] = totals["max_live"][[caller, callee]].max()
    chosen = np.flatnonzero(entries.points >= 0)
    by_function = numbering(len(cfg.functions(batch).rows), roots.functions)
    own = by_function[entries.functions(batch)[chosen]]
    figures = {
        name: integer_column(lookup(sums, own)) for name, sums in whole_numbers(totals).items()
    }
    return entries.key_columns(batch, chosen) | figures


def block_costs_frame(batch: Batch) -> Columns:
    found, blocks = costs(batch), cfg.blocks(batch)
    # A parameter's node stands before its function's first block, and costs nothing.
    owners = np.searchsorted(blocks.end_rows, found.rows)
    return {
        **instruction_keys(batch, blocks.rows),
        "function": id_column(batch.scopes.function[blocks.rows]),
        "id": id_column(blocks.ids),
        **whole_numbers(found.totals(owners, len(blocks.rows))),
    }


def line_costs_frame(batch: Batch) -> Columns:
    found, places = costs(batch), batch_locations(batch, locate=inferred_locations)
    located = np.flatnonzero((places.files >= 0) & (batch.scopes.block != 0))
    keys = places.files[located].astype(np.int64) << 32 | places.lines[located]
    _, firsts, lines = np.unique(keys, return_index=True, return_inverse=True)
    owners, rows = np.full(len(batch.opcodes), len(firsts)), located[firsts]
    owners[located] = lines
    totals = whole_numbers(found.totals(owners[found.rows], len(rows) + 1))
    return {
        "module": Texts.modules(batch, batch.modules_at(rows)),
        **places.columns(rows),
        **{name: sums[:-1] for name, sums in totals.items()},
    }
