"""Run a compute module that uses images on Mesa's software Vulkan driver. See `vulkan.py`."""

import ctypes
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import vulkan
from vulkan import _check, _do, _info, _make, _pack

from spvnb import Sampler

IMAGE, VIEW, SAMPLER, BARRIER = 14, 15, 31, 45
COMBINED_SAMPLER, STORAGE_IMAGE = 1, 3
GENERAL_LAYOUT, CUBE_COMPATIBLE, ALL_COMMANDS, READ_AND_WRITE = 1, 0x10, 0x10000, 0x18000
COPIED_AND_SAMPLED, STORED, COPIED = 7, 8, 3
STAGING = 100
"""An image's texels pass through a buffer at a binding this much higher than its own."""

VIEWS = ["1D", "2D", "3D", "Cube", "1DArray", "2DArray", "CubeArray"]
FILTERS = ["nearest", "linear"]
ADDRESSES = ["repeat", "mirrored_repeat", "clamp_to_edge", "clamp_to_border"]
COMPARISONS = "never less equal less_or_equal greater not_equal greater_or_equal always".split()
BORDERS = {(0, 0, 0, 0): 0, (0, 0, 0, 1): 2, (1, 1, 1, 1): 4}
FORMATS = {
    "rgba8": 37,
    "rgba8_snorm": 38,
    "rgba8ui": 41,
    "rgba8i": 42,
    "rgb10_a2": 64,
    "rgba16": 91,
    "rgba16f": 97,
    "r32ui": 98,
    "r32i": 99,
    "r32f": 100,
    "rg32f": 103,
    "rgba32i": 108,
    "rgba32f": 109,
    "r11f_g11f_b10f": 122,
    "depth": 126,
}


class Image(NamedTuple):
    view: str
    """As GLSL ends the name of its type, such as "2DArray"."""
    format: str
    levels: list
    """Arrays of the format's own scalars, each with an axis of channels."""
    sampler: Sampler | None = None
    """Without one, it is a storage image."""

    @property
    def dimensions(self):
        return 2 if "Cube" in self.view else int(self.view[0])

    @property
    def layers(self):
        return len(self.levels[0]) if self.levels[0].ndim > self.dimensions + 1 else 1

    def extent(self, level):
        return (*level.shape[-2::-1][: self.dimensions], 1, 1)[:3]


