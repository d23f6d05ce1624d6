"""The rules of control flow: those for every module, and a shader's structured control flow.

Constructs are defined by *structural* dominance, which follows merge and continue edges too. They
have no rules for a block that not even those edges lead to.
"""

import numpy as np

from spvnb.analysis.control import cfg
from spvnb.analysis.control.constructs import constructs
from spvnb.analysis.control.dominance import dominators, structural_dominators
from spvnb.analysis.validity.violations import Violations
from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.ir.environment import declared_capabilities
from spvnb.support.arrays import Mask


def structurally_reachable(batch: Batch) -> Mask:
    """By block."""
    blocks = cfg.blocks(batch)
    entries = cfg.functions(batch).block_starts[blocks.functions]
    reached: Mask = structural_dominators(batch).dominates(entries, np.arange(len(entries)))
    return reached


def _structured_blocks(batch: Batch) -> list[int]:
    if "Shader" not in declared_capabilities(batch):
        return []
    blocks: list[int] = np.flatnonzero(structurally_reachable(batch)).tolist()
    return blocks


def entry_blocks(batch: Batch) -> Violations:
    edges, ids = cfg.edges(batch), cfg.blocks(batch).ids
    for edge in np.flatnonzero(np.isin(edges.targets, cfg.functions(batch).entry_blocks)):
        target = ids[edges.targets[edge]]
        yield int(edges.rows[edge]), f"nothing may lead to %{target}, the function's first block"


def block_order(batch: Batch) -> Violations:
    blocks, parents = cfg.blocks(batch), dominators(batch).parents
    for block in np.flatnonzero(parents > np.arange(len(parents))):
        this, parent = blocks.ids[block], blocks.ids[parents[block]]
        yield int(blocks.rows[block]), f"%{this} must stand after %{parent}, which dominates it"


def merge_blocks(batch: Batch) -> Violations:
    """A merge block or a continue target belongs to one header, which all paths to it pass."""
    blocks, merges, tree = cfg.blocks(batch), cfg.merges(batch), structural_dominators(batch)
    ids, headers = blocks.ids, dict[int, int]()
    for header in (each for each in _structured_blocks(batch) if merges.opcodes[each]):
        row, merge = int(blocks.end_rows[header]) - 1, int(merges.merges[header])
        if headers.setdefault(merge, header) != header:
            yield row, f"%{ids[merge]} is already the merge block of %{ids[headers[merge]]}"
        elif merge == header:
            yield row, f"%{ids[header]} cannot be its own merge block"
        elif merge == merges.continues[header]:
            yield row, f"%{ids[merge]} cannot be both the merge block and the continue target"
        for role, block in (("merge block", merge), ("continue target", merges.continues[header])):
            if block >= 0 and not tree.dominates(header, block):
                cause = f"can be reached without passing its header %{ids[header]}"
                yield row, f"the {role} %{ids[block]} {cause}"


def loops(batch: Batch) -> Violations:
    """Every cycle is a declared loop, whose continue construct ends in its one back edge."""
    blocks, merges, tree = cfg.blocks(batch), cfg.merges(batch), structural_dominators(batch)
    ids, ends, jumps = blocks.ids, blocks.end_rows.tolist(), cfg.jumps(batch).successors
    structured = _structured_blocks(batch)
    latches = {each: list[int]() for each in structured if merges.opcodes[each] == Op.LoopMerge}
    for block in structured:
        for target in dict.fromkeys(jumps.of(block)):
            if tree.finished[target] < tree.finished[block]:
                continue
            if target in latches and tree.dominates(target, block):
                latches[target].append(block)
            else:
                cause = "only the header of a loop, with an OpLoopMerge, may be branched back to"
                yield ends[block], f"the branch to %{ids[target]} closes a cycle, but {cause}"

    for header, found in latches.items():
        if len(found) != 1:
            cause = f"needs exactly one back edge, and has {len(found)}"
            yield ends[header] - 1, f"the loop of %{ids[header]} {cause}"
            continue
        latch, target, merge = found[0], merges.continues[header], merges.merges[header]
        if not tree.dominates(target, latch) or (target == header != latch):
            cause = f"must go through the continue target %{ids[target]}, at the end of a round"
            yield ends[latch], f"the way back to %{ids[header]} {cause}"
            continue
        if not set(jumps.of(latch)) <= {header, merge}:
            cause = f"may lead only to %{ids[header]} and to the merge block %{ids[merge]}"
            yield ends[latch], f"%{ids[latch]} holds the loop's back edge, so it {cause}"
        for block in (each for each in structured if target != header and each != latch):
            stays = jumps.of(block) and all(tree.dominates(target, to) for to in jumps.of(block))
            if tree.dominates(target, block) and not stays:
                cause = f"must come to the back edge in %{ids[latch]}"
                yield ends[block], f"every path from the continue target %{ids[target]} {cause}"


def branches(batch: Batch) -> Violations:
    """Paths part only at a header, and leave a construct only by a merge, break or continue."""
    blocks, merges, nesting = cfg.blocks(batch), cfg.merges(batch), constructs(batch)
    ids, structured = blocks.ids, _structured_blocks(batch)
    declared = {*merges.merges[structured].tolist(), *merges.continues[structured].tolist()}
    for block in structured:
        end, targets = int(blocks.end_rows[block]), cfg.jumps(batch).successors.of(block)
        if len(set(targets) - declared) > 1 and merges.opcodes[block] != Op.SelectionMerge:
            name = batch.grammar.opcode_name(batch.opcodes[end])
            yield end, f"{name} needs an OpSelectionMerge before it, to say where the paths meet"
        header, exits = nesting.innermost[block], _exits(batch, block)
        for target in targets:
            if nesting.outer[target] != header and target not in exits:
                cause = f"whose merge block is %{ids[merges.merges[header]]}"
                message = f"leaves the construct of %{ids[header]}, {cause}"
                yield end, f"the branch to %{ids[target]} {message}"


def _exits(batch: Batch, block: int) -> set[int]:
    """Where a block may branch to, besides the blocks of its own construct."""
    merges, nesting = cfg.merges(batch), constructs(batch)
    header, loop = nesting.innermost[block], nesting.loops[block]
    exits = [merges.merges[header]] if header >= 0 else []
    if loop >= 0:
        exits += [merges.merges[loop], merges.continues[loop], *[loop] * int(header == loop)]
    while header != loop:
        if batch.opcodes[cfg.blocks(batch).end_rows[header]] == Op.Switch:
            return {*exits, merges.merges[header]}
        header = nesting.outer[header]
    return set(exits)
