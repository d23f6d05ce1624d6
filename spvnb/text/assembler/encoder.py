"""Words of text to words of SPIR-V, by the same state machine that the decoder follows.

An error has only its cause; `Encoder.at` is then the token at fault.
"""

from bisect import bisect_right
from functools import cache
from typing import NamedTuple

from spvnb.binary.decoder import MAX_WORD_COUNT
from spvnb.binary.literals import decode_text, string_bytes
from spvnb.binary.numbers import FLOAT, U32, float_format, int_format
from spvnb.grammar import Op, grammar_at, machine_at
from spvnb.grammar import machine as actions
from spvnb.grammar.model import NON_SEMANTIC
from spvnb.grammar.opcodes import type_opcodes
from spvnb.ir.number_spelling import FLOAT_LAYOUTS
from spvnb.support.errors import SpirvError
from spvnb.text.assembler.id_numbering import Numbering
from spvnb.text.assembler.lexing import END, is_opcode
from spvnb.text.assembler.literal_operands import literal_operand, near_match, string_operand
from spvnb.text.assembler.number_parsing import integer_value, number_words, quoted, untyped_word

_SPACES = "; put spaces around it"
_ENCODED_WIDTHS = {each >> 16: each & 0xFFFF for each in FLOAT_LAYOUTS if each >> 16 != FLOAT}


class _Tables(NamedTuple):
    """The machine's arrays as lists, which Python reads faster."""

    steps: list[list[int]]
    jumps: list[int]
    is_use: list[bool]
    first_steps: list[int]
    flags: list[int]


@cache
def _tables(headers: str | None) -> _Tables:
    machine = machine_at(headers)
    first_steps = machine.prefix_steps[:, 0]
    arrays = machine.steps, machine.jumps, machine.is_use, first_steps, machine.flags
    return _Tables._make(array.tolist() for array in arrays)


def _described(token: str) -> str:
    return quoted(token) if token else "the end of the text"


