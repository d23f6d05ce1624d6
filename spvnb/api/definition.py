"""What `module.definition` returns."""

from dataclasses import dataclass, field

import numpy as np

from spvnb.binary.batch import Batch, per_batch
from spvnb.ir.constant_table import constant_texts
from spvnb.ir.decoration_table import decorations_frame
from spvnb.ir.index import module_index
from spvnb.ir.type_names import type_opcodes
from spvnb.ir.uses import use_counts
from spvnb.text.tokens import Token, instruction_tokens
from spvnb.views import html
from spvnb.views.graph.text import fit_line, plain

_SHOWN_COLUMNS = 400


@dataclass(frozen=True, repr=False, kw_only=True)
class Definition:
    """The instruction that defines an id. What does not apply to it is None."""

    id: int
    position: int
    opcode: str
    name: str | None
    """Its `OpName`."""
    type_id: int | None
    type: str | None
    """The result's type, such as `vec4<f32>`; for a type, itself."""
    constant: str | None
    """A constant's value as text."""
    function: int | None
    block: int | None
    decorations: tuple[str, ...]
    """Such as `Binding 2`. Those of a struct's members are in `module.decorations`."""
    num_uses: int
    """How many operands name it, outside debug information and decorations."""
    _tokens: tuple[Token, ...] = field(compare=False)

    @property
    def text(self) -> str:
        """Its line of the listing."""
        return plain(self._tokens)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        line = plain(fit_line(self._tokens, _SHOWN_COLUMNS))
        return f"<Definition of {self.id} at position {self.position}: {line}>"

    def _repr_html_(self) -> str:
        return html.render("definition", it=self, tokens=fit_line(self._tokens, _SHOWN_COLUMNS))


@per_batch
def _decorations(batch: Batch) -> dict[int, list[str]]:
    frame = decorations_frame(batch).query("member.isna()")
    found: dict[int, list[str]] = {}
    for target, name, text in zip(frame["id"], frame["decoration"], frame["text"], strict=True):
        found.setdefault(target, []).append(f"{name} {text}" if isinstance(text, str) else name)
    return found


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
        constant=constant_texts(batch).at(np.array([position]))[0].as_py(),
        function=function or None,
        block=block or None,
        decorations=tuple(_decorations(batch).get(result, ())),
        num_uses=int(use_counts(batch)[position]),
        _tokens=tuple(instruction_tokens(batch, [position])[0]),
    )
