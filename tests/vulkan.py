"""Run a compute module on Mesa's software Vulkan driver, to compare what two modules compute.

The driver is called directly, so that it gets the module's own bytes. Vulkan's structs are packed
from `struct` formats, whose native alignment is C's; those that start with "IP" have a structure
type and an empty chain first.
"""

import ctypes
import ctypes.util
import struct
from contextlib import ExitStack
from functools import cache

import numpy as np
from helpers.tools import missing, need

VERSION_1_3 = 1 << 22 | 3 << 12
CPU_DEVICE, COMPUTE_STAGE, COMPUTE_BIND_POINT, PUSH_BYTES = 4, 0x20, 1, 128
UNIFORM_BUFFER, STORAGE_BUFFER, EVERY_USAGE, WITH_ADDRESS = 6, 7, 0x20030, 2
APPLICATION, INSTANCE, QUEUE, DEVICE, SUBMIT, MEMORY = range(6)
BUFFER, SHADER, STAGE, PIPELINE, PIPELINE_LAYOUT = 12, 16, 18, 29, 30
SET_LAYOUT, SET_POOL, SETS, WRITE, COMMAND_POOL, COMMANDS, BEGIN = 32, 33, 34, 35, 39, 40, 42
FEATURES, MEMORY_FLAGS, ADDRESS = 1000059000, 1000060000, 1000244001
PROPERTIES, SUBGROUP_PROPERTIES = 1000059001, 1000094000
FEATURES_BY_VERSION = (49, 51, 53)
FEATURES_BY_EXTENSION = {
    b"VK_EXT_shader_atomic_float": 1000260000,
    b"VK_EXT_shader_atomic_float2": 1000273000,
}


def _pack(layout, *fields):
    """Memory with these fields. One that is memory itself is pointed to, and kept alive."""
    values = [ctypes.addressof(x) if isinstance(x, ctypes.Array) else x for x in fields]
    memory = ctypes.create_string_buffer(struct.pack(layout + "0P", *values))
    memory.parts = fields
    return memory


def _info(kind, layout, *fields):
    return _pack("IP" + layout, kind, 0, *fields)


@cache
def _loader():
    loader = ctypes.CDLL(ctypes.util.find_library("vulkan") or "libvulkan.so.1")
    loader.vkGetBufferDeviceAddress.restype = ctypes.c_uint64
    return loader


def _do(name, *arguments):
    wide = [ctypes.c_uint64(x) if isinstance(x, int) else x for x in arguments]
    return getattr(_loader(), "vk" + name)(*wide)


def _check(name, *arguments):
    if result := _do(name, *arguments):
        raise OSError(f"vk{name} failed with VkResult {result}")


def _make(name, *arguments):
    """The handle that a function writes to its last argument."""
    handle = ctypes.c_uint64()
    _check(name, *arguments, ctypes.byref(handle))
    return handle.value


@cache
def _software_adapter():
    application = _info(APPLICATION, "PIPII", 0, 0, 0, 0, VERSION_1_3)
    instance = _make("CreateInstance", _info(INSTANCE, "IPIPIP", 0, application, 0, 0, 0, 0), None)
    count, adapters = ctypes.c_uint32(64), (ctypes.c_uint64 * 64)()
    _check("EnumeratePhysicalDevices", instance, ctypes.byref(count), adapters)
    for adapter in adapters[: count.value]:
        properties = (ctypes.c_uint32 * 1024)()
        _do("GetPhysicalDeviceProperties", adapter, properties)
        if properties[4] == CPU_DEVICE:
            return adapter
    raise OSError("no device is a CPU")


def _features(adapter):
    """A chain of all the features that the device has, but robust access, which slows it down."""
    chain = 0
    for kind in (*FEATURES_BY_VERSION, *FEATURES_BY_EXTENSION.values(), FEATURES):
        chain = _pack("IP256x", kind, chain)
    _do("GetPhysicalDeviceFeatures2", adapter, chain)
    struct.pack_into("I", chain, struct.calcsize("IP"), False)
    return chain


