"""A reflection as sections, one for each kind of resource, and those sections as plain text."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

import pandas as pd

from spvnb.support.pandas_compat import STR
from spvnb.views.core.html import plural, printable
from spvnb.views.core.text_tables import table_lines

TITLES = {
    "uniform_buffer": "Uniform buffers",
    "storage_buffer": "Storage buffers",
    "push_constant": "Push constants",
    "shader_record": "Shader records",
    "sampled_image": "Combined image samplers",
    "image": "Images",
    "sampler": "Samplers",
    "storage_image": "Storage images",
    "subpass_input": "Subpass inputs",
    "acceleration_structure": "Acceleration structures",
    "tensor": "Tensors",
    "heap": "Descriptor heaps",
    "atomic_counter": "Atomic counters",
    "plain_uniform": "Plain uniforms",
    "kernel_argument": "Kernel arguments",
    "input": "Inputs",
    "output": "Outputs",
    "builtin_input": "Built-in inputs",
    "builtin_output": "Built-in outputs",
    "ray_payload": "Ray payloads",
    "hit_attribute": "Hit attributes",
    "callable_data": "Callable data",
    "task_payload": "Task payloads",
    "shared": "Shared memory",
}
_RESOURCE_HEADINGS = {
    **{name: name for name in ("set", "binding", "location", "component", "argument", "name")},
    "type": "type",
    "built_in": "built-in",
    "semantic": "semantic",
    "input_attachment_index": "attachment",
    "access": "access",
    "size_bytes": "bytes",
    "read_bytes": "read",
    "notes": "notes",
}
_MEMBER_HEADINGS = {
    "offset": "offset",
    "location": "location",
    "path": "member",
    "type": "type",
    "built_in": "built-in",
    "semantic": "semantic",
    "size_bytes": "bytes",
    "padding_bytes": "padding",
    "array_strides": "array stride",
    "matrix_stride": "matrix stride",
    "majorness": "majorness",
    "notes": "notes",
}
_WITH_CHOICE_OF_ACCESS = ("storage_buffer", "storage_image", "tensor", "kernel_argument")
_NOTEWORTHY = {"Flat", "NoPerspective", "ExplicitInterpAMD", "PerVertexKHR", "Centroid", "Sample"}


class Tables(Protocol):
    @property
    def entry_points(self) -> pd.DataFrame: ...
    @property
    def resources(self) -> pd.DataFrame: ...
    @property
    def members(self) -> pd.DataFrame: ...
    @property
    def spec_constants(self) -> pd.DataFrame: ...
    @property
    def references(self) -> pd.DataFrame: ...
    @property
    def sampler_pairs(self) -> pd.DataFrame: ...


class Shown(NamedTuple):
    """A table with readable headings, and without the columns that are empty."""

    frame: pd.DataFrame
    unused: list[bool]


class Section(NamedTuple):
    kind: str
    title: str
    rows: pd.DataFrame
    """Of `resources`."""
    shown: Shown


def _shown(rows: pd.DataFrame, headings: dict[str, str], notes: list[str | None]) -> Shown:
    chosen = rows.assign(notes=pd.array(notes, dtype=STR)).reindex(columns=list(headings))
    chosen = chosen.dropna(axis="columns", how="all")
    return Shown(chosen.rename(columns=headings), (~rows["used"]).tolist())


def _resource_notes(row: Any) -> str | None:
    is_texel_buffer = "TEXEL" in str(row.descriptor_type)
    has_choice = row.kind in _WITH_CHOICE_OF_ACCESS and row.access == "read_write" and row.used
    notes = {
        **{name: True for name in (row.interpolation, row.sampling) if name in _NOTEWORTHY},
        "only read": has_choice and row.read and not row.written,
        "only written": has_choice and row.written and not row.read,
        "atomic": row.atomic,
        f"and {row.runtime_stride} bytes per element": pd.notna(row.runtime_stride),
        "unused": not row.used,
        "shares its binding": row.shares_binding,
        "specializable": row.specializable,
        "texel buffer": is_texel_buffer,
        f"counter in %{row.counter_id}": pd.notna(row.counter_id),
    }
    return ", ".join(note for note, applies in notes.items() if applies) or None


def _labels(ids: pd.Series, names: pd.Series) -> list[str]:
    numbered = ["?" if pd.isna(each) else f"%{each}" for each in ids]
    return [own if pd.isna(name) else name for own, name in zip(numbered, names, strict=True)]


def sections(resources: pd.DataFrame) -> Iterator[Section]:
    """Of one entry point's resources."""
    for kind, title in TITLES.items():
        rows = resources[resources["kind"] == kind]
        if len(rows):
            rows = rows.sort_values(["set", "binding", "location"], kind="stable")
            names = _labels(rows["id"], rows["name"])
            access = (
                rows["access"].str.replace("_", "-") if kind in _WITH_CHOICE_OF_ACCESS else None
            )
            read = rows["read_bytes"].mask(rows["runtime_stride"].notna())
            rows = rows.assign(name=names, access=access, read_bytes=read)
            notes = [_resource_notes(row) for row in rows.itertuples()]
            yield Section(kind, title, rows, _shown(rows, _RESOURCE_HEADINGS, notes))


