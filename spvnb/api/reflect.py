"""Reflection of a module or a corpus."""

import warnings
from typing import TYPE_CHECKING

import pandas as pd

from spvnb.api.base import CorpusBase, ModuleBase
from spvnb.binary.series import concat_frames
from spvnb.io.loading.contents import LoadError, errors_frame
from spvnb.support.errors import SpirvWarning

if TYPE_CHECKING:
    from spvnb.api.reflection import CorpusReflection, Reflection
    from spvnb.ir.folding import Specialization


class ModuleReflect(ModuleBase):
    @property
    def entry_points(self) -> pd.DataFrame:
        """One row per entry point, with its stage and modes: `reflect().entry_points`."""
        return self._frame("entry_points", lambda: self.reflect().entry_points)

    def reflect(
        self,
        entry_point: str | None = None,
        specialize: "Specialization | None" = None,
        *,
        stage: str | None = None,
    ) -> "Reflection":
        """The module's resources, their layouts, and which parts of them are used.

        It covers every entry point, or those with the name `entry_point` and the execution model
        `stage`. `specialize` maps SpecIds or names to the values to use in place of the defaults.
        """
        from spvnb.api.reflection import Reflection

        return Reflection(self._batch, entry_point, specialize, stage)


class CorpusReflect(CorpusBase):
    @property
    def entry_points(self) -> pd.DataFrame:
        """One row per entry point, with its stage and modes: `reflect().entry_points`.

        A module that cannot be reflected is left out, with a warning.
        """
        return self._frame("entry_points", lambda: self.reflect().entry_points)

    def reflect(self) -> "CorpusReflection":
        """The tables of `Module.reflect` for all modules.

        A module that cannot be reflected is a row of the result's `errors`, with one warning.
        """
        from spvnb.analysis.reflect.tables import TABLES, batch_tables
        from spvnb.api.reflection import CorpusReflection

        parts = list(map(batch_tables, self._batches))  # threads would only fight over the GIL
        tables = {name: concat_frames([frames[name] for frames, _ in parts]) for name in TABLES}
        failed = [LoadError.of(*each) for _, errors in parts for each in errors.items()]
        if failed:
            summary = f"{len(failed):,} of {len(self):,} modules could not be reflected"
            example = f"{failed[0].module}: {failed[0].message}"
            message = f"{summary} (see reflect().errors): {example}"
            warnings.warn(message, SpirvWarning, stacklevel=2)
        return CorpusReflection(tables | {"errors": errors_frame(failed)}, len(self) - len(failed))
