"""The layout that a pipeline's stages need between them, and where they disagree.

As in Vulkan, only what a stage uses can be an error; the same fault in what it merely declares is
a warning.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import pandas as pd

from spvnb.analysis.reflect.linking import (
    Stage,
    built_in_problems,
    ray_payload_problems,
    task_payload_problems,
)
from spvnb.analysis.reflect.objects import ReflectedModule, Resource, Type
from spvnb.analysis.reflect.stages import GRAPHICS, MESH, RAY_TRACING, VERTEX, running_order
from spvnb.analysis.reflect.varyings import Match, match, varyings
from spvnb.binary.row_tables import Row, frame, schema
from spvnb.ir.entry_points import entry_points
from spvnb.support.errors import SpirvError

RANKS = {"error": 0, "warning": 1, "note": 2}
_COMBINED = "COMBINED_IMAGE_SAMPLER"
_MUTABLE = "VK_EXT_mutable_descriptor_type"
_ALWAYS_MUTABLE = {"SAMPLED_IMAGE", "STORAGE_IMAGE", "UNIFORM_BUFFER", "STORAGE_BUFFER"}
_ALWAYS_MUTABLE |= {"UNIFORM_TEXEL_BUFFER", "STORAGE_TEXEL_BUFFER"}
"""What a mutable descriptor can hold on every device that has them."""
_SCHEMAS = {
    "stages": schema("module entry_point stage"),
    "bindings": schema(
        """set:int binding:int descriptor_type descriptor_count:int stages used_by names
        size_bytes:int conflict:bool"""
    ),
    "push_constants": schema("stages offset:int size_bytes:int"),
    "interface": schema(
        "producer consumer location:int component:int output output_type input input_type status"
    ),
    "problems": schema("severity kind message"),
}


class Claim(NamedTuple):
    stage: Stage
    resource: Resource
    used: bool

    def __str__(self) -> str:
        return f"{self.resource.label} in {self.stage.name}"


def pipeline_tables(modules: Sequence[ReflectedModule]) -> dict[str, pd.DataFrame]:
    rows = pipeline_rows(modules)
    return {name: frame(kinds, rows[name]) for name, kinds in _SCHEMAS.items()}


def pipeline_rows(
    modules: Sequence[ReflectedModule], is_library: bool = False
) -> dict[str, list[Row]]:
    """The rows of each table. A library's rays may come from a stage that it is linked to later."""
    stages = _stages(modules)
    problems: list[Row] = []
    claims = [
        Claim(stage, resource, used)
        for stage in stages
        for resource in stage.entry.resources
        if (used := resource.id in stage.entry.used) or stage.is_alone
    ]
    rows: dict[str, list[Row]] = {
        "stages": [(stage.module.name, stage.entry.name, stage.name) for stage in stages],
        "bindings": _bindings(claims, problems),
        "push_constants": _push_constants(claims, problems),
        "interface": _interface(stages, problems),
    }
    problems += () if is_library else ray_payload_problems(stages)
    return rows | {"problems": sorted(dict.fromkeys(problems), key=lambda row: RANKS[row[0]])}


def _stages(modules: Sequence[ReflectedModule]) -> list[Stage]:
    stages = []
    for module in modules:
        is_alone = len(entry_points(module.index.batch).rows) == 1
        for entry in module.entries:
            if entry.stage is None:
                raise SpirvError("it has no entry point to be a stage", source=module.name)
            stages.append(Stage(module, entry, entry.stage, is_alone))
    if not stages:
        raise SpirvError("a pipeline needs at least one module")
    stages.sort(key=lambda stage: running_order(stage.name))
    names = {stage.name for stage in stages}
    for a, b in pairwise(stages):
        if a.name == b.name and a.name not in RAY_TRACING:
            both = " and ".join(f"{each.entry.name!r} of {each.module.name}" for each in (a, b))
            advice = "leave one out, or pass module.reflect(entry_point) to choose"
            raise SpirvError(f"a pipeline has one {a.name} stage, but {both} are two; {advice}")
    families = (*VERTEX, "Fragment"), (*MESH, "Fragment"), RAY_TRACING
    if len(names) > 1 and not any(names.issubset(family) for family in families):
        raise SpirvError(f"no pipeline has the stages {_joined(stages)}")
    return stages


def _joined(stages: Iterable[Stage]) -> str:
    return "+".join(dict.fromkeys(stage.name for stage in stages))


def _descriptor_type(claims: list[Claim]) -> str | None:
    """The one that serves them all. A combined descriptor also serves as either of its halves."""
    wanted = {claim.resource.descriptor_type for claim in claims}
    if len(wanted) == 1:
        return wanted.pop()
    return _COMBINED if wanted <= {_COMBINED, "SAMPLED_IMAGE", "SAMPLER"} else None


