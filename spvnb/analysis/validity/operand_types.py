"""What the result and the operands of the commonest instructions must be."""

import re
from collections.abc import Callable
from functools import cache

from spvnb.analysis.validity.violations import Violations
from spvnb.binary.batch import Batch
from spvnb.grammar import Op, enumerant
from spvnb.grammar.enumerants import READ_ONLY_STORAGE, Storage
from spvnb.grammar.opcodes import POINTER_TYPES, VECTOR_TYPES, constant_opcodes, type_opcodes
from spvnb.ir.environment import declared_capabilities
from spvnb.ir.index import Instruction, module_index

_SCALARS = (Op.TypeBool, Op.TypeInt, Op.TypeFloat)
_UNIQUE_TYPES = (Op.TypeVoid, *_SCALARS, Op.TypeVector, Op.TypeMatrix)
_MOVABLE_POINTERS = ("Addresses", "VariablePointersStorageBuffer", "PhysicalStorageBufferAddresses")


class _Mismatch(Exception):
    pass


def _require(holds: object, message: str) -> None:
    if not holds:
        raise _Mismatch(message)


class _Checker:
    """Each rule takes the words of an instruction that follow the first."""

    def __init__(self, batch: Batch) -> None:
        self._batch, self._index = batch, module_index(batch)
        self.name = ""
        self.position = 0

    def _definition(self, id_: int) -> Instruction:
        return self._index.at(self._index.positions[id_])

    def _is_type(self, id_: int) -> bool:
        return self._definition(id_).opcode in type_opcodes(self._batch.grammar)

    def _type_of(self, id_: int) -> int:
        """0 for what is no value."""
        row, opcode, _ = self._definition(id_)
        return 0 if opcode == Op.Function else int(self._batch.scopes.type_id[row])

    def _is_pointer(self, type_id: int) -> bool:
        return bool(type_id) and self._definition(type_id).opcode in POINTER_TYPES

    def _need(self, holds: object, wanted: str, id_: int) -> None:
        if holds:
            return
        opcode, type_id = self._definition(id_).opcode, self._type_of(id_)
        if self._is_pointer(type_id):
            found = "a pointer"
        elif type_id:
            found = f"a value of type %{type_id}"
        else:
            nouns = {Op.Label: "a block", Op.Function: "a function", Op.String: "a string"}
            found = "a type" if self._is_type(id_) else nouns.get(opcode, "no value")
        raise _Mismatch(f"{self.name} needs {wanted}, but %{id_} is {found}")

    def result_type(self, type_id: int) -> None:
        self._need(self._is_type(type_id), "its result type first", type_id)
        has_values = self._definition(type_id).opcode not in (Op.TypeVoid, Op.TypeFunction)
        _require(has_values, f"{self.name} gives a value, and the type %{type_id} has none")

    def _values(self, type_id: int, *ids: int) -> None:
        for id_ in ids:
            self._need(self._type_of(id_) == type_id, f"a value of type %{type_id}", id_)

    def _blocks(self, *ids: int) -> None:
        owners = self._batch.scopes.function
        for id_ in ids:
            row, opcode, _ = self._definition(id_)
            self._need(opcode == Op.Label, "the label of a block", id_)
            _require(owners[row] == owners[self.position], f"%{id_} is in another function")

    def _scalar_of(self, type_id: int) -> int:
        """The opcode of a type's components, or its own if it has none."""
        if not type_id:
            return 0
        _, opcode, words = self._definition(type_id)
        is_composite = opcode in VECTOR_TYPES or "Cooperative" in self._opcode_name(opcode)
        return self._definition(words[2]).opcode if is_composite else opcode

    def _opcode_name(self, opcode: int) -> str:
        return self._batch.grammar.opcode_name(opcode)

    def _gives(self, scalar: int, type_id: int) -> None:
        noun = "a bool" if scalar == Op.TypeBool else "a float"
        message = f"{self.name} gives {noun}, so its result type cannot be %{type_id}"
        _require(self._scalar_of(type_id) == scalar, message)

    def _pointee(self, id_: int, *, is_written: bool = False) -> int:
        """0 for an untyped pointer."""
        self._need(self._is_pointer(self._type_of(id_)), "a pointer", id_)
        _, _, storage, *pointee = self._definition(self._type_of(id_)).words
        name = self._batch.grammar.kinds["StorageClass"].name_of(storage)
        message = f"{self.name} cannot write to %{id_}: the storage class {name} is read-only"
        _require(not is_written or storage not in READ_ONLY_STORAGE, message)
        return pointee[0] if pointee else 0

    def _access(self, mask: int = 0, alignment: int = 0, *_: int) -> None:
        if mask & enumerant("MemoryAccess", "Aligned"):
            _require(alignment.bit_count() == 1, "an alignment must be a power of two")

    def _control(self, kind: str, mask: int, *opposites: str) -> None:
        is_both = all(mask & enumerant(kind, name) for name in opposites)
        _require(not is_both, f"{self.name} cannot ask for both {' and '.join(opposites)}")

    def _chooses_pointers(self, type_id: int) -> None:
        is_allowed = not declared_capabilities(self._batch).isdisjoint(_MOVABLE_POINTERS)
        message = f"{self.name} cannot choose between pointers without VariablePointers"
        _require(is_allowed or not self._is_pointer(type_id), message)

    def arithmetic(self, type_id: int, _: int, *operands: int) -> None:
        self._gives(Op.TypeFloat, type_id)
        self._values(type_id, *operands)

    def logic(self, type_id: int, _: int, *operands: int) -> None:
        self._gives(Op.TypeBool, type_id)
        self._values(type_id, *operands)

    def comparison(self, type_id: int, _: int, first: int, *others: int) -> None:
        self._gives(Op.TypeBool, type_id)
        self._need(self._scalar_of(self._type_of(first)) == Op.TypeFloat, "a float", first)
        self._values(self._type_of(first), *others)

    def copy(self, type_id: int, _: int, operand: int) -> None:
        self._values(type_id, operand)

    def select(self, type_id: int, _: int, condition: int, *choices: int) -> None:
        is_bool = self._scalar_of(self._type_of(condition)) == Op.TypeBool
        self._need(is_bool, "a bool as its condition", condition)
        self._values(type_id, *choices)
        self._chooses_pointers(type_id)

    def phi(self, type_id: int, _: int, *pairs: int) -> None:
        self._values(type_id, *pairs[::2])
        self._blocks(*pairs[1::2])
        self._chooses_pointers(type_id)

    def variable(self, type_id: int, _: int, storage: int, *initializer: int) -> None:
        message = f"a variable is a pointer, and %{type_id} is no pointer type"
        _require(self._is_pointer(type_id), message)
        _, _, declared, *pointee = self._definition(type_id).words
        name = self._batch.grammar.kinds["StorageClass"].name_of
        message = f"the storage class is {name(storage)} here, but {name(declared)} in %{type_id}"
        _require(storage == declared, message)
        is_local = bool(self._batch.scopes.function[self.position])
        message = "the variables inside a function, and no others, have the storage class Function"
        _require(is_local == (storage == Storage.Function), message)
        for id_, pointee_id in zip(initializer, pointee, strict=False):
            self._values(pointee_id, id_)
            is_global = not self._batch.scopes.function[self._definition(id_).position]
            is_constant = self._definition(id_).opcode in constant_opcodes(self._batch.grammar)
            _require(is_global or is_constant, f"the initializer %{id_} is no constant")

    def load(self, type_id: int, _: int, pointer: int, *access: int) -> None:
        pointee = self._pointee(pointer)
        message = f"%{pointer} points to a %{pointee}, so the result type cannot be %{type_id}"
        _require(pointee in (0, type_id), message)
        self._access(*access)

    def store(self, pointer: int, value: int, *access: int) -> None:
        if pointee := self._pointee(pointer, is_written=True):
            self._values(pointee, value)
        self._access(*access)

    def branch_conditional(self, condition: int, true: int, false: int, *weights: int) -> None:
        type_id = self._type_of(condition)
        is_bool = type_id and self._definition(type_id).opcode == Op.TypeBool
        self._need(is_bool, "a bool as its condition", condition)
        self._blocks(true, false)
        _require(len(weights) in (0, 2), f"{self.name} takes two weights, or none")

    def branch(self, target: int) -> None:
        self._blocks(target)

    def selection_merge(self, merge: int, control: int) -> None:
        self._blocks(merge)
        self._control("SelectionControl", control, "Flatten", "DontFlatten")

    def loop_merge(self, merge: int, continue_target: int, control: int, *_: int) -> None:
        self._blocks(merge, continue_target)
        self._control("LoopControl", control, "Unroll", "DontUnroll")

    def integer_type(self, _: int, __: int, signedness: int) -> None:
        _require(signedness < 2, "an integer's signedness is 0 or 1")

    def vector_type(self, _: int, component: int, count: int) -> None:
        declared = declared_capabilities(self._batch)
        self._need(self._is_type(component), "a type", component)
        is_scalar = self._definition(component).opcode in (*_SCALARS, *POINTER_TYPES)
        _require(is_scalar, f"a vector is made of scalars, and %{component} is none")
        is_long = not declared.isdisjoint(("Vector16", "VectorAnyINTEL", "LongVectorEXT"))
        _require(is_long or 2 <= count <= 4, f"a vector has 2, 3 or 4 components, not {count}")

    def matrix_type(self, _: int, column: int, count: int) -> None:
        is_vector = self._definition(column).opcode == Op.TypeVector
        message = f"a matrix's columns are vectors of floats, and %{column} is none"
        _require(is_vector and self._scalar_of(column) == Op.TypeFloat, message)
        _require(2 <= count <= 4, f"a matrix has 2, 3 or 4 columns, not {count}")

    def line(self, file: int, *_: int) -> None:
        self._need(self._definition(file).opcode == Op.String, "a string as its file", file)

    def source(self, _: int, __: int, *file_and_text: int) -> None:
        if file_and_text:
            self.line(*file_and_text)

    def nothing(self, *_: int) -> None:
        pass


