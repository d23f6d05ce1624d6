"""What an application would notice of a change: entry points, resources, layouts and requirements.

Names only label the rows. Renaming or stripping changes nothing here.
"""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from spvnb.analysis.reflect.objects import ReflectedModule, or_raise, reflect_module
from spvnb.analysis.reflect.reflected import reflect_all
from spvnb.analysis.reflect.resources import INTERFACE
from spvnb.analysis.reflect.tables import TABLES
from spvnb.binary.batch import Batch
from spvnb.binary.row_tables import Row, frame, records, schema
from spvnb.binary.texts import table_of
from spvnb.diff.difference import Differences
from spvnb.diff.union_graph import NONE
from spvnb.grammar import Op
from spvnb.grammar.enumerants import Decoration
from spvnb.ir.index import Decorations, module_index
from spvnb.support.pandas_compat import STR
from spvnb.transform.rewrite import Rewrite

Record = dict[str, Any]
Key = Callable[[Record], Hashable]

_COLUMNS = schema("change entry_point stage kind name property before after")
_PROPERTIES = {
    "entry_points": "entry_point modes workgroup_x workgroup_y workgroup_z shared_bytes",
    "resources": """kind descriptor_type type set binding location component built_in
        input_attachment_index array_length runtime_array size_bytes access image_format semantic
        argument qualifiers used""",
    "members": """type offset size_bytes array_shape array_strides matrix_stride majorness
        location built_in semantic qualifiers""",
    "spec_constants": "spec_id type text",
}
_QUALIFIERS = """Flat NoPerspective Centroid Sample Patch PerPrimitiveEXT PerVertexKHR PerViewNV
    Invariant Index Stream XfbBuffer XfbStride Offset Component"""
"""What decides how an input or an output is passed, beyond its location."""
_SUMMARY = ("type", "set", "binding", "location", "built_in", "offset", "spec_id", "argument")
_SLOT = ("kind", "set", "binding", "location", "component", "built_in", "argument")


def interface_frame(differences: Differences) -> pd.DataFrame:
    """Raises `SpirvError` if a module that differs from the other cannot be reflected."""
    graph, partners = differences.graph, differences.partners
    if not differences.verdicts.any():
        return frame(_COLUMNS, []).astype({"before": STR, "after": STR})
    before, after = map(_tables, graph.batches)
    paired = np.flatnonzero(partners[: graph.split] != NONE)
    later = dict(zip(graph.ids[paired].tolist(), graph.ids[partners[paired]].tolist(), strict=True))
    for table, column in (
        ("resources", "id"),
        ("spec_constants", "id"),
        ("entry_points", "function"),
    ):
        for record in before[table]:
            record["partner"] = later.get(record[column])
        for record in after[table]:
            record["partner"] = record[column]

    rows = list(_requirements(*graph.batches))
    by_name = _fields("stage", "entry_point")
    entries = _pairs(before["entry_points"], after["entry_points"], by_name, _fields("stage"))
    for old, new in entries:
        rows += _rows("entry_points", "entry_point", old, new)
    scopes = [(by_name(old), by_name(new)) for old, new in entries if old and new]
    resources = [_grouped(side["resources"], by_name) for side in (before, after)]
    of_variable = _fields("stage", "entry_point", "id")
    members = [_grouped(side["members"], of_variable) for side in (before, after)]
    # A library has no entry point, and lists its resources under none.
    for first, second in [*scopes, ((None, None), (None, None))]:
        keys = (
            _fields(*_SLOT, "partner"),
            _named("kind", "name"),
            _fields(*_SLOT),
            _fields("partner"),
        )
        for old, new in _pairs(resources[0][first], resources[1][second], *keys):
            rows += _rows("resources", (new or old)["kind"], old, new)
            if old and new:
                inside = members[0][of_variable(old)], members[1][of_variable(new)]
                for pair in _pairs(*inside, _named("label"), _fields("path")):
                    rows += _rows("members", "member", *pair, within=new["name"] or old["name"])
    keys = _fields("spec_id", "partner"), _named("name"), _fields("spec_id"), _fields("partner")
    for old, new in _pairs(before["spec_constants"], after["spec_constants"], *keys):
        rows += _rows("spec_constants", "spec_constant", old, new)
    return frame(_COLUMNS, rows).astype({"before": STR, "after": STR})


