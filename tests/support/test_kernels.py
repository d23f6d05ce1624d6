"""The kernel cache: what invalidates an entry, and that nothing depends on having one."""

import importlib
import os
import re
import subprocess
import sys

import numpy as np
import pytest

from spvnb.support.kernel_cache import cache_folder

SOURCES = {
    "sample_constants": """
import enum
from typing import NamedTuple
import numpy as np
STEP = 3
SCALE = 2
UNRELATED = 0
TABLE = np.array([5, 7])
class Kind(enum.IntEnum):
    FIRST = 11
class Pair(NamedTuple):
    left: int
    right: int
class Span(NamedTuple):
    start: int
    stop: int
""",
    "sample_parts": """
import sample_constants
from numba.extending import intrinsic
from sample_constants import STEP, TABLE, Kind, Span
from spvnb.support.kernels import subkernel
def _emit(builder, value):
    return builder.add(value, value.type(13))
@intrinsic
def raised(_, value):
    return value(value), lambda context, builder, _, arguments: _emit(builder, arguments[0])
@subkernel
def inner(x, extra=17):
    return raised(x) * sample_constants.SCALE + TABLE[1] + Kind.FIRST + Span(1, 4).stop + extra
@subkernel
def outer(x):
    '''A docstring.'''
    return inner(x) + STEP
""",
    "sample_kernels": """
from sample_parts import outer
from spvnb.support.kernels import kernel
@kernel
def fill(pair, out):
    out[0] = outer(pair.left) + 100
""",
}
RESULT = (1 + 13) * 2 + 7 + 11 + 4 + 17 + 3 + 100


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Imports the sources afresh, with an edit, and gives the result and whether it was cached."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)

    def run(old="", new=""):
        assert old in "".join(SOURCES.values())
        for name, source in SOURCES.items():
            (tmp_path / f"{name}.py").write_text(source.replace(old, new))
            sys.modules.pop(name, None)
        importlib.invalidate_caches()
        fill, out = importlib.import_module("sample_kernels").fill, np.zeros(1, np.int64)
        fill(sys.modules["sample_constants"].Pair(1, 2), out)
        return out[0], bool(fill.stats.cache_hits)

    return run


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        ("+ 100", "+ 101", 1),
        ("inner(x) + STEP", "inner(x) - STEP", -6),
        ("STEP = 3", "STEP = 4", 1),
        ("SCALE = 2", "SCALE = 3", 14),
        ("[5, 7]", "[5, 9]", 2),
        ("FIRST = 11", "FIRST = 12", 1),
        ("extra=17", "extra=19", 2),
        ("type(13)", "type(14)", 2),
        ("left: int\n    right: int", "right: int\n    left: int", 2),
        ("start: int\n    stop: int", "stop: int\n    start: int", -3),
    ],
)
def test_a_change_to_anything_that_a_kernel_is_made_from_recompiles_it(run, old, new, change):
    assert run() == (RESULT, False)
    assert run(old, new) == (RESULT + change, False)


def test_other_edits_recompile_nothing(run):
    run()
    for edit in [
        ("UNRELATED = 0", "UNRELATED = 1"),
        ("A docstring.", "Another."),
        ("@kernel", "# A comment.\n\ndef other(): ...\n@kernel"),
    ]:
        assert run(*edit) == (RESULT, True)


@pytest.mark.parametrize("damage", [lambda data: data[:200], lambda data: data[:-9] + bytes(9)])
def test_a_damaged_entry_is_replaced(run, damage):
    run()
    (entry,) = cache_folder().iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert [run(), run()] == [(RESULT, False), (RESULT, True)]


def test_kernels_work_where_the_cache_cannot_be_made(run, tmp_path):
    (tmp_path / "cache").write_text("a file, where a folder should be")
    assert [run(), run()] == [(RESULT, False)] * 2


def test_entries_that_were_not_used_for_a_month_are_removed(run):
    run()
    (used,) = cache_folder().iterdir()
    unused = used.with_stem("unused")
    unused.touch()
    for entry in (used, unused):
        os.utime(entry, (0, 0))
    run()
    run("+ 100", "+ 101")
    assert (used.exists(), unused.exists()) == (True, False)


def in_new_process(folder, prelude="", **environment):
    code = f"""{prelude}
import numpy, sample_constants, sample_kernels
out = numpy.zeros(1, numpy.int64)
sample_kernels.fill(sample_constants.Pair(1, 2), out)
print(out[0], bool(sample_kernels.fill.stats.cache_hits))"""
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, cwd=folder, env=os.environ | environment, text=True)


def test_another_process_finds_the_entry(run, tmp_path):
    run()
    assert in_new_process(tmp_path, PYTHONHASHSEED="1") == f"{RESULT} True\n"


def test_kernels_work_on_a_full_disk(run, tmp_path):
    pytest.importorskip("resource")
    run("+ 100", "+ 100 + 0")
    (entry,) = cache_folder().iterdir()
    entry.unlink()
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert in_new_process(tmp_path, limit) == f"{RESULT} False\n"
    assert not list(cache_folder().iterdir())


@pytest.fixture
def notices(monkeypatch, capsys):
    """What was said in a notebook where every compile counts as long."""
    monkeypatch.setitem(sys.modules, "ipykernel", sys.modules.get("ipykernel"))
    monkeypatch.delenv("SPVNB_PROGRESS", raising=False)
    monkeypatch.setattr("spvnb.support.progress.QUIET_SECONDS", 0)
    monkeypatch.setattr("spvnb.support.kernels._Notice._PAUSE_SECONDS", 0)
    return lambda: capsys.readouterr().err


def test_a_long_wait_is_explained_once(run, notices, monkeypatch):
    run()
    assert re.fullmatch(r"Compiling kernels of sample_kernels\. .*doctor --warm.*\n", notices())
    monkeypatch.setattr("spvnb.support.kernels._Notice._PAUSE_SECONDS", 1000)
    run("+ 100", "+ 101")
    assert notices() == ""


def test_the_explanation_names_a_cache_that_cannot_be_written(run, notices, tmp_path):
    (tmp_path / "cache").touch()
    run()
    assert "cannot be written" in notices()


def test_nothing_is_said_of_a_short_wait_or_when_progress_is_off(run, notices, monkeypatch):
    monkeypatch.setenv("SPVNB_PROGRESS", "0")
    run()
    monkeypatch.delenv("SPVNB_PROGRESS")
    monkeypatch.setattr("spvnb.support.progress.QUIET_SECONDS", 1000)
    run("+ 100", "+ 101")
    assert notices() == ""
