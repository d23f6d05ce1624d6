"""How Vulkan enables each capability, extension and version of SPIR-V, as its registry says.

Only the features, properties and Vulkan extensions that enable one of those are known here.
"""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from spvnb.grammar import grammar_at

TABLE_PATH = Path(__file__).with_name("generated_vulkan.json")
CAPABILITY, EXTENSION, VERSION = "capability", "extension", "version"
NEWEST_SPIRV_MINOR = {"1.0": 0, "1.1": 3, "1.2": 5, "1.3": 6, "1.4": 6}
"""By version of Vulkan. This stands in the specification's appendix on SPIR-V, not in vk.xml."""
NOT_ALLOWED = "not allowed in Vulkan"


class Requirement(NamedTuple):
    """Something that a module declares."""

    kind: str
    name: str

    def __str__(self) -> str:
        return f"SPIR-V {self.name}" if self.kind == VERSION else self.name


class Way(NamedTuple):
    """One way to meet a requirement. A device needs every part that is not None."""

    feature: str | None = None
    property: str | None = None
    bit: str | None = None
    """The flag that the property must have; None if the property must be true."""
    extension: str | None = None
    core_version: str | None = None

    def parts(self) -> tuple[str, ...]:
        """Its parts by the names that people know. Vulkan 1.0 is named only if it is all."""
        names = [self.feature, self.bit or self.property, self.extension]
        if self.core_version and (self.core_version != "1.0" or not any(names)):
            names.append(core_name(self.core_version))
        return tuple(filter(None, names))


class Registry(NamedTuple):
    ways: dict[Requirement, tuple[Way, ...]]
    places: dict[str, list[list[str]]]
    """For a feature or property: each struct that has it, aliases too, and its name there."""
    mandatory: dict[str, list[str]]
    """For a version or extension: the features that every device with it has."""
    bits: dict[str, int]


@cache
def registry() -> Registry:
    table = json.loads(TABLE_PATH.read_bytes())
    ways = {
        Requirement(kind, _usual_name(kind, name)): tuple(Way(*way) for way in each)
        for kind in (CAPABILITY, EXTENSION)
        for name, each in table[kind].items()
    }
    for minor in range(max(NEWEST_SPIRV_MINOR.values()) + 1):
        first = min(core for core, newest in NEWEST_SPIRV_MINOR.items() if newest >= minor)
        ways[Requirement(VERSION, f"1.{minor}")] = (Way(core_version=first),)
    ways[Requirement(VERSION, "1.4")] += (Way(extension="VK_KHR_spirv_1_4", core_version="1.1"),)
    return Registry(ways, table["places"], table["mandatory"], table["bits"])


def _usual_name(kind: str, name: str) -> str:
    spec = grammar_at(None).kinds["Capability"].by_name.get(name) if kind == CAPABILITY else None
    return spec.name if spec else name


def ways_to_meet(requirement: Requirement) -> tuple[Way, ...]:
    """Any one of them is enough. There is none for what Vulkan does not allow."""
    kind, name = requirement
    return registry().ways.get(Requirement(kind, _usual_name(kind, name)), ())


def ways_through(name: str) -> list[tuple[Requirement, Way]]:
    """What a feature, property or Vulkan extension helps to meet, and how."""
    every = registry().ways.items()
    return [(requirement, way) for requirement, ways in every for way in ways if name in way]


def structs_with(name: str) -> list[str]:
    """The structs that have a feature or property."""
    return [struct for struct, _ in registry().places.get(name, ())]


def core_name(version: str) -> str:
    return f"Vulkan {version}"


def alternatives(ways: Iterable[tuple[str, ...]]) -> list[str]:
    """The `parts` of ways as text. Those with the same first part are said together."""
    rests: dict[str, list[str]] = {}
    for first, *rest in dict.fromkeys(ways):
        rests.setdefault(first, []).append(" and ".join(rest))
    return [
        f"{first} (with {' or '.join(rest)})" if all(rest) else first
        for first, rest in rests.items()
    ]


def any_of(ways: Iterable[tuple[str, ...]]) -> str:
    return " or ".join(alternatives(ways)) or NOT_ALLOWED
