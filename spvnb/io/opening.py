"""From a source to modules in memory, with one warning for all that went wrong on the way."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from spvnb.binary.oddities import module_warnings
from spvnb.grammar import current_headers
from spvnb.io.loading.contents import Contents, LoadError, failed_steps, join
from spvnb.io.loading.loader import Chunk, load_binaries, load_chunks
from spvnb.io.loading.pipeline_entries import recorded
from spvnb.io.loading.pipelines import Pipelines
from spvnb.io.sources import Failure, PipelineEntries, Source, binaries_in, plan
from spvnb.io.store.reading import Store, chunks_of, steps_of
from spvnb.support.errors import SpirvError, warn


def load_module(source: Source) -> Contents:
    """The one module that the source holds. What is odd about it becomes warnings."""
    failures: list[Failure] = []
    contents, notices = _load(source, failures.extend, carve=False, progress=False)
    count = len(contents.names) + sum(not failure.is_partial for failure in failures)
    if count <= 1:
        _raise_first(failures)
    if count != 1:
        place = str(source) if isinstance(source, str | Path) else None
        advice = "use spvnb.load for a corpus" if count else "; ".join(notices)
        cause = f"holds {count:,} modules, not one" + (advice and f"; {advice}")
        raise SpirvError(cause, source=place)
    oddities = (f"{contents.names[0]}: {note}" for note in module_warnings(contents.batches[0])[0])
    for message in [*notices, *oddities]:
        warn(message)
    return replace(contents, pipelines=Pipelines())


def load_corpus(
    source: Source, stop_at_errors: bool = False, carve: bool = False, progress: bool | None = None
) -> Contents:
    contents, notices = _load(source, _raise_first if stop_at_errors else None, carve, progress)
    notices += pipeline_notices(contents.pipelines, stop_at_errors)
    warn_of_load(len(contents.names), contents.errors, notices)
    return contents


def pipeline_notices(pipelines: Pipelines, stop_at_errors: bool) -> list[str]:
    """A load reads the pipelines only if it knows of damage, or has to stop at any."""
    errors = pipelines.errors() if stop_at_errors or pipelines.is_damaged else []
    if errors and stop_at_errors:
        raise errors[0]
    return [unread_pipelines(errors)] if errors else []


def unread_pipelines(errors: Sequence[SpirvError]) -> str:
    count = f"{len(errors):,} pipeline{'s' * (len(errors) != 1)}"
    return f"{count} could not be read (see .errors); the first is {errors[0]}"


def warn_of_load(loaded: int, errors: Sequence[LoadError], notices: Sequence[str]) -> None:
    """The one warning of a load, unless all went well."""
    notices = [*(str(error) for error in errors if error.is_partial), *notices]
    errors = [error for error in errors if not error.is_partial]
    parts = list(notices[:3])
    if len(notices) > 3:
        parts.append(f"and {len(notices) - 3:,} more notes like these")
    if errors:
        first = min(errors, key=lambda error: error.module)
        tally = f"{len(errors):,} of {loaded + len(errors):,} modules could not be"
        parts.append(f"{tally} {failed_steps(errors)} (see .errors); the first is {first}")
    elif not loaded and not parts:
        parts.append(
            "no SPIR-V modules were found; in a folder or an archive, shader source and "
            "C headers are passed over"
        )
    if parts:
        warn("\n".join(parts))


def _raise_first(failures: list[Failure]) -> None:
    if failures:
        raise min(failures, key=lambda failure: failure.name).error


def _load(
    source: Source,
    on_failures: Callable[[list[Failure]], None] | None,
    carve: bool,
    progress: bool | None,
) -> tuple[Contents, list[str]]:
    parts, notices, pipelines = [], [], []
    for chunks, saved in _streams(source, carve, progress):
        names: list[str] = []
        runs: list[PipelineEntries] = []
        with closing(chunks):
            for chunk in chunks:
                if on_failures:
                    on_failures(chunk.failures)
                parts.append(chunk.contents)
                notices += [notice.message for notice in chunk.notices]
                names += chunk.batch.names
                runs += chunk.pipelines
        pipelines.append((saved or recorded(runs, names), names))
    return join(parts, pipelines), notices


def _streams(
    source: Source, carve: bool, progress: bool | None
) -> Iterator[tuple[Generator[Chunk], Pipelines | None]]:
    """The chunks of each step, with the pipelines of one that is a saved corpus."""
    headers = current_headers()
    if not carve and (binaries := binaries_in(source)):
        yield load_binaries(*binaries, headers, progress), None
        return
    for step in steps_of(plan(source, carve=carve)):
        if isinstance(step, Store):
            shards, pipelines = step.open()
            yield chunks_of(shards, headers), pipelines
        else:
            yield load_chunks(step, headers, progress), None
