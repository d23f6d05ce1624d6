"""The few facts about a module that its summary shows."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from spvnb.binary.batch import Batch
from spvnb.binary.literals import strings_at
from spvnb.binary.oddities import module_warnings
from spvnb.grammar import Op
from spvnb.ir.entry_points import entry_point_names, entry_points, stage_name
from spvnb.ir.tables import modules_frame


@dataclass(frozen=True)
class Overview:
    name: str
    version: str
    generator: str
    language: str
    """With its version, such as "GLSL 450"; empty if the module does not say."""
    size_bytes: int
    bound: int
    num_instructions: int
    num_functions: int
    num_blocks: int
    entry_points: list[tuple[str, str]]
    """Each one's name and stage."""
    capabilities: list[str]
    extensions: list[str]
    sets: list[str]
    warnings: list[str]


def overview(batch: Batch) -> Overview:
    """Of a batch of one module."""
    columns = ["version", "generator", "language", "language_version"]
    version, generator, language, release = modules_frame(batch, columns).astype(object).iloc[0]
    kinds = batch.grammar.kinds
    stages = [stage_name(batch, model) for model in entry_points(batch).models.tolist()]
    capabilities = batch.word_at(batch.rows_of(Op.Capability), 1).tolist()
    return Overview(
        name=batch.names[0],
        version=version,
        generator=generator,
        language="" if language == "Unknown" else f"{language} {release or ''}".strip(),
        size_bytes=int(batch.sizes[0]),
        bound=int(batch.words[3]),
        num_instructions=len(batch.opcodes),
        num_functions=len(batch.rows_of(Op.Function)),
        num_blocks=len(batch.rows_of(Op.Label)),
        entry_points=list(zip(entry_point_names(batch).to_pylist(), stages, strict=True)),
        capabilities=[kinds["Capability"].name_of(word) for word in capabilities],
        extensions=strings_at(batch, batch.rows_of(Op.Extension), 0).to_pylist(),
        sets=strings_at(batch, batch.rows_of(Op.ExtInstImport), 1).to_pylist(),
        warnings=module_warnings(batch)[0],
    )


def class_counts(batch: Batch) -> Counter[str]:
    """How many instructions there are of each class."""
    counts: Counter[str] = Counter()
    tallies = np.bincount(batch.opcodes)
    for opcode in np.flatnonzero(tallies).tolist():
        counts[batch.grammar.opclass(opcode)] += int(tallies[opcode])
    return counts
