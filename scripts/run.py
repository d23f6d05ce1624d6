"""Usage: python3 scripts/run.py TASK [arguments for JupyterLab, pytest or conda]

  lab     opens the notebooks in JupyterLab, at the tour
  course  opens them at the course in SPIR-V
  test    runs the tests
  tools   installs glslang, SPIRV-Tools and Graphviz for those, with micromamba, mamba or conda

The first three need only Python and pip. On first use they install spvnb in .venv, with the
Slang compiler where it has a wheel. `tools` installs in .tools.
SPVNB_VENV and SPVNB_TOOLS name other folders.
"""

import importlib.util
import json
import os
import shlex
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / os.environ.get("SPVNB_VENV", ".venv")
TOOLS = ROOT / os.environ.get("SPVNB_TOOLS", ".tools")
IS_WINDOWS = os.name == "nt"
VENV_PROGRAMS = VENV / ("Scripts" if IS_WINDOWS else "bin")
TOOL_PROGRAMS = TOOLS / ("Library/bin" if IS_WINDOWS else "bin")
PYTHON = str(VENV_PROGRAMS / "python")


def install(extras):
    """Does nothing if these extras were installed from the same pyproject.toml."""
    stamp = VENV / f"spvnb-{extras}.toml"
    project = (ROOT / "pyproject.toml").read_bytes()
    if stamp.is_file() and stamp.read_bytes() == project:
        return
    print(f"Installing spvnb and its libraries in {VENV.name} ...", flush=True)
    # Debian's Python has no ensurepip without python3-venv. Its own pip can do the job.
    with_pip = importlib.util.find_spec("ensurepip") is not None
    if not shutil.which("pip", path=VENV_PROGRAMS):
        venv.create(VENV, with_pip=with_pip, symlinks=not IS_WINDOWS)
    pip = [PYTHON, "-m", "pip"] if with_pip else [sys.executable, "-m", "pip", "--python", PYTHON]
    # Most of the libraries' files are never imported, and Python compiles the others on first use.
    editable = [*pip, "install", "--quiet", "--no-compile", "--editable"]
    if status := subprocess.call([*editable, f".[{extras}]"]):
        sys.exit(status)
    # Only pip knows whether there is a wheel for this Python and system.
    if subprocess.call([*editable, ".[slang]", "--only-binary=slangpy"], stderr=subprocess.DEVNULL):
        print(
            "Going on without Slang, which pip could not install here, so `%%glsl` needs glslang.\n"
            f'To see why, or to try again: {shlex.join(pip)} install --editable ".[slang]"',
            flush=True,
        )
    stamp.write_bytes(project)


def hand_over(*arguments):
    command = [PYTHON, "-m", *arguments]
    return subprocess.call(command) if IS_WINDOWS else os.execv(PYTHON, command)


def lab(*arguments, start="notebooks/tour.ipynb"):
    install("lab,dask")
    # The notebooks link to the manual, which should open as pages and not in the editor.
    overrides = VENV / "share/jupyter/lab/settings/overrides.json"
    if not overrides.exists():
        overrides.parent.mkdir(parents=True, exist_ok=True)
        viewers = {"defaultViewers": {"markdown": "Markdown Preview"}}
        overrides.write_text(json.dumps({"@jupyterlab/docmanager-extension:plugin": viewers}))
    warm = [PYTHON, "-m", "spvnb", "doctor", "--warm"]
    subprocess.Popen(warm, stdout=subprocess.DEVNULL)
    # JupyterLab opens nothing outside the folder that it serves, so that must hold the manual too.
    return hand_over("jupyterlab", "--notebook-dir=.", start, *arguments)


def course(*arguments):
    return lab(*arguments, start="notebooks/course/README.md")


def test(*arguments):
    install("test")
    return hand_over("pytest", "-n", "auto", "--maxprocesses=4", *arguments)


def tools(*arguments):
    conda = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
    if conda is None:
        return (
            "This needs micromamba, mamba or conda, as in https://conda-forge.org/download/\n"
            "Without them: `apt install glslang-tools spirv-tools graphviz`, "
            "or `brew install glslang spirv-tools graphviz`"
        )
    action = "update" if (TOOLS / "conda-meta").is_dir() else "create"
    command = [conda, "env", action, "--prefix", TOOLS, "--file", "environment.yml", *arguments]
    unattended = {"CONDA_ALWAYS_YES": "true", "MAMBA_ALWAYS_YES": "true"}
    status = subprocess.call(command, env=os.environ | unattended)
    if status == 0:
        print(f"`lab` and `test` now find the tools. For other uses, put {TOOL_PROGRAMS} on PATH.")
    return status


def main(task="", *arguments):
    tasks = {"lab": lab, "course": course, "test": test, "tools": tools}
    if task not in tasks:
        return __doc__
    if sys.version_info < (3, 11):  # noqa: UP036
        return "spvnb needs Python 3.11 or later"
    os.chdir(ROOT)
    os.environ["PATH"] = os.pathsep.join(
        [str(VENV_PROGRAMS), str(TOOL_PROGRAMS), *os.get_exec_path()]
    )
    return tasks[task](*arguments)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
