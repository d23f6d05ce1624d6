"""The entry points that reflection lists resources under, and what each of them reaches."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spvnb.analysis.control import cfg
from spvnb.analysis.control.calls import call_graph, entry_functions
from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.distinct import distinct
from spvnb.binary.texts import Texts
from spvnb.grammar import Op, enumerant
from spvnb.ir.debug import is_debug
from spvnb.ir.entry_points import entry_point_names, entry_points, stage_name
from spvnb.ir.located import located_uses
from spvnb.support.arrays import Indices, Mask, Rows, lookup, marked, numbering, spans
from spvnb.support.errors import NotFoundError, SpirvError
from spvnb.support.graphs import adjacency, reach_by_group
from spvnb.text.compilers.job import stage_key


class Entries(NamedTuple):
    """In the order of their modules. One with no entry point has one entry for all its code."""

    modules: NDArray[np.intp]
    points: NDArray[np.intp]
    """Its place in `entry_points`, or -1."""

    def where(self, kept: Mask) -> "Entries":
        return Entries(self.modules[kept], self.points[kept])

    def functions(self, batch: Batch) -> Indices:
        return lookup(entry_functions(batch), self.points)

    def are_kernels(self, batch: Batch) -> Mask:
        models = lookup(entry_points(batch).models, self.points)
        return np.isin(models, enumerant("ExecutionModel", "Kernel"))

    def are_graphs(self, batch: Batch) -> Mask:
        return batch.has_opcode(lookup(entry_points(batch).targets, self.points), Op.GraphARM)

    def interface(self, batch: Batch) -> tuple[Rows, Indices]:
        """Pairs of an entry and a row that its interface lists, in order."""
        every, declared = entry_points(batch), np.flatnonzero(self.points >= 0)
        points = self.points[declared]
        firsts, ends = every.name_operands[points] + 1, batch.operand_starts[every.rows[points] + 1]
        owners, operands = spans(firsts, ends)
        return declared[owners], batch.definitions[operands]

    def key_columns(self, batch: Batch, chosen: Rows) -> dict[str, Texts]:
        """`module`, `entry_point` and `stage` of a table that has a row for each of these."""
        points = self.points[chosen]
        models = lookup(entry_points(batch).models, points)
        return {
            "module": Texts.modules(batch, self.modules[chosen]),
            "entry_point": Texts(points, entry_point_names(batch)),
            "stage": Texts.named(models, lambda n: None if n < 0 else stage_name(batch, n)),
        }


@per_batch
def all_entries(batch: Batch) -> Entries:
    modules = batch.modules_at(entry_points(batch).rows)
    libraries = np.flatnonzero(~marked(len(batch), modules))
    points = np.append(np.arange(len(modules)), np.full(len(libraries), -1))
    order = np.argsort(modules := np.append(modules, libraries), kind="stable")
    return Entries(modules[order], points[order])


def choose_entries(batch: Batch, name: str | None, stage: str | None) -> Entries:
    """Those of one module that have this name and this stage, where None stands for any."""
    if name is None and stage is None:
        return all_entries(batch)
    stages = [stage_name(batch, model) for model in entry_points(batch).models.tolist()]
    every = list(zip(entry_point_names(batch).to_pylist(), stages, strict=True))
    fits = [
        name in (None, its_name)
        and (stage is None or stage_key(str(stage)) == stage_key(its_stage))
        for its_name, its_stage in every
    ]
    if not any(fits):
        wanted = f"{stage or ''} entry point {'' if name is None else repr(name)}".strip()
        present = ", ".join(f"{each!r} ({model})" for each, model in every[:10]) or "none"
        more = f" and {len(every) - 10:,} more" if len(every) > 10 else ""
        raise NotFoundError(f"no {wanted}; it has {present}{more}", source=batch.names[0])
    return all_entries(batch).where(np.array(fits))


def choose_entry_point(batch: Batch, name: str | None, stage: str | None) -> int:
    """The place in `entry_points` of the only one that `choose_entries` finds."""
    points = choose_entries(batch, name, stage).points.tolist()
    if points == [-1]:
        raise SpirvError("it has no entry point", source=batch.names[0])
    if len(points) > 1:
        names, models = entry_point_names(batch).to_pylist(), entry_points(batch).models.tolist()
        listed = ", ".join(f"{names[at]!r} ({stage_name(batch, models[at])})" for at in points[:10])
        more = f" and {len(points) - 10:,} more" if len(points) > 10 else ""
        cause = f"{len(points):,} entry points fit: {listed}{more}"
        raise SpirvError(f"{cause}; choose with entry_point= and stage=", source=batch.names[0])
    return int(points[0])


def naming_functions(batch: Batch, rows: Rows) -> tuple[Indices, Indices]:
    """Pairs of an index into these rows, and a function whose code names that row's result."""
    operands, users = batch.users_of(rows)
    counted, located = ~is_debug(batch)[users], located_uses(batch)
    named: Rows = np.concatenate([batch.definitions[operands[counted]], located.variables])
    places = numbering(len(batch.opcodes), rows)[named]
    functions = cfg.functions(batch).at(np.append(users[counted], located.instructions))
    kept = (places >= 0) & (functions >= 0)
    return places[kept], functions[kept]


def reaching_entries(
    batch: Batch, entries: Entries, facts: Rows, functions: Rows
) -> tuple[Indices, Rows]:
    """Given pairs of a fact and a function that it holds in: each entry with each fact it reaches.

    A fact is any number that is not negative. The work follows the size of the answer, not the
    number of entries times the number of functions.
    """
    callers, own = call_graph(batch).callers, entries.functions(batch)
    size, is_library = len(callers.starts) - 1, entries.points < 0
    libraries = numbering(len(batch), entries.modules[is_library])
    library_entries = lookup(
        np.flatnonzero(is_library), libraries[batch.modules_at(cfg.functions(batch).rows)]
    )
    sources: list[Rows] = [
        np.repeat(np.arange(size), np.diff(callers.starts)),
        own[own >= 0],
        np.flatnonzero(library_entries >= 0),
    ]
    targets: list[Rows] = [
        callers.nodes,
        size + np.flatnonzero(own >= 0),
        size + library_entries[library_entries >= 0],
    ]
    graph = adjacency(size + len(own), np.concatenate(sources), np.concatenate(targets))

    codes, firsts = distinct(facts.astype(np.int64))
    seeds, is_entry = adjacency(len(firsts), codes, functions), np.arange(size + len(own)) >= size
    groups, nodes = reach_by_group(graph, seeds, is_entry)
    return nodes - size, facts[firsts[groups]]
