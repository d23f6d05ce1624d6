"""The explorer's tabs on lint, cost and uniformity.

Each lists what it finds in one module, and beside that says what holds for the chosen instruction.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.analysis.behavior_tables import costs_frame
from spvnb.analysis.lint.findings import RULES
from spvnb.analysis.lint.table import findings_frame
from spvnb.analysis.values.costs import costs, whole_numbers
from spvnb.analysis.values.levels import LEVELS, UNIFORM
from spvnb.analysis.values.weights import COUNTS
from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.texts import table_of
from spvnb.ir.source import source_files
from spvnb.ir.source_map import inferred_locations
from spvnb.support.arrays import Rows
from spvnb.text.disassembler.tokens import Token
from spvnb.views.core.html import cut, plural, render
from spvnb.views.core.levels import control_name, shown_levels
from spvnb.views.pages.code_lines import code_lines
from spvnb.views.pages.divergence import causes_of, verdict_of
from spvnb.views.pages.findings import LONGEST_MESSAGE
from spvnb.views.pages.source_excerpts import Place, place_of

MOST_ROWS = 150
_MOST_CAUSES, _MOST_ENTRY_POINTS = 40, 8


class Quoted(NamedTuple):
    """An instruction that a click chooses."""

    position: int
    tokens: list[Token]


def _quoted(batch: Batch, positions: Rows | list[int]) -> list[Quoted]:
    lines = code_lines(batch, np.asarray(positions, np.intp))
    return [Quoted(line.position, line.tokens[1:]) for line in lines]


def _window(is_marked: NDArray[np.bool_]) -> slice:
    """The page of a list that has its first marked row. Pages keep a list still under clicks."""
    start = int(is_marked.argmax()) // MOST_ROWS * MOST_ROWS if is_marked.any() else 0
    return slice(start, start + MOST_ROWS)


def _cut_note(window: slice, total: int) -> str:
    shown = f"{window.start + 1:,} to {min(window.stop, total):,} of {total:,}"
    return f"Showing {shown}. The list follows the chosen instruction." * (total > MOST_ROWS)


def _render(tab: str, batch: Batch, position: int | None, **context: object) -> str:
    place = None if position is None else place_of(batch, position)
    sheets = "levels", "inspector"
    return render(f"inspector_{tab}", *sheets, position=position, place=place, **context)


@per_batch
def _findings(batch: Batch) -> list[dict[Any, Any]]:
    """The most severe first. A `cause` of -1 is none."""
    frame = findings_frame(batch).sort_values("severity", ascending=False, kind="stable")
    return frame.assign(cause=frame["cause"].astype("Int64").fillna(-1)).to_dict("records")


def lint_html(batch: Batch, position: int | None) -> str:
    findings = _findings(batch)
    is_marked = np.array([position in (each["position"], each["cause"]) for each in findings], bool)
    window = _window(is_marked)
    codes = _quoted(batch, [each["position"] for each in findings[window]])
    own = [
        finding
        | {
            "message": cut(finding["message"], LONGEST_MESSAGE),
            "quotes": [
                (role, *_quoted(batch, [at]), place_of(batch, at))
                for role, at in (("Found at", finding["position"]), ("Cause", finding["cause"]))
                if at >= 0
            ],
        }
        for finding in (findings[at] for at in np.flatnonzero(is_marked)[:_MOST_CAUSES])
    ]
    return _render(
        "lint",
        batch,
        position,
        facts=plural(len(findings), "finding") if findings else "no findings",
        rows=list(zip(findings[window], codes, is_marked[window].tolist(), strict=True)),
        note=_cut_note(window, len(findings)),
        own=own,
        rules=RULES,
    )


class _CostlyLines(NamedTuple):
    """An instruction that has no line of source counts as a line of its own."""

    figures: dict[str, NDArray[np.int64]]
    """By position."""
    ranks: NDArray[np.intp]
    """By position: its line's place in the rest, which go from the costliest down; or -1."""
    sums: NDArray[np.int64]
    costliest: NDArray[np.intp]
    """The position of the line's costliest instruction."""


