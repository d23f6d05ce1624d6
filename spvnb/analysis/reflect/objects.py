"""One module's reflection as plain Python objects, read from the columns. Unknowns are None."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from spvnb.analysis.memory.places import Path
from spvnb.analysis.reflect import members as flat
from spvnb.analysis.reflect import resource_tables
from spvnb.analysis.reflect import resources as declared
from spvnb.analysis.reflect.reflected import NAMED, Reflected, reflect_all
from spvnb.binary.batch import Batch
from spvnb.ir.entry_points import entry_point_names, entry_points, stage_name
from spvnb.ir.index import Decorations, ModuleIndex, module_index
from spvnb.ir.layouts import FORMS, STRUCT, Layouts
from spvnb.ir.names import names_at
from spvnb.support.arrays import lookup
from spvnb.support.errors import NotFoundError, SpirvError, did_you_mean

ResourceKey = int | str | tuple[int, int]
"""An id, a name, a block's name, or a set and a binding."""


class Member(NamedTuple):
    name: str
    type: "Type"
    offset: int | None
    decorations: Decorations
    is_anonymous: bool


@dataclass(eq=False, repr=False, slots=True)
class Type:
    """A record of `LAYOUT`. A vector, a matrix and an array are `length` of `element`."""

    id: int
    form: str
    length: int | None
    stride: int | None
    size: int | None
    locations: int | None
    matrix_stride: int | None
    row_major: bool | None
    data_bytes: int
    number_format: int
    depth: int
    num_members: int
    is_runtime_array: bool
    has_runtime_array: bool
    element: "Type | None" = None
    members: tuple[Member, ...] = ()

    def peel(self) -> tuple[list["Type"], "Type"]:
        """The arrays around this type's core, outermost first, and the core."""
        arrays, core = [], self
        while core.form == "array" and core.element:
            arrays.append(core)
            core = core.element
        return arrays, core

    @property
    def field_names(self) -> list[str]:
        """The names of its members, made distinct."""
        names: dict[str, None] = {}
        for place, member in enumerate(self.members):
            name = member.name
            while name in names:
                name += f"_{place}"
            names[name] = None
        return list(names)


class Placed(NamedTuple):
    """A member of a block, or of the first element of an array in it."""

    path: str
    member: Member
    offset: int | None


@dataclass(eq=False, slots=True)
class Resource:
    id: int
    kind: str
    name: str | None
    block_name: str | None
    descriptor_type: str | None
    storage: int | None
    set: int | None
    binding: int | None
    array_length: int | None
    size: int | None
    type: Type
    core: Type
    """`type` without the arrays around it."""
    members: list[Placed]
    decorations: Decorations

    @property
    def label(self) -> str:
        return self.name or f"%{self.id}"


@dataclass(eq=False, slots=True)
class Entry:
    name: str | None
    stage: str | None
    resources: list[Resource] = field(default_factory=list)
    used: set[int] = field(default_factory=set)
    """The ids of the resources that it names."""
    uses: dict[int, list[tuple[Path, int]]] = field(default_factory=dict)
    """By id: the parts of a resource's core that it selects, each with its mode."""


@dataclass(eq=False)
class ReflectedModule:
    name: str
    index: ModuleIndex
    resources: list[Resource]
    entries: list[Entry]

    def find(self, key: ResourceKey, *, references: bool = False) -> Resource:
        """The one resource with this id, name, block name, or set and binding."""
        every = [each for each in self.resources if references or each.kind != "buffer_reference"]
        found = [each for each in every if key in (each.id, each.name, (each.set, each.binding))]
        found = found or [each for each in every if key == each.block_name]
        found = [each for each in found if each.kind != "buffer_reference"] or found
        if len(found) == 1:
            return found[0]
        if found:
            ids = ", ".join(str(each.id) for each in found[:10])
            cause = f"several resources match {key!r}; give one of their ids: {ids}"
            raise SpirvError(cause, source=self.name)
        hint = did_you_mean(str(key), [each.name for each in every if each.name])
        raise NotFoundError(f"no resource matches {key!r}{hint}", source=self.name)


def first_parameter(decorations: Decorations, decoration: int) -> int | None:
    words = decorations.get(decoration)
    return words[0] if words else None


def or_raise(found: Reflected) -> Reflected:
    """Raises the error of a module that cannot be reflected."""
    for error in found.errors.values():
        raise error
    return found


