"""What `scripts/run.py` installs and starts, seen through programs that only note their calls."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-ins are shell scripts")


@pytest.fixture
def run(tmp_path):
    log = tmp_path / "calls"
    for name in ("venv/bin/python", "venv/bin/pip", "conda/micromamba"):
        program = tmp_path / name
        program.parent.mkdir(parents=True, exist_ok=True)
        program.write_text(f'#!/bin/sh\necho "$* in $PWD with $PATH" >> "{log}"\n')
        program.chmod(0o755)

    def run(*arguments, calls, path=tmp_path / "conda"):
        log.write_text("")
        folders = {"SPVNB_VENV": tmp_path / "venv", "SPVNB_TOOLS": tmp_path / "tools", "PATH": path}
        command = [sys.executable, ROOT / "scripts/run.py", *arguments]
        done = subprocess.run(command, env=folders, cwd=tmp_path, capture_output=True, text=True)
        deadline = time.monotonic() + 30
        while log.read_text().count("\n") < calls and time.monotonic() < deadline:
            time.sleep(0.01)  # One call is in the background.
        assert log.read_text().count("\n") == calls
        return log.read_text() + done.stdout + done.stderr

    return run


def test_lab_installs_once_warms_kernels_and_serves_the_manual_too(run):
    calls = run("lab", calls=4)
    assert "install --quiet --no-compile --editable .[lab,dask]" in calls
    assert "--editable .[slang] --only-binary=slangpy" in calls and "without Slang" not in calls
    calls = run("lab", "--no-browser", calls=2)
    assert "-m spvnb doctor --warm" in calls
    assert f"--notebook-dir=. notebooks/tour.ipynb --no-browser in {ROOT} " in calls


def test_course_opens_its_contents_and_serves_the_manual_too(run):
    assert f"--notebook-dir=. notebooks/course/README.md in {ROOT} " in run("course", calls=4)


def test_lab_starts_where_slang_has_no_wheel_and_asks_only_once(run, tmp_path):
    with (tmp_path / "venv/bin/python").open("a") as program:
        program.write('case "$*" in *slang\\]*) exit 1;; esac')
    calls = run("lab", calls=4)
    assert "Going on without Slang" in calls and "-m jupyterlab" in calls
    assert "Slang" not in run("lab", calls=2)


def test_the_tools_are_found_where_they_were_installed(run, tmp_path):
    assert f"env create --prefix {tmp_path}/tools --file environment.yml" in run("tools", calls=1)
    assert re.search(f"-m pytest .* with .*{tmp_path}/tools/bin", run("test", calls=3))


def test_tools_without_conda_says_what_else_works(run, tmp_path):
    assert "apt install glslang-tools" in run("tools", calls=0, path=tmp_path)


def test_nothing_advises_an_install_from_pypi():
    folders = ("corpora", "docs", "notebooks", "scripts", "spvnb")
    files = [path for name in folders for path in (ROOT / name).rglob("*")] + [ROOT / "README.md"]
    by_name = re.compile(r"pip install (-\S+ )*\\?[\"']?spvnb\b(?! @)")
    texts = (path for path in files if path.suffix in (".py", ".md", ".ipynb", ".j2"))
    assert [path.name for path in texts if by_name.search(path.read_text(encoding="utf-8"))] == []
