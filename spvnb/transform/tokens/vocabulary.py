"""Vocabulary 1: what each token is called, and what it does to the words of a module.

A token carries its own action and value, so reading tokens needs no grammar. Nothing here may
change, neither the order nor the sizes: another vocabulary is another version, beside this one.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np

VERSION = 1

PAD, BEGIN, END, MASKED, OR, OPCODE, EMBEDDED, BOUND, SCHEMA, PADDING, SWAPPED = range(11)
"""The markers. Each is both a token and its own action."""
_MARKERS = (
    "<pad> <begin> <end> <mask> | <opcode> <embedded> <bound> <schema> <padding> <swapped>".split()
)

NUMBER, ID, NTH, BACK, AHEAD, NEW_UP, NEW_DOWN, BYTE, HIGH, INSTRUCTION, NAMED = range(11, 22)
"""The other actions. Those up to BYTE have a run of tokens, for the values from 0."""
_RUNS = {
    NUMBER: ("number", "{}", 1024),
    ID: ("id", "%{}", 1024),
    NTH: ("reference", "%#{}", 512),
    BACK: ("reference", "%-{}", 256),
    AHEAD: ("reference", "%+{}", 256),
    NEW_UP: ("result", "%new+{}", 256),
    NEW_DOWN: ("result", "%new-{}", 256),
}
HIGH_VALUES = 255
"""The HIGH tokens give the second, third or fourth byte of a value, each from 1 to this."""


class TokenSet:
    """The lists `names` and `kinds` and the arrays `actions` and `values` are indexed by token."""

    def __init__(self) -> None:
        entries = [(name, "marker", marker, 0) for marker, name in enumerate(_MARKERS)]
        self.firsts = np.zeros(INSTRUCTION + 1, np.int64)
        """By action, its first token."""
        for action, (kind, spelling, size) in _RUNS.items():
            self.firsts[action] = len(entries)
            entries += [(spelling.format(value), kind, action, value) for value in range(size)]
        self.firsts[BYTE] = len(entries)
        entries += [(_byte_name(value), "byte", BYTE, value) for value in range(256)]
        self.firsts[HIGH] = len(entries)
        highs = [byte << shift for shift in (8, 16, 24) for byte in range(1, HIGH_VALUES + 1)]
        entries += [(f"{value:#x}+", "high", HIGH, value) for value in highs]
        self.firsts[INSTRUCTION] = len(entries)

        self.groups: dict[tuple[str, str], int] = {}
        """A number for each group of named values, such as ("enumerant", "Decoration")."""
        keys = []
        frozen = json.loads(Path(__file__).with_name("vocabulary_1.json").read_bytes())
        for group, (kind, owner, members) in enumerate(frozen["groups"]):
            self.groups[kind, owner] = group
            prefix = f"{owner.removesuffix('.')}." if owner else ""
            action = INSTRUCTION if kind == "opcode" else NAMED
            entries += [(prefix + name, kind, action, value) for value, name in members]
            keys += [group << 32 | value for value, _ in members]

        self.names = tuple(entry[0] for entry in entries)
        self.kinds = tuple(entry[1] for entry in entries)
        self.actions = np.array([entry[2] for entry in entries], np.int64)
        self.values = np.array([entry[3] for entry in entries], np.int64)

        self.keys = np.sort(keys)
        """`group << 32 | value` of each named token, in ascending order."""
        self.key_tokens = self.firsts[INSTRUCTION] + np.argsort(keys)
        self.opcode_tokens = np.zeros(1 << 16, np.uint16)
        """By opcode, its token; 0 if it has none."""
        opcodes = np.flatnonzero(self.actions == INSTRUCTION)
        self.opcode_tokens[self.values[opcodes]] = opcodes


def _byte_name(byte: int) -> str:
    """No name has a space in it, so that names can be joined by spaces and split again."""
    return f"'{chr(byte)}'" if 0x20 < byte < 0x7F else f"'\\x{byte:02x}'"


@cache
def token_set() -> TokenSet:
    return TokenSet()
