"""What kind of resource each variable and kernel argument is, and what its decorations say.

A type that buffer references point to counts as a resource too, whose row is the pointer type's.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from spvnb.analysis.memory.parameters import parameters
from spvnb.analysis.memory.pointer_flow import is_cast_reference
from spvnb.analysis.memory.pointers import derivations, pointers
from spvnb.binary.batch import Batch
from spvnb.binary.literals import TEXT, joined
from spvnb.grammar import Op, enumerant
from spvnb.grammar.enumerants import BuiltIn, Dim, Storage
from spvnb.grammar.opcodes import POINTER_TYPES, VARIABLES
from spvnb.ir.decorations import DecorationColumns, decorated, decorations_of
from spvnb.ir.environment import in_kernel
from spvnb.ir.layouts import EXPLICIT, OPENCL_C, SCALAR_BLOCK, STD430
from spvnb.ir.names import names_at, naming_rows
from spvnb.ir.types import (
    all_members_have,
    below_arrays,
    count_members,
    member_decorations,
    pointee_types,
    types,
)
from spvnb.support.arrays import Indices, Mask, Rows, indices, lookup, marked

KINDS = """uniform_buffer storage_buffer push_constant shader_record input output builtin_input
    builtin_output subpass_input storage_image sampled_image image sampler atomic_counter
    acceleration_structure plain_uniform tensor heap kernel_argument ray_payload hit_attribute
    callable_data task_payload shared buffer_reference""".split()
KIND = {name: code for code, name in enumerate(KINDS)}
BUFFERS = ("uniform_buffer", "storage_buffer", "push_constant", "shader_record")
INTERFACE = ("input", "output", "builtin_input", "builtin_output")
PAYLOADS = ("ray_payload", "hit_attribute", "callable_data")
ACCESSES = ("read_only", "write_only", "read_write")
"""In the order of the AccessQualifier enumerants."""
READ_ONLY, WRITE_ONLY, READ_WRITE = range(3)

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
DESCRIPTOR_TYPES = (
    *_DESCRIPTOR_TYPES.values(),
    *("UNIFORM_TEXEL_BUFFER", "STORAGE_TEXEL_BUFFER"),
    *("SAMPLE_WEIGHT_IMAGE_QCOM", "BLOCK_MATCH_IMAGE_QCOM"),
)
_WRITABLE = ("storage_buffer", "storage_image", "tensor", "atomic_counter", "buffer_reference")
_NEVER_WRITABLE = """uniform_buffer push_constant shader_record image sampled_image subpass_input
    plain_uniform""".split()
_BY_VALUE, _NO_WRITE = (enumerant("FunctionParameterAttribute", x) for x in ("ByVal", "NoWrite"))
_STORAGE_IMAGE = 2
"""The Sampled operand of an image that is read and written without a sampler."""


class Resources(NamedTuple):
    """Global variables in the order of their declarations, then arguments, then references."""

    rows: Indices
    modules: NDArray[np.intp]
    kinds: NDArray[np.int8]
    storage: NDArray[np.int64]
    """Of the variable, or of what it points to; else -1."""
    type_rows: Indices
    """What it holds. A struct that is passed by value has the struct's type."""
    core_rows: Indices
    """The same without the arrays around it."""
    image_rows: Indices
    """The `OpTypeImage` of a variable that is an image, with or without a sampler; else -1."""
    decorations: DecorationColumns

    def are(self, *kinds: str) -> Mask:
        return np.array([kind in kinds for kind in KINDS]).take(self.kinds)


def _coded(values: Rows, names: dict[int, str]) -> NDArray[np.int8]:
    """The kind that each value is listed with, or -1."""
    codes = np.full(max(names) + 2, -1, np.int8)
    codes[list(names)] = [KIND[name] for name in names.values()]
    return codes.take(np.minimum(values, len(codes) - 1))


