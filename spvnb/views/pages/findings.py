"""The findings of lint: a count by rule, and some of them in their source or their listing."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from spvnb.analysis.lint.findings import RULES, SEVERITIES
from spvnb.binary.batch import Batch
from spvnb.ir.positions import named_positions
from spvnb.ir.source import SourceFile
from spvnb.support.pandas_compat import STR
from spvnb.views.core.html import cut, plural, printable, render
from spvnb.views.core.text_tables import table_lines
from spvnb.views.pages.source_excerpts import (
    ExcerptLine,
    listing_excerpt,
    place_of,
    source_excerpt,
)

LONGEST_MESSAGE = 600
_ADVICE = "Raise limit=, or pass the rows that you want."
_CLEAN = (
    "Nothing looks wrong by the rules that ran. Lint finds valid code that is likely a mistake, "
    "such as a barrier that only some invocations reach. It does not validate."
)


class ShownFinding(NamedTuple):
    rule: str
    severity: str
    message: str
    where: str
    excerpts: list[tuple[str, list[ExcerptLine]]]
    """Each with a caption, which says what its numbers count."""


def counts_by_rule(findings: pd.DataFrame) -> pd.DataFrame:
    """The most severe first, and then the commonest."""
    named = findings.astype({"rule": STR, "severity": STR})
    counts = named.groupby(["rule", "severity"], as_index=False).agg(
        findings=("module", "size"), modules=("module", "nunique")
    )
    counts["severity"] = pd.Categorical(counts["severity"], SEVERITIES, ordered=True)
    return counts.sort_values(["severity", "findings"], ascending=False, ignore_index=True)


def sample_of(findings: pd.DataFrame, limit: int) -> pd.DataFrame:
    """The most severe first. The rules take turns, so that a common one hides no other."""
    ranks = findings["severity"].astype(STR).map(SEVERITIES.index).astype(int)
    ordered = findings.iloc[(-ranks.to_numpy()).argsort(kind="stable")]
    turns = ordered.groupby("rule", observed=True).cumcount().to_numpy()
    return ordered.iloc[sorted(turns.argsort(kind="stable")[:limit])]


def shown_finding(batch: Batch, finding: dict[Any, Any], context: int) -> ShownFinding:
    """What has a line of source is shown there, and the rest in the listing."""
    position, cause = finding["position"], finding.get("cause", pd.NA)
    named_positions(batch.names[0], len(batch.opcodes), [position, cause])
    marks = {int(position): "here"}
    if pd.notna(cause):
        marks.setdefault(int(cause), "cause")
    in_source: dict[SourceFile, dict[int, str]] = defaultdict(dict)
    in_listing, captions = {}, {}
    for at, mark in marks.items():
        if (place := place_of(batch, at)) and place.text:
            lines = in_source[place.file]
            lines[place.line] = "here, with its cause" if place.line in lines else mark
            captions[place.file] = cut(place.file.name) or "source"
        else:
            in_listing[at] = mark
    excerpts = [
        (captions[file], source_excerpt(file, lines, context)) for file, lines in in_source.items()
    ]
    if in_listing:
        is_main = position in in_listing
        excerpt = "listing", listing_excerpt(batch, in_listing, context * is_main)
        excerpts.insert(0 if is_main else len(excerpts), excerpt)
    place = place_of(batch, position)
    where = [cut(batch.names[0]), f"position {position}", *([place.label] if place else [])]
    message = cut(finding["message"], LONGEST_MESSAGE)
    return ShownFinding(finding["rule"], finding["severity"], message, " · ".join(where), excerpts)


def tally(findings: pd.DataFrame) -> str:
    """Such as "1 error, 2 notes in 2 modules"."""
    counts = findings["severity"].value_counts()
    kinds = [plural(int(counts[name]), name) for name in SEVERITIES[::-1] if counts.get(name)]
    modules = plural(findings["module"].nunique(), "module")
    return f"{', '.join(kinds)} in {modules}" if kinds else "no findings"


def findings_html(
    findings: pd.DataFrame, shown: Sequence[ShownFinding], advice: str = _ADVICE
) -> str:
    return render(
        "findings",
        tally=tally(findings),
        counts=counts_by_rule(findings).to_dict("records"),
        descriptions=RULES,
        shown=shown,
        note=_note(len(shown), len(findings), advice),
    )


def findings_text(findings: pd.DataFrame, shown: Sequence[ShownFinding]) -> str:
    lines = [f"Lint: {tally(findings)}"]
    if shown:
        lines += table_lines(counts_by_rule(findings))
    for finding in shown:
        lines += ["", finding.where, f"{finding.severity}: {finding.message} [{finding.rule}]"]
        for caption, excerpt in finding.excerpts:
            lines.append(f"       | ({caption})")
            lines += [
                f"{'...' if line.number is None else line.number:>6} | {line.text}".rstrip()
                + f"  <-- {line.mark}" * bool(line.mark)
                for line in excerpt
            ]
    if note := _note(len(shown), len(findings), _ADVICE):
        lines += ["", note]
    return "\n".join(map(printable, lines))


def _note(shown: int, total: int, advice: str) -> str:
    if not total:
        return _CLEAN
    if shown == total:
        return ""
    return f"Showing {shown:,} of {total:,} findings. {advice}"
