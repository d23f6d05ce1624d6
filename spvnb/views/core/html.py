"""Templates to HTML that is escaped, deterministic, themed, and readable without its styles.

A view is `templates/NAME.html.j2` and, if it needs one, `templates/NAME.css`:

    render("summary", name=name, frame=frame)        # the whole of a `_repr_html_`

    {% call ui.card(name, "Fragment shader") %}
    {{ ui.figures({"instructions": total | number, "size": size | bytes}) }}
    {% call ui.fold("Inputs", frame | length | plural("variable"), open=true) %}
    {{ frame_table(frame, mono=["type"]) }}
    {% endcall %}
    {% endcall %}

Every template has `ui` (see macros.html.j2), `palette`, `frame_table`, and the filters `number`,
`bytes`, `share`, `plural` and `cut`. Start CSS selectors with `.spvnb .sv-VIEW-`, and take colours
from the variables `--sv-NAME` (`palette.THEME`) and fonts from `--sv-mono` and `--sv-sans`. Code
is coloured by the classes `sv-opcode`, `sv-id` and so on (`palette.TOKENS`).
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from importlib import resources
from numbers import Integral, Real
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup

from spvnb.views.core import palette

MAX_CELL_CHARACTERS = 120

# Controls, lone surrogates, non-characters, and marks that break lines or reorder what follows.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str, keep: str = "") -> str:
    r"""`text` with control characters, other than those in `keep`, spelt as escapes (`\x1b`)."""
    return _UNPRINTABLE.sub(lambda hit: hit[0] if hit[0] in keep else ascii(hit[0])[1:-1], text)


def cut(text: str, limit: int = MAX_CELL_CHARACTERS) -> str:
    """At most `limit` characters, the last being an ellipsis if some were left out."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def format_number(value: float) -> str:
    """12,345 for a count; four significant digits for a small fraction."""
    if isinstance(value, Integral):
        return f"{value:,}"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def format_bytes(size: float) -> str:
    """812 B, 1.4 KiB, 23.0 MiB."""
    if size < 1024:
        return f"{size:,.0f} B"
    for unit in ("KiB", "MiB", "GiB"):
        size /= 1024
        if round(size, 1) < 1024:
            return f"{size:.1f} {unit}"
    return f"{size / 1024:,.1f} TiB"


def format_share(share: float) -> str:
    """A fraction as a percentage that reads 0% or 100% only when that is exact."""
    if share in (0, 1):
        return f"{share:.0%}"
    if 0 < share < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < share < 1 else f"{share:.1%}"


def plural(count: int, noun: str, nouns: str = "") -> str:
    """1 block, 1,200 blocks. Give `nouns` where adding an s is wrong."""
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def frame_table(
    frame: pd.DataFrame,
    *,
    max_rows: int = 30,
    formats: Mapping[str, Callable[[Any], str]] | None = None,
    mono: Collection[str] = (),
    dim: Iterable[bool] = (),
) -> Markup:
    """The first rows of a frame, without its index, and a note if there are more.

    Nulls are blank and numbers stand right. `formats` maps columns to functions of a value (which
    may return `Markup`), `mono` names the columns that are code, and `dim` has a flag per row.
    """
    shown = frame.head(max_rows)
    columns, right = [], set()
    for place, (name, column) in enumerate(shown.items()):
        is_identifier = name in ("id", "position") or str(name).endswith("_id")
        show: Callable[[Any], str] = (formats or {}).get(str(name), str if is_identifier else _cell)
        cells = zip(column.astype(object), column.isna(), strict=True)
        columns.append(["" if missing else show(value) for value, missing in cells])
        if column.dtype.kind in "iuf":
            right.add(place)
    table: Markup = macros().table(
        list(shown.columns),
        zip(*columns, strict=True),
        right=right,
        mono={place for place, name in enumerate(shown.columns) if name in mono},
        dim={row for row, dimmed in zip(range(max_rows), dim, strict=False) if dimmed},
    )
    if len(shown) < len(frame):
        table += macros().note(f"Showing the first {len(shown):,} of {len(frame):,} rows.")
    return table


def _cell(value: Any) -> str:
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if isinstance(value, Markup):
        return value
    return format_number(value) if isinstance(value, Real) else cut(str(value))  # type: ignore[arg-type]


def render(template: str, /, *sheets: str, **context: object) -> str:
    """One `<div class="spvnb">` with its styles, from `templates/TEMPLATE.html.j2`.

    `sheets` name further styles. The result is `Markup`, so another template can take it as it is.
    """
    body = Markup(_environment().get_template(f"{template}.html.j2").render(context).strip())
    return wrap(body, template, *sheets)


def wrap(body: str, *sheets: str) -> str:
    """`body` (escaped unless it is `Markup`) in the themed div, with `templates/SHEET.css`."""
    styles = Markup().join(_style(sheet) for sheet in ("base", *sheets))
    # Jupyter would typeset whatever lies between two dollar signs, as in HLSL's $Globals.
    literal = Markup('<div class="mathjax_ignore tex2jax_ignore">{}</div>').format(body)
    return Markup('<div class="spvnb">{}{}</div>').format(styles, literal)


def page(title: str, fragments: Iterable[str], *, wide: bool = False) -> str:
    """A self-contained document of results of `render`, in the reader's preferred theme."""
    base = _style("base")
    bodies = [Markup(str(fragment).replace(base, "")) for fragment in fragments]
    template = _environment().get_template("page.html.j2")
    return template.render(title=title, base_style=base, fragments=bodies, wide=wide)


def macros() -> Any:
    """The macros of macros.html.j2 as Python functions, such as `macros().bar(0.5)`."""
    return _environment().globals["ui"]


@cache
def _style(name: str) -> Markup:
    sheet = resources.files("spvnb.views") / "templates" / f"{name}.css"
    if not sheet.is_file():
        return Markup()
    css = _minify(sheet.read_text(encoding="utf-8"))
    if name == "base":
        fonts = f"--sv-sans:{palette.SANS};--sv-mono:{palette.MONO}"
        css = f".spvnb{{{palette.css_variables()}{fonts}}}{css}" + "".join(
            f".spvnb .sv-{kind}{{color:var(--sv-{colour})}}"
            for kind, colour in palette.TOKENS.items()
        )
    return Markup(f"<style>{css}</style>")


def _minify(css: str) -> str:
    def shorten(hit: re.Match[str]) -> str:
        return hit["string"] or hit["mark"] or hit["colon"] or " "

    css = re.sub(r"/\*.*?\*/", "", css, flags=re.DOTALL)
    pieces = r"""(?P<string>"[^"]*"|'[^']*')|\s*(?P<mark>[{};,>])\s*|(?P<colon>:)\s+|\s+"""
    return re.sub(pieces, shorten, css).replace(";}", "}").strip()


def _finalize(value: object) -> object:
    if isinstance(value, str) and not isinstance(value, Markup):
        return printable(value, keep="\n\t")
    return "" if value is None else value


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("spvnb.views"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_finalize,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        number=format_number, bytes=format_bytes, share=format_share, plural=plural, cut=cut
    )
    environment.globals.update(palette=palette, frame_table=frame_table)
    environment.globals["ui"] = environment.get_template("macros.html.j2").module
    return environment
