"""One module worked out: its entry points, each with its resources and what it does to them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from spvnb.analysis.reflect import usage
from spvnb.analysis.reflect.declarations import (
    BuiltIn,
    Declarations,
    Decoration,
    Mode,
    declarations,
)
from spvnb.analysis.reflect.layout import Region, select
from spvnb.analysis.reflect.resources import INTERFACE, Resource, global_resources, kernel_arguments
from spvnb.analysis.reflect.types import Types, align, first
from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.ir.folding import Constants, Specialization, specialized
from spvnb.ir.index import EntryPoint, Instruction
from spvnb.support.errors import NotFoundError, SpirvError, did_you_mean

ResourceKey = int | str | tuple[int, int]
"""An id, a name, a block's name, or a set and a binding."""
MAX_ROWS = 10_000_000
"""Of resources and members together, over all of a module's entry points."""
_WORKGROUP_STAGES = ("GLCompute", "Kernel", "TaskEXT", "MeshEXT", "TaskNV", "MeshNV")


class Workgroup(NamedTuple):
    x: int | None = None
    y: int | None = None
    z: int | None = None
    source: str | None = None
    specializable: bool = False


_NO_WORKGROUP = Workgroup()


@dataclass(eq=False, slots=True)
class Entry:
    """An entry point. A module that has none gets one with no name, which reaches all functions."""

    name: str | None
    stage: str | None
    function: int | None
    resources: list[Resource]
    touches: dict[int, usage.Touches]
    modes: list[str] = field(default_factory=list)
    workgroup: Workgroup = _NO_WORKGROUP
    shared_bytes: int | None = None
    _regions: dict[int, list[tuple[Region, int]]] = field(default_factory=dict)

    def regions(self, resource: Resource) -> list[tuple[Region, int]]:
        """The parts of one block that are used, each with its READ and WRITE."""
        if resource.id not in self.touches:
            return []
        if resource.id not in self._regions:
            dimensions = resource.type.depth - resource.core.depth
            allowed = _ALLOWED.get(resource.access, usage.READ | usage.WRITE)
            self._regions[resource.id] = [
                (select(resource.core, path[dimensions:]), access & allowed)
                for path, access in self.touches[resource.id].items()
            ]
        return self._regions[resource.id]


_ALLOWED: dict[str | None, int] = {"read_only": usage.READ, "write_only": usage.WRITE}


@dataclass(eq=False)
class Analysis:
    index: Declarations
    constants: Constants
    variables: dict[int, Resource]
    entries: list[Entry]

    def find(self, key: ResourceKey) -> Resource:
        """The one resource with this id, name, block name, or set and binding."""
        every = self.variables.values()
        found = [each for each in every if key in (each.id, each.name, (each.set, each.binding))]
        found = found or [each for each in every if key == each.block_name]
        if len(found) == 1:
            return found[0]
        if found:
            ids = ", ".join(str(each.id) for each in found[:10])
            cause = f"several resources match {key!r}; give one of their ids: {ids}"
            raise SpirvError(cause, source=self.index.name)
        hint = did_you_mean(str(key), [each.name for each in every if each.name])
        raise NotFoundError(f"no resource matches {key!r}{hint}", source=self.index.name)


class Facts(NamedTuple):
    """What the batch's columns say about one module."""

    declared: Declarations
    uses: usage.Uses
    callees: dict[int, list[int]]


def gather(batch: Batch) -> Iterator[Facts]:
    return map(Facts, declarations(batch), usage.uses(batch), usage.callees(batch))


def analyse(
    facts: Facts,
    entry_point: str | None = None,
    specialize: Specialization | None = None,
    stage: str | None = None,
) -> Analysis:
    index = facts.declared
    constants = Constants(index, specialized(index, specialize) if specialize else None)
    types = Types(index, constants)
    variables = global_resources(index, types)
    chosen = _choose(index, entry_point, stage)
    kernels = {each.function for each, stage_name in chosen if stage_name == "Kernel"}
    arguments = {function: kernel_arguments(index, types, function) for function in kernels}
    followed = {each.id: each.type.id for each in variables.values()}
    followed |= {each.id: each.type.id for listed in arguments.values() for each in listed}
    touches = usage.function_touches(index, constants, facts.uses, followed)
    if not chosen:
        entries = [_whole_module(index, variables, touches)]
    else:
        reached = usage.entry_touches([each.function for each, _ in chosen], facts.callees, touches)
        entries = [
            Entry(each.name, stage_name, each.function, [], touched)
            for (each, stage_name), touched in zip(chosen, reached, strict=True)
        ]
        ranks = {variable: rank for rank, variable in enumerate(variables)}
        common = [each for each in variables.values() if each.kind not in INTERFACE]
        if len(entries) > 1:  # before the lists are made
            _check_rows(index, len(entries) * _rows(common))
        for entry, (declared, _) in zip(entries, chosen, strict=True):
            listed = sorted(ranks.keys() & set(declared.interface), key=ranks.__getitem__)
            own = [variables[each] for each in listed if variables[each].kind in INTERFACE]
            entry.resources = own + arguments.get(declared.function, []) + common
        _describe_execution(index, constants, types, entries, variables)
    _check_rows(index, sum(_rows(entry.resources) for entry in entries))
    return Analysis(index, constants, variables, entries)


