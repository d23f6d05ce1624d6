"""What a module's memory model and capabilities say of the environment that it runs in."""

from spvnb.binary.batch import Batch, per_batch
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


@per_batch
def declared_capabilities(batch: Batch) -> set[str]:
    """Of a module: with those that they declare implicitly, and under all their names."""
    kind, found = batch.grammar.kinds["Capability"], set[str]()
    waiting = list(map(kind.name_of, batch.word_at(batch.rows_of(Op.Capability), 1).tolist()))
    while waiting:
        if (spec := kind.by_name.get(waiting.pop())) and spec.name not in found:
            found |= {spec.name, *spec.aliases}
            waiting += spec.capabilities
    return found
