"""One slide-ready style for matplotlib plots, which leaves the global rcParams alone.

    ax = axes(ax, (7, 4))
    ax.barh([literal(name) for name in names], shares, color=palette.BLUE)
    share_ticks(ax.xaxis)
    return finish(ax, title="Commonest opcodes", subtitle="120 modules", grid="x")

Figures have a white ground of their own, so one picture reads in both themes. Text given to
`finish` and `legend` is shown as it is; pass any other text from users through `literal`.
matplotlib is imported on the first call.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

from spvnb.views.core import palette
from spvnb.views.core.html import format_bytes, format_number, printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.cm import ScalarMappable
    from matplotlib.colorbar import Colorbar
    from matplotlib.colors import Colormap

TEXT, MUTED, LINE, PAPER = (
    palette.THEME[name].light for name in ("text", "muted", "line", "paper")
)
FONT_SIZE = 9


def literal(text: object) -> str:
    """Text that matplotlib draws as it is, rather than as mathematics between dollar signs."""
    return printable(str(text), keep="\n").replace("$", r"\$")


def axes(ax: Axes | None = None, size: tuple[float, float] = (7.5, 4.0)) -> Axes:
    """`ax`, or the axes of a new figure of `size` inches, styled and ready to draw on."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=size, dpi=110, layout="constrained", facecolor=PAPER)
    ax.set_facecolor(PAPER)
    ax.set_prop_cycle(color=palette.SERIES)
    ax.set_axisbelow(True)
    for side, spine in ax.spines.items():
        spine.set(visible=side in ("left", "bottom"), color=LINE)
    ax.tick_params(which="both", length=0, pad=5, labelsize=FONT_SIZE, labelcolor=TEXT)
    return ax


def finish(
    ax: Axes,
    *,
    title: str = "",
    subtitle: str = "",
    xlabel: str = "",
    ylabel: str = "",
    grid: Literal["x", "y", "both"] | None = None,
) -> Axes:
    """Add the headings, the axis labels, and grid lines for the axis that carries values."""
    pad = 23 if subtitle else 10
    ax.set_title(literal(title), loc="left", size=12, weight="bold", color=TEXT, pad=pad)
    if subtitle:
        ax.annotate(
            literal(subtitle),
            (0, 1),
            xytext=(0, 9),
            xycoords="axes fraction",
            textcoords="offset points",
            size=FONT_SIZE,
            color=MUTED,
        )
    ax.set_xlabel(literal(xlabel), size=FONT_SIZE, color=MUTED, labelpad=6)
    ax.set_ylabel(literal(ylabel), size=FONT_SIZE, color=MUTED, labelpad=6)
    ax.grid(False)
    if grid:
        ax.grid(True, axis=grid, color=LINE, linewidth=0.6)
    if grid in ("x", "y"):
        ax.spines["bottom" if grid == "x" else "left"].set_visible(False)
        ax.tick_params(axis=grid, labelcolor=MUTED)
    return ax


def legend(ax: Axes, colours: Mapping[str, str], *, title: str = "", outside: bool = True) -> None:
    """A swatch for each label, to the right of the axes or in their emptiest corner."""
    from matplotlib.patches import Patch

    box = ax.legend(
        [Patch(facecolor=colour) for colour in colours.values()],
        [literal(label) for label in colours],
        title=literal(title),
        loc="upper left" if outside else "best",
        bbox_to_anchor=(1.01, 1) if outside else None,
        alignment="left",
        frameon=False,
        fontsize=FONT_SIZE,
        title_fontsize=FONT_SIZE,
        labelcolor=TEXT,
        handlelength=0.9,
        handleheight=0.9,
    )
    box.get_title().set_color(MUTED)


def legend_below(ax: Axes, colours: Mapping[str, str]) -> None:
    """A swatch for each label, in rows under the label of the x axis."""
    from matplotlib.patches import Patch
    from matplotlib.transforms import ScaledTranslation

    lowered = ax.transAxes + ScaledTranslation(0, -0.45, ax.figure.dpi_scale_trans)
    ax.legend(
        [Patch(facecolor=colour) for colour in colours.values()],
        [literal(label) for label in colours],
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=lowered,
        ncols=len(colours) if len(colours) <= 5 else (len(colours) + 1) // 2,
        frameon=False,
        fontsize=FONT_SIZE,
        labelcolor=TEXT,
        handlelength=0.9,
        handleheight=0.9,
        columnspacing=1.4,
    )


def colormap() -> Colormap:
    """The sequential ramp, with masked cells left blank."""
    from matplotlib.colors import LinearSegmentedColormap

    return LinearSegmentedColormap.from_list("spvnb", palette.RAMP).with_extremes(bad=PAPER)


def colorbar(ax: Axes, image: ScalarMappable, label: str = "") -> Colorbar:
    """A slim scale beside a heatmap."""
    bar = ax.figure.colorbar(image, ax=ax, shrink=0.7, aspect=28, pad=0.02)
    bar.ax.spines["outline"].set_visible(False)
    bar.ax.tick_params(which="both", length=0, labelsize=FONT_SIZE, labelcolor=MUTED)
    bar.set_label(literal(label), size=FONT_SIZE, color=MUTED)
    return bar


def share_ticks(axis: Axis) -> None:
    """Label fractions as percentages."""
    axis.set_major_formatter(lambda value, _: f"{100 * value:g}%")


def count_ticks(axis: Axis) -> None:
    """Label counts with thousands separators."""
    axis.set_major_formatter(lambda value, _: format_number(value))


def byte_ticks(axis: Axis) -> None:
    """Label sizes as B, KiB or MiB."""
    axis.set_major_formatter(lambda value, _: format_bytes(value).replace(".0 ", " "))
