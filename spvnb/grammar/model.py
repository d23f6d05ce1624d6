"""The grammar by name: instructions, operand kinds, extended sets and generators."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from spvnb.grammar.khronos import Table

NON_SEMANTIC = "NonSemantic."
UNKNOWN = "Unknown"
"""The class of an opcode, and the kind of an operand, that the grammar does not have."""


class OperandSpec(NamedTuple):
    kind: str
    quantifier: str
    """Empty for exactly one, "?" for at most one, "*" for any number."""
    name: str


@dataclass(frozen=True)
class Spec:
    """An instruction with its operands, or an enumerant with its parameters."""

    value: int
    name: str
    operands: tuple[OperandSpec, ...]
    opclass: str = ""
    aliases: tuple[str, ...] = ()
    capabilities: tuple[str, ...] = ()
    extensions: tuple[str, ...] = ()
    version: str | None = "1.0"
    """The first core version that has it; None if only an extension does."""
    last_version: str | None = None

    @property
    def version_word(self) -> int:
        """`version` as a header holds it. If there is none, it is above every header's."""
        if self.version is None:
            return 1 << 32
        major, minor = map(int, self.version.split("."))
        return major << 16 | minor << 8


class Vocabulary:
    """Specs by number, and by name or alias."""

    def __init__(self, name: str, specs: list[Spec]) -> None:
        self.name = name
        self.by_value = {spec.value: spec for spec in reversed(specs)}
        self._specs = specs

    @cached_property
    def by_name(self) -> dict[str, Spec]:
        return {name: spec for spec in self._specs for name in (spec.name, *spec.aliases)}

    def name_of(self, value: int) -> str:
        spec = self.by_value.get(value)
        return spec.name if spec else f"Unknown({value})"


class Kind(Vocabulary):
    """A kind of operand, of category Id, Literal, Composite, ValueEnum or BitEnum."""

    def __init__(self, name: str, category: str, bases: list[str], specs: list[Spec]) -> None:
        super().__init__(name, specs)
        self.category = category
        self.bases = bases

    def names_in(self, word: int) -> list[str]:
        """The enumerant's name, or the name of each bit of a mask."""
        if self.category == "ValueEnum":
            return [self.name_of(word)]
        bits = [1 << place for place in range(word.bit_length()) if word >> place & 1]
        if not bits:
            return [self.by_value[0].name if 0 in self.by_value else "None"]
        return [self.name_of(bit) for bit in bits]


class Grammar:
    """Everything that Khronos' machine-readable grammar says."""

    def __init__(self, table: Table) -> None:
        self.version: str = table["version"]
        self.generators: dict[int, tuple[str, str]] = {
            number: (vendor, tool) for number, vendor, tool in table["generators"]
        }
        self.core = _instructions("core", table["instructions"])
        self.kinds = {
            name: Kind(name, kind["category"], kind["bases"], [_spec(*v) for v in kind["values"]])
            for name, kind in table["kinds"].items()
        }
        self.kinds[UNKNOWN] = Kind(UNKNOWN, "Literal", [], [])
        sets = [_instructions(name, rows) for name, rows in table["sets"].items()]
        self.sets = sorted(
            [*sets, Vocabulary(NON_SEMANTIC, [])], key=lambda entry: -len(entry.name)
        )
        """Extended sets, longest name first. A name that ends in a dot matches as a prefix."""

    def opcode_name(self, opcode: int) -> str:
        spec = self.core.by_value.get(opcode)
        return spec.name if spec else f"OpUnknown({opcode})"

    def opclass(self, opcode: int) -> str:
        spec = self.core.by_value.get(opcode)
        return spec.opclass if spec else UNKNOWN

    def find_set(self, import_name: str) -> Vocabulary | None:
        """The extended set that `OpExtInstImport` means by this name, in any letter case."""
        wanted = import_name.lower()
        for entry in self.sets:
            name = entry.name.lower()
            if wanted == name or (name.endswith(".") and wanted.startswith(name)):
                return entry
        return None

    def generator_name(self, word: int) -> str:
        """Who made a module, from the third word of its header."""
        number, low_half = word >> 16, word & 0xFFFF
        if number == 0 and self.generators.get(low_half, ("", ""))[1]:
            number = low_half  # naga and early Slang forget to shift their id
        if number not in self.generators:
            return f"Unknown({number})"
        return " ".join(self.generators[number]).strip()


def _spec(
    value: int, name: str, operands: list[list[str]], notes: Table, opclass: str = ""
) -> Spec:
    return Spec(
        value,
        name,
        tuple(OperandSpec(*operand) for operand in operands),
        opclass,
        tuple(notes.get("aliases", ())),
        tuple(notes.get("capabilities", ())),
        tuple(notes.get("extensions", ())),
        notes.get("version", "1.0"),
        notes.get("lastVersion"),
    )


def _instructions(name: str, rows: list[list[Any]]) -> Vocabulary:
    specs = [_spec(opcode, op, operands, notes, cls) for opcode, op, cls, operands, notes in rows]
    return Vocabulary(name, specs)
