"""What stands beside each line of the listing pane: findings, cost, uniformity or a run's counts.

The builders that take only a batch give the same margin each time, so a pane keeps its pages.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from spvnb.analysis.lint.table import findings_frame
from spvnb.analysis.values.costs import costs, whole_numbers
from spvnb.analysis.values.levels import LEVELS
from spvnb.binary.batch import Batch, per_batch
from spvnb.support.arrays import Rows
from spvnb.views.core.html import format_share, plural
from spvnb.views.core.levels import LevelNote, level_notes, shown_levels
from spvnb.views.pages.findings import sample_of


class Remark(NamedTuple):
    """A finding of lint, or with the severity "cause", a pointer to the finding that it causes."""

    severity: str
    rule: str
    message: str


class Figure(NamedTuple):
    text: str
    share: float
    """Of the module's largest figure."""
    tip: str
    remark: str = ""


@dataclass(frozen=True, eq=False)
class Margin:
    kind: Literal["remarks", "figures", "levels"]
    notes: Callable[[Rows], Mapping[int, list[Remark] | Figure | LevelNote]]
    """By position, for a run of consecutive positions. It may hold others too."""
    legend: str = ""
    levels: tuple[str, ...] = ()
    """The levels of uniformity that occur."""
    width: int = 0
    """Of the longest figure, in characters."""


@per_batch
def lint_margin(batch: Batch) -> Margin:
    """Each finding beside its instruction, the most severe first, and beside its cause."""
    findings = findings_frame(batch)
    ordered = sample_of(findings, len(findings))
    remarks: dict[int, list[Remark]] = defaultdict(list)
    for position, *remark in ordered[["position", *Remark._fields]].to_numpy():
        remarks[position].append(Remark(*remark))
    for position, cause, rule in ordered[["position", "cause", "rule"]].dropna().to_numpy():
        if cause != position:
            remarks[cause].append(Remark("cause", rule, f"the cause of position {position}"))
    legend = "Hover over a mark for its whole message." if remarks else "No findings."
    return Margin("remarks", lambda _: remarks, legend)


@per_batch
def cost_margin(batch: Batch) -> Margin:
    """Each instruction's part of `weighted_operations`, summed over the calls that run it."""
    found = costs(batch)
    rows, groups = np.unique(found.rows, return_inverse=True)
    totals = whole_numbers(found.totals(groups, len(rows)))
    table = pd.DataFrame(totals, index=rows).query("weighted_operations > 0")
    most, total = max(table["weighted_operations"], default=0), table["weighted_operations"].sum()

    def figures(positions: Rows) -> dict[int, Figure]:
        shown = table.loc[positions[0] : positions[-1], ["weighted_operations", "operations"]]
        return {
            position: Figure(
                f"{weighted:,}",
                weighted / most,
                f"{plural(plain, 'operation')}, {weighted:,} with loops: "
                f"{format_share(weighted / total)} of the module",
            )
            for position, weighted, plain in shown.itertuples()
        }

    legend = "Estimated operations, times the known trip counts of the loops around them."
    return Margin("figures", figures, legend, width=len(f"{most:,}"))


@per_batch
def uniformity_margin(batch: Batch) -> Margin:
    """As in `module.disassemble(uniformity=True)`."""
    value, control, _ = shown_levels(batch)

    def levels(positions: Rows) -> dict[int, LevelNote]:
        # With the line before, control is named where it changes, and not where a page begins.
        return level_notes(batch, np.arange(max(positions[0] - 1, 0), positions[-1] + 1))

    occurring = tuple(LEVELS[level] for level in np.union1d(value, control) if level >= 0)
    return Margin("levels", levels, levels=occurring)


def run_margin(executed: pd.DataFrame) -> Margin:
    """How often each instruction ran, from `run.instructions` or `Executed.table()`.

    Keep the result for as long as the run: a pane fetches its pages anew for another margin.
    """
    table = executed.set_index("position")[["count", "active_share"]]
    table = table.assign(opens_block=(~executed["block"].duplicated()).to_numpy())
    most = max(table["count"], default=0)

    def figure(count: int, active: float, opens_block: bool) -> Figure:
        if not count:
            return Figure("0", 0, "Never ran")
        share = f"{format_share(active)} active"
        tip = f"Ran {plural(count, 'time')}, with {share}"
        return Figure(f"{count:,}", count / most, tip, share if opens_block and active < 1 else "")

    def figures(positions: Rows) -> dict[int, Figure]:
        shown = table.loc[positions[0] : positions[-1]]
        return {position: figure(*row) for position, *row in shown.itertuples()}

    legend = "How often each instruction ran, over all invocations."
    return Margin("figures", figures, legend, width=len(f"{most:,}"))
