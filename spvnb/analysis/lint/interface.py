"""The rules about what a module declares and then leaves alone."""

from collections.abc import Iterator

import numpy as np

from spvnb.analysis.lint.findings import NOTE, WARNING, Finding, variable_names
from spvnb.analysis.memory.effects import touches
from spvnb.analysis.memory.pointers import pointers
from spvnb.analysis.reflect.reflected import NAMED, reflect_all
from spvnb.analysis.reflect.resources import block_rows, descriptor_types
from spvnb.analysis.values.ssa.flow import instances_of
from spvnb.analysis.values.ssa.graph import value_graph
from spvnb.binary.batch import Batch
from spvnb.grammar.effects import ESCAPE, WRITE
from spvnb.grammar.enumerants import Storage
from spvnb.support.arrays import Mask, lookup


def _is_written_where_reached(batch: Batch) -> Mask:
    """By row, for outputs. A store that constants cut off is none."""
    every, done = pointers(batch), touches(batch)
    writes = np.flatnonzero(
        (done.modes & (WRITE | ESCAPE) != 0)
        & (lookup(every.storage, done.origins) == Storage.Output)
    )
    owners, _, blocks, _ = instances_of(batch, done.rows[writes])
    return batch.mask_at(
        every.rows[done.origins[writes[owners[value_graph(batch).reached_blocks[blocks]]]]]
    )


def unwritten_outputs(batch: Batch) -> Iterator[Finding]:
    """Compilers declare the block of built-in outputs whether it is used or not."""
    found = reflect_all(batch)
    resources, (entries, listed, modes) = found.resources, found.listed
    is_output = resources.are("output") | (
        resources.are("builtin_output") & (block_rows(batch, resources) < 0)
    )
    is_output &= batch.operand_counts(resources.rows) == 3  # An initializer writes it.
    rows = resources.rows[listed]
    is_written = (modes & WRITE != 0) & _is_written_where_reached(batch)[rows]
    rows = np.unique(rows[is_output[listed] & ~is_written & (found.entries.points[entries] >= 0)])
    for row, name in zip(rows.tolist(), variable_names(batch, rows), strict=True):
        message = (
            f"The output {name} is never written, so whatever reads it next gets an undefined "
            "value. Write it, or remove it."
        )
        yield Finding(row, "unwritten_output", WARNING, message)


def unused_resources(batch: Batch) -> Iterator[Finding]:
    found = reflect_all(batch)
    resources, (_, listed, modes) = found.resources, found.listed
    is_unused = (descriptor_types(batch, resources) >= 0) | resources.are("push_constant")
    is_unused &= np.bincount(listed, minlength=len(is_unused)) > 0
    is_unused[listed[modes & NAMED != 0]] = False
    rows = resources.rows[is_unused]
    for row, name in zip(rows.tolist(), variable_names(batch, rows), strict=True):
        message = (
            f"No entry point uses {name}. It may still take a place in a layout that is made by "
            "reflection. Remove it, or use it."
        )
        yield Finding(row, "unused_resource", NOTE, message)
