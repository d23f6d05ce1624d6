"""Matching one stage's outputs to the next one's inputs, by location and component.

The rules are those of Vulkan's "Interface Matching". They compare declarations, so an array of one
vector does not match that vector. Built-ins are in `linking`.
"""

from collections.abc import Iterator
from typing import NamedTuple

from spvnb.analysis.reflect.linking import Stage
from spvnb.analysis.reflect.objects import Entry, Resource, Type, first_parameter
from spvnb.binary.numbers import format_name
from spvnb.grammar.enumerants import Decoration
from spvnb.support.errors import SpirvError

MAX_LOCATIONS = 1 << 12
_PER_VERTEX = {
    "input": ("TessellationControl", "TessellationEvaluation", "Geometry"),
    "output": ("TessellationControl", "MeshEXT", "MeshNV"),
}


class Varying(NamedTuple):
    """A scalar or vector that passes between stages."""

    location: int
    component: int
    name: str
    """Its variable's, or its member's, without array indices."""
    number_format: int
    length: int
    rate: str
    used: bool
    """An input is used, or an output is written."""
    nesting: tuple[tuple[str, int | None, int], ...]
    """What holds it, from its variable down: each one's form and length, and its index there."""
    declaration: str
    """Its variable's name and type."""

    @property
    def type(self) -> str:
        scalar = format_name(self.number_format)
        return scalar if self.length == 1 else f"vec{self.length}<{scalar}>"

    def slots(self) -> range:
        """Its 32-bit components, numbered on through the locations."""
        start, is_wide = 4 * self.location + self.component, self.number_format & 0xFFFF == 64
        return range(start, start + min(self.length, 4) * (1 + is_wide))


class Match(NamedTuple):
    output: Varying | None
    input: Varying | None
    status: str

    @property
    def place(self) -> tuple[int, int]:
        """Location and component."""
        return next(side[:2] for side in (self.input, self.output) if side)


def varyings(stage: Stage, kind: str) -> list[Varying]:
    """Of kind "input" or "output"."""
    found: list[Varying] = []
    for resource in stage.entry.resources:
        if resource.kind == kind and Decoration.PerTaskNV not in _decorations(resource):
            held = _one_vertex(stage.entry, resource)
            if (held.locations or 0) + held.num_members > MAX_LOCATIONS:
                cause = f"{resource.label} takes over {MAX_LOCATIONS:,} locations, the limit"
                raise SpirvError(cause, source=stage.module.name)
            used = stage.writes(resource) if kind == "output" else resource.id in stage.entry.used
            declaration = f"{resource.label} ({stage.module.index.type_name(held.id)})"
            found += _expand(resource, held, used, declaration)
    return sorted(found, key=lambda each: each[:3])


def _decorations(resource: Resource) -> set[int]:
    return set(resource.decorations).union(*(each.decorations for each in resource.core.members))


def _one_vertex(entry: Entry, resource: Resource) -> Type:
    """The type without the outer array that holds a value for each vertex or primitive."""
    decorations, held = _decorations(resource), resource.type
    is_arrayed = entry.stage in _PER_VERTEX[resource.kind] and Decoration.Patch not in decorations
    is_arrayed |= Decoration.PerVertexKHR in decorations
    return held.element if is_arrayed and held.form == "array" and held.element else held


def _expand(resource: Resource, root: Type, used: bool, declaration: str) -> Iterator[Varying]:
    rates = {Decoration.Patch: "per patch", Decoration.PerPrimitiveEXT: "per primitive"}
    whole = Varying(0, 0, resource.label, 0, 1, "per vertex", used, (), declaration)
    location, pending = None, [(root, resource.decorations, whole)]
    while pending:
        held, decorations, part = pending.pop()
        if Decoration.Location in decorations:
            location = first_parameter(decorations, Decoration.Location)
        part = part._replace(
            component=first_parameter(decorations, Decoration.Component) or part.component,
            rate=next((text for each, text in rates.items() if each in decorations), part.rate),
        )
        if not held.locations:
            continue
        if held.form == "struct":
            for index, member in reversed(list(enumerate(held.members))):
                nesting = (*part.nesting, (held.form, len(held.members), index))
                inner = part._replace(
                    component=0, name=f"{part.name}.{member.name}", nesting=nesting
                )
                pending.append((member.type, member.decorations, inner))
        elif held.element and held.form != "vector":
            for index in reversed(range(held.length or 0)):
                nesting = (*part.nesting, (held.form, held.length, index))
                pending.append((held.element, {}, part._replace(nesting=nesting)))
        elif location is not None:
            yield part._replace(
                location=location, number_format=held.number_format, length=held.length or 1
            )
            location += held.locations


def match(outputs: list[Varying], inputs: list[Varying]) -> list[Match]:
    """A match for each input, and for each output that meets none; by location."""
    writers = {slot: output for output in outputs for slot in output.slots()}
    found = []
    for wanted in inputs:
        offered = next((writers[slot] for slot in wanted.slots() if slot in writers), None)
        found.append(Match(offered, wanted, _status(offered, wanted)))
    taken = {each.output for each in found}
    found += [Match(output, None, "no_input") for output in outputs if output not in taken]
    return sorted(found, key=lambda each: each.place)


def _status(offered: Varying | None, wanted: Varying) -> str:
    if offered is None:
        return "no_output"
    if offered.number_format != wanted.number_format or offered.length < wanted.length:
        return "type_mismatch"
    if offered[:2] != wanted[:2]:
        return "component_mismatch"
    if offered.rate != wanted.rate:
        return "rate_mismatch"
    if offered.nesting != wanted.nesting or offered.length > wanted.length == 1:
        return "type_mismatch"  # maintenance4 lets only a vector take a part of a longer one
    if offered.length > wanted.length:
        return "wider_output"
    return "ok" if offered.used or not wanted.used else "never_written"
