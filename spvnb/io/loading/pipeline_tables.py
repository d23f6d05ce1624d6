"""The tables `pipelines` and `specializations`. Each distinct stage is spelt out once."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from spvnb.binary.row_tables import Row, Schema, frame, schema
from spvnb.io.loading.pipelines import Pipeline, Stage
from spvnb.ir.specialization_data import Constants, specialization_text, value_text
from spvnb.support.arrays import spans

_PIPELINE = schema("archive pipeline kind is_library:bool is_complete:bool")
_KEYS = ["archive", "pipeline", "kind", "stage", "module", "entry_point", "specialization"]
_STAGE = schema("stage module entry_point specialization foz_hash library")
_CONSTANT = schema(
    """stage module entry_point specialization
    spec_id:int name type default:float value:float default_text text data"""
)


def pipelines_frame(
    records: Sequence[Pipeline], constants: Mapping[Any, Constants]
) -> pd.DataFrame:
    """`constants` is by the name of a module."""

    def rows(stage: Stage) -> list[Row]:
        return [(*_keys(stage, constants.get(stage.module, {})), stage.foz_hash, stage.library)]

    table = _table(records, _STAGE, rows)
    return table[[*_KEYS, "foz_hash", "library", "is_library", "is_complete"]]


def specializations_frame(
    records: Sequence[Pipeline], constants: Mapping[Any, Constants]
) -> pd.DataFrame:
    def rows(stage: Stage) -> list[Row]:
        declared = constants.get(stage.module, {})
        keys, found = _keys(stage, declared), []
        for spec_id, data in stage.specialization:
            constant = declared.get(spec_id)
            facts = (
                (*constant[:3], constant.value(data), constant.default_text)
                if constant
                else (None,) * 5
            )
            found.append((*keys, spec_id, *facts, value_text(constant, data), data.hex()))
        return found

    return _table(records, _CONSTANT, rows).drop(columns=["is_library", "is_complete"])


def _keys(stage: Stage, constants: Constants) -> Row:
    text = specialization_text(constants, stage.specialization)
    return stage.stage, stage.module, stage.entry_point, text


def _table(
    records: Sequence[Pipeline], kinds: Schema, rows_of: Callable[[Stage], list[Row]]
) -> pd.DataFrame:
    """The rows of each stage that is not left out, after the columns of its pipeline."""
    codes: dict[Stage, int] = {}
    pairs = [
        (index, codes.setdefault(stage, len(codes)))
        for index, pipeline in enumerate(records)
        for stage in pipeline.stages
        if not stage.is_left_out
    ]
    owners, stages = np.array(pairs, np.intp).reshape(-1, 2).T
    rows = list(map(rows_of, codes))
    starts = np.cumsum([0, *map(len, rows)])
    places, chosen = spans(starts[stages], starts[stages + 1])
    used, owners = np.unique(owners[places], return_inverse=True)
    pipelines = [(*records[at][:4], records[at].is_complete) for at in used.tolist()]
    parts = frame(_PIPELINE, pipelines).take(owners), frame(kinds, [*chain(*rows)]).take(chosen)
    return pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
