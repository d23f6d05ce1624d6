"""`Corpus`: many modules in memory, and `concat`, which joins corpora."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, Self, overload

import numpy as np
import pandas as pd

from spvnb.api import each_module, grouping, recorded, saving_corpora, shared
from spvnb.api.base import Loaded
from spvnb.api.choosing import Selection, chosen_names
from spvnb.api.grouping import Grouping
from spvnb.api.module import Module
from spvnb.api.tables import EXPORTED, builders_of
from spvnb.binary.batch import Batch
from spvnb.io.loading import contents as loaded
from spvnb.io.loading.contents import Contents, errors_frame
from spvnb.io.loading.own_columns import joined_columns, own_columns
from spvnb.io.loading.selecting import no_such_module, without_duplicates
from spvnb.io.loading.summary import labels_table
from spvnb.io.opening import load_corpus
from spvnb.ir.overview import class_counts
from spvnb.support.errors import SpirvError, warn, warn_of_refusals
from spvnb.support.files import StrPath
from spvnb.support.pandas_compat import STR
from spvnb.support.parallel import map_threads, stream_with_progress
from spvnb.support.progress import with_progress
from spvnb.transform.flags import Remap

if TYPE_CHECKING:
    from spvnb.api.results.compression import Compression
    from spvnb.api.results.passes import CorpusPasses
    from spvnb.api.results.reflection import CorpusReflection
    from spvnb.api.tokens import Tokens
    from spvnb.transform.codecs import Codecs
    from spvnb.widgets.explorer import Explorer

_CARD_COLUMNS = "folder version generator language stages size_bytes num_instructions".split()


class Corpus(Loaded):
    """An immutable set of modules with unique names, ordered by name. See `spvnb.load`."""

    def __len__(self) -> int:
        return int(self._contents.starts[-1])

    def __iter__(self) -> Iterator[Module]:
        return map(self._module_at, range(len(self)))

    @overload
    def __getitem__(self, key: str | int) -> Module: ...
    @overload
    def __getitem__(self, key: slice | list[Any] | pd.Series[Any] | pd.DataFrame) -> Corpus: ...
    def __getitem__(self, key: Any) -> Module | Corpus:
        """The module of this name or at this place; or `select` of a slice, list, mask or table."""
        if isinstance(key, str):
            return self._module_at(self._index_of(key))
        if isinstance(key, int | np.integer):
            if not -len(self) <= key < len(self):
                raise IndexError(f"there is no module {key} in a corpus of {len(self):,}")
            return self._module_at(int(key) % len(self))
        if isinstance(key, slice) or pd.api.types.is_list_like(key):
            return self.select(key)
        raise TypeError(f"a corpus is indexed by a name, not a {type(key).__name__}; see select()")

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self._indices

    def _ipython_key_completions_(self) -> list[str]:
        return self._contents.names

    def __repr__(self) -> str:
        from spvnb.views.core.html import plural

        instructions = sum(len(batch.opcodes) for batch in self._batches)
        failed = f", {len(self._contents.errors):,} not loaded" if self._contents.errors else ""
        held = f"{plural(len(self), 'module')}, {plural(instructions, 'instruction')}"
        return f"<spvnb.Corpus of {held}{failed}>"

    def _repr_html_(self) -> str:
        return self._card(with_errors=True)

    def _card(self, with_errors: bool) -> str:
        from spvnb.similarity.copies import count_copies
        from spvnb.views.pages.cards import corpus_card

        classes = sum(map_threads(class_counts, self._batches), Counter[str]())
        modules = labels_table(self._contents, _CARD_COLUMNS)
        errors = errors_frame(self._contents.errors if with_errors else [])
        return corpus_card(modules, errors, classes, count_copies(self._batches))

    # What a module or a scan has too. The tables, such as `instructions`, are listed in tables.py.
    modules = shared.modules
    errors = shared.errors
    pipelines = recorded.pipelines
    specializations = recorded.specializations
    remapping = shared.remapping
    stats = shared.stats
    plot = shared.plot
    markov = shared.markov
    search = shared.search
    show_hits = shared.show_hits
    lint = shared.lint
    show_lint = shared.show_lint
    supported_by = shared.supported_by
    validate = shared.validate
    explore_markov = shared.explore_markov
    features = shared.features
    similar = shared.similar
    similarity_map = shared.similarity_map
    outliers = shared.outliers
    families = shared.families
    variants = shared.variants

    # Cutting and labelling

    def select(self, which: Selection) -> Corpus:
        """Some of the modules. Errors are left behind, except those of archives read only in part.

        Parameters
        ----------
        which
            Names, globs, places or modules: one, or several. A slice. A table or Series with a
            column or index `module`, such as the hits of `search`. A mask, which is a Series
            indexed by name or a flag for each module. Or a function that makes any of these from
            `modules`.

        Examples
        --------
        >>> corpus = spvnb.examples()
        >>> corpus.select(corpus.modules.stages == "Vertex")
        >>> corpus.select("glsl/*.frag.spv")
        >>> corpus.select(corpus.search("OpDot"))
        """
        chosen: Any = which(self.modules) if callable(which) else which
        return self._take(map(self._index_of, chosen_names(chosen, self._contents.names)))

    def groupby(self, by: Grouping) -> dict[Hashable, Corpus]:
        """A corpus for each label that the modules have.

        Parameters
        ----------
        by
            A column of `modules`, "fingerprint", a Series or dict by name, a label for each module
            in order, or a function. That is given `modules`; if it makes no labels of those, each
            `Module`, or else each name. A list of several gives tuples as keys.

        Examples
        --------
        >>> corpus = spvnb.examples()
        >>> corpus.groupby(["folder", "stages"])["glsl", "Vertex"]
        >>> corpus.groupby(lambda modules: modules.size_bytes > 4096)[True]
        """
        return {key: self._take(indices) for key, indices in grouping.groups(self, by).items()}

    def unique(self, by: Grouping = "bytes") -> Corpus:
        """Without the modules that repeat an earlier one.

        Parameters
        ----------
        by
            With "bytes", their stages in `pipelines` then name that earlier module. With
            "fingerprint", or anything else that `groupby` takes, it selects each group's first.

        Examples
        --------
        >>> spvnb.examples().unique(by="fingerprint")
        """
        if isinstance(by, str) and by == "bytes":
            return Corpus(without_duplicates(self._contents))
        return self._take(indices[0] for indices in grouping.groups(self, by).values())

    def sample(self, n: int, *, seed: int | None = 0) -> Corpus:
        """`n` modules at random, none of them twice.

        The choice depends only on `seed` and the names, and a larger `n` adds to it. With
        `seed=None` it differs from call to call.

        Examples
        --------
        >>> len(spvnb.examples().sample(20, seed=1))
        20
        """
        from spvnb.api.subsets import sample

        return self.select(sample(self._contents.names, n, seed))

    def split(
        self, test: float = 0.2, *, group: Grouping | None = None, seed: int | None = 0
    ) -> tuple[Corpus, Corpus]:
        """`(train, test)`, at random, with each group of modules whole on one side.

        Parameters
        ----------
        test
            A share of the modules, as a float, or their count. It is met as nearly as the groups
            allow without leaving a side empty.
        group
            By default "fingerprint". Also a column of `modules`, a Series by name such as
            `families()`, or whatever else `groupby` takes. With "module", each stands alone.
        seed
            The choice depends only on this, the names and the groups. None draws afresh.

        Examples
        --------
        >>> corpus = spvnb.examples()
        >>> train, test = corpus.split(test=20, group=corpus.families(), seed=1)
        >>> len(test)
        20
        """
        from spvnb.api.splitting import held_out, wanted_count

        wanted = wanted_count(test, len(self))
        parts = grouping.groups(self, "fingerprint" if group is None else group)
        held = held_out(self._contents.names, parts.values(), wanted, seed)
        return self._take(set(range(len(self))) - held), self._take(held)

    def cover(self, features: str | Iterable[str] = ("opcodes", "capabilities")) -> Corpus:
        """A few modules that have, between them, every feature that this corpus has.

        None is redundant, and no smaller module could take the place of one. The column `taken_for`
        of the result's `modules` lists the features that only that module brings.

        Parameters
        ----------
        features
            Names of statistics ("enums", "transitions"), of groups of `features` ("stage"), or of
            columns of `modules`. Each row, feature or value of those is to be covered.

        Examples
        --------
        >>> suite = spvnb.examples().cover(["opcodes", "ext_instructions", "stage"])
        >>> suite.modules[["size_bytes", "taken_for"]]
        """
        from spvnb.api.subsets import cover

        reasons = cover(self, features)
        return self.select(reasons.index).assign(taken_for=reasons)

    def assign(self, **columns: Any) -> Corpus:
        """With your own columns in `modules`, as `DataFrame.assign` takes them.

        A Series or dict is matched by module name, and a function is given `modules`.
        """
        return Corpus(replace(self._contents, extras=own_columns(self.modules, columns)))

    def join(self, frame: pd.DataFrame | pd.Series[Any], *, on: str | None = None) -> Corpus:
        """With the columns of `frame` in `modules`; null for a module that it lacks.

        Rows are matched by name (the frame's `module` column, or else its index), or by the
        column `on`, which both must have.
        """
        return self.assign(**joined_columns(self._contents, frame, on))

    # Looking into it

    def map(self, function: Callable[[Module], Any]) -> pd.Series[Any]:
        """What `function` gives for each `Module`, as a Series indexed by name.

        It runs on one module after another. An exception gets a note of the module's name.

        Examples
        --------
        >>> spvnb.examples().map(lambda module: len(module.words)).nlargest(3)
        """
        values = each_module.apply(function, with_progress(self, "Mapping", "modules"))
        return each_module.by_name(values, self._contents.names)

    def tokens(self, *, relative: bool = False) -> Tokens:
        """Each module as integers, over a vocabulary that is the same for every corpus.

        Nothing is lost: the result's `module(name)` has the same bytes. It takes two bytes a token.

        Parameters
        ----------
        relative
            Spell an id by where it is defined, as in "three results back", in place of its number.

        Examples
        --------
        >>> tokens = spvnb.examples().tokens(relative=True)
        >>> tokens.flat, tokens.offsets, tokens["glsl/pbr.frag.spv"], len(tokens.vocabulary)
        """
        from spvnb.api.tokens import tokenize

        return tokenize(self, relative)

    def explore(self) -> Explorer[Corpus, Module]:
        """A widget to filter the modules, watch their opcodes follow, and look into any of them.

        The result's `corpus`, `module` and `position` are the selection, to read or to set, and
        `filter(stage="Fragment")` does what the controls do.
        """
        from spvnb.widgets.explorer import Explorer

        return Explorer(self, lambda files: Corpus(load_corpus(files, progress=False)))

    def disassemble(
        self,
        raw_ids: bool = False,
        header: bool = True,
        *,
        indent: bool = True,
        offsets: bool = False,
        nested: bool = False,
        debug: bool = True,
        inline_constants: bool = False,
        source: bool = False,
    ) -> pd.Series[str]:
        """Each module's text, as spirv-dis prints it.

        `offsets`, `nested`, `inline_constants` and `source` are worked out a module at a time,
        which is many times slower than the rest.

        Parameters
        ----------
        raw_ids
            Write `%12` in place of friendly names.
        header
            Start with the comments that give the version, generator and bound.
        indent
            Align the opcodes in a column.
        offsets
            End each line with the instruction's offset in bytes.
        nested
            Indent blocks by their control flow.
        debug
            Keep the debug instructions. Ids keep their names without them.
        inline_constants
            Write values in place of the ids of constants, which no assembler reads.
        source
            Interleave the lines of the source, as comments.

        Returns
        -------
        pandas.Series
            Indexed by name. Each text is `str(module.disassemble(...))`, so it has U+FFFD where a
            string is not UTF-8.

        Examples
        --------
        >>> texts = spvnb.examples().disassemble(header=False)
        >>> texts["teaching/minimal.comp.spv"].split()[:2]
        ['OpCapability', 'Shader']
        """
        from spvnb.text.disassembler.batches import module_texts
        from spvnb.text.disassembler.lines import Options

        options = Options(raw_ids, header, indent, offsets, nested, inline_constants, source)
        texts = pd.array(module_texts(self._batches, options, debug), dtype=STR)
        names = pd.Index(self._contents.names, dtype=STR, name="module")
        return pd.Series(texts, names, name="text")

    def reflect(self) -> CorpusReflection:
        """The tables of `Module.reflect` for all modules.

        A module that cannot be reflected is a row of the result's `errors`, with one warning.
        """
        from spvnb.api.results.reflection import reflect_corpus

        return reflect_corpus(self._batches)

    # Recorded pipelines

    def as_used(self) -> Corpus:
        """One module for each distinct `module` and `specialization` in `pipelines`.

        Each has the pipeline's values as its defaults, so every analysis sees what the driver was
        given. A module that no pipeline uses is left out.

        Returns
        -------
        Corpus
            A specialized module is named `NAME@` and eight hex digits that stand for the values;
            any other keeps its name. `modules` keeps its columns and gains `specialized_from` and
            `specialization`. The result's `pipelines` name the new modules.

        Examples
        --------
        >>> spvnb.load("corpora/game.foz").as_used().entry_points
        """
        from spvnb.io.loading.as_used import as_used

        recorded.warn_of_unread(self._pipelines)
        contents, causes = as_used(self._contents)
        if causes:
            warn(f"{len(causes):,} of the values could not be set, such as {causes[0]}")
        if len(self) and not contents.names:
            warn("no recorded pipeline uses any of these modules")
        return Corpus(contents)

    def check_pipelines(self) -> pd.DataFrame:
        """The problems that `spvnb.pipeline` finds in each of `pipelines`, as it is specialized.

        Returns
        -------
        pandas.DataFrame
            One row per pipeline and problem, errors first: `archive`, `pipeline`, `severity`,
            `kind` and `message`. A pipeline that lacks a module has one warning, `not_checked`.

        Examples
        --------
        >>> spvnb.load("corpora/game.foz").check_pipelines().query("severity == 'error'")
        """
        from spvnb.io.loading.pipeline_checks import problems_frame

        recorded.warn_of_unread(self._pipelines)
        return self._frame("pipeline problems", lambda: problems_frame(self._contents))

    # Remapping and duplicates

    def remap(
        self,
        flags: Remap | int = Remap.DO_EVERYTHING,
        *,
        keep_names: Iterable[str] = (),
        dense: bool = False,
    ) -> Self:
        """A corpus of what `Module.remap` gives for each module, with the same names and columns.

        A module that is refused becomes a row of the new corpus' `errors`, with one warning.
        """
        from spvnb.api.results.remapping import remap

        contents, errors, record = remap(self._contents, flags, keep_names, dense)
        warn_of_refusals(errors, len(self), "remapped (see .errors)")
        corpus = type(self)(contents)
        corpus._kept["remapping"] = record
        return corpus

    @property
    def fingerprints(self) -> pd.Series[str]:
        """Each module's `fingerprint`, indexed by name."""
        from spvnb.transform.fingerprint import fingerprints

        digests = shared.chained(map_threads(fingerprints, self._batches, "Fingerprinting"))
        names = pd.Index(self._contents.names, dtype=STR, name="module")
        return pd.Series(digests, names, dtype=STR, name="fingerprint")

    def duplicates(self, by: Literal["bytes", "fingerprint"] = "bytes") -> pd.DataFrame:
        """One row per module that has a twin, by its exact bytes or by its fingerprint.

        Columns: `group` (from 0, the largest first), `module`, `original` (the group's first
        module by name), `copies` (the group's size), `size_bytes` and `digest`.
        """
        from spvnb.similarity.duplicates import duplicates_frame

        if by not in ("bytes", "fingerprint"):
            raise SpirvError(f"duplicates are found by 'bytes' or by 'fingerprint', not {by!r}")
        digests = self.modules["sha256"] if by == "bytes" else self.fingerprints
        return duplicates_frame(digests, np.concatenate([batch.sizes for batch in self._batches]))

    def compression(
        self,
        *,
        codecs: Codecs = ("zlib-9", "zstd-3", "zstd-19"),
        flags: Remap | int = Remap.DO_EVERYTHING,
        together: bool = True,
        by: str | Sequence[str] | None = None,
    ) -> Compression:
        """The corpus' size raw, stripped and remapped, under each codec.

        A module that `remap` refuses is left out of every form, with a warning and a row in the
        result's `errors`.

        Parameters
        ----------
        codecs
            Names from `zlib-1` to 9, `zstd-1` to 22 and `xz-0` to 9, or your own functions from
            bytes to bytes; in a list, or in a dict that names them. `zlib-9`, `zstd-19` and xz pack
            only a few MB a second; `zlib-6` and `zstd-3` give a quick look.
        flags
            What the form `remapped` means.
        together
            Pack the modules as one stream, in order of name, and not each alone.
        by
            Columns of `modules`. Each group is packed as if it were a corpus of its own.

        Examples
        --------
        >>> import bz2
        >>> spvnb.examples().compression(codecs=["xz-6", bz2.compress], by="folder").sizes
        """
        from spvnb.api.results.compression import measure

        return measure(self._contents, codecs, flags, together, by)

    # Through spirv-opt

    def optimize(self, *flags: str, timeout: float = 60) -> Self:
        """What spirv-opt makes of each module, on all cores, with the same names and columns.

        `flags` are its own, by default "-O". A module that it refuses, crashes on, or spends more
        than `timeout` seconds on becomes a row of the new corpus' `errors`, with one warning.
        Raises `SpirvError` if spirv-opt is not on PATH, or does not take the flags.

            spvnb.compare(corpus.optimize("-O"), corpus.optimize("-Os"))
        """
        from spvnb.io.loading.optimized import optimized

        contents, errors = optimized(self._contents, flags, timeout)
        warn_of_refusals(errors, len(self), "optimised (see .errors)")
        return type(self)(contents)

    def passes(
        self,
        *flags: str,
        metrics: str | Sequence[str] = (),
        debug: bool = True,
        timeout: float = 60,
    ) -> CorpusPasses:
        """`optimize` a pass at a time: what each buys, and which modules it helps and hurts.

        `flags` and `timeout` are those of `optimize`; `metrics` and `debug` are those of
        `spvnb.compare`. A module that fails is a row of the result's `errors`, with one warning.

            corpus.passes("-O", metrics="max_live").plot("max_live")
        """
        from spvnb.api.results.passes import CorpusPasses, try_passes

        trial, errors = try_passes(self._contents, flags, metrics, debug, timeout)
        warn_of_refusals(errors, len(self), "optimised (see .errors)")
        return CorpusPasses(trial)

    # Files

    def save(self, folder: StrPath, *, format: str | None = None) -> None:
        """Write the modules' bytes, `modules` with your own columns, `errors` and `pipelines`.

        `spvnb.load` and `spvnb.scan` open the folder, in this and every later release. It must be
        new, empty, or a saved corpus, which stays whole until the new one is. A column that would
        not come back as it is raises `SpirvError` before anything is written.

        With `format="html"`, it writes a file instead: the card that a notebook shows.
        """
        from spvnb.io.store.writing import save_contents

        store = partial(save_contents, folder, self._contents)
        saving_corpora.save(folder, format, store, self._repr_html_)

    def write(self, folder: StrPath) -> pd.Series[str]:
        """Write each module as a plain `.spv` file below `folder`, which is made if need be.

        A file is named as its module where that is a portable path that ends in `.spv`. None is
        replaced: if a name is taken by other content, a number is added, with a warning. The result
        has each file's path from the folder, indexed by the module's name.

        Examples
        --------
        >>> spvnb.examples().write("shaders")["glsl/pbr.frag.spv"]
        'glsl/pbr.frag.spv'
        """
        return each_module.write(folder, self, self._contents.names)

    def export(self, folder: StrPath, *, tables: str | Iterable[str] = EXPORTED) -> None:
        """Write tables as Parquet files for other programs, such as DuckDB, Polars or Spark.

        Parameters
        ----------
        folder
            Where `NAME.parquet` is written for each table. It replaces a file of that name, and the
            rest of the folder is left alone.
        tables
            The name of a table, several, or "all". By default `instructions`, `operands`, `modules`
            and `errors`.

        Examples
        --------
        >>> spvnb.examples().export("tables", tables=["modules", "loops", "resources"])
        """
        from spvnb.io.store.export import export

        stream = partial(stream_with_progress, items=self._batches, label="Writing")
        export(folder, builders_of(tables), stream, self._contents.extras, partial(getattr, self))

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self._contents.names)}

    def _index_of(self, name: str) -> int:
        if name not in self._indices:
            raise no_such_module(name, self._contents.names, self._contents.errors)
        return self._indices[name]

    def _module_at(self, index: int) -> Module:
        batch, place = self._contents.locate(index)
        module = Module(
            Contents([batch.module(place)], self._contents.extras.iloc[index : index + 1])
        )
        if self.remapping:
            module._kept["remapping"] = self.remapping._of_module(module.name)
        return module

    def _batch_named(self, name: str) -> Batch:
        return self[name]._batch

    def _take(self, indices: Iterable[int]) -> Corpus:
        errors = loaded.partial_errors(self._contents.errors)
        return Corpus(replace(self._contents.take(sorted(set(indices))), errors=errors))


def concat(parts: Iterable[Corpus | Module] | Mapping[str, Corpus | Module]) -> Corpus:
    """One corpus of several, or of modules.

    A mapping's keys go in front of the names, so that they become the `folder` column. Otherwise a
    name that repeats gets `#2`, `#3` and so on.
    """
    if not isinstance(parts, Mapping):
        return Corpus(loaded.join([part._contents for part in parts]))
    return Corpus(loaded.join([part._contents.below(key) for key, part in parts.items()]))
