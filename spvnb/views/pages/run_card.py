"""The summary of a run, as HTML and as text."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from spvnb.views.core.html import cut, format_share, plural, printable, render

MOST_OUTPUTS = 8
_MOST_ROWS, _MOST_ITEMS, _LONGEST_VALUE = 5, 6, 70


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
    return [(cut(key, 40), _brief(value, _LONGEST_VALUE)) for key, value in run.outputs.items()]


def _brief(value: Any, width: int) -> str:
    """Of a NumPy value or a list of them. Only what fits in about `width` characters is read."""
    if isinstance(value, str):
        return cut(value)
    names = getattr(getattr(value, "dtype", None), "names", None)
    if isinstance(value, list) or value.ndim:
        count, brackets, items = len(value), "[]", (("", each) for each in value[:_MOST_ITEMS])
    elif names is not None:
        count, brackets, items = len(names), "{}", ((f"{cut(n, 40)}: ", value[n]) for n in names)
    else:
        return f"{value:.4g}" if np.issubdtype(value.dtype, np.floating) else str(value)
    texts: list[str] = []
    for label, item in items:
        if width <= 0 and not isinstance(item, np.number):
            break
        texts.append(label + _brief(item, width - len(label) - 2))
        width -= len(texts[-1]) + 2
    texts += ["…" if names else f"… {count:,} in all"] * (count > len(texts))
    return brackets[0] + ", ".join(texts) + brackets[1]
