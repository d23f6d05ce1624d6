"""The graph of what a type is made of."""

from collections import defaultdict
from functools import cache

from spvnb.binary.batch import Batch
from spvnb.grammar import Op, enumerant
from spvnb.grammar.opcodes import type_opcodes
from spvnb.ir.index import ModuleIndex, module_index
from spvnb.views.core.html import cut, plural
from spvnb.views.graphs.code import spelt
from spvnb.views.graphs.engine import Badge, Edge, GraphModel, LegendEntry, Line, Node, Tone
from spvnb.views.graphs.exploring import explore

_OFFSET, _STRIDE = (enumerant("Decoration", name) for name in ("Offset", "ArrayStride"))
_BLOCKS = {enumerant("Decoration", name): name for name in ("Block", "BufferBlock")}
_TONES: dict[int, Tone] = {
    Op.TypeStruct: "teal",
    Op.TypePointer: "violet",
    Op.TypeArray: "warn",
    Op.TypeRuntimeArray: "warn",
}
_NAMED_MEMBERS = 2


def type_graph(batch: Batch, position: int | None, limit: int | None) -> GraphModel:
    """From the type defined at `position`, or the type of the value there; None for all types."""
    index, ids = module_index(batch), batch.scopes.result_id
    rows = batch.rows_of(*type_opcodes(batch.grammar)).tolist()
    types = {row for row in rows if index.positions.get(int(ids[row])) == row}

    @cache
    def parts(row: int) -> dict[int, list[int]]:
        """The slots, from 0 after the result, that name each type."""
        slots = defaultdict(list)
        operands = slice(batch.operand_starts[row] + 1, batch.operand_starts[row + 1])
        for slot, part in enumerate(batch.definitions[operands].tolist()):
            if part in types:
                slots[part].append(slot)
        return slots

    if position is None:
        # If not all fit, structs tell more than pointers do.
        roots = sorted(types, key=lambda row: (batch.opcodes[row] != Op.TypeStruct, -row))
        title = batch.names[0]
    else:
        roots, title = [_root(index, position, types)], spelt(batch, int(ids[position]))
    found = explore(roots, lambda row: list(parts(row)), limit)
    recursive = found.closing_edges()
    edges = [
        Edge(
            int(ids[row]),
            int(ids[part]),
            label=_label(index, row, parts(row)[part]),
            back=(row, part) in recursive,
            tone="violet" if (row, part) in recursive else "muted",
        )
        for row, part in found.edges
    ]
    return GraphModel(
        title,
        [found.marked(row, _node(index, row)) for row in found.nodes],
        edges,
        subtitle=plural(len(types if position is None else found.nodes), "type"),
        legend=[LegendEntry("recursion", tone="violet", back=True)] if recursive else [],
        note=found.note("type", "max_types"),
        max_lines=24 if limit else 1 << 16,
        multigraph=False,
    )


def _root(index: ModuleIndex, position: int, types: set[int]) -> int:
    _, opcode, words = index.at(position)
    type_id = words[4] if opcode == Op.Function else int(index.batch.scopes.type_id[position])
    root = position if position in types else index.positions.get(type_id, -1)
    if root not in types:
        name = index.batch.grammar.opcode_name(opcode)
        raise index.error(position, f"the result of {name} is no type, and has none")
    return root


def _member_name(index: ModuleIndex, struct: int, member: int) -> str:
    return cut(index.member_names.get((struct, member), str(member)), 24)


def _label(index: ModuleIndex, row: int, slots: list[int]) -> str:
    opcode = index.batch.opcodes[row]
    if opcode == Op.TypeFunction:
        return ", ".join(dict.fromkeys("parameter" if slot else "result" for slot in slots))
    if opcode != Op.TypeStruct:
        return ""
    if len(slots) > _NAMED_MEMBERS:
        return plural(len(slots), "member")
    struct = int(index.batch.scopes.result_id[row])
    return ", ".join(_member_name(index, struct, slot) for slot in slots)


def _node(index: ModuleIndex, row: int) -> Node:
    _, opcode, (_, result, *operands) = index.at(row)
    decorations, title = index.decorations(result), index.type_name(result)
    badges = [Badge(name, "teal") for value, name in _BLOCKS.items() if value in decorations]
    badges += [Badge(f"stride {stride}") for stride in decorations.get(_STRIDE, [])[:1]]
    is_struct, opname = opcode == Op.TypeStruct, index.batch.grammar.opcode_name(opcode)
    return Node(
        result,
        index.names.get(result, "struct") if is_struct else title,
        badges=badges,
        lines=_members(index, result, operands) if is_struct else (),
        tooltip=f"{spelt(index.batch, result)} = {opname}, id {result}",
        tone=_TONES.get(opcode),
        data={"opcode": opname, "type": title},
    )


def _members(index: ModuleIndex, struct: int, members: list[int]) -> list[Line]:
    names = [_member_name(index, struct, member) for member in range(len(members))]
    types = [cut(index.type_name(member), 36) for member in members]
    name_width, type_width = (max(map(len, texts), default=0) for texts in (names, types))
    return [
        [(name.ljust(name_width + 2), ""), (text.ljust(type_width), "type")]
        + [(f"  @{offset}", "comment") for offset in offsets[:1]]
        for member, (name, text) in enumerate(zip(names, types, strict=True))
        for offsets in [index.decorations(struct, member).get(_OFFSET, [])]
    ]
