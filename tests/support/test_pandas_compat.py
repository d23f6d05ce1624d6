"""Tables behave alike on every supported pandas."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import spvnb
from spvnb.support.pandas_compat import STR


def test_text_keeps_its_nulls_as_nan():
    texts = pd.Series(["a", None], dtype="category").astype(STR)
    assert texts[0] == "a"
    assert texts[1] is np.nan
    assert (texts == "a").dtype == bool


def test_a_table_is_its_holders_to_change(examples):
    module = examples["teaching/if.frag.spv"]
    mine = module.instructions
    mine.loc[0, "position"] = 99
    assert module.instructions.loc[0, "position"] == 0


def test_no_option_of_pandas_is_changed():
    code = """
import pandas as pd
options = lambda: (pd.options.future.infer_string, pd.options.mode.copy_on_write)
before = options()
import spvnb
spvnb.examples().modules
assert options() == before"""
    subprocess.run([sys.executable, "-Wignore", "-c", code], check=True)


def test_the_source_does_not_spell_what_pandas_2_takes_otherwise():
    """Write `STR` for "str", and `lazy_copy(table)` for a shallow copy."""
    spelling = re.compile(r'^(?!\s*(>>>|\.\.\.)).*("str"|deep=False).*', re.MULTILINE)
    found = [
        f"{path.name}: {hit[0].strip()}"
        for path in Path(spvnb.__file__).parent.rglob("*.py")
        for hit in spelling.finditer(path.read_text(encoding="utf-8"))
        if path.name != "pandas_compat.py"
    ]
    assert found == []
