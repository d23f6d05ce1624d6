"""Running the passes of a remap over a batch, and keeping track of what became of each row.

A module's result never depends on the other modules of its batch.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from spvnb.binary.batch import Batch
from spvnb.binary.decoding import decode
from spvnb.support.errors import SpirvError
from spvnb.transform import dead_code
from spvnb.transform.flags import Remap
from spvnb.transform.hlsl import strip_hlsl
from spvnb.transform.numbering import renumber
from spvnb.transform.refusals import Refusals, unknown_opcodes, untraceable_ids
from spvnb.transform.repeated_loads import forward_repeated_loads
from spvnb.transform.rewrite import Rewrite
from spvnb.transform.single_stores import forward_single_stores, frees_addresses
from spvnb.transform.strip import strip

MAX_ROUNDS = 16
_FORWARDING = (
    (Remap.OPT_LOADSTORE, forward_single_stores),
    (Remap.OPT_FWD_LS, forward_repeated_loads),
)


class Run:
    """A batch on its way through the passes, which drop and change rows but never add any."""

    def __init__(self, source: Batch) -> None:
        self.source = self.batch = source
        self.modules = np.arange(len(source))
        """For each module of `batch`, its index in `source`."""
        self.origins = np.arange(len(source.opcodes), dtype=np.int32)
        """For each row of `batch`, its row in `source`."""
        self.removed_by = np.zeros(len(source.opcodes), np.int16)
        """For each row of `source`, the flag that removed it, or 0."""
        self.errors: list[SpirvError] = []

    def apply(self, rewrite: Rewrite, causes: ArrayLike = 0) -> None:
        self.removed_by[self.origins[rewrite.dropped]] = causes
        self.origins = self.origins[~rewrite.dropped]
        self.batch, errors = rewrite.decode()
        self.errors += [
            SpirvError(f"cannot remap: afterwards {error.cause}", source=error.source)
            for error in errors.values()
        ]
        self._forget(list(errors))

    def shrink(self, rewrite: Rewrite, causes: ArrayLike) -> bool:
        """Apply a rewrite that changes nothing unless it drops something; did it?"""
        if dropping := bool(rewrite.dropped.any()):
            self.apply(rewrite, causes)
        return dropping

    def refuse(self, refusals: Refusals) -> None:
        if not refusals:
            return
        source, batch = self.source, self.batch
        for module, (row, cause) in refusals.items():
            offset = source.offsets[self.origins[row]] - source.word_starts[self.modules[module]]
            message, name = f"cannot remap: {cause}", batch.names[module]
            self.errors.append(SpirvError(message, source=name, offset=int(offset)))
        kept = [module for module in range(len(batch)) if module not in refusals]
        binaries = [batch.module_words(module).tobytes() for module in kept]
        self.batch, _ = decode([batch.names[module] for module in kept], binaries, batch.headers)
        self._forget(list(refusals))

    def _forget(self, modules: list[int]) -> None:
        if modules:
            self.modules = np.delete(self.modules, modules)
            owners = self.source.row_modules[self.origins]
            self.origins = self.origins[np.isin(owners, self.modules)]


def run_passes(
    batch: Batch, flags: Remap, *, keep_names: Sequence[str] = (), dense: bool = False
) -> Run:
    """The modules that can be remapped, in order, and an error for each of the others."""
    run = Run(batch)
    if not flags and not dense:
        return run
    run.batch = batch.bare()  # so that the corpus does not hold on to our columns
    run.refuse(unknown_opcodes(run.batch))
    if flags & Remap.STRIP:
        run.shrink(strip(run.batch, keep_names), Remap.STRIP)
    if flags & Remap.STRIP_HLSL:
        run.shrink(strip_hlsl(run.batch), Remap.STRIP_HLSL)
    run.refuse(untraceable_ids(run.batch))
    _remove_dead(run, flags)
    if _forward(run, flags):
        _remove_dead(run, flags)
    if dense or flags & Remap.MAP_ALL:
        run.batch = renumber(run.batch, Remap.NONE if dense else flags)
    return run


def _remove_dead(run: Run, flags: Remap) -> None:
    if flags & Remap.DCE_ALL:
        rewrite = dead_code.remove_dead(run.batch, flags)
        run.shrink(rewrite, dead_code.causes(run.batch, rewrite.dropped))


def _forward(run: Run, flags: Remap) -> bool:
    """One round opens the way for the next: once two loads of `i` are one, so are two of `a[i]`."""
    chosen = [(flag, forward) for flag, forward in _FORWARDING if flags & flag]
    for done in range(MAX_ROUNDS):
        changed = again = False
        for flag, forward in chosen:
            rewrite = forward(run.batch)
            changed |= run.shrink(rewrite, flag)
            again |= frees_addresses(rewrite.source, rewrite.dropped)
        again |= changed and Remap.OPT_FWD_LS in flags
        if not again:
            return changed or done > 0
    return True