def _tables(batch: Batch) -> dict[str, list[Record]]:
    """The records of the module without its names, with those of the module itself as labels."""
    named = or_raise(reflect_all(batch))
    rewrite = Rewrite(batch)
    rewrite.drop(batch.rows_of(Op.Name, Op.MemberName))
    nameless = reflect_all(rewrite.batch())
    tables = {}
    for name in _PROPERTIES:
        tables[name] = records(table_of(TABLES[name](nameless)))
        for record, own in zip(tables[name], records(table_of(TABLES[name](named))), strict=True):
            record["name"] = own.get("name", own.get("entry_point"))
            record["label"] = own.get("path") if own.get("path") != record.get("path") else None
            if record.get("type"):  # its members have rows of their own
                record["type"] = re.sub(r"struct\{.*\}", "struct", record["type"])
    qualifiers = dict(_qualifiers(reflect_module(nameless.batch)))
    for record in tables["resources"] + tables["members"]:
        record["qualifiers"] = qualifiers.get((record["id"], record.get("path")))
    return tables


def _qualifiers(module: ReflectedModule) -> Iterator[tuple[tuple[int, str | None], str | None]]:
    """As text, by id and path. A member's offset and a variable's component have their own rows."""
    values = {name: getattr(Decoration, name) for name in _QUALIFIERS.split()}

    def text(decorations: Decorations, but: str) -> str | None:
        found = (
            " ".join(map(str, [name, *decorations[value]]))
            for name, value in values.items()
            if value in decorations and name != but
        )
        return ", ".join(found) or None

    for each in module.resources:
        if each.kind in INTERFACE:
            yield (each.id, None), text(each.decorations, but="Component")
            for placed in each.members:
                yield (each.id, placed.path), text(placed.member.decorations, but="Offset")


def _fields(*names: str) -> Key:
    return lambda record: tuple(record.get(name) for name in names)


def _named(*names: str) -> Key:
    """Like `_fields`, but a record whose last field is empty is like no other."""
    return lambda record: _fields(*names)(record) if record[names[-1]] else id(record)


def _grouped(items: Sequence[Record], key: Key) -> dict[Hashable, list[Record]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _pairs(olds: list[Record], news: list[Record], *keys: Key) -> list[tuple[Record, Record]]:
    """Paired by each key in turn. A record without a partner has an empty one."""
    partners: dict[int, Record] = {}
    for key in keys:
        waiting = {value: deque(group) for value, group in _grouped(olds, key).items()}
        for index, new in enumerate(news):
            if index not in partners and waiting.get(key(new)):
                partners[index] = waiting[key(new)].popleft()
        taken = set(map(id, partners.values()))
        olds = [old for old in olds if id(old) not in taken]
    gone: list[tuple[Record, Record]] = [(old, {}) for old in olds]
    return gone + [(partners.get(index, {}), new) for index, new in enumerate(news)]


def _rows(table: str, kind: str, old: Record, new: Record, within: str | None = None) -> list[Row]:
    record = new or old
    name = new.get("name") or old.get("name")
    if table == "members":
        path = new.get("label") or old.get("label") or record["path"]
        name = f"{within}.{path}" if within else path
    place = record.get("entry_point"), record.get("stage"), kind, name or f"%{record.get('id')}"
    if old and new:
        titles = {"text": "default", "entry_point": "name"}
        return [
            ("changed", *place, titles.get(key, key), _text(old[key]), _text(new[key]))
            for key in _PROPERTIES[table].split()
            if old[key] != new[key]
        ]
    facts = (f"{key} {record[key]}" for key in _SUMMARY if record.get(key) is not None)
    summary = ", ".join(facts).removeprefix("type ") or None
    return [
        ("added", *place, None, None, summary) if new else ("removed", *place, None, summary, None)
    ]


def _text(value: object) -> str | None:
    return None if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _requirements(before: Batch, after: Batch) -> Iterator[Row]:
    def declared(batch: Batch) -> set[tuple[str, str]]:
        index, kind = module_index(batch), batch.grammar.kinds["Capability"]
        found = {
            ("capability", kind.name_of(each.words[1])) for each in index.all_of(Op.Capability)
        }
        return found | {("extension", each.string(1)) for each in index.all_of(Op.Extension)}

    old, new = declared(before), declared(after)
    for change, items in (("removed", old - new), ("added", new - old)):
        for item in sorted(items):
            yield change, None, None, *item, None, None, None
