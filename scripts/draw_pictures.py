"""Draw the pictures of the manual from its own examples, into docs/pictures/.

    python scripts/draw_pictures.py                  # every page
    python scripts/draw_pictures.py graphs text      # docs/graphs.md and docs/text.md

An example that is directly followed by `![What it shows](pictures/NAME.png)` gets a picture of
what its last expression shows in a notebook. The page's earlier examples run first. A widget is
photographed in JupyterLab, since its controls exist nowhere else. The README uses these pictures.

A line such as `<!-- picture width=700 height=400 -->` above the image sets the width of the window
and the height at which the picture fades out, both in CSS pixels.
"""

import argparse
import ast
import contextlib
import io
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import matplotlib
import numpy as np
import pandas as pd
from IPython.core.formatters import DisplayFormatter
from matplotlib import pyplot
from PIL import Image, ImageChops, ImageOps

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from browser import chromium, show
from helpers.manual import PAGES, copy_inputs, examples_in
from lab import jupyterlab

WIDTH, HEIGHT = 860, 620
SCALE = 1.5
"""Dots for each CSS pixel."""
MARGIN, FADE = 12, 70
WIDGET = "application/vnd.jupyter.widget-view+json"
AROUND_LAB_OUTPUT = 190
"""The pixels of JupyterLab's window that its sidebars and prompts take."""


def run(example, page, names):
    """Run an example as a notebook does, and give the value of its last expression."""
    tree = ast.parse(example.code)
    last = tree.body.pop() if isinstance(tree.body[-1], ast.Expr) else None
    with contextlib.redirect_stdout(io.StringIO()):
        exec(compile(tree, page, "exec"), names)
        return last and eval(compile(ast.Expression(last.value), page, "eval"), names)


def photograph_figure(figure):
    figure.savefig(file := io.BytesIO(), format="png", dpi=100 * SCALE, facecolor="white")
    return file.getvalue()


def photograph_html(browser, html, width, height):
    page = show(browser, html, width=width, scale=SCALE)
    page.set_viewport_size({"width": width, "height": height + FADE})
    with contextlib.closing(page):
        return page.screenshot()


def photograph_widget(browser, examples, width, height):
    cells = [example.code.strip() for example in examples]
    with tempfile.TemporaryDirectory() as scratch, jupyterlab(Path(scratch)) as server:
        copy_inputs(server.root)
        sharp = SimpleNamespace(new_page=partial(browser.new_page, device_scale_factor=SCALE))
        lab = server.open(sharp, cells, width=width + AROUND_LAB_OUTPUT, height=2 * height)
        lab.run_all()
        output = lab.output(len(cells) - 1).last
        output.locator("[class*='sv-']").first.wait_for()
        # A widget's parts arrive one by one, and nothing says that the last has come.
        lab.page.wait_for_timeout(3000)
        with contextlib.closing(lab.page):
            return output.screenshot()


def photograph(browser, value, examples, width, height):
    """PNG bytes of what `value`, which the last of `examples` gave, shows in a notebook."""
    if isinstance(value, matplotlib.artist.Artist):
        return photograph_figure(value.get_figure(root=True))
    formatter = DisplayFormatter()
    formatter.ipython_display_formatter.enabled = False  # A widget would display itself, unseen.
    data, _ = formatter.format(value)
    if WIDGET in data:
        return photograph_widget(browser, examples, width, height)
    if isinstance(value, pd.DataFrame):
        width = 2 * WIDTH  # A table takes only what it needs, and must not lose its last columns.
    if html := data.get("text/html") or data.get("image/svg+xml"):
        return photograph_html(browser, html, width, height)
    sys.exit(f"{examples[-1].picture.name}: its example must end in a view, a table or a plot")


def finish(png, height):
    """Crop to what is drawn, fade out where that is too tall, and keep 256 colours."""
    image = Image.open(io.BytesIO(png)).convert("RGB")
    image = image.crop(ImageChops.invert(image).getbbox())
    if image.height > (limit := round(height * SCALE)):
        opacity = np.minimum(np.arange(limit)[::-1] / FADE, 1)[:, None, None]
        image = Image.fromarray((255 - (255 - np.asarray(image)[:limit]) * opacity).astype("uint8"))
    image = ImageOps.expand(image, MARGIN, "white")
    # Median cut would give white's many near neighbours the palette, and dull the rare colours.
    return image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE)


def draw_page(browser, page):
    examples = examples_in(page)
    while examples and not examples[-1].picture:
        examples.pop()
    names = {"__name__": "__main__"}
    for count, example in enumerate(examples, start=1):
        value = run(example, page, names)
        if example.picture:
            width, height = example.size.get("width", WIDTH), example.size.get("height", HEIGHT)
            image = finish(photograph(browser, value, examples[:count], width, height), height)
            image.save(example.picture, optimize=True)
            size = example.picture.stat().st_size // 1000
            print(f"{example.picture}: {image.width} by {image.height}, {size} kB")
        pyplot.close("all")


def main():
    pages = {page.stem: page for page in PAGES}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pages", nargs="*", type=Path, metavar="PAGE", help="such as graphs")
    chosen = [path.stem for path in parser.parse_args().pages] or list(pages)
    if unknown := [name for name in chosen if name not in pages]:
        parser.error(f"there is no page {unknown[0]!r}")
    matplotlib.use("agg")
    with chromium(shutil.which("chromium") or parser.error("chromium is not on PATH")) as browser:
        for name in chosen:
            with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
                copy_inputs(Path(scratch))
                draw_page(browser, pages[name])


if __name__ == "__main__":
    main()
