"""From instructions to the steps and blocks that the interpreter takes."""

from typing import Any

import numpy as np

from spvnb.analysis.control import cfg
from spvnb.analysis.control.dominance import dominators
from spvnb.analysis.control.function_lookup import function_names
from spvnb.analysis.control.schedule import Schedule, schedule
from spvnb.analysis.memory.parameters import parameters
from spvnb.binary.literals import typed_bits
from spvnb.execution.code import Block, Edge, Ending, Function, Step, phi_register
from spvnb.execution.instructions import branches, build, has_builder
from spvnb.execution.instructions.sites import Context, Site
from spvnb.execution.limits import unsupported
from spvnb.grammar import Op
from spvnb.grammar.opcodes import EXTENDED, constant_opcodes
from spvnb.ir.annotations import continuations
from spvnb.ir.friendly import friendly_names
from spvnb.ir.operations import operations
from spvnb.support.arrays import Mask, Rows
from spvnb.support.errors import SpirvError

_ENDINGS: dict[int, Ending] = {
    **dict.fromkeys((Op.Branch, Op.BranchConditional, Op.Switch), "branch"),
    **dict.fromkeys((Op.Return, Op.ReturnValue), "return"),
    **dict.fromkeys((Op.Kill, Op.TerminateInvocation), "discard"),
    Op.Unreachable: "unreachable",
}
_OF_CONTROL = (*_ENDINGS, Op.Phi, Op.FunctionParameter, Op.FunctionCall)


