"""The parts that every view shares: escaping, formats, tables, themes and the plot style."""

import re

import matplotlib
import numpy as np
import pandas as pd
import pytest
from browser import chromium, show
from matplotlib.figure import Figure

from spvnb.views.core import html, palette
from spvnb.views.pages.report import Section, Table, report_page
from spvnb.views.plots import figures

UNRULY = '<script>alert("x")</script> & {{ 1 }}'


def cells(table):
    return re.findall(r"<td[^>]*>(.*?)</td>", table)


@pytest.mark.parametrize(
    ("show_as", "value", "expected"),
    [
        (html.format_number, np.int64(1234567), "1,234,567"),
        (html.format_number, 0.123456, "0.1235"),
        (html.format_number, 12345.6, "12,346"),
        (html.format_bytes, 1023, "1,023 B"),
        (html.format_bytes, 1536, "1.5 KiB"),
        (html.format_bytes, (1 << 20) - 1, "1.0 MiB"),
        (html.format_share, 0, "0%"),
        (html.format_share, 1e-9, "<0.1%"),
        (html.format_share, 0.256, "25.6%"),
        (html.format_share, 0.99999, ">99.9%"),
        (html.printable, "a\0\n\x1b\udc80\u202eé", r"a\x00\n\x1b\udc80\u202eé"),
    ],
)
def test_formats(show_as, value, expected):
    assert show_as(value) == expected


def test_table_blanks_nulls_aligns_numbers_and_says_when_cut():
    frame = pd.DataFrame(
        {
            "name": pd.Categorical([UNRULY, None, "c"]),
            "count": pd.array([None, 2**53 + 1, 3], "Int64"),
            "used": [True, False, True],
        }
    )
    table = html.frame_table(frame, max_rows=2)
    assert cells(table)[1:] == ["", "yes", "", "9,007,199,254,740,993", "no"]
    assert table.count('<td align="right">') == 2
    assert "<script" not in table
    assert "first 2 of 3 rows" in table
    assert "first" not in html.frame_table(frame)
    assert cells(html.frame_table(frame[:0])) == []


def test_table_shows_identifiers_without_separators():
    frame = pd.DataFrame({"id": [1234], "result_id": [1234], "count": [1234]})
    assert cells(html.frame_table(frame)) == ["1234", "1234", "1,234"]


def test_page_holds_the_base_styles_once():
    page = html.page(UNRULY, [html.wrap("one"), html.wrap(UNRULY)])
    assert page.count("--sv-accent:") == 1
    assert page.count('<div class="spvnb">') == 2
    assert "<script" not in page


def test_the_report_spells_out_marks_that_would_reorder_a_name():
    table = Table("Largest", "", pd.DataFrame({"module": ["a\u202e/<b>"]}))
    assert "a\\u202e/<wbr>&lt;b&gt;" in report_page("", "", [Section("All", tables=[table])])


def test_base_styles_stay_small():
    assert len(html.wrap("")) < 4500


def luminance(colour):
    channels = np.array(list(bytes.fromhex(colour[1:]))) / 255
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


@pytest.mark.parametrize("name", sorted(set(palette.TOKENS.values())))
def test_text_colours_meet_wcag_contrast(name):
    for ground in ("paper", "panel"):
        for pair in zip(palette.THEME[name], palette.THEME[ground], strict=True):
            darker, lighter = sorted(map(luminance, pair))
            assert (lighter + 0.05) / (darker + 0.05) >= 4.5


def test_ramp_darkens_steadily():
    assert (np.diff([luminance(colour) for colour in palette.RAMP]) < 0).all()


def test_colours_follow_the_theme_and_names_stay_text(need):
    ui = html.macros()
    card = html.wrap(ui.card(UNRULY, caller=lambda: ui.table([], [[UNRULY]], mono=[0])))
    with chromium(need("chromium")) as browser:
        for theme, colour in palette.THEME["text"]._asdict().items():
            for content in (card, html.page("title", [card])):
                page = show(browser, content, theme)
                for text in (page.locator(".sv-title strong"), page.locator("code")):
                    assert text.inner_text() == UNRULY
                    style = text.evaluate("element => ({...getComputedStyle(element)})")
                    assert style["color"] == f"rgb{tuple(bytes.fromhex(colour[1:]))}"
                    assert style["backgroundColor"] == "rgba(0, 0, 0, 0)"


def test_plots_keep_text_literal_and_leave_global_settings_alone():
    before = matplotlib.rcParams.copy()
    not_mathematics = r"$\nonsense{$"
    plot = figures.Plot(Figure().subplots(), {})
    ax = plot.open(7, 4)
    ax.barh([figures.literal(not_mathematics)], [0.5])
    plot.legend(plot.style.marks([not_mathematics]), title=not_mathematics)
    figures.share_ticks(ax.xaxis)
    plot.finish(title=not_mathematics, subtitle=not_mathematics, grid="x")
    ax.figure.draw_without_rendering()
    assert "50%" in [label.get_text() for label in ax.get_xticklabels()]
    assert matplotlib.rcParams.copy() == before
