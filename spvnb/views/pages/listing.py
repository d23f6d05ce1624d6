"""The listing as HTML: coloured, folded by section, with links from ids to their definitions.

Its size is bounded whatever the module's. Anchors depend only on what is shown. The handlers in
the template look only inside their own listing, so the same one can be on a page twice.
"""

import zlib
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.analysis.control import cfg
from spvnb.analysis.control.function_lookup import find_function, function_names
from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.ir import logical_layout
from spvnb.ir.tables import version_name
from spvnb.text.disassembler import sections as parts
from spvnb.text.disassembler.lines import Options
from spvnb.text.disassembler.nesting import nested_indents
from spvnb.text.disassembler.notes import inlined_constants, source_notes
from spvnb.text.disassembler.selection import Selection
from spvnb.text.disassembler.spelling import spell
from spvnb.text.disassembler.tokens import displayable, token_kinds
from spvnb.views.core.html import cut, plural, printable, render
from spvnb.views.pages.operand_tips import operand_tips

MOST_OPERANDS = 64
LONGEST_TOKEN = 72
LINES_PER_SECTION = 12
"""When a listing is cut, it has no more functions than can each get about this many lines."""
LONG = 100
"""With more lines than this a listing scrolls, and starts with names and decorations folded."""
_WIDEST_RESULT, _DEEPEST_INDENT = 26, 60


class Operand(NamedTuple):
    text: str
    kind: str
    tip: str
    id: int
    """0 for a literal."""
    definition: int
    """The position of the instruction that defines it; -1 if there is none."""


class Line(NamedTuple):
    position: int
    gutter: str
    result: Operand | None
    padding: str
    opcode: str
    operands: list[Operand]
    more_operands: int
    is_marked: bool
    opens_block: bool
    note: tuple[str, str] | None


class Section(NamedTuple):
    title: str
    is_function: bool
    size: int
    is_open: bool
    lines: list[tuple[int, Line]]
    """Each with how many instructions are left out before it."""
    left_out: int
    """How many are cut from its end."""


def listing_html(
    batch: Batch, selection: Selection, options: Options, limit: int | None, uniformity: bool
) -> str:
    shown = _within(batch, selection, limit)
    total = len(selection.positions)
    facts = [plural(len(batch.opcodes), "instruction")]
    if total < len(batch.opcodes):
        facts = [f"{total:,} of {facts[0]}"]
    if options.header and selection.is_whole:
        _, version, generator, bound = batch.words[:4].tolist()
        maker = batch.grammar.generator_name(generator)
        facts += [f"SPIR-V {version_name(version)}", maker, f"bound {bound:,}"]
    identity = zlib.crc32(repr(options).encode() + shown.positions.astype("<i8").tobytes())
    notes = {}
    if uniformity:
        from spvnb.views.core.levels import level_notes

        notes = level_notes(batch, shown.positions)
    return render(
        "listing",
        *["levels"] * uniformity,
        level_notes=notes,
        levels_shown={level for note in notes.values() for level in (note.value, note.control)},
        name=batch.names[0],
        facts=" · ".join(facts),
        prefix=f"s{zlib.crc32(batch.words.data, identity) & 0xFFFFF:05x}-",
        sections=_sections(batch, selection, shown, listing_lines(batch, shown, options)),
        anchors=set(shown.positions.tolist()),
        shown=len(shown.positions),
        total=total,
        is_long=len(shown.positions) > LONG,
        ways_to_a_part=_ways_to_a_part(batch, selection) if len(shown.positions) < total else "",
    )


def short(text: str, limit: int = LONGEST_TOKEN) -> str:
    """An operand on one line. A string that is cut keeps its closing quote."""
    text = printable(displayable(text[: limit + 1]))
    return cut(text, limit) + '"' * (len(text) > limit and text[0] == '"')


def opcode_column(result_lengths: Iterable[int]) -> int:
    """Where opcodes line up after results of these lengths. A very long one pushes its own on."""
    lengths = set(result_lengths)
    fitting = (length for length in lengths if length <= _WIDEST_RESULT)
    return max(fitting, default=_WIDEST_RESULT) + len(" = ") if lengths else 0


def section_title(batch: Batch, number: int, members: NDArray[np.intp] | None = None) -> str:
    """A function's name, or the parts of the logical layout that hold the members (or all)."""
    starts, kinds = parts.sections(batch)
    end = starts[number + 1] if number + 1 < len(starts) else len(batch.opcodes)
    if kinds[number] == parts.TRAILER:
        return "After the functions"
    if kinds[number] == parts.FUNCTION:
        name = function_names(batch)[number - kinds.index(parts.FUNCTION)].as_py()
        return name or f"%{batch.scopes.function[end - 1]}"
    inside = slice(starts[number], end) if members is None else members
    numbers = np.unique(logical_layout.section_numbers(batch)[inside])
    return ", ".join(logical_layout.NAMES[number] for number in numbers).capitalize()