def shown_members(members: pd.DataFrame) -> Shown:
    padding = members["padding_bytes"].mask(members["padding_bytes"] == 0)
    notes = [None if used else "unused" for used in members["used"]]
    is_nested = members["array_strides"].str.contains(",", na=False).any()
    strides = members["array_strides" if is_nested else "array_stride"]
    members = members.assign(padding_bytes=padding, array_strides=strides)
    return _shown(members, _MEMBER_HEADINGS, notes)


def further_tables(tables: Tables, entry: Any) -> Iterator[tuple[str, Shown]]:
    """What an entry point has besides its resources, each with a title."""
    pairs, references = (_own(rows, entry) for rows in (tables.sampler_pairs, tables.references))
    if len(pairs):
        sides = {side: _labels(pairs[side], pairs[f"{side}_name"]) for side in ("image", "sampler")}
        notes = ["compares depths" if each else None for each in pairs["depth_compare"]]
        headings = {name: name for name in (*sides, "notes")}
        yield (
            "Images with their samplers",
            _shown(pairs.assign(**sides, used=True), headings, notes),
        )
    if len(references):
        paths = zip(_labels(references["id"], references["name"]), references["path"], strict=True)
        whole = [f"{name}.{path}" if pd.notna(path) and path else name for name, path in paths]
        yield "Behind buffer references", shown_members(references.assign(path=whole))


def shown_constants(constants: pd.DataFrame) -> pd.DataFrame:
    headings = {"spec_id": "SpecId", "name": "name", "type": "type", "text": "value"}
    return constants[list(headings)].dropna(axis="columns", how="all").rename(columns=headings)


def entry_facts(entry: Any) -> list[str]:
    """Of a row of `entry_points`."""
    modes = [] if pd.isna(entry.modes) else entry.modes.split(", ")
    facts = [mode for mode in modes if mode.split()[0] not in ("LocalSize", "LocalSizeId")]
    if pd.notna(entry.workgroup_source):
        sizes = entry.workgroup_x, entry.workgroup_y, entry.workgroup_z
        size = "×".join("?" if pd.isna(each) else str(each) for each in sizes)
        source = entry.workgroup_source + ", specializable" * entry.workgroup_specializable
        facts.insert(0, f"workgroup {size} ({source})")
    if pd.notna(entry.shared_bytes) and entry.shared_bytes:
        facts.append(f"{plural(entry.shared_bytes, 'byte')} of shared memory")
    return facts


def _own(rows: pd.DataFrame, entry: Any) -> pd.DataFrame:
    if entry is None:
        return rows
    is_own: pd.Series = (rows["entry_point"] == entry.entry_point) & (rows["stage"] == entry.stage)
    return rows[is_own]


def by_entry(
    tables: Tables, places: list[int] | slice = slice(None)
) -> Iterator[tuple[Any, pd.DataFrame, pd.DataFrame]]:
    """Those rows of `entry_points` with their resources and members; None if it has no rows."""
    entries, resources, members = tables.entry_points, tables.resources, tables.members
    for entry in entries.iloc[places].itertuples() if len(entries) else [None]:
        yield entry, _own(resources, entry), _own(members, entry)


def reflection_text(name: str, tables: Tables, limit: int | None = None) -> str:
    """With a `limit` on rows, only the first entry points are shown, and no members."""
    lines = [printable(name)]
    for number, (entry, resources, members) in enumerate(by_entry(tables)):
        if limit is not None and number == 4:
            lines += ["", f"... and {plural(len(tables.entry_points) - 4, 'more entry point')}"]
            break
        title = "No entry point" if entry is None else f"{entry.entry_point} ({entry.stage})"
        facts = "" if entry is None else "; ".join(entry_facts(entry))
        lines += ["", printable(f"{title}: {facts}" if facts else title)]
        for section in sections(resources):
            lines += ["", f"  {section.title}", *table_lines(section.shown.frame, 4, limit)]
            for variable, label in zip(section.rows["id"], section.rows["name"], strict=True):
                if limit is None and len(inside := members[members["id"] == variable]):
                    lines += ["", f"    Members of {printable(label)}"]
                    lines += table_lines(shown_members(inside).frame, 6)
        for heading, shown in further_tables(tables, entry):
            lines += ["", f"  {heading}", *table_lines(shown.frame, 4, limit)]
    if len(constants := tables.spec_constants):
        lines += [
            "",
            "Specialization constants",
            *table_lines(shown_constants(constants), 2, limit),
        ]
    return "\n".join(lines)
