"""The contents of a corpus after a remap, with the refused modules moved to its errors."""

import numpy as np

from spvnb.binary.batch import Batch
from spvnb.io.loading.contents import Contents, refusals
from spvnb.support.errors import SpirvError
from spvnb.support.parallel import map_threads
from spvnb.transform.request import Request


def remapped(source: Contents, request: Request) -> tuple[Contents, list[SpirvError]]:
    """The remapped modules, and the errors of those that were refused."""

    def outcome(batch: Batch) -> tuple[Batch, np.ndarray, list[SpirvError]]:
        run = request.run(batch)
        return run.batch, run.modules, run.errors

    batches, places, refused = zip(*map_threads(outcome, source.batches, "Remapping"), strict=True)
    errors = [error for part in refused for error in part]
    extras = source.extras
    if errors:
        kept = [start + part for start, part in zip(source.starts, places, strict=False)]
        extras = extras.iloc[np.concatenate(kept)].reset_index(drop=True)
    filled = [batch for batch in batches if len(batch)] or [batches[0]]
    return Contents(filled, extras, [*source.errors, *refusals(errors)], source.pipelines), errors
