"""One instruction while it is prepared for running, with what is known of its operands."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from spvnb.analysis.reflect.objects import Type, first_parameter
from spvnb.binary.batch import Batch
from spvnb.execution.code import Compute
from spvnb.execution.layout import Types
from spvnb.execution.variables import Variables
from spvnb.ir.index import module_index
from spvnb.ir.semantics.values import ValueType
from spvnb.support.errors import SpirvError


@dataclass(eq=False)
class Context:
    """What all sites of a program share. Results go by their positions."""

    batch: Batch
    types: Types
    variables: Variables
    constants: list[Any]
    """None where the value is not known before the run."""
    pointees: dict[int, Type] = field(default_factory=dict)
    """Of access chains, since the stride of a matrix is not in its pointer's type."""

    def type_at(self, position: int) -> Type:
        return self.types.of(int(self.batch.scopes.type_id[position]))

    def pointee_at(self, position: int) -> Type:
        return self.pointees.get(position) or self.types.pointee(self.type_at(position))


@dataclass(eq=False)
class Site:
    context: Context
    position: int
    name: str
    """Such as "OpFAdd" or "GLSL.std.450:Sin"."""
    operands: list[int]
    """The positions that define its ids, after the result. A builder may drop some."""
    literals: list[int]
    """The first word of each of its other operands."""

    @property
    def types(self) -> Types:
        return self.context.types

    @property
    def type(self) -> Type:
        return self.context.type_at(self.position)

    @property
    def value_type(self) -> ValueType:
        return self.types.value_type(self.type)

    def operand_type(self, slot: int) -> Type:
        return self.context.type_at(self.operands[slot])

    def pointee(self, slot: int) -> Type:
        return self.context.pointee_at(self.operands[slot])

    def constant(self, slot: int) -> int | None:
        """The value of an integer operand, if it is known before the run."""
        value = self.context.constants[self.operands[slot]]
        return None if value is None else int(value.view(f"i{value.itemsize}").item())

    def required_constant(self, slot: int) -> int:
        if (value := self.constant(slot)) is None:
            raise SpirvError(f"an operand of {self.name} must be a constant, and is not")
        return value

    def enumerant(self, kind: str, word: int) -> str:
        return self.context.batch.grammar.kinds[kind].name_of(word)

    def decoration(self, decoration: int) -> int | None:
        """Its parameter, or 0 if it has none; None if the result lacks the decoration."""
        batch = self.context.batch
        found = module_index(batch).decorations(int(batch.scopes.result_id[self.position]))
        return first_parameter(found, decoration) or 0 if decoration in found else None


Builder = Callable[[Site], Compute | None]
"""Gives None for what is not supported."""
