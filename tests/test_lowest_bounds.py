"""`scripts/lowest_bounds.py`, which a new extra in pyproject.toml can stop."""

import runpy
from pathlib import Path


def test_only_the_libraries_of_users_are_pinned(capsys):
    runpy.run_path(str(Path(__file__).parents[1] / "scripts/lowest_bounds.py"), run_name="__main__")
    pinned = {line.partition("==")[0] for line in capsys.readouterr().out.split()}
    assert {"pandas", "dask"} <= pinned
    assert not {"pytest", "mkdocs", "mypy"} & pinned
