"""The ways in which a user may name some instructions of one module."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.binary.batch import Batch
from spvnb.ir.id_lookup import find_definition
from spvnb.support.errors import NotFoundError, SpirvError

Positions = int | Iterable[int] | pd.DataFrame


def each_of(given: Any) -> list[Any]:
    """One value or many, without nulls, so that a column of a table can be given as it is."""
    if isinstance(given, pd.Series) and given.dtype == "boolean":
        given = given.fillna(False)  # a mask keeps its length; comparing absent ids gives nulls
    many = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return [value for value in many if not pd.isna(value)]


def named_positions(module: str, count: int, given: Positions) -> NDArray[np.intp]:
    """Ascending and without repeats, from a position, several, a mask, or rows of a table."""
    if isinstance(given, pd.DataFrame):
        if "position" not in given:
            raise SpirvError("a table of instructions needs a column 'position'", source=module)
        given = (given[given["module"] == module] if "module" in given else given)["position"]
    values = np.array(each_of(given))
    if values.dtype == np.bool_ and len(values) == count:
        return np.flatnonzero(values)
    if len(values) and values.dtype.kind not in "iu":
        cause = f"positions are whole numbers, or a mask with a flag for each of {count:,}"
        raise SpirvError(f"{cause} instructions", source=module)
    if len(outside := values[(values < 0) | (values >= count)]):
        cause = f"there is no position {outside[0]}: it has {count:,} instructions"
        raise NotFoundError(cause, source=module)
    return np.unique(values).astype(np.intp)


def find_instruction(batch: Batch, wanted: int | str) -> int:
    """A position, from itself, from an id as text, or from an opcode's name: its first use."""
    name, count = batch.names[0], len(batch.opcodes)
    if isinstance(wanted, str):
        if (spec := batch.grammar.core.by_name.get(wanted)) is None:
            return find_definition(batch, wanted)
        if not len(rows := batch.rows_of(spec.value)):
            raise NotFoundError(f"it has no {wanted}", source=name)
        return int(rows[0])
    if isinstance(wanted, bool) or not isinstance(wanted, Integral | int):
        raise TypeError(
            "an instruction is given by one position, or by an id as text such as '%12', "
            f"not by a value of type {type(wanted).__name__}"
        )
    if not -count <= wanted < count:
        cause = f"there is no position {wanted}: it has {count:,} instructions"
        raise NotFoundError(cause, source=name)
    return int(wanted) % count
