"""A batch worked out: the resources that each entry lists, and what it does to their parts."""

from typing import Any, NamedTuple

import numpy as np

from spvnb.analysis.control import cfg
from spvnb.analysis.memory.parameters import parameters
from spvnb.analysis.memory.places import Places, Roots, place_uses
from spvnb.analysis.memory.pointer_flow import SELECTED
from spvnb.analysis.memory.pointers import pointers
from spvnb.analysis.reflect.entries import Entries, all_entries, naming_functions, reaching_entries
from spvnb.analysis.reflect.resources import (
    INTERFACE,
    Resources,
    declared_accesses,
    find_resources,
    layout_rules,
    reference_origins,
)
from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op
from spvnb.grammar.effects import READ, SAMPLE, WRITE
from spvnb.ir.entry_points import entry_point_names, entry_points
from spvnb.ir.layouts import FAULTS, Layouts, lay_out
from spvnb.ir.names import RowTexts
from spvnb.ir.type_names import spell_types
from spvnb.ir.types import result_type_rows
from spvnb.support.arrays import (
    Indices,
    Mask,
    Rows,
    indices,
    lookup,
    marked,
    merge_bits,
    numbering,
    place_in,
    sorted_set,
    spans,
)
from spvnb.support.errors import SpirvError
from spvnb.support.graphs import Adjacency, adjacency

MAX_ROWS = 10_000_000
"""Of resources and members together, over all of a module's entry points."""
NAMED = 64
"""A further bit of a mode: an instruction names the resource."""
_ALLOWED = np.array([~WRITE, ~READ, ~0, ~0])
"""By declared access, and for none: the bits of a mode that remain of what is merely assumed."""


class Listed(NamedTuple):
    """One entry per resource of each of the `Entries`, in the order of the tables."""

    entries: Indices
    resources: Indices
    modes: Indices
    """All that is done to it."""


class Uses(NamedTuple):
    """One entry per place that is used in a listed resource, in the order of both."""

    listed: Indices
    places: Indices
    modes: Indices


class Reflected(NamedTuple):
    batch: Batch
    entries: Entries
    """Without those of the modules that have `errors`."""
    resources: Resources
    layouts: Layouts
    nodes: Indices
    """By resource: its layout."""
    cores: Indices
    """The same without the arrays around it."""
    accesses: Rows
    """By resource: as declared."""
    listed: Listed
    places: Places
    """Place `n` is the whole of resource `n`."""
    uses: Uses
    type_texts: RowTexts
    """Of the types that `layouts` has."""
    errors: dict[int, SpirvError]
    """By the index of a module."""


def reflect_all(batch: Batch) -> Reflected:
    """With every entry point. It is worked out once."""
    return Reflected(batch, *_kept_fields(batch))


@per_batch
def _kept_fields(batch: Batch) -> tuple[Any, ...]:
    return reflect(batch, all_entries(batch))[1:]


def reflect(batch: Batch, entries: Entries) -> Reflected:
    resources = find_resources(batch, entries.functions(batch)[entries.are_kernels(batch)])
    layouts, nodes = lay_out(batch, resources.type_rows, layout_rules(batch, resources))
    errors = _faults(batch, entries, resources, layouts.nodes["fault"][nodes])

    is_reflectable = ~marked(len(batch), indices(list(errors)))
    rows = 1 + layouts.nodes["num_members"][nodes].astype(np.int64)
    listing = _Listing(batch, entries := entries.where(is_reflectable[entries.modules]), resources)
    for module in np.flatnonzero(listing.rows_by_module(rows) > MAX_ROWS).tolist():
        cause = f"its tables would have over {MAX_ROWS:,} rows, which is the limit"
        errors[module] = SpirvError(
            f"{cause}; try one entry point at a time", source=batch.names[module]
        )
        is_reflectable[module] = False
    if not is_reflectable[entries.modules].all():
        listing = _Listing(
            batch, entries := entries.where(is_reflectable[entries.modules]), resources
        )

    roots = _roots(batch, resources, layouts.nodes["dimensions"][nodes], is_reflectable)
    accesses = declared_accesses(batch, resources)
    places, listed, uses = _uses(batch, entries, resources, roots, accesses, listing.pairs())
    cores, errors = layouts.nodes["core"][nodes], dict(sorted(errors.items()))
    texts = spell_types(batch, {}, np.append(layouts.nodes["type_row"], resources.type_rows))
    declared = resources, layouts, nodes, cores, accesses
    return Reflected(batch, entries, *declared, listed, places, uses, texts, errors)


