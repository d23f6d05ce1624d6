"""What a module's memory model says of the environment that it runs in."""

from spvnb.binary.batch import Batch
from spvnb.grammar import Op, enumerant
from spvnb.support.arrays import Mask, Rows, numbering


def _declares(batch: Batch, rows: Rows, word: int, value: int) -> Mask:
    models = batch.rows_of(Op.MemoryModel)
    modules = batch.modules_at(models[batch.word_at(models, word) == value])
    mask: Mask = (numbering(len(batch), modules) >= 0)[batch.modules_at(rows)]
    return mask


def in_kernel(batch: Batch, rows: Rows) -> Mask:
    """For each of these rows: has its module OpenCL's memory model?"""
    return _declares(batch, rows, 2, enumerant("MemoryModel", "OpenCL"))


def has_32_bit_pointers(batch: Batch, rows: Rows) -> Mask:
    return _declares(batch, rows, 1, enumerant("AddressingModel", "Physical32"))
