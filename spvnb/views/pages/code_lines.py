"""A few instructions as short, aligned lines of tokens, for the views that quote code."""

from typing import NamedTuple

from spvnb.binary.batch import Batch
from spvnb.text.disassembler.spelling import Positions
from spvnb.text.disassembler.tokens import Token, instruction_tokens
from spvnb.views.pages.listing import short

_MOST_OPERANDS, _WIDEST_RESULT = 24, 26


class CodeLine(NamedTuple):
    position: int
    tokens: list[Token]
    indent: int
    """The column in which the opcodes line up."""

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.tokens)


def code_lines(batch: Batch, positions: Positions) -> list[CodeLine]:
    """Their opcodes line up, but for those after a very long result."""
    every = instruction_tokens(batch, positions)
    leads = [len(line[0][0]) + 3 if line[1:2] == [(" = ", "")] else 0 for line in every]
    width = max((lead for lead in leads if lead <= _WIDEST_RESULT), default=0)
    lines = []
    for position, line, lead in zip(positions, every, leads, strict=True):
        tokens = [(short(text), kind) for text, kind in line[: 2 * _MOST_OPERANDS + 1]]
        if len(tokens) < len(line):
            tokens.append((f" ⋯ {(len(line) - len(tokens)) // 2:,} more", "comment"))
        lines.append(CodeLine(int(position), [(" " * (width - lead), ""), *tokens], width))
    return lines
