"""Runs three compute shaders through wgpu, on any Vulkan driver."""

import sys
from importlib import import_module
from typing import Any

from shaders import compute

from examples.checking import compare


def run(device: Any, shader: Any, threads: tuple[int, ...], result: str, **arrays: Any) -> Any:
    """Binds each array by its name in the shader, and gives back the one named `result`."""
    buffers = {
        name: device.create_buffer_with_data(data=array, usage="STORAGE | COPY_SRC")
        for name, array in arrays.items()
    }
    module = device.create_shader_module(code=shader.code)
    (entry_point,) = shader.entry_points
    pipeline = device.create_compute_pipeline(
        layout="auto", compute={"module": module, "entry_point": entry_point}
    )
    entries = [
        {"binding": shader.bindings[name].binding, "resource": {"buffer": buffer}}
        for name, buffer in buffers.items()
    ]
    encoder = device.create_command_encoder()
    work = encoder.begin_compute_pass()
    work.set_pipeline(pipeline)
    layout = pipeline.get_bind_group_layout(0)
    work.set_bind_group(0, device.create_bind_group(layout=layout, entries=entries))
    work.dispatch_workgroups(*(-(-n // size) for n, size in zip(threads, shader.workgroup_size)))
    work.end()
    device.queue.submit([encoder.finish()])
    return import_module("numpy").frombuffer(device.queue.read_buffer(buffers[result]), "float32")


def main() -> None:
    try:
        device = import_module("wgpu").gpu.request_adapter_sync().request_device_sync()
    except (ImportError, RuntimeError) as error:
        print(f"No Vulkan device to run on. {' '.join(str(error).split())}\n{compute.library}")
        sys.exit(0)
    import numpy  # pants: no-infer-dep

    random = numpy.random.default_rng(0)
    x = random.random(100_003, dtype="float32")
    smooth = run(device, compute.smoothen, (x.size,), "x", x=x)
    compare("smoothen", smooth, x * x * (3 - 2 * x), 1e-6)

    sums = numpy.zeros(-(-x.size // 256), "float32")
    sums = run(device, compute.sum, (x.size,), "sums", x=x, sums=sums)
    compare("sum", sums.sum(dtype="float64"), x.sum(dtype="float64"), 1e-6)

    m, n, k = 37, 53, 71
    a, b = random.random((m, k), dtype="float32"), random.random((k, n), dtype="float32")
    c, shape = numpy.zeros((m, n), "float32"), numpy.array([m, n, k], "uint32")
    product = run(device, compute.matmul, (m, n), "c", a=a, b=b, c=c, shape=shape)
    compare("matmul", product.reshape(m, n), a @ b, 1e-5)


if __name__ == "__main__":
    main()
