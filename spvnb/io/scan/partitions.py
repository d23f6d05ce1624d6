"""A partition: a run of modules in the order of names, and where to read each of them again."""

import pickle
import secrets
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import pandas as pd
import zstandard

from spvnb.binary.batch import Batch
from spvnb.binary.decoding import decode
from spvnb.io import sources
from spvnb.io.sources import Found, Origin
from spvnb.io.store.reading import DataFile
from spvnb.support.errors import SpirvError, reason

Value = TypeVar("Value")


class Pickled(Generic[Value]):
    """A task's argument, pickled and compressed in memory.

    A million paths then take a few megabytes of a graph, and Dask does not look through them.
    """

    def __init__(self, value: Value) -> None:
        self._data = zstandard.compress(pickle.dumps(value, pickle.HIGHEST_PROTOCOL), 1)
        self._token = secrets.token_hex(16)

    def __dask_tokenize__(self) -> str:
        return self._token

    def open(self) -> Value:
        value: Value = pickle.loads(zstandard.decompress(self._data))
        return value


class Spill(NamedTuple):
    """A scratch file of modules that were unpacked from an archive, end to end."""

    path: str

    def read(self, places: Iterable[tuple[int, int]]) -> Iterator[bytes]:
        """The bytes at each offset and size."""
        try:
            with Path(self.path).open("rb") as file:
                for offset, size in places:
                    file.seek(offset)
                    yield file.read(size)
        except OSError as error:
            raise scratch_error(self.path, error) from error


Container = Origin | DataFile | Spill


class Partition(NamedTuple):
    names: list[str]
    containers: list[Container]
    offsets: list[int]
    """Each module's row in a `DataFile`, or its offset in a `Spill`."""
    sizes: list[int]
    extras: pd.DataFrame
    headers: str | None

    def only(self, rows: Sequence[int]) -> "Partition":
        return Partition(
            [self.names[row] for row in rows],
            [self.containers[row] for row in rows],
            [self.offsets[row] for row in rows],
            [self.sizes[row] for row in rows],
            self.extras.iloc[list(rows)].reset_index(drop=True),
            self.headers,
        )

    def load(self) -> Batch:
        binaries = [b""] * len(self.names)
        for row, data in self._read():
            if len(data) != self.sizes[row]:
                raise _changed(self.names[row], "it is gone or has another size")
            binaries[row] = data
        batch, errors = decode(self.names, binaries, self.headers)
        for row, error in errors.items():
            raise _changed(self.names[row], error.cause)
        return batch

    def _read(self) -> Iterator[tuple[int, bytes]]:
        shared = []
        for row, container in enumerate(self.containers):
            if isinstance(container, Origin):
                item = next(sources.read([container]), None)
                yield row, item.data if isinstance(item, Found) else b""
            else:
                shared.append((id(container), self.offsets[row], row))
        for _, run in groupby(sorted(shared), lambda key: key[0]):
            rows = [row for *_, row in run]
            container = self.containers[rows[0]]
            if isinstance(container, DataFile):
                binaries = container.read()[1]
                yield from ((row, binaries[self.offsets[row]]) for row in rows)
            elif isinstance(container, Spill):
                places = ((self.offsets[row], self.sizes[row]) for row in rows)
                yield from zip(rows, container.read(places), strict=True)


def scratch_error(path: str, error: OSError) -> SpirvError:
    return SpirvError(
        f"cannot use the scratch file of unpacked modules: {reason(error)}; give "
        "scan(scratch=...) a folder that has room and that all workers share",
        source=path,
    )


def _changed(name: str, how: str) -> SpirvError:
    cause = f"the file has changed since the scan first read it ({how}); call spvnb.scan again"
    return SpirvError(cause, source=name)
