"""The grammar as flat arrays: a state machine that reads an instruction's operands.

Each step reads one operand and names the step that follows. An operand's *role* is the number of
the step that read it, and gives its kind and name. Step 0 reads the words that the grammar has no
place for.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from spvnb.grammar.model import NON_SEMANTIC, UNKNOWN, Grammar, OperandSpec, Vocabulary

ACTION, FOLLOWING, OPTIONAL, JUMPS = range(4)
"""The columns of `Machine.steps`."""

WORD, STRING, NUMBER, ENUMERANT, MASK, EXT_INSTRUCTION, EMBEDDED_OPCODE = range(7)
"""Actions. ENUMERANT and MASK are only for kinds whose values can bring parameters."""

HAS_TYPE, HAS_RESULT, ENDS_BLOCK, MAY_END_BLOCK, DELIMITS = 1, 2, 4, 8, 16
"""The bits of `Machine.flags`. DELIMITS marks whatever opens or closes a function or block."""

NEEDS_CONTEXT = 1 << 15
"""In `Machine.role_tags`, above the number of the role's kind: the words alone are not a value."""

MAX_PREFIX = 8
"""An opcode's *prefix* is its leading operands that are one word each and bring no parameters, up
to this many. Their roles follow from the opcode alone."""

# Section 2.2.4 of the specification; the machine-readable grammar does not mark them.
TERMINATORS = (
    "OpBranch",
    "OpBranchConditional",
    "OpSwitch",
    "OpReturn",
    "OpReturnValue",
    "OpKill",
    "OpUnreachable",
    "OpTerminateInvocation",
    "OpIgnoreIntersectionKHR",
    "OpTerminateRayKHR",
    "OpEmitMeshTasksEXT",
    "OpAbortKHR",
)
TYPED_NUMBER = "LiteralContextDependentNumber"

_ACTIONS = {
    "LiteralString": STRING,
    TYPED_NUMBER: NUMBER,
    "LiteralExtInstInteger": EXT_INSTRUCTION,
    "LiteralSpecConstantOpInteger": EMBEDDED_OPCODE,
}
_DEFAULT_NAMES = {"IdResult": "Result", "IdResultType": "Result Type"}
_ANY_IDS = OperandSpec("IdRef", "*", "Operand")


