"""A digest of what a module says, whatever its ids, debug information and generator.

Debug information brings constants of its own and moves types ahead, so the order of what stands
outside functions does not count either, and neither do types and constants that nothing uses.
"""

import hashlib
from itertools import pairwise

import numpy as np

from spvnb.binary.batch import Batch, per_batch
from spvnb.grammar import Op
from spvnb.grammar.opcodes import VARIABLES, class_opcodes
from spvnb.ir.hashing import Hashes, hash_rows, mix, structural_hashes
from spvnb.ir.liveness import is_type_or_constant
from spvnb.support.arrays import Mask, spans
from spvnb.transform.flags import Remap
from spvnb.transform.passes import run_passes


@per_batch
def fingerprints(batch: Batch) -> list[str]:
    """64 hex digits for each module. One that cannot be remapped is hashed word for word."""
    bare = run_passes(batch, Remap.STRIP | Remap.DCE_TYPES).batch
    unordered = _is_unordered(bare)
    hashes = _row_hashes(bare, unordered)
    digests = {}
    ranges = pairwise(bare.instruction_starts.tolist())
    for name, version, (start, end) in zip(
        bare.names, bare.header_words[:, 1], ranges, strict=True
    ):
        own, loose = hashes[start:end], unordered[start:end]
        items = np.concatenate([[version], np.sort(own[loose]), own[~loose]], dtype="<u8")
        digests[name] = hashlib.sha256(items.data).hexdigest()
    return [
        digests.get(name)
        or hashlib.sha256(batch.module_words(index).astype("<u4").data).hexdigest()
        for index, name in enumerate(batch.names)
    ]


def _is_unordered(batch: Batch) -> Mask:
    """What is declared outside functions and graphs, in an order that means nothing."""
    mask = batch.mask_of(*class_opcodes(batch.grammar, "Annotation", "Mode-Setting"))
    mask |= batch.mask_of(*VARIABLES, Op.TypeForwardPointer, Op.Extension, Op.ExtInstImport)
    mask |= batch.mask_of(Op.String) | is_type_or_constant(batch)
    mask &= batch.scopes.function == 0
    return mask


def _row_hashes(batch: Batch, unordered: Mask) -> Hashes:
    """Ids count by their structure, and by when the ordered code first names them.

    The second tells two variables of one type apart. Types and constants need no such thing.
    """
    count = len(unordered)
    ordered_operands = np.flatnonzero(~unordered[batch.operand_rows])
    module_starts = np.searchsorted(
        ordered_operands, batch.operand_starts[batch.instruction_starts]
    )
    places = np.arange(len(ordered_operands))
    places -= np.repeat(module_starts[:-1], np.diff(module_starts))
    first_named = np.full(count + 1, np.iinfo(np.int64).max)
    np.minimum.at(first_named, batch.definitions[ordered_operands], places)
    declared = is_type_or_constant(batch)
    identities = np.where(declared, 0, first_named[:-1])
    tokens = np.where(unordered, mix(structural_hashes(batch), identities), mix(identities))
    hashes = hash_rows(batch, tokens, unordered & (batch.scopes.result_id != 0), tokens)

    entries = batch.rows_of(Op.EntryPoint)  # glslang lists an interface in the order of its ids
    hashes[entries] = hash_rows(batch, tokens * ~unordered, np.zeros_like(unordered))[entries]
    owners, interface = spans(batch.operand_starts[entries] + 3, batch.operand_starts[entries + 1])
    np.add.at(hashes, entries[owners], hashes[batch.definitions[interface]])
    return hashes
