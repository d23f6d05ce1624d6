"""Derivatives over quads, against a loop over single lanes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spvnb.execution.quads import derivative, differences, incomplete_quads

WHOLE = st.sets(st.integers(0, 5), min_size=1).map(
    lambda quads: [4 * quad + place for quad in quads for place in range(4)]
)
LANES = (WHOLE | st.sets(st.integers(0, 15), min_size=1)).map(lambda each: np.array(sorted(each)))
# For each place in a quad, the places whose difference it gets.
PAIRS = {
    "OpDPdxFine": [(1, 0), (1, 0), (3, 2), (3, 2)],
    "OpDPdyFine": [(2, 0), (3, 1), (2, 0), (3, 1)],
    "OpDPdxCoarse": [(1, 0)] * 4,
    "OpDPdyCoarse": [(2, 0)] * 4,
}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("OpDPdx", [2, 2, -6, -6]),
        ("OpDPdy", [9, 1, 9, 1]),
        ("OpFwidth", [11, 3, 15, 7]),
        ("OpFwidthFine", [11, 3, 15, 7]),
        ("OpFwidthCoarse", [11] * 4),
    ],
)
def test_one_quad(name, expected):
    assert derivative(name, np.arange(4), np.float32([1, 3, 10, 4])).tolist() == expected


@given(LANES, st.sampled_from(["f2", "f4", "f8"]))
def test_a_difference_needs_both_of_its_lanes(lanes, dtype):
    value = np.random.default_rng(0).integers(-99, 99, (2, len(lanes))).astype(dtype)
    of = dict(zip(lanes, value.T, strict=True))
    for name, pairs in PAIRS.items():
        result = derivative(name, lanes, value)
        assert result.dtype == dtype
        for lane, got in zip(lanes, result.T, strict=True):
            high, low = (lane - lane % 4 + place for place in pairs[lane % 4])
            assert (got == (of[high] - of[low] if {high, low} <= set(of) else 0)).all()
    fine = [derivative(name, lanes, value) for name in ("OpDPdxFine", "OpDPdyFine")]
    assert np.array_equal(differences(lanes, value), fine)


def test_a_shared_value_does_not_change():
    assert derivative("OpFwidth", np.arange(8), np.float32([[1], [2]])).tolist() == [[0], [0]]


@given(LANES)
def test_incomplete_quads(lanes):
    expected = [sum(other // 4 == lane // 4 for other in lanes) < 4 for lane in lanes]
    assert incomplete_quads(lanes).tolist() == expected


def test_four_lanes_in_a_row_can_straddle_two_quads():
    lanes = np.arange(2, 6)
    assert incomplete_quads(lanes).all()
    assert derivative("OpDPdy", lanes, np.float32([1, 2, 4, 8])).tolist() == [0] * 4
