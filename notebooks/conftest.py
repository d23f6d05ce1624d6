"""Starts each notebook's kernel so that its output does not depend on the machine."""

import pytest


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    # nbval passes over a PNG, whose bytes differ between builds of zlib, unless it is inside HTML.
    item.parent.sanitize_patterns[r"data:image/png;base64,[^\"]*"] = "PNG"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPVNB_LAYOUT", "bundled")
        patch.setenv("SPVNB_PROGRESS", "0")
        patch.delenv("MPLBACKEND", raising=False)
        return (yield)
