"""Searching and relating modules. It all needs only `_reduce`, so a scan shares the code."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from numbers import Integral
from typing import TYPE_CHECKING, Any, cast

import pandas as pd

from spvnb.api.base import CorpusBase, ModuleBase, Modules
from spvnb.api.counting import Countable
from spvnb.binary.series import concat_frames
from spvnb.grammar import current_headers, grammar_at
from spvnb.support.errors import NotFoundError, SpirvError

if TYPE_CHECKING:
    from spvnb.api.corpus import Corpus
    from spvnb.api.corpus_map import SimilarityMap
    from spvnb.api.hits import HitListings
    from spvnb.api.module import Module


class Searchable(Countable):
    """For a module, or for anything with `_reduce` that gives a `Module` when indexed by name."""

    def search(
        self,
        pattern: str,
        *,
        commutative: bool = True,
        debug: bool = False,
        merge_loads: bool = False,
    ) -> pd.DataFrame:
        """One row for each instruction at which the pattern matches.

            OpLoad _ OpStore             neighbours; _ is any one instruction or operand
            OpStore(p, _) ... OpLoad(p)  later in the same block; p is the same id each time
            OpFAdd(OpFMul, _)            an operand is matched by the instruction that made it
            Sqrt(OpDot(x, x))            extended instructions go by name
            Pow(_, 2.0|0.5)              constants by value, and alternatives
            OpImageSample*               * in a name is any letters

        The columns are `module`, `position`, `function`, `function_name`, `block`, `descriptor`,
        `opcode`, `result_id` and `type` of the first (or outermost) instruction; `matched` and
        `positions`, which list all of the hit's instructions; and one for each variable.

        With `commutative`, the operands of `OpFAdd` and the like match in either order. Debug
        instructions are passed over unless the pattern names them, or `debug` is set. With
        `merge_loads`, two loads of one place count as the same id if nothing is written between
        them, which unoptimised code needs. See `show_hits`.
        """
        from spvnb.search.hit_table import COLUMNS, hits_frame
        from spvnb.search.pattern_parser import parse
        from spvnb.search.term_matching import Options

        headers = self._batches[0].headers if isinstance(self, Modules) else current_headers()
        parsed = parse(pattern, grammar_at(headers), COLUMNS)
        work = partial(hits_frame, parsed, Options(commutative, debug, merge_loads))
        return self._reduce(work, concat_frames)

    def show_hits(
        self, hits: pd.DataFrame | str, *, context: int = 2, limit: int = 5
    ) -> "HitListings":
        """The first `limit` hits, marked in their listings with `context` lines on either side.

        `hits` is a pattern, rows that `search` gave, or any table with `module` and `position`.
        """
        from spvnb.api.hits import hit_listings

        _check_count("limit", limit, 1)
        _check_count("context", context, 0)
        table = self.search(hits) if isinstance(hits, str) else hits
        return hit_listings(table, partial(_module_named, self), context, limit)


class Relatable(Countable):
    """For a corpus, in memory or scanned."""

    def features(
        self,
        groups: str | Sequence[str] = ("structure", "opcode"),
        *,
        shares: bool = False,
        debug: bool = False,
        columns: Iterable[str] | None = None,
    ) -> pd.DataFrame:
        """A row of finite float32 for each module, indexed by name, ready for scikit-learn.

        Columns are named like `opcode:OpLoad`. The groups are `structure` (instructions, blocks,
        loops, depth, ...), `opcode` (extended instructions by name), `class`, `capability` and
        `stage`. With `shares`, opcodes and classes are fractions of the module's instructions.
        Debug instructions count only with `debug`.

        `columns` takes the place of `groups`, and gives just those, with 0 for what a module
        lacks: `test.features(columns=train.features().columns)`.
        """
        from spvnb.similarity import features

        wanted = None if columns is None else [columns] if isinstance(columns, str) else [*columns]
        chosen = features.checked_groups(groups) if wanted is None else features.groups_of(wanted)
        parts = self._reduce(partial(features.count_features, chosen, shares, debug), _chained)
        return features.feature_frame(parts, chosen, wanted)

    def similar(self, module: "str | Module", n: int | None = 10) -> pd.DataFrame:
        """The `n` modules most like this one: `module`, `similarity` and `num_instructions`.

        A module that is given by name is left out; a `Module` may come from anywhere. Similarity
        runs from 0 to 1: of the pairs of neighbouring instructions that either module has, the
        share that both have. Operands and debug instructions do not count. `n=None` gives all.
        """
        from spvnb.similarity.nearest import greatest, profile, similarities

        _check_count("n", 0 if n is None else n, 0)
        if not isinstance(module, str | ModuleBase):
            raise TypeError(f"similar takes a name or a Module, not a {type(module).__name__}")
        model = _module_named(self, module) if isinstance(module, str) else module
        table = self._reduce(partial(similarities, profile(model._batch)), concat_frames)
        if isinstance(module, str):
            table = table[table["module"] != model.name]
        return greatest(table, "similarity", n)

    def similarity_map(self) -> "SimilarityMap":
        """The modules in two dimensions, by their mix of instructions: see `points` and `plot`."""
        from spvnb.api.corpus_map import SimilarityMap
        from spvnb.similarity.projection import project

        return SimilarityMap(project(self.features("opcode", shares=True)), self)

    def outliers(self, n: int | None = 10, *, order: int = 1) -> pd.DataFrame:
        """The `n` modules that a Markov chain of all the other modules predicts worst.

        The columns are `module`, `surprise` (bits per instruction), `num_instructions`, `rarest`
        (the module's least likely step) and that step's `position`, which `show_hits` can show.
        `n=None` gives every module that has more than `order` instructions.
        """
        from spvnb.similarity.nearest import greatest
        from spvnb.similarity.outliers import model_of, surprises

        _check_count("n", 0 if n is None else n, 0)
        model = model_of(self.markov(order)._chain)
        table = self._reduce(partial(surprises, model), concat_frames)
        return greatest(table, "surprise", n)


class CorpusQuery(CorpusBase, Relatable):
    pass


def _module_named(modules: Countable, name: str) -> "Module":
    if not isinstance(modules, ModuleBase):
        return cast("Corpus", modules)[name]
    if name != modules.name:
        raise NotFoundError(f"the hit is in another module, {name!r}", source=modules.name)
    return cast("Module", modules)


def _check_count(name: str, value: object, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise SpirvError(f"{name} must be a whole number from {least}, not {value!r}")


def _chained(parts: Sequence[list[Any]]) -> list[Any]:
    return list(chain.from_iterable(parts))
