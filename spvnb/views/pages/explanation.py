"""A term of the grammar, and one instruction taken apart, as HTML and as text."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from markupsafe import Markup

from spvnb.binary.batch import Batch
from spvnb.grammar import Grammar, links, terms, vulkan
from spvnb.grammar.terms import Term
from spvnb.ir import logical_layout
from spvnb.ir.debug import is_debug
from spvnb.ir.source_map import source_line_at
from spvnb.text.disassembler.anatomy import Part, hexadecimal
from spvnb.views.core.html import cut, plural, printable, render
from spvnb.views.core.text_tables import aligned
from spvnb.views.pages.code_lines import CodeLine, code_lines
from spvnb.views.pages.listing import short

Use = tuple[Batch, int]
Shown = tuple[Grammar, Term, pd.DataFrame, Use | None]
"""A term with its table of operands, and a module and position that use it."""

_CONTEXT, _OPEN_MEANINGS, _MOST_MEMBERS = 2, 3, 16
_MOST_PARTS, _MOST_WORDS, _TEXT_COLUMNS = 64, 4, 96
_EXPLAINED = ("enumerant", "opcode")
"""Tokens whose meaning is a sentence of ours; the others may quote the module."""
_MEMBER_LABELS = {"Capability": "Enables", terms.EXTENSION: "Adds"}


class Quote(NamedTuple):
    name: str
    position: int
    lines: list[CodeLine]
    source: tuple[int, str] | None


def explanation_html(meanings: Sequence[Shown]) -> str:
    cards = [
        {
            "name": term.spec.name,
            "subtitle": _subtitle(grammar, term),
            "summary": _prose(terms.sentence(term.kind, term.spec.name)),
            "facts": _facts(grammar, term),
            "operands": list(operands.itertuples(index=False)),
            "url": terms.url_of(grammar, term),
            "quote": use and _quote(*use),
        }
        for grammar, term, operands, use in meanings
    ]
    return render("explanation", cards=cards, open_cards=_OPEN_MEANINGS, links=links)


def explanation_text(grammar: Grammar, term: Term, operands: pd.DataFrame, use: Use | None) -> str:
    lines = [f"{term.spec.name} ({_subtitle(grammar, term)})"]
    lines += textwrap.wrap(terms.sentence(term.kind, term.spec.name) or "", _TEXT_COLUMNS)
    for label, values in _facts(grammar, term).items():
        fact = f"{label}: {', '.join(values)}"
        lines += textwrap.wrap(fact, _TEXT_COLUMNS, subsequent_indent="  ")
    if len(operands):
        lines += ["Operands:", textwrap.indent(aligned(operands).rstrip(), "  ")]
    if use:
        batch, position = use
        (line,) = code_lines(batch, [position])
        lines += [f"In {batch.names[0]}, position {position}:", f"  {line.text}"]
    return "\n".join([*lines, terms.url_of(grammar, term)])


def instruction_html(batch: Batch, position: int, parts: list[Part], url: str | None) -> str:
    opname = batch.grammar.opcode_name(int(batch.opcodes[position]))
    return render(
        "explanation",
        cards=None,
        opname=opname,
        place=_place(batch, position),
        summary=_prose(terms.sentence(terms.OPCODE, opname)),
        quote=_quote(batch, position, context=0),
        rows=[
            (part, _words(part), short(part.text), _prose(part.meaning, part.token in _EXPLAINED))
            for part in [_first_word(batch, position), *parts[:_MOST_PARTS]]
        ],
        left_out=max(len(parts) - _MOST_PARTS, 0),
        url=url,
    )


def instruction_text(batch: Batch, position: int, parts: list[Part]) -> str:
    opname = batch.grammar.opcode_name(int(batch.opcodes[position]))
    lines = [code_lines(batch, [position])[0].text, printable(_place(batch, position))]
    lines += textwrap.wrap(terms.sentence(terms.OPCODE, opname) or "", _TEXT_COLUMNS)
    rows = [
        (part.name, part.kind, _words(part), short(part.text, 40), part.meaning or "")
        for part in [_first_word(batch, position), *parts[:_MOST_PARTS]]
    ]
    table = pd.DataFrame(rows, columns=["operand", "kind", "hex", "text", "meaning"])
    lines.append(aligned(table).rstrip())
    if len(parts) > _MOST_PARTS:
        lines.append(f"... and {len(parts) - _MOST_PARTS:,} more: see .operands")
    return "\n".join(lines)


def _subtitle(grammar: Grammar, term: Term) -> str:
    kind, spec = term
    if terms.is_extended(grammar, term):
        return f"extended instruction {spec.value} of {kind.rstrip('.')}"
    if kind in terms.VULKAN_KINDS:
        return f"Vulkan {terms.VULKAN_KINDS[kind]}"
    noun = "built-in" if kind == "BuiltIn" else _spaced(kind)
    if kind == terms.OPCODE:
        return f"opcode {spec.value} · {spec.opclass.replace('_', ' ')}"
    if spec.value < 0:
        return noun
    is_bit = grammar.kinds[kind].category == "BitEnum"
    return f"{noun} {spec.value:#x}" if is_bit else f"{noun} {spec.value}"


def _spaced(name: str) -> str:
    return " ".join(word if word.isupper() else word.lower() for word in links.words_of(name))


def _facts(grammar: Grammar, term: Term) -> dict[str, list[str]]:
    kind, spec = term
    if kind in terms.VULKAN_KINDS:
        return _vulkan_facts(term)
    facts: dict[str, list[str]] = {}
    extensions = list(terms.extensions_of(grammar, term))
    if spec.value >= 0 and not terms.is_extended(grammar, term):
        until = f"to {spec.last_version}" if spec.last_version else "and later"
        facts["Version"] = [f"SPIR-V {spec.version} {until}" if spec.version else "not in the core"]
    needs = "Needs capability" if len(spec.capabilities) == 1 else "Needs one of"
    facts["Also declares" if kind == "Capability" else needs] = list(spec.capabilities)
    if spec.version not in (None, "1.0"):
        facts[f"Before {spec.version}, extension"] = extensions
    else:
        facts["Extension" if len(extensions) == 1 else "Extensions"] = extensions
    if terms.requirement_of(term):
        ways = vulkan.alternatives(way.parts() for _, way in terms.vulkan_ways(term))
        facts["In Vulkan, one of" if len(ways) > 1 else "In Vulkan"] = ways or ["not allowed"]
    facts["Also called"] = list(spec.aliases)
    members = [member.spec.name for member in terms.members(grammar, term)]
    if len(members) > _MOST_MEMBERS:
        members[_MOST_MEMBERS:] = [f"and {len(members) - _MOST_MEMBERS:,} more in .members"]
    facts[_MEMBER_LABELS.get(kind, "Holds")] = members
    return {label: values for label, values in facts.items() if values}


def _vulkan_facts(term: Term) -> dict[str, list[str]]:
    name, ways = term.spec.name, terms.vulkan_ways(term)
    is_extension = term.kind == "VulkanExtension"
    enabled = [
        (str(each), *(part for part in way.parts() if part != name))
        if is_extension
        else (str(each), *filter(None, [way.bit]))
        for each, way in ways
    ]
    providers = [way.extension or vulkan.core_name(str(way.core_version)) for _, way in ways]
    facts = {
        "Enables": vulkan.alternatives(enabled),
        "Comes with": [provider for provider in providers if provider != name],
        "Member of": vulkan.structs_with(name),
    }
    return {label: list(dict.fromkeys(values)) for label, values in facts.items() if values}


def _prose(text: str | None, has_code: bool = True) -> Markup:
    """Escaped, with what stands between backticks as code."""
    pieces = printable(text or "").split("`") if has_code else [printable(text or "")]
    forms = Markup("{}"), Markup("<code>{}</code>")
    return Markup().join(forms[index % 2].format(piece) for index, piece in enumerate(pieces))


def _quote(batch: Batch, position: int, context: int = _CONTEXT) -> Quote:
    """The instruction among its neighbours of the same function and section."""
    sections, functions = logical_layout.section_numbers(batch), batch.scopes.function
    is_near = (sections == sections[position]) & (functions == functions[position])
    debug = is_debug(batch)
    near = np.flatnonzero(is_near & (debug[position] | ~debug))
    place = int(np.searchsorted(near, position))
    lines = code_lines(batch, near[max(place - context, 0) : place + context + 1])
    return Quote(batch.names[0], position, lines, source_line_at(batch, position))


def _place(batch: Batch, position: int) -> str:
    section = logical_layout.NAMES[logical_layout.section_numbers(batch)[position]]
    where = f"position {position} · word {batch.offsets[position]}"
    return f"{cut(batch.names[0])} · {where} · {section}"


def _first_word(batch: Batch, position: int) -> Part:
    word = int(batch.words[batch.offsets[position]])
    count, opcode = divmod(word, 1 << 16)
    meaning = f"high half: {plural(count, 'word')} in all; low half: opcode {opcode}"
    name = batch.grammar.opcode_name(opcode)
    return Part("Word count, opcode", "", [word], name, "opcode", meaning, 0, None)


def _words(part: Part) -> str:
    more = len(part.words) - _MOST_WORDS
    return hexadecimal(part.words[:_MOST_WORDS]) + (f" ⋯ {more:,} more" if more > 0 else "")