class Encoder:
    def __init__(self, tokens: list[str], ids: Numbering, headers: str | None) -> None:
        self.at = 0
        self.raw_ids: set[str] = set()
        """Those that stand where the grammar has no say in what they are."""
        self._first_tokens: list[int] = []
        self._first_words: list[int] = []
        self._tokens, self._ids = tokens, ids
        self._grammar, self._machine = grammar_at(headers), machine_at(headers)
        self._steps, self._jumps, self._is_use, self._first_steps, self._flags = _tables(headers)
        self._defined: set[int] = set()
        self._formats: dict[int, int] = {}
        """The number format of each scalar type, and of each value of such a type."""
        self._sets: dict[int, int | None] = {}
        """For each import, its index in `Grammar.sets`."""

    def encode(self) -> list[int]:
        """Every instruction's words."""
        words: list[int] = []
        while (first := self._tokens[self.at]) != END:
            self._first_tokens.append(self.at)
            self._first_words.append(len(words))
            if first[0] == "!":
                words += self._raw_operands([])
            elif first == "OpUnknown":
                words += self._unknown_instruction()
            else:
                words += self._instruction()
        return words

    def token_of(self, word: int) -> int:
        """Where the instruction starts that holds this one of the encoded words."""
        return self._first_tokens[max(bisect_right(self._first_words, word) - 1, 0)]

    def _instruction(self) -> list[int]:
        tokens, start = self._tokens, self.at
        result = start if tokens[start][0] == "%" else None
        if result is not None:
            if tokens[start + 1] != "=":
                raise self._no_equals_sign()
            self.at += 2
        name = tokens[self.at]
        spec = self._grammar.core.by_name.get(name)
        if spec is None:
            raise self._no_opcode(name, result is not None)
        has_result = bool(self._flags[spec.value] & actions.HAS_RESULT)
        if has_result != (result is not None):
            self.at = start
            advice = f"needs a result id: write %name = {name}"
            raise SpirvError(f"{name} {advice if has_result else 'has no result to give an id to'}")
        self.at += 1
        words = self._operands(name, spec.value, result)

        end, self.at = self.at, start
        if len(words) > MAX_WORD_COUNT:
            raise SpirvError(f"{name} has {len(words):,} words; the limit is {MAX_WORD_COUNT:,}")
        words[0] |= len(words) << 16
        if result is not None:
            self._define(words, tokens[result])
        self.at = end
        return words

    def _operands(self, name: str, opcode: int, result: int | None) -> list[int]:
        tokens, steps, is_use, ids = self._tokens, self._steps, self._is_use, self._ids
        words, waiting = [opcode], list[int]()
        step = self._first_steps[opcode]
        while step or waiting:
            role = step or waiting.pop()
            action, step, is_optional, jumps = steps[role]
            token = tokens[self.at]
            if is_use[role] and token in ids and tokens[self.at + 1] != "=":  # most operands
                words.append(ids[token])
                self.at += 1
                continue
            if not role:
                continue
            if result is not None and self._machine.role_kinds[role] == "IdResult":
                words.append(self._result_id(result))
                result = None
                continue
            if self._at_instruction():
                if not is_optional:
                    raise self._missing(name, role)
                step = 0
                continue
            if token[0] == "!":
                if result is not None:
                    words += [self._immediate(token), self._result_id(result)]
                    self.at += 1
                return self._raw_operands(words)

            if is_use[role]:
                words.append(ids[token])
            elif action == actions.STRING:
                words += string_operand(token)
            elif action == actions.NUMBER:
                words += self._typed_number(token, words)
            elif action == actions.EXT_INSTRUCTION:
                number, step = self._extended(token, words[3])
                words.append(number)
            elif action == actions.EMBEDDED_OPCODE:
                words.append(self._embedded(token))
                step = self._jump(jumps, words[-1])
            else:
                word = literal_operand(token, self._grammar.kinds[self._machine.role_kinds[role]])
                words.append(word)
                if jumps:  # parameters come next, those of a mask's lowest bit first
                    bits = (bit for bit in reversed(range(32)) if word >> bit & 1)
                    values = bits if action == actions.MASK else [word]
                    waiting += [step, *(self._jump(jumps, value) for value in values)]
                    step = 0
            self.at += 1
        if not self._at_instruction() and tokens[self.at][0] != "!":
            self._refuse_surplus(name)
        return words

    def _at_instruction(self) -> bool:
        token = self._tokens[self.at]
        if token[:1] == "%":
            return self._tokens[self.at + 1] == "="
        return token == END or is_opcode(token)

    def _jump(self, table: int, value: int) -> int:
        return self._jumps[table + 2 + value if value < self._jumps[table] else table + 1]

    def _result_id(self, token: int) -> int:
        resume, self.at = self.at, token
        number = self._ids[self._tokens[token]]
        self.at = resume
        return number

    def _typed_number(self, token: str, words: list[int]) -> list[int]:
        if number_format := self._formats.get(words[1]):
            return number_words(token, number_format)
        owner = "selector's" if words[0] == Op.Switch else "constant's"
        raise SpirvError(f"the {owner} type must be an integer or float type, declared earlier")

    def _extended(self, token: str, import_id: int) -> tuple[int, int]:
        """An extended instruction's number, and the step that reads its first operand."""
        if import_id not in self._sets:
            self.at -= 1
            raise SpirvError(f"{self._tokens[self.at]} is not an earlier OpExtInstImport")
        index = self._sets[import_id]
        if index is None:
            raise SpirvError("the grammar lacks this instruction set; give the instruction as !N")
        vocabulary = self._grammar.sets[index]
        spec = vocabulary.by_name.get(token)
        if spec is None and not (vocabulary.name.startswith(NON_SEMANTIC) and token.isdigit()):
            names = vocabulary.by_name
            hint = near_match(token, names) if names else "; give its number"
            raise SpirvError(f"{vocabulary.name} has no instruction {quoted(token)}{hint}")
        number = spec.value if spec else number_words(token.lstrip("0") or "0", U32)[0]
        return number, self._jump(int(self._machine.set_jumps[index]), number)

    def _embedded(self, token: str) -> int:
        known = self._grammar.core.by_name
        if f"Op{token}" not in known:
            hint = near_match(token, (name.removeprefix("Op") for name in known))
            raise SpirvError(f"there is no operation {quoted(token)}{hint}")
        return known[f"Op{token}"].value

    def _immediate(self, token: str) -> int:
        value = integer_value(token[1:])
        if value is None or value >> 32:
            raise SpirvError(f"{quoted(token)} is not a word: expected ! and a number of 32 bits")
        return value

    def _raw_operands(self, words: list[int], most: int | None = None) -> list[int]:
        """Add numbers, strings and ids, which the grammar has no say in, to `words`."""
        while not self._at_instruction() and (most is None or len(words) < most):
            token = self._tokens[self.at]
            if token[0] == '"':
                words += string_operand(token)
            elif token[0] == "%":
                words.append(self._ids[token])
                self.raw_ids.add(token)
            elif token[0] == "!":
                words.append(self._immediate(token))
            elif token[0] in "+-.0123456789":
                words.append(untyped_word(token))
            else:
                cause = "only numbers, strings and ids can follow !N or OpUnknown"
                raise SpirvError(f"{cause}, not {quoted(token)}")
            self.at += 1
        return words

    def _unknown_instruction(self) -> list[int]:
        start, form, fields = self.at, "in OpUnknown(opcode, word count)", []
        self.at += 1
        for mark, lowest in (("(", 0), (",", 1)):
            self._expect(mark, form)
            value = integer_value(self._tokens[self.at])
            if value is None or not lowest <= value <= 0xFFFF:
                self._stay_in_instruction()
                raise SpirvError(f"expected a number from {lowest} to 65535 {form}")
            fields.append(value)
            self.at += 1
        self._expect(")", form)
        opcode, count = fields
        words = self._raw_operands([count << 16 | opcode], count)
        if len(words) != count:
            self.at = start
            raise SpirvError(f"OpUnknown({opcode}, {count}) has {len(words)} words, not {count}")
        self._note(words)
        return words

    def _define(self, words: list[int], name: str) -> None:
        opcode, result = words[0] & 0xFFFF, self._ids[name]
        if result in self._defined and self._is_type_or_value(opcode):
            raise SpirvError(f"{name} is defined a second time")
        self._defined.add(result)
        if opcode == Op.TypeFloat and len(words) > 3:
            width = _ENCODED_WIDTHS.get(float_format(1, words[3]) >> 16, words[2])
            if width != words[2]:
                raise SpirvError(f"this float encoding has {width} bits, not {words[2]}")
        self._note(words)

    def _is_type_or_value(self, opcode: int) -> bool:
        """Those whose ids decide how later text is read, and so must not be defined twice."""
        is_value = bool(self._flags[opcode] & actions.HAS_TYPE)
        return is_value or opcode in type_opcodes(self._grammar) or opcode == Op.ExtInstImport

    def _note(self, words: list[int]) -> None:
        """Remember what later instructions need in order to be read."""
        opcode = words[0] & 0xFFFF
        if len(words) < 3:
            return
        if self._flags[opcode] & actions.HAS_TYPE:
            self._formats[words[2]] = self._formats.get(words[1], 0)
        elif opcode == Op.TypeInt and len(words) > 3:
            self._formats[words[1]] = int_format(words[2], words[3])
        elif opcode == Op.TypeFloat:
            self._formats[words[1]] = float_format(*words[2:4])
        elif opcode == Op.ExtInstImport:
            found = self._grammar.find_set(decode_text(string_bytes(words[2:])))
            self._sets[words[1]] = None if found is None else self._grammar.sets.index(found)

    def _expect(self, mark: str, where: str) -> None:
        if (token := self._tokens[self.at]) != mark:
            self._stay_in_instruction()
            raise SpirvError(f"expected {mark!r} {where}, not {_described(token)}")
        self.at += 1

    def _stay_in_instruction(self) -> None:
        """What is missing at an instruction's end is no fault of the next, which may be far off."""
        if self._at_instruction():
            self.at -= 1

    def _no_equals_sign(self) -> SpirvError:
        result, token = self._tokens[self.at : self.at + 2]
        if "=" in result:
            return SpirvError(f"expected '=' as a word of its own in {quoted(result)}{_SPACES}")
        self.at += 1
        self._stay_in_instruction()
        hint = _SPACES * ("=" in token)
        return SpirvError(f"expected '=' after {quoted(result)}, not {_described(token)}{hint}")

    def _no_opcode(self, token: str, has_result: bool) -> SpirvError:
        if token == "OpUnknown":
            return SpirvError("OpUnknown cannot follow '='; give the result id as an operand")
        hint = near_match(token, self._grammar.core.by_name)
        if is_opcode(token):
            return SpirvError(f"there is no opcode {quoted(token)}{hint}")
        if token.startswith(("//", "#", "/*")):
            hint = "; a comment starts with ;"
        if has_result:
            self._stay_in_instruction()
        wanted = "an opcode" if has_result else "an opcode or %id"
        return SpirvError(f"expected {wanted}, not {_described(token)}{hint}")

    def _missing(self, name: str, role: int) -> SpirvError:
        kind, token = self._machine.role_kinds[role], self._tokens[self.at]
        if kind == "LiteralSpecConstantOpInteger" and is_opcode(token):
            return SpirvError(f"{name} names its operation without Op; did you mean {token[2:]!r}?")
        self.at -= 1
        operand = self._machine.role_names[role]
        return SpirvError(f"{name} needs another operand after this one: {operand} ({kind})")

    def _refuse_surplus(self, name: str) -> None:
        token = self._tokens[self.at]
        if token[0] == '"' or token[0].isdigit() or (token[0] == "%" and "=" not in token):
            if is_opcode(self._tokens[self.at + 1]) and token[0] == "%":
                raise SpirvError(
                    f"{quoted(token)} is one operand too many for {name}, or lacks '='"
                )
            raise SpirvError(f"{quoted(token)} is one operand too many for {name}")
