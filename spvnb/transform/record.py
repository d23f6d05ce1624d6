"""What a remap did, as tables. Positions and old ids are those of the modules that went in."""

import numpy as np
import pandas as pd

from spvnb.binary.series import id_column, key_columns, name_column, opcode_column
from spvnb.support.pandas_compat import STR
from spvnb.transform.flags import Remap
from spvnb.transform.passes import Run


def ids_frame(run: Run) -> pd.DataFrame:
    source = run.source
    new_ids = np.zeros(len(source.opcodes), np.uint32)
    new_ids[run.origins] = run.batch.scopes.result_id
    rows = np.flatnonzero((source.scopes.result_id != 0) & np.isin(source.row_modules, run.modules))
    return pd.DataFrame(
        key_columns(source, rows)
        | {
            "opcode": opcode_column(source, source.opcodes[rows]),
            "old_id": id_column(source.scopes.result_id[rows]),
            "new_id": id_column(new_ids[rows]),
        }
    )


def removed_frame(run: Run) -> pd.DataFrame:
    source = run.source
    rows = np.flatnonzero((run.removed_by != 0) & np.isin(source.row_modules, run.modules))
    return pd.DataFrame(
        key_columns(source, rows)
        | {
            "flag": name_column(run.removed_by[rows], lambda value: Remap(value).name),
            "opcode": opcode_column(source, source.opcodes[rows]),
            "result_id": id_column(source.scopes.result_id[rows]),
            "size_bytes": source.word_counts[rows] * 4,
        }
    )


def passes_frame(flags: Remap, removed: pd.DataFrame) -> pd.DataFrame:
    names = [flag.name for flag in flags & ~Remap.MAP_ALL]
    groups = [removed[removed["flag"] == name] for name in names]
    return pd.DataFrame(
        {
            "flag": pd.Categorical(pd.array(names, dtype=STR)),
            "num_instructions": np.array([len(group) for group in groups], np.int64),
            "size_bytes": np.array([group["size_bytes"].sum() for group in groups], np.int64),
            "modules": np.array([group["module"].nunique() for group in groups], np.int64),
        }
    )
