"""The value graph folds inside a kernel, with arithmetic of its own. It must be the table's."""

import numpy as np
from helpers.operands import EDGES, LANES, first_difference, identical
from helpers.vulkan_cases import SUBJECTS

from spvnb.analysis.values.ssa import arithmetic
from spvnb.grammar import Op

CHOSEN = [*range(EDGES**2), *range(LANES - 100, LANES)]


def width(dtype):
    return 1 if dtype.kind == "b" else 8 * dtype.itemsize


def code_of(name):
    return getattr(Op, name[2:]) if name.startswith("Op") else arithmetic.extended_code(name)


def is_ever_folded(code):
    return arithmetic.fold(code, 1, 1, 32, 32)[0]


def test_whatever_the_kernel_folds_is_what_the_table_gives():
    compared, found = set(), []
    for case in (case for cases in SUBJECTS.values() for case in cases):
        if not is_ever_folded(code := code_of(case.name)):
            continue
        operands = [x[..., CHOSEN] for x in case.operands()]
        [ours] = case.evaluate(operands)
        # The kernel works on scalars, so the first component stands for all.
        *operands, ours = (x.reshape(-1, len(CHOSEN))[0] for x in (*operands, ours))
        bits = [x.view(f"u{x.itemsize}").astype(np.int64).tolist() for x in operands]
        widths = width(operands[0].dtype), width(ours.dtype)
        folded = [arithmetic.fold(code, x[0], x[-1], *widths) for x in zip(*bits, strict=True)]
        is_known, theirs = np.array(folded).T
        theirs = theirs.astype(f"u{ours.itemsize}").view(ours.dtype)
        found += first_difference(
            case, identical(ours, theirs) | (is_known == 0), operands, ours, theirs
        )
        if is_known.sum() > 100:
            compared.add(code)
    assert not found, "\n".join(found)
    assert compared == set(filter(is_ever_folded, range((1 << 16) + 100)))