@cache
def _device():
    """The device and its queue. Its first queue family computes, and its first memory is shared."""
    need("vulkaninfo")
    try:
        adapter = _software_adapter()
    except OSError as error:
        missing(f"Vulkan has no CPU driver ({error}): apt-get install mesa-vulkan-drivers")
    queues = _info(QUEUE, "IIIP", 0, 0, 1, _pack("f", 1.0))
    count = len(FEATURES_BY_EXTENSION)
    names = _pack("P" * count, *map(ctypes.create_string_buffer, FEATURES_BY_EXTENSION))
    info = _pack("IP IIPIPIPP", DEVICE, _features(adapter), 0, 1, queues, 0, 0, count, names, 0)
    device, queue = _make("CreateDevice", adapter, info, None), ctypes.c_uint64()
    _do("GetDeviceQueue", device, 0, 0, ctypes.byref(queue))
    return device, queue.value


def subgroup_size():
    """As many invocations as the processor's vectors have floats."""
    _device()
    subgroups = _info(SUBGROUP_PROPERTIES, "16x")
    properties = _pack("IP4096x", PROPERTIES, subgroups)
    _do("GetPhysicalDeviceProperties2", _software_adapter(), properties)
    return struct.unpack_from("IPI", subgroups)[2]


class _Dispatch(ExitStack):
    """The objects of one run, which are destroyed at its end."""

    def __init__(self):
        super().__init__()
        self.device, self.queue = _device()
        self.device_addresses = {}

    def create(self, kind, info):
        handle = _make("Create" + kind, self.device, info, None)
        self.callback(_do, "Destroy" + kind, self.device, handle, None)
        return handle

    def descriptor_set(self, kinds):
        """A set with one descriptor of each binding's kind, and its layout."""
        slots = [x for at, kind in kinds.items() for x in (at, kind, 1, COMPUTE_STAGE, 0)]
        info = _info(SET_LAYOUT, "IIP", 0, len(kinds), _pack("IIIIP" * len(kinds), *slots))
        layout = self.create("DescriptorSetLayout", info)
        sizes = _pack("IIII", UNIFORM_BUFFER, len(kinds) + 1, STORAGE_BUFFER, len(kinds) + 1)
        pool = self.create("DescriptorPool", _info(SET_POOL, "IIIP", 0, 1, 2, sizes))
        info = _info(SETS, "QIP", pool, 1, _pack("Q", layout))
        return _make("AllocateDescriptorSets", self.device, info), layout

    def bind(self, descriptors, binding, kind, data):
        """Bind a buffer that holds `data`, and give its address."""
        device, needs = self.device, (ctypes.c_uint64 * 3)()
        info = _info(BUFFER, "IQIIIP", 0, len(data), EVERY_USAGE, 0, 0, 0)
        buffer = self.create("Buffer", info)
        _do("GetBufferMemoryRequirements", device, buffer, needs)
        info = _pack("IPQI", MEMORY, _info(MEMORY_FLAGS, "II", WITH_ADDRESS, 0), needs[0], 0)
        memory = _make("AllocateMemory", device, info, None)
        self.callback(_do, "FreeMemory", device, memory, None)
        _check("BindBufferMemory", device, buffer, memory, 0)
        info = _info(ADDRESS, "Q", buffer)
        self.device_addresses[descriptors, binding] = _do("GetBufferDeviceAddress", device, info)
        address = _make("MapMemory", device, memory, 0, len(data), 0)
        ctypes.memmove(address, data, len(data))
        whole = _pack("QQQ", buffer, 0, len(data))
        write = _info(WRITE, "QIIIIPPP", descriptors, binding, 0, 1, kind, 0, whole, 0)
        _do("UpdateDescriptorSets", device, 1, write, 0, None)
        return address

    def pipeline(self, code, entry, *set_layouts):
        pushed = _pack("III", COMPUTE_STAGE, 0, PUSH_BYTES)
        sets = _pack("Q" * len(set_layouts), *set_layouts)
        info = _info(PIPELINE_LAYOUT, "IIPIP", 0, len(set_layouts), sets, 1, pushed)
        layout = self.create("PipelineLayout", info)
        info = _info(SHADER, "INP", 0, len(code), ctypes.create_string_buffer(code))
        shader, name = (
            self.create("ShaderModule", info),
            ctypes.create_string_buffer(entry.encode()),
        )
        stage = (STAGE, 0, 0, COMPUTE_STAGE, shader, name, 0)
        info = _info(PIPELINE, "I 0P IPIIQPP QQi", 0, *stage, layout, 0, -1)
        pipeline = _make("CreateComputePipelines", self.device, 0, 1, info, None)
        self.callback(_do, "DestroyPipeline", self.device, pipeline, None)
        return pipeline, layout

    def run(self, pipeline, layout, descriptors, groups, push):
        """`descriptors` is one set, or a tuple of them."""
        descriptors = descriptors if isinstance(descriptors, tuple) else (descriptors,)
        pool = self.create("CommandPool", _info(COMMAND_POOL, "II", 0, 0))
        commands = _make("AllocateCommandBuffers", self.device, _info(COMMANDS, "QII", pool, 0, 1))
        _check("BeginCommandBuffer", commands, _info(BEGIN, "IP", 0, 0))
        _do("CmdBindPipeline", commands, COMPUTE_BIND_POINT, pipeline)
        sets = len(descriptors), _pack("Q" * len(descriptors), *descriptors)
        _do("CmdBindDescriptorSets", commands, COMPUTE_BIND_POINT, layout, 0, *sets, 0, None)
        pushed = ctypes.create_string_buffer(bytes(push), PUSH_BYTES)
        _do("CmdPushConstants", commands, layout, COMPUTE_STAGE, 0, PUSH_BYTES, pushed)
        _do("CmdDispatch", commands, *groups)
        _check("EndCommandBuffer", commands)
        submit = _info(SUBMIT, "IPPIPIP", 0, 0, 0, 1, _pack("P", commands), 0, 0)
        _check("QueueSubmit", self.queue, 1, submit, 0)
        _check("QueueWaitIdle", self.queue)


