"""Run a compute module on Mesa's software Vulkan driver, to compare what two modules compute.

wgpu does not offer its pass-through of SPIR-V to Python, so its translator, naga, reads the module
first. naga takes the shaders that WebGPU could express, without non-semantic instructions.
"""

import os
from functools import cache

import numpy as np
import pytest
import wgpu


@cache
def _device():
    for adapter in wgpu.gpu.enumerate_adapters_sync():
        if (adapter.info["backend_type"], adapter.info["adapter_type"]) == ("Vulkan", "CPU"):
            return adapter.request_device_sync()
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    return stop("no software Vulkan driver is installed: apt-get install mesa-vulkan-drivers")


def run_compute(module, storage, *, uniforms=None, readonly=None, groups=(1, 1, 1), entry="main"):
    """Dispatch a module (or its bytes), and give the `storage` buffers as they are afterwards.

    `storage`, `uniforms` and `readonly` (storage buffers that the shader declares so) map bindings
    of descriptor set 0 to arrays, which are left as they are.
    """
    device = _device()
    kinds = {"storage": storage, "uniform": uniforms or {}, "read-only-storage": readonly or {}}
    buffers, slots = {}, []
    for kind, arrays in kinds.items():
        usage = "UNIFORM" if kind == "uniform" else "STORAGE|COPY_SRC"
        for binding, array in arrays.items():
            buffers[binding] = device.create_buffer_with_data(data=array.tobytes(), usage=usage)
            slots.append({"binding": binding, "visibility": "COMPUTE", "buffer": {"type": kind}})
    layout = device.create_bind_group_layout(entries=slots)
    code = module if isinstance(module, bytes) else module.to_bytes()
    pipeline = device.create_compute_pipeline(
        layout=device.create_pipeline_layout(bind_group_layouts=[layout]),
        compute={"module": device.create_shader_module(code=code), "entry_point": entry},
    )
    entries = [{"binding": at, "resource": {"buffer": each}} for at, each in buffers.items()]

    encoder = device.create_command_encoder()
    dispatch = encoder.begin_compute_pass()
    dispatch.set_pipeline(pipeline)
    dispatch.set_bind_group(0, device.create_bind_group(layout=layout, entries=entries))
    dispatch.dispatch_workgroups(*groups)
    dispatch.end()
    device.queue.submit([encoder.finish()])
    return {
        binding: np.frombuffer(device.queue.read_buffer(buffers[binding]), array.dtype)
        .reshape(array.shape)
        .copy()
        for binding, array in storage.items()
    }
