"""New ids that do not depend on the old ones."""

import numpy as np

from spvnb.binary.batch import Batch
from spvnb.binary.decoder import Indices, Words
from spvnb.parallel import kernel
from spvnb.transform.flags import Remap
from spvnb.transform.rewrite import Rewrite


def renumber(batch: Batch, flags: Remap) -> Rewrite:
    wishes = np.ones(len(batch.opcodes), np.int32)
    return number_as_wished(batch, wishes, np.zeros(len(wishes), np.int8))


def number_as_wished(batch: Batch, wishes: Indices, turns: np.typing.NDArray[np.int8]) -> Rewrite:
    """Each result takes the first free id from its wish upward: by turn, then in file order."""
    rows = np.flatnonzero(batch.scopes.result_id)
    starts = np.searchsorted(rows, batch.instruction_starts)
    rows = rows[np.argsort(batch.row_modules[rows] << 3 | turns[rows], kind="stable")]
    room = int(wishes.max(initial=1)) + int(np.diff(starts).max(initial=0)) + 1
    ids, bounds = np.zeros(len(wishes), np.uint32), np.ones(len(batch), np.uint32)
    _take_ids(rows, starts, wishes, np.zeros(room, np.int32), ids, bounds)
    rewrite = Rewrite(batch)
    rewrite.renumber(ids, bounds)
    return rewrite


@kernel
def _take_ids(
    rows: np.typing.NDArray[np.intp],
    starts: np.typing.NDArray[np.intp],
    wishes: Indices,
    onward: Indices,
    ids: Words,
    bounds: Words,
) -> None:
    """`onward` is 0 at a free id, and at a taken one leads past more that are taken."""
    for module in range(len(bounds)):
        for at in range(starts[module], starts[module + 1]):
            free = wish = wishes[rows[at]]
            while onward[free]:
                free = onward[free]
            while wish != free:
                following = onward[wish]
                onward[wish] = free
                wish = following
            onward[free], ids[rows[at]] = free + 1, free
            bounds[module] = max(bounds[module], free + 1)
        for at in range(starts[module], starts[module + 1]):
            onward[ids[rows[at]]] = 0
