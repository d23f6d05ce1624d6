"""What `module.definition` returns."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.texts import table_of
from spvnb.grammar.opcodes import POINTER_TYPES, VARIABLES, type_opcodes
from spvnb.ir.constant_table import constant_texts_at
from spvnb.ir.decoration_table import decorations_frame
from spvnb.ir.index import module_index
from spvnb.ir.uses import use_counts
from spvnb.text.disassembler.tokens import Token, instruction_tokens
from spvnb.views.core import html
from spvnb.views.core.saving import Savable
from spvnb.views.graphs.engine.metrics import fit_line, plain

_SHOWN_COLUMNS = 400


@dataclass(frozen=True, repr=False, kw_only=True)
class Definition(Savable):
    """What `module.definition` gives: the instruction that defines an id.

    Its attributes are `id`, `position`, `opcode`, `name`, `type_id`, `type`, `storage_class`,
    `constant`, `function`, `block`, `decorations`, `num_uses`, `text` and `words`. What does not
    apply to it is None.

    Examples
    --------
    >>> definition = spvnb.examples()["teaching/color.frag.spv"].definition("vertexColor")
    >>> definition.text
    '%vertexColor = OpVariable %_ptr_Input_v3float Input'
    >>> definition.storage_class, definition.decorations, definition.num_uses
    ('Input', ('Location 0',), 2)
    """

    id: int
    """The id that it defines."""
    position: int
    """Its place among the module's instructions, from 0."""
    opcode: str
    """Such as `OpVariable`."""
    name: str | None
    """Its `OpName`."""
    type_id: int | None
    """The id of the result's type."""
    type: str | None
    """The result's type, such as `vec4<f32>`; for a type, itself."""
    storage_class: str | None
    """Such as `Input`: of a variable, of any other pointer, or of a pointer type."""
    constant: str | None
    """A constant's value as text."""
    function: int | None
    """The id of the function that it is in."""
    block: int | None
    """The id of the block that it is in."""
    decorations: tuple[str, ...]
    """Such as `Binding 2`. Those of a struct's members are in `module.decorations`."""
    num_uses: int
    """How many operands name it, outside debug information and decorations."""
    _tokens: tuple[Token, ...] = field(compare=False)
    _words: tuple[int, ...] = field(compare=False)

    @property
    def text(self) -> str:
        """Its line of the listing."""
        return plain(self._tokens)

    @property
    def words(self) -> NDArray[np.uint32]:
        """The instruction's words, from the one that holds the word count and the opcode."""
        return np.array(self._words, np.uint32)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        line = plain(fit_line(self._tokens, _SHOWN_COLUMNS))
        return f"<Definition of {self.id} at position {self.position}: {line}>"

    def _repr_html_(self) -> str:
        return html.render("definition", it=self, tokens=fit_line(self._tokens, _SHOWN_COLUMNS))


@per_batch
def _decorations(batch: Batch) -> dict[int, list[str]]:
    frame = table_of(decorations_frame(batch)).query("member.isna()")
    found: dict[int, list[str]] = {}
    for target, name, text in zip(frame["id"], frame["decoration"], frame["text"], strict=True):
        found.setdefault(target, []).append(f"{name} {text}" if isinstance(text, str) else name)
    return found


def _storage_class(batch: Batch, position: int, type_id: int) -> str | None:
    index = module_index(batch)
    if batch.opcodes[position] in VARIABLES:
        value = index.at(position).words[3]
    elif (of := index.definition(type_id)) and of.opcode in POINTER_TYPES:
        value = of.words[2]
    else:
        return None
    return batch.grammar.kinds["StorageClass"].name_of(value)


def describe(batch: Batch, position: int) -> Definition:
    index, opcode = module_index(batch), int(batch.opcodes[position])
    result, type_id, function, block = (int(column[position]) for column in batch.scopes)
    named_type = result if opcode in type_opcodes(batch.grammar) else type_id
    return Definition(
        id=result,
        position=position,
        opcode=batch.grammar.opcode_name(opcode),
        name=index.names.get(result),
        type_id=type_id or None,
        type=index.type_name(named_type) if named_type else None,
        storage_class=_storage_class(batch, position, named_type),
        constant=constant_texts_at(batch, np.array([position]))[0].as_py(),
        function=function or None,
        block=block or None,
        decorations=tuple(_decorations(batch).get(result, ())),
        num_uses=int(use_counts(batch)[position]),
        _tokens=tuple(instruction_tokens(batch, [position])[0]),
        _words=tuple(index.at(position).words),
    )
