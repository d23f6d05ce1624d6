"""Repeated loads of an unchanged location reuse the first value."""

from spvnb.analysis.values.equal_loads import equal_loads, plain_accesses
from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.grammar.rewritable import BLOCK_LOCAL_TYPES, DATA_TYPES
from spvnb.transform.rewrite import Rewrite
from spvnb.transform.values import give_way, has_type, has_unfamiliar_use


def forward_repeated_loads(batch: Batch) -> Rewrite:
    """Only loads of a known type, whose users are known too."""
    loads = plain_accesses(batch, Op.Load)
    known = (
        has_type(batch, loads, DATA_TYPES + BLOCK_LOCAL_TYPES) & ~has_unfamiliar_use(batch)[loads]
    )
    repeats, firsts = equal_loads(batch, loads[known])
    return give_way(batch, repeats, firsts, repeats[:0])
