"""The modules that have a twin: another with the same digest."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.support.pandas_compat import STR


def duplicates_frame(digests: "pd.Series[str]", sizes: NDArray[np.int64]) -> pd.DataFrame:
    """`digests` is indexed by name. The largest group comes first."""
    codes, _ = pd.factorize(digests)
    copies, firsts = np.bincount(codes)[codes], np.unique(codes, return_index=True)[1][codes]
    twins = np.lexsort((codes, -copies))[: np.count_nonzero(copies > 1)]
    names = digests.index
    return pd.DataFrame(
        {
            "group": pd.factorize(codes[twins])[0],
            "module": pd.Categorical(names[twins]),
            "original": pd.Categorical(names[firsts[twins]]),
            "copies": copies[twins],
            "size_bytes": sizes[twins],
            "digest": digests.astype(STR).array[twins],
        }
    )