def find_resources(batch: Batch, kernel_functions: Rows) -> Resources:
    """Private variables and a kernel's constants are not resources."""
    variables = batch.rows_of(*VARIABLES)
    variables = variables[batch.scopes.function[variables] == 0]
    kinds = _coded(batch.word_at(variables, 3), _BY_STORAGE)
    kept = (kinds >= 0) & ~((kinds == KIND["plain_uniform"]) & in_kernel(batch, variables))
    variables, declared = variables[kept], parameters(batch)
    arguments = declared.rows[np.isin(declared.functions, kernel_functions)]
    references = _reference_types(batch)

    rows = indices(np.concatenate([variables, arguments, references]))
    others = [KIND["kernel_argument"], KIND["buffer_reference"]]
    kinds = np.append(kinds[kept], np.repeat(others, [len(arguments), len(references)]))
    decorations, held = decorations_of(batch, rows), pointee_types(batch, rows)
    is_argument, is_reference = kinds == others[0], kinds == others[1]
    own_types = np.where(is_reference, rows, batch.definition_at(rows, 0))
    is_by_value = is_argument & decorations.has("FuncParamAttr", _BY_VALUE) & (held >= 0)
    held[is_argument & ~is_by_value] = own_types[is_argument & ~is_by_value]
    held[is_reference] = batch.definition_at(references, 2)

    storage = np.full(len(rows), -1, np.int64)
    points = batch.has_opcode(own_types, *POINTER_TYPES) & ~is_by_value
    storage[points] = batch.word_at(own_types[points], 2)
    storage[: len(variables)] = batch.word_at(variables, 3)
    cores = below_arrays(batch, held)
    images = np.where(kinds == KIND["plain_uniform"], cores, -1)
    combined = batch.has_opcode(images, Op.TypeSampledImage)
    images[combined] = batch.definition_at(images[combined], 1)
    images[~batch.has_opcode(images, Op.TypeImage)] = -1
    modules, codes = batch.modules_at(rows), kinds.astype(np.int8)
    found = Resources(rows, modules, codes, storage, held, cores, images, decorations)
    _refine_kinds(batch, found)
    return found


def reference_origins(batch: Batch) -> Rows:
    """The entries of `Pointers` that make a buffer reference out of other data."""
    every = pointers(batch)
    entries = np.flatnonzero(every.storage == Storage.PhysicalStorageBuffer)
    is_derived = marked(len(every.rows), derivations(batch)[0])[entries]
    is_derived |= batch.has_opcode(every.rows[entries], Op.FunctionParameter)
    return entries[~is_derived | is_cast_reference(batch, entries)]


def _reference_types(batch: Batch) -> Rows:
    """The pointer types that memory holds or code makes. Those of mere access chains are not."""
    rows = batch.rows_of(Op.TypePointer)
    found: Rows = rows[batch.word_at(rows, 2) == Storage.PhysicalStorageBuffer]
    if len(found):
        made = pointers(batch).types[reference_origins(batch)]
        found = found[batch.mask_at(np.append(made, types(batch).part_rows))[found]]
    return found


def _image_words(batch: Batch, found: Resources, word: int) -> Rows:
    values, is_image = np.full(len(found.rows), -1, np.int64), found.image_rows >= 0
    values[is_image] = batch.word_at(found.image_rows[is_image], word)
    return values


def _refine_kinds(batch: Batch, found: Resources) -> None:
    """So far they go by the storage class alone."""
    kinds, cores, built_ins = found.kinds, found.core_rows, found.decorations.values("BuiltIn")
    has_built_in = count_members(batch, cores, member_decorations(batch).has("BuiltIn")) > 0
    for kind in ("input", "output"):
        kinds[found.are(kind) & (has_built_in | (built_ins >= 0))] = KIND[f"builtin_{kind}"]
    is_heap = (built_ins == BuiltIn.ResourceHeapEXT) | (built_ins == BuiltIn.SamplerHeapEXT)
    kinds[is_heap & ~found.are(*INTERFACE)] = KIND["heap"]
    is_buffer_block = lookup(decorated(batch, "BufferBlock"), cores, False)
    kinds[found.are("uniform_buffer") & is_buffer_block] = KIND["storage_buffer"]

    opaque = _coded(lookup(batch.opcodes, cores, 0), _BY_OPAQUE_TYPE)
    np.copyto(kinds, opaque, where=found.are("plain_uniform") & (opaque >= 0))
    is_storage = _image_words(batch, found, 7) == _STORAGE_IMAGE
    kinds[found.are("image") & is_storage] = KIND["storage_image"]
    kinds[_image_words(batch, found, 3) == Dim.SubpassData] = KIND["subpass_input"]


def layout_rules(batch: Batch, found: Resources) -> Rows:
    """Vulkan sizes the data of a ray by the scalar rules, and shared memory by those of std430."""
    is_shared = found.are("shared", "task_payload")
    is_shared &= ~lookup(decorated(batch, "Block"), found.type_rows, False)
    own = np.where(in_kernel(batch, found.rows), OPENCL_C, STD430)
    rules = np.where(is_shared | found.are("kernel_argument"), own, EXPLICIT)
    return np.where(found.are(*PAYLOADS), SCALAR_BLOCK, rules)


