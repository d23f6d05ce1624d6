"""What `map` and `write` do with one module after another, of a corpus or a scan alike."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spvnb.api.module import Module
from spvnb.io.loading.summary import NAME_COLUMN
from spvnb.support.errors import SpirvError, reason, warn
from spvnb.support.files import StrPath
from spvnb.support.output_folder import OutputFolder
from spvnb.support.pandas_compat import STR
from spvnb.support.progress import with_progress


def apply(function: Callable[[Module], Any], modules: Iterable[Module]) -> list[Any]:
    if not callable(function):
        raise TypeError(f"map takes a function of a Module, not {function!r}")
    values = []
    for module in modules:
        try:
            values.append(function(module))
        except Exception as error:
            error.add_note(f"in the function given to map, on the module {module.name!r}")
            raise
    return values


def by_name(values: list[Any], names: Sequence[str]) -> "pd.Series[Any]":
    """Arrays, lists and frames stay whole, each as one value."""
    is_plain = all(map(pd.api.types.is_scalar, values))
    index = pd.Index(names, dtype=STR, name=NAME_COLUMN)
    return pd.Series(values if is_plain else np.fromiter(values, object, len(values)), index)


def write(folder: StrPath, modules: Iterable[Module], names: Sequence[str]) -> "pd.Series[str]":
    root = Path(folder).expanduser()
    try:
        root.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SpirvError(f"cannot write: {reason(error)}", source=str(folder)) from error
    output = OutputFolder(root, set(names))
    tracked = with_progress(modules, "Writing", "modules", total=len(names))
    files = [output.add(module.name, module.to_bytes()) for module in tracked]
    if output.occupied:
        share = f"{len(output.occupied):,} of {len(names):,} names, such as {output.occupied[0]}"
        warn(f"{folder} has other files under {share}; they stay, and the new ones are numbered")
    return by_name(files, names).astype(STR).rename("file")
