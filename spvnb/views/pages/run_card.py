"""The summary of a run, as HTML and as text."""

from typing import Any, NamedTuple

import pandas as pd

from spvnb.views.core.html import cut, format_share, plural, printable, render
from spvnb.views.core.short_values import short_value

MOST_OUTPUTS = 8
_MOST_ROWS, _LONGEST_VALUE = 5, 100


class RunSummary(NamedTuple):
    name: str
    entry_point: str
    stage: str
    invocations: int
    steps: int
    active_share: float
    discarded: int
    outputs: dict[str, Any]
    """The first few, as the first invocation sees them; or why one cannot be had."""
    num_outputs: int
    problems: pd.DataFrame
    printed: pd.DataFrame

    @property
    def owner(self) -> str:
        """Of the outputs that are shown. A dispatch has only those that all invocations share."""
        return "of invocation 0" * (self.invocations > 1 and self.stage in ("Vertex", "Fragment"))


def run_html(run: RunSummary) -> str:
    return render("run", run=run, outputs=_outputs(run), rows=_MOST_ROWS)


def run_text(run: RunSummary) -> str:
    figures = [plural(run.invocations, "invocation"), plural(run.steps, "step")]
    figures += [f"{format_share(run.active_share)} active"] * (run.invocations > 1)
    figures += [f"{run.discarded:,} discarded"] * bool(run.discarded)
    title = f"{cut(run.name)!r}, {run.stage} {cut(run.entry_point)!r}"
    problems = [
        f"{kind} at position {position}: {message}"
        for kind, position, message in run.problems[["kind", "position", "message"]].to_numpy()
    ]
    printed = [
        f"[{who}] {text}"
        for who, text in run.printed[["invocation", "text"]].head(_MOST_ROWS).to_numpy()
    ]
    sections = [
        (
            f"outputs {run.owner}".strip(),
            [" = ".join(each) for each in _outputs(run)],
            run.num_outputs,
        ),
        ("problems", problems[:_MOST_ROWS], len(problems)),
        ("printed", printed, len(run.printed)),
    ]
    lines = [f"<spvnb.Run of {title}: {', '.join(figures)}>"]
    for heading, shown, total in sections:
        if total:
            lines += [f"{heading}:", *(f"  {printable(cut(line.rstrip(), 160))}" for line in shown)]
            lines += [f"  and {total - len(shown):,} more"] * (total > len(shown))
    return "\n".join(lines)


def _outputs(run: RunSummary) -> list[tuple[str, str]]:
    return [
        (cut(key, 40), short_value(value, _LONGEST_VALUE)) for key, value in run.outputs.items()
    ]
