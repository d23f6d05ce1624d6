"""From a click, as the handlers in explorer_parts.html.j2 report it, to an instruction."""

import numpy as np

from spvnb.analysis.control import cfg
from spvnb.binary.batch import Batch
from spvnb.ir.debug import is_debug


def clicked_position(batch: Batch, report: str, marked: int | None) -> int | None:
    """None if the report names no instruction, as when the module has changed since the click.

    A listing reports `position N` and a word view `offset N`. A graph reports `block N M`: the
    position of a label, and how many of the instructions that its box lists lie above the click.
    """
    kind, *digits = report.split() or [""]
    if not all(each.isdecimal() for each in digits):
        return None
    match kind, [int(each) for each in digits]:
        case "position", [position] if position < len(batch.opcodes):
            return position
        case "offset", [offset] if offset in batch.offsets:
            return int(np.searchsorted(batch.offsets, offset))
        case "block", [label, line] if label in (blocks := cfg.blocks(batch)).rows:
            inside = np.arange(label, blocks.end_rows[np.searchsorted(blocks.rows, label)] + 1)
            listed = inside[~is_debug(batch)[inside] | (inside == marked)]
            return int(listed[min(line, len(listed) - 1)])
    return None
