"""Print pip constraints that pin each library that users install to its lowest allowed version."""

import re
import tomllib
from pathlib import Path

DEVELOPERS_EXTRAS = {"test", "docs", "lint"}


def main():
    text = (Path(__file__).resolve().parents[1] / "pyproject.toml").read_text(encoding="utf-8")
    project = tomllib.loads(text)["project"]
    requirements = project["dependencies"]
    for extra, listed in project["optional-dependencies"].items():
        requirements += [] if extra in DEVELOPERS_EXTRAS else listed
    for requirement in requirements:
        bound = re.match(r"([\w.-]+)(?:\[.*\])?[>=]=([\d.]+)", requirement)
        if bound is None:
            raise SystemExit(f"pyproject.toml: {requirement} has no lowest version")
        print(f"{bound[1]}=={bound[2]}")
    print("jupyterlab-widgets<3")  # ipywidgets 7.7.1 needs this, but does not declare it.


if __name__ == "__main__":
    main()
