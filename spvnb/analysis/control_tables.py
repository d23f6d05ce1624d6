"""The tables of functions, blocks, edges, loops, phis and calls; one frame for a batch."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from spvnb.analysis.control import cfg, straight
from spvnb.analysis.control.calls import calls, entry_functions, reachable_functions
from spvnb.analysis.control.constructs import back_edges, constructs
from spvnb.analysis.control.dominance import dominators, post_dominators, reachable_blocks
from spvnb.analysis.control.function_lookup import function_names
from spvnb.analysis.memory.effects import function_effects, pure_blocks
from spvnb.analysis.memory.parameters import parameters
from spvnb.analysis.values.levels import LEVELS, SUBGROUP
from spvnb.analysis.values.loop_figures import loop_figures
from spvnb.binary.batch import Batch
from spvnb.binary.literals import typed_numbers
from spvnb.binary.numbers import SIGNED
from spvnb.binary.series import id_column, integer_column
from spvnb.binary.texts import Columns, Ordered, Texts, instruction_keys
from spvnb.grammar import Op
from spvnb.grammar.effects import EFFECT
from spvnb.ir.names import debug_names
from spvnb.support.arrays import Rows, indices, lookup, sorted_set


def frame_at(batch: Batch, rows: Rows, **columns: Any) -> Columns:
    """A table about these instructions."""
    return instruction_keys(batch, rows) | columns


def function_column(batch: Batch, rows: Rows) -> Any:
    return id_column(batch.scopes.function[rows])


def function_name_column(batch: Batch, functions: Rows) -> Texts:
    return Texts(functions, function_names(batch))


def _block_column(batch: Batch, blocks: Rows) -> Any:
    return id_column(lookup(cfg.blocks(batch).ids, blocks, 0))


def _effect_names(bits: int) -> str | None:
    return "+".join(name for name, bit in EFFECT.items() if bits & bit) or None


def functions_frame(batch: Batch) -> Columns:
    functions, owners = cfg.functions(batch), cfg.blocks(batch).functions
    edges, nesting, effects = cfg.edges(batch), constructs(batch), function_effects(batch)

    def count(blocks: Rows) -> Any:
        return indices(np.bincount(owners[blocks], minlength=len(functions.ids)))

    live = edges.is_jump & reachable_blocks(batch)[edges.sources]
    ways = sorted_set(edges.sources[live].astype(np.int64) << 32 | edges.targets[live]) >> 32
    depths = np.zeros(len(functions.ids), np.int32)
    np.maximum.at(depths, owners, nesting.depths)
    return frame_at(
        batch,
        functions.rows,
        id=id_column(functions.ids),
        name=Texts.of(function_names(batch)),
        num_parameters=np.diff(parameters(batch).starts),
        num_blocks=np.diff(functions.block_starts),
        num_instructions=functions.end_rows - functions.rows + 1,
        cyclomatic_complexity=count(ways[1:][np.diff(ways) == 0]) + functions.has_body,
        num_loops=count(np.flatnonzero(nesting.is_loop)),
        nesting_depth=depths,
        irreducible=count(edges.sources[back_edges(batch).is_irreducible]) > 0,
        entry_point=np.isin(np.arange(len(functions.ids)), entry_functions(batch)),
        reachable=reachable_functions(batch),
        pure=effects == 0,
        side_effects=Texts.named(effects, _effect_names),
    )


def blocks_frame(batch: Batch) -> Columns:
    blocks, merges, nesting = cfg.blocks(batch), cfg.merges(batch), constructs(batch)
    return frame_at(
        batch,
        blocks.rows,
        function=function_column(batch, blocks.rows),
        id=id_column(blocks.ids),
        name=debug_names(batch).column(blocks.rows),
        num_instructions=blocks.end_rows - blocks.rows + 1,
        terminator=Texts.opcodes(batch, batch.opcodes[blocks.end_rows]),
        merge_block=_block_column(batch, merges.merges),
        continue_target=_block_column(batch, merges.continues),
        immediate_dominator=_block_column(batch, dominators(batch).parents),
        immediate_post_dominator=_block_column(batch, post_dominators(batch).parents),
        construct=_block_column(batch, nesting.innermost),
        loop=_block_column(batch, nesting.loops),
        nesting_depth=nesting.depths,
        loop_depth=nesting.loop_depths,
        reachable=reachable_blocks(batch),
        pure=pure_blocks(batch),
    )


def edges_frame(batch: Batch) -> Columns:
    edges = cfg.edges(batch)
    is_case = edges.kinds == cfg.CASE
    formats, bits, texts = typed_numbers(batch, edges.operands[is_case] - 1)
    is_signed, widths = formats >> 16 == SIGNED, formats & 0xFFFF
    spare = np.where(is_signed, 64 - np.minimum(widths, 64), 0)
    values, is_absent = np.zeros(len(is_case), np.int64), ~is_case
    values[is_case] = bits.view(np.int64) << spare >> spare  # extends the sign
    is_absent[is_case] = (widths > 64) | (~is_signed & (values[is_case] < 0))
    return frame_at(
        batch,
        edges.rows,
        function=function_column(batch, edges.rows),
        source=_block_column(batch, edges.sources),
        target=id_column(batch.operand_words(edges.operands)),
        kind=Texts.named(edges.kinds, cfg.EDGE_KINDS.__getitem__),
        case_value=pd.arrays.IntegerArray(values, is_absent),
        case_text=Texts.of(texts.take(pa.array(np.cumsum(is_case) - 1, mask=~is_case))),
        back_edge=back_edges(batch).is_back,
    )


def loops_frame(batch: Batch) -> Columns:
    (headers, forms, exit_tests, phi_in_the_way), nesting = straight.loops(batch), constructs(batch)
    rows, merges = cfg.blocks(batch).rows[headers], cfg.merges(batch)
    is_declared, figures = merges.opcodes[headers] == Op.LoopMerge, loop_figures(batch, headers)
    return frame_at(
        batch,
        rows,
        function=function_column(batch, rows),
        header=_block_column(batch, headers),
        merge_block=_block_column(batch, np.where(is_declared, merges.merges[headers], -1)),
        continue_target=_block_column(batch, merges.continues[headers]),
        parent=_block_column(batch, lookup(nesting.loops, nesting.outer[headers])),
        depth=nesting.loop_depths[headers],
        form=Texts.named(forms, straight.FORMS.__getitem__),
        exit_test=Texts.named(exit_tests, straight.EXIT_TESTS.__getitem__),
        structured=is_declared,
        blocked_by_phi=phi_in_the_way,
        trip_count=integer_column(figures.trip_counts),
        max_trip_count=integer_column(figures.max_trip_counts),
        divergent=figures.levels > SUBGROUP,
        uniformity=Ordered(figures.levels, LEVELS),
    )


def phis_frame(batch: Batch) -> Columns:
    rows, operands = straight.phis(batch)
    return frame_at(
        batch,
        rows,
        function=function_column(batch, rows),
        block=id_column(batch.scopes.block[rows]),
        result_id=id_column(batch.scopes.result_id[rows]),
        predecessor=id_column(batch.operand_words(operands + 1)),
        value=id_column(batch.operand_words(operands)),
    )


def calls_frame(batch: Batch) -> Columns:
    rows, callers, callees = calls(batch)
    return frame_at(
        batch,
        rows,
        caller=function_column(batch, rows),
        callee=id_column(batch.word_at(rows, 3)),
        caller_name=function_name_column(batch, callers),
        callee_name=function_name_column(batch, callees),
        block=id_column(batch.scopes.block[rows]),
    )
