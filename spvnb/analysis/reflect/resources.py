"""What kind of resource each variable and kernel argument is, and what its decorations say."""

from collections import Counter
from dataclasses import dataclass

from spvnb.analysis.reflect.declarations import BuiltIn, Declarations, Decoration, Dim, Storage
from spvnb.analysis.reflect.types import Type, Types, first, times
from spvnb.binary.literals import decode_text, string_bytes
from spvnb.grammar import Op, enumerant
from spvnb.ir.index import Decorations, Instruction

BUFFERS = frozenset(("uniform_buffer", "storage_buffer", "push_constant", "shader_record"))
INTERFACE = frozenset(("input", "output", "builtin_input", "builtin_output"))

_BY_STORAGE = {
    Storage.Input: "input",
    Storage.Output: "output",
    Storage.Uniform: "uniform_buffer",
    Storage.StorageBuffer: "storage_buffer",
    Storage.PushConstant: "push_constant",
    Storage.ShaderRecordBufferKHR: "shader_record",
    Storage.AtomicCounter: "atomic_counter",
    Storage.UniformConstant: "plain_uniform",
    Storage.TileAttachmentQCOM: "plain_uniform",
    Storage.TileImageEXT: "subpass_input",
    Storage.RayPayloadKHR: "ray_payload",
    Storage.IncomingRayPayloadKHR: "ray_payload",
    Storage.HitAttributeKHR: "hit_attribute",
    Storage.HitObjectAttributeNV: "hit_attribute",
    Storage.HitObjectAttributeEXT: "hit_attribute",
    Storage.CallableDataKHR: "callable_data",
    Storage.IncomingCallableDataKHR: "callable_data",
    Storage.TaskPayloadWorkgroupEXT: "task_payload",
    Storage.Workgroup: "shared",
}
_BY_OPAQUE_TYPE = {
    Op.TypeImage: "image",
    Op.TypeSampledImage: "sampled_image",
    Op.TypeSampler: "sampler",
    Op.TypeAccelerationStructureKHR: "acceleration_structure",
    Op.TypeTensorARM: "tensor",
}
_DESCRIPTOR_TYPES = {
    "uniform_buffer": "UNIFORM_BUFFER",
    "storage_buffer": "STORAGE_BUFFER",
    "subpass_input": "INPUT_ATTACHMENT",
    "storage_image": "STORAGE_IMAGE",
    "sampled_image": "COMBINED_IMAGE_SAMPLER",
    "image": "SAMPLED_IMAGE",
    "sampler": "SAMPLER",
    "acceleration_structure": "ACCELERATION_STRUCTURE_KHR",
    "tensor": "TENSOR_ARM",
}
_WRITABLE = ("storage_buffer", "storage_image", "tensor", "atomic_counter")
_READ_ONLY = (BUFFERS | {"image", "sampled_image", "subpass_input", "plain_uniform"}) - {*_WRITABLE}
_QUALIFIERS = {0: "read_only", 1: "write_only", 2: "read_write"}
_BY_VALUE, _NO_WRITE = (enumerant("FunctionParameterAttribute", x) for x in ("ByVal", "NoWrite"))
_STORAGE_IMAGE = 2
"""The Sampled operand of an image that is read and written without a sampler."""


@dataclass(eq=False, slots=True)
class Resource:
    id: int
    kind: str
    storage: int | None
    type: Type
    core: Type
    """`type` without the arrays around it."""
    decorations: Decorations
    name: str | None = None
    block_name: str | None = None
    descriptor_type: str | None = None
    set: int | None = None
    binding: int | None = None
    array_length: int | None = None
    runtime_array: bool = False
    size: int | None = None
    access: str | None = None
    image_format: str | None = None
    argument: int | None = None
    counter_id: int | None = None
    shares_binding: bool = False

    @property
    def label(self) -> str:
        return self.name or f"%{self.id}"


def semantic(decorations: Decorations) -> str | None:
    words = decorations.get(Decoration.UserSemantic)
    return decode_text(string_bytes(words)) if words else None


def global_resources(index: Declarations, types: Types) -> dict[int, Resource]:
    """By id, in declaration order. Private variables and a kernel's constants are not resources."""
    found = {}
    for variable in index.all_of(Op.Variable, Op.UntypedVariableKHR):
        kind = _BY_STORAGE.get(variable.words[3])
        if kind and not (kind == "plain_uniform" and types.is_opencl):
            found[variable.words[2]] = _variable(index, types, variable, kind)

    bound = [each for each in found.values() if each.binding is not None and each.descriptor_type]
    if len(bound) > 1:
        _relate(bound)
    return found


def _relate(bound: list[Resource]) -> None:
    """Mark the bindings that are shared, and link buffers to their counters."""
    claims = Counter((each.set, each.binding) for each in bound)
    buffers = {each.name: each.id for each in bound if each.kind == "storage_buffer"}
    for each in bound:
        each.shares_binding = claims[each.set, each.binding] > 1
        if each.kind == "storage_buffer":
            each.counter_id = (
                first(each.decorations, Decoration.CounterBuffer)
                or buffers.get(f"{each.name}@count")  # glslang
                or buffers.get(f"counter.var.{each.name}")  # DXC
            )