def descriptor_types(batch: Batch, found: Resources) -> Rows:
    """Indexes `DESCRIPTOR_TYPES`, or is -1."""
    place = DESCRIPTOR_TYPES.index
    by_kind = [
        place(_DESCRIPTOR_TYPES[kind]) if kind in _DESCRIPTOR_TYPES else -1 for kind in KINDS
    ]
    codes, is_texels = np.take(by_kind, found.kinds), _image_words(batch, found, 3) == Dim.Buffer
    codes[is_texels] = place("UNIFORM_TEXEL_BUFFER")
    codes[is_texels & found.are("storage_image")] = place("STORAGE_TEXEL_BUFFER")
    is_image = found.are("image")
    codes[is_image & found.decorations.has("WeightTextureQCOM")] = place("SAMPLE_WEIGHT_IMAGE_QCOM")
    codes[is_image & found.decorations.has("BlockMatchTextureQCOM")] = place(
        "BLOCK_MATCH_IMAGE_QCOM"
    )
    codes[found.storage == Storage.TileImageEXT] = -1
    return codes


def image_formats(batch: Batch, found: Resources) -> Rows:
    """-1 where the format is Unknown."""
    formats = _image_words(batch, found, 8)
    return np.where(formats == 0, -1, formats)


def declared_accesses(batch: Batch, found: Resources) -> Rows:
    """Indexes `ACCESSES`, or is -1."""

    def has(decoration: str) -> Mask:
        on_members = all_members_have(batch, found.core_rows, decoration)
        return found.decorations.has(decoration) | on_members

    own = np.select([has("NonWritable"), has("NonReadable")], [READ_ONLY, WRITE_ONLY], READ_WRITE)
    accesses = np.select([found.are(*_WRITABLE), found.are(*_NEVER_WRITABLE)], [own, READ_ONLY], -1)
    is_argument = found.are("kernel_argument")
    is_constant = found.decorations.has("FuncParamAttr", _NO_WRITE)
    is_constant |= found.storage == Storage.UniformConstant
    pointing = is_argument & (found.storage >= 0)
    accesses[pointing] = np.where(is_constant[pointing], READ_ONLY, READ_WRITE)
    images = np.flatnonzero(is_argument & batch.has_opcode(found.type_rows, Op.TypeImage))
    images = images[batch.operand_counts(found.type_rows[images]) > 8]
    qualifiers = batch.word_at(found.type_rows[images], 9).astype(np.int64)
    accesses[images] = np.where(qualifiers < len(ACCESSES), qualifiers, -1)
    return accesses


def slots(found: Resources) -> tuple[Rows, Rows]:
    """Each one's set and binding, or -1."""
    can_be_bound = ~found.are(*INTERFACE, "heap", "kernel_argument", "buffer_reference")
    values = (found.decorations.values(name) for name in ("DescriptorSet", "Binding"))
    sets, bindings = (np.where(can_be_bound, each, -1) for each in values)
    return sets, bindings


def block_rows(batch: Batch, found: Resources) -> Rows:
    """The struct that each one is, or is an array of; else -1."""
    return np.where(batch.has_opcode(found.core_rows, Op.TypeStruct), found.core_rows, -1)


def named_rows(batch: Batch, found: Resources) -> Rows:
    """Whose name each goes by: one with none takes its block's, and a reference prefers that."""
    blocks, naming = block_rows(batch, found), naming_rows(batch)
    takes_block = (naming[found.rows] < 0) | (found.are("buffer_reference") & (naming[blocks] >= 0))
    return np.where(takes_block, blocks, found.rows)


def shares_binding(found: Resources, is_bound: Mask) -> Mask:
    """Has another of its module that `is_bound` the same set and binding?"""
    bound = np.flatnonzero(is_bound)
    keys = np.stack([found.modules, *slots(found)])[:, bound]
    order = np.lexsort(keys)
    repeats = np.flatnonzero((np.diff(keys[:, order]) == 0).all(axis=0))
    shares = np.zeros(len(is_bound), np.bool_)
    shares[bound[order[repeats]]] = shares[bound[order[repeats + 1]]] = True
    return shares


def counter_ids(batch: Batch, found: Resources, is_bound: Mask) -> Rows:
    """An HLSL buffer's counter, by its decoration or else by the name that glslang or DXC gives."""
    buffers = np.flatnonzero(is_bound & found.are("storage_buffer"))
    own = names_at(batch, named_rows(batch, found)[buffers])
    modules = pa.array(found.modules[buffers]).cast(TEXT)
    ids = np.zeros(len(is_bound), np.int64)

    for sought in (joined(modules, " counter.var.", own), joined(modules, " ", own, "@count")):
        places = pc.index_in(sought, value_set=joined(modules, " ", own), skip_nulls=True)
        counters = lookup(found.rows[buffers], places.fill_null(-1).to_numpy())
        ids[buffers[counters >= 0]] = batch.scopes.result_id[counters[counters >= 0]]
    decorated_ids = found.decorations.values("CounterBuffer")[buffers]
    ids[buffers[decorated_ids > 0]] = decorated_ids[decorated_ids > 0]
    return ids
