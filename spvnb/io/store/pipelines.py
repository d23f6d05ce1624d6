"""A store's table of pipelines: a row for each, with its stages as a list."""

from typing import Any

import pyarrow as pa

from spvnb.io.loading.pipelines import Pipeline, Stage

_CONSTANT = pa.struct({"spec_id": pa.uint32(), "data": pa.binary()})
_STAGE = pa.struct(
    {
        "stage": pa.string(),
        "entry_point": pa.string(),
        "foz_hash": pa.string(),
        "specialization": pa.list_(_CONSTANT),
        "module": pa.string(),
        "is_left_out": pa.bool_(),
        "library": pa.string(),
    }
)
_PIPELINE = pa.struct(
    {
        "archive": pa.string(),
        "pipeline": pa.string(),
        "kind": pa.string(),
        "is_library": pa.bool_(),
        "stages": pa.list_(_STAGE),
        "missing_libraries": pa.list_(pa.string()),
        "fault": pa.string(),
    }
)
_ROWS_AT_ONCE = 1 << 14


def to_table(records: list[Pipeline]) -> pa.Table:
    """The fields above are in the order of those of the named tuples."""
    return pa.Table.from_struct_array(pa.array(records, _PIPELINE))


def from_table(table: pa.Table) -> list[Pipeline]:
    distinct: dict[Stage, Stage] = {}

    def stage(fields: dict[str, Any]) -> Stage:
        data = tuple((each["spec_id"], each["data"]) for each in fields["specialization"])
        made = Stage(**{**fields, "specialization": data})
        return distinct.setdefault(made, made)

    return [
        Pipeline(
            *(row["archive"], row["pipeline"], row["kind"], row["is_library"]),
            *(tuple(map(stage, row["stages"])), tuple(row["missing_libraries"]), row["fault"]),
        )
        for part in table.to_batches(_ROWS_AT_ONCE)
        for row in part.to_pylist()
    ]
