"""The rules about instructions that need their neighbours, or an index that all agree on."""

from collections.abc import Iterator

import numpy as np

from spvnb.analysis.lint.descriptor_accesses import descriptor_accesses
from spvnb.analysis.lint.findings import ERROR, WARNING, Finding, variable_names
from spvnb.analysis.values.causes import deciding_branches, origin_rows
from spvnb.analysis.values.dependence import CONTROL
from spvnb.analysis.values.levels import DIVERGENT, QUAD, WORKGROUP
from spvnb.analysis.values.ssa.flow import instances_of
from spvnb.analysis.values.ssa.graph import value_graph
from spvnb.analysis.values.ssa.inlining import inlined
from spvnb.analysis.values.uniformity import node_levels, worst_nodes
from spvnb.binary.batch import Batch
from spvnb.grammar import Op, enumerant
from spvnb.grammar.computing import takes_derivative
from spvnb.grammar.opcodes import VARIABLES
from spvnb.ir.constants import natural_numbers
from spvnb.ir.operations import operation_names, operations_that
from spvnb.support.arrays import Rows


def _origin_texts(batch: Batch, nodes: Rows) -> list[str]:
    origins = origin_rows(batch, nodes)
    rows = np.maximum(origins, 0)
    names = (
        variable_names(batch, rows),
        operation_names(batch, rows),
        batch.positions_at(rows).tolist(),
    )
    return [
        "code that is not followed"
        if row < 0
        else name
        if is_variable
        else f"the {operation} at position {position}"
        for row, is_variable, name, operation, position in zip(
            origins.tolist(), batch.has_opcode(origins, *VARIABLES).tolist(), *names, strict=True
        )
    ]


def _under_divergence(batch: Batch, rows: Rows, allowed: int) -> Iterator[tuple[int, int, str]]:
    """Those of these rows whose control is worse than allowed, with the branch and the reason."""
    if not len(rows):
        return
    code = inlined(batch)
    levels = node_levels(batch)
    owners, frames, blocks, _ = instances_of(batch, rows)
    can_run = (
        value_graph(batch).reached_blocks[blocks] & code.roots.is_reached[code.frames.roots[frames]]
    )
    found, nodes = worst_nodes(
        len(rows), owners[can_run], levels.graph.node(blocks[can_run], CONTROL), levels.levels
    )
    rows, nodes = rows[found > allowed], nodes[found > allowed]
    if not len(rows):
        return
    branches = deciding_branches(batch, nodes)
    positions = batch.positions_at(np.maximum(branches, 0)).tolist()
    for row, branch, position, origin in zip(
        rows.tolist(), branches.tolist(), positions, _origin_texts(batch, nodes), strict=True
    ):
        reason = f"the branch at position {position} depends on {origin}"
        yield row, branch, reason if branch >= 0 else "its callers or its flow cannot be followed"


def divergent_derivatives(batch: Batch) -> Iterator[Finding]:
    rows = np.flatnonzero(operations_that(batch, takes_derivative))
    for row, branch, reason in _under_divergence(batch, rows, QUAD):
        name = batch.grammar.opcode_name(batch.opcodes.item(row))
        other_way = ", or give it an explicit level or gradients" if "ImplicitLod" in name else ""
        # A later branch of the same function can only decide on the next turn of a loop.
        is_in_loop = branch > row and batch.scopes.function[branch] == batch.scopes.function[row]
        place = "out of the loop" if is_in_loop else "before that branch"
        message = (
            f"{name} takes a derivative where part of a quad may be missing, as {reason}. "
            f"The result is then undefined. Move it {place}{other_way}."
        )
        yield Finding(row, "divergent_derivative", WARNING, message, branch)


def divergent_barriers(batch: Batch) -> Iterator[Finding]:
    rows = batch.rows_of(Op.ControlBarrier)
    rows = rows[
        natural_numbers(batch, batch.definition_at(rows, 0)) == enumerant("Scope", "Workgroup")
    ]
    for row, branch, reason in _under_divergence(batch, rows, WORKGROUP):
        message = (
            f"Only part of a workgroup may reach this barrier, as {reason}. That can hang the "
            "device. Let every invocation reach it, and make only the work around it conditional."
        )
        yield Finding(row, "divergent_barrier", ERROR, message, branch)


def missing_non_uniforms(batch: Batch) -> Iterator[Finding]:
    """A workgroup, or else a whole draw, must agree on an index that is not decorated."""
    found = descriptor_accesses(batch)
    at = np.flatnonzero(found.unmarked_levels > WORKGROUP)
    if not len(at):
        return
    arrays = np.where(
        found.variables[at] < 0, batch.definition_at(found.rows[at], 2), found.variables[at]
    )
    texts = variable_names(batch, arrays), _origin_texts(batch, found.nodes[at])
    causes = origin_rows(batch, found.nodes[at]).tolist()
    for row, level, cause, array, origin in zip(
        found.rows[at].tolist(), found.unmarked_levels[at].tolist(), causes, *texts, strict=True
    ):
        message = (
            f"The index into {array} may differ between invocations, as it depends on {origin}, "
            "but nothing is decorated NonUniform. A driver may use one invocation's descriptor for "
            "others. Wrap the index in nonuniformEXT() or NonUniformResourceIndex()."
        )
        # A flat input is often the same for a whole draw, which the module alone cannot show.
        severity = ERROR if level == DIVERGENT else WARNING
        yield Finding(row, "missing_non_uniform", severity, message, cause)
