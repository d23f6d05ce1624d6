import numpy as np
import pandas as pd
import pytest

from spvnb.binary.distinct import SKIP, distinct


@pytest.mark.parametrize(("size", "variety"), [(0, 1), (1, 1), (50, 9), (400_000, 1 << 40)])
def test_keys_are_numbered_as_they_first_appear(size, variety):
    """The largest outgrows its first two tables."""
    keys = np.random.default_rng(0).integers(variety, size=size)
    keys[3::7] = SKIP
    codes, firsts = distinct(keys)
    expected, values = pd.factorize(np.where(keys == SKIP, np.nan, keys))
    assert np.array_equal(codes, expected)
    assert np.array_equal(keys[firsts], values)