_RULES: dict[str, Callable[..., None]] = {
    "F(Add|Sub|Mul|Div|Rem|Mod|Negate)|(DPdx|DPdy|Fwidth)(Fine|Coarse)?": _Checker.arithmetic,
    "Logical(And|Or|Not|Equal|NotEqual)": _Checker.logic,
    r"F(Ord|Unord)\w+|Is(Nan|Inf)": _Checker.comparison,
    "CopyObject": _Checker.copy,
    "Select": _Checker.select,
    "Phi": _Checker.phi,
    "Variable": _Checker.variable,
    "Load": _Checker.load,
    "Store": _Checker.store,
    "Branch": _Checker.branch,
    "BranchConditional": _Checker.branch_conditional,
    "SelectionMerge": _Checker.selection_merge,
    "LoopMerge": _Checker.loop_merge,
    "TypeInt": _Checker.integer_type,
    "TypeVector": _Checker.vector_type,
    "TypeMatrix": _Checker.matrix_type,
    "Line": _Checker.line,
    "Source": _Checker.source,
    "Label|Return|Unreachable|Kill|Nop|NoLine|Name|Type(Void|Bool|Float)": _Checker.nothing,
}


@cache
def _rule(name: str) -> Callable[..., None] | None:
    return next(
        (rule for names, rule in _RULES.items() if re.fullmatch(f"Op({names})", name)), None
    )


def is_checked(name: str) -> bool:
    """Are the rules for the operands of this opcode, such as "OpFAdd", known here?"""
    return _rule(name) is not None


def operand_types(batch: Batch) -> Violations:
    checker, index = _Checker(batch), module_index(batch)
    first_types: dict[tuple[int, ...], int] = {}
    for row, opcode, words in map(index.at, range(len(batch.opcodes))):
        checker.position, checker.name = row, batch.grammar.opcode_name(opcode)
        if not (rule := _rule(checker.name)):
            continue
        try:
            if batch.scopes.type_id[row]:
                checker.result_type(words[1])
            rule(checker, *words[1:])
        except _Mismatch as mismatch:
            yield row, str(mismatch)
        if opcode in _UNIQUE_TYPES:
            first = first_types.setdefault((opcode, *words[2:]), words[1])
            if first != words[1]:
                yield (
                    row,
                    f"%{words[1]} is the same type as %{first}, and may be declared only once",
                )
