"""From the `data-report` of what was clicked to an instruction."""

import numpy as np

from spvnb.binary.batch import Batch


def clicked_position(batch: Batch, report: str) -> int | None:
    """A report is `position N`, `offset N` or `id N`.

    None if it names no instruction, as when the module has changed since the click.
    """
    kind, _, digits = report.partition(" ")
    columns = {
        "position": np.arange(len(batch.opcodes)),
        "offset": batch.offsets,
        "id": batch.scopes.result_id,
    }
    if kind not in columns or not digits.isdecimal():
        return None
    found = np.flatnonzero(columns[kind] == int(digits))
    return int(found[0]) if len(found) else None
