"""The similarity of `families`, worked out plainly from the manual's definition, for all pairs."""

from collections import Counter

import numpy as np
from helpers.editing import Id, Result, parse, result_of
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from spvnb.grammar import Op
from spvnb.ir.debug import debug_information


def shingles(module):
    code = parse(module)[1]
    outlines = {
        result_of(line): tuple(None if isinstance(word, Id) else word for word in line)
        for line in reversed(code)
    }

    def spelt(word):
        return "result" if isinstance(word, Result) else outlines.get(word)

    return Counter(
        tuple(line[:2])
        if line[0] == Op.EntryPoint
        else tuple(spelt(word) if isinstance(word, Id) else word for word in line)
        for line, is_debug in zip(code, debug_information(module._batch), strict=True)
        if not is_debug
    )


def similarities(modules):
    """A square matrix of Jaccard indices. Each repeat of a shingle is a column of its own."""
    numbers, rows, columns = {}, [], []
    for row, module in enumerate(modules):
        for shingle, count in shingles(module).items():
            rows += [row] * count
            columns += [numbers.setdefault((shingle, at), len(numbers)) for at in range(count)]
    held = sparse.csr_array((np.ones(len(rows), np.int32), (rows, columns)))
    both = (held @ held.T).toarray()
    return both / (both.diagonal()[:, None] + both.diagonal() - both)


def recall(matrix, family, threshold):
    """The share of the pairs that reach the threshold which are in one family, and their number."""
    one, other = np.nonzero(np.triu(matrix >= threshold, 1))
    family = np.asarray(family)
    return (family[one] == family[other]).mean(), len(one)


def true_families(matrix, threshold):
    return connected_components(sparse.csr_array(matrix >= threshold))[1]
