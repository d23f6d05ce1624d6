import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spvnb.support.arrays import lookup


@pytest.mark.parametrize("dtype", [np.bool_, np.uint16, np.int32, np.int64, np.float64])
@given(st.lists(st.integers(0, 999), min_size=1), st.data())
def test_lookup_is_indexing_with_a_filler(dtype, values, data):
    table = np.array(values).astype(dtype)
    at = data.draw(st.lists(st.integers(-1, len(values) - 1)))
    found = lookup(table[::-1], np.array(at, np.int64), 1)
    assert found.dtype == dtype
    assert found.tolist() == [1 if place < 0 else table[::-1][place] for place in at]


def test_lookup_keeps_its_bounds():
    with pytest.raises(IndexError):
        lookup(np.arange(3), np.array([3]))
