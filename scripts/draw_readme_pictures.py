"""Photograph real output for the README and the manual, into docs/pictures/."""

import shutil
import sys
import tempfile
from pathlib import Path

import spvnb

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from browser import chromium, show  # noqa: E402
from lab import jupyterlab  # noqa: E402

WIDTH, HEIGHT = 860, 560
STEPPER = """import numpy, spvnb
x = numpy.linspace(-3, 3, 32).reshape(4, 8)
stepper = spvnb.examples()["teaching-opt/phi.frag.spv"].render(8, 4, {"x": x}).explore(0, 0)
stepper.step = 13
stepper"""


def draw_stepper(browser, path):
    """In JupyterLab, since its controls exist nowhere else."""
    with tempfile.TemporaryDirectory() as scratch, jupyterlab(Path(scratch)) as server:
        lab = server.open(browser, [STEPPER], width=1050, height=1200)
        lab.run_all()
        lab.output(0).locator(".sv-explorer .sv-stepper").wait_for()
        lab.output(0).locator(".sv-explorer").screenshot(path=path)


def main():
    folder = ROOT / "docs" / "pictures"
    folder.mkdir(exist_ok=True)
    corpus = spvnb.examples()
    figure = corpus.plot.opcodes(top=20).figure
    figure.set_size_inches(WIDTH / 100, HEIGHT / 100)
    figure.savefig(folder / "opcodes.png", dpi=150, metadata={"Software": None})
    loop = corpus["teaching/for.frag.spv"]
    views = {
        "listing": loop.disassemble(source=True, debug=False)["main"],
        "cfg": corpus["teaching/if.frag.spv"].cfg(),
        "reflection": corpus["glsl/pbr.frag.spv"].reflect(),
    }
    with chromium(shutil.which("chromium")) as browser:
        for name, view in views.items():
            page = show(browser, view._repr_html_(), width=WIDTH, scale=1.5)
            page.set_viewport_size({"width": WIDTH, "height": HEIGHT})
            page.screenshot(path=folder / f"{name}.png")
        draw_stepper(browser, folder / "stepper.png")


if __name__ == "__main__":
    main()
