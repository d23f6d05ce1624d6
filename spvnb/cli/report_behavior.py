"""The report's sections on what shaders do: lint, costs, loops and Vulkan requirements."""

from functools import partial

from spvnb.api.corpus import Corpus
from spvnb.views.core.html import plural
from spvnb.views.pages.findings import findings_html
from spvnb.views.pages.report import Section, Table

_FINDINGS = 14
_REQUIREMENT_ROWS = 100


def lint_section(corpus: Corpus) -> Section:
    lint = corpus.show_lint(context=1, limit=_FINDINGS)
    card = findings_html(lint.table, lint._shown, "The command spvnb lint lists them all.")
    return Section("Likely mistakes", card=card)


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