class Machine:
    """Arrays for kernels. Those named `role_*` and `is_*` are indexed by an operand's role."""

    def __init__(self, grammar: Grammar, familiar_opcodes: Iterable[int]) -> None:
        self._grammar = grammar
        self._steps = [[WORD, 0, 1, 0]]
        self._jumps = [0, 0]
        self._parameter_jumps: dict[str, int] = {}
        self.role_kinds = [UNKNOWN]
        self.role_names = [UNKNOWN]

        self.prefix_lengths = np.full(1 << 16, MAX_PREFIX, np.uint8)
        """By opcode: how many operands its prefix has."""
        self.prefix_steps = np.zeros((1 << 16, MAX_PREFIX + 1), np.uint16)
        """By opcode: the steps that read its prefix, and the step after them."""
        self.flags = np.full(1 << 16, MAY_END_BLOCK, np.uint8)
        """By opcode. One that is newer than `TERMINATORS` may belong in that list."""
        self.flags[list(familiar_opcodes)] = 0
        embedded = {}
        for opcode, spec in grammar.core.by_value.items():
            kinds = [operand.kind for operand in spec.operands]
            has_type, has_result = "IdResultType" in kinds, "IdResult" in kinds
            ends = spec.name in TERMINATORS
            self.flags[opcode] |= has_type * HAS_TYPE | has_result * HAS_RESULT | ends * ENDS_BLOCK
            if ends or spec.name in ("OpFunction", "OpFunctionEnd", "OpLabel"):
                self.flags[opcode] |= DELIMITS
            step = self._chain(spec.operands)
            prefix = self._prefix(step)
            self.prefix_lengths[opcode] = len(prefix) - 1
            self.prefix_steps[opcode, : len(prefix)] = prefix
            for _ in range(has_type + has_result):
                step = self._steps[step][FOLLOWING]
            embedded[opcode] = step
        embedded_jumps = self._jump_table(embedded)
        for row in self._steps:
            if row[ACTION] == EMBEDDED_OPCODE:
                row[JUMPS] = embedded_jumps

        self.set_jumps = np.array([self._set_jumps(entry) for entry in grammar.sets], np.uint32)
        """By index into `Grammar.sets`: where its jump table starts."""
        names = np.array([entry.name.lower().encode() + b"\0" for entry in grammar.sets])
        self.set_names = names.view(np.uint8).reshape(len(names), -1)
        self.steps = np.array(self._steps, np.uint32)
        self.jumps = np.array(self._jumps, np.uint32)
        """Tables, each its length, the step for a value beyond it, then a step for each value."""

        self.kind_names = list(grammar.kinds)
        numbers = {name: number for number, name in enumerate(self.kind_names)}
        self.role_kind_numbers = np.array([numbers[kind] for kind in self.role_kinds], np.int64)
        needs_context = np.isin(self.steps[:, ACTION], (NUMBER, EXT_INSTRUCTION))
        self.role_tags = self.role_kind_numbers | needs_context * NEEDS_CONTEXT
        self.is_id = self.roles_in_category("Id")
        known = list(grammar.core.by_value)
        is_leading_id = np.logical_and.accumulate(self.is_id[self.prefix_steps[known, :-1]], axis=1)
        self.leading_ids = np.zeros(1 << 16, np.uint8)
        """By opcode: how many operands at the start of its prefix are ids."""
        self.leading_ids[known] = is_leading_id.sum(axis=1)
        self.is_result = self.roles_of_kind("IdResult")
        self.is_result_type = self.roles_of_kind("IdResultType")
        self.is_use = self.is_id & ~self.is_result
        self.is_enum = self.roles_in_category("ValueEnum", "BitEnum")
        self.is_mask = self.roles_in_category("BitEnum")
        self.is_string = self.roles_of_kind("LiteralString")

    def roles_of_kind(self, *kinds: str) -> NDArray[np.bool_]:
        return np.array([name in kinds for name in self.kind_names]).take(self.role_kind_numbers)

    def roles_in_category(self, *categories: str) -> NDArray[np.bool_]:
        kinds = self._grammar.kinds.values()
        return self.roles_of_kind(*(kind.name for kind in kinds if kind.category in categories))

    def _prefix(self, step: int) -> list[int]:
        steps = [step]
        while len(steps) <= MAX_PREFIX and self._steps[steps[-1]][ACTION] == WORD:
            steps.append(self._steps[steps[-1]][FOLLOWING])
        return steps

    def _chain(self, operands: Sequence[OperandSpec]) -> int:
        following = 0
        for kind, quantifier, name in reversed(operands):
            parts = self._grammar.kinds[kind].bases or [kind]
            if kind == "PairLiteralIntegerIdRef":  # as wide as the selector of its OpSwitch
                parts = [TYPED_NUMBER, "IdRef"]
            part_names = [name] * len(parts)
            if len(parts) == 2 and name.count(", ") == 2:  # "Variable, Parent, ..."
                part_names = name.split(", ")[:2]
            jumps = [self._parameters(part) for part in parts]
            first = len(self._steps)
            for index, part in enumerate(parts):
                action = _ACTIONS.get(part, WORD)
                if jumps[index]:
                    action = MASK if self._grammar.kinds[part].category == "BitEnum" else ENUMERANT
                after = first if quantifier == "*" else following
                if index + 1 < len(parts):
                    after = first + index + 1
                self._steps.append([action, after, bool(quantifier) and index == 0, jumps[index]])
                self.role_kinds.append(part)
                self.role_names.append(part_names[index] or _DEFAULT_NAMES.get(part, part))
            following = first
        return following

    def _parameters(self, kind_name: str) -> int:
        if kind_name not in self._parameter_jumps:
            self._parameter_jumps[kind_name] = 0
            kind = self._grammar.kinds[kind_name]
            is_mask = kind.category == "BitEnum"
            steps = {
                value.bit_length() - 1 if is_mask else value: self._chain(spec.operands)
                for value, spec in kind.by_value.items()
                if spec.operands
            }
            self._parameter_jumps[kind_name] = self._jump_table(steps) if steps else 0
        return self._parameter_jumps[kind_name]

    def _set_jumps(self, entry: Vocabulary) -> int:
        # Every operand of a non-semantic instruction is an id, known to the grammar or not.
        tail = [_ANY_IDS] if entry.name.lower().startswith(NON_SEMANTIC.lower()) else []
        steps = {}
        for number, spec in entry.by_value.items():
            # Khronos' parser reads pairs of ids as any number of them, so an odd one must load.
            operands = [
                each._replace(kind="IdRef") if each[:2] == ("PairIdRefIdRef", "*") else each
                for each in spec.operands
            ]
            steps[number] = self._chain([*operands, *tail])
        return self._jump_table(steps, self._chain(tail))

    def _jump_table(self, steps: Mapping[int, int], otherwise: int = 0) -> int:
        start, length = len(self._jumps), max(steps, default=-1) + 1
        self._jumps += [length, otherwise, *(steps.get(n, otherwise) for n in range(length))]
        return start
