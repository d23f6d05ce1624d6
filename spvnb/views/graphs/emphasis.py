"""From the blocks, positions and values that a user names to what a drawing takes."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from spvnb.analysis.control import cfg
from spvnb.analysis.control.function_lookup import find_block, find_function
from spvnb.binary.batch import Batch
from spvnb.ir.positions import each_of, named_positions
from spvnb.support.errors import SpirvError
from spvnb.views.graphs.blocks import Emphasis, function_title


def named_blocks(batch: Batch, given: Any) -> frozenset[int]:
    """From ids or names, a mask over `blocks`, or rows of a table: the blocks that they lie in."""
    blocks, module = cfg.blocks(batch), batch.names[0]
    if isinstance(given, pd.DataFrame):
        enclosing = blocks.at(named_positions(module, len(batch.opcodes), given))
        return frozenset(enclosing[enclosing >= 0].tolist())
    wanted = each_of(given)
    if pd.api.types.infer_dtype(wanted) == "boolean":
        if len(wanted) != len(blocks.ids):
            cause = f"a mask needs a flag for each of {len(blocks.ids):,} blocks"
            raise SpirvError(f"{cause}, not {len(wanted):,}", source=module)
        return frozenset(np.flatnonzero(wanted).tolist())
    numbers = _block_numbers(batch) if wanted else {}
    return frozenset(
        numbers[each] if each in numbers else find_block(batch, each) for each in wanted
    )


def _block_numbers(batch: Batch) -> dict[Any, int]:
    ids = cfg.blocks(batch).ids.tolist()
    return dict(zip(reversed(ids), reversed(range(len(ids))), strict=True))


def emphasis_in(
    batch: Batch,
    function: int | str | None,
    highlight: Any,
    positions: Any,
    shade: Any,
    also: Iterable[int] = (),
    entry: int | None = None,
) -> tuple[int, Emphasis]:
    """The function to draw, and what stands out in it.

    With no function named it is the entry point, unless the blocks that are named (`also` among
    them) all lie elsewhere: then it is the function of the first. `entry` is the id of the entry
    point's function, where that is not the module's first.
    """
    blocks = cfg.blocks(batch)
    rows = named_positions(batch.names[0], len(batch.opcodes), positions).tolist()
    enclosing = blocks.at(np.array(rows, np.int64)).tolist()
    marked = named_blocks(batch, highlight) | {block for block in enclosing if block >= 0}
    number = find_function(batch, entry if function is None else function)
    named = sorted({*marked, *also})
    if function is None and named and number not in blocks.functions[named]:
        number = int(blocks.functions[named[0]])
    span = cfg.functions(batch).blocks_of(number)
    if (named or rows) and not any(block in span for block in named):
        cause = f"nothing that is named lies in a block of {function_title(batch, number)!r}"
        raise SpirvError(cause, source=batch.names[0])
    return number, Emphasis(
        frozenset(block for block in marked if block in span),
        frozenset(rows),
        {} if shade is None else _values(batch, span, shade),
        str(getattr(shade, "name", None) or ""),
    )


def _values(batch: Batch, span: range, shade: "pd.Series[Any] | Mapping[Any, float]") -> Any:
    series = pd.Series(shade).dropna()
    ids, numbers = series.index.get_level_values(-1), _block_numbers(batch)
    # All must be ids: a table's own index of 0, 1, 2, ... has some by chance.
    if len(series) and not (
        series.dtype.kind in "biuf" and ids.is_unique and all(each in numbers for each in ids)
    ):
        cause = "shade needs one number for each block, with the ids of blocks as its index"
        raise SpirvError(cause, source=batch.names[0])
    values = {numbers[each]: value for each, value in zip(ids, series.tolist(), strict=True)}
    return {block: n for block, n in values.items() if block in span and math.isfinite(n)}
