"""What a module's memory model says of the environment that it runs in."""

import numpy as np

from spvnb.binary.batch import Batch
from spvnb.grammar import Op, enumerant
from spvnb.support.arrays import Mask, Rows


def in_kernel(batch: Batch, rows: Rows) -> Mask:
    """For each of these rows: has its module OpenCL's memory model?"""
    models = batch.rows_of(Op.MemoryModel)
    kernels = models[batch.word_at(models, 2) == enumerant("MemoryModel", "OpenCL")]
    return np.isin(batch.modules_at(rows), batch.modules_at(kernels))
