"""`scan`: a corpus that stays on disk and is worked on a partition at a time, by Dask."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from spvnb.api import each_module, recorded, saving_corpora, shared, subsets
from spvnb.api.base import Loaded, Modules, Result, chained
from spvnb.api.choosing import Selection, chosen_names
from spvnb.api.corpus import Corpus
from spvnb.api.module import Module
from spvnb.api.opening import check_errors_option
from spvnb.api.tables import EXPORTED, Table, builders_of
from spvnb.api.tokens import Tokens, tokenize
from spvnb.binary.batch import Batch
from spvnb.binary.series import concat_frames
from spvnb.io.loading.contents import (
    BATCH_BYTES,
    Contents,
    errors_frame,
    join,
    partial_errors,
    pipeline_errors,
)
from spvnb.io.loading.pipelines import Pipelines
from spvnb.io.loading.summary import NAME_COLUMN
from spvnb.io.opening import pipeline_notices, warn_of_load
from spvnb.io.scan.catalogue import Catalogue
from spvnb.io.scan.dask_frames import lazy_table
from spvnb.io.scan.partitions import Partition, Pickled
from spvnb.io.scan.scanning import Scanner
from spvnb.io.sources import Source
from spvnb.io.store import export, writing
from spvnb.ir.tables import modules_frame
from spvnb.support.errors import SpirvError
from spvnb.support.files import StrPath
from spvnb.support.pandas_compat import lazy_copy

if TYPE_CHECKING:
    import dask.dataframe as dd


def scan(
    source: Source,
    *,
    errors: Literal["collect", "raise"] = "collect",
    carve: bool = False,
    progress: bool | None = None,
    partition_bytes: int = BATCH_BYTES,
    scratch: StrPath | None = None,
) -> "Scan":
    """Open a corpus that need not fit in memory.

    Files are listed now and read when a result is asked for: on the current `distributed.Client` if
    there is one, and otherwise on this machine's threads. Results equal those of `load`.

    Parameters
    ----------
    source : str, os.PathLike, list or dict
        Any source that `load` takes: a file, folder, glob, URL, archive or saved corpus, a list of
        those, or a mapping of names to bytes.
    errors : {"collect", "raise"}, default "collect"
        A module that cannot be read becomes a row of `errors`, with one warning for all. With
        "raise" it is an error, once a result is asked for.
    carve : bool, default False
        Look for modules inside any binary file.
    progress : bool, optional
        Whether to show a bar. By default, work that takes over two seconds shows one.
    partition_bytes : int, default 8 MiB
        About how many bytes of modules a worker holds at a time, from 1 to 2**30.
    scratch : str or os.PathLike, optional
        The folder below which archives are unpacked, once; by default the system's temporary one.
        All workers must share it.

    Returns
    -------
    Scan
        It has a corpus' statistics, plots and searches. Its tables are Dask DataFrames.

    See Also
    --------
    load : A corpus in memory.

    Examples
    --------
    >>> scan = spvnb.scan("corpora/game.foz")
    >>> len(scan)
    46
    >>> scan.stats.opcodes()[["opcode", "count"]].head(3)
           opcode  count
    0      OpLoad   1293
    1      OpName    907
    2  OpVariable    647
    """
    check_errors_option(errors)
    if isinstance(source, Loaded):
        raise SpirvError("these modules are in memory already; scan their files, or a saved corpus")
    if not isinstance(partition_bytes, int | np.integer) or not 0 < partition_bytes <= 1 << 30:
        cause = f"partition_bytes must be a whole number from 1 to 2**30, not {partition_bytes!r}"
        raise SpirvError(cause)
    return Scan(Scanner(source, carve, progress, partition_bytes, scratch), errors == "raise")


class Scan(Modules["dd.DataFrame"]):
    """A corpus that stays on disk and is worked on a partition at a time, from `spvnb.scan`.

    Its modules have unique names, and are ordered by name. `scan[name]` reads one, and a loop reads
    one after another. Tables such as `instructions` are lazy Dask DataFrames; statistics and
    searches give pandas DataFrames. `load` and `sample` bring some modules into memory.

    Examples
    --------
    >>> scan = spvnb.scan("corpora/game.foz")
    >>> int((scan.instructions.opcode == "OpLoad").sum().compute())
    1293
    """

    def __init__(self, scanner: Scanner, stop_at_errors: bool) -> None:
        self._scanner, self._stop_at_errors = scanner, stop_at_errors
        self._reported: Catalogue | None = None
        self._kept: dict[str, pd.DataFrame] = {}

    def __len__(self) -> int:
        return len(self._catalogue.names)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self._catalogue.names

    def __iter__(self) -> Iterator[Module]:
        for partition in self._catalogue.partitions:
            yield from _on(_corpus, partition)

    def __getitem__(self, name: str) -> Module:
        """The module of this name."""
        if not isinstance(name, str):
            raise TypeError(f"a scan is indexed by a name, not a {type(name).__name__}; see load()")
        return Corpus(self._loaded([name]))[0]

    @property
    def modules(self) -> pd.DataFrame:
        """One row per module, indexed by name, as a pandas DataFrame that is built once.

        Examples
        --------
        >>> scan = spvnb.scan("corpora/game.foz")
        >>> scan.modules.stages.value_counts().head(3).to_dict()
        {'Fragment': 20, 'GLCompute': 10, 'Vertex': 6}
        """

        def build() -> pd.DataFrame:
            frame = self._reduce(partial(_of_batch, modules_frame), concat_frames)
            frame = pd.concat([frame, self._catalogue.extras], axis=1)
            return frame.set_axis(self._catalogue.names.rename(NAME_COLUMN))

        return self._frame("modules", build)

    @property
    def errors(self) -> pd.DataFrame:
        """One row per module or pipeline that could not be read: `module`, `offset`, `message`."""
        return errors_frame([*self._catalogue.errors, *pipeline_errors(self._pipelines)])

    pipelines = recorded.pipelines
    specializations = recorded.specializations

    # What a corpus has too. The tables of tables.py are Dask DataFrames here.
    stats = shared.stats
    plot = shared.plot
    markov = shared.markov
    search = shared.search
    show_hits = shared.show_hits
    lint = shared.lint
    show_lint = shared.show_lint
    supported_by = shared.supported_by
    features = shared.features
    similar = shared.similar
    similarity_map = shared.similarity_map
    outliers = shared.outliers
    families = shared.families
    variants = shared.variants

    def map(self, function: Callable[[Module], Any]) -> "pd.Series[Any]":
        """Call a function on each module, on the workers.

        Parameters
        ----------
        function : callable
            It is given a `Module`. An exception that it raises gets a note of the module's name.

        Returns
        -------
        pandas.Series
            What it gave for each module, indexed by name.

        See Also
        --------
        map_partitions : The same for many modules at a time, which is faster.

        Examples
        --------
        >>> scan = spvnb.scan("corpora/game.foz")
        >>> scan.map(lambda module: len(module.words)).nlargest(3).tolist()
        [2422, 1739, 1719]
        """
        values = self._reduce(partial(_map_each, function), chained)
        return each_module.by_name(values, self._names.tolist())

    def map_partitions(self, function: Callable[[Corpus], pd.DataFrame]) -> pd.DataFrame:
        """Call a function on each partition, and stack the DataFrames that it gives.

        This does for a scan whatever only a corpus can, as in `lambda part: part.validate()`.

        Parameters
        ----------
        function : callable
            It is given a `Corpus`, and must return a DataFrame.

        Returns
        -------
        pandas.DataFrame
            The results, one below the other. An index that has a name is kept, and any other is
            numbered afresh.

        Examples
        --------
        >>> scan = spvnb.scan("corpora/game.foz")
        >>> resources = scan.map_partitions(lambda part: part.reflect().resources)
        >>> resources.kind.value_counts().head(3).to_dict()
        {'input': 62, 'builtin_input': 48, 'output': 38}
        """
        return self._reduce(partial(_map_corpus, function), _stacked)

    def load(self, which: Selection) -> Corpus:
        """Bring some of the modules into memory.

        Parameters
        ----------
        which : str, list, slice, table, mask or callable
            What `Corpus.select` takes: names, globs or places, a table with a column `module`, a
            mask, or a function that makes any of these from `modules`. One of the scan's own lazy
            tables will do too.

        Returns
        -------
        Corpus
            Those modules.

        Examples
        --------
        >>> scan = spvnb.scan("corpora/game.foz")
        >>> scan.load(scan.modules.stages == "Vertex")
        <spvnb.Corpus of 6 modules, 800 instructions>
        """
        chosen: Any = which(self.modules) if callable(which) else which
        contents = self._loaded(chosen_names(chosen, self._catalogue.names))
        pipelines = self._pipelines.among(contents.names)
        pipelines.records()  # Their entries lie in the scratch folder, which goes with the scan.
        errors = partial_errors(self._catalogue.errors)
        return Corpus(replace(contents, errors=errors, pipelines=pipelines))

    def sample(self, n: int, *, seed: int | None = 0) -> Corpus:
        """Bring `n` modules into memory at random, none of them twice.

        Parameters
        ----------
        n : int
            How many. A larger `n` adds to the choice of a smaller one.
        seed : int or None, default 0
            The choice depends only on this and the names, so it is that of `Corpus.sample`. None
            differs on each call.

        Returns
        -------
        Corpus
            Those modules.

        Examples
        --------
        >>> spvnb.scan("corpora/game.foz").sample(10, seed=1)
        <spvnb.Corpus of 10 modules, 2,081 instructions>
        """
        return self.load(subsets.sample(self._names.tolist(), n, seed))

    def cover(self, features: str | Iterable[str] = ("opcodes", "capabilities")) -> Corpus:
        """Bring a few modules into memory that have, between them, every feature of the scan.

        As with `Corpus.cover`, none is redundant, and no smaller module could take the place of
        one.

        Parameters
        ----------
        features : str or list of str, default ("opcodes", "capabilities")
            Names of statistics ("enums", "transitions"), of groups of `features` ("stage"), or of
            columns of `modules`. Each row, feature or value of those is to be covered.

        Returns
        -------
        Corpus
            The column `taken_for` of its `modules` lists the features that only that module brings.

        Examples
        --------
        >>> scan = spvnb.scan("corpora/game.foz")
        >>> len(scan), len(scan.cover("opcodes"))
        (46, 27)
        """
        reasons = subsets.cover(self, features)
        return self.load(reasons.index).assign(taken_for=reasons)

    def tokens(self, *, relative: bool = False) -> Tokens:
        """Turn each module into integers for a language model, as `Corpus.tokens` does.

        Parameters
        ----------
        relative : bool, default False
            Spell an id by where it is defined, as in "three results back", in place of its number.

        Returns
        -------
        Tokens
            They are in memory, at two bytes a token.

        Examples
        --------
        >>> spvnb.scan("corpora/game.foz").tokens(relative=True)
        <spvnb.Tokens of 46 modules, 52,851 tokens, relative ids, vocabulary 1>
        """
        return tokenize(self, relative)

    def write(self, folder: StrPath) -> "pd.Series[str]":
        """Write each module as a plain `.spv` file, as `Corpus.write` does.

        A file is named as its module where that is a portable path that ends in `.spv`. None is
        replaced: if a name is taken by other content, a number is added, with a warning.

        Parameters
        ----------
        folder : str or os.PathLike
            A folder on this machine, which is made if need be.

        Returns
        -------
        pandas.Series
            Each file's path from the folder, indexed by the module's name.

        Examples
        --------
        >>> spvnb.scan("corpora/game.foz").write("shaders").iloc[0]
        '0297a389bea82e8d.spv'
        """
        return each_module.write(folder, self, self._names.tolist())

    def save(self, folder: StrPath, *, format: str | None = None) -> None:
        """Write the modules as a saved corpus, which `spvnb.load` and `spvnb.scan` open.

        As with `Corpus.save`, it holds their bytes, `modules` with your own columns, `errors` and
        `pipelines`.

        Parameters
        ----------
        folder : str or os.PathLike
            A folder on this machine. It must be new, empty, or a saved corpus, which stays whole
            until the new one is. It may be the one being scanned.
        format : {"html"}, optional
            Write a file instead: the card that a notebook shows.

        Examples
        --------
        >>> spvnb.scan("corpora/game.foz").save("game")
        >>> len(spvnb.scan("game"))
        46
        """
        saving_corpora.save(folder, format, partial(self._store, folder), self._repr_html_)

    def _store(self, folder: StrPath) -> None:
        catalogue = self._catalogue
        parts = self._stream(writing.pack, held=32)
        writing.save(folder, parts, catalogue.extras, catalogue.errors, catalogue.pipelines)

    def export(self, folder: StrPath, *, tables: str | Iterable[str] = EXPORTED) -> None:
        """Write tables as Parquet files for other programs, such as DuckDB, Polars or Spark.

        Parameters
        ----------
        folder : str or os.PathLike
            A folder on this machine, where `NAME.parquet` is written for each table. It replaces a
            file of that name, and the rest of the folder is left alone.
        tables : str or list of str, optional
            The name of a table, several, or "all". By default `instructions`, `operands`, `modules`
            and `errors`.

        Examples
        --------
        >>> import os
        >>> spvnb.scan("corpora/game.foz").export("tables", tables=["modules", "loops"])
        >>> sorted(os.listdir("tables"))
        ['loops.parquet', 'modules.parquet']
        """
        catalogue, stream = self._catalogue, partial(self._stream, held=4)
        export.export(folder, builders_of(tables), stream, catalogue.extras, partial(getattr, self))

    def __repr__(self) -> str:
        from spvnb.views.pages.scan_card import scan_line

        return scan_line(self._scanner.status())

    def _repr_html_(self) -> str:
        from spvnb.views.pages.scan_card import scan_card

        return scan_card(self._scanner.status())

    @property
    def _catalogue(self) -> Catalogue:
        catalogue = self._scanner.catalogue()
        if self._stop_at_errors and catalogue.failures:
            raise min(catalogue.failures, key=lambda failure: failure.name).error
        if catalogue is not self._reported:
            notices = pipeline_notices(catalogue.pipelines, self._stop_at_errors)
            self._reported, self._kept = catalogue, {}
            warn_of_load(len(catalogue.names), catalogue.errors, [*catalogue.notices, *notices])
        return catalogue

    @property
    def _pipelines(self) -> Pipelines:
        return self._catalogue.pipelines

    def _frame(self, name: str, build: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        _ = self._catalogue  # A store that was saved over takes what was kept with it.
        if name not in self._kept:
            self._kept[name] = build()
        return lazy_copy(self._kept[name])

    def _loaded(self, names: list[str]) -> Contents:
        partitions = self._catalogue.partitions_of(names)
        parts = self._scanner.runner.map(partial(_on, _corpus), partitions)
        return join([part._contents for part in parts])

    def _reduce(
        self,
        work: Callable[[Batch, pd.DataFrame], Result],
        merge: Callable[[Sequence[Result]], Result],
    ) -> Result:
        return self._scanner.runner.reduce(partial(_on, work), merge, self._catalogue.partitions)

    def _stream(self, build: Callable[[Batch], Result], held: int) -> Iterator[Result]:
        work = partial(_on, partial(_of_batch, build))
        return self._scanner.runner.stream(work, self._catalogue.partitions, held)

    def _table(self, table: Table) -> "dd.DataFrame":
        frame: dd.DataFrame = lazy_table(self._catalogue, table.name, table.rows)
        self._scanner.keep_scratch()  # The frame, or work that it started, may outlive the scan.
        return frame

    @property
    def _headers(self) -> str | None:
        return self._scanner.headers

    @property
    def _names(self) -> "pd.Index[str]":
        return self._catalogue.names

    @property
    def _own_columns(self) -> list[str]:
        return list(self._catalogue.extras.columns)

    def _batch_named(self, name: str) -> Batch:
        return self[name]._batch


def _on(work: Callable[[Batch, pd.DataFrame], Result], pickled: Pickled[Partition]) -> Result:
    partition = pickled.open()
    return work(partition.load(), partition.extras)


def _of_batch(build: Callable[[Batch], Result], batch: Batch, _: pd.DataFrame) -> Result:
    return build(batch)


def _corpus(batch: Batch, extras: pd.DataFrame) -> Corpus:
    return Corpus(Contents([batch], extras))


def _map_each(function: Callable[[Module], Any], batch: Batch, extras: pd.DataFrame) -> list[Any]:
    return each_module.apply(function, _corpus(batch, extras))


def _map_corpus(
    function: Callable[[Corpus], object], batch: Batch, extras: pd.DataFrame
) -> pd.DataFrame:
    frame = function(_corpus(batch, extras))
    if not isinstance(frame, pd.DataFrame):
        kind = type(frame).__name__
        raise SpirvError(f"the function given to map_partitions gave a {kind}, not a DataFrame")
    return frame


def _stacked(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    frames = [frame for frame in frames if len(frame)] or frames[:1]
    table = pd.concat(frames, ignore_index=not any(frames[0].index.names))
    # pandas gives up a categorical whose categories differ between the frames.
    lost = [
        name
        for name in frames[0].select_dtypes("category").columns
        if table[name].dtype != "category"
    ]
    return table.astype(dict.fromkeys(lost, "category"))
