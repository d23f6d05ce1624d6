"""Slang, which comes with pip where it has a wheel."""

import os

import pytest
from helpers import tools

from spvnb.text.compilers import slang


def need_slang():
    """As `tools.need`, but SPVNB_SLANG_OPTIONAL lets a Python that has no wheel skip."""
    if slang.find_library() is None:
        stop = pytest.skip if os.environ.get("SPVNB_SLANG_OPTIONAL") else tools.missing
        stop('slangpy is missing: pip install ".[slang]"')


def hide_slang(monkeypatch):
    monkeypatch.setattr(slang, "find_library", lambda: None)