def _declare(
    index: Declarations, declared: Instruction, kind: str, storage: int | None, held: Type
) -> Resource:
    result = declared.words[2]
    if held.fault:
        raise index.error(declared.position, f"cannot reflect %{result}: {held.fault}")
    arrays, core = held.peel()
    made = Resource(result, kind, storage, held, core, index.decorations.get(result, {}))
    made.block_name = index.names.get(core.id) if core.form == "struct" else None
    made.name = index.names.get(result) or made.block_name
    if arrays:
        made.array_length = 1
        for array in arrays:
            made.array_length = times(made.array_length, array.length)
            made.runtime_array |= array.is_runtime_array
    return made


def _variable(index: Declarations, types: Types, variable: Instruction, kind: str) -> Resource:
    position, opcode, words = variable
    if opcode == Op.UntypedVariableKHR:
        held = words[4] if len(words) > 4 else 0
    elif (pointer := index.definition(words[1])) and pointer.opcode == Op.TypePointer:
        held = pointer.words[3]
    else:
        raise index.error(position, f"the type of variable %{words[2]} is not a pointer")
    made = _declare(index, variable, kind, words[3], types[held])
    core, decorations = made.core, made.decorations

    if kind in INTERFACE:
        if _holds_built_in(made):
            made.kind = f"builtin_{kind}"
        return made
    if first(decorations, Decoration.BuiltIn) in (BuiltIn.ResourceHeapEXT, BuiltIn.SamplerHeapEXT):
        made.kind = "heap"
        return made
    if kind == "plain_uniform" and core.form == "opaque":
        _describe_opaque(index, made)
    elif kind in BUFFERS:
        made.size = core.size
        if kind == "uniform_buffer" and Decoration.BufferBlock in index.decorations.get(
            core.id, {}
        ):
            made.kind = "storage_buffer"
    elif kind in ("shared", "task_payload"):
        explicit = Decoration.Block in index.decorations.get(made.type.id, {})
        made.size = made.type.size if explicit else types.implicit_layout(made.type)[0]

    made.set = first(decorations, Decoration.DescriptorSet)
    made.binding = first(decorations, Decoration.Binding)
    if made.storage != Storage.TileImageEXT:
        made.descriptor_type = made.descriptor_type or _DESCRIPTOR_TYPES.get(made.kind)
    if made.kind in _READ_ONLY or (made.kind in _WRITABLE and _has(made, Decoration.NonWritable)):
        made.access = "read_only"
    elif made.kind in _WRITABLE:
        made.access = "write_only" if _has(made, Decoration.NonReadable) else "read_write"
    return made


def _holds_built_in(resource: Resource) -> bool:
    for member in resource.core.members:
        if Decoration.BuiltIn in member.decorations:
            return True
    return Decoration.BuiltIn in resource.decorations


def _has(resource: Resource, decoration: int) -> bool:
    """Whether the variable has the decoration, or every member has."""
    members = resource.core.members
    on_members = bool(members) and all(decoration in member.decorations for member in members)
    return on_members or decoration in resource.decorations


def _describe_opaque(index: Declarations, made: Resource) -> None:
    declared = index.definition(made.core.id)
    if declared is None:
        return
    made.kind = _BY_OPAQUE_TYPE.get(declared.opcode, made.kind)
    image = index.definition(declared.words[2]) if made.kind == "sampled_image" else declared
    if image is None or image.opcode != Op.TypeImage:
        return
    dim, sampled, texel_format = image.words[3], image.words[7], image.words[8]
    if texel_format:
        made.image_format = index.enumerant_name("ImageFormat", texel_format)
    if dim == Dim.SubpassData:
        made.kind = "subpass_input"
    elif made.kind == "image" and sampled == _STORAGE_IMAGE:
        made.kind = "storage_image"
    if dim == Dim.Buffer:
        use = "STORAGE" if made.kind == "storage_image" else "UNIFORM"
        made.descriptor_type = f"{use}_TEXEL_BUFFER"


def kernel_arguments(index: Declarations, types: Types, function: int) -> list[Resource]:
    """A struct that is passed by value has the struct's type, not that of the pointer to it."""
    found = []
    for place, parameter in enumerate(index.parameters(function)):
        _, type_id, result = parameter.words[:3]
        attributes = index.parameter_attributes.get(result, ())
        declared, storage, access = index.definition(type_id), None, None
        if declared and declared.opcode == Op.TypePointer and _BY_VALUE in attributes:
            type_id = declared.words[3]
        elif declared and declared.opcode in (Op.TypePointer, Op.TypeUntypedPointerKHR):
            storage = declared.words[2]
            constant = storage == Storage.UniformConstant or _NO_WRITE in attributes
            access = "read_only" if constant else "read_write"
        elif declared and declared.opcode == Op.TypeImage and len(declared.words) > 9:
            access = _QUALIFIERS.get(declared.words[9])
        made = _declare(index, parameter, "kernel_argument", storage, types[type_id])
        made.argument, made.access, made.size = place, access, types.implicit_layout(made.type)[0]
        found.append(made)
    return found
