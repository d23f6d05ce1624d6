"""Open the notebooks (`lab`) or run the tests (`test`), in an environment made on first use.

It needs only Python and pip. Further arguments go to JupyterLab or pytest. The environment is
`.venv`, or the folder that SPVNB_VENV names.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
COMMANDS = {
    "lab": ["jupyterlab", "--notebook-dir=notebooks", "notebooks/tour.ipynb"],
    "test": ["pytest", "-n", "auto", "--maxprocesses=4"],
}
EXTRAS = {"lab": "lab,dask", "test": "test"}


def main(task="", *arguments):
    if task not in COMMANDS:
        return __doc__
    if sys.version_info < (3, 11):  # noqa: UP036
        return "spvnb needs Python 3.11 or later"
    folder = ROOT / os.environ.get("SPVNB_VENV", ".venv")
    programs = folder / ("Scripts" if os.name == "nt" else "bin")
    python, stamp = str(programs / "python"), folder / f"spvnb-{task}.toml"
    project = (ROOT / "pyproject.toml").read_bytes()
    if not stamp.is_file() or stamp.read_bytes() != project:
        print(f"Installing spvnb and its libraries in {folder.name} ...", flush=True)
        if not (folder / "pyvenv.cfg").is_file():
            venv.create(folder, with_pip=True)
        install = [python, "-m", "pip", "install", "--quiet", "--editable", f".[{EXTRAS[task]}]"]
        if status := subprocess.call(install, cwd=ROOT):
            return status
        stamp.write_bytes(project)
    os.environ["PATH"] = f"{programs}{os.pathsep}{os.environ['PATH']}"
    os.chdir(ROOT)
    return os.execv(python, [python, "-m", *COMMANDS[task], *arguments])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