def _rows(resources: list[Resource]) -> int:
    return len(resources) + sum([each.core.num_members for each in resources])


def _check_rows(index: Declarations, rows: int) -> None:
    if rows > MAX_ROWS:
        cause = f"its tables would have over {MAX_ROWS:,} rows, which is the limit"
        raise SpirvError(f"{cause}; try one entry point at a time", source=index.name)


def _choose(
    index: Declarations, name: str | None, stage: str | None
) -> list[tuple[EntryPoint, str]]:
    every = [(e, index.enumerant_name("ExecutionModel", e.model)) for e in index.entry_points]
    chosen = [(e, model) for e, model in every if name in (None, e.name) and stage in (None, model)]
    if not chosen and (name, stage) != (None, None):
        wanted = f"{stage or ''} entry point {'' if name is None else repr(name)}".strip()
        present = ", ".join(f"{each.name!r} ({model})" for each, model in every[:10]) or "none"
        more = f" and {len(every) - 10:,} more" if len(every) > 10 else ""
        raise NotFoundError(f"no {wanted}; it has {present}{more}", source=index.name)
    for each, _ in chosen:
        function = index.definition(each.function)
        if function is None or function.opcode != Op.Function:
            cause = f"entry point {each.name!r} names %{each.function}, which is not a function"
            raise index.error(each.position, cause)
    return chosen


def _whole_module(
    index: Declarations,
    variables: dict[int, Resource],
    touches: dict[int, dict[tuple[int, usage.Path], int]],
) -> Entry:
    """For a library, or for data graphs, which use all that their interfaces list."""
    [touched] = usage.entry_touches([0], {0: list(touches)}, touches)
    for graph in index.all_of(Op.GraphEntryPointARM):
        interface = graph.words[3 + len(graph.string(2).encode()) // 4 :]
        touched |= {each: {(): usage.READ | usage.WRITE} for each in interface}
    return Entry(None, None, None, list(variables.values()), touched)


def _describe_execution(
    index: Declarations,
    constants: Constants,
    types: Types,
    entries: list[Entry],
    variables: dict[int, Resource],
) -> None:
    modes: dict[int | None, list[Instruction]] = {}
    for mode in index.all_of(Op.ExecutionMode, Op.ExecutionModeId):
        modes.setdefault(mode.words[1], []).append(mode)
    has_workgroups = any(entry.stage in _WORKGROUP_STAGES for entry in entries)
    built_in = _built_in_workgroup(index, constants) if has_workgroups else None
    for entry in entries:
        declared = modes.get(entry.function, [])
        entry.modes = [_mode_text(index, constants, mode) for mode in declared]
        if entry.stage in _WORKGROUP_STAGES:
            entry.workgroup = built_in or _declared_workgroup(constants, declared)
            used = [variables[each] for each in sorted(entry.touches) if each in variables]
            entry.shared_bytes = _shared_bytes(index, types, used)


def _mode_text(index: Declarations, constants: Constants, mode: Instruction) -> str:
    value = constants.value if mode.opcode == Op.ExecutionModeId else int
    values = [value(word) for word in mode.words[3:]]
    texts = [str(each) if isinstance(each, int | float) else "?" for each in values]
    return " ".join([index.enumerant_name("ExecutionMode", mode.words[2]), *texts])


def _built_in_workgroup(index: Declarations, constants: Constants) -> Workgroup | None:
    for target, decorations in index.decorations.items():
        if first(decorations, Decoration.BuiltIn) == BuiltIn.WorkgroupSize:
            value = constants.value(target)
            if isinstance(value, tuple) and len(value) == 3:
                x, y, z = (each if type(each) is int else None for each in value)
                return Workgroup(x, y, z, "WorkgroupSize", constants.is_specializable(target))
    return None


def _declared_workgroup(constants: Constants, modes: list[Instruction]) -> Workgroup:
    for _, _, words in modes:
        if words[2] == Mode.LocalSize:
            return Workgroup(words[3], words[4], words[5], "LocalSize")
        if words[2] == Mode.LocalSizeId:
            x, y, z = map(constants.count, words[3:6])
            specializable = any(map(constants.is_specializable, words[3:6]))
            return Workgroup(x, y, z, "LocalSizeId", specializable)
    return _NO_WORKGROUP


def _shared_bytes(index: Declarations, types: Types, used: list[Resource]) -> int | None:
    """Variables lie one after another, except that blocks all share the same bytes."""
    end = aliased = 0
    for each in used:
        if each.kind != "shared":
            continue
        if each.size is None:
            return None
        if Decoration.Block in index.decorations.get(each.type.id, {}):
            aliased = max(aliased, each.size)
        else:
            end = align(end, types.implicit_layout(each.type)[1]) + each.size
    return end + aliased
