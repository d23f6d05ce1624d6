"""Execute notebooks in place: those named, or all under notebooks/.

What is saved holds no timings and nothing of the machine, and cell ids come from the cells' text,
so a second run changes only what the code changed. A notebook that fails is left as it was.
"""

import argparse
import hashlib
import os
import sys
from collections import Counter
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from spvnb.support.files import write_atomically

NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def normalise(notebook):
    notebook.metadata = nbformat.from_dict(METADATA)
    notebook.nbformat_minor = 5
    seen = Counter()
    for cell in notebook.cells:
        seen[cell.source] += 1
        cell.id = hashlib.sha256(f"{seen[cell.source]} {cell.source}".encode()).hexdigest()[:8]
        for transient in ("execution", "collapsed", "scrolled"):
            cell.metadata.pop(transient, None)
        for output in cell.get("outputs", ()):  # a dead widget would hide its still picture
            output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)


def run(path):
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(
        notebook,
        kernel_name="python3",
        timeout=600,
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        resources={"metadata": {"path": str(path.parent)}},
    ).execute()
    normalise(notebook)
    write_atomically(path, nbformat.writes(notebook) + "\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("notebooks", nargs="*", type=Path)
    paths = parser.parse_args().notebooks or [
        path
        for path in sorted(NOTEBOOKS.rglob("*.ipynb"))
        if ".ipynb_checkpoints" not in path.parts
    ]
    os.environ.pop("MPLBACKEND", None)  # with another back end, the kernel would show no plots
    os.environ.update(SPVNB_LAYOUT="bundled", SPVNB_PROGRESS="0")  # as in notebooks/conftest.py
    failed = False
    for path in paths:
        try:
            run(path)
            print(f"ran {path}")
        except CellExecutionError as error:
            failed = True
            print(f"{path} failed:\n{error}", file=sys.stderr)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
