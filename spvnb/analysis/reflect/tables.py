"""The tables of reflection, for one module or a batch. docs/reflection.md defines the columns.

What is true of a variable is worked out once, and repeated for each entry point by indexing.
"""

from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from spvnb.analysis.reflect import layout
from spvnb.analysis.reflect.analysis import Analysis, Entry, analyse, gather
from spvnb.analysis.reflect.columns import Row, Schema, columns, frame, schema
from spvnb.analysis.reflect.declarations import Declarations, Decoration
from spvnb.analysis.reflect.resources import BUFFERS, INTERFACE, Resource, semantic
from spvnb.analysis.reflect.types import first
from spvnb.analysis.reflect.usage import READ, WRITE, Path
from spvnb.binary import numbers
from spvnb.binary.batch import Batch, per_batch
from spvnb.ir.folding import Value, number_bits, number_format_of, spec_constants
from spvnb.ir.index import Decorations
from spvnb.support.errors import SpirvError

_ENTRY = schema("module entry_point stage")


class Table:
    """Collects the rows of any number of modules, then makes one frame."""

    SCHEMA: ClassVar[Schema]

    def __init__(self) -> None:
        self.rows: list[Row] = []

    def add(self, analysis: Analysis) -> None:
        raise NotImplementedError

    def frame(self) -> pd.DataFrame:
        return frame(self.SCHEMA, self.rows)


class _Repeated(Table):
    """A table whose `rows` are listed again for each entry point that has them."""

    def __init__(self) -> None:
        super().__init__()
        self.entries: list[Row] = []
        self.ends: list[int] = []
        self.picks: list[int] = []
        self.used = bytearray()

    def add(self, analysis: Analysis) -> None:
        spans: dict[Resource, range] = {}
        for entry in analysis.entries:
            start = len(self.picks)
            for resource in self.listed(entry):
                if resource not in spans:
                    rows = self.describe(analysis.index, resource)
                    spans[resource] = range(len(self.rows), len(self.rows) + len(rows))
                    self.rows += rows
                self.picks += spans[resource]
                self.add_use(entry, resource)
            if len(self.picks) > start:
                self.entries.append((analysis.index.name, entry.name, entry.stage))
                self.ends.append(len(self.picks))

    def listed(self, entry: Entry) -> Iterable[Resource]:
        return entry.resources

    def describe(self, index: Declarations, resource: Resource) -> list[Row]:
        raise NotImplementedError

    def add_use(self, entry: Entry, resource: Resource) -> None:
        raise NotImplementedError

    def use_columns(self) -> dict[str, Any]:
        return {"used": np.array(self.used, np.bool_)}

    def frame(self) -> pd.DataFrame:
        owners = np.repeat(np.arange(len(self.ends)), np.diff([0, *self.ends]))
        picks = np.array(self.picks, np.intp)
        data = {name: each[owners] for name, each in columns(_ENTRY, self.entries).items()}
        data |= {name: each[picks] for name, each in columns(self.SCHEMA, self.rows).items()}
        names, uses = list(data), self.use_columns()
        place = names.index("size_bytes") + 1
        order = [*names[:place], *uses, *names[place:]]
        return pd.DataFrame({name: (data | uses)[name] for name in order}, copy=False)


def _built_in(index: Declarations, decorations: Decorations) -> str | None:
    words = decorations.get(Decoration.BuiltIn)
    return index.enumerant_name("BuiltIn", words[0]) if words else None


