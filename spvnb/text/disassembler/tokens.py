"""Instructions as coloured runs of text, for whatever draws code.

A kind is a key of `views.palette.TOKENS`, or "" for the spaces and `=` between the others.
"""

from spvnb.binary.batch import Batch
from spvnb.binary.literals import decode_text
from spvnb.grammar.opcodes import type_opcodes
from spvnb.text.disassembler.spelling import Positions, Spelling, spell

Token = tuple[str, str]
"""Text and kind."""

_KINDS = {
    "IdResult": "result",
    "LiteralString": "string",
    "LiteralExtInstInteger": "opcode",
    "LiteralSpecConstantOpInteger": "opcode",
}
_CATEGORIES = {"Id": "id", "ValueEnum": "enumerant", "BitEnum": "enumerant"}


def instruction_tokens(
    batch: Batch, positions: Positions, *, raw_ids: bool = False
) -> list[list[Token]]:
    """The tokens of these instructions of a batch of one module.

    An instruction's texts, joined with nothing between them, are its line of the listing without
    the indent. A string is whole, so it may be long and hold line breaks. Unlike in the text,
    `DebugPrintf` and `DebugBreak` are given by name.
    """
    spelling = spell(batch, positions, raw_ids=raw_ids)
    opcodes, results, starts, texts, _ = spelling
    operands = list(zip(map(displayable, texts), token_kinds(batch, spelling), strict=True))
    lines = []
    for index, (opcode, result) in enumerate(zip(opcodes, results, strict=True)):
        line = [operands[result], (" = ", "")] if result >= 0 else []
        line.append((opcode, "opcode"))
        for place in range(starts[index], starts[index + 1]):
            if place != result:
                line += (" ", ""), operands[place]
        lines.append(line)
    return lines


def token_kinds(batch: Batch, spelling: Spelling) -> list[str]:
    """The kind of each operand. An id that stands for a type is a "type"."""
    roles = batch.roles[spelling.operands]
    names, grammar_kinds = batch.machine.role_kinds, batch.grammar.kinds
    by_role = {
        role: _KINDS.get(names[role])
        or _CATEGORIES.get(grammar_kinds[names[role]].category, "number")
        for role in set(roles.tolist())
    }
    is_type = batch.has_opcode(batch.definitions[spelling.operands], *type_opcodes(batch.grammar))
    pairs = zip(roles.tolist(), is_type.tolist(), strict=True)
    return ["type" if typed else by_role[role] for role, typed in pairs]


def displayable(text: str) -> str:
    """Spelt text with the bytes that are not UTF-8 as backslash escapes, as tables show them."""
    return text if text.isascii() else decode_text(text.encode(errors="surrogateescape"))
