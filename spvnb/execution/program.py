"""An entry point, prepared for running. Whatever in its code is not supported is refused here."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol

import numpy as np

from spvnb.analysis.control import cfg
from spvnb.analysis.control.calls import entry_functions, functions_reached
from spvnb.analysis.memory.parameters import parameters
from spvnb.binary.batch import Batch, per_batch
from spvnb.execution.code import Function
from spvnb.execution.instructions.sites import Context
from spvnb.execution.layout import ADDRESS, Types
from spvnb.execution.limits import unsupported
from spvnb.execution.translation import Translator
from spvnb.execution.variables import Variable, Variables, handle_of
from spvnb.grammar import Op
from spvnb.grammar.computing import takes_derivative
from spvnb.grammar.enumerants import Mode, Storage
from spvnb.ir.debug import does_work
from spvnb.ir.entry_points import entry_point_names, entry_points, stage_name
from spvnb.ir.index import module_index
from spvnb.ir.operations import operations_that
from spvnb.ir.semantics.values import Array, Value
from spvnb.ir.workgroups import execution_modes, workgroups
from spvnb.support.arrays import Rows, lookup
from spvnb.support.errors import SpirvError

STAGES = ("Vertex", "Fragment", "GLCompute", "Kernel")
_REFUSED_MODES = (Mode.RoundingModeRTZ, Mode.DenormFlushToZero, Mode.DerivativeGroupQuadsKHR)
"""Each would change results."""
_ILL_FORMED = (
    *(ArithmeticError, AssertionError, AttributeError, LookupError),
    *(RecursionError, TypeError, ValueError),
)
"""What NumPy and Python raise when an invalid module gives an instruction the wrong operands."""


class Positioned(Protocol):
    position: int


def program_of(batch: Batch, point: int) -> "Program":
    """For one of `entry_points`. It is prepared once."""
    if point not in (kept := _programs(batch)):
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
        self.subgroup_size: int | None = None
        """What a kernel requires."""
        self.position = int(every.rows[point])
        """Where an error is placed that comes from no instruction of the code."""
        self.functions: dict[int, Function] = {}
        self.initializers: dict[Variable, Value] = {}
        self.constants: list[Any] = [None] * len(batch.opcodes)
        function = int(entry_functions(batch)[point])
        with self.placing_errors(self):
            self._check_entry_point(point, function)
            self.entry = int(cfg.functions(batch).rows[function])
            reached = functions_reached(batch, [function])
            is_step = does_work(batch) | operations_that(batch, _prints)
            is_step[batch.rows_of(Op.FunctionParameter)] = True
            steps = np.flatnonzero(is_step)
            steps = steps[lookup(reached, cfg.functions(batch).at(steps), False)]
            self._declare(function, steps)
        translator = Translator(Context(batch, self.types, self.variables, self.constants), is_step)
        with self.placing_errors(translator), np.errstate(all="ignore"):
            translator.check_operations(steps)
            self._translate(translator, np.flatnonzero(reached & cfg.functions(batch).has_body))
            self.bytes_per_lane = self._bytes_per_lane(steps)

    @contextmanager
    def placing_errors(self, running: Positioned) -> Iterator[None]:
        """Gives errors the module's name, and the position that `running` has come to."""
        try:
            yield
        except SpirvError as error:
            if error.source is not None:
                raise
            placed = self._index.error(running.position, error.cause)
            raise type(error)(error.cause, source=placed.source, offset=placed.offset) from None
        except _ILL_FORMED as error:
            name = self.batch.grammar.opcode_name(int(self.batch.opcodes[running.position]))
            cause = f"{name} cannot be run with these operands; is the module valid? ({error})"
            raise self._index.error(running.position, cause) from error

    def address(self, variable: Variable) -> Array:
        return np.array([variable.number << self.variables.offset_bits], ADDRESS)

    def _check_entry_point(self, point: int, function: int) -> None:
        if self.stage not in STAGES:
            cause = f"the stages that can be run are {', '.join(STAGES)}"
            raise SpirvError(f"{unsupported(f'the stage {self.stage}')}; {cause}")
        if function < 0 or not cfg.functions(self.batch).has_body[function]:
            raise SpirvError(f"entry point {self.name!r} names no function that has a body")
        by_entry, own = execution_modes(self.batch)
        for _, _, (_, _, mode, *operands) in map(self._index.at, by_entry.of(own[point])):
            if mode in _REFUSED_MODES:
                name = self.batch.grammar.kinds["ExecutionMode"].name_of(mode)
                raise unsupported(f"with the execution mode {name}")
            if mode == Mode.SubgroupSize:
                self.subgroup_size = operands[0]

    def _declare(self, function: int, steps: Rows) -> None:
        batch, declared = self.batch, parameters(self.batch)
        operands = batch.operands_in(steps)
        used = batch.definitions[operands[batch.machine.is_use[batch.roles[operands]]]]
        self.needs_quads = bool(operations_that(batch, _needs_quads)[steps].any())
        self.reads_atomically = bool(operations_that(batch, _is_atomic)[used].any())
        """Only then can a workgroup wait for another."""
        arguments = declared.rows[declared.functions == function].tolist()
        self.types = Types(batch)
        self.variables = Variables(batch, self.types, arguments, {*used.tolist(), *steps.tolist()})
        named = list(filter(self.variables.is_named, self.variables))
        if any(each.storage == Storage.AtomicCounter for each in named):
            raise unsupported("with variables of the AtomicCounter storage class")
        if sum(each.scope == "workgroup" and self.types.is_block(each.type) for each in named) > 1:
            raise unsupported("with Workgroup blocks that overlap")
        for position, variable in self.variables.by_position.items():
            if variable.sampler:
                self.constants[position] = handle_of(np.array([variable.number], ADDRESS))
            elif variable.argument is None:
                self.constants[position] = self.address(variable)

    def _translate(self, translator: Translator, functions: Rows) -> None:
        translator.evaluate_constants()
        for position, variable in self.variables.by_position.items():
            if variable.initializer and not self.batch.scopes.function[position]:
                translator.position, source = position, self._index.positions[variable.initializer]
                if self.constants[source] is not None or self.variables.is_named(variable):
                    self.initializers[variable] = translator.constant(source)
        for number in functions.tolist():
            position = int(cfg.functions(self.batch).rows[number])
            self.functions[position] = translator.function(number)

    def _bytes_per_lane(self, steps: Rows) -> int:
        """At most, of the results and of the variables that each lane has to itself."""
        type_ids, counts = np.unique(self.batch.scopes.type_id[steps], return_counts=True)
        sizes = [self.types.of(each).size or 0 if each else 0 for each in type_ids.tolist()]
        named = filter(self.variables.is_named, self.variables)
        own = sum(each.type.size or 0 for each in named if each.scope == "invocation")
        return own + sum(map(int.__mul__, sizes, counts.tolist()))


def _prints(operation: str) -> bool:
    return operation.endswith(":DebugPrintf")


def _needs_quads(operation: str) -> bool:
    return takes_derivative(operation) or "Quad" in operation or "InterpolateAtOffset" in operation


def _is_atomic(operation: str) -> bool:
    return operation.startswith("Atomic:")