def _faults(
    batch: Batch, entries: Entries, found: Resources, faults: Rows
) -> dict[int, SpirvError]:
    causes, ids = {}, batch.scopes.result_id
    points = entries.points[(entries.functions(batch) < 0) & ~entries.are_graphs(batch)]
    every = entry_points(batch)
    for point in points[points >= 0].tolist():
        target = batch.operand_words(every.name_operands[point : point + 1] - 1)[0]
        name = entry_point_names(batch)[point].as_py()
        causes[int(every.rows[point])] = (
            f"entry point {name!r} names %{target}, which is not a function"
        )
    for row, fault in zip(
        found.rows[faults > 0].tolist(), faults[faults > 0].tolist(), strict=True
    ):
        causes[row] = f"cannot reflect %{ids[row]}: {FAULTS[fault]}"
    typed = found.rows[batch.has_opcode(found.rows, Op.Variable)]
    for row in typed[~batch.has_opcode(batch.definition_at(typed, 0), Op.TypePointer)].tolist():
        causes[row] = f"the type of variable %{ids[row]} is not a pointer"

    errors = {}
    for row in sorted(causes, reverse=True):  # so that each module keeps its first
        module = int(batch.row_modules[row])
        offset = int(batch.offsets[row] - batch.word_starts[module])
        errors[module] = SpirvError(causes[row], source=batch.names[module], offset=offset)
    return errors


class _Listing:
    """An entry lists its interface, a kernel's arguments, and the module's other resources."""

    def __init__(self, batch: Batch, entries: Entries, found: Resources) -> None:
        self._entries, self._size = entries, len(batch)
        numbers, count = numbering(len(batch.opcodes), found.rows), len(found.rows)
        is_interface, is_argument = found.are(*INTERFACE), found.are("kernel_argument")
        owners, rows = entries.interface(batch)
        kept = lookup(is_interface, numbers[rows], False)
        own = sorted_set(owners[kept] * count + numbers[rows[kept]])
        self._own = own // max(count, 1), own % max(count, 1)

        # The rest are the neighbours of an entry's function, and of its module.
        declared, arguments = parameters(batch), np.flatnonzero(is_argument)
        functions = cfg.functions(batch).at(found.rows[arguments])
        is_library = marked(len(batch), entries.modules[entries.points < 0])
        common = np.flatnonzero(~is_argument & (~is_interface | is_library[found.modules]))
        none = len(declared.starts) - 1
        kernels = np.where(entries.are_kernels(batch), entries.functions(batch), none)
        self._shared: list[tuple[Adjacency, Rows]] = [
            (adjacency(none + 1, functions, arguments), kernels),
            (adjacency(len(batch), found.modules[common], common), entries.modules),
        ]

    def rows_by_module(self, rows: Rows) -> Rows:
        """Given the rows that each resource takes, and without making the pairs."""
        by_entry = np.bincount(self._own[0], rows[self._own[1]], len(self._entries.modules))
        for graph, nodes in self._shared:
            by_node = np.diff(np.append(0, np.cumsum(rows[graph.nodes]))[graph.starts])
            by_entry = by_entry + by_node[nodes]
        return np.bincount(self._entries.modules, by_entry, self._size).astype(np.int64)

    def pairs(self) -> tuple[Indices, Indices]:
        parts = [self._own, *(graph.of_each(nodes) for graph, nodes in self._shared)]
        entries, resources = map(np.concatenate, zip(*parts, strict=True))
        starts, ordered = adjacency(len(self._entries.modules), entries, resources)
        return indices(np.repeat(np.arange(len(starts) - 1), np.diff(starts))), ordered


