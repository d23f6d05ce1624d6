"""What goes into the report on a corpus."""

from collections.abc import Callable
from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from spvnb.api.corpus import Corpus
from spvnb.cli.report_behavior import cost_section, lint_section, loop_section, vulkan_section
from spvnb.io.loading.contents import failed_steps
from spvnb.views.core.html import format_bytes, plural
from spvnb.views.pages.report import Headline, Section, Table, report_page

_PROBLEM_ROWS = 200


def report(corpus: Corpus, title: str, by: str) -> str:
    """The page's HTML. `by` is the column of `modules` whose groups are compared."""
    modules = corpus.modules
    sections = [_problem_section(corpus)]
    overview = Section("What the modules hold", card=corpus._card(with_errors=False))
    if modules["num_instructions"].max() > 1:
        builders = lint_section, cost_section, loop_section, vulkan_section, _notable_section
        sections += [build(corpus) for build in builders]
        overview = overview._replace(headlines=_opcode_headlines(corpus), plots=_plots(corpus, by))
    size = format_bytes(modules["size_bytes"].sum())
    subtitle = f"A report on {plural(len(corpus), 'SPIR-V module')} ({size}), made with spvnb"
    return report_page(title, subtitle, [*sections, overview])


def _problem_section(corpus: Corpus) -> Section:
    modules, errors = corpus.modules.reset_index(), corpus.errors
    steps = failed_steps(corpus._errors)
    warned = modules.loc[modules["warnings"] != "", ["module", "warnings"]]
    headlines = [
        Headline(f"{len(rows):,}", _first_of(len(rows), text), rows["module"].iloc[0], tone)
        for rows, text, tone in [
            (errors, f"could not be {steps}", "bad"),
            (warned, "loaded with warnings", "warn"),
        ]
        if len(rows)
    ]
    tables = [
        Table(f"Not {steps}", plural(len(errors), "file"), errors, _PROBLEM_ROWS),
        Table("Loaded with warnings", plural(len(warned), "module"), warned, _PROBLEM_ROWS),
    ]
    return Section("Problems", headlines, tables=tables)


def _first_of(count: int, text: str) -> str:
    return f"module {text}:" if count == 1 else f"modules {text}, such as"


def _opcode_headlines(corpus: Corpus) -> list[Headline]:
    opcodes = corpus.stats.opcodes()
    first = opcodes.iloc[0]
    text = f"of the instructions are {first['opcode']}, the commonest of {len(opcodes):,} opcodes"
    return [Headline(f"{first['share']:.0%}", text)]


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


def _notable_section(corpus: Corpus) -> Section:
    def table(title: str, about: str, frame: pd.DataFrame, columns: str) -> Table:
        return Table(title, about, frame[columns.split()])

    largest = corpus.modules.reset_index().nlargest(10, "size_bytes")
    tangled = corpus.functions.query("cyclomatic_complexity > 1").nlargest(
        10, "cyclomatic_complexity"
    )
    unusual = corpus.outliers(10 if len(corpus) > 10 else 0)
    twins = corpus.duplicates("fingerprint").drop_duplicates("group")
    first, repeats = largest.iloc[0], int(twins["copies"].sum()) - len(twins)
    headlines = [
        Headline(
            format_bytes(first["size_bytes"]), "is the size of the largest module:", first["module"]
        )
    ]
    if repeats:
        kind = "module repeats" if repeats == 1 else "modules repeat"
        text = f"{kind} another, but for ids and debug information"
        headlines.append(Headline(f"{repeats:,}", text))
    tables = [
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
    return Section("Notable modules", headlines, tables=tables)
