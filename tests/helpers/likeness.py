"""What it means for two corpora to be the same, and sources that are hard to keep the same."""

import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
from helpers.packing import ONE, THREE, TWO, swapped
from pandas.testing import assert_frame_equal

import spvnb
from spvnb.support.pandas_compat import STR

ODD_MODULES = {
    "b/plain.spv": ONE,
    "b/swapped.spv": swapped(TWO),
    "a/padded.spv": TWO + bytes(10),
    "größe <1>.spv": THREE,
    "a/cut.spv": ONE[:130],
    "empty.spv": b"",
}


def user_columns():
    """Four rows of every kind of column that a store keeps."""
    days = pd.to_datetime(["2024-02-29", None, "1969-12-31", "2200-01-01"])
    return {
        "small": np.array([-128, 0, 1, 127], np.int8),
        "hash": np.array([2**64 - 1, 0, 2**53 + 1, 3], np.uint64),
        "half": np.array([0.5, np.inf, np.nan, 1], np.float16),
        "time ms": [0.1, np.nan, -0.0, 1e300],
        "flag": [True, False, True, True],
        "maybe": pd.array([True, None, False, True], "boolean"),
        "registers": pd.array([2**53 + 1, None, 0, -1], "Int64"),
        "ratio": pd.array([0.5, None, 1, 2], "Float32"),
        "note": pd.array(["", None, "nan", "=1+1 ü"], STR),
        "nothing": pd.array([None] * 4, STR),
        "text": pd.array(["x", None, "y", "z"], "string"),
        "grade": pd.Categorical(["low", None, "high", "low"], ["low", "unused", "high"], True),
        "team": pd.Categorical(["z", "a", "z", "m"], ["z", "m", "a"]),
        "key": pd.Categorical.from_codes([0, -1, 1, 0], np.array([2**63 + 1, 0], np.uint64)),
        "bin": pd.cut([1, 50, np.nan, 7], [0, 5, 100]),
        "day": days.as_unit("s"),
        "moment": days.as_unit("ns").tz_localize("Asia/Tokyo"),
        "month": days.to_period("M"),
        "took": pd.to_timedelta([1, None, 3, 4], unit="ms").as_unit("ms"),
        "tags": np.array([["a"], [], None, ["b", "c"]], object),
        "blob": np.array([b"\xff", b"", None, b"\0"], object),
        "price": np.array([Decimal("1.50"), None, Decimal("2.25"), Decimal("0.00")], object),
        "sparse": np.array([True, None, False, None], object),
        "arrow": pd.array([1, None, 3, 4], "int16[pyarrow]"),
    }


def quietly(function, *arguments, **options):
    with warnings.catch_warnings(action="ignore", category=spvnb.SpirvWarning):
        return function(*arguments, **options)


def odd_corpus():
    return quietly(spvnb.load, ODD_MODULES).assign(**user_columns())


def binaries(corpus):
    return [(module.name, module.to_bytes()) for module in corpus]


def assert_same(ours, expected):
    assert quietly(binaries, ours) == binaries(expected)
    assert_frame_equal(ours.modules, expected.modules, check_exact=True)
    assert_frame_equal(ours.errors, expected.errors)


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
