"""Which modules a user means by names or by a mask."""

from collections.abc import Iterable
from itertools import compress
from typing import Any

import pandas as pd

from spvnb.support.errors import SpirvError


def selected_names(chosen: Iterable[Any], names: "list[str] | pd.Index[str]") -> list[str]:
    """A mask is a Series indexed by name, or a flag for each of `names`. Names are not checked."""
    if isinstance(chosen, str):
        return [chosen]
    values = chosen if isinstance(chosen, pd.Series) else pd.Series(list(chosen))
    if not pd.api.types.is_bool_dtype(values):
        return list(values.unique())
    marked = values.fillna(False).to_numpy(bool)
    if values.index.dtype.kind not in "iu":
        return list(values.index[marked])
    if len(marked) != len(names):
        raise SpirvError(f"the mask has {len(marked):,} flags for {len(names):,} modules")
    return list(compress(names, marked))
