"""What a corpus holds, and how modules are regrouped into batches when it is cut or joined."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice, pairwise
from operator import lt
from typing import NamedTuple

import numpy as np
import pandas as pd

from spvnb.binary.batch import Batch
from spvnb.binary.decoding import decode
from spvnb.grammar import current_headers
from spvnb.io.loading.pipelines import Pipelines
from spvnb.io.sources import unique_names
from spvnb.support.errors import SpirvError
from spvnb.support.pandas_compat import STR
from spvnb.support.parallel import stream_threads
from spvnb.support.progress import with_progress

BATCH_BYTES = 8 << 20
"""Enough for huge pages to back a batch's columns, and few enough to keep every thread busy."""


class LoadError(NamedTuple):
    """A `Failure` as a row of `errors`."""

    module: str
    offset: int | None
    message: str
    is_partial: bool = False
    is_refused: bool = False

    @classmethod
    def of(
        cls, name: str, error: SpirvError, is_partial: bool = False, is_refused: bool = False
    ) -> "LoadError":
        in_text = SpirvError(error.cause, line=error.line, column=error.column)
        return cls(name, error.offset, str(in_text), is_partial, is_refused)

    @property
    def reason(self) -> str:
        """Why the corpus lacks the module."""
        return f"failed to {'transform' if self.is_refused else 'load'}: {self.message}"

    def __str__(self) -> str:
        return str(SpirvError(self.message, source=self.module, offset=self.offset))


def refusals(errors: Iterable[SpirvError]) -> list[LoadError]:
    """The rows for the modules that a transform failed on."""
    return [LoadError.of(str(error.source), error, is_refused=True) for error in errors]


def failed_steps(errors: Iterable[LoadError]) -> str:
    """What these modules could not be: "loaded", "transformed", or "loaded or transformed"."""
    steps = {"transformed" if error.is_refused else "loaded" for error in errors}
    return " or ".join(sorted(steps))


def partial_errors(errors: Iterable[LoadError]) -> list[LoadError]:
    """Those that go with any selection, since it may lack modules that would have been in it."""
    return [error for error in errors if error.is_partial]


def pipeline_errors(pipelines: Pipelines) -> list[LoadError]:
    return [LoadError.of(str(error.source), error) for error in pipelines.errors()]


def errors_frame(errors: Iterable[LoadError]) -> pd.DataFrame:
    ordered = sorted(errors, key=lambda error: error.module)
    dtypes = {"module": STR, "offset": "Int64", "message": STR}
    return pd.DataFrame(ordered, columns=list(LoadError._fields))[list(dtypes)].astype(dtypes)


@dataclass(frozen=True, eq=False)
class Contents:
    batches: list[Batch]
    """At least one, all of one grammar. Only the batch of an empty corpus is empty."""
    extras: pd.DataFrame
    """The columns of `modules` that do not come from the bytes; a row per module, unlabelled."""
    errors: list[LoadError] = field(default_factory=list)
    pipelines: Pipelines = field(default_factory=Pipelines)
    """They name their modules, so a transform that keeps the names passes them on unchanged."""

    @classmethod
    def of(cls, batch: Batch) -> "Contents":
        return cls([batch], pd.DataFrame(index=pd.RangeIndex(len(batch))))

    @cached_property
    def names(self) -> list[str]:
        return list(chain.from_iterable(batch.names for batch in self.batches))

    @cached_property
    def starts(self) -> np.typing.NDArray[np.intp]:
        """The index of each batch's first module, then the number of modules."""
        return np.cumsum([0, *map(len, self.batches)])

    @cached_property
    def own_pipelines(self) -> Pipelines:
        """With the stages left out whose modules a transform has lost."""
        return self.pipelines.renamed(self.names, self.names)

    def locate(self, index: int) -> tuple[Batch, int]:
        which = int(np.searchsorted(self.starts, index, side="right")) - 1
        return self.batches[which], index - int(self.starts[which])

    @cached_property
    def parts(self) -> list[tuple[Batch, pd.DataFrame]]:
        """Each batch with its rows of `extras`."""
        rows = (self.extras.iloc[a:b].reset_index(drop=True) for a, b in pairwise(self.starts))
        return list(zip(self.batches, rows, strict=True))

    def take(self, indices: Sequence[int], names: Sequence[str] | None = None) -> "Contents":
        """These modules, under new names if given. Decoding again costs no more than copying."""
        owners = [(batch, index) for batch in self.batches for index in range(len(batch))]
        # Names are given by a load, whose caller may have asked for no bar.
        taken = with_progress(indices, "Selecting", "modules") if names is None else indices
        old = [self.names[index] for index in indices]
        names = old if names is None else names
        binaries = (batch.to_bytes(at) for batch, at in map(owners.__getitem__, taken))
        batches = decode_sound(zip(names, binaries, strict=True), self.batches[0].headers)
        extras = self.extras.iloc[list(indices)].reset_index(drop=True)
        return Contents(batches, extras, self.errors, self.pipelines.among(old).renamed(old, names))

    def below(self, folder: str) -> "Contents":
        """With a folder in front of every name."""
        batches = [
            replace(batch, names=[f"{folder}/{name}" for name in batch.names], cache={})
            for batch in self.batches
        ]
        errors = [error._replace(module=f"{folder}/{error.module}") for error in self.errors]
        return Contents(batches, self.extras, errors, self.pipelines.below(f"{folder}/"))

    def in_order(self) -> "Contents":
        """With unique names, and ordered by them."""
        same_grammar = len({batch.headers for batch in self.batches}) == 1
        if same_grammar and all(map(lt, self.names, islice(self.names, 1, None))):
            return self
        names = unique_names(self.names)
        order = sorted(range(len(names)), key=names.__getitem__)
        return self.take(order, [names[index] for index in order])


def join(
    parts: Sequence[Contents], pipelines: Sequence[tuple[Pipelines, Sequence[str]]] = ()
) -> Contents:
    """All modules, errors and pipelines of the parts, in order and under unique names.

    Where one source gave several parts, `pipelines` has those of each source, with its names.
    """
    batches = [batch for part in parts for batch in part.batches if len(batch)]
    if not batches:
        batches = decode_sound([], current_headers())
    extras = pd.concat([part.extras for part in parts] or [pd.DataFrame()], ignore_index=True)
    errors = [error for part in parts for error in part.errors]
    # Selections of one corpus each have its partial errors, which count once.
    shared = dict.fromkeys(partial_errors(errors))
    errors = [*(error for error in errors if not error.is_partial), *shared]
    joined = Pipelines.joined(pipelines or [(part.pipelines, part.names) for part in parts], extras)
    return replace(Contents(batches, extras, errors).in_order(), pipelines=joined)


def decode_sound(modules: Iterable[tuple[str, bytes]], headers: str | None) -> list[Batch]:
    """Batches of named binaries, all of which must decode."""

    def chunks() -> Iterator[tuple[list[str], list[bytes]]]:
        names: list[str] = []
        binaries: list[bytes] = []
        size = 0
        for name, data in modules:
            if size >= BATCH_BYTES:
                yield names, binaries
                names, binaries, size = [], [], 0
            names.append(name)
            binaries.append(data)
            size += len(data)
        yield names, binaries

    def decode_chunk(chunk: tuple[list[str], list[bytes]]) -> Batch:
        batch, errors = decode(*chunk, headers)
        for error in errors.values():
            raise error
        return batch

    return list(stream_threads(decode_chunk, chunks()))
