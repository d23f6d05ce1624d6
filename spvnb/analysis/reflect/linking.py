"""What must agree between stages besides their locations: built-ins and payloads."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spvnb.analysis.reflect.objects import Entry, ReflectedModule, Resource, Type, first_parameter
from spvnb.grammar.effects import WRITE
from spvnb.grammar.enumerants import BuiltIn, Decoration, Storage

Problem = tuple[str, str, str]
"""Its severity, its kind and a message."""

_DISTANCES = (BuiltIn.ClipDistance, BuiltIn.CullDistance)
_PER_VERTEX = (BuiltIn.Position, BuiltIn.PointSize, *_DISTANCES)
_PASSED_ON = {
    "TessellationControl": _PER_VERTEX,
    "TessellationEvaluation": (*_PER_VERTEX, BuiltIn.TessLevelOuter, BuiltIn.TessLevelInner),
    "Geometry": _PER_VERTEX,
    "Fragment": _DISTANCES,
}
"""By stage: the built-in inputs that are undefined unless the stage before writes them."""
_MAKE_PRIMITIVES = ("Geometry", "MeshEXT", "MeshNV")
"""After these stages, Vulkan no longer counts the primitives for the fragment shader."""
_SENT_AS = {
    Storage.IncomingRayPayloadKHR: Storage.RayPayloadKHR,
    Storage.IncomingCallableDataKHR: Storage.CallableDataKHR,
}


class Stage(NamedTuple):
    module: ReflectedModule
    entry: Entry
    name: str
    is_alone: bool
    """It is its module's only entry point, so all that the module declares is its own."""

    def declared(self, storage: int) -> list[Resource]:
        own = (each for each in self.entry.resources if self.is_alone or each.id in self.entry.used)
        return [each for each in own if each.storage == storage]

    def writes(self, resource: Resource, member: int | None = None) -> bool:
        """An initializer writes all of a variable."""
        variable = self.module.index.definition(resource.id)
        if variable and len(variable.words) > 4:
            return True
        return any(mode & WRITE for mode in self.modes(resource, member))

    def modes(self, resource: Resource, member: int | None) -> list[int]:
        uses = self.entry.uses.get(resource.id, [])
        return [mode for path, mode in uses if member is None or path[:1] in ((), (member,))]

    def describe(self, noun: str, resource: Resource) -> str:
        held = self.module.index.type_name(resource.type.id)
        return f"{self.name} {noun} {resource.label} ({held})"


def _built_ins(stage: Stage, kind: str) -> Iterator[tuple[int, Resource, int | None]]:
    """Each with its variable, and its member if it is one."""
    for resource in (each for each in stage.entry.resources if each.kind == kind):
        places = enumerate(each.decorations for each in resource.core.members)
        for member, decorations in [(None, resource.decorations), *places]:
            if (built_in := first_parameter(decorations, Decoration.BuiltIn)) is not None:
                yield built_in, resource, member


def built_in_problems(producer: Stage, consumer: Stage) -> Iterator[Problem]:
    wanted = _PASSED_ON.get(consumer.name, ())
    if consumer.name == "Fragment" and producer.name in _MAKE_PRIMITIVES:
        wanted = (*wanted, BuiltIn.PrimitiveId)
    outputs = {each[0]: each[1:] for each in _built_ins(producer, "builtin_output")}
    names = consumer.module.index.batch.grammar.kinds["BuiltIn"]
    for built_in, resource, member in _built_ins(consumer, "builtin_input"):
        if built_in not in wanted or not consumer.modes(resource, member):
            continue
        takes = f"{consumer.name} reads the built-in {names.name_of(built_in)}"
        if built_in not in outputs:
            yield "error", "no_output", f"{takes}, which is not an output of {producer.name}"
        elif not producer.writes(*outputs[built_in]):
            severity = "error" if built_in == BuiltIn.PrimitiveId else "warning"
            yield severity, "never_written", f"{takes}, which {producer.name} never writes"


def _outline(held: Type) -> tuple[str, int | None, int, int]:
    return held.form, held.length, held.number_format, len(held.members)


def _are_equivalent(first: Type, second: Type) -> bool:
    pending, seen = [(first, second)], set()
    while pending:
        a, b = pair = pending.pop()
        if _outline(a) != _outline(b):
            return False
        if pair not in seen:
            seen.add(pair)
            pending += [(a.element, b.element)] if a.element and b.element else []
            pending += [(x.type, y.type) for x, y in zip(a.members, b.members, strict=True)]
    return True


def task_payload_problems(task: Stage, mesh: Stage) -> Iterator[Problem]:
    declared = task.declared(Storage.TaskPayloadWorkgroupEXT)
    sent = [each for each in declared if each.id in task.entry.used]
    for payload in mesh.declared(Storage.TaskPayloadWorkgroupEXT):
        if not any(_are_equivalent(each.type, payload.type) for each in sent):
            severity = "error" if payload.id in mesh.entry.used else "warning"
            gives = task.describe("payload", sent[0]) if sent else f"{task.name}, which has none"
            yield (
                severity,
                "payload_mismatch",
                f"{mesh.describe('payload', payload)} does not match {gives}",
            )


def ray_payload_problems(stages: Sequence[Stage]) -> Iterator[Problem]:
    """Only the application knows which shader a ray runs, so any sender's payload will do."""
    for incoming, outgoing in _SENT_AS.items():
        sent = [each.type for stage in stages for each in stage.declared(outgoing)]
        for stage in stages if sent else ():
            for payload in stage.declared(incoming):
                if not any(_are_equivalent(each, payload.type) for each in sent):
                    severity = "error" if payload.id in stage.entry.used else "warning"
                    message = (
                        f"{stage.describe('payload', payload)} matches none that a stage sends"
                    )
                    yield severity, "payload_mismatch", message
