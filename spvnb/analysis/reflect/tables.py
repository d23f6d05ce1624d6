"""Every table of reflection, as a function of what has been worked out, and of a whole batch."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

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
from spvnb.binary.series import id_column, integer_column
from spvnb.binary.texts import Columns, Texts
from spvnb.ir.constant_table import constant_texts
from spvnb.ir.constants import scalar_values, spec_constants
from spvnb.ir.names import debug_names
from spvnb.ir.type_names import type_names
from spvnb.support.errors import SpirvError


def spec_constants_frame(
    batch: Batch, defaults: Batch | None = None, without: Sequence[int] = ()
) -> Columns:
    """`defaults` is the batch as it was before it was specialized, and `without` are modules."""
    rows, spec_ids = spec_constants(batch)
    kept = ~np.isin(batch.modules_at(rows), without)
    rows, spec_ids = rows[kept], spec_ids[kept]
    return {
        "module": Texts.modules(batch, batch.modules_at(rows)),
        "id": id_column(batch.scopes.result_id[rows]),
        "spec_id": integer_column(spec_ids),
        "name": debug_names(batch).column(rows),
        "type": type_names(batch).column(batch.definition_at(rows, 0)),
        "default": scalar_values(defaults or batch, rows),
        "value": scalar_values(batch, rows),
        "text": constant_texts(batch).column(rows),
    }


TABLES: dict[str, Callable[[Reflected], Columns]] = {
    "entry_points": lambda found: entry_points_frame(found.batch, found.entries),
    "resources": resources_frame,
    "members": members_frame,
    "spec_constants": lambda found: spec_constants_frame(found.batch, without=list(found.errors)),
    "active_ranges": active_ranges_frame,
    "references": partial(members_frame, references=True),
    "sampler_pairs": lambda found: sampler_pairs_frame(found.batch, found.entries),
}
"""A module that cannot be reflected is in none of them."""


def refusals(batch: Batch) -> list[SpirvError]:
    """The errors of the modules that cannot be reflected, and so have no resources."""
    return list(reflect_all(batch).errors.values())


def entry_points(batch: Batch) -> Columns:
    return entry_points_frame(batch, all_entries(batch))


def sampler_pairs(batch: Batch) -> Columns:
    return sampler_pairs_frame(batch, all_entries(batch))


def resources(batch: Batch) -> Columns:
    return resources_frame(reflect_all(batch))


def members(batch: Batch) -> Columns:
    return members_frame(reflect_all(batch))


def references(batch: Batch) -> Columns:
    return members_frame(reflect_all(batch), references=True)


def active_ranges(batch: Batch) -> Columns:
    return active_ranges_frame(reflect_all(batch))
