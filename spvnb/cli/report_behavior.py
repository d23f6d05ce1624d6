"""The report's sections on what shaders do: lint, costs, loops and Vulkan requirements."""

from functools import partial

from spvnb.analysis.lint.findings import RULES
from spvnb.api.corpus import Corpus
from spvnb.views.core.html import plural
from spvnb.views.pages.report import Quotes, Section, Table

_FINDINGS_PER_RULE = 3
_REQUIREMENT_ROWS = 100


def lint_section(corpus: Corpus) -> Section:
    found = corpus.lint().sort_values("severity", ascending=False, kind="stable")
    if found.empty:
        return Section("Likely mistakes", note="No rule of lint finds anything.")
    by_rule = found.groupby(found["rule"].astype(str), sort=False)
    rules = by_rule.agg(
        severity=("severity", "max"), findings=("module", "size"), modules=("module", "nunique")
    )
    rules.insert(1, "finds", rules.index.map(RULES))
    about = f"{plural(len(found), 'finding')} in {plural(found['module'].nunique(), 'module')}"
    quotes = []
    for rule, rows in by_rule:
        # One mistake is often made on several lines, so other modules tell more.
        first = rows.drop_duplicates("module").head(_FINDINGS_PER_RULE)
        quotes.append(Quotes(str(rule), len(rows), first))
    return Section(
        "Likely mistakes", tables=[Table("By rule", about, rules.reset_index())], quotes=quotes
    )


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
    return Section(
        "Cost",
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
    return Section(
        "Loops", plots=[corpus.plot.trip_counts], tables=[Table("Constant counts", about, table)]
    )


def vulkan_section(corpus: Corpus) -> Section:
    wanted = corpus.stats.requirements().query("needs != 'Vulkan 1.0'")
    if wanted.empty:
        return Section("Vulkan requirements", note="Nothing is declared beyond Vulkan 1.0.")
    table = wanted[["kind", "name", "needs", "modules"]].rename(columns={"name": "declared"})
    about = "beyond Vulkan 1.0, by what the modules declare"
    return Section(
        "Vulkan requirements",
        tables=[Table("What a device must support", about, table, _REQUIREMENT_ROWS)],
    )
