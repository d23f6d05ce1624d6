"""A uniform block whose members all have one plain type, as a plain uniform array for OpenGL.

Member n becomes element n, so access chains keep their indices and change only their types.
"""

import numpy as np

from spvnb.analysis.reflect.objects import Resource, ResourceKey, first_parameter, reflect_module
from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.grammar.enumerants import Decoration, Storage
from spvnb.ir.debug import is_non_semantic
from spvnb.ir.index import Instruction, ModuleIndex, module_index
from spvnb.support.errors import SpirvError
from spvnb.transform.decorating import undecorate
from spvnb.transform.edits import add_to_section, as_word, rename
from spvnb.transform.refusals import unknown_opcodes
from spvnb.transform.rewrite import Rewrite, encode

_DERIVING = (Op.AccessChain, Op.InBoundsAccessChain, Op.CopyObject)


def flatten_block(batch: Batch, key: ResourceKey, location: int | None) -> Batch:
    reflected, index = reflect_module(batch), module_index(batch)
    block = reflected.find(key)
    variable = index.at(index.positions[block.id])
    if reason := _objection(index, block, variable):
        raise index.error(variable.position, f"cannot flatten {block.label}: {reason}")
    if location is None:
        location = _free_location(reflected.resources)

    rewrite = Rewrite(batch)
    _Retyping(rewrite, block, variable).run()
    undecorate(rewrite, (block.id,), lambda words: words[0] != Decoration.RelaxedPrecision)
    place = encode(Op.Decorate, block.id, Decoration.Location, as_word(batch, "location", location))
    add_to_section(rewrite, "annotations", [place])
    if name := block.block_name or block.name:  # OpenGL knew the block by its own name
        rename(rewrite, (block.id,), name)
    return rewrite.batch()


def _objection(index: ModuleIndex, block: Resource, variable: Instruction) -> str | None:
    members = block.core.members
    if block.kind != "uniform_buffer":
        return f"it is of kind {block.kind}, not a uniform block"
    if block.type is not block.core:
        return "it is an array of blocks"
    if variable.opcode != Op.Variable:
        return "it is an untyped variable"
    if not members:
        return "it has no members"
    if unknown_opcodes(index.batch):
        return "the module has an unknown opcode, which may use it"
    for member in members:
        described = f"member {member.name!r} is {index.type_name(member.type.id)}"
        if member.type.form not in ("scalar", "vector", "matrix"):
            return f"{described}, not a scalar, a vector or a matrix"
        if member.type.number_format & 0xFFFF not in (32, 64):
            return f"{described}, and plain uniforms are made of 32-bit or 64-bit numbers"
        if member.type.id != members[0].type.id:
            return f"{described}, but {members[0].name!r} is {index.type_name(members[0].type.id)}"
    return None


def _free_location(resources: list[Resource]) -> int:
    """The one after the last that a plain uniform takes. Each array element takes one."""
    ends = [0]
    for each in resources:
        start = first_parameter(each.decorations, Decoration.Location)
        if start is not None and each.storage == Storage.UniformConstant:
            ends.append(start + (each.array_length or 1) * (each.core.locations or 1))
    return max(ends)


class _Retyping:
    """Moves the variable, and every pointer into it, to UniformConstant storage."""

    def __init__(self, rewrite: Rewrite, block: Resource, variable: Instruction) -> None:
        self._rewrite, self._block, self._variable = rewrite, block, variable
        self._index = module_index(rewrite.source)
        self._element = block.core.members[0].type.id
        self._pointer_types: dict[int, int] = {}
        length, self._array = rewrite.new_id(), rewrite.new_id()
        self._declare(Op.Constant, self._integer_type(), length, len(block.core.members))
        self._declare(Op.TypeArray, self._array, self._element, length)

    def _declare(self, opcode: int, *operands: int) -> None:
        self._rewrite.insert(self._variable.position, [encode(opcode, *operands)])

    def _integer_type(self) -> int:
        for row, opcode, words in self._index.all_of(Op.TypeInt):
            if words[2:] == [32, 0]:
                if row > self._variable.position:  # it may not be declared twice, so it moves up
                    self._rewrite.drop(row)
                    self._declare(opcode, *words[1:])
                return words[1]
        self._declare(Op.TypeInt, made := self._rewrite.new_id(), 32, 0)
        return made

    def _retype(self, pointer: Instruction) -> tuple[int, bool]:
        """The new type of this pointer, and whether it points to the whole block."""
        old = self._index.definition(pointer.words[1])
        if old is None or old.opcode != Op.TypePointer:
            raise self._refusal(pointer)
        is_whole = old.words[3] == self._block.core.id
        pointee = self._array if is_whole else old.words[3]
        if pointee not in self._pointer_types:
            made = self._pointer_types[pointee] = self._rewrite.new_id()
            self._declare(Op.TypePointer, made, Storage.UniformConstant, pointee)
        return self._pointer_types[pointee], is_whole

    def _refusal(self, user: Instruction) -> SpirvError:
        opname = self._rewrite.source.grammar.opcode_name(user.opcode)
        cause = f"cannot flatten {self._block.label}: {opname} takes a pointer into it"
        return self._index.error(user.position, cause)

    def run(self) -> None:
        rewrite, batch = self._rewrite, self._rewrite.source
        pointer_type, _ = self._retype(self._variable)
        is_whole = {self._variable.position: True}
        inside = (batch.scopes.function != 0) & ~is_non_semantic(batch)
        uses = np.flatnonzero(batch.machine.is_use[batch.roles] & inside[batch.operand_rows])
        for operand, source in zip(uses.tolist(), batch.definitions[uses].tolist(), strict=True):
            if source not in is_whole:
                continue
            user = self._index.at(int(batch.operand_rows[operand]))
            start = int(batch.operand_starts[user.position])
            if user.opcode in _DERIVING and operand == start + 2:
                new_type, is_whole[user.position] = self._retype(user)
                rewrite.set_operands(start, new_type)
            elif (user.opcode, operand - start) not in ((Op.Load, 2), (Op.CopyMemory, 1)):
                raise self._refusal(user)
            elif is_whole[source]:
                rewrite.replace(user.position, self._whole_read(user))
        declaration = encode(Op.Variable, pointer_type, self._block.id, Storage.UniformConstant)
        rewrite.replace(self._variable.position, [declaration])

    def _whole_read(self, user: Instruction) -> list[list[int]]:
        """Load the array, and build from it the struct that the code expects."""
        is_load, new_id = user.opcode == Op.Load, self._rewrite.new_id
        loaded, parts = new_id(), [new_id() for _ in self._block.core.members]
        built = user.words[2] if is_load else new_id()
        code = [encode(Op.Load, self._array, loaded, user.words[3 if is_load else 2])]
        for place, part in enumerate(parts):
            code.append(encode(Op.CompositeExtract, self._element, part, loaded, place))
        code.append(encode(Op.CompositeConstruct, self._block.core.id, built, *parts))
        return code if is_load else [*code, encode(Op.Store, user.words[1], built)]
