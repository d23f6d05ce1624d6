"""The text of enumerants, embedded opcodes, extended instructions and typed numbers.

No kernel spells these: there are few distinct ones, and each is spelt once.
"""

from functools import lru_cache

import numpy as np

from spvnb.binary.batch import Batch
from spvnb.binary.distinct import distinct
from spvnb.binary.numbers import F32
from spvnb.grammar import Grammar, grammar_at
from spvnb.grammar.machine import TYPED_NUMBER
from spvnb.grammar.model import NON_SEMANTIC
from spvnb.ir.number_spelling import spell_numbers
from spvnb.support.arrays import Indices

_UNNAMED_SETS = ("NonSemantic.DebugPrintf", "NonSemantic.DebugBreak")


def spell_literals(
    batch: Batch, operands: Indices, for_spirv_as: bool
) -> tuple[Indices, list[str]]:
    """For each operand an index into the texts; -1 if no text would assemble back to its words."""
    names = batch.machine.kind_names
    kinds = batch.machine.role_kind_numbers[batch.roles[operands]]
    is_float = kinds == names.index("LiteralFloat")
    is_number = is_float | (kinds == names.index(TYPED_NUMBER))
    is_extended = kinds == names.index("LiteralExtInstInteger")
    contexts, needing = np.zeros(len(operands), np.int32), is_number | is_extended
    rows = batch.operand_starts.searchsorted(operands[needing], side="right") - 1
    contexts[needing] = batch.contexts[rows]
    contexts[is_float] = F32

    codes, numbers = np.empty(len(operands), np.int32), operands[is_number]
    spans = batch.operand_offsets[numbers], batch.operand_sizes(numbers)
    number_codes, texts, is_exact = spell_numbers(batch.words, *spans, contexts[is_number])
    codes[is_number] = np.where(is_exact, number_codes, -1)

    named = ~is_number
    kinds, sets, words = kinds[named], contexts[named], batch.operand_words(operands[named])
    word_codes, firsts = distinct(kinds << 48 | (sets.astype(np.int64) + 1) << 32 | words)
    examples = zip(*(column[firsts].tolist() for column in (kinds, sets, words)), strict=True)
    spelt = [
        _spell_word(batch.headers, names[kind], extended_set, word, for_spirv_as)
        for kind, extended_set, word in examples
    ]
    is_spelt = np.array(list(map(bool, spelt)), np.bool_)
    codes[named] = np.where(is_spelt[word_codes], len(texts) + word_codes, -1)
    return codes, texts + spelt


@lru_cache(maxsize=4096)
def _spell_word(
    headers: str | None, kind_name: str, extended_set: int, word: int, for_spirv_as: bool
) -> str:
    """Empty if the grammar has no name for it."""
    grammar = grammar_at(headers)
    if kind_name == "LiteralExtInstInteger":
        return _extended_name(grammar, extended_set, word, for_spirv_as)
    if kind_name == "LiteralSpecConstantOpInteger":
        spec = grammar.core.by_value.get(word)
        return spec.name.removeprefix("Op") if spec else ""
    kind, values = grammar.kinds[kind_name], [word]
    if kind.category == "BitEnum" and word:
        values = [1 << place for place in range(32) if word >> place & 1]
    if all(value in kind.by_value for value in values):
        return "|".join(kind.by_value[value].name for value in values)
    return ""


def _extended_name(grammar: Grammar, extended_set: int, number: int, for_spirv_as: bool) -> str:
    if extended_set < 0:
        return ""
    vocabulary = grammar.sets[extended_set]
    if number in vocabulary.by_value and not (for_spirv_as and vocabulary.name in _UNNAMED_SETS):
        return vocabulary.by_value[number].name
    return str(number) if vocabulary.name.startswith(NON_SEMANTIC) else ""
