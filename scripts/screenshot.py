"""Photograph HTML files, SVG files and saved notebooks in JupyterLab's light and dark themes.

    python scripts/screenshot.py card.html graph.svg notebooks/tour.ipynb -o shots

writes shots/card-light.png, shots/card-dark.png and so on in one run of Chromium, and prints
their paths. A tall page comes in numbered pieces.
"""

import argparse
import shutil
import sys
from html import escape
from pathlib import Path

import nbformat

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from browser import THEMES, chromium, show

SOURCE_STYLE = (
    "margin:14px 0 6px;padding:6px 8px;background:var(--jp-cell-editor-background);"
    "border:1px solid var(--jp-cell-editor-border-color)"
)


def output_html(output):
    data = output.get("data", {})
    for markup in ("text/html", "image/svg+xml"):
        if markup in data:
            return data[markup]
    if "image/png" in data:
        return f'<img src="data:image/png;base64,{data["image/png"]}">'
    text = data.get("text/plain") or output.get("text") or output.get("evalue", "")
    return f'<pre style="margin:0">{escape(text)}</pre>'


def notebook_html(path):
    from nbconvert.filters import markdown2html

    parts = []
    for cell in nbformat.read(path, as_version=4).cells:
        if cell.cell_type == "markdown":
            parts.append(markdown2html(cell.source))
        else:
            parts.append(f'<pre style="{SOURCE_STYLE}">{escape(cell.source)}</pre>')
            parts += [f"<div>{output_html(output)}</div>" for output in cell.get("outputs", [])]
    return "\n".join(parts)


def photograph(page, stem, piece_height):
    width, height = page.evaluate(
        "[document.documentElement.scrollWidth, document.documentElement.scrollHeight]"
    )
    for number, top in enumerate(range(0, height, piece_height), start=1):
        path = f"{stem}-{number}.png" if height > piece_height else f"{stem}.png"
        clip = {"x": 0, "y": top, "width": width, "height": min(piece_height, height - top)}
        page.screenshot(path=path, clip=clip, full_page=True)
        print(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="+", type=Path, help=".html, .svg or .ipynb")
    parser.add_argument("-o", "--output", type=Path, default=Path(), help="folder for the PNGs")
    parser.add_argument("--theme", choices=THEMES, help="only this theme")
    parser.add_argument("--bare", action="store_true", help="strip styles and scripts, as GitHub")
    parser.add_argument("--width", type=int, default=1000, help="of the window, in pixels")
    parser.add_argument("--height", type=int, default=1600, help="of one piece, in pixels")
    parser.add_argument("--scale", type=float, default=1, help="2 for a sharp picture")
    options = parser.parse_args()
    executable = shutil.which("chromium") or parser.error("chromium was not found on PATH")
    themes = [options.theme] if options.theme else ["light"] if options.bare else THEMES
    options.output.mkdir(parents=True, exist_ok=True)
    with chromium(executable) as browser:
        for path in options.files:
            html = notebook_html(path) if path.suffix == ".ipynb" else path.read_text("utf-8")
            for theme in themes:
                page = show(
                    browser,
                    html,
                    theme,
                    bare=options.bare,
                    width=options.width,
                    scale=options.scale,
                )
                name = f"{path.stem}-{'bare' if options.bare else theme}"
                photograph(page, options.output / name, options.height)
                page.close()


if __name__ == "__main__":
    main()
