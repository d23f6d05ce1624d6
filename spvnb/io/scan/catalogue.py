"""All that a scan keeps in memory: each module's name and size, and the partitions that hold them.

Names are made unique and ordered exactly as `load` does it, and partitions are runs in that order,
so work that is merged partition by partition gives what it gives on a loaded corpus.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.io.loading.contents import LoadError
from spvnb.io.loading.pipeline_entries import recorded
from spvnb.io.loading.pipelines import Pipelines
from spvnb.io.loading.selecting import no_such_module
from spvnb.io.scan.partitions import Container, Partition, Pickled
from spvnb.io.scan.running import Runner
from spvnb.io.scan.survey import Inventory, SpilledPipelines, survey
from spvnb.io.sources import Failure, Origin, unique_names
from spvnb.io.store.reading import Shard, Step, Store
from spvnb.io.store.writing import size_slices
from spvnb.support.pandas_compat import STR

_FEWEST_TASKS = 32  # so that a few large archives go to different workers
_MOST_FILES_IN_TASK = 2000


@dataclass(frozen=True, eq=False)
class Catalogue:
    names: "pd.Index[str]"
    runs: list[slice]
    """The modules of each partition. There is at least one."""
    partitions: list[Pickled[Partition]]
    size_bytes: int
    rows: dict[str, NDArray[np.int64]]
    """How many rows each module has in "instructions" and in "operands"."""
    present: dict[str, list[str]]
    extras: pd.DataFrame
    failures: list[Failure]
    notices: list[str]
    pipelines: Pipelines

    @property
    def errors(self) -> list[LoadError]:
        return [LoadError.of(*failure) for failure in self.failures]

    def partitions_of(self, names: list[str]) -> list[Pickled[Partition]]:
        """At least one partition, with these modules and no others."""
        indices = self.names.get_indexer(pd.Index(names, dtype=STR))
        if (indices < 0).any():
            raise no_such_module(names[int(indices.argmin())], self.names, self.errors)
        indices = np.unique(indices)
        chosen = []
        for partition, run in zip(self.partitions, self.runs, strict=True):
            first, end = np.searchsorted(indices, [run.start, run.stop])
            if end > first:
                chosen.append(partition.open().only((indices[first:end] - run.start).tolist()))
        return [Pickled(part) for part in chosen or [self.partitions[0].open().only([])]]


def build_catalogue(
    steps: Sequence[Step], headers: str | None, limit: int, scratch: str, runner: Runner
) -> Catalogue:
    opened = [step.open() if isinstance(step, Store) else (_tasks(step), None) for step in steps]
    work = [Pickled(task) for tasks, _ in opened for task in tasks]
    results = iter(runner.map(partial(survey, scratch, headers), work))
    inventories: list[Inventory] = []
    containers: list[Container] = []
    pipelines = []
    for tasks, saved in opened:
        own_names: list[str] = []
        spilled: list[SpilledPipelines] = []
        for task, (found, spill, runs_found) in zip(tasks, results, strict=False):
            choices: list[Container] = [task.file] if isinstance(task, Shard) else [*task, spill]
            inventories += found
            containers += [choices[index] for chunk in found for index in chunk.containers.tolist()]
            own_names += [name for chunk in found for name in chunk.names]
            spilled += runs_found
        pipelines.append((saved or _recorded(spilled, own_names), own_names))

    names = unique_names(name for chunk in inventories for name in chunk.names)
    order = np.array(sorted(range(len(names)), key=names.__getitem__), np.intp)
    offsets, sizes, instructions, operands = (
        np.concatenate([getattr(chunk, field) for chunk in inventories])[order]
        for field in ("offsets", "sizes", "instructions", "operands")
    )
    extras = pd.concat([chunk.extras for chunk in inventories], ignore_index=True)
    joined = Pipelines.joined(pipelines, extras)
    extras = extras.iloc[order].reset_index(drop=True)

    def partition(run: slice) -> Partition:
        indices = order[run].tolist()
        return Partition(
            [names[index] for index in indices],
            [containers[index] for index in indices],
            offsets[run].tolist(),
            sizes[run].tolist(),
            # Taken, not sliced: the pickle of a slice of strings may hold the whole column.
            extras.take(np.arange(run.start, run.stop)).reset_index(drop=True),
            headers,
        )

    runs = size_slices(sizes, limit)
    return Catalogue(
        pd.Index(names, dtype=STR).take(order),
        runs,
        [Pickled(partition(run)) for run in runs],
        int(sizes.sum()),
        {"instructions": instructions, "operands": operands},
        {
            column: sorted(set().union(*(chunk.present[column] for chunk in inventories)))
            for column in inventories[0].present
        },
        extras,
        [failure for chunk in inventories for failure in chunk.failures],
        [notice.message for chunk in inventories for notice in chunk.notices],
        joined,
    )


def _tasks(files: list[Origin]) -> Sequence[list[Origin] | Shard]:
    length = min(len(files) // _FEWEST_TASKS + 1, _MOST_FILES_IN_TASK)
    return [files[start : start + length] for start in range(0, len(files) or 1, length)]


def _recorded(spilled: list[SpilledPipelines], names: list[str]) -> Pipelines:
    return recorded([each.run for each in spilled], names, lambda index: spilled[index].read())
