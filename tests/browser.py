"""Pages in a real Chromium, styled as JupyterLab styles its outputs. Nothing is fetched.

    with chromium(need("chromium")) as browser:
        page = show(browser, module._repr_html_(), "dark")
        assert page.locator(".sv-title").is_visible()

`show(..., bare=True)` first removes styles and scripts, as GitHub's notebook viewer does.
"""

import re
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from jupyter_core.paths import jupyter_path
from playwright.sync_api import sync_playwright

THEMES = ("light", "dark")
OFFLINE_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
REMOVE_STYLES_AND_SCRIPTS = """() => {
    document.querySelectorAll('style, script').forEach(element => element.remove());
    document.querySelectorAll('[style]').forEach(element => element.removeAttribute('style'));
    document.body.style.font = '14px/1.5 sans-serif';
}"""


@contextmanager
def chromium(executable):
    """A headless browser, given the path of Chromium."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=OFFLINE_FLAGS)
        try:
            yield browser
        finally:
            browser.close()


@cache
def lab_css(theme):
    """JupyterLab's own rules and theme variables, as nbconvert ships them."""
    folders = map(Path, jupyter_path("nbconvert", "templates", "lab", "static"))
    static = next(folder for folder in folders if folder.is_dir())
    css = "".join(
        (static / name).read_text("utf-8") for name in ("index.css", f"theme-{theme}.css")
    )
    # JupyterLab itself gives its rules for code one class more than nbconvert's copy does.
    for_code = r"\.jp-RenderedHTMLCommon (:not\(pre\) > )?(pre|code)\b"
    return re.sub(for_code, r".jp-ThemedContainer \g<0>", css)


def lab_page(html, theme):
    """A document that holds `html` as the output of a cell."""
    return (
        f'<!DOCTYPE html><meta charset="utf-8"><style>{lab_css(theme)}</style>'
        f'<body class="jp-ThemedContainer" data-jp-theme-light="{str(theme == "light").lower()}" '
        'style="margin:16px;background:var(--jp-layout-color0)">'
        f'<div class="jp-RenderedHTMLCommon jp-RenderedHTML">{html}</div>'
    )


def show(browser, html, theme="light", *, bare=False, width=1000, scale=1):
    """A new Playwright page that shows a fragment, or a whole document, in the given theme."""
    page = browser.new_page(
        viewport={"width": width, "height": 200},
        device_scale_factor=scale,
        color_scheme=theme,
        offline=True,
        java_script_enabled=not bare,
    )
    is_document = re.match(r"\s*<(!doctype|html)", html, re.IGNORECASE)
    page.set_content(str(html) if is_document else lab_page(html, theme))
    if bare:
        page.evaluate(REMOVE_STYLES_AND_SCRIPTS)
    return page


OVERFLOWS = """() => [...document.querySelectorAll('.sv-node text, .sv-tag text')].map(text => {
    let box = text.previousElementSibling;
    while (box.tagName != 'rect' || box.getAttribute('rx') == 8 && box.nextSibling != text)
        box = box.previousElementSibling;
    const inner = text.getBoundingClientRect();
    return [text.textContent, Math.max(...[box, text.ownerSVGElement].map(element => {
        const outer = element.getBoundingClientRect();
        return Math.max(outer.left - inner.left, inner.right - outer.right,
                        outer.top - inner.top, inner.bottom - outer.bottom);
    }))];
})"""