class _Dispatch(vulkan._Dispatch):
    def create(self, kind, info):
        if kind == "DescriptorPool":
            kinds = (COMBINED_SAMPLER, STORAGE_IMAGE, vulkan.STORAGE_BUFFER)
            sizes = _pack("6I", *(x for each in kinds for x in (each, 64)))
            info = _info(vulkan.SET_POOL, "IIIP", 0, 1, len(kinds), sizes)
        elif kind == "Buffer":  # The usage follows the flags and the size.
            usage = ctypes.c_uint32.from_buffer(info, 32)
            usage.value |= COPIED
        self.newest = super().create(kind, info)
        return self.newest

    @contextmanager
    def commands(self):
        pool = self.create("CommandPool", _info(vulkan.COMMAND_POOL, "II", 0, 0))
        info = _info(vulkan.COMMANDS, "QII", pool, 0, 1)
        commands = _make("AllocateCommandBuffers", self.device, info)
        _check("BeginCommandBuffer", commands, _info(vulkan.BEGIN, "IP", 0, 0))
        yield commands
        _check("EndCommandBuffer", commands)
        submit = _info(vulkan.SUBMIT, "IPPIPIP", 0, 0, 0, 1, _pack("P", commands), 0, 0)
        _check("QueueSubmit", self.queue, 1, submit, 0)
        _check("QueueWaitIdle", self.queue)

    def sampler(self, sampler, compares):
        filters = [FILTERS.index(x) for x in (sampler.filter, sampler.filter, sampler.mipmap)]
        addresses = [ADDRESSES.index(sampler.address)] * 3
        compare = (compares, COMPARISONS.index(sampler.compare))
        fields = (0, *filters, *addresses, 0, 0, 1, *compare, 0, 1000, BORDERS[sampler.border], 0)
        return self.create("Sampler", _info(SAMPLER, "I 3I 3I fIf II ff II", *fields))

    def bind_image(self, descriptors, binding, image):
        """Bind an image, and give a function that reads its first level back."""
        device, first, format = self.device, image.levels[0], FORMATS[image.format]
        flags = CUBE_COMPATIBLE * ("Cube" in image.view)
        shape = (*image.extent(first), len(image.levels), image.layers)
        usage = COPIED_AND_SAMPLED if image.sampler else COPIED | STORED
        fields = (flags, image.dimensions - 1, format, *shape, 1, 0, usage, 0, 0, 0, 0)
        handle = self.create("Image", _info(IMAGE, "III 5I IIII IP I", *fields))
        needs = (ctypes.c_uint64 * 3)()
        _do("GetImageMemoryRequirements", device, handle, needs)
        memory = _make("AllocateMemory", device, _info(vulkan.MEMORY, "QI", needs[0], 0), None)
        self.callback(_do, "FreeMemory", device, memory, None)
        _check("BindImageMemory", device, handle, memory, 0)

        data = b"".join(level.tobytes() for level in image.levels)
        address = self.bind(descriptors, STAGING + binding, vulkan.STORAGE_BUFFER, data)
        buffer, aspect = self.newest, 2 if image.format == "depth" else 1
        whole = (aspect, 0, len(image.levels), 0, image.layers)
        regions, start = [], 0
        for number, level in enumerate(image.levels):
            fields = (start, 0, 0, aspect, number, 0, image.layers, 0, 0, 0, *image.extent(level))
            regions.append(_pack("Q 12I", *fields))
            start += level.nbytes
        with self.commands() as commands:
            fields = (0, READ_AND_WRITE, 0, GENERAL_LAYOUT, -1, -1, handle, *whole)
            barrier = _info(BARRIER, "IIIIiiQ 5I", *fields)
            stages = (ALL_COMMANDS, ALL_COMMANDS)
            _do("CmdPipelineBarrier", commands, *stages, 0, 0, None, 0, None, 1, barrier)
            for region in regions:
                _do("CmdCopyBufferToImage", commands, buffer, handle, GENERAL_LAYOUT, 1, region)

        fields = (0, handle, VIEWS.index(image.view), format, 0, 0, 0, 0, *whole)
        view = self.create("ImageView", _info(VIEW, "IQII 4I 5I", *fields))
        sampler = self.sampler(image.sampler, image.format == "depth") if image.sampler else 0
        described = _pack("QQI", sampler, view, GENERAL_LAYOUT)
        fields = (descriptors, binding, 0, 1, _kind(image), described, 0, 0)
        _do("UpdateDescriptorSets", device, 1, _info(vulkan.WRITE, "QIIIIPPP", *fields), 0, None)

        def read_back():
            with self.commands() as commands:
                _do("CmdCopyImageToBuffer", commands, handle, GENERAL_LAYOUT, buffer, 1, regions[0])
            return _array_at(address, first)

        return read_back


def _kind(image):
    return COMBINED_SAMPLER if image.sampler else STORAGE_IMAGE


def _array_at(address, like):
    return np.frombuffer(ctypes.string_at(address, like.nbytes), like.dtype).reshape(like.shape)


def run_with_images(module, storage, images, groups=(1, 1, 1)):
    """Dispatch a module, and give its buffers and each image's first level as they are afterwards.

    `storage` and `images` map bindings of descriptor set 0 to arrays and to `Image`s.
    """
    buffers = [*storage, *(STAGING + at for at in images)]
    kinds = dict.fromkeys(buffers, vulkan.STORAGE_BUFFER)
    kinds |= {at: _kind(image) for at, image in images.items()}
    with _Dispatch() as dispatch:
        descriptors, set_layout = dispatch.descriptor_set(kinds)
        places = {
            at: dispatch.bind(descriptors, at, kinds[at], array.tobytes())
            for at, array in storage.items()
        }
        readers = {at: dispatch.bind_image(descriptors, at, image) for at, image in images.items()}
        pipeline, layout = dispatch.pipeline(module.to_bytes(), "main", set_layout)
        dispatch.run(pipeline, layout, descriptors, groups, b"")
        arrays = {at: _array_at(places[at], array) for at, array in storage.items()}
        return arrays | {at: read_back() for at, read_back in readers.items()}
