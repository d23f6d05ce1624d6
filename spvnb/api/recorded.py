"""The tables of recorded pipelines, which `Corpus` and `Scan` both name, as with `shared.py`."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from spvnb.api.base import Modules
from spvnb.api.shared import Attribute
from spvnb.binary.batch import Batch
from spvnb.io.loading.pipeline_tables import pipelines_frame, specializations_frame
from spvnb.io.loading.pipelines import Pipeline, Pipelines
from spvnb.io.opening import unread_pipelines
from spvnb.ir.specialization_data import Constants, constants_by_module, merged
from spvnb.support.errors import warn


@Attribute
def pipelines(self: Modules[Any]) -> pd.DataFrame:
    """One row per stage of each pipeline that Fossilize recorded, with its `module`.

    A pipeline is known by its `archive` and its hash, `pipeline`; its `kind` is graphics, compute
    or ray_tracing. `specialization` is a text such as `0=128, 3=true`, or null if there is none.
    `module` is null if no archive has the module `foz_hash`. See `as_used` and `check_pipelines`.
    """
    return self._frame("pipelines", lambda: _table(self, pipelines_frame))


@Attribute
def specializations(self: Modules[Any]) -> pd.DataFrame:
    """One row per value that a stage of `pipelines` gives to a specialization constant.

    `spec_id` and `data` (the bytes, in hex) are as recorded. `name`, `type`, `default` and `value`
    come from the module's constant of that id, and are null if there is none. The last two are
    floats; `default_text` and `text` spell them exactly.
    """
    return self._frame("specializations", lambda: _table(self, specializations_frame))


def warn_of_unread(recorded: Pipelines) -> None:
    if errors := recorded.errors():
        warn(unread_pipelines(errors))


def _table(
    modules: Modules[Any], build: Callable[[list[Pipeline], Mapping[Any, Constants]], pd.DataFrame]
) -> pd.DataFrame:
    recorded = modules._pipelines
    warn_of_unread(recorded)
    records = recorded.records()
    is_specialized = any(stage.specialization for each in records for stage in each.stages)
    return build(records, modules._reduce(_constants, merged) if is_specialized else {})


def _constants(batch: Batch, _: pd.DataFrame) -> dict[str, Constants]:
    return constants_by_module(batch)
