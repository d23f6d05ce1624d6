"""Pictures that are made with no outside program."""

import io

import numpy as np
import pytest
from browser import chromium
from matplotlib import style
from matplotlib.image import imread
from scipy.ndimage import uniform_filter

import spvnb
from spvnb.views.graphs.engine import GraphModel, Node, painting


@pytest.fixture(autouse=True)
def _no_dot(monkeypatch):
    monkeypatch.setenv("SPVNB_LAYOUT", "bundled")


@pytest.mark.parametrize(
    ("suffix", "start"), [("svg", b"<svg"), ("png", b"\x89PNG"), ("pdf", b"%PDF")]
)
def test_a_graph_is_saved_with_nothing_on_the_path(loop, suffix, start, monkeypatch, tmp_path):
    monkeypatch.delenv("SPVNB_LAYOUT")
    monkeypatch.setenv("PATH", str(tmp_path))
    graph, first, second = loop.dominator_tree(), tmp_path / f"a.{suffix}", tmp_path / f"b.{suffix}"
    graph.save(first)
    with style.context(["dark_background", {"savefig.bbox": "tight", "text.usetex": True}]):
        graph.save(second)
    assert first.read_bytes().startswith(start)
    assert first.read_bytes() == second.read_bytes()


def test_the_png_is_what_a_browser_makes_of_the_svg(loop, need, tmp_path):
    views = loop.cfg(color="uniformity"), loop.disassemble()["main"].highlight(40, context=9)
    with chromium(need("chromium")) as browser:
        for view in views:
            for format in ("svg", "png"):
                view.save(tmp_path / f"view.{format}", format=format)
            ours = imread(tmp_path / "view.png")[..., :3]
            size = {"width": ours.shape[1] // 2, "height": ours.shape[0] // 2}
            page = browser.new_page(viewport=size, device_scale_factor=2, color_scheme="light")
            page.set_content(f'<body style="margin:0">{(tmp_path / "view.svg").read_text()}')
            theirs = imread(io.BytesIO(page.screenshot()))[: len(ours), : ours.shape[1], :3]

            def error(picture, theirs=theirs):
                return np.abs(uniform_filter(picture - theirs, (9, 9, 1))).mean()

            assert error(ours) < error(np.ones_like(ours)) / 5


def test_markup_and_dollars_stay_text(tmp_path):
    spvnb.Graph(GraphModel("$\\bad{$", [Node(1, "$\\bad{$<g>&\x00")])).save(tmp_path / "a.png")
    assert imread(tmp_path / "a.png")[..., :3].min() < 0.3


def test_a_huge_drawing_gets_fewer_dots():
    picture = imread(io.BytesIO(painting.paint('<svg width="96" height="96000"/>', "png")))
    assert picture.shape[:2] == (32_000, 32)
