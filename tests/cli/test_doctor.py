"""`spvnb doctor` tells the truth about a machine, and `--warm` leaves nothing to compile."""

import importlib
import pkgutil
import re
import sys
from importlib import metadata

import pandas as pd
import pytest
from click.testing import CliRunner
from helpers.compilers import hide_slang, need_slang

import spvnb
from spvnb.cli import main, warming
from spvnb.support.kernels import declared_kernels


def doctor(*arguments, **environment):
    return CliRunner().invoke(main, ["doctor", *arguments], env=environment)


def test_warming_reaches_every_kernel():
    for module in pkgutil.walk_packages(spvnb.__path__, "spvnb."):
        if module.name != "spvnb.__main__":
            importlib.import_module(module.name)
    declared = {name for name in declared_kernels() if name.startswith("spvnb.")}
    assert "spvnb.binary.decoder.decode_modules" in declared
    missed = sorted(declared.difference(*warming.warm()))
    assert not missed, f"no step in cli/warming.py reaches {', '.join(missed)}"


def test_warming_says_what_is_ready(monkeypatch):
    monkeypatch.setattr(warming, "warm", lambda: iter([{"a", "b"}, {"b", "c"}]))
    assert "3 kernels are ready in" in doctor("--warm").stdout


def test_a_bare_machine(tmp_path, monkeypatch):
    def version(name, installed=metadata.version):
        return installed("not-installed" if name == "dask" else name)

    monkeypatch.setattr(metadata, "version", version)
    hide_slang(monkeypatch)
    result = doctor(PATH=str(tmp_path), NUMBA_CACHE_DIR=str(tmp_path))
    assert result.exit_code == 0
    for line in [
        rf"pandas +{pd.__version__}",
        r"dask +missing; it adds spvnb.scan.*\n +pip install \"dask",
        r"slangpy +missing; it adds %%slang.*\n +pip install \"slangpy",
        r"dxc +missing; .*\n.*Vulkan SDK",
        r"spirv-val +missing; it adds validate.*\n.*conda-forge spirv-tools",
        rf"cache +{re.escape(str(tmp_path))}.spvnb, with 0 entries",
    ]:
        assert re.search(line, result.stdout), line


@pytest.mark.parametrize("program", ["glslang", "glslc", "spirv-val", "spirv-opt", "dot"])
def test_a_program_is_listed_with_its_version(need, program):
    path = re.escape(need(program))
    assert re.search(rf"{program} +\d+\.[\d.]+, {path}\n", doctor().stdout)


def test_slang_is_started_to_see_that_it_works(monkeypatch, tmp_path):
    need_slang()
    assert re.search(r"slangpy +Slang \d{4}\.[\d.]+, .*slang-compiler", doctor().stdout)
    (tmp_path / "library").write_text("damaged")
    monkeypatch.setattr("spvnb.text.compilers.slang.find_library", lambda: tmp_path / "library")
    assert re.search("slangpy +broken; Slang failed with status 1: OSError", doctor().stdout)


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a shell script")
def test_a_program_that_does_not_start(tmp_path):
    (tmp_path / "dot").write_text("#!/bin/sh\necho no library >&2; exit 127")
    (tmp_path / "dot").chmod(0o755)
    assert re.search("dot +broken; .*127: no library", doctor(PATH=str(tmp_path)).stdout)


def test_a_cache_that_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    for arguments, status in [((), 0), (("--warm",), 1)]:
        result = doctor(*arguments, NUMBA_CACHE_DIR=str(tmp_path / "file"))
        assert re.search("cannot be written .*set NUMBA_CACHE_DIR", result.output)
        assert result.exit_code == status
