"""Every table of reflection, as a function of what has been worked out, and of a whole batch."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from spvnb.analysis.reflect.entries import all_entries
from spvnb.analysis.reflect.execution import entry_points_frame
from spvnb.analysis.reflect.reflected import Reflected, reflect_all
from spvnb.analysis.reflect.resource_tables import (
    active_ranges_frame,
    members_frame,
    resources_frame,
)
from spvnb.analysis.reflect.sampler_pairs import sampler_pairs_frame
from spvnb.binary.batch import Batch
from spvnb.binary.series import id_column, integer_column, module_column, text_column
from spvnb.ir.constant_table import constant_texts
from spvnb.ir.constants import scalar_values, spec_constants
from spvnb.ir.names import names_at
from spvnb.ir.type_names import type_names
from spvnb.support.errors import SpirvError


def spec_constants_frame(batch: Batch, defaults: Batch | None = None) -> pd.DataFrame:
    """`defaults` is the batch as it was before it was specialized."""
    rows, spec_ids = spec_constants(batch)
    columns = {
        "module": module_column(batch, batch.modules_at(rows)),
        "id": id_column(batch.scopes.result_id[rows]),
        "spec_id": integer_column(spec_ids),
        "name": text_column(names_at(batch, rows)),
        "type": type_names(batch).column(batch.definition_at(rows, 0)),
        "default": scalar_values(defaults or batch, rows),
        "value": scalar_values(batch, rows),
        "text": constant_texts(batch).column(rows),
    }
    return pd.DataFrame(columns, copy=False)


def _spec_constants(found: Reflected) -> pd.DataFrame:
    table = spec_constants_frame(found.batch)
    if not found.errors:
        return table
    kept = table[~table["module"].isin([error.source for error in found.errors.values()])]
    texts = kept.select_dtypes("category")
    return kept.assign(
        **{str(x): texts[x].cat.remove_unused_categories() for x in texts}
    ).reset_index(drop=True)


TABLES: dict[str, Callable[[Reflected], pd.DataFrame]] = {
    "entry_points": lambda found: entry_points_frame(found.batch, found.entries),
    "resources": resources_frame,
    "members": members_frame,
    "spec_constants": _spec_constants,
    "active_ranges": active_ranges_frame,
    "references": partial(members_frame, references=True),
    "sampler_pairs": lambda found: sampler_pairs_frame(found.batch, found.entries),
}
"""A module that cannot be reflected is in none of them."""


def refusals(batch: Batch) -> list[SpirvError]:
    """The errors of the modules that cannot be reflected, and so have no resources."""
    return list(reflect_all(batch).errors.values())


def entry_points(batch: Batch) -> pd.DataFrame:
    return entry_points_frame(batch, all_entries(batch))


def sampler_pairs(batch: Batch) -> pd.DataFrame:
    return sampler_pairs_frame(batch, all_entries(batch))


def resources(batch: Batch) -> pd.DataFrame:
    return resources_frame(reflect_all(batch))


def members(batch: Batch) -> pd.DataFrame:
    return members_frame(reflect_all(batch))


def references(batch: Batch) -> pd.DataFrame:
    return members_frame(reflect_all(batch), references=True)


def active_ranges(batch: Batch) -> pd.DataFrame:
    return active_ranges_frame(reflect_all(batch))
