"""The first pass of a scan, as one worker makes it: which modules some files hold, and where.

A file that is one module is read again when it is needed. An archive can only be read from end to
end, and not in the order of names, so its modules are unpacked once into a scratch file.
"""

import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.binary import columns
from spvnb.binary.batch import Batch
from spvnb.io import sources
from spvnb.io.loading.loader import Chunk, decode_items
from spvnb.io.scan.partitions import Sealed, Spill, scratch_error
from spvnb.io.sources import Failure, Found, Notice, Origin
from spvnb.io.sources.model import Choice
from spvnb.io.store.reading import Piece

SPILLED = -1
_HOLDER = " holder"  # a column that follows each module through decoding


class Findings(NamedTuple):
    """What a survey learnt of a chunk. The arrays have one entry per module, in the order read."""

    names: list[str]
    holders: NDArray[np.int64]
    """An index into the task's origins, or `SPILLED`."""
    places: NDArray[np.int64]
    sizes: NDArray[np.int64]
    instructions: NDArray[np.int64]
    operands: NDArray[np.int64]
    extras: pd.DataFrame
    failures: list[Failure]
    notices: list[Notice]
    present: dict[str, set[str]]
    """The values in some categorical columns, by "table.column"."""


def survey(
    scratch: str, headers: str | None, task: Sealed[list[Origin] | Piece]
) -> tuple[list[Findings], Spill]:
    # A task that runs twice, as after the death of a worker, must not share its file.
    spill, files = Spill(str(Path(scratch, secrets.token_hex(8)))), task.open()
    if isinstance(files, Piece):
        chunk, rows = files.load(headers)
        return [_findings(chunk, np.zeros(len(rows), np.int64), np.array(rows, np.int64))], spill
    findings = []
    try:
        with ExitStack() as stack:
            file: IO[bytes] | None = None
            for chunk in decode_items(_held_items(files), headers):
                holders = np.array(chunk.extras.get(_HOLDER, ()), np.int64)
                places = np.zeros(len(holders), np.int64)
                for index in np.flatnonzero(holders == SPILLED).tolist():
                    file = file or stack.enter_context(Path(spill.path).open("xb"))
                    places[index] = file.tell()
                    file.write(chunk.batch.to_bytes(index))
                extras = chunk.extras.drop(columns=_HOLDER, errors="ignore")
                findings.append(_findings(chunk._replace(extras=extras), holders, places))
    except OSError as error:
        raise scratch_error(spill.path, error) from error
    return findings, spill


def _held_items(origins: list[Origin]) -> Iterator[Found | Failure | Notice]:
    """What the origins hold, with a column that tells where each module can be had again."""
    for index, origin in enumerate(origins):
        items = sources.read([origin])
        head = list(islice(items, 2))
        holder = str(index if len(head) == 1 and _can_reread(origin, head[0]) else SPILLED)
        for item in chain(head, items):
            if isinstance(item, Found):
                yield Found(*item[:3], {**(item.columns or {}), _HOLDER: holder})
            else:
                yield item


def _can_reread(origin: Origin, item: Found | Failure | Notice) -> bool:
    if not isinstance(item, Found) or item.is_assembly or item.name != origin.name:
        return False
    may_be_pipe = origin.choice is Choice.NAMED and isinstance(origin.content, str)
    return not may_be_pipe or os.path.isfile(str(origin.content))  # noqa: PTH113


def _findings(chunk: Chunk, holders: NDArray[np.int64], places: NDArray[np.int64]) -> Findings:
    batch = chunk.batch
    return Findings(
        batch.names,
        holders,
        places,
        batch.sizes,
        np.diff(batch.instruction_starts).astype(np.int64),
        np.diff(batch.operand_starts[batch.instruction_starts]).astype(np.int64),
        chunk.extras,
        chunk.failures,
        chunk.notices,
        _present(batch),
    )


def _present(batch: Batch) -> dict[str, set[str]]:
    grammar, machine = batch.grammar, batch.machine
    opcodes, roles = columns.present(batch.opcodes).tolist(), columns.present(batch.roles).tolist()
    with_operands = columns.present(batch.opcodes[np.diff(batch.operand_starts) > 0]).tolist()
    return {
        "instructions.opcode": set(map(grammar.opcode_name, opcodes)),
        "instructions.opclass": set(map(grammar.opclass, opcodes)),
        "operands.opcode": set(map(grammar.opcode_name, with_operands)),
        "operands.kind": {machine.role_kinds[role] for role in roles},
        "operands.name": {machine.role_names[role] for role in roles},
    }
