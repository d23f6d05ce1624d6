"""Starts each notebook's kernel so that its output does not depend on the machine."""

import pytest


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPVNB_LAYOUT", "bundled")
        patch.setenv("SPVNB_PROGRESS", "0")
        patch.delenv("MPLBACKEND", raising=False)
        return (yield)
