"""The sections of a module's logical layout (section 2.4 of the specification).

An instruction belongs to the section that its opcode calls for, wherever it stands, so a module
that is out of order shows as such. Every function takes a batch of one module.
"""

from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.decoder import HEADER_WORDS
from spvnb.binary.series import module_column
from spvnb.binary.texts import from_codes
from spvnb.grammar import Op, grammar_at
from spvnb.grammar.opcodes import (
    CONTINUATIONS,
    VARIABLES,
    class_opcodes,
    constant_opcodes,
    type_opcodes,
)

SECTIONS = {
    "header": "magic number, version, generator, id bound, schema",
    "capabilities": "the optional features that it uses",
    "extensions": "additions to SPIR-V that it relies on",
    "imports": "extended instruction sets",
    "memory model": "how pointers and memory behave",
    "entry points": "where execution starts, and in which stage",
    "execution modes": "settings of the entry points",
    "debug sources": "strings, file names and source text",
    "debug names": "names of ids and members",
    "debug processes": "what tools did to it",
    "annotations": "decorations: locations, bindings, offsets",
    "globals": "types, constants and global variables",
    "function declarations": "functions to be linked in",
    "function definitions": "the code",
}
NAMES = list(SECTIONS)
_GLOBALS, _DECLARATIONS, _DEFINITIONS = range(len(NAMES) - 3, len(NAMES))
_OPCODES = {
    "capabilities": "Capability ConditionalCapabilityINTEL",
    "extensions": "Extension ConditionalExtensionINTEL",
    "imports": "ExtInstImport",
    "memory model": "MemoryModel SamplerImageAddressingModeNV",
    "entry points": "EntryPoint ConditionalEntryPointINTEL",
    "execution modes": "ExecutionMode ExecutionModeId",
    "debug sources": "String SourceExtension Source SourceContinued",
    "debug names": "Name MemberName",
    "debug processes": "ModuleProcessed",
}


@per_batch
def section_numbers(batch: Batch) -> NDArray[np.intp]:
    """For each instruction, its section's index in `NAMES`."""
    opcodes, owners = batch.opcodes, batch.scopes.function
    numbers = _sections_of_opcodes(batch.headers)[opcodes]
    has_body = np.isin(owners, owners[batch.rows_of(Op.Label)])
    in_function = (owners != 0) & ((numbers == 0) | (numbers == _GLOBALS))
    numbers[in_function] = np.where(has_body, _DEFINITIONS, _DECLARATIONS)[in_function]

    # An opcode without a place goes with what precedes it. So does an OpLine, unless the
    # instruction that it describes is of a later section.
    placeless, is_line = numbers == 0, batch.mask_of(Op.Line, Op.NoLine)
    lines, others = np.flatnonzero(is_line & placeless), np.flatnonzero(~is_line)
    described = np.append(numbers[others], 0)[np.searchsorted(others, lines)]
    numbers[lines] = np.maximum(described, _GLOBALS)
    floor = np.where(np.isin(opcodes, list(batch.grammar.core.by_value)), _GLOBALS, 1)
    floor[opcodes == Op.Nop] = 1
    numbers[placeless] = np.maximum(np.maximum.accumulate(numbers), floor)[placeless]
    return numbers


def misplaced_positions(batch: Batch) -> NDArray[np.intp]:
    """The instructions that come after one of a later section."""
    numbers = section_numbers(batch)
    return np.flatnonzero(numbers < np.maximum.accumulate(numbers))


def layout_frame(batch: Batch) -> pd.DataFrame:
    numbers, count = section_numbers(batch), len(NAMES)
    sizes = np.bincount(numbers, batch.word_counts, count).astype(np.int64)
    sizes[0] = HEADER_WORDS
    present, firsts = np.unique(numbers, return_index=True)
    positions = pd.array([None] * count, dtype="Int32")
    offsets = pd.array([0] + [None] * (count - 1), dtype="Int32")
    positions[present], offsets[present] = firsts, batch.offsets[firsts]
    return pd.DataFrame(
        {
            "module": module_column(batch, np.zeros(count, np.intp)),
            "section": from_codes(np.arange(count), NAMES),
            "position": positions,
            "offset": offsets,
            "num_instructions": np.bincount(numbers, minlength=count),
            "num_words": sizes,
            "share": sizes / sizes.sum(),
        }
    )


def opcodes_up_to(headers: str | None, section: str) -> list[int]:
    """The opcodes of a section and of all before it."""
    numbers = _sections_of_opcodes(headers)
    opcodes: list[int] = np.flatnonzero((numbers > 0) & (numbers <= NAMES.index(section))).tolist()
    return opcodes


@cache
def _sections_of_opcodes(headers: str | None) -> NDArray[np.intp]:
    """0 for an opcode that has no section of its own."""
    grammar, numbers = grammar_at(headers), np.zeros(1 << 16, np.intp)
    numbers[list(class_opcodes(grammar, "Annotation"))] = NAMES.index("annotations")
    declarations = *type_opcodes(grammar), *constant_opcodes(grammar), *CONTINUATIONS, *VARIABLES
    numbers[[*declarations, Op.TypeForwardPointer, Op.Undef]] = _GLOBALS
    for section, names in _OPCODES.items():
        numbers[[getattr(Op, name) for name in names.split()]] = NAMES.index(section)
    return numbers
