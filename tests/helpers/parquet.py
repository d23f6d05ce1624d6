"""Reading Parquet with the dtypes that pandas 3 gives, on pandas 2 as well."""

import pandas as pd


def read_parquet(source):
    if pd.__version__ >= "3":
        return pd.read_parquet(source)
    with pd.option_context("future.infer_string", True):
        table = pd.read_parquet(source)
    return table.set_axis(list(table.columns), axis="columns")