def _ways_to_a_part(batch: Batch, selection: Selection) -> str:
    """Advice that works on this listing: a function goes by its name only if that is its alone."""
    ids, by_slice = cfg.functions(batch).ids, "listing[start:stop]"
    if not len(ids) or not selection.is_whole:
        return by_slice
    number, names = find_function(batch), function_names(batch).to_pylist()
    name = names[number] or ""
    if name.isidentifier() and len(name) <= LONGEST_TOKEN and names.count(name) == 1:
        return f"listing[{name!r}] or {by_slice}"
    return f"listing.function({ids[number]}) or {by_slice}"


def _within(batch: Batch, selection: Selection, limit: int | None) -> Selection:
    """What is marked and its surroundings, or else an equal share of the start of each section."""
    positions = selection.positions
    if limit is None or len(positions) <= limit:
        return selection
    if np.isin(selection.marked, positions).any():
        return selection.nearest_to(selection.marked, limit)
    owners = np.searchsorted(parts.sections(batch).starts, positions, side="right")
    _, firsts, ordinals = np.unique(owners, return_index=True, return_inverse=True)
    depths = np.arange(len(positions)) - firsts[ordinals]
    depths[ordinals > parts.FUNCTION + limit // LINES_PER_SECTION] = len(positions)
    return replace(selection, positions=positions[np.sort(depths.argsort(kind="stable")[:limit])])


def listing_lines(batch: Batch, shown: Selection, options: Options) -> list[Line]:
    positions = shown.positions
    spelling = spell(batch, positions, raw_ids=options.raw_ids)
    opcodes, results, starts, texts, numbers = spelling
    kinds, tips = token_kinds(batch, spelling), operand_tips(batch, spelling)
    ids = (batch.operand_words(numbers) * batch.machine.is_id[batch.roles[numbers]]).tolist()
    definitions = batch.definitions[numbers].tolist()
    values = inlined_constants(batch, spelling) if options.inline_constants else {}

    def operand(place: int) -> Operand:
        is_value = place in values
        text, kind = (values[place], "number") if is_value else (short(texts[place]), kinds[place])
        return Operand(text, kind, tips[place], ids[place], definitions[place])

    width = options.indent * opcode_column(len(texts[place]) for place in results if place >= 0)
    notes = source_notes(batch, positions) if options.source else {}
    marked, digits = set(shown.marked.tolist()), len(str(positions.max(initial=0)))
    lines = []
    for index, position in enumerate(positions.tolist()):
        result = operand(results[index]) if results[index] >= 0 else None
        places = [at for at in range(starts[index], starts[index + 1]) if at != results[index]]
        indent = min(int(nested_indents(batch)[position]), _DEEPEST_INDENT) if options.nested else 0
        offset = f" 0x{4 * int(batch.offsets[position]):08x}" if options.offsets else ""
        line = Line(
            position,
            f"{position:{digits}}{offset}",
            result,
            " " * (indent + width - (len(result.text) + 3 if result else 0)),
            opcodes[index],
            [operand(place) for place in places[:MOST_OPERANDS]],
            max(len(places) - MOST_OPERANDS, 0),
            position in marked,
            bool(batch.opcodes[position] == Op.Label),
            notes.get(position),
        )
        lines.append(line)
    return lines


def _sections(
    batch: Batch, selection: Selection, shown: Selection, lines: list[Line]
) -> list[Section]:
    starts, kinds = parts.sections(batch)
    bounds = np.append(starts, len(batch.opcodes))
    asked = selection.positions.searchsorted(bounds)
    given = shown.positions.searchsorted(bounds)
    skipped, is_long = shown.skipped(), selection.is_whole and len(lines) > LONG
    sections = []
    for number in np.flatnonzero(np.diff(given)).tolist():
        kind, (first, end) = kinds[number], given[number : number + 2].tolist()
        own = lines[first:end]
        members = selection.positions[asked[number] : asked[number + 1]]
        gaps = [int(np.searchsorted(members, own[0].position)), *skipped[first + 1 : end]]
        is_folded = is_long and kind in (parts.DEBUG, parts.ANNOTATIONS)
        section = Section(
            section_title(batch, number, members),
            kind == parts.FUNCTION,
            len(members),
            not is_folded or any(line.is_marked for line in own),
            list(zip(gaps, own, strict=True)),
            len(members) - int(np.searchsorted(members, own[-1].position)) - 1,
        )
        sections.append(section)
    return sections