class Resources(_Repeated):
    SCHEMA = schema(
        """id:id name kind descriptor_type type block_name set:int binding:int location:int
        array_length:int size_bytes:int padding_bytes:int runtime_stride:int runtime_array:bool
        specializable:bool storage_class component:int built_in input_attachment_index:int access
        image_format semantic argument:int counter_id:id shares_binding:bool"""
    )

    def __init__(self) -> None:
        super().__init__()
        self.read_bytes: list[Row] = []

    def describe(self, index: Declarations, resource: Resource) -> list[Row]:
        r, decorations = resource, resource.decorations
        type_name = index.type_name(r.type.id) if r.type.id else None
        is_sized = r.kind in BUFFERS and r.size is not None
        row = (
            r.id,
            r.name,
            r.kind,
            r.descriptor_type,
            type_name,
            r.block_name,
            r.set,
            r.binding,
            first(decorations, Decoration.Location),
            r.array_length,
            r.size,
            (r.size or 0) - r.core.data_bytes if is_sized else None,
            layout.runtime_stride(r.core) if r.core.runtime else None,
            r.runtime_array,
            r.type.specializable,
            None if r.storage is None else index.enumerant_name("StorageClass", r.storage),
            first(decorations, Decoration.Component),
            _built_in(index, decorations),
            first(decorations, Decoration.InputAttachmentIndex),
            r.access,
            r.image_format,
            semantic(decorations),
            r.argument,
            r.counter_id,
            r.shares_binding,
        )
        return [row]

    def add_use(self, entry: Entry, resource: Resource) -> None:
        self.used.append(resource.id in entry.touches)
        self.read_bytes.append((read_bytes(entry, resource),))

    def use_columns(self) -> dict[str, Any]:
        return super().use_columns() | columns({"read_bytes": "int"}, self.read_bytes)


def read_bytes(entry: Entry, resource: Resource) -> int | None:
    if resource.kind not in BUFFERS or resource.size is None:
        return None
    if resource.id not in entry.touches:
        return 0
    read = [region for region, access in entry.regions(resource) if access & READ]
    return layout.covered_bytes(resource.core, read)


class Members(_Repeated):
    SCHEMA = schema(
        """id:id name kind path depth:int type offset:int size_bytes:int padding_bytes:int
        array_length:int array_stride:int array_shape array_strides matrix_stride:int majorness
        runtime_array:bool specializable:bool location:int built_in semantic"""
    )

    def listed(self, entry: Entry) -> Iterable[Resource]:
        return [each for each in entry.resources if each.core.num_members]

    def describe(self, index: Declarations, resource: Resource) -> list[Row]:
        location = first(resource.decorations, Decoration.Location)
        found = layout.flatten(resource.core, location if resource.kind in INTERFACE else None)
        return [(resource.id, resource.name, resource.kind, *_member(index, x)) for x in found]

    def add_use(self, entry: Entry, resource: Resource) -> None:
        regions = (region for region, _ in entry.regions(resource))
        self.used += layout.used_members(resource.core, regions)


_MAJORNESS = {True: "RowMajor", False: "ColMajor", None: None}


def _member(index: Declarations, placed: layout.Placed) -> Row:
    path, depth, member, offset, padding, location = placed
    held = member.type
    array: Row = (None, None, None, None)
    if held.form == "array":
        arrays, _ = held.peel()
        shape = "".join(f"[{'' if each.length is None else each.length}]" for each in arrays)
        strides = ", ".join(str(each.stride) for each in arrays)
        array = held.length, held.stride, shape, None if "None" in strides else strides
    return (
        *(path, depth, index.type_name(held.id), offset, held.size, padding, *array),
        *(held.matrix_stride, _MAJORNESS[held.row_major]),
        *(held.is_runtime_array, held.specializable),
        *(location, _built_in(index, member.decorations), semantic(member.decorations)),
    )


class ActiveRanges(Table):
    SCHEMA = schema(
        """module entry_point stage id:id name kind path offset:int size_bytes:int stride:int
        repeats:int read:bool written:bool"""
    )

    def add(self, analysis: Analysis) -> None:
        for entry in analysis.entries:
            key = analysis.index.name, entry.name, entry.stage
            for each in entry.resources:
                if each.kind in BUFFERS and each.id in entry.touches:
                    head = (*key, each.id, each.name, each.kind)
                    self.rows += [head + row for row in _ranges(entry, each)]