@per_batch
def _costly_lines(batch: Batch) -> _CostlyLines:
    found, size = costs(batch), len(batch.opcodes)
    figures = whole_numbers(found.totals(found.rows.astype(np.intp), size))
    weighted, (files, lines, _) = figures["weighted_operations"], inferred_locations(batch)
    keys = np.where(lines > 0, files.astype(np.int64) << 32 | lines, -1 - np.arange(size))
    by_cost = np.argsort(-weighted, kind="stable")
    _, firsts, owners = np.unique(keys[by_cost], return_index=True, return_inverse=True)
    owner_at = owners[np.argsort(by_cost)]
    sums = whole_numbers(found.totals(owner_at[found.rows], len(firsts)))["weighted_operations"]
    order = np.lexsort((by_cost[firsts], -sums))
    ranks = np.where(sums[owner_at] > 0, np.argsort(order)[owner_at], -1)
    order = order[sums[order] > 0]
    return _CostlyLines(figures, ranks, sums[order], by_cost[firsts][order])


@per_batch
def _entry_costs(batch: Batch) -> list[dict[Any, Any]]:
    """Without the entry points that name no function."""
    return table_of(costs_frame(batch)).dropna(subset="operations").to_dict("records")


def cost_html(batch: Batch, position: int | None) -> str:
    figures, ranks, sums, costliest = _costly_lines(batch)
    weighted, (files, lines, _) = figures["weighted_operations"], inferred_locations(batch)
    rank = -1 if position is None else ranks[position]
    is_marked = np.arange(len(sums)) == rank
    window, entries = _window(is_marked), _entry_costs(batch)
    places = [
        Place(source_files(batch)[files[at]], int(lines[at])) if lines[at] else None
        for at in costliest[window]
    ]
    columns = _quoted(batch, costliest[window]), places, sums[window], is_marked[window]
    beside = np.flatnonzero((ranks == rank) & (weighted > 0))[:MOST_ROWS]
    return _render(
        "cost",
        batch,
        position,
        entries=entries[:_MOST_ENTRY_POINTS],
        more_entries=max(len(entries) - _MOST_ENTRY_POINTS, 0),
        noun="lines" if any(places) else "instructions",
        rows=list(zip(*columns, strict=True)),
        most=int(sums.max(initial=1)),
        total=max(float(sums.sum(dtype=float)), 1),
        note=_cut_note(window, len(sums)),
        own=None if position is None else {name: int(of[position]) for name, of in figures.items()},
        kinds=COUNTS,
        beside=list(zip(_quoted(batch, beside), weighted[beside].tolist(), strict=True)),
    )


def uniformity_html(batch: Batch, position: int | None) -> str:
    found, lists = shown_levels(batch), []
    for title, levels in (("Branches", found.branch), ("Values", found.value)):
        varying = np.flatnonzero(levels > UNIFORM)
        window = _window(varying >= (position or 0))
        rows = [(each, LEVELS[levels[each.position]]) for each in _quoted(batch, varying[window])]
        tally = f"{len(varying):,} of {int((levels >= 0).sum()):,} vary"
        lists.append((title, tally, rows, _cut_note(window, len(varying))))
    own = [] if position is None else [_why(batch, position, of) for of in ("value", "control")]
    return _render("uniformity", batch, position, lists=lists, own=list(filter(None, own)))


def _why(batch: Batch, position: int, of: str) -> dict[str, Any] | None:
    """None if the instruction has no value, or no control. A long chain keeps its origin."""
    causes = causes_of(batch, position, of)
    if (level := causes.levels[of]) < 0:
        return None
    skipped = max(len(causes.steps) - _MOST_CAUSES, 0)
    steps = causes.steps[: _MOST_CAUSES - 1] + causes.steps[_MOST_CAUSES - 1 + skipped :]
    codes = _quoted(batch, [step.row for step in steps])
    return {
        "title": of.capitalize(),
        "level": LEVELS[level],
        "label": control_name(level) if of == "control" else LEVELS[level],
        "verdict": verdict_of(batch, causes),
        "steps": [
            (code, LEVELS[step.level], step.reason) for code, step in zip(codes, steps, strict=True)
        ],
        "skipped": skipped,
    }
