"""Searching and relating modules. Searching needs only `_reduce`, so a scan shares the code."""

from functools import partial
from typing import TYPE_CHECKING, cast

import pandas as pd

from spvnb.api.base import CorpusBase, ModuleBase, Modules
from spvnb.api.counting import Countable
from spvnb.binary.series import concat_frames
from spvnb.errors import NotFoundError
from spvnb.grammar import current_headers, grammar_at

if TYPE_CHECKING:
    from spvnb.api.corpus import Corpus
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
        from spvnb.query.pattern_parser import parse
        from spvnb.query.search import COLUMNS, hits_frame
        from spvnb.query.shapes import Options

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

        table = self.search(hits) if isinstance(hits, str) else hits
        return hit_listings(table, self._module_named, context, limit)

    def _module_named(self, name: str) -> "Module":
        if not isinstance(self, ModuleBase):
            return cast("Corpus", self)[name]
        if name != self.name:
            raise NotFoundError(f"the hit is in another module, {name!r}", source=self.name)
        return cast("Module", self)


class CorpusQuery(CorpusBase):
    pass
