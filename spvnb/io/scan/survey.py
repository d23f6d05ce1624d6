"""The first pass of a scan, as one worker makes it: which modules some files hold, and where.

A file that is one module is read again when it is needed. An archive can only be read from end to
end, and not in the order of names, so its modules are unpacked once into a scratch file. Its
pipelines go there as they are stored.
"""

import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.binary import columns
from spvnb.binary.batch import Batch
from spvnb.io import sources
from spvnb.io.loading.loader import Chunk, decode_items
from spvnb.io.scan.partitions import Pickled, Spill, scratch_error
from spvnb.io.sources import Failure, Found, Notice, Origin, PipelineEntries
from spvnb.io.sources.model import Choice, Item
from spvnb.io.store.reading import Shard

SPILLED = -1
_CONTAINER = " container"  # a column that follows each module through decoding


class Inventory(NamedTuple):
    """What a survey learnt of a chunk. The arrays have one entry per module, in the order read."""

    names: list[str]
    containers: NDArray[np.int64]
    """An index into the task's origins, or `SPILLED`."""
    offsets: NDArray[np.int64]
    sizes: NDArray[np.int64]
    instructions: NDArray[np.int64]
    operands: NDArray[np.int64]
    extras: pd.DataFrame
    failures: list[Failure]
    notices: list[Notice]
    present: dict[str, set[str]]
    """The values in some categorical columns, by "table.column"."""


class SpilledPipelines(NamedTuple):
    """A run of entries whose bytes lie in a scratch file."""

    run: PipelineEntries
    spill: Spill
    offset: int
    size: int

    def read(self) -> bytes:
        (data,) = self.spill.read([(self.offset, self.size)])
        return data


class Surveyed(NamedTuple):
    inventories: list[Inventory]
    spill: Spill
    pipelines: list[SpilledPipelines]


def survey(scratch: str, headers: str | None, task: Pickled[list[Origin] | Shard]) -> Surveyed:
    # A task that runs twice, as after the death of a worker, must not share its file.
    spill, files = Spill(str(Path(scratch, secrets.token_hex(8)))), task.open()
    if isinstance(files, Shard):
        chunk, rows = files.load(headers)
        inventory = _inventory(chunk, np.zeros(len(rows), np.int64), np.array(rows, np.int64))
        return Surveyed([inventory], spill, [])
    inventories, pipelines = [], []
    try:
        with ExitStack() as stack:
            opened = cache(lambda: stack.enter_context(Path(spill.path).open("xb")))

            def write(data: bytes) -> int:
                offset = opened().tell()
                opened().write(data)
                return offset

            def without_pipelines(items: Iterator[Item]) -> Iterator[Item]:
                for item in items:
                    if isinstance(item, PipelineEntries):
                        place = spill, write(item.data), len(item.data)
                        pipelines.append(SpilledPipelines(item._replace(data=b""), *place))
                    else:
                        yield item

            for chunk in decode_items(without_pipelines(_items_with_containers(files)), headers):
                containers = np.array(chunk.extras.get(_CONTAINER, ()), np.int64)
                offsets = np.zeros(len(containers), np.int64)
                for index in np.flatnonzero(containers == SPILLED).tolist():
                    offsets[index] = write(chunk.batch.to_bytes(index))
                extras = chunk.extras.drop(columns=_CONTAINER, errors="ignore")
                inventories.append(_inventory(chunk._replace(extras=extras), containers, offsets))
    except OSError as error:
        raise scratch_error(spill.path, error) from error
    return Surveyed(inventories, spill, pipelines)


def _items_with_containers(origins: list[Origin]) -> Iterator[Item]:
    """What the origins hold, with a column that tells where each module can be had again."""
    for index, origin in enumerate(origins):
        items = sources.read([origin])
        head = list(islice(items, 2))
        container = str(index if len(head) == 1 and _can_reread(origin, head[0]) else SPILLED)
        for item in chain(head, items):
            if isinstance(item, Found):
                yield Found(*item[:3], {**(item.columns or {}), _CONTAINER: container})
            else:
                yield item


def _can_reread(origin: Origin, item: Item) -> bool:
    if not isinstance(item, Found) or item.is_assembly or item.name != origin.name:
        return False
    may_be_pipe = origin.choice is Choice.NAMED and isinstance(origin.content, str)
    return not may_be_pipe or os.path.isfile(str(origin.content))  # noqa: PTH113


def _inventory(
    chunk: Chunk, containers: NDArray[np.int64], offsets: NDArray[np.int64]
) -> Inventory:
    batch = chunk.batch
    return Inventory(
        batch.names,
        containers,
        offsets,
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