def _ranges(entry: Entry, buffer: Resource) -> list[Row]:
    """One for each part that is accessed, unless a part around it is accessed in the same way."""
    accesses: dict[Path, int] = {}
    regions: dict[Path, layout.Region] = {}
    for region, access in entry.regions(buffer):
        accesses[region.path] = accesses.get(region.path, 0) | access
        regions[region.path] = region
    rows = []
    for region in sorted(regions.values(), key=lambda each: (each.offset or 0, each.label)):
        access, around = accesses[region.path], 0
        for length in range(len(region.path)):
            around |= accesses.get(region.path[:length], 0)
        if access & ~around:
            extent = layout.extent(region)
            rows.append((region.label, region.offset, *extent, access & READ, access & WRITE))
    return rows


class EntryPoints(Table):
    SCHEMA = schema(
        """module entry_point stage function:id modes workgroup_x:int workgroup_y:int
        workgroup_z:int workgroup_source workgroup_specializable:bool shared_bytes:int"""
    )

    def add(self, analysis: Analysis) -> None:
        for entry in analysis.entries:
            if entry.function is not None:
                key = analysis.index.name, entry.name, entry.stage, entry.function
                modes = ", ".join(entry.modes) or None
                self.rows.append((*key, modes, *entry.workgroup, entry.shared_bytes))


class SpecConstants(Table):
    SCHEMA = schema("module id:id spec_id:int name type default:float value:float text")

    def add(self, analysis: Analysis) -> None:
        index = analysis.index
        for spec_id, constant in spec_constants(index):
            _, type_id, result = constant.words[:3]
            default, value = index.scalar(result), analysis.constants.value(result)
            text = None
            if isinstance(value, bool):
                text = str(value).lower()
            elif isinstance(value, int | float) and value == value:
                number_format = number_format_of(index, type_id)
                text = numbers.number_text(number_format, number_bits(number_format, value))
            head = index.name, result, spec_id, index.names.get(result), index.type_name(type_id)
            self.rows.append((*head, _as_float(default), _as_float(value), text))


def _as_float(value: Value) -> float:
    fits = isinstance(value, float) or (isinstance(value, int) and value.bit_length() < 1000)
    return float(value) if fits else np.nan  # type: ignore[arg-type]


TABLES: dict[str, type[Table]] = {
    "entry_points": EntryPoints,
    "resources": Resources,
    "members": Members,
    "spec_constants": SpecConstants,
    "active_ranges": ActiveRanges,
}


def module_table(name: str, analysis: Analysis) -> pd.DataFrame:
    table = TABLES[name]()
    table.add(analysis)
    return table.frame()


@per_batch
def batch_tables(batch: Batch) -> tuple[dict[str, pd.DataFrame], dict[str, SpirvError]]:
    """Every table, and by name the errors of the modules that are in none of them."""
    tables = {name: table() for name, table in TABLES.items()}
    errors = {}
    for facts in gather(batch):
        try:
            analysis = analyse(facts)
        except SpirvError as error:
            errors[facts.declared.name] = error
            continue
        for table in tables.values():
            table.add(analysis)
    return {name: table.frame() for name, table in tables.items()}, errors


def entry_points(batch: Batch) -> pd.DataFrame:
    """One row per entry point: its stage, modes, workgroup size and shared memory."""
    return batch_tables(batch)[0]["entry_points"]


def resources(batch: Batch) -> pd.DataFrame:
    """One row per entry point and variable: its kind, binding, size and whether it is used."""
    return batch_tables(batch)[0]["resources"]


def members(batch: Batch) -> pd.DataFrame:
    """One row per entry point and member of a block, nested ones after their parent."""
    return batch_tables(batch)[0]["members"]


def spec_constants_frame(batch: Batch) -> pd.DataFrame:
    """One row per constant that has a SpecId, with its default and the value in force."""
    return batch_tables(batch)[0]["spec_constants"]


def active_ranges(batch: Batch) -> pd.DataFrame:
    """One row per part of a buffer that an entry point may read or write, with its bytes."""
    return batch_tables(batch)[0]["active_ranges"]


def refusals(batch: Batch) -> list[SpirvError]:
    """The errors of the modules that cannot be reflected, and so are in no table."""
    return list(batch_tables(batch)[1].values())
