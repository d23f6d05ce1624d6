"""The contents of a corpus after spirv-opt, with the modules that it failed on moved to errors."""

from collections.abc import Sequence
from dataclasses import replace

from spvnb.io.loading.contents import Contents, decode_sound, refusals
from spvnb.support.errors import SpirvError
from spvnb.transform.optimizing import Optimizer, each_module


def optimized(
    source: Contents, flags: Sequence[str], timeout: float
) -> tuple[Contents, list[SpirvError]]:
    """The optimised modules, and the errors of the others."""
    with Optimizer(flags, timeout, source.batches[0].headers) as optimizer:
        outcomes = each_module(optimizer.optimize, source.batches)
    return with_outcomes(source, outcomes), [e for e in outcomes if isinstance(e, SpirvError)]


def with_outcomes(source: Contents, outcomes: Sequence[bytes | SpirvError]) -> Contents:
    """With each module replaced by a binary that decodes, or by a row of the errors."""
    kept = {index: each for index, each in enumerate(outcomes) if isinstance(each, bytes)}
    named = ((source.names[index], binary) for index, binary in kept.items())
    rows = refusals(each for each in outcomes if isinstance(each, SpirvError))
    return replace(
        source,
        batches=decode_sound(named, source.batches[0].headers),
        extras=source.extras.iloc[list(kept)].reset_index(drop=True),
        errors=[*source.errors, *rows],
    )
