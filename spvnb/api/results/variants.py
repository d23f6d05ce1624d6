"""`Variants`: what differs between the modules of a family."""

import pandas as pd

from spvnb.similarity.variants import Differences
from spvnb.support.pandas_compat import lazy_copy
from spvnb.views.core.saving import Savable
from spvnb.views.pages.variants import variants_html, variants_text


class Variants(Savable):
    """What `corpus.variants()` gives: the features that are not the same in all modules.

    Those that come and go together, as under one `#if`, make an *option*.

    Examples
    --------
    >>> corpus = spvnb.examples().select(["teaching/for.frag.spv", "teaching-opt/for.frag.spv"])
    >>> corpus.variants().table[["kind", "name", "min_count", "max_count"]].head(3)
         kind        name  min_count  max_count
    0  opcode       OpPhi          0          2
    1  opcode  OpVariable          0          2
    2  opcode    OpBranch          2          4
    """

    def __init__(self, differences: Differences) -> None:
        self._differences = differences

    @property
    def table(self) -> pd.DataFrame:
        """One row per feature that varies, by its `kind` and `name`.

        `option` numbers its option from 0, the most telling first, and `enabled` says whether it
        is there with that option or without. Both are null if only its count varies, from
        `min_count` to `max_count`. `modules` is how many have it.
        """
        return lazy_copy(self._differences.table)

    @property
    def members(self) -> pd.DataFrame:
        """One row per `module` and row of `table` that it has, with its `count` there."""
        return lazy_copy(self._differences.members)

    def _repr_html_(self) -> str:
        return variants_html(self._differences)

    def __repr__(self) -> str:
        return variants_text(self._differences)
