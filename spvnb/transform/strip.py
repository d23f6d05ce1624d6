"""Removing debug information, and whatever was there only for its sake."""

import fnmatch
import re
from collections.abc import Sequence

import numpy as np

from spvnb.binary.batch import Batch
from spvnb.binary.literals import strings_at
from spvnb.grammar import Op
from spvnb.ir.debug import debug_information_but
from spvnb.ir.names import demangled
from spvnb.support.arrays import Rows
from spvnb.transform.rewrite import Rewrite, without


def strip(batch: Batch, keep_names: Sequence[str] = ()) -> Rewrite:
    """Without debug information, except for names that match one of the shell-style patterns."""
    kept = _named(batch, keep_names) if keep_names else np.empty(0, np.intp)
    return without(batch, debug_information_but(batch, kept))


def _named(batch: Batch, patterns: Sequence[str]) -> Rows:
    """A function's name also matches without glslang's mangling."""
    match, found = re.compile("|".join(map(fnmatch.translate, patterns))).match, []
    for opcode, slot in ((Op.Name, 1), (Op.MemberName, 2)):
        rows = batch.rows_of(opcode)
        names = strings_at(batch, rows, slot).dictionary_encode()
        forms = zip(
            names.dictionary.to_pylist(), demangled(names.dictionary).to_pylist(), strict=True
        )
        wanted = [name in patterns or bool(match(name) or match(bare)) for name, bare in forms]
        found.append(rows[np.array(wanted, np.bool_)[names.indices.to_numpy()]])
    return np.concatenate(found)