def reflect_module(batch: Batch) -> ReflectedModule:
    return as_objects(or_raise(reflect_all(batch)))


def as_objects(found: Reflected) -> ReflectedModule:
    batch, index = found.batch, module_index(found.batch)
    resources = _resources(found, index)
    names, models = entry_point_names(batch).to_pylist(), entry_points(batch).models.tolist()
    entries = [
        Entry(None, None) if point < 0 else Entry(names[point], stage_name(batch, models[point]))
        for point in found.entries.points.tolist()
    ]
    for entry, resource, mode in zip(*(column.tolist() for column in found.listed), strict=True):
        entries[entry].resources.append(resources[resource])
        if mode & NAMED:
            entries[entry].used.add(resources[resource].id)
    dimensions = found.layouts.nodes["dimensions"][found.nodes]
    for listed, place, mode in zip(*(column.tolist() for column in found.uses), strict=True):
        entry, resource = found.listed.entries[listed], found.listed.resources[listed]
        path = found.places.path(place)[dimensions[resource] :]
        entries[entry].uses.setdefault(resources[resource].id, []).append((path, mode))
    return ReflectedModule(batch.names[0], index, resources, entries)


def _or_none(values: Any) -> list[int | None]:
    return [None if value < 0 else value for value in values.tolist()]


def layout_objects(batch: Batch, layouts: Layouts) -> tuple[list[Type], list[Member]]:
    """One for each record of one module's layouts."""
    index, (nodes, members) = module_index(batch), layouts
    ids = lookup(batch.scopes.result_id, nodes["type_row"], 0).tolist()
    lengths = np.where(nodes["form"] == STRUCT, -1, nodes["length"])
    counts = "data_bytes number_format depth num_members is_runtime_array has_runtime_array"
    columns: list[list[Any]] = [
        [FORMS[form] for form in nodes["form"].tolist()],
        _or_none(lengths),
        *(_or_none(nodes[name]) for name in ("stride", "size", "locations", "matrix_stride")),
        [each if each is None else each > 0 for each in _or_none(nodes["row_major"])],
        *(nodes[name].tolist() for name in counts.split()),
    ]
    made = list(map(Type, ids, *columns))

    given, places = flat.given_names(batch, layouts)
    structs = (ids[struct] for struct in members["struct"].tolist())
    parts = list(
        map(
            Member,
            flat.own_names(batch, layouts).to_pylist(),
            [made[layout] for layout in members["layout"].tolist()],
            _or_none(members["offset"]),
            map(index.decorations, structs, places.tolist()),
            given.is_null().to_pylist(),
        )
    )
    for each, (element, first, count) in zip(
        made, nodes[["element", "first_member", "length"]].tolist(), strict=True
    ):
        each.element = made[element] if element >= 0 else None
        each.members = tuple(parts[first : first + count]) if each.form == "struct" else ()
    return made, parts


def _resources(found: Reflected, index: ModuleIndex) -> list[Resource]:
    batch, resources = found.batch, found.resources
    types, members = layout_objects(batch, found.layouts)
    placed, starts = resource_tables.flattened(found, references=False)
    paths = flat.member_paths(batch, found.layouts, placed).to_pylist()
    flattened = list(
        map(Placed, paths, [members[n] for n in placed["member"]], _or_none(placed["offset"]))
    )
    ids = batch.scopes.result_id[resources.rows].tolist()
    blocks = lookup(batch.scopes.result_id, declared.block_rows(batch, resources), 0).tolist()
    descriptors = _or_none(declared.descriptor_types(batch, resources))
    lengths, _ = resource_tables.array_lengths(found.layouts, found.nodes)
    numbers = resources.storage, *declared.slots(resources), lengths, resource_tables.sizes(found)
    return list(
        map(
            Resource,
            ids,
            [declared.KINDS[kind] for kind in resources.kinds.tolist()],
            names_at(batch, declared.named_rows(batch, resources)).to_pylist(),
            map(index.names.get, blocks),
            [code if code is None else declared.DESCRIPTOR_TYPES[code] for code in descriptors],
            *map(_or_none, numbers),
            [types[node] for node in found.nodes.tolist()],
            [types[node] for node in found.cores.tolist()],
            [flattened[start:end] for start, end in pairwise(starts.tolist())],
            map(index.decorations, ids),
        )
    )
