"""One instruction taken apart: each operand's words, its spelling, and what it stands for."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from spvnb.binary.batch import Batch
from spvnb.binary.series import id_column, key_columns
from spvnb.grammar import Op, terms
from spvnb.grammar.opcodes import MEMBER_DECORATIONS, spec_constant_opcodes, type_opcodes
from spvnb.ir.constant_table import constant_texts_at
from spvnb.ir.index import module_index
from spvnb.ir.occurrences import KINDS_OF_CONSTANTS
from spvnb.ir.uses import use_counts
from spvnb.support.pandas_compat import STR
from spvnb.text.disassembler.spelling import spell
from spvnb.text.disassembler.tokens import displayable, token_kinds

_NOUNS = {
    Op.Label: "block",
    Op.Function: "function",
    Op.FunctionParameter: "parameter",
    Op.Variable: "variable",
    Op.DecorationGroup: "decoration group",
}
_STRING_NOUNS = {Op.String: "string", Op.ExtInstImport: "instruction set"}
_FEW_USES = {0: "never used", 1: "used once", 2: "used twice"}
_LONGEST_STRING = 60
_BETWEEN_WORDS = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


class Part(NamedTuple):
    name: str
    kind: str
    words: list[int]
    text: str
    token: str
    """How its text is coloured."""
    meaning: str | None
    id: int
    definition: int | None


def parts_of(batch: Batch, position: int) -> list[Part]:
    """The operands of an instruction, in a batch of one module."""
    spelling, machine = spell(batch, [position]), batch.machine
    parts: list[Part] = []
    for operand, text, token in zip(
        spelling.operands.tolist(), spelling.texts, token_kinds(batch, spelling), strict=True
    ):
        role, start = batch.roles[operand], int(batch.operand_offsets[operand])
        words = batch.words[start : start + int(batch.operand_layout[1][operand])].tolist()
        kind, definition = machine.role_kinds[role], int(batch.definitions[operand])
        if machine.is_result[role]:
            uses = int(use_counts(batch)[position])
            tally = _FEW_USES.get(uses, f"used {uses:,} times")
            meaning: str | None = f"new {_what_is(batch, position)}; {tally}"
        elif machine.is_id[role]:
            meaning = _id_meaning(batch, kind, definition)
        elif batch.opcodes[position] in MEMBER_DECORATIONS and len(parts) == 1:
            member = module_index(batch).member_names.get((parts[0].id, words[0]))
            meaning = member and f"the member {_quoted(member)}"
        else:
            meaning = _literal_meaning(batch, position, kind, words)
        name = machine.role_names[role].removesuffix(", ...").partition(", ")[0]
        if name == kind:  # the grammar has no name for it, and spells kinds without spaces
            name = _BETWEEN_WORDS.sub(" ", kind)
        number = words[0] if machine.is_id[role] else 0
        found = definition if definition >= 0 else None
        parts.append(Part(name, kind, words, displayable(text), token, meaning, number, found))
    return parts


def parts_frame(batch: Batch, position: int, parts: list[Part]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            **key_columns(batch, np.full(len(parts), position)),
            "slot": np.arange(len(parts)),
            "name": pd.Categorical(pd.array([part.name for part in parts], dtype=STR)),
            "kind": pd.Categorical(pd.array([part.kind for part in parts], dtype=STR)),
            "num_words": np.array([len(part.words) for part in parts], np.int64),
            "words": pd.array([hexadecimal(part.words) for part in parts], dtype=STR),
            "text": pd.array([part.text for part in parts], dtype=STR),
            "id": id_column([part.id for part in parts]),
            "defined_at": pd.array([part.definition for part in parts], dtype="Int32"),
            "meaning": pd.array([part.meaning for part in parts], dtype=STR),
        }
    )


def hexadecimal(words: list[int]) -> str:
    return " ".join(f"{word:08x}" for word in words)


def _quoted(text: str) -> str:
    return repr(text[:_LONGEST_STRING] + "…" * (len(text) > _LONGEST_STRING))


def _id_meaning(batch: Batch, kind: str, definition: int) -> str:
    if definition < 0:
        return "nothing defines this id"
    meaning, index = _what_is(batch, definition), module_index(batch)
    if kind in KINDS_OF_CONSTANTS and batch.opcodes[definition] == Op.Constant:
        enumerants = batch.grammar.kinds[KINDS_OF_CONSTANTS[kind]]
        meaning += f", which means {' | '.join(enumerants.names_in(index.at(definition).words[3]))}"
    return meaning


def _what_is(batch: Batch, position: int) -> str:
    """What the instruction here defines, such as "constant 1.0 of type f32"."""
    index, opcode = module_index(batch), int(batch.opcodes[position])
    result, type_id = int(batch.scopes.result_id[position]), int(batch.scopes.type_id[position])
    if opcode in _STRING_NOUNS:
        return f"{_STRING_NOUNS[opcode]} {_quoted(index.at(position).string(2))}"
    pointer = index.definition(type_id) if opcode == Op.Variable else None
    if pointer and pointer.opcode == Op.TypePointer:
        storage = batch.grammar.kinds["StorageClass"].name_of(index.at(position).words[3])
        return f"variable in {storage} storage, holding {index.type_name(pointer.words[3])}"
    if opcode in _NOUNS:
        noun = _NOUNS[opcode]
    elif opcode in type_opcodes(batch.grammar):
        return f"type {index.type_name(result)}"
    elif (value := constant_texts_at(batch, np.array([position]))[0].as_py()) is not None:
        is_special = opcode in spec_constant_opcodes(batch.grammar)
        noun = f"{'specialization ' * is_special}constant {value}"
    else:
        noun = f"{batch.grammar.opcode_name(opcode)} result"
    if not type_id:
        return noun
    return (
        f"{noun} {'returning' if opcode == Op.Function else 'of type'} {index.type_name(type_id)}"
    )


def _literal_meaning(batch: Batch, position: int, kind: str, words: list[int]) -> str | None:
    grammar = batch.grammar
    if kind == "LiteralString":
        return "UTF-8, four bytes to a word with the first lowest, ended by a zero"
    if kind == "LiteralSpecConstantOpInteger":
        return terms.sentence(terms.OPCODE, grammar.opcode_name(words[0]))
    if kind == "LiteralExtInstInteger" and batch.contexts[position] >= 0:
        vocabulary = grammar.sets[int(batch.contexts[position])]
        return terms.sentence(vocabulary.name, vocabulary.name_of(words[0]))
    if grammar.kinds[kind].category not in ("ValueEnum", "BitEnum"):
        return None
    sentences = [terms.sentence(kind, name) for name in grammar.kinds[kind].names_in(words[0])]
    return " ".join(filter(None, sentences)) or None
