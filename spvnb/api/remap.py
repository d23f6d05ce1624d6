"""Remapping, fingerprints and compression."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
import pandas as pd

from spvnb.api.base import CorpusBase, ModuleBase, Modules
from spvnb.support.errors import SpirvError
from spvnb.support.pandas_compat import STR
from spvnb.support.parallel import map_threads
from spvnb.transform.flags import Remap

if TYPE_CHECKING:
    from spvnb.api.compression import Compression
    from spvnb.api.module import Module
    from spvnb.api.remapping import Remapping


class Remapped(Modules):
    @property
    def remapping(self) -> Remapping | None:
        """What `remap` did to give this: old and new ids, and what each pass removed.

        None for what did not come straight from `remap`.
        """
        record: Remapping | None = self._kept.get("remapping")
        return record


class ModuleRemap(ModuleBase, Remapped):
    def remap(
        self,
        flags: Remap | int = Remap.DO_EVERYTHING,
        *,
        keep_names: Iterable[str] = (),
        dense: bool = False,
    ) -> Self:
        """The module after the passes that `flags` (see `spvnb.Remap`) select.

        `keep_names` are names, or patterns such as `"light*"`, that `STRIP` leaves in place.
        `dense` numbers the ids from 1 in order of definition, in place of any MAP flag. The
        result's `remapping` tells what was done. A module whose ids cannot all be followed, such
        as one with an unknown opcode, raises `SpirvError`.
        """
        from spvnb.api.remapping import Remapping, Request

        request = Request.checked(flags, keep_names, dense)
        contents, errors = request.apply(self._contents)
        for error in errors:
            raise error
        module = type(self)(contents)
        module._kept["remapping"] = Remapping._of(request, self._contents)
        return module

    @property
    def fingerprint(self) -> str:
        """64 hex digits that are equal for modules that differ only in ids and debug information.

        The generator, the order of declarations, and unused types and constants do not count
        either. A module that `remap` refuses is hashed word for word.
        """
        from spvnb.transform.fingerprint import fingerprints

        return fingerprints(self._batch)[0]


class CorpusRemap(CorpusBase, Remapped):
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
        from spvnb.api.remapping import Remapping, Request, warn_of_refusals

        request = Request.checked(flags, keep_names, dense)
        contents, errors = request.apply(self._contents)
        warn_of_refusals(errors, len(self))
        corpus = type(self)(contents)
        corpus._kept["remapping"] = Remapping._of(request, self._contents)
        return corpus

    def _module_at(self, index: int) -> Module:
        module = super()._module_at(index)
        if self.remapping:
            module._kept["remapping"] = self.remapping._of_module(module.name)
        return module

    @property
    def fingerprints(self) -> pd.Series[str]:
        """Each module's `fingerprint`, indexed by name."""
        from spvnb.transform.fingerprint import fingerprints

        digests = [each for part in map_threads(fingerprints, self._batches) for each in part]
        names = pd.Index(self._contents.names, dtype=STR, name="module")
        return pd.Series(digests, names, dtype=STR, name="fingerprint")

    def duplicates(self, by: Literal["bytes", "fingerprint"] = "bytes") -> pd.DataFrame:
        """One row per module that has a twin, by its exact bytes or by its fingerprint.

        Columns: `group` (from 0, the largest first), `module`, `original` (the group's first
        module by name), `copies` (the group's size), `size_bytes` and `digest`.
        """
        if by not in ("bytes", "fingerprint"):
            raise SpirvError(f"duplicates are found by 'bytes' or by 'fingerprint', not {by!r}")
        digests = self.modules["sha256"] if by == "bytes" else self.fingerprints
        codes, _ = pd.factorize(digests)
        copies, firsts = np.bincount(codes)[codes], np.unique(codes, return_index=True)[1][codes]
        twins = np.lexsort((codes, -copies))[: np.count_nonzero(copies > 1)]
        sizes = np.concatenate([batch.sizes for batch in self._batches])
        names = digests.index
        return pd.DataFrame(
            {
                "group": pd.factorize(codes[twins])[0],
                "module": pd.Categorical(names[twins]),
                "original": pd.Categorical(names[firsts[twins]]),
                "copies": copies[twins],
                "size_bytes": sizes[twins],
                "digest": digests.astype(STR).array[twins],
            }
        )

    def compression(
        self,
        *,
        codecs: Sequence[str] = ("zlib-9", "zstd-3", "zstd-19"),
        flags: Remap | int = Remap.DO_EVERYTHING,
        together: bool = True,
    ) -> Compression:
        """The corpus' size raw, stripped, and remapped with `flags`, under each codec.

        Modules are packed `together` as one stream, in order of name, or else each alone. One that
        `remap` refuses is left out of every form, with a warning and a row in the result's
        `errors`. `zstd-19` packs only a few MB a second.
        """
        from spvnb.api.compression import measure

        return measure(self._contents, codecs, flags, together)
