"""The course's checker, its lessons, and the solutions that they print."""

import importlib
import re
import sys
from pathlib import Path
from unittest.mock import patch

import nbformat

import spvnb

COURSE = Path(__file__).parents[2] / "notebooks" / "course"
with patch.object(sys, "path", [str(COURSE), *sys.path]):
    exercises, figures, frames = map(importlib.import_module, ("exercises", "figures", "frames"))
check, framed = exercises.check, exercises.framed

LESSONS = {path.name: nbformat.read(path, 4).cells for path in sorted(COURSE.glob("*.ipynb"))}
CELLS = [cell for cells in LESSONS.values() for cell in cells]
_SOLUTION = re.compile(r"<summary>Solution to (\S+)</summary>\n\n```python\n(.*?)```", re.DOTALL)
SOLUTIONS = dict(found for cell in CELLS for found in _SOLUTION.findall(cell.source))


def answer_of(code):
    names = {"spvnb": spvnb, "examples": spvnb.examples(), "check": check}
    exec(code, names)
    return names["answer"]
