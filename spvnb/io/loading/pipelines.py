"""The pipelines that Fossilize recorded, and how they follow a corpus that is cut or joined.

A stage names its module, so whatever keeps the modules' names can pass `Pipelines` on as it is.
Nothing is worked out until the pipelines are asked for.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from itertools import chain, count, groupby, islice
from operator import attrgetter
from typing import Any, NamedTuple

import pandas as pd

from spvnb.analysis.reflect.stages import running_order
from spvnb.io.sources import unique_names
from spvnb.ir.specialization_data import SpecializationData
from spvnb.support.errors import SpirvError

_MOST_STEPS = 32  # Each step that waits takes some frames of the stack when it is carried out.


class Stage(NamedTuple):
    stage: str
    entry_point: str
    foz_hash: str
    specialization: SpecializationData
    module: str | None
    """None if it was never found, or is left out."""
    is_left_out: bool = False
    """Its module was found, but is not in this corpus."""
    library: str | None = None
    """The hash of the library that it comes from."""


class Pipeline(NamedTuple):
    archive: str
    hash: str
    kind: str
    is_library: bool = False
    stages: tuple[Stage, ...] = ()
    """Its own, and those of the libraries that were found."""
    missing_libraries: tuple[str, ...] = ()
    fault: str | None = None
    """Why its entry could not be read."""

    @property
    def is_complete(self) -> bool:
        return not self.missing_libraries and all(each.module is not None for each in self.stages)


class Pipelines:
    """A list of pipelines that is built on first use. It is false if it is known to be empty."""

    def __init__(
        self,
        build: Callable[[], list[Pipeline]] | None = None,
        is_damaged: bool = False,
        steps: int = 0,
    ) -> None:
        """`is_damaged` says that a fault is known of before they are built."""
        self._build, self.is_damaged, self._steps = build, is_damaged, steps
        self._records: list[Pipeline] = []
        if steps > _MOST_STEPS:
            self.records()

    def __bool__(self) -> bool:
        return bool(self._build or self._records)

    def __getstate__(self) -> dict[str, Any]:
        self.records()
        return vars(self)

    def records(self) -> list[Pipeline]:
        """A stage may name a module that the corpus has since lost; see `renamed`."""
        if build := self._build:
            self._records = build()
            self._build, self._steps = None, 0
        return self._records

    def errors(self) -> list[SpirvError]:
        """One for each pipeline that could not be read, under the name of its archive."""
        return [
            SpirvError(f"{each.kind} pipeline {each.hash}: {each.fault}", source=each.archive)
            for each in self.records()
            if each.fault
        ]

    def then(self, step: Callable[[list[Pipeline]], list[Pipeline]]) -> "Pipelines":
        if not self:
            return self
        return Pipelines(lambda: step(self.records()), self.is_damaged, self._steps + 1)

    def renamed(self, old: Sequence[str], new: Sequence[str]) -> "Pipelines":
        """Any module that is not among the `old` names is left out."""
        return self.then(lambda records: _renamed(records, dict(zip(old, new, strict=True))))

    def among(self, names: Sequence[str]) -> "Pipelines":
        """Only the pipelines that use one of these modules."""
        return self.renamed(names, names).then(_using_a_module)

    def below(self, prefix: str) -> "Pipelines":
        """With `prefix` in front of the names of archives and modules."""
        return self.then(partial(_below, prefix)) if prefix else self

    @staticmethod
    def joined(
        parts: Sequence[tuple["Pipelines", Sequence[str]]], extras: pd.DataFrame
    ) -> "Pipelines":
        """Those of several parts, each given with its modules' names, which are then made unique.

        `extras` has a row for each of those modules. A module or a library that one archive lacks
        is taken from another, by its hash, as Fossilize does when it is given several archives.
        """
        if not any(pipelines for pipelines, _ in parts):
            return Pipelines()
        steps = max(pipelines._steps for pipelines, _ in parts) + 1
        is_damaged = any(pipelines.is_damaged for pipelines, _ in parts)
        return Pipelines(partial(_joined, parts, extras.get("foz_hash")), is_damaged, steps)


def with_stages(records: Iterable[Pipeline], change: Callable[[Stage], Stage]) -> list[Pipeline]:
    """Pipelines that have equal stages share them, and `change` sees each distinct stage once."""
    one = cache(change)
    every = cache(lambda stages: tuple(map(one, stages)))
    return [each._replace(stages=every(each.stages)) for each in records]


def _renamed(records: list[Pipeline], names: Mapping[str, str]) -> list[Pipeline]:
    def change(stage: Stage) -> Stage:
        if stage.module is None:
            return stage
        return stage._replace(module=names.get(stage.module), is_left_out=stage.module not in names)

    return with_stages(records, change)


def _using_a_module(records: list[Pipeline]) -> list[Pipeline]:
    return [each for each in records if any(stage.module is not None for stage in each.stages)]


def _below(prefix: str, records: list[Pipeline]) -> list[Pipeline]:
    def change(stage: Stage) -> Stage:
        return stage if stage.module is None else stage._replace(module=prefix + stage.module)

    return [each._replace(archive=prefix + each.archive) for each in with_stages(records, change)]


def _joined(
    parts: Sequence[tuple[Pipelines, Sequence[str]]], hashes: "pd.Series[Any] | None"
) -> list[Pipeline]:
    names = unique_names(chain.from_iterable(old for _, old in parts))
    archives: dict[str, dict[tuple[str, str], Pipeline]] = {}
    remaining = iter(names)
    for pipelines, old in parts:
        new = list(islice(remaining, len(old)))
        records = pipelines.renamed(unique_names(old), new).records()
        for archive, run in groupby(records, attrgetter("archive")):
            _add_archive(archives, archive, {(each.hash, each.kind): each for each in run})
    records = [held[key] for _, held in sorted(archives.items()) for key in sorted(held)]

    keys = [] if hashes is None else hashes.tolist()
    by_hash = {key: name for name, key in sorted(zip(names, keys, strict=False), reverse=True)}

    def found(stage: Stage) -> Stage:
        is_missing = stage.module is None and not stage.is_left_out
        return stage._replace(module=by_hash.get(stage.foz_hash)) if is_missing else stage

    return _with_libraries(with_stages(records, found))


def _add_archive(
    archives: dict[str, dict[tuple[str, str], Pipeline]],
    name: str,
    added: dict[tuple[str, str], Pipeline],
) -> None:
    """Selections from one archive grow together again. Anything else of its name gets a number."""
    for number in count(1):
        archive = name if number == 1 else f"{name}#{number}"
        held = archives.setdefault(archive, {})
        if all(_are_parts_of_one(held[key], added[key]) for key in held.keys() & added.keys()):
            break
    for key, pipeline in added.items():
        if key in held:
            pairs = zip(held[key].stages, pipeline.stages, strict=True)
            held[key] = held[key]._replace(
                stages=tuple(b if a.module is None else a for a, b in pairs)
            )
        else:
            held[key] = pipeline if number == 1 else pipeline._replace(archive=archive)


def _are_parts_of_one(first: Pipeline, second: Pipeline) -> bool:
    return len(first.stages) == len(second.stages) and all(
        a.foz_hash == b.foz_hash and None in (a.module, b.module)
        for a, b in zip(first.stages, second.stages, strict=True)
    )


def _with_libraries(records: list[Pipeline]) -> list[Pipeline]:
    """Each pipeline with the stages of the libraries that it links, and of those that they link."""
    if not any(each.missing_libraries for each in records):
        return records
    sound = [each for each in records if not each.fault]
    anywhere = {(each.hash, each.kind): each for each in reversed(sound)}
    own = {each[:3]: each for each in sound}

    @cache
    def taken_from(library: str, stage: Stage) -> Stage:
        return stage._replace(library=stage.library or library)

    def linked(pipeline: Pipeline) -> Pipeline:
        stages, missing = list(pipeline.stages), []
        pending, seen = list(pipeline.missing_libraries[::-1]), {pipeline.hash}
        while pending:
            if (key := pending.pop()) in seen:
                continue
            seen.add(key)
            library = own.get((pipeline.archive, key, pipeline.kind))
            if library := library or anywhere.get((key, pipeline.kind)):
                stages += [taken_from(key, stage) for stage in library.stages]
                pending += library.missing_libraries[::-1]
            else:
                missing.append(key)
        ordered = in_order(pipeline.kind, stages)
        return pipeline._replace(stages=ordered, missing_libraries=tuple(missing))

    return [linked(each) if each.missing_libraries else each for each in records]


def in_order(kind: str, stages: list[Stage]) -> tuple[Stage, ...]:
    """As they run. A ray tracing pipeline's stay as recorded, since its groups count them."""
    if kind == "graphics":
        stages.sort(key=lambda stage: running_order(stage.stage))
    return tuple(stages)
