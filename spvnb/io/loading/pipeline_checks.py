"""The checks of `spvnb.pipeline` on every recorded pipeline, once for each set of stages."""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import pandas as pd

from spvnb.analysis.reflect.entries import Entries, choose_entries
from spvnb.analysis.reflect.objects import ReflectedModule, as_objects, or_raise
from spvnb.analysis.reflect.pipeline import RANKS, pipeline_rows
from spvnb.analysis.reflect.reflected import reflect
from spvnb.analysis.reflect.stages import SHARES_ITS_BIT
from spvnb.binary.batch import Batch
from spvnb.binary.row_tables import Row, frame, schema
from spvnb.io.loading.contents import Contents
from spvnb.io.loading.pipelines import Pipeline, Stage
from spvnb.io.loading.selecting import first_twins
from spvnb.ir.constants import specialized
from spvnb.ir.entry_points import entry_points, stage_name
from spvnb.ir.specialization_data import (
    SpecializationData,
    constants_by_module,
    merged,
    misfits,
    settable_values,
)
from spvnb.support.errors import NotFoundError, SpirvError, warn
from spvnb.support.parallel import map_threads
from spvnb.support.progress import with_progress

_COLUMNS = schema("archive pipeline severity kind message")
_REFLECTIONS_KEPT = 2048


class _Shader(NamedTuple):
    """All that the checks need to know of a stage."""

    module: int
    """The first module that has its bytes."""
    stage: str
    entry_point: str
    specialization: SpecializationData
    """Without the ids that the module lacks."""


def problems_frame(contents: Contents) -> pd.DataFrame:
    records = contents.own_pipelines.records()
    if contents.names and not records:  # An empty table would read as a clean bill of health.
        warn("there is nothing to check: no recorded pipeline uses any of these modules")
    checker = _Checker(contents)
    shader, check = cache(checker.shader), cache(checker.check)
    rows: list[Row] = []
    for pipeline in with_progress(records, "Checking", "pipelines"):
        if not pipeline.is_complete:
            problems: list[Row] = [("warning", "not_checked", "; ".join(_lacks(pipeline)))]
        elif pipeline.stages:
            problems = check(tuple(map(shader, pipeline.stages)), pipeline.is_library)
        else:
            continue
        rows += [(pipeline.archive, pipeline.hash, *problem) for problem in problems]
    return frame(_COLUMNS, sorted(rows, key=lambda row: RANKS[row[2]]))


def _lacks(pipeline: Pipeline) -> Iterator[str]:
    for library in pipeline.missing_libraries:
        yield f"the library {library} was not found"
    for stage in pipeline.stages:
        if stage.module is None:
            how = "is not in this corpus" if stage.is_left_out else "was not found"
            yield f"the {stage.stage} module {stage.foz_hash} {how}"


class _Checker:
    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._twins = dict(zip(contents.names, first_twins(contents), strict=True))
        constants = merged(map_threads(constants_by_module, contents.batches))
        self._constants = [constants.get(name, {}) for name in contents.names]
        self._reflected = lru_cache(_REFLECTIONS_KEPT)(self._reflect)

    def shader(self, stage: Stage) -> _Shader:
        module = self._twins[str(stage.module)]
        data = tuple(each for each in stage.specialization if each[0] in self._constants[module])
        return _Shader(module, stage.stage, stage.entry_point, data)

    def check(self, shaders: tuple[_Shader, ...], is_library: bool) -> list[Row]:
        problems: list[Row] = []
        reflected = []
        for shader in shaders:
            causes = misfits(self._constants[shader.module], shader.specialization)
            problems += [("error", "bad_specialization", f"{shader.stage}: {c}") for c in causes]
            try:
                reflected.append(self._reflected(shader))
            except NotFoundError as error:
                problems.append(("error", "no_entry_point", f"the module has {error.cause}"))
            except SpirvError as error:
                problems.append(("warning", "not_checked", f"{shader.stage}: {error.cause}"))
        if len(reflected) == len(shaders):
            try:
                problems += pipeline_rows(reflected, is_library)["problems"]
            except SpirvError as error:
                problems.append(("error", "bad_stages", error.cause.partition("; ")[0]))
        return list(dict.fromkeys(problems))

    def _reflect(self, shader: _Shader) -> ReflectedModule:
        whole, index = self._contents.locate(shader.module)
        batch = whole.module(index)
        if values := settable_values(self._constants[shader.module], shader.specialization):
            batch = specialized(batch, values)
        return as_objects(or_raise(reflect(batch, _entry(batch, shader))))


def _entry(batch: Batch, shader: _Shader) -> Entries:
    present = {stage_name(batch, model) for model in entry_points(batch).models.tolist()}
    other = SHARES_ITS_BIT.get(shader.stage)
    stage = other if other in present and shader.stage not in present else shader.stage
    return choose_entries(batch, shader.entry_point, stage)