def _roots(batch: Batch, found: Resources, dimensions: Indices, is_reflectable: Mask) -> Roots:
    """Every buffer reference of one type points to that type's root."""
    every, is_reference = pointers(batch), found.are("buffer_reference")
    seeds, roots = found.rows[~is_reference], np.flatnonzero(~is_reference)
    if is_reference.any():
        made = reference_origins(batch)
        seeds = np.append(seeds, every.rows[made])
        roots = np.append(roots, numbering(len(batch.opcodes), found.rows)[every.types[made]])
    kept = (every.at(seeds) >= 0) & (roots >= 0) & is_reflectable[batch.modules_at(seeds)]
    # An argument that is a pointer is a leaf here: what it points to has no rows.
    is_leaf = found.are("kernel_argument") & (
        found.type_rows == result_type_rows(batch, found.rows)
    )
    held = indices(np.where(is_leaf, -1, found.type_rows))
    return Roots(held, indices(dimensions), indices(seeds[kept]), indices(roots[kept]))


def _uses(
    batch: Batch,
    entries: Entries,
    found: Resources,
    roots: Roots,
    accesses: Rows,
    pairs: tuple[Indices, Indices],
) -> tuple[Places, Listed, Uses]:
    places, (used, functions, modes) = place_uses(batch, roots)
    modes = (modes & ~SAMPLE | (modes & SAMPLE > 0) * READ) & _ALLOWED[accesses[places.roots[used]]]
    named, naming = naming_functions(batch, np.where(found.are("buffer_reference"), -1, found.rows))
    facts = np.append(used.astype(np.int64) << 8 | modes, named.astype(np.int64) << 8 | NAMED)
    by_code = reaching_entries(batch, entries, facts, np.append(functions, naming))
    by_graphs = _graph_facts(batch, entries, found)
    users, facts = np.append(by_code[0], by_graphs[0]), np.append(by_code[1], by_graphs[1])

    count = len(found.rows)
    keys = pairs[0].astype(np.int64) * count + pairs[1]
    order = np.argsort(keys, kind="stable")
    listed = lookup(
        order, place_in(keys[order], users.astype(np.int64) * count + places.roots[facts >> 8])
    )
    listed, facts = listed[listed >= 0], facts[listed >= 0]
    totals = np.zeros(len(keys), np.int32)
    np.bitwise_or.at(totals, listed, indices(facts & 0xFF))

    size, selects = max(len(places.roots), 1), facts & SELECTED > 0
    merged, modes = merge_bits(
        listed[selects] * size + (facts[selects] >> 8), facts[selects] & 0xFF
    )
    return (
        places,
        Listed(*pairs, totals),
        Uses(indices(merged // size), indices(merged % size), modes),
    )


def _graph_facts(batch: Batch, entries: Entries, found: Resources) -> tuple[Rows, Rows]:
    """A data graph reads as many tensors of its interface as its type says, and writes the rest."""
    graphs = np.flatnonzero(entries.are_graphs(batch))
    owners, rows = entries.where(entries.are_graphs(batch)).interface(batch)
    graph_types = batch.definition_at(entry_points(batch).targets[entries.points[graphs]], 0)
    is_typed = batch.has_opcode(graph_types, Op.TypeGraphARM)
    inputs = np.zeros(len(graphs), np.int64)
    inputs[is_typed] = batch.word_at(graph_types[is_typed], 2)
    counts = np.bincount(owners, minlength=len(graphs))
    modes = np.where(spans(0 * counts, counts)[1] < inputs[owners], READ, WRITE) | NAMED | SELECTED
    resources = numbering(len(batch.opcodes), found.rows)[rows].astype(np.int64)
    return graphs[owners[resources >= 0]], (resources << 8 | modes)[resources >= 0]
