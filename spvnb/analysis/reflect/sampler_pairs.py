"""Which sampler meets which image, for each entry point, through calls too."""

from collections import defaultdict
from itertools import product

import numpy as np

from spvnb.analysis.control import cfg
from spvnb.analysis.control.calls import call_graph
from spvnb.analysis.memory.parameters import arguments, parameters
from spvnb.analysis.memory.pointer_paths import origin_names
from spvnb.analysis.memory.pointers import derivations, origins_of, pointer_uses, pointers
from spvnb.analysis.reflect.entries import Entries, reaching_entries
from spvnb.binary.batch import Batch
from spvnb.binary.series import id_column, integer_column
from spvnb.binary.texts import Columns
from spvnb.grammar import Op
from spvnb.grammar.opcodes import VARIABLES, depth_comparisons
from spvnb.ir.decorations import decorations_of
from spvnb.support.arrays import Mask, Rows, lookup, merge_bits, numbering
from spvnb.support.graphs import adjacency, reach

Meeting = tuple[int, int, int, bool]
"""A function, the origins of an image and of a sampler in it (or -1), and whether they compare."""


def sampler_pairs_frame(batch: Batch, entries: Entries) -> Columns:
    every = pointers(batch)
    functions, images, samplers, compares = _through_calls(batch, _meetings(batch), entries)
    size = len(every.rows) + 1
    facts = ((images + 1) * size + samplers + 1) << 1 | compares
    users, facts = reaching_entries(batch, entries, facts, functions)
    pairs, codes = np.unique(facts >> 1, return_inverse=True)
    count = max(len(pairs), 1)
    keys, compares = merge_bits(users.astype(np.int64) * count + codes, facts & 1)

    columns: dict[str, object] = {**entries.key_columns(batch, keys // count)}
    decorations = decorations_of(batch, every.rows)
    for role, found in zip(("image", "sampler"), np.divmod(pairs[keys % count], size), strict=True):
        found = found - 1
        columns |= {
            role: id_column(lookup(batch.scopes.result_id[every.rows], found, 0)),
            f"{role}_name": origin_names(batch, found),
            f"{role}_set": integer_column(lookup(decorations.values("DescriptorSet"), found)),
            f"{role}_binding": integer_column(lookup(decorations.values("Binding"), found)),
        }
    return columns | {"depth_compare": compares > 0}


def _compared(batch: Batch) -> Mask:
    """By entry of `Pointers`: may it get to an instruction that compares depths?"""
    every, given = pointers(batch), arguments(batch)
    rows, _, used = pointer_uses(batch)
    receivers = every.at(lookup(parameters(batch).rows, given.parameters))
    derived, sources = derivations(batch)
    derived, sources = np.append(derived, receivers), np.append(sources, given.entries)
    backward = adjacency(len(every.rows), derived[derived >= 0], sources[derived >= 0])
    return reach(backward, used[batch.has_opcode(rows, *depth_comparisons(batch.grammar))])


def _meetings(batch: Batch) -> Rows:
    """A column for each `Meeting` at an `OpSampledImage`."""
    every, rows = pointers(batch), batch.rows_of(Op.SampledImage)
    rows = rows[batch.scopes.function[rows] != 0]
    owners, images = origins_of(batch, every.at(batch.definition_at(rows, 2)))
    again, samplers = origins_of(batch, every.at(batch.definition_at(rows[owners], 3)))
    rows = rows[owners[again]]
    compares = lookup(_compared(batch), every.at(rows), False)
    return np.array([cfg.functions(batch).at(rows), images[again], samplers, compares], np.int64)


def _through_calls(batch: Batch, meetings: Rows, entries: Entries) -> Rows:
    """Where a side is a parameter, the two meet in each caller, with that call's own arguments.

    What remains is a global variable, a kernel's argument, or -1.
    """
    every, declared, given = pointers(batch), parameters(batch), arguments(batch)
    numbers = numbering(len(batch.opcodes), declared.rows)[np.append(every.rows, -1)]
    is_open = (numbers[meetings[1:3]] >= 0).any(axis=0)
    found: set[Meeting] = set(map(tuple, meetings[:, is_open].T.tolist()))
    if found:
        kept = given.parameters >= 0
        owners, passed = origins_of(batch, given.entries[kept])
        sites, receivers = given.rows[kept][owners], given.parameters[kept][owners]
        calls: dict[int, dict[tuple[int, int], dict[int, list[int]]]] = defaultdict(dict)
        columns = declared.functions[receivers], sites, cfg.functions(batch).at(sites)
        bindings = zip(
            *(each.tolist() for each in (*columns, every.at(declared.rows[receivers]), passed)),
            strict=True,
        )
        for callee, site, caller, parameter, origin in bindings:
            calls[callee].setdefault((site, caller), {}).setdefault(parameter, []).append(origin)
        pending = list(found)
        while pending:
            callee, image, sampler, compares = pending.pop()
            if numbers[image] < 0 and numbers[sampler] < 0:
                continue
            for (_, caller), bound in calls[callee].items():
                sides = (
                    bound.get(side, [-1 if numbers[side] >= 0 else side])
                    for side in (image, sampler)
                )
                fresh = {(caller, a, b, compares) for a, b in product(*sides)} - found
                found |= fresh
                pending += fresh

    meetings = np.hstack(
        [meetings[:, ~is_open], np.array(sorted(found), np.int64).reshape(-1, 4).T]
    )
    rows, is_argument = lookup(every.rows, meetings[1:3].ravel()), numbers[meetings[1:3]] >= 0
    is_global = batch.has_opcode(rows, *VARIABLES) & (lookup(batch.scopes.function, rows, 0) == 0)
    meetings[1:3][~is_global.reshape(2, -1) & ~is_argument] = -1
    is_called = np.diff(call_graph(batch).callers.starts)[meetings[0]] > 0
    return meetings[
        :, ~is_argument.any(axis=0) | (np.isin(meetings[0], entries.functions(batch)) & ~is_called)
    ]
