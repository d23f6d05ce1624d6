"""A module's reflection as a card: a table for each kind of resource, and each block's bytes."""

from collections.abc import Collection
from typing import Any, NamedTuple

import pandas as pd
from markupsafe import Markup

from spvnb.analysis.reflect.objects import Entry, ReflectedModule
from spvnb.analysis.reflect.resources import BUFFERS
from spvnb.views.core.html import cut, plural, printable, render
from spvnb.views.pages import reflection_text as text
from spvnb.views.pages.byte_map import ByteMap, byte_map

MAX_ENTRY_POINTS = 8
MAX_BLOCKS = 24
MAX_ROWS = 48
_OPEN_BLOCKS = 2
"""So many buffers start open; with more, the card would be too long to take in."""
_LEGEND = {
    "read": "read",
    "written": "written",
    "both": "read and written",
    "untouched": "not touched",
    "padding": "padding",
}


class Block(NamedTuple):
    name: str
    summary: str
    members: text.Shown
    bytes: ByteMap | None
    is_open: bool


def reflection_html(
    module: ReflectedModule, tables: text.Tables, marked: Collection[int] | None = None
) -> str:
    """With the ids that are `marked`, even none, it is for the explorer: rows report their ids.

    What is marked is shown wherever it stands, though the rest of a large module is cut.
    """
    wanted = _wanted_entries(module, marked or ())
    blocks_left, shown, blocks_left_out = MAX_BLOCKS, [], 0
    for place, (row, resources, members) in zip(wanted, text.by_entry(tables, wanted), strict=True):
        entry, sections = module.entries[place], []
        for section in text.sections(resources):
            with_members = section.rows[section.rows["id"].isin(members["id"])]
            blocks = [
                _block(entry, each, members, is_open=number < _OPEN_BLOCKS)
                for number, each in enumerate(
                    with_members.head(blocks_left).itertuples(), MAX_BLOCKS - blocks_left
                )
            ]
            blocks_left -= len(blocks)
            blocks_left_out += len(with_members) - len(blocks)
            sections.append((section, _listed(section, marked), blocks))
        facts = [] if row is None else text.entry_facts(row)
        shown.append((entry, facts, sections, list(text.further_tables(tables, row))))
    cuts = {
        "entry point": len(module.entries) - len(shown),
        "block": blocks_left_out,
    }
    left_out = " and ".join(plural(count, f"more {noun}") for noun, count in cuts.items() if count)
    return render(
        "reflection",
        name=module.name,
        entries=shown,
        num_entries=len(tables.entry_points),
        constants=text.shown_constants(tables.spec_constants),
        legend=_LEGEND,
        max_rows=MAX_ROWS,
        left_out=left_out and f"Not shown: {left_out}. The tables of reflect() have them all.",
    )


def _wanted_entries(module: ReflectedModule, marked: Collection[int]) -> list[int]:
    """The places of the first few, and for each marked resource, of the first that has it."""
    wanted, unseen = [], set(marked)
    for place, entry in enumerate(module.entries):
        own = unseen.intersection(each.id for each in entry.resources)
        if own or place < MAX_ENTRY_POINTS:
            wanted.append(place)
            unseen -= own
    return wanted


def _listed(section: text.Section, marked: Collection[int] | None) -> text.Shown:
    """Its first rows, and those that are marked."""
    ids = section.rows["id"].tolist()
    kept = [at for at, own in enumerate(ids) if at < MAX_ROWS or own in (marked or ())]
    frame = section.shown.frame.iloc[kept]
    if marked is not None:
        cell = Markup('<span class="sv-reflection-name" data-report="id {}"{}>{}</span>')
        names = [
            cell.format(ids[at], " data-marked" * (ids[at] in marked), printable(cut(name)))
            for at, name in zip(kept, frame["name"], strict=True)
        ]
        frame = frame.assign(name=pd.Series(names, frame.index, object))
    return text.Shown(frame, [section.shown.unused[at] for at in kept])


def _block(entry: Entry, row: Any, members: pd.DataFrame, *, is_open: bool) -> Block:
    resource = next(each for each in entry.resources if each.id == row.id)
    inside = members[members["id"] == row.id]
    facts = [f"{inside['used'].sum():,} of {plural(len(inside), 'member')} used"]
    if pd.notna(row.read_bytes) and row.size_bytes:
        facts.append(f"{row.read_bytes:,} of {plural(row.size_bytes, 'byte')} read")
    if pd.notna(row.padding_bytes) and row.padding_bytes:
        facts.append(f"{plural(row.padding_bytes, 'byte')} of padding")
    is_buffer = resource.kind in BUFFERS
    picture = byte_map(resource, entry.uses.get(resource.id, [])) if is_buffer else None
    shown = text.shown_members(inside)
    return Block(row.name, ", ".join(facts), shown, picture, is_open and is_buffer and row.used)
