"""What each module declares that a device must support: its version, capabilities and extensions.

As in Vulkan's own rule, a capability that is only implied by another is no requirement.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spvnb.binary.batch import Batch
from spvnb.binary.literals import strings_at
from spvnb.binary.texts import Columns, Texts
from spvnb.grammar import Op
from spvnb.grammar.vulkan import CAPABILITY, EXTENSION, VERSION, Requirement, Way, ways_to_meet
from spvnb.ir.tables import version_name
from spvnb.support.arrays import Rows, spans


class Declared(NamedTuple):
    """One entry for each module and requirement, by module and then in the order of the file."""

    modules: Rows
    codes: Rows
    """Indexes `requirements`."""
    requirements: list[Requirement]


def declared(batch: Batch) -> Declared:
    capabilities, extensions = batch.rows_of(Op.Capability), batch.rows_of(Op.Extension)
    capability_name = batch.grammar.kinds["Capability"].name_of
    names = {
        VERSION: Texts.named(batch.header_words[:, 1], version_name),
        CAPABILITY: Texts.named(batch.word_at(capabilities, 1), capability_name),
        EXTENSION: Texts.of(strings_at(batch, extensions, 0)),
    }
    requirements: list[Requirement] = []
    parts = []
    for kind, (codes, values) in names.items():
        parts.append(codes + len(requirements))
        requirements += [Requirement(kind, str(name)) for name in values]
    codes = np.concatenate(parts)
    modules = np.r_[np.arange(len(batch)), batch.modules_at(np.r_[capabilities, extensions])]
    _, firsts = np.unique(modules * len(requirements) + codes, return_index=True)
    firsts = firsts[np.lexsort((firsts, modules[firsts]))]
    return Declared(modules[firsts], codes[firsts], requirements)


def requirements_frame(batch: Batch) -> Columns:
    modules, codes, requirements = declared(batch)
    choices = [ways_to_meet(requirement) or (Way(),) for requirement in requirements]
    starts = np.cumsum([0, *map(len, choices)])
    owners, chosen = spans(starts[codes], starts[codes + 1])
    ways = [way for choice in choices for way in choice]
    return {
        "module": Texts.modules(batch, modules[owners]),
        **field_columns(Requirement._fields, requirements, codes[owners]),
        "allowed": np.array([any(way) for way in ways], np.bool_)[chosen],
        **field_columns(Way._fields, ways, chosen),
    }


def field_columns(
    fields: Sequence[str], records: Sequence[Sequence[str | None]], codes: Rows
) -> dict[str, Texts]:
    """A column for each field, with a row for each code, which indexes `records`."""
    return {
        field: Texts(codes, [record[slot] for record in records])
        for slot, field in enumerate(fields)
    }
