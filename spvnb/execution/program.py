"""An entry point, prepared for running. Whatever in its code is not supported is refused here."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from spvnb.analysis.control import cfg
from spvnb.analysis.control.calls import entry_functions, functions_reached
from spvnb.analysis.control.function_lookup import function_names
from spvnb.analysis.control.schedule import schedule
from spvnb.analysis.memory.parameters import parameters
from spvnb.analysis.reflect.entries import choose_entries
from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.literals import typed_bits
from spvnb.execution.code import Block, Edge, Function, Step, phi_register
from spvnb.execution.instructions import branches, build
from spvnb.execution.instructions.sites import Context, Site
from spvnb.execution.layout import ADDRESS, Types
from spvnb.execution.limits import unsupported
from spvnb.execution.variables import Variable, Variables, handle_of
from spvnb.grammar import Op
from spvnb.grammar.computing import takes_derivative
from spvnb.grammar.opcodes import EXTENDED, constant_opcodes
from spvnb.ir.annotations import continuations
from spvnb.ir.debug import does_work
from spvnb.ir.entry_points import entry_point_names, entry_points, stage_name
from spvnb.ir.index import module_index
from spvnb.ir.operations import operations, operations_that
from spvnb.ir.semantics.values import Value
from spvnb.ir.workgroups import workgroups
from spvnb.support.arrays import lookup
from spvnb.support.errors import SpirvError

STAGES = ("Vertex", "Fragment", "GLCompute", "Kernel")
_ENDINGS: dict[int, Any] = {
    **dict.fromkeys((Op.Branch, Op.BranchConditional, Op.Switch), "branch"),
    **dict.fromkeys((Op.Return, Op.ReturnValue), "return"),
    **dict.fromkeys((Op.Kill, Op.TerminateInvocation), "discard"),
    Op.Unreachable: "unreachable",
}
_ILL_FORMED = (
    *(ArithmeticError, AssertionError, AttributeError, LookupError),
    *(RecursionError, TypeError, ValueError),
)
"""What NumPy and Python raise when an invalid module gives an instruction the wrong operands."""


def program_of(batch: Batch, name: str | None, stage: str | None) -> "Program":
    """For the one entry point that has this name and stage, where None stands for any."""
    points = choose_entries(batch, name, stage).points
    if points[0] < 0:
        raise SpirvError("it has no entry point, so nothing can be run", source=batch.names[0])
    if len(points) > 1:
        names, models = entry_point_names(batch).to_pylist(), entry_points(batch).models
        listed = ", ".join(f"{names[n]!r} ({stage_name(batch, models[n])})" for n in points[:10])
        cause = f"it has {len(points)} entry points, so give entry_point= or stage=: {listed}"
        raise SpirvError(cause + ", ..." * (len(points) > 10), source=batch.names[0])
    kept, point = _programs(batch), int(points[0])
    if point not in kept:
        kept[point] = Program(batch, point)
    return kept[point]


@per_batch
def _programs(batch: Batch) -> dict[int, "Program"]:
    return {}


class Program:
    def __init__(self, batch: Batch, point: int) -> None:
        self.batch, self._index, every = batch, module_index(batch), entry_points(batch)
        self.name: str = entry_point_names(batch)[point].as_py()
        self.stage = stage_name(batch, int(every.models[point]))
        self.workgroup_size = tuple(workgroups(batch).sizes[:, point].tolist())
        self.position = int(every.rows[point])
        """Of the instruction that is being prepared, or run by no wave."""
        self.functions: dict[int, Function] = {}
        self._refusals: dict[int, SpirvError] = {}
        with self.placing_errors(self), np.errstate(all="ignore"):
            self._prepare(int(entry_functions(batch)[point]))

    @contextmanager
    def placing_errors(self, running: Any) -> Iterator[None]:
        """Gives errors the module's name, and the `position` that `running` has come to."""
        try:
            yield
        except SpirvError as error:
            if error.source is not None:
                raise
            raise self._index.error(running.position, error.cause) from None
        except _ILL_FORMED as error:
            name = self.batch.grammar.opcode_name(int(self.batch.opcodes[running.position]))
            cause = f"{name} cannot be run with these operands; is the module valid? ({error})"
            raise self._index.error(running.position, cause) from error

    def _prepare(self, function: int) -> None:
        batch, functions = self.batch, cfg.functions(self.batch)
        if self.stage not in STAGES:
            cause = f"the stages that can be run are {', '.join(STAGES)}"
            raise SpirvError(f"{unsupported(f'a {self.stage} entry point')}; {cause}")
        if function < 0 or not functions.has_body[function]:
            raise SpirvError(f"entry point {self.name!r} names no function that has a body")
        self.entry, reached = int(functions.rows[function]), functions_reached(batch, [function])
        self._is_step = does_work(batch) | operations_that(batch, _prints)
        self._is_step[batch.rows_of(Op.FunctionParameter)] = True
        rows = np.flatnonzero(
            self._is_step & lookup(reached, functions.at(_all_rows(batch)), False)
        )
        self.needs_quads = bool(operations_that(batch, _needs_quads)[rows].any())
        self.has_atomics = bool(operations_that(batch, _is_atomic)[rows].any())
        declared = parameters(batch)
        arguments = declared.rows[declared.functions == function].tolist()
        named = set(batch.definitions[batch.operands_in(rows)].tolist())

        self.types = Types(batch)
        self.variables = Variables(batch, self.types, arguments, named)
        self.constants: list[Any] = [None] * len(batch.opcodes)
        self._context = Context(batch, self.types, self.variables, self.constants)
        self._evaluate_constants()
        self.initializers: dict[Variable, Value] = {}
        for variable in self.variables:
            position = self._index.positions.get(variable.initializer or 0)
            if position is not None and not batch.scopes.function[variable.declaration.position]:
                self.initializers[variable] = self.constants[position]
        for number in np.flatnonzero(reached & functions.has_body).tolist():
            self.functions[int(functions.rows[number])] = self._function(number)
        self.bytes_per_lane = self._bytes_per_lane(rows)

    def address(self, variable: Variable) -> Any:
        return np.array([variable.number << self.variables.offset_bits], ADDRESS)

    def _evaluate_constants(self) -> None:
        """One that cannot be had is refused only where code uses it."""
        batch = self.batch
        for position, variable in self.variables.by_position.items():
            if variable.sampler:
                self.constants[position] = handle_of(np.array([variable.number], ADDRESS))
            elif variable.argument is None:
                self.constants[position] = self.address(variable)
        rows = batch.rows_of(*constant_opcodes(batch.grammar), Op.Undef, Op.PoisonKHR)
        for position in rows[batch.scopes.function[rows] == 0].tolist():
            try:
                if self.constants[position] is None:
                    _, compute, operands = self._step(position)
                    self.constants[position] = compute(None, *(self.constants[n] for n in operands))
            except SpirvError as error:
                self._refusals[position] = error

    def _site(self, position: int) -> Site:
        batch, self.position = self.batch, position
        start, end = batch.operand_starts[position : position + 2].tolist()
        start += bool(batch.scopes.type_id[position]) + bool(batch.scopes.result_id[position])
        opcode, (codes, names) = batch.opcodes[position], operations(batch)
        name = names[codes[position]]
        if opcode in EXTENDED:
            start += 2
        elif opcode == Op.SpecConstantOp:
            name, start = batch.grammar.opcode_name(batch.instruction_words(position)[3]), start + 1
        else:
            name = name.partition(":")[2]
        chosen = np.arange(start, end)
        tails, heads = continuations(batch)
        if len(tails):
            chosen = np.append(chosen, batch.operands_in(tails[heads == position]))
        is_id = batch.machine.is_id[batch.roles[chosen]]
        operands = batch.definitions[chosen[is_id]].tolist()
        if -1 in operands:
            missing = batch.operand_words(chosen[is_id])[operands.index(-1)]
            raise SpirvError(f"nothing defines %{missing}")
        literals = batch.operand_words(chosen[~is_id]).tolist()
        return Site(self._context, position, name, operands, literals)

    def _step(self, position: int) -> Step:
        site, opcode = self._site(position), self.batch.opcodes[position]
        for operand in site.operands:
            if operand in self._refusals:
                raise self._refusals[operand]
        if opcode in _ENDINGS:
            has_value = opcode in (Op.BranchConditional, Op.Switch, Op.ReturnValue)
            return Step(position, _first_operand, tuple(site.operands[:has_value]))
        if opcode == Op.Phi:
            return Step(position, lambda wave: wave.phi(phi_register(position)), ())
        if opcode == Op.FunctionParameter:
            place = self._parameters.index(position)
            return Step(position, lambda wave: wave.arguments[place], ())
        if opcode == Op.FunctionCall:
            return self._call(site)
        compute = build(site)
        for operand in site.operands:
            is_global, opcode = not self.batch.scopes.function[operand], self.batch.opcodes[operand]
            if is_global and self.constants[operand] is None and opcode != Op.String:
                raise unsupported(self.batch.grammar.opcode_name(int(opcode)))
        return Step(position, compute, tuple(site.operands))

    def _call(self, site: Site) -> Step:
        functions, (callee, *arguments) = cfg.functions(self.batch), site.operands
        number = functions.rows.tolist().index(callee)
        if not functions.has_body[number]:
            name = function_names(self.batch)[number].as_py()
            raise SpirvError(f"the function {name!r} is imported, so it has no code to run")
        return Step(
            site.position, lambda wave, *values: wave.call(callee, values), tuple(arguments)
        )

    def _function(self, function: int) -> Function:
        batch, order = self.batch, schedule(self.batch, function)
        declared = parameters(batch)
        self._parameters: list[int] = declared.rows[declared.functions == function].tolist()
        blocks = {number: self._block(number) for number in order.turns}
        first = next(iter(blocks.values()))
        first.steps[:0] = map(self._step, self._parameters)
        homes = {step.position: block for block in blocks.values() for step in block.steps}
        phis = {number: self._phis(block) for number, block in blocks.items()}
        edges, labels = cfg.edges(batch), cfg.blocks(batch).rows
        for number, block in blocks.items():
            self.position = block.steps[-1].position
            own = np.arange(edges.starts[number], edges.starts[number + 1])
            own = own[edges.kinds[own] < cfg.MERGE]
            targets = edges.targets[own].tolist()
            for target in targets:
                taken = [(phi_register(n), pairs[labels[number]]) for n, pairs in phis[target]]
                block.edges.append(Edge(target, order.turn(number, target), taken))
            if batch.opcodes[self.position] == Op.Switch:
                block.route = branches.switch(
                    typed_bits(batch, edges.operands[own[1:]] - 1)[1], targets
                )
            elif targets:
                block.route = branches.conditional if targets[1:] else branches.unconditional
            used = {operand for step in block.steps for operand in step.operands}
            used |= {operand for edge in block.edges for _, operand in edge.phis}
            outside = (n for n in sorted(used) if homes.get(n, block) is not block)
            block.imports = [n for n in outside if self.constants[n] is None]
        for position in sorted({n for block in blocks.values() for n in block.imports}):
            homes[position].exports.append(position)
        return blocks

    def _block(self, number: int) -> Block:
        batch, blocks = self.batch, cfg.blocks(self.batch)
        start, end = int(blocks.rows[number]), int(blocks.end_rows[number])
        positions = (start + np.flatnonzero(self._is_step[start : end + 1])).tolist()
        steps = list(map(self._step, positions))
        if batch.opcodes[end] not in _ENDINGS:
            raise SpirvError("the block has no terminator")
        calls = {position for position in positions if batch.opcodes[position] == Op.FunctionCall}
        return Block(number, steps, _ENDINGS[batch.opcodes[end]], calls=calls)

    def _phis(self, block: Block) -> list[tuple[int, dict[int, int]]]:
        """Each one's position, and its operand by the position of the parent's label."""
        found = []
        for position, _, _ in block.steps:
            if self.batch.opcodes[position] == Op.Phi:
                pairs = self._site(position).operands
                found.append((position, dict(zip(pairs[1::2], pairs[::2], strict=True))))
        return found

    def _bytes_per_lane(self, rows: Any) -> int:
        """At most, of the results and of the variables that each lane has to itself."""
        type_ids, counts = np.unique(self.batch.scopes.type_id[rows], return_counts=True)
        sizes = [self.types.of(n).size or 0 if n else 0 for n in type_ids.tolist()]
        own = (each for each in self.variables if each.scope == "invocation")
        return int(np.dot(sizes, counts)) + sum(each.type.size or 0 for each in own)


def _first_operand(_: Any, value: Any = None) -> Any:
    return value


def _all_rows(batch: Batch) -> Any:
    return np.arange(len(batch.opcodes))


def _prints(operation: str) -> bool:
    return operation.endswith(":DebugPrintf")


def _needs_quads(operation: str) -> bool:
    return takes_derivative(operation) or "Quad" in operation or "InterpolateAtOffset" in operation


def _is_atomic(operation: str) -> bool:
    return operation.startswith("Atomic:")
