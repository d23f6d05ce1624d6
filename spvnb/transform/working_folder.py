"""Non-semantic debug information records the compiler's working folder, and no flag prevents it."""

from spvnb.binary.batch import Batch
from spvnb.binary.decoding import decode_one
from spvnb.grammar import Op
from spvnb.ir.index import module_index
from spvnb.transform.rewrite import Rewrite, encode


def without_folder(batch: Batch, folder: str) -> Batch:
    """The module with "." in place of each string that is `folder`."""
    recorded = [each for each in module_index(batch).all_of(Op.String) if each.string(2) == folder]
    if not recorded:
        return batch
    rewrite = Rewrite(batch)
    for position, _, words in recorded:
        rewrite.replace(position, [encode(Op.String, words[1], ord("."))])
    return decode_one(batch.names[0], rewrite.words()[0], batch.headers)
