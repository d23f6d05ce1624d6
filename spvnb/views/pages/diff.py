"""A diff side by side in HTML, and as unified text. Both fold what is equal and can be bounded."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from spvnb.diff.diff_tables import function_labels
from spvnb.diff.difference import CHANGED, SAME, VERDICTS, Differences
from spvnb.diff.marked_tokens import Token, header_tokens, node_tokens, text_of
from spvnb.diff.union_graph import NONE
from spvnb.views.core.html import cut, plural, printable, render

_KEPT_TOKENS, _KEPT_CHARACTERS = 8, 40
"""What stays at each end of a long stretch of equal operands, or of equal text in a string."""
_MAX_TOKENS, _MAX_CHARACTERS = 64, 400
_SIGNS = {"changed": "~", "added": "+", "removed": "−", "moved": "↕", "same": ""}


class Line(NamedTuple):
    verdict: str
    positions: tuple[int | None, int | None]
    sides: tuple[list[Token], list[Token]]


class Hunk(NamedTuple):
    folded: int
    """The number of equal instructions between the last hunk and this one."""
    function: str | None
    lines: list[Line]


class Excerpt(NamedTuple):
    hunks: list[Hunk]
    folded: int
    """The number of equal instructions after the last hunk."""
    unseen: int
    """The number of lines with a change that did not fit."""


def excerpt(differences: Differences, context: int, limit: int | None, raw_ids: bool) -> Excerpt:
    """Each change with `context` lines around it, up to `limit` lines in all."""
    graph, lines = differences.graph, differences.lines
    differs, total = lines.verdicts != SAME, len(lines.verdicts)
    tally, places, reach = np.append(0, np.cumsum(differs)), np.arange(total), min(context, total)
    near = tally[np.minimum(places + reach + 1, total)] > tally[np.maximum(places - reach, 0)]
    if context:  # a fold takes a line, so it would be silly to fold just one
        near[1:-1] |= near[:-2] & near[2:]
    shown = np.flatnonzero(near)[: limit and limit - differences.headers_differ]
    nodes = np.maximum(lines.before, lines.after)[shown]
    tokens = node_tokens(differences, nodes, raw_ids)

    hunks, end = [], 0
    if differences.headers_differ:
        old, new = header_tokens(differences)
        hunks.append(Hunk(0, None, [Line(VERDICTS[CHANGED], (None, None), (old, new))]))
    functions = function_labels(differences, nodes)
    for index, place in enumerate(shown.tolist()):
        if place > end or not index:
            first_change = index + int(np.argmax(differs[shown[index : index + reach + 1]]))
            hunks.append(Hunk(place - end, functions[first_change], []))
        pair, end = (int(lines.before[place]), int(lines.after[place])), place + 1
        at, other = (None if node == NONE else int(graph.positions[node]) for node in pair)
        sides = _abridged(tokens.get(pair[0], []), tokens.get(pair[1], []))
        hunks[-1].lines.append(Line(VERDICTS[lines.verdicts[place]], (at, other), sides))
    unseen = int(differs[end:].sum())
    return Excerpt(hunks, 0 if unseen else total - end, unseen)


def _abridged(old: list[Token], new: list[Token]) -> tuple[list[Token], list[Token]]:
    """Without the middle of long equal stretches, so that what differs can be found."""
    strings = [[at for at, token in enumerate(side) if token.marked] for side in (old, new)]
    old, new = list(old), list(new)
    for at, other in zip(*strings, strict=False):
        texts = [old[at].text, new[other].text]
        head = _common_length(texts)
        tail = _common_length([text[head:][::-1] for text in texts])
        head, tail = (n - _KEPT_CHARACTERS if n > 2 * _KEPT_CHARACTERS else 0 for n in (head, tail))
        for side, place in ((old, at), (new, other)):
            text = side[place].text
            text = '"…' * bool(head) + text[head : len(text) - tail] + '…"' * bool(tail)
            side[place] = side[place]._replace(text=text)
    return _without_long_runs(old), _without_long_runs(new)


def _common_length(texts: list[str]) -> int:
    differing = (at for at, (one, other) in enumerate(zip(*texts, strict=False)) if one != other)
    return next(differing, min(map(len, texts)))


def _without_long_runs(tokens: list[Token]) -> list[Token]:
    if len(tokens) <= 3 * _KEPT_TOKENS or not any(token.marked for token in tokens):
        return tokens
    kept = []
    for marked, group in groupby(tokens, key=lambda token: token.marked):
        run = list(group)
        if not marked and len(run) > 3 * _KEPT_TOKENS:
            note = Token(f"… {len(run) - 2 * _KEPT_TOKENS:,} equal …", "comment")
            run[_KEPT_TOKENS:-_KEPT_TOKENS] = [note]
        kept += run
    return kept


def _bounded(tokens: list[Token]) -> list[Token]:
    """On one line, and no longer than a few rows of a cell."""
    kept, room = [], _MAX_CHARACTERS
    for token in tokens[:_MAX_TOKENS]:
        if room <= 0:
            break
        kept.append(token._replace(text=printable(cut(token.text, max(room, _KEPT_CHARACTERS)))))
        room -= len(token.text) + 1
    if len(kept) < len(tokens):
        kept.append(Token(f"… {len(tokens) - len(kept):,} more", "comment"))
    return kept


def summary(counts: dict[str, int]) -> str:
    """Such as "2 changed, 1 added, 310 same"."""
    parts = [f"{counts[name]:,} {name}" for name in VERDICTS[1:] if counts[name]]
    return ", ".join([*parts, f"{counts['same']:,} same"]) if parts else "no differences"


def diff_html(
    differences: Differences,
    shown: Excerpt,
    interface: pd.DataFrame | str,
    debug: bool,
    advice: str,
) -> str:
    """`interface` is its table of changes, or why there is none. `advice` follows a cut diff."""
    if isinstance(interface, pd.DataFrame):
        several = interface.entry_point.nunique() > 1 or interface.stage.nunique() > 1
        interface = interface if several else interface.drop(columns=["entry_point", "stage"])
    counts = differences.counts()
    return render(
        "diff",
        names=[batch.names[0] for batch in differences.graph.batches],
        figures={name: f"{counts[name]:,}" for name in (*VERDICTS[1:], "same") if counts[name]},
        same=counts["same"],
        differs=any(counts[name] for name in VERDICTS[1:]),
        shown=shown,
        interface=interface,
        debug=debug,
        advice=advice,
        signs=_SIGNS,
        bounded=_bounded,
    )


def unified_lines(differences: Differences, shown: Excerpt, *, whole: bool) -> Iterator[str]:
    """As `diff -u` prints; what moved leaves at `<` and arrives at `>`. `whole` cuts no change."""
    before, after = (printable(batch.names[0]) for batch in differences.graph.batches)
    yield from (f"--- {before}", f"+++ {after}")
    for hunk in shown.hunks:
        starts = [
            next((f"{sign}{at}" for at in places if at is not None), "")
            for sign, *places in zip("-+", *(line.positions for line in hunk.lines), strict=True)
        ]
        place = " ".join(filter(None, starts)) or "header"
        yield f"@@ {place} @@ {printable(hunk.function or '')}".rstrip()
        waiting: list[str] = []
        for verdict, _, sides in hunk.lines:
            uncut = whole and verdict != "same"
            old, new = (printable(text_of(side if uncut else _bounded(side))) for side in sides)
            if verdict == "same":
                yield from (*waiting, f" {old}")
                waiting.clear()
                continue
            leaves, arrives = "<>" if verdict == "moved" else "-+"
            yield from [leaves + old] * bool(old)
            waiting += [arrives + new] * bool(new)
        yield from waiting
    if shown.unseen:
        yield f"... and {plural(shown.unseen, 'more line')} with changes; print() shows all"


def interface_lines(interface: pd.DataFrame) -> Iterator[str]:
    for row in interface.astype(object).where(interface.notna(), None).to_dict("records"):
        what = row["before"] or row["after"]
        if row["property"]:
            what = f"{row['property']} {row['before'] or 'none'} -> {row['after'] or 'none'}"
        where = f" of {row['stage']} {row['entry_point']}" if row["stage"] else ""
        line = f"{row['change']} {row['kind']} {row['name']}{where}"
        yield printable(f"{line}: {what}" if what else line)