def run_compute(
    module, storage, *, uniforms=None, push=b"", groups=(1, 1, 1), entry="main", link=None
):
    """Dispatch a module, and give the `storage` buffers as they are afterwards.

    `storage` and `uniforms` map a binding of set 0, or a (set, binding), to an array, which is left
    as it is. `push` holds the push constants, as bytes or an array. It may be a function, which
    makes them from the buffers' device addresses by the same keys. From those, `link` makes the
    contents of any buffers that hold addresses.
    """
    arrays = storage | (uniforms or {})
    slots = {at: at if isinstance(at, tuple) else (0, at) for at in arrays}
    kinds = [{} for _ in range(1 + max(slots.values(), default=[0])[0])]
    for at, (number, binding) in slots.items():
        kinds[number][binding] = STORAGE_BUFFER if at in storage else UNIFORM_BUFFER
    with _Dispatch() as dispatch:
        sets, set_layouts = zip(*map(dispatch.descriptor_set, kinds), strict=True)
        places, addresses = {}, {}
        for at, (number, binding) in slots.items():
            data = arrays[at].tobytes()
            places[at] = dispatch.bind(sets[number], binding, kinds[number][binding], data)
            addresses[at] = dispatch.device_addresses[sets[number], binding]
        for at, array in link(addresses).items() if link else ():
            ctypes.memmove(places[at], array.tobytes(), arrays[at].nbytes)
        pipeline, layout = dispatch.pipeline(module.to_bytes(), entry, *set_layouts)
        dispatch.run(pipeline, layout, sets, groups, push(addresses) if callable(push) else push)
        return {
            at: np.frombuffer(ctypes.string_at(places[at], array.nbytes), array.dtype)
            .reshape(array.shape)
            .copy()
            for at, array in storage.items()
        }
