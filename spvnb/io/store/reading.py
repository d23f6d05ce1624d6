"""Opening a store: whole, or with an error that says what is damaged.

The built-in columns of `modules` are worked out from the bytes again, so they are this release's.
"""

from collections.abc import Generator
from typing import NamedTuple

import pandas as pd

from spvnb.binary.decoding import decode
from spvnb.io.loading.loader import Chunk
from spvnb.io.loading.summary import NAME_COLUMN
from spvnb.io.sources import Failure
from spvnb.io.store.columns import Column, restore
from spvnb.io.store.manifest import Folder, Json
from spvnb.ir.tables import MODULE_COLUMNS
from spvnb.support.errors import SpirvError
from spvnb.support.parallel import stream_threads


class Part(NamedTuple):
    """One file of a store's binaries."""

    folder: Folder
    entry: Json

    def read(self) -> tuple[list[str], list[bytes]]:
        table = self.folder.table(self.entry)
        return table[NAME_COLUMN].to_pylist(), table["bytes"].to_pylist()


class Piece(NamedTuple):
    """A part, with its share of the rest of the store."""

    part: Part
    prefix: str
    extras: pd.DataFrame
    failures: list[Failure]

    def load(self, headers: str | None) -> tuple[Chunk, list[int]]:
        """Its modules and their rows in the part. Under another grammar, some may not decode."""
        stored, binaries = self.part.read()
        names = [self.prefix + name for name in stored]
        batch, errors = decode(names, binaries, headers)
        rows = [row for row in range(len(names)) if row not in errors]
        failures = self.failures + [Failure(names[row], error) for row, error in errors.items()]
        return Chunk(batch, self.extras.iloc[rows].reset_index(drop=True), failures, []), rows


class Saved(NamedTuple):
    """A store in a plan, with what goes in front of its names."""

    folder: Folder
    prefix: str

    def pieces(self) -> list[Piece]:
        manifest = self.folder.manifest()
        extras, failures = self._extras(manifest), self._failures(manifest)
        pieces, start = [], 0
        for entry in manifest["binaries"]:
            rows = extras.iloc[start : start + entry["rows"]]
            pieces.append(Piece(Part(self.folder, entry), self.prefix, rows, failures))
            start, failures = start + entry["rows"], []
        return pieces

    def chunks(self, headers: str | None) -> Generator[Chunk]:
        return stream_threads(lambda piece: piece.load(headers)[0], self.pieces())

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
        for row in self.folder.table(manifest["errors"]).to_pylist():
            name = self.prefix + row[NAME_COLUMN]
            error = SpirvError(row["message"], source=name, offset=row["offset"])
            failures.append(Failure(name, error))
        return failures
