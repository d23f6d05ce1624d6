"""What goes into the report on a corpus."""

from collections.abc import Callable
from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from spvnb.api.corpus import Corpus
from spvnb.cli.report_behavior import cost_section, lint_section, loop_section, vulkan_section
from spvnb.views.core.html import plural
from spvnb.views.pages.report import Section, Table, report_page

_PROBLEM_ROWS = 200


def report(corpus: Corpus, title: str, by: str) -> str:
    """The page's HTML. `by` is the column of `modules` whose groups are compared."""
    modules = corpus.modules.reset_index()
    warned = modules.loc[modules["warnings"] != "", ["module", "warnings"]]
    problems = [
        Table("Not loaded", plural(len(corpus.errors), "file"), corpus.errors, _PROBLEM_ROWS),
        Table("Loaded with warnings", plural(len(warned), "module"), warned, _PROBLEM_ROWS),
    ]
    sections = []
    if modules["num_instructions"].max() > 1:
        sections = [
            Section("What the modules hold", plots=_plots(corpus, by)),
            *(
                build(corpus)
                for build in (lint_section, cost_section, loop_section, vulkan_section)
            ),
            Section("Notable modules", tables=_notable(corpus)),
        ]
    sections.append(Section("Problems", tables=problems))
    return report_page(title, corpus._repr_html_(), sections)


def _plots(corpus: Corpus, by: str) -> list[Callable[[], Axes]]:
    plot, stats = corpus.plot, corpus.stats
    grouped = stats.versions(by=by)[by].nunique(dropna=False) > 1
    plots: list[Callable[[], Axes]] = [
        plot.opcodes,
        partial(plot.opcodes, measure="bytes", top=12),
        partial(plot.sizes, by=by if grouped else None),
    ]
    if grouped:
        plots.append(partial(plot.heatmap, by=by))
    for name in ("capabilities", "extensions"):
        if len(stats._named(name)()):
            plots.append(partial(plot.bars, name, measure="modules", top=12))
    return [*plots, partial(plot.transitions, top=20)]


def _notable(corpus: Corpus) -> list[Table]:
    def table(title: str, about: str, frame: pd.DataFrame, columns: str) -> Table:
        return Table(title, about, frame[columns.split()])

    largest = corpus.modules.reset_index().nlargest(10, "size_bytes")
    tangled = corpus.functions.query("cyclomatic_complexity > 1").nlargest(
        10, "cyclomatic_complexity"
    )
    unusual = corpus.outliers(10 if len(corpus) > 10 else 0)
    twins = corpus.duplicates("fingerprint").drop_duplicates("group")
    return [
        table("Largest", "", largest, "module stages size_bytes num_instructions"),
        table(
            "Most branching",
            "functions by cyclomatic complexity",
            tangled,
            "module name cyclomatic_complexity num_blocks num_loops",
        ),
        table(
            "Most unusual",
            "by how badly the other modules predict their opcodes",
            unusual,
            "module surprise rarest",
        ),
        table(
            "Repeated",
            "equal but for ids and debug information",
            twins,
            "original copies size_bytes",
        ),
    ]
