"""Why an instruction varies: the chain of its causes, as a table, as text and as HTML."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from spvnb.analysis.values.causes import Step, chain
from spvnb.analysis.values.levels import (
    CONSTANT,
    DIVERGENT,
    LEVELS,
    QUAD,
    SUBGROUP,
    UNIFORM,
    WORKGROUP,
)
from spvnb.analysis.values.uniformity import uniformity
from spvnb.binary.batch import Batch
from spvnb.binary.texts import Ordered, Texts, instruction_keys, table_of
from spvnb.grammar import Op
from spvnb.ir.source import batch_locations
from spvnb.support.pandas_compat import STR
from spvnb.views.core.html import cut, printable, render
from spvnb.views.graphs.code import plain_lines
from spvnb.views.pages.code_lines import CodeLine, code_lines
from spvnb.views.pages.source_excerpts import place_of

_MOST_STEPS = 40
_VERDICTS = {
    CONSTANT: "does not vary: it is constant",
    UNIFORM: "does not vary: it is uniform over the whole draw or dispatch",
    WORKGROUP: "is the same within a workgroup, but may differ between workgroups",
    SUBGROUP: "is the same within a subgroup, but may differ between subgroups",
    QUAD: "is the same within a quad, but may differ between quads",
    DIVERGENT: "is divergent: it may differ from one invocation to the next",
}


class Causes(NamedTuple):
    position: int
    of: str
    """Either "value" or "control"."""
    levels: dict[str, int]
    """Of both; -1 for one that the instruction does not have."""
    steps: list[Step]


class _Row(NamedTuple):
    code: CodeLine
    heading: tuple[str, str] | None
    """The place and text of its source line, unless the step before has the same."""
    level: str
    reason: str
    skipped: int
    """How many steps are left out before it."""


def causes_of(batch: Batch, position: int, of: str | None) -> Causes:
    """A branch has no result, so its condition stands for its value."""
    found = uniformity(batch)
    value = int(max(found.value[position], found.condition[position]))
    levels = {"value": value, "control": int(found.control[position])}
    of = of or max(levels, key=levels.__getitem__)
    return Causes(position, of, levels, chain(batch, position, control=of == "control"))


def causes_frame(batch: Batch, causes: Causes) -> pd.DataFrame:
    rows = np.array([step.row for step in causes.steps], np.intp)
    frame = table_of(
        {
            **instruction_keys(batch, rows),
            "opcode": Texts.opcodes(batch, batch.opcodes[rows]),
            "level": Ordered(np.array([step.level for step in causes.steps], np.int8), LEVELS),
            **batch_locations(batch).columns(rows),
        }
    )
    frame.insert(3, "instruction", pd.array(plain_lines(batch, rows.tolist()), dtype=STR))
    frame.insert(5, "reason", pd.array([step.reason for step in causes.steps], dtype=STR))
    return frame


def causes_text(batch: Batch, causes: Causes) -> str:
    lines = [verdict_of(batch, causes)]
    for code, heading, level, reason, skipped in _rows(batch, causes):
        if skipped:
            lines.append(f"  ... {skipped:,} more steps; .table has them all")
        if heading:
            lines.append("  ".join(heading).rstrip())
        lines.append(
            f"{code.position:6}  {level:9}  {code.text.strip()}" + f"  ; {reason}" * bool(reason)
        )
    return "\n".join(map(printable, filter(None, [*lines, _other_side(causes)])))


def causes_html(batch: Batch, causes: Causes) -> str:
    return render(
        "divergence",
        "levels",
        name=cut(batch.names[0]),
        subtitle=f"position {causes.position}",
        verdict=verdict_of(batch, causes),
        rows=_rows(batch, causes),
        varies=bool(causes.steps),
        note=_other_side(causes),
    )


def verdict_of(batch: Batch, causes: Causes) -> str:
    level, position = causes.levels[causes.of], causes.position
    if max(causes.levels.values()) < 0:
        return f"Position {position} does not vary: it has no value, and is in no block."
    if level < 0:
        lack = "has no value" if causes.of == "value" else "is in no block"
        return f"Position {position} {lack}."
    if causes.levels["control"] == CONSTANT and not causes.steps:
        return f"Position {position} does not vary: it never runs."
    if causes.of == "value" and batch.opcodes[position] == Op.Variable:
        return (
            f"The address of the variable at position {position} {_VERDICTS[level]}. "
            "What it holds may vary: ask about an OpLoad of it, or about a value that is stored."
        )
    noun = "condition" if uniformity(batch).condition[position] >= 0 else "value"
    subject = f"The {noun} at" if causes.of == "value" else "Control at"
    return f"{subject} position {position} {_VERDICTS[level]}."


def _other_side(causes: Causes) -> str:
    other = "control" if causes.of == "value" else "value"
    if (level := causes.levels[other]) > UNIFORM:
        verb = "varies too" if causes.steps else "varies"
        return f'Its {other} {verb} ({LEVELS[level]}): of="{other}" shows why.'
    return f"Its {other} does not vary." if level >= 0 else ""


def _rows(batch: Batch, causes: Causes) -> list[_Row]:
    """A long chain keeps its two ends. With no chain, the one row is the instruction itself."""
    steps, half = (
        causes.steps or [Step(causes.position, causes.levels[causes.of], "")],
        _MOST_STEPS // 2,
    )
    skipped = max(len(steps) - _MOST_STEPS, 0)
    steps = steps[:half] + steps[half + skipped :]
    rows, previous = [], None
    for number, step in enumerate(steps):
        place, gap = place_of(batch, step.row), skipped * (number == half)
        level = LEVELS[step.level] if step.level >= 0 else ""
        code = code_lines(batch, [step.row])[0]
        heading = (place.label, place.text) if place else ("no source line", "")
        is_new = place != previous or bool(gap and place)
        rows.append(_Row(code, heading if is_new else None, level, step.reason, gap))
        previous = place
    return rows