def _bindings(claims: list[Claim], problems: list[Row]) -> list[Row]:
    slots: dict[tuple[int, int], list[Claim]] = {}
    for claim in claims:
        resource = claim.resource
        if resource.descriptor_type and resource.binding is not None:
            slots.setdefault((resource.set or 0, resource.binding), []).append(claim)
        elif resource.descriptor_type and claim.used:
            problems.append(("error", "no_binding", f"{claim} has no binding"))
    rows = []
    for (number, binding), sharing in sorted(slots.items()):
        place, used = f"set {number}, binding {binding}", [each for each in sharing if each.used]
        descriptor_type = _descriptor_type(sharing)
        if conflict := descriptor_type is None:
            descriptor_type = _descriptor_type(used or sharing[:1])
            uses = "; ".join(f"{each} is {each.resource.descriptor_type}" for each in sharing)
            severity = "warning" if descriptor_type else "error"
            is_sure = {each.resource.descriptor_type for each in sharing} <= _ALWAYS_MUTABLE
            allow = "allow" if is_sure else "may allow"
            message = f"{place}: {uses}; mutable descriptors ({_MUTABLE}) {allow} this"
            problems.append((severity, "binding_conflict", message))
        else:
            _compare_layouts(place, sharing, problems)
        resources = [each.resource for each in (used if conflict and used else sharing)]
        counts = {each.array_length if each.type.form == "array" else 1 for each in resources}
        if len(known := sorted(count for count in counts if count is not None)) > 1:
            sizes = " and ".join(map(str, known))
            problems.append(
                ("warning", "count_mismatch", f"{place}: arrays of {sizes} descriptors")
            )
        rows.append(
            (
                *(number, binding, descriptor_type, None if None in counts else known[-1]),
                _joined(each.stage for each in sharing),
                _joined(each.stage for each in used) or None,
                ", ".join(dict.fromkeys(each.resource.label for each in sharing)),
                max((each.size for each in resources if each.size is not None), default=None),
                conflict,
            )
        )
    return rows


def _signature(held: Type) -> Row:
    """What must agree for two members to hold the same thing. An array may be the shorter."""
    arrays, core = held.peel()
    strides = [each.stride for each in arrays]
    return strides, core.number_format, core.length, core.size, core.matrix_stride, core.row_major


def _compare_layouts(place: str, claims: list[Claim], problems: list[Row]) -> None:
    """Stages may each declare part of a block, but should agree on the parts that they share.

    One name should mean the same bytes, and one offset the same sort of number.
    """
    seen: dict[str | int | None, tuple[Stage, Row, str]] = {}
    for stage, resource, _ in claims:
        for path, member, offset in resource.members:
            held = member.type
            if held.num_members:
                continue
            text = f"{path} is {stage.module.index.type_name(held.id)} at {offset} in {stage.name}"
            facts: dict[str | int | None, Row] = {offset: (held.number_format,)}
            if not member.is_anonymous:
                facts = {path: (offset, _signature(held)), **facts}
            for key, fact in facts.items():
                other, other_fact, other_text = seen.setdefault(key, (stage, fact, text))
                if other is not stage and other_fact != fact:
                    alike = other_text.removesuffix(other.name) == text.removesuffix(stage.name)
                    text += ", with another stride or majorness" * alike
                    problems.append(
                        ("warning", "layout_mismatch", f"{place}: {other_text}, but {text}")
                    )
                    return


def _push_constants(claims: list[Claim], problems: list[Row]) -> list[Row]:
    """Vulkan lets a stage be in one range only, and counts in multiples of four bytes.

    A stage uses one block at most. Only if it uses none do those that it merely declares count.
    """
    blocks = [claim for claim in claims if claim.resource.kind == "push_constant"]
    using = {claim.stage.entry for claim in blocks if claim.used}
    blocks = [claim for claim in blocks if claim.used or claim.stage.entry not in using]
    _compare_layouts("push constants", blocks, problems)
    extents: dict[str, tuple[int, int]] = {}
    for claim in blocks:
        resource, stage = claim.resource, claim.stage.name
        if resource.size is None:
            problems.append(("error", "no_layout", f"the size of {claim} is not known"))
        elif resource.size:
            start = min((member.offset or 0 for member in resource.core.members), default=0)
            low, high = extents.get(stage, (start, 0))
            extents[stage] = min(low, start) // 4 * 4, max(high, -(-resource.size // 4) * 4)
    ranges: dict[tuple[int, int], list[str]] = {}
    for stage, extent in extents.items():
        ranges.setdefault(extent, []).append(stage)
    return [("+".join(names), low, high - low) for (low, high), names in sorted(ranges.items())]


def _interface(stages: list[Stage], problems: list[Row]) -> list[Row]:
    rows = []
    for producer, consumer in pairwise(stage for stage in stages if stage.name in GRAPHICS):
        outputs, inputs = varyings(producer, "output"), varyings(consumer, "input")
        problems += built_in_problems(producer, consumer)
        problems += task_payload_problems(producer, consumer) if producer.name == "TaskEXT" else ()
        reported = set()
        for each in match(outputs, inputs):
            sides = [text for x in each[:2] for text in ((x.name, x.type) if x else (None, None))]
            place = each.place
            rows.append((producer.name, consumer.name, *place, *sides, each.status))
            if each.status != "ok":
                severity, message = _judge(each, producer.name, consumer.name)
                if message not in reported:  # once for a matrix, an array or a block
                    reported.add(message)
                    problems.append((severity, each.status, f"location {place[0]}: {message}"))
    return rows


def _judge(pair: Match, producer: str, consumer: str) -> tuple[str, str]:
    output, wanted, status = pair
    gives = output and f"{producer} output {output.name} ({output.type})"
    if wanted is None:
        return "note", f"{gives} is not an input of {consumer}"
    takes = f"{consumer} input {wanted.name} ({wanted.type})"
    severity = "error" if wanted.used else "warning"
    if output is None:
        return severity, f"{takes} is not an output of {producer}"
    if status == "wider_output":
        return "warning", f"{gives} is wider than {takes}, which needs Vulkan's maintenance4"
    if status == "never_written":
        return "warning", f"{gives} is never written, but {takes} is read"
    if status == "rate_mismatch":
        return severity, f"{gives} is {output.rate}, but {takes} is {wanted.rate}"
    if status == "component_mismatch":
        return severity, f"{gives} and {takes} start at different components"
    if output.nesting != wanted.nesting:
        gives, takes = (
            f"{producer} output {output.declaration}",
            f"{consumer} input {wanted.declaration}",
        )
    return severity, f"{gives} does not match {takes}"
