"""The colours of `spirv-dis --color`, as escape sequences for a terminal."""

import re

from spvnb.binary.batch import Batch
from spvnb.text.disassembler.spelling import Spelling

BLUE, GREY, PLAIN = "\x1b[34m", "\x1b[1;30m", "\x1b[0m"
_RED, _GREEN, _YELLOW = "\x1b[31m", "\x1b[32m", "\x1b[33m"
_SEQUENCE = re.compile(r"\x1b\[[0-9;]*m")
_NAMED_NUMBERS = ("LiteralExtInstInteger", "LiteralSpecConstantOpInteger")


def coloured(batch: Batch, spelling: Spelling) -> list[str]:
    """The text of each operand in its colour. A result is left plain, to be aligned first."""
    kinds, machine = batch.grammar.kinds, batch.machine
    texts, results = [], set(spelling.results)
    roles = batch.roles[spelling.operands].tolist()
    for place, (text, role) in enumerate(zip(spelling.texts, roles, strict=True)):
        kind = machine.role_kinds[role]
        if place in results:
            texts.append(text)
        elif machine.is_id[role]:
            texts.append(f"{_YELLOW}{text}{PLAIN}")
        elif text[0] == '"':
            texts.append(f'"{_GREEN}{text[1:-1]}{PLAIN}"{PLAIN}')
        elif kind in _NAMED_NUMBERS:
            texts.append(f"{_RED}{text}{PLAIN}")
        elif kinds[kind].category == "Literal":
            texts.append(f"{_RED}{text}{PLAIN}{PLAIN}")
        else:
            texts.append(f"{text}{PLAIN}")
    return texts


def uncoloured(line: str) -> str:
    return _SEQUENCE.sub("", line)
