"""Instructions that concern other invocations: derivatives, barriers, groups and helpers."""

from typing import Any

import numpy as np

from spvnb.execution import quads
from spvnb.execution.code import Compute
from spvnb.execution.instructions.sites import Builder, Site
from spvnb.execution.launches import Dispatch
from spvnb.execution.subgroups import subgroup_evaluator
from spvnb.execution.wave import Access, Wave
from spvnb.grammar import enumerant
from spvnb.ir.semantics.values import Array

_WORKGROUP = enumerant("Scope", "Workgroup")


def check_quads(wave: Wave) -> None:
    if (incomplete := quads.incomplete_quads(wave.slots[wave.lanes])).any():
        message = "takes a derivative while a neighbour in its quad is not active"
        wave.report("divergent_derivative", incomplete, message)


def _derivative(site: Site) -> Compute:
    def compute(wave: Wave, value: Array) -> Array:
        check_quads(wave)
        return quads.derivative(site.name, wave.slots[wave.lanes], value)

    return compute


def _interpolate(site: Site) -> Compute:
    """A pixel has one sample, at its centre, and an input is taken to be linear over the quad."""
    access = Access.of(site.types.plan(site.pointee(0)))

    def compute(wave: Wave, pointer: Array, *offset: Array) -> Any:
        value: Any = wave.load(access, pointer)
        if not site.name.endswith("Offset"):
            return value
        ddx, ddy = quads.differences(wave.slots[wave.lanes], value)
        return (value + ddx * offset[0][0] + ddy * offset[0][1]).astype(value.dtype)

    return compute


def _barrier(site: Site) -> Compute:
    """Lanes that can arrive together do, so all that is left is to see who is missing."""
    is_for_workgroup = site.constant(0) == _WORKGROUP

    def compute(wave: Wave, *_: Array) -> None:
        if is_for_workgroup and wave.lanes is not wave.all:
            groups = wave.lanes // wave.launch.together
            if (missing := np.bincount(groups)[groups] < wave.launch.together).any():
                message = "waits at a barrier that only part of its workgroup reaches"
                wave.report("divergent_barrier", missing, message)

    return compute


def _group(site: Site) -> Compute | None:
    batch = site.context.batch
    operation = site.enumerant("GroupOperation", site.literals[0]) if site.literals else None
    has_result = bool(batch.scopes.type_id[site.position])
    evaluate = subgroup_evaluator(site.name, site.value_type, operation) if has_result else None
    if evaluate is None:
        return None
    has_scope = batch.grammar.core.by_name[site.name].operands[2].kind == "IdScope"
    is_for_workgroup = has_scope and site.constant(0) == _WORKGROUP
    site.operands = site.operands[has_scope:]
    if site.name == "OpGroupBroadcast" and site.operand_type(1).form == "vector":
        return lambda wave, value, place: evaluate(
            wave.lanes, wave.launch.together, value, _local_index(wave, place)
        )
    if is_for_workgroup:
        return lambda wave, *values: evaluate(wave.lanes, wave.launch.together, *values)
    return lambda wave, *values: evaluate(
        wave.slots[wave.lanes], wave.launch.subgroup_size, *values
    )


def _local_index(wave: Wave, place: Array) -> Array:
    assert isinstance(wave.launch, Dispatch)
    width, height, _ = wave.launch.group_size
    return np.asarray(np.dot([1, width, width * height][: len(place)], place.astype(np.int64)))


def _demote(site: Site) -> Compute:
    variables, types = site.context.variables, site.types
    flags = [
        (Access.of(types.plan(each.type)), site.context.constants[each.declaration.position])
        for each in variables
        if each.built_in == "HelperInvocation"
    ]

    def compute(wave: Wave) -> None:
        wave.demote()
        for access, address in flags:
            wave.store(access, address, np.ones(1, np.bool_))

    return compute


def _is_helper(wave: Wave) -> Array:
    return np.zeros(1, np.bool_) if wave.helpers is None else wave.helpers[wave.lanes]


BUILDERS: dict[str, Builder] = {
    r"Op(DPd[xy]|Fwidth)\w*": _derivative,
    r"GLSL\.std\.450:InterpolateAt\w+": _interpolate,
    r"OpControlBarrier": _barrier,
    r"Op(Group|Subgroup)\w+": _group,
    r"OpDemoteToHelperInvocation\w*": _demote,
    r"OpIsHelperInvocationEXT": lambda site: _is_helper,
}
