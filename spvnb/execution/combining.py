"""The operations by which subgroups and atomics combine the values of many lanes.

They are ufuncs, since a scan over thousands of lanes needs `accumulate`.
"""

from typing import Any

import numpy as np

# By the end of an instruction's name. An initial S or U says how the integers are read.
COMBINERS: dict[str, np.ufunc] = {
    **dict.fromkeys(("IAdd", "FAdd"), np.add),
    **dict.fromkeys(("IMul", "FMul"), np.multiply),
    **dict.fromkeys(("SMin", "UMin"), np.minimum),
    **dict.fromkeys(("SMax", "UMax"), np.maximum),
    "FMin": np.fmin,
    "FMax": np.fmax,
    "And": np.bitwise_and,
    "Or": np.bitwise_or,
    "Xor": np.bitwise_xor,
}


def combined_as(operation: str, dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The dtype as which an operation reads its operands, whatever sign their type has."""
    kind = {"S": "i", "U": "u"}.get(operation[0])
    return np.dtype(f"{kind}{dtype.itemsize}") if kind else dtype


def identity(operation: str, dtype: np.dtype[Any]) -> Any:
    """The value that changes nothing when it is combined with another."""
    if operation in ("FMin", "FMax"):
        return np.inf if operation == "FMin" else -np.inf
    if operation.endswith(("Min", "Max")):
        return np.iinfo(dtype).max if operation.endswith("Min") else np.iinfo(dtype).min
    return np.array(COMBINERS[operation].identity).astype(dtype)
