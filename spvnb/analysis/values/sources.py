"""Which instruction made a value that others only pass on."""

import numpy as np

from spvnb.analysis.values.ssa.graph import value_graph
from spvnb.analysis.values.ssa.inlining import inlined
from spvnb.analysis.values.ssa.nodes import NON_UNIFORM
from spvnb.analysis.values.ssa.scalars import value_types
from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.distinct import distinct
from spvnb.grammar import Op
from spvnb.ir.hashing import mix
from spvnb.support.arrays import Indices, indices, spans_of_length

_PASSING = (Op.Load, Op.CopyObject, Op.FunctionParameter, Op.FunctionCall, Op.Phi)


@per_batch
def source_rows(batch: Batch) -> Indices:
    """By row: the first row that makes the value which it passes on in every frame, or its own.

    Loads, copies, parameters, calls and phis pass values on. Of two loads that must give the same,
    the second passes on what the first has made.
    """
    values, rows = value_graph(batch), inlined(batch).rows
    counts = np.diff(values.starts)
    instances = np.flatnonzero(counts)
    instances = instances[values.scalars[values.starts[instances]] > 0]
    rows, sources = rows[instances], indices(np.arange(len(batch.opcodes)))
    if not len(rows):
        return sources
    places, owners, starts = spans_of_length(values.starts[instances], counts[instances])
    scalars = values.originals(NON_UNIFORM)[values.scalars[places]]
    hashes = np.add.reduceat(mix(scalars, places - values.starts[instances][owners]), starts[:-1])
    codes, firsts = distinct((mix(hashes, value_types(batch)[rows]) >> np.uint64(1)).view(np.int64))

    passes = batch.has_opcode(rows, *_PASSING) & (values.nodes["row"][scalars[starts[:-1]]] != rows)
    makers = np.full(len(firsts), len(sources))
    np.minimum.at(makers, codes[~passes], rows[~passes])
    found = np.where(makers[codes] < len(sources), makers[codes], rows)[passes]
    sources[rows[passes]] = found
    disputed = np.append(rows[passes][sources[rows[passes]] != found], rows[~passes])
    sources[disputed] = disputed
    return sources
