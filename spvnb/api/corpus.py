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
from spvnb.api.base import Loaded, chained
from spvnb.api.choosing import Selection, chosen_names
from spvnb.api.grouping import Grouping
from spvnb.api.module import Module
from spvnb.api.tables import EXPORTED, builders_of
from spvnb.binary.batch import Batch
from spvnb.io.loading import contents as loaded
from spvnb.io.loading.contents import Contents, failed_steps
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
    """Many modules in memory, to count, search and compare as a whole.

    Get one from `spvnb.load`, `spvnb.examples` or `spvnb.concat`. At the end of a notebook cell it
    shows a summary card. Its tables, such as `instructions`, have the rows of all its modules. For
    more modules than fit in memory, see `spvnb.scan`.

    A corpus is immutable. Its modules have unique names, and are ordered by name. `corpus[name]`
    and `corpus[0]` give a `Module`, as iterating does. A slice, list, mask or table in the brackets
    gives a smaller corpus, as `select` does.

    Examples
    --------
    >>> corpus = spvnb.examples()
    >>> corpus
    <spvnb.Corpus of 196 modules, 32,666 instructions>
    >>> corpus["teaching/for.frag.spv"]
    <spvnb.Module 'teaching/for.frag.spv': Fragment, 74 instructions, 1,392 bytes>
    >>> len(corpus[corpus.modules.stages == "Vertex"])
    27
    """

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
        errors = self._contents.errors
        failed = f", {len(errors):,} not {failed_steps(errors)}" if errors else ""
        held = f"{plural(len(self), 'module')}, {plural(instructions, 'instruction')}"
        return f"<spvnb.Corpus of {held}{failed}>"

    def _repr_html_(self) -> str:
        return self._card(with_errors=True)

    def _card(self, with_errors: bool) -> str:
        from spvnb.similarity.copies import count_copies
        from spvnb.views.pages.cards import corpus_card

        classes = sum(map_threads(class_counts, self._batches), Counter[str]())
        modules = labels_table(self._contents, _CARD_COLUMNS)
        errors = self._contents.errors if with_errors else []
        copies, has_pipelines = count_copies(self._batches), bool(self._contents.pipelines)
        return corpus_card(modules, errors, classes, copies, has_pipelines)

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
        """Choose some of the modules.

        Rows of `errors` are left behind, except those of archives that were read only in part.

        Parameters
        ----------
        which : str, int, Module, slice, iterable, pandas.Series, pandas.DataFrame or callable
            Any of these:

            - names, globs, places or modules, one or several. In a glob, `*` passes `/` too;
            - a slice;
            - a table or Series with a column or index `module`, such as the hits of `search`;
            - a mask, which is a Series indexed by name or a flag for each module;
            - a function that makes any of these from `modules`.

        Returns
        -------
        Corpus
            The chosen modules, ordered by name.

        Raises
        ------
        SpirvError
            If no module has a name that is given, or a glob matches nothing.

        Examples
        --------
        >>> corpus = spvnb.examples()
        >>> corpus.select("teaching/*.vert.spv").modules.index.tolist()
        ['teaching/access_chain.vert.spv', 'teaching/triangle.vert.spv']
        >>> len(corpus.select(corpus.modules.stages == "Vertex"))
        27
        >>> len(corpus.select(corpus.search("OpDot")))
        41
        """
        chosen: Any = which(self.modules) if callable(which) else which
        return self._take(map(self._index_of, chosen_names(chosen, self._contents.names)))

    def groupby(self, by: Grouping) -> dict[Hashable, Corpus]:
        """Divide the modules into a corpus for each label.

        Parameters
        ----------
        by : str, pandas.Series, dict, sequence or callable
            What labels the modules:

            - a column of `modules`, or `"fingerprint"`;
            - a Series or dict by name, or a label for each module in order;
            - a function. It is given `modules`; if it makes no label for each module of that, each
              `Module`, or else each name;
            - a list of several of these, which gives tuples as keys.

        Returns
        -------
        dict
            A `Corpus` for each label that the modules have. Null is a label too.

        Examples
        --------
        >>> corpus = spvnb.examples()
        >>> corpus.groupby("language")["HLSL"]
        <spvnb.Corpus of 27 modules, 4,685 instructions>
        >>> len(corpus.groupby(["folder", "stages"])["glsl", "Vertex"])
        6
        >>> len(corpus.groupby(lambda modules: modules.size_bytes > 4096)[True])
        36
        """
        return {key: self._take(indices) for key, indices in grouping.groups(self, by).items()}

    def unique(self, by: Grouping = "bytes") -> Corpus:
        """Drop the modules that repeat an earlier one.

        Parameters
        ----------
        by : str, pandas.Series, dict, sequence or callable, default "bytes"
            What makes two modules the same. With `"bytes"`, the stages in `pipelines` of a dropped
            module then name the earlier one. With `"fingerprint"`, or anything else that `groupby`
            takes, the first of each group is selected.

        Returns
        -------
        Corpus
            The first module, by name, of each set of equal ones.

        See Also
        --------
        duplicates : Lists the modules that repeat.

        Examples
        --------
        >>> corpus = spvnb.examples()
        >>> len(corpus), len(corpus.unique()), len(corpus.unique(by="fingerprint"))
        (196, 188, 172)
        """
        if isinstance(by, str) and by == "bytes":
            return Corpus(without_duplicates(self._contents))
        return self._take(indices[0] for indices in grouping.groups(self, by).values())

    def sample(self, n: int, *, seed: int | None = 0) -> Corpus:
        """Choose modules at random, none of them twice.

        Parameters
        ----------
        n : int
            How many modules to choose. A larger `n` adds to the choice of a smaller one.
        seed : int or None, default 0
            The choice depends only on this and the names. None draws afresh at each call.

        Returns
        -------
        Corpus
            The chosen modules, ordered by name.

        Examples
        --------
        >>> spvnb.examples().sample(2, seed=1).modules.index.tolist()
        ['glsl/reduce.comp.spv', 'opencl-opt/sparse.cl.spv']
        """
        from spvnb.api.subsets import sample

        return self.select(sample(self._contents.names, n, seed))

    def split(
        self, test: float = 0.2, *, group: Grouping | None = None, seed: int | None = 0
    ) -> tuple[Corpus, Corpus]:
        """Split the modules at random into a training set and a test set.

        Each group of modules stays whole on one side, so that no test module has a twin in
        training.

        Parameters
        ----------
        test : float or int, default 0.2
            A share of the modules, as a float, or their count. It is met as nearly as the groups
            allow without leaving a side empty.
        group : str, pandas.Series, dict, sequence or callable, optional
            By default `"fingerprint"`. Also a column of `modules`, a Series by name such as
            `families()`, or whatever else `groupby` takes. With `"module"`, each stands alone.
        seed : int or None, default 0
            The choice depends only on this, the names and the groups. None draws afresh.

        Returns
        -------
        train : Corpus
            The modules to train on.
        test : Corpus
            The modules that are held out.

        Examples
        --------
        >>> corpus = spvnb.examples()
        >>> train, test = corpus.split(test=20, group=corpus.families(), seed=1)
        >>> len(train), len(test)
        (176, 20)
        """
        from spvnb.api.splitting import held_out, wanted_count

        wanted = wanted_count(test, len(self))
        parts = grouping.groups(self, "fingerprint" if group is None else group)
        held = held_out(self._contents.names, parts.values(), wanted, seed)
        return self._take(set(range(len(self))) - held), self._take(held)

    def cover(self, features: str | Iterable[str] = ("opcodes", "capabilities")) -> Corpus:
        """Choose a few modules that have, between them, every feature that the corpus has.

        That makes a small test suite. No module of it is redundant, and no smaller module could
        take the place of one.

        Parameters
        ----------
        features : str or iterable of str, default ("opcodes", "capabilities")
            Names of statistics (`"enums"`, `"transitions"`), of groups of `features` (`"stage"`),
            or of columns of `modules`. Each row, feature or value of those is to be covered.

        Returns
        -------
        Corpus
            The column `taken_for` of its `modules` lists the features that only that module brings.

        Examples
        --------
        >>> corpus = spvnb.examples()
        >>> suite = corpus.cover("opcodes")
        >>> len(corpus), len(suite)
        (196, 34)
        >>> set(suite.instructions.opcode) == set(corpus.instructions.opcode)
        True
        """
        from spvnb.api.subsets import cover

        reasons = cover(self, features)
        return self.select(reasons.index).assign(taken_for=reasons)

    def assign(self, **columns: Any) -> Corpus:
        """Add your own columns to `modules`, to select, group and count by them.

        Parameters
        ----------
        **columns : scalar, sequence, pandas.Series, dict or callable
            The columns by name, as `DataFrame.assign` takes them. A Series or dict is matched by
            module name, and a function is given `modules`.

        Returns
        -------
        Corpus
            The same modules with the new columns. This corpus is unchanged.

        Examples
        --------
        >>> corpus = spvnb.examples().assign(large=lambda modules: modules.size_bytes > 4096)
        >>> corpus.stats.opcodes(by="large").query("opcode == 'OpPhi'")[["large", "count"]]
            large  count
        51  False    158
        82   True     63
        """
        return Corpus(replace(self._contents, extras=own_columns(self.modules, columns)))

    def join(self, frame: pd.DataFrame | pd.Series[Any], *, on: str | None = None) -> Corpus:
        """Add the columns of a table of yours, such as timings, to `modules`.

        Parameters
        ----------
        frame : pandas.DataFrame or pandas.Series
            The columns to add. A module that has no row in it gets nulls.
        on : str, optional
            The column to match rows by, which both tables must have. By default they are matched by
            name: the frame's `module` column, or else its index.

        Returns
        -------
        Corpus
            The same modules with the new columns. This corpus is unchanged.

        Examples
        --------
        >>> import pandas as pd
        >>> timings = pd.DataFrame({"module": ["glsl/pbr.frag.spv"], "milliseconds": [0.4]})
        >>> corpus = spvnb.examples().select("glsl/pbr.*").join(timings)
        >>> corpus.modules[["size_bytes", "milliseconds"]]
                           size_bytes  milliseconds
        module
        glsl/pbr.frag.spv        9688           0.4
        glsl/pbr.vert.spv        3932           NaN
        """
        return self.assign(**joined_columns(self._contents, frame, on))

    # Looking into it

    def map(self, function: Callable[[Module], Any]) -> pd.Series[Any]:
        """Call a function on each module, one after another.

        Parameters
        ----------
        function : callable
            It is given each `Module`. An exception that it raises gets a note of the module's name.

        Returns
        -------
        pandas.Series
            What the function gave, indexed by name.

        Examples
        --------
        >>> spvnb.examples().map(lambda module: len(module.words)).nlargest(2)
        module
        glsl-debug/pbr.frag.spv          3387
        glsl-debug/particles.comp.spv    2932
        dtype: int64
        """
        values = each_module.apply(function, with_progress(self, "Mapping", "modules"))
        return each_module.by_name(values, self._contents.names)

    def tokens(self, *, relative: bool = False) -> Tokens:
        """Turn each module into integers for a model, over one vocabulary for every corpus.

        Nothing is lost: the result's `module(name)` has the same bytes. It takes two bytes a token.

        Parameters
        ----------
        relative : bool, default False
            Spell an id by where it is defined, as in "three results back", in place of its number.

        Returns
        -------
        Tokens
            `tokens[name]` is one module's array. `flat` holds all of them end to end, `offsets`
            says where each starts, and `vocabulary` what each token means.

        Examples
        --------
        >>> corpus = spvnb.examples()
        >>> tokens = corpus.tokens(relative=True)
        >>> tokens
        <spvnb.Tokens of 196 modules, 211,155 tokens, relative ids, vocabulary 1>
        >>> tokens.module("glsl/pbr.frag.spv") == corpus["glsl/pbr.frag.spv"]
        True
        """
        from spvnb.api.tokens import tokenize

        return tokenize(self, relative)

    def explore(self) -> Explorer[Corpus, Module]:
        """Open a widget to filter the modules, watch their opcodes follow, and look into any one.

        Returns
        -------
        Explorer
            Its `corpus`, `module` and `position` are the selection, to read or to set, and its
            `filter` does what the controls do.

        Examples
        --------
        >>> explorer = spvnb.examples().explore()
        >>> len(explorer.filter(stage="Vertex").corpus)
        27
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
        """Get each module's text, as `spirv-dis` prints it.

        `offsets`, `nested`, `inline_constants` and `source` are worked out a module at a time,
        which is many times slower than the rest.

        Parameters
        ----------
        raw_ids : bool, default False
            Write `%12` in place of friendly names.
        header : bool, default True
            Start with the comments that give the version, generator and bound.
        indent : bool, default True
            Align the opcodes in a column.
        offsets : bool, default False
            End each line with the instruction's offset in bytes.
        nested : bool, default False
            Indent blocks by their control flow.
        debug : bool, default True
            Keep the debug instructions. Ids keep their names without them.
        inline_constants : bool, default False
            Write values in place of the ids of constants, which no assembler reads.
        source : bool, default False
            Interleave the lines of the source, as comments.

        Returns
        -------
        pandas.Series
            Indexed by name. Each text is `str(module.disassemble(...))`, so it has U+FFFD where a
            string is not UTF-8.

        Examples
        --------
        >>> texts = spvnb.examples().disassemble(header=False, indent=False)
        >>> texts["teaching/minimal.comp.spv"].splitlines()[0]
        'OpCapability Shader'
        >>> int(texts.str.contains("OpControlBarrier").sum())
        32
        """
        from spvnb.text.disassembler.batches import module_texts
        from spvnb.text.disassembler.lines import Options

        options = Options(raw_ids, header, indent, offsets, nested, inline_constants, source)
        texts = pd.array(module_texts(self._batches, options, debug), dtype=STR)
        names = pd.Index(self._contents.names, dtype=STR, name="module")
        return pd.Series(texts, names, name="text")

    def reflect(self) -> CorpusReflection:
        """Describe the resources of all modules, their layouts, and which parts of them are used.

        Returns
        -------
        CorpusReflection
            A summary, with the tables of `Module.reflect` for all modules. A module that cannot be
            reflected is a row of its `errors`, with one warning for all.

        Examples
        --------
        >>> reflection = spvnb.examples().select("glsl/*").reflect()
        >>> buffers = reflection.resources.query("kind == 'uniform_buffer'")
        >>> buffers.nlargest(3, "size_bytes")[["module", "name", "size_bytes", "read_bytes"]]
                                module   name  size_bytes  read_bytes
        149          glsl/pbr.frag.spv  scene         472         276
        161          glsl/pbr.vert.spv  scene         472         128
        19   glsl/cube_shadow.geom.spv  light         396         396
        """
        from spvnb.api.results.reflection import reflect_corpus

        return reflect_corpus(self._batches)

    # Recorded pipelines

    def as_used(self) -> Corpus:
        """Specialize the modules of a Fossilize cache as its recorded pipelines do.

        There is one module for each distinct `module` and `specialization` in `pipelines`. Each has
        the pipeline's values as its defaults, so every analysis sees what the driver was given. A
        module that no pipeline uses is left out.

        Returns
        -------
        Corpus
            A specialized module is named `NAME@` and eight hex digits that stand for the values;
            any other keeps its name. `modules` keeps its columns and gains `specialized_from` and
            `specialization`. The result's `pipelines` name the new modules.

        Examples
        --------
        >>> used = spvnb.load("corpora/game.foz").as_used()
        >>> used.modules[["specialization"]].dropna().head(3)
                                  specialization
        module
        0481556b1cd2826d@191537f5    0=64, 1=256
        0481556b1cd2826d@b0e38629  0=128, 1=1024
        0481556b1cd2826d@eef04fa6  0=256, 1=1024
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
        """Check that the stages of each recorded pipeline fit together.

        It gives the problems that `spvnb.pipeline` finds in each of `pipelines`, as specialized.

        Returns
        -------
        pandas.DataFrame
            One row per pipeline and problem, errors first: `archive`, `pipeline`, `severity`,
            `kind` and `message`. A pipeline that lacks a module has one warning, `not_checked`.

        Examples
        --------
        >>> problems = spvnb.load("corpora/game.foz").check_pipelines()
        >>> problems[["pipeline", "severity", "kind"]]
                   pipeline severity       kind
        0  5c9b707151f3e5a5    error  no_output
        1  5c9b707151f3e5a5    error  no_output
        2  e735b33fd40faa3a     note   no_input
        >>> problems.message[1]
        'location 2: Fragment input fade (f32) is not an output of Vertex'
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
        """Strip each module, remove what is dead, and renumber its ids by what they are.

        Each module becomes what `Module.remap` gives. One that is refused becomes a row of the new
        corpus' `errors`, with one warning for all.

        Parameters
        ----------
        flags : Remap or int, default Remap.DO_EVERYTHING
            The passes to run, joined by `|`, such as `Remap.STRIP | Remap.DCE_ALL`.
        keep_names : iterable of str, optional
            Names, or patterns such as `"light*"`, that `STRIP` leaves in place.
        dense : bool, default False
            Number the ids from 1 in order of definition, in place of any MAP flag.

        Returns
        -------
        Corpus
            A new corpus with the same names and columns, whose `remapping` tells what was done.

        Examples
        --------
        >>> corpus = spvnb.examples().select("teaching/*")
        >>> int(corpus.modules.size_bytes.sum()), int(corpus.remap().modules.size_bytes.sum())
        (24852, 12596)
        """
        from spvnb.api.results.remapping import remap

        contents, errors, record = remap(self._contents, flags, keep_names, dense)
        warn_of_refusals(errors, len(self), "remapped (see .errors)")
        corpus = type(self)(contents)
        corpus._kept["remapping"] = record
        return corpus

    @property
    def fingerprints(self) -> pd.Series[str]:
        """Each module's `fingerprint`, as a Series indexed by name.

        Modules that differ only in ids and debug information have the same one.

        Examples
        --------
        >>> fingerprints = spvnb.examples().fingerprints
        >>> fingerprints["glsl/pbr.frag.spv"] == fingerprints["glsl-debug/pbr.frag.spv"]
        True
        """
        from spvnb.transform.fingerprint import fingerprints

        digests = chained(map_threads(fingerprints, self._batches, "Fingerprinting"))
        names = pd.Index(self._contents.names, dtype=STR, name="module")
        return pd.Series(digests, names, dtype=STR, name="fingerprint")

    def duplicates(self, by: Literal["bytes", "fingerprint"] = "bytes") -> pd.DataFrame:
        """List the modules that have a twin.

        Parameters
        ----------
        by : {"bytes", "fingerprint"}, default "bytes"
            Twins have exactly the same bytes, or the same fingerprint, which passes over ids and
            debug information.

        Returns
        -------
        pandas.DataFrame
            One row per module that has a twin: `group` (from 0, the largest first), `module`,
            `original` (the group's first module by name), `copies` (the group's size),
            `size_bytes` and `digest`.

        See Also
        --------
        unique : Drops the twins.

        Examples
        --------
        >>> twins = spvnb.examples().duplicates(by="fingerprint")
        >>> twins[["group", "module", "size_bytes"]].head(4)
           group                       module  size_bytes
        0      0     glsl-debug/blur.frag.spv        6876
        1      0           glsl/blur.frag.spv        2280
        2      1  glsl-debug/foliage.frag.spv        3868
        3      1        glsl/foliage.frag.spv        2644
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
        """Measure the corpus' size raw, stripped and remapped, under each of some codecs.

        A module that `remap` refuses is left out of every form, with a warning and a row in the
        result's `errors`.

        Parameters
        ----------
        codecs : str, callable, list or dict, default ("zlib-9", "zstd-3", "zstd-19")
            Names from `zlib-1` to 9, `zstd-1` to 22 and `xz-0` to 9, or your own functions from
            bytes to bytes; in a list, or in a dict that names them. `zlib-9`, `zstd-19` and xz pack
            only a few MB a second; `zlib-6` and `zstd-3` give a quick look.
        flags : Remap or int, default Remap.DO_EVERYTHING
            The passes that make the form `remapped`.
        together : bool, default True
            Pack the modules as one stream, in order of name, and not each alone.
        by : str or sequence of str, optional
            Columns of `modules`. Each group is packed as if it were a corpus of its own.

        Returns
        -------
        Compression
            A view of the sizes in bytes, with the DataFrames `sizes` and `table`, and a `plot`.

        Examples
        --------
        >>> import bz2
        >>> spvnb.examples().select("teaching/*").compression(codecs={"bz2": bz2.compress})
        <Compression of 17 modules, packed together, in bytes>
        form       none   bz2
        raw       24852  4926
        stripped  12792  2255
        remapped  12596  2329
        """
        from spvnb.api.results.compression import measure

        return measure(self._contents, codecs, flags, together, by)

    # Through spirv-opt

    def optimize(self, *flags: str, timeout: float = 60) -> Self:
        """Run `spirv-opt` on each module, on all cores.

        A module that it refuses, crashes on, or spends more than `timeout` seconds on becomes a row
        of the new corpus' `errors`, with one warning for all.

        Parameters
        ----------
        *flags : str
            The flags of `spirv-opt`, each as a string of its own. By default `"-O"`.
        timeout : float, default 60
            The most seconds that one run of `spirv-opt` may take.

        Returns
        -------
        Corpus
            A new corpus with the same names and columns. `spvnb.compare` tells what changed.

        Raises
        ------
        SpirvError
            If `spirv-opt` is not on PATH, or does not take the flags.

        Examples
        --------
        >>> corpus = spvnb.examples().select("teaching/call.*")
        >>> inlined = corpus.optimize("-O")  # needs spirv-opt
        >>> len(corpus.calls), len(inlined.calls)
        (3, 0)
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
        """Run `spirv-opt` a pass at a time, to see what each buys, and whom it helps and hurts.

        A module that fails is a row of the result's `errors`, with one warning for all.

        Parameters
        ----------
        *flags : str
            The flags of `spirv-opt`, each as a string of its own. By default `"-O"`.
        metrics : str or sequence of str, optional
            Figures to follow beside the size, instructions, blocks and loops: opcodes, or figures
            of `costs` such as `"max_live"`, as for `spvnb.compare`.
        debug : bool, default True
            Count the debug instructions in those figures.
        timeout : float, default 60
            The most seconds that one run of `spirv-opt` may take.

        Returns
        -------
        CorpusPasses
            Its `table` has the totals after each pass, and `plot(metric)` draws them.
            `compare(step)` compares the corpus before and after one pass.

        Raises
        ------
        SpirvError
            If `spirv-opt` is not on PATH, or does not take the flags.

        Examples
        --------
        >>> corpus = spvnb.examples().select("teaching/*while*")
        >>> passes = corpus.passes("--ssa-rewrite", metrics="OpLoad")  # needs spirv-opt
        >>> passes.table[["step", "pass_name", "changed", "OpLoad"]]
           step       pass_name  changed  OpLoad
        0     0  read-and-write        0       8
        1     1     ssa-rewrite        2       2
        """
        from spvnb.api.results.passes import CorpusPasses, try_passes

        trial, errors = try_passes(self._contents, flags, metrics, debug, timeout)
        warn_of_refusals(errors, len(self), "optimised (see .errors)")
        return CorpusPasses(trial)

    # Files

    def save(self, folder: StrPath, *, format: str | None = None) -> None:
        """Save the corpus as a folder that `spvnb.load` and `spvnb.scan` open.

        The folder holds the modules' bytes, `modules` with your own columns, `errors` and
        `pipelines`. It opens in this and every later release.

        Parameters
        ----------
        folder : str or path-like
            It must be new, empty, or a saved corpus, which stays whole until the new one is.
        format : {"html"}, optional
            With `"html"`, a file is written instead: the card that a notebook shows.

        Raises
        ------
        SpirvError
            Before anything is written, if a column would not come back as it is.

        See Also
        --------
        write : Writes plain `.spv` files.
        export : Writes tables for other programs.

        Examples
        --------
        >>> spvnb.examples().select("teaching/*").assign(build=7).save("saved")
        >>> spvnb.load("saved").modules[["size_bytes", "build"]].head(2)
                                          size_bytes  build
        module
        teaching/access_chain.vert.spv          2104      7
        teaching/break_continue.frag.spv        1712      7
        """
        from spvnb.io.store.writing import save_contents

        store = partial(save_contents, folder, self._contents)
        saving_corpora.save(folder, format, store, self._repr_html_)

    def write(self, folder: StrPath) -> pd.Series[str]:
        """Write each module as a plain `.spv` file.

        A file is named as its module where that is a portable path that ends in `.spv`. No file is
        replaced: if a name is taken by other content, a number is added, with a warning.

        Parameters
        ----------
        folder : str or path-like
            The folder to write below. It is made if need be.

        Returns
        -------
        pandas.Series
            Each file's path from the folder, indexed by the module's name.

        Examples
        --------
        >>> spvnb.examples().select("glsl/pbr.*").write("shaders").tolist()
        ['glsl/pbr.frag.spv', 'glsl/pbr.vert.spv']
        """
        return each_module.write(folder, self, self._contents.names)

    def export(self, folder: StrPath, *, tables: str | Iterable[str] = EXPORTED) -> None:
        """Write tables as Parquet files for other programs, such as DuckDB, Polars or Spark.

        Parameters
        ----------
        folder : str or path-like
            Where `NAME.parquet` is written for each table. It replaces a file of that name, and the
            rest of the folder is left alone.
        tables : str or iterable of str, optional
            The name of a table, several, or `"all"`. By default `instructions`, `operands`,
            `modules` and `errors`.

        Examples
        --------
        >>> import os
        >>> spvnb.examples().export("tables", tables=["modules", "calls"])
        >>> sorted(os.listdir("tables"))
        ['calls.parquet', 'modules.parquet']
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
    """Join corpora or modules into one corpus.

    Parameters
    ----------
    parts : iterable or dict of Corpus or Module
        A dict's keys go in front of the names, so that they become the `folder` column. Otherwise a
        name that repeats gets `#2`, `#3` and so on.

    Returns
    -------
    Corpus
        All of the modules, ordered by name.

    Examples
    --------
    >>> module = spvnb.examples()["glsl/pbr.frag.spv"]
    >>> both = spvnb.concat({"before": module, "after": module.remap()})
    >>> both.modules[["folder", "size_bytes"]]
                              folder  size_bytes
    module
    after/glsl/pbr.frag.spv    after        7064
    before/glsl/pbr.frag.spv  before        9688
    """
    if not isinstance(parts, Mapping):
        return Corpus(loaded.join(list(map(_contents_of, parts))))
    return Corpus(loaded.join([_contents_of(part).below(key) for key, part in parts.items()]))


def _contents_of(part: object) -> Contents:
    if not isinstance(part, Loaded):
        raise TypeError(f"concat joins modules and corpora, not a {type(part).__name__}; see load")
    return part._contents
