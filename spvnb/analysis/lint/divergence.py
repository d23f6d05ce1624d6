"""The rules about instructions that need their neighbours, or an index that all agree on."""

from collections.abc import Iterator

import numpy as np

from spvnb.analysis.control import cfg
from spvnb.analysis.lint.descriptor_accesses import descriptor_accesses
from spvnb.analysis.lint.findings import ERROR, NOTE, WARNING, Finding, variable_names
from spvnb.analysis.memory.pointer_paths import pointer_paths
from spvnb.analysis.memory.pointers import pointers
from spvnb.analysis.values.causes import deciding_branches, origin_rows
from spvnb.analysis.values.dependence import CONTROL
from spvnb.analysis.values.levels import DIVERGENT, QUAD, SUBGROUP, WORKGROUP
from spvnb.analysis.values.liveness import is_needed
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
from spvnb.support.arrays import Mask, Rows, lookup, spans


def _origin_texts(batch: Batch, nodes: Rows) -> list[str]:
    origins = origin_rows(batch, nodes)
    rows, every = np.maximum(origins, 0), pointers(batch)
    names = zip(operation_names(batch, rows), batch.positions_at(rows).tolist(), strict=True)
    texts = np.array([f"the {name} at position {position}" for name, position in names], object)
    is_variable = batch.has_opcode(origins, *VARIABLES)
    texts[is_variable] = variable_names(batch, rows[is_variable])
    loads = np.flatnonzero(batch.has_opcode(origins, Op.Load))
    entries = every.at(batch.definition_at(rows[loads], 2))
    if (entries >= 0).any():
        paths = pointer_paths(batch, entries[entries >= 0]).array().to_pylist()
        texts[loads[entries >= 0]] = [f"{path}, which may change as it runs" for path in paths]
    texts[origins < 0] = "code that is not followed"
    return list(texts)


def _is_dead(batch: Batch, rows: Rows, instances: Rows) -> Mask:
    """For instances of rows: does the code use the result, but only for what nothing needs?"""
    values = value_graph(batch)
    owners, places = spans(values.starts[instances], values.starts[instances + 1])
    is_live = (
        np.bincount(owners, lookup(is_needed(batch), values.scalars[places], False), len(rows)) > 0
    )
    is_used: Mask = np.isin(rows, batch.definitions[batch.users_of(rows)[0]])
    return is_used & ~is_live


def _under_divergence(batch: Batch, rows: Rows, allowed: int) -> Iterator[tuple[int, int, str]]:
    """Those of these rows whose control is worse than allowed, with the branch and the reason."""
    if not len(rows):
        return
    code, levels = inlined(batch), node_levels(batch)
    owners, frames, blocks, instances = instances_of(batch, rows)
    counts = value_graph(batch).reached_blocks[blocks] & (levels.control(blocks) > allowed)
    counts &= code.roots.is_reached[code.frames.roots[frames]]
    if not counts.any():
        return
    counts[counts] = ~_is_dead(batch, rows[owners[counts]], instances[counts])
    controls = levels.graph.node(blocks[counts], CONTROL)
    nodes = worst_nodes(len(rows), owners[counts], controls, levels.levels)[1]
    rows, nodes = rows[nodes >= 0], nodes[nodes >= 0]
    branches, origins = deciding_branches(batch, nodes), _origin_texts(batch, nodes)
    positions = batch.positions_at(np.maximum(branches, 0)).tolist()
    for row, branch, position, origin in zip(
        rows.tolist(), branches.tolist(), positions, origins, strict=True
    ):
        yield row, branch, f"the branch at position {position} depends on {origin}"


def _unchecked(row: int, rule: str, group: str) -> Finding:
    message = (
        f"This needs a whole {group}. Its callers or its flow cannot be followed, as in recursion "
        "or irreducible flow, so check that yourself."
    )
    return Finding(row, rule, NOTE, message)


def _discards(batch: Batch, branch: int) -> bool:
    edges, blocks = cfg.edges(batch), cfg.blocks(batch)
    targets = edges.targets[slice(*np.searchsorted(edges.rows, [branch, branch + 1]))]
    ends = lookup(blocks.end_rows, targets)
    return bool(batch.has_opcode(ends, Op.Kill, Op.TerminateInvocation).any())


def divergent_derivatives(batch: Batch) -> Iterator[Finding]:
    rows = np.flatnonzero(operations_that(batch, takes_derivative))
    for row, branch, reason in _under_divergence(batch, rows, QUAD):
        if branch < 0:
            yield _unchecked(row, "divergent_derivative", "quad")
            continue
        name = batch.grammar.opcode_name(batch.opcodes.item(row))
        other_way = ", or give it an explicit level or gradients" if "ImplicitLod" in name else ""
        # A later branch of the same function can only decide on the next turn of a loop.
        is_in_loop = branch > row and batch.scopes.function[branch] == batch.scopes.function[row]
        cure = f"{'out of the loop' if is_in_loop else 'before that branch'}{other_way}"
        if _discards(batch, branch):
            cure = "before the discard there, or demote instead of discarding"
        message = (
            f"{name} takes a derivative where part of a quad may be missing, as {reason}. "
            f"The result is then undefined. Move it {cure}."
        )
        yield Finding(row, "divergent_derivative", WARNING, message, branch)


def divergent_barriers(batch: Batch) -> Iterator[Finding]:
    rows = batch.rows_of(Op.ControlBarrier)
    scopes = natural_numbers(batch, batch.definition_at(rows, 0))
    for row, branch, reason in _under_divergence(
        batch, rows[scopes == enumerant("Scope", "Workgroup")], WORKGROUP
    ):
        message = (
            f"Only part of a workgroup may reach this barrier, as {reason}. That can hang the "
            "device. Let every invocation reach it, and make only the work around it conditional."
        )
        found = Finding(row, "divergent_barrier", ERROR, message, branch)
        yield found if branch >= 0 else _unchecked(row, "divergent_barrier", "workgroup")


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
        units = "subgroups" if level == SUBGROUP else "invocations"
        message = (
            f"The index into {array} may differ between {units}, as it depends on {origin}, "
            "but nothing is decorated NonUniform. A driver may use one invocation's descriptor for "
            "others. Wrap the index in nonuniformEXT() or NonUniformResourceIndex()."
        )
        # A flat input is often the same for a whole draw, which the module alone cannot show.
        severity = ERROR if level == DIVERGENT else WARNING
        yield Finding(row, "missing_non_uniform", severity, message, cause)
