"""Every operation that Vulkan has, at every width and on edge values, against a real driver."""

import numpy as np
import pytest
from helpers.operands import first_difference, identical, ulp
from helpers.operations_module import on_lavapipe
from helpers.vulkan_cases import SUBJECTS

CASES_PER_MODULE = 16
"""The time to compile grows faster than the module."""
FEWEST_LANES = 100


def is_denormal(x):
    return (x != 0) & (abs(x) < np.finfo(x.dtype).tiny) if x.dtype.kind == "f" else False


@np.errstate(all="ignore")
def differences(case, results):
    operands, found = case.operands(), []
    wide = [x.astype(np.float64) if x.dtype.kind == "f" else x for x in operands]
    for ours, theirs in zip(case.evaluate(operands), results, strict=True):
        counts = np.ones(ours.shape, bool) & case.details.get("defined", lambda *_: True)(*wide)
        agrees = identical(ours, theirs)
        if ours.dtype.kind == "f":
            # Vulkan may flush a denormal result to zero.
            agrees |= is_denormal(ours) & (theirs == 0)
            agrees |= case.details.get("signless", False) & (ours == theirs)
        if "error" in case.details:
            error = case.details["error"](ours.dtype, *wide)
            counts &= np.isfinite(error)
            for x in wide:
                counts &= np.isfinite(x).reshape(-1, x.shape[-1]).all(axis=0)
            exact = theirs.astype(np.float64)
            # The table rounds too.
            agrees |= abs(ours - exact) <= error + ulp(exact, ours.dtype) * (error > 0)
        if counts.reshape(-1, counts.shape[-1]).any(axis=0).sum() < FEWEST_LANES:
            found.append(f"{case} is compared on too few lanes")
        found += first_difference(case, agrees | ~counts, operands, ours, theirs)
    return found


@pytest.mark.parametrize("subject", SUBJECTS)
def test_the_table_gives_what_lavapipe_gives(subject, also_validate):
    cases, found = SUBJECTS[subject], []
    for start in range(0, len(cases), CASES_PER_MODULE):
        some = cases[start : start + CASES_PER_MODULE]
        for case, results in zip(some, on_lavapipe(some, also_validate), strict=True):
            found += differences(case, results)
    assert not found, "\n".join(found)
