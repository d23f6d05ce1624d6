"""A Markov chain as a graph and as a card."""

from collections.abc import Sequence

import pandas as pd

from spvnb.views.core import grouping
from spvnb.views.core.html import format_share, render
from spvnb.views.graphs.engine import Badge, Edge, GraphModel, LegendEntry, Node


def _steps(counts: pd.DataFrame, context: Sequence[str]) -> tuple[pd.DataFrame, "pd.Series[int]"]:
    """The transitions between named states, and how often each state is left, commonest first."""
    after = [*context[1:], "next_opcode"]
    steps = counts.assign(
        source=grouping.labels(counts, context, " → ") if context else "anything",
        target=grouping.labels(counts, after, " → "),
    )
    totals = steps.groupby("source", observed=True)["count"].sum()
    return steps, totals.sort_values(ascending=False, kind="stable")


def chain_drawing(
    counts: pd.DataFrame, context: Sequence[str], top: int, min_share: float
) -> GraphModel:
    steps, totals = _steps(counts, context)
    states = list(totals.index[: max(top, 1)])
    if not context:
        states += list(steps["target"].head(top))
    shares = (totals / totals.sum()).reindex(states, fill_value=0)
    nodes = [
        Node(
            state,
            state,
            badges=[Badge(format_share(share))] if share else [],
            shade=(share / shares.max()) ** 0.5,
            data={"count": int(totals.get(state, 0))},
        )
        for state, share in zip(states, shares, strict=True)
    ]
    drawn = steps[steps["source"].isin(states) & steps["target"].isin(states)]
    drawn = drawn.loc[drawn["share"] >= min_share, ["source", "target", "count", "share"]]
    edges = [
        Edge(source, target, label=f"{share:.0%}", weight=share, data={"count": n, "share": share})
        for source, target, n, share in drawn.itertuples(index=False)
    ]
    return GraphModel(
        "Markov chain",
        nodes,
        edges,
        subtitle="what follows what",
        legend=[LegendEntry("chance of coming next"), LegendEntry("how common", sample="shade")],
        note=f"The {min(len(totals), max(top, 1))} commonest of {len(totals):,} states, and the "
        f"steps between them with a chance of at least {min_share:.0%}.",
        direction="right",  # a chain falls into islands, which then stack up rather than spread out
        multigraph=False,
    )


def chain_card(
    counts: pd.DataFrame, context: Sequence[str], gap: int, debug: bool, entropy: float
) -> str:
    steps, totals = _steps(counts, context)
    rows = [
        (state, total / totals.sum(), steps.loc[steps["source"] == state].head(3))
        for state, total in zip(totals.index[:10], totals, strict=False)
    ]
    return render(
        "chain",
        order=len(context),
        gap=gap,
        debug=debug,
        entropy=entropy,
        steps=steps,
        states=len(totals),
        rows=rows,
    )
