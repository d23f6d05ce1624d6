"""The report's sections on what shaders do: lint, costs, loops and Vulkan requirements."""

from functools import partial

from spvnb.analysis.lint.findings import RULES
from spvnb.api.corpus import Corpus
from spvnb.views.core.html import format_number, plural
from spvnb.views.core.palette import FINDINGS
from spvnb.views.pages.findings import counts_by_rule, findings_html
from spvnb.views.pages.report import Headline, Section, Table

_QUOTED = 14
_REQUIREMENT_ROWS = 100


def lint_section(corpus: Corpus) -> Section:
    lint = corpus.show_lint(context=1, limit=_QUOTED)
    card = findings_html(lint.table, lint._shown, "The command spvnb lint lists them all.")
    headlines = []
    for row in counts_by_rule(lint.table).to_dict("records"):
        count, severity, about = row["findings"], row["severity"], RULES[row["rule"]]
        kind = f"{severity}{'s' * (count != 1)} in {plural(row['modules'], 'module')}"
        text = f"{kind}: {about[0].lower()}{about[1:]}"
        # A note's colour is that of the links beside it, so its figure stays plain.
        tone = "" if severity == "note" else FINDINGS[severity]
        headlines.append(Headline(f"{count:,}", text, tone=tone))
    clean = Headline("0", "likely mistakes were found by lint", tone="good")
    return Section("Likely mistakes", headlines or [clean], card=card)


def cost_section(corpus: Corpus) -> Section:
    costs = corpus.costs.dropna(subset="operations")
    if costs.empty:
        return Section("Cost")
    plots = [partial(corpus.plot.costs, top=12)]
    if costs["stage"].nunique() > 1:
        plots.append(partial(corpus.plot.costs, by="stage"))
    columns = "module entry_point stage operations weighted_operations unknown_loops max_live"
    costliest = costs.nlargest(10, "weighted_operations")[columns.split()]
    about = "a loop counts as often as it can run, or once if that is not known"
    first, median = costliest.iloc[0], costs["weighted_operations"].median()
    text = f"estimated instructions, with loops, where the median is {round(median):,}:"
    return Section(
        "Cost",
        [Headline(format_number(first["weighted_operations"]), text, first["module"])],
        note="These are estimates of what a driver would make, not measurements.",
        plots=plots,
        tables=[Table("Costliest with their loops", about, costliest)],
    )


def loop_section(corpus: Corpus) -> Section:
    loops = corpus.loops
    if loops.empty:
        return Section("Loops")
    constant = loops.dropna(subset="trip_count")
    names = corpus.functions[["module", "id", "name"]].rename(columns={"id": "function"})
    longest = constant.nlargest(10, "trip_count").merge(names, "left", ["module", "function"])
    about = f"the longest of {plural(len(constant), 'loop')}"
    table = longest[["module", "name", "position", "depth", "trip_count"]]
    text = (
        f"loop{'s' * (len(loops) != 1)}: {len(constant):,} with a constant trip count, and"
        f" {loops['divergent'].sum():,} that invocations may leave at different times"
    )
    return Section(
        "Loops",
        [Headline(f"{len(loops):,}", text)],
        plots=[corpus.plot.trip_counts],
        tables=[Table("Constant counts", about, table)],
    )


def vulkan_section(corpus: Corpus) -> Section:
    wanted = corpus.stats.requirements().query("needs != 'Vulkan 1.0'")
    if wanted.empty:
        return Section("Vulkan requirements", note="Nothing is declared beyond Vulkan 1.0.")
    table = wanted[["kind", "name", "needs", "modules"]].rename(columns={"name": "declared"})
    about = "beyond Vulkan 1.0, by what the modules declare"
    commonest = table.nlargest(1, "modules").iloc[0]
    text = (
        f"declaration{'s' * (len(table) != 1)} beyond Vulkan 1.0; the commonest is"
        f" {commonest['kind']} {commonest['declared']}, in {plural(commonest['modules'], 'module')}"
    )
    return Section(
        "Vulkan requirements",
        [Headline(f"{len(table):,}", text)],
        tables=[Table("What a device must support", about, table, _REQUIREMENT_ROWS)],
    )
