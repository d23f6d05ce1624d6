"""The habits of pandas 3 that spvnb's tables rely on, for pandas 2 as well.

No option of pandas is set, as that would change the user's own code too.
"""

from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

Table = TypeVar("Table", pd.DataFrame, pd.Series)

_VERSION = tuple(int(part) for part in pd.__version__.split(".")[:2])
_NEWEST_TESTED = (3, 1)

STR: Any = (
    pd.StringDtype("pyarrow", na_value=np.nan)
    if _VERSION >= (2, 3)
    else pd.api.types.pandas_dtype("string[pyarrow_numpy]")
)
"""The dtype of text. pandas 3 calls it "str" and infers it. pandas 2 infers `object`, and takes
"str" to mean NumPy's, which turns a null into the text "None"."""


def dtype_name(dtype: Any) -> str:
    """The name that pandas 3 gives it, so that a stored name means the same to every pandas."""
    return "str" if dtype == STR else str(dtype)


def dtype_named(name: str) -> Any:
    return STR if name == "str" else pd.api.types.pandas_dtype(name)


def categories_dtype(distinct_texts: Any) -> pd.CategoricalDtype:
    """pandas would make a Python string of each text, only to check that no two are equal.

    So the index is told. That uses a private cache, and so only in the versions that were tested.
    """
    texts = pa.array(distinct_texts, pa.large_string())
    index = pd.Index(pd.array(texts, dtype=STR))
    if _VERSION <= _NEWEST_TESTED:
        vars(index).setdefault("_cache", {})["is_unique"] = True
    return pd.CategoricalDtype(index)


def lazy_copy(table: Table) -> Table:
    """A copy that its holder may change. It is free where pandas copies on write."""
    copies_on_write = _VERSION >= (3, 0) or pd.get_option("mode.copy_on_write") is True
    return table.copy(deep=not copies_on_write)
