"""Outside programs get their arguments as they are, and every failure is a SpirvError."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from spvnb.support import toolchain
from spvnb.support.errors import SpirvError


def python(code, *arguments, **options):
    return toolchain.run(sys.executable, ["-c", code, *arguments], **options)


def test_data_and_arguments_arrive_untouched():
    code = "import sys; sys.stdout.buffer.write(sys.argv[1].encode() + sys.stdin.buffer.read())"
    assert python(code, "$HOME; * 'a'", data=b"\0\xff").stdout == b"$HOME; * 'a'\0\xff"


def test_failure_carries_the_message_unless_unchecked():
    code = "raise SystemExit('no good')"
    with pytest.raises(SpirvError, match="failed with status 1: no good"):
        python(code)
    assert python(code, check=False).returncode == 1


def test_time_limit():
    with pytest.raises(SpirvError, match=r"did not finish within 0\.2 s"):
        python("import time; time.sleep(30)", timeout=0.2)


def test_argument_that_cannot_be_passed():
    with pytest.raises(SpirvError, match="cannot run"):
        python("pass", "a\0b")


@pytest.mark.parametrize(
    ("program", "package"),
    [
        ("dot", "graphviz"),
        ("spirv-val", "spirv-tools"),
        ("glslang", "glslang"),
        ("glslc", "shaderc"),
    ],
)
def test_missing_program_says_how_to_install_it(program, package, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert toolchain.find(program) is None
    with pytest.raises(SpirvError, match=f"{program} was not found.*conda-forge {package}"):
        toolchain.run(program)


@pytest.mark.parametrize(
    ("cell", "program"),
    [
        ("module.validate()", "spirv-val"),
        ("module.cfg().dot", "dot"),
        ("spvnb.compile('void main() {}', 'comp', compiler='glslang')", "glslang"),
    ],
)
def test_in_a_notebook_a_missing_program_is_one_line(cell, program, tmp_path):
    script = f"""
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
shell.run_cell("import spvnb; module = spvnb.examples()['teaching/for.frag.spv']")
shell.run_cell({cell!r})"""
    environment = os.environ | {"PATH": str(tmp_path), "IPYTHONDIR": str(tmp_path)}
    said = subprocess.check_output(
        [sys.executable, "-c", script],
        env=environment,
        cwd=tmp_path,
        text=True,
        stderr=subprocess.STDOUT,
    )
    (line,) = said.strip().splitlines()
    assert f"found on PATH; install {program} with" in line


def test_a_program_that_a_thread_runs_ends_with_the_block(tmp_path):
    started = tmp_path / "started"
    code = f"import time; open({str(started)!r}, 'w'); time.sleep(60)"
    with ThreadPoolExecutor(1) as pool:
        with toolchain.Children() as children:
            running = pool.submit(children.run, sys.executable, ["-c", code])
            while not (started.exists() or running.done()):
                time.sleep(0.01)
        assert running.result(timeout=30).returncode != 0
    with pytest.raises(SpirvError, match="was not run"):
        children.run(sys.executable)