class Translator:
    def __init__(self, context: Context, is_step: Mask) -> None:
        self._context, self._batch, self._is_step = context, context.batch, is_step
        self._refusals: dict[int, SpirvError] = {}
        self._parameters: list[int] = []
        self.position = 0
        """Of the instruction that is being translated."""

    def check_operations(self, positions: Rows) -> None:
        """An instruction names what is missing more plainly than the types that it needs do."""
        firsts = np.unique(operations(self._batch).codes[positions], return_index=True)[1]
        for self.position in np.sort(positions[firsts]).tolist():
            name = self._name(self.position)
            if self._batch.opcodes[self.position] not in _OF_CONTROL and not has_builder(name):
                raise unsupported(name)

    def evaluate_constants(self) -> None:
        """One that cannot be had is refused only where code uses it."""
        batch, constants = self._batch, self._context.constants
        rows = batch.rows_of(*constant_opcodes(batch.grammar), Op.Undef, Op.PoisonKHR)
        for position in rows[batch.scopes.function[rows] == 0].tolist():
            try:
                if constants[position] is None:
                    _, compute, operands = self._step(position)
                    constants[position] = compute(None, *(constants[each] for each in operands))
            except SpirvError as error:
                self._refusals[position] = error

    def constant(self, position: int) -> Any:
        if position in self._refusals:
            raise self._refusals[position]
        value, opcode = self._context.constants[position], int(self._batch.opcodes[position])
        if value is None and opcode != Op.String:
            raise unsupported(self._batch.grammar.opcode_name(opcode))
        return value

    def function(self, function: int) -> Function:
        order, declared = schedule(self._batch, function), parameters(self._batch)
        self._parameters = declared.rows[declared.functions == function].tolist()
        blocks = {number: self._block(number) for number in order.turns}
        next(iter(blocks.values())).steps[:0] = map(self._step, self._parameters)
        homes = {step.position: block for block in blocks.values() for step in block.steps}
        phis = {number: self._phis(block) for number, block in blocks.items()}
        for block in blocks.values():
            self._check_order(block, homes)
            self._connect(block, order, phis)
            used = {operand for step in block.steps for operand in step.operands}
            used |= {operand for edge in block.edges for _, operand in edge.phis}
            outside = (each for each in sorted(used) if homes.get(each, block) is not block)
            block.imports = [each for each in outside if self._context.constants[each] is None]
        for position in sorted({each for block in blocks.values() for each in block.imports}):
            homes[position].exports.append(position)
        return blocks

    def _block(self, number: int) -> Block:
        blocks, opcodes = cfg.blocks(self._batch), self._batch.opcodes
        start, end = int(blocks.rows[number]), int(blocks.end_rows[number])
        positions = (start + np.flatnonzero(self._is_step[start : end + 1])).tolist()
        steps = list(map(self._step, positions))
        if opcodes[end] not in _ENDINGS:
            raise SpirvError("the block has no terminator")
        calls = {position for position in positions if opcodes[position] == Op.FunctionCall}
        return Block(number, steps, _ENDINGS[opcodes[end]], calls=calls)

    def _check_order(self, block: Block, homes: dict[int, Block]) -> None:
        tree, constants = dominators(self._batch), self._context.constants
        for self.position, _, operands in block.steps:
            for operand in (each for each in operands if constants[each] is None):
                home = homes.get(operand)
                if home is None:
                    is_defined = self._batch.opcodes[operand] == Op.String
                elif home is block:
                    is_defined = operand < self.position
                else:
                    is_defined = tree.dominates(home.number, block.number)
                if not is_defined:
                    name = friendly_names(self._batch).of(self._batch.scopes.result_id[operand])
                    raise SpirvError(f"%{name} is used where it may not have been defined yet")

    def _phis(self, block: Block) -> dict[int, dict[int, int]]:
        """By each one's position: its operand, by the position of the parent's label."""
        found = {}
        for position, _, _ in block.steps:
            if self._batch.opcodes[position] == Op.Phi:
                pairs = self._site(position).operands
                found[position] = dict(zip(pairs[1::2], pairs[::2], strict=True))
        return found

    def _connect(
        self, block: Block, order: Schedule, phis: dict[int, dict[int, dict[int, int]]]
    ) -> None:
        batch, number, edges = self._batch, block.number, cfg.edges(self._batch)
        own = np.arange(edges.starts[number], edges.starts[number + 1])
        own, label = own[edges.kinds[own] < cfg.MERGE], cfg.blocks(batch).rows[number]
        targets, self.position = edges.targets[own].tolist(), block.steps[-1].position
        if -1 in targets:
            raise SpirvError("it branches to something that is no block of its function")
        for target in targets:
            edge = Edge(target, order.turn(number, target), [])
            for position, operands in phis[target].items():
                if label not in operands:
                    self.position, parent = position, cfg.blocks(batch).ids[number]
                    name = friendly_names(batch).of(parent)
                    raise SpirvError(f"OpPhi has no value for its parent block %{name}")
                edge.phis.append((phi_register(position), operands[label]))
            block.edges.append(edge)
        if batch.opcodes[block.steps[-1].position] == Op.Switch:
            cases = typed_bits(batch, edges.operands[own[1:]] - 1)[1]
            block.route = branches.switch(cases, targets)
        elif targets:
            block.route = branches.conditional if targets[1:] else branches.unconditional

    def _step(self, position: int) -> Step:
        site, opcode = self._site(position), self._batch.opcodes[position]
        if opcode == Op.FunctionParameter:
            place = self._parameters.index(position)
            return Step(position, lambda wave: wave.arguments[place], ())
        if opcode == Op.FunctionCall:
            return self._call(site)
        if opcode in _ENDINGS:
            site.operands = [] if opcode == Op.Branch else site.operands[:1]
        self._check_constants(site.operands)
        if opcode == Op.Phi:
            return Step(position, lambda wave: wave.phi(phi_register(position)), ())
        compute = _first_operand if opcode in _ENDINGS else build(site)
        return Step(position, compute, tuple(site.operands))

    def _check_constants(self, operands: list[int]) -> None:
        for operand in operands:
            if not self._batch.scopes.function[operand]:
                self.constant(operand)

    def _call(self, site: Site) -> Step:
        functions, (callee, *arguments) = cfg.functions(self._batch), site.operands
        number = functions.rows.tolist().index(callee)
        if not functions.has_body[number]:
            name = function_names(self._batch)[number].as_py()
            raise SpirvError(f"the function {name!r} is imported, so it has no code to run")
        self._check_constants(arguments)
        return Step(site.position, lambda wave, *given: wave.call(callee, given), (*arguments,))

    def _name(self, position: int) -> str:
        batch, (codes, names) = self._batch, operations(self._batch)
        if batch.opcodes[position] == Op.SpecConstantOp:
            return batch.grammar.opcode_name(batch.instruction_words(position)[3])
        name: str = names[codes[position]]
        return name if batch.opcodes[position] in EXTENDED else name.partition(":")[2]

    def _site(self, position: int) -> Site:
        batch, self.position = self._batch, position
        opcode, (start, end) = batch.opcodes[position], batch.operand_starts[position:][:2].tolist()
        start += bool(batch.scopes.type_id[position]) + bool(batch.scopes.result_id[position])
        chosen = np.arange(start + (2 if opcode in EXTENDED else opcode == Op.SpecConstantOp), end)
        tails, heads = continuations(batch)
        if len(tails):
            chosen = np.append(chosen, batch.operands_in(tails[heads == position]))
        is_id = batch.machine.is_id[batch.roles[chosen]]
        operands = batch.definitions[chosen[is_id]].tolist()
        if -1 in operands:
            missing = batch.operand_words(chosen[is_id])[operands.index(-1)]
            raise SpirvError(f"nothing defines %{friendly_names(batch).of(missing)}")
        literals = batch.operand_words(chosen[~is_id]).tolist()
        return Site(self._context, position, self._name(position), operands, literals)


def _first_operand(_: Any, value: Any = None) -> Any:
    return value
