"""What functions are called, and finding a function or a block by what a user calls it."""

import numpy as np
import pyarrow as pa

from spvnb.analysis.control import cfg
from spvnb.analysis.control.calls import entry_functions
from spvnb.binary.batch import Batch, per_batch
from spvnb.ir.id_lookup import find_among
from spvnb.ir.names import demangled, full_names
from spvnb.support.errors import NotFoundError


@per_batch
def function_names(batch: Batch) -> pa.Array:
    """By function: its full name without glslang's mangling."""
    return demangled(full_names(batch, cfg.functions(batch).rows))


def find_function(batch: Batch, wanted: int | str | None = None) -> int:
    """The number of a function of one module.

    None is the first entry point or, in a library, the first function that has blocks.
    """
    functions, entered = cfg.functions(batch), entry_functions(batch)
    if wanted is not None:
        return find_among(batch, functions.rows, wanted, "function")
    if not len(functions.rows):
        raise NotFoundError("the module has no functions", source=batch.names[0])
    return int(np.concatenate([entered[entered >= 0], np.flatnonzero(functions.has_body), [0]])[0])


def find_block(batch: Batch, wanted: int | str) -> int:
    """The number of a block of one module."""
    return find_among(batch, cfg.blocks(batch).rows, wanted, "block")
