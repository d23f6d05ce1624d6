"""The `types` table, in which types of equal structure are marked."""

import pandas as pd

from spvnb.binary.batch import Batch
from spvnb.binary.series import id_column
from spvnb.binary.texts import Columns
from spvnb.ir.type_names import type_names
from spvnb.ir.types import first_equal_types, types
from spvnb.ir.uses import definition_columns, use_counts


def types_frame(batch: Batch) -> Columns:
    rows = types(batch).rows

    def earlier_equals(*, decorations: bool) -> pd.arrays.IntegerArray:
        equals = first_equal_types(batch, decorations=decorations)
        return id_column(batch.scopes.result_id[equals] * (equals != rows))

    return {
        **definition_columns(batch, rows),
        "type": type_names(batch).column(rows),
        "same_as": earlier_equals(decorations=False),
        "duplicate_of": earlier_equals(decorations=True),
        "num_uses": use_counts(batch)[rows],
    }
