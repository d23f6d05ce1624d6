"""The text of every module of some batches."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from spvnb.binary.batch import Batch
from spvnb.binary.literals import TEXT, decode_texts, joined
from spvnb.support.parallel import map_threads
from spvnb.text.disassembler.lines import Options, disassemble, header_text, instruction_lines
from spvnb.text.disassembler.selection import Selection, listed_rows


def module_texts(batches: Sequence[Batch], options: Options, debug: bool) -> pa.ChunkedArray:
    """In order, with U+FFFD where a string is not UTF-8."""
    if options.is_bare:
        parts = map_threads(partial(_of_batch, options, debug), batches, "Disassembling")
    else:
        modules = [(batch, index) for batch in batches for index in range(len(batch))]
        of_module = partial(_of_module, options, debug)
        parts = map_threads(of_module, modules, "Disassembling", "modules")
    return pa.chunked_array(parts, TEXT)


def _of_batch(options: Options, debug: bool, batch: Batch) -> pa.Array:
    rows = listed_rows(batch, debug)
    lines = instruction_lines(batch, rows, options)
    bounds = lines.starts[np.searchsorted(rows, batch.instruction_starts)]
    buffers = [None, pa.py_buffer(bounds), pa.py_buffer(lines.data)]
    bodies = decode_texts(pa.Array.from_buffers(pa.large_binary(), len(batch), buffers), _decode)
    headers = [header_text(batch, index) if options.header else "" for index in range(len(batch))]
    return joined(pa.array(headers, TEXT), bodies)


def _of_module(options: Options, debug: bool, place: tuple[Batch, int]) -> pa.Array:
    module = Batch.module(*place)
    text = disassemble(module, Selection.of(listed_rows(module, debug)), options)
    return pa.array([_decode(text)], TEXT)


def _decode(text: bytes) -> str:
    return text.decode(errors="replace")
