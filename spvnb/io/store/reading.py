"""Opening a store: whole, or with an error that says what is damaged.

The built-in columns of `modules` are worked out from the bytes again, so they are this release's.
"""

from collections.abc import Generator
from functools import partial
from itertools import groupby
from typing import NamedTuple, cast

import pandas as pd

from spvnb.binary.decoding import decode
from spvnb.io.loading.loader import Chunk
from spvnb.io.loading.pipelines import Pipelines
from spvnb.io.loading.summary import NAME_COLUMN
from spvnb.io.sources import Failure, Origin
from spvnb.io.sources.model import StoreFolder
from spvnb.io.store.columns import Column, restore
from spvnb.io.store.manifest import Folder, Json
from spvnb.io.store.pipelines import from_table
from spvnb.ir.tables import MODULE_COLUMNS
from spvnb.support.errors import SpirvError
from spvnb.support.parallel import stream_threads


class DataFile(NamedTuple):
    """One file of a store's binaries."""

    folder: Folder
    entry: Json

    def read(self) -> tuple[list[str], list[bytes]]:
        table = self.folder.table(self.entry)
        return table[NAME_COLUMN].to_pylist(), table["bytes"].to_pylist()


class Shard(NamedTuple):
    """A file of binaries, with its share of the rest of the store."""

    file: DataFile
    prefix: str
    extras: pd.DataFrame
    failures: list[Failure]

    def load(self, headers: str | None) -> tuple[Chunk, list[int]]:
        """Its modules and their rows in the file. Under another grammar, some may not decode."""
        stored, binaries = self.file.read()
        names = [self.prefix + name for name in stored]
        batch, errors = decode(names, binaries, headers)
        rows = [row for row in range(len(names)) if row not in errors]
        failures = self.failures + [Failure(names[row], error) for row, error in errors.items()]
        return Chunk(batch, self.extras.iloc[rows].reset_index(drop=True), failures, []), rows


class Store(NamedTuple):
    """A store in a plan, with what goes in front of its names."""

    folder: Folder
    prefix: str

    def open(self) -> tuple[list[Shard], Pipelines]:
        manifest = self.folder.manifest()
        extras, failures = self._extras(manifest), self._failures(manifest)
        shards, start = [], 0
        for entry in manifest["binaries"]:
            rows = extras.iloc[start : start + entry["rows"]]
            shards.append(Shard(DataFile(self.folder, entry), self.prefix, rows, failures))
            start, failures = start + entry["rows"], []
        return shards, self._pipelines(manifest).below(self.prefix)

    def _pipelines(self, manifest: Json) -> Pipelines:
        if "pipelines" not in manifest:
            return Pipelines()
        table = self.folder.table(manifest["pipelines"])
        return Pipelines(partial(from_table, table), table["fault"].null_count < len(table))

    def _extras(self, manifest: Json) -> pd.DataFrame:
        table = self.folder.table(manifest["modules"])
        extras = {}
        for fields in manifest["columns"]:
            name = fields["name"]
            column = Column(table[name], fields["dtype"])
            if "categories" in fields:
                categories = self.folder.table(fields["categories"])["value"]
                column = column._replace(categories=categories, ordered=fields["ordered"])
            # A release after the save may have given a built-in column this name.
            extras[f"{name}_saved" if name in MODULE_COLUMNS else name] = restore(column)
        return pd.DataFrame(extras, index=pd.RangeIndex(len(table)))

    def _failures(self, manifest: Json) -> list[Failure]:
        failures = []
        read_in_part, refused = (set(manifest.get(key, ())) for key in ("read_in_part", "refused"))
        for row in self.folder.table(manifest["errors"]).to_pylist():
            stored = row[NAME_COLUMN]
            name = self.prefix + stored
            error = SpirvError(row["message"], source=name, offset=row["offset"])
            failures.append(Failure(name, error, stored in read_in_part, stored in refused))
        return failures


def chunks_of(shards: list[Shard], headers: str | None) -> Generator[Chunk]:
    return stream_threads(lambda shard: shard.load(headers)[0], shards)


Step = list[Origin] | Store


def steps_of(origins: list[Origin]) -> list[Step]:
    """A plan as its saved corpora and the runs of files between them; at least one step."""
    steps: list[Step] = []
    for is_store, run in groupby(origins, lambda origin: type(origin.content) is StoreFolder):
        if is_store:
            steps += [
                Store(Folder._make(cast(StoreFolder, each.content)), each.prefix) for each in run
            ]
        else:
            steps.append(list(run))
    return steps or [[]]
