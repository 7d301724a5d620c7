"""The loader against a stand-in for CuPy's ROCm build, with the calls that its source has."""

import json
from unittest.mock import MagicMock

import pytest

from pants_gpu_runtime import Library, _loading
from pants_gpu_runtime._gpu import Gpu


@pytest.fixture
def cupy(monkeypatch):
    cupy = MagicMock(ndarray=type("ndarray", (), {}))
    cuda = cupy.cuda
    cuda.driver.CUDADriverError = cuda.runtime.CUDARuntimeError = OSError
    cuda.runtime.is_hip = True
    cuda.runtime.getDevice.return_value = cuda.get_current_stream.return_value.ptr = 0
    cuda.driver.funcGetAttribute.side_effect = lambda which, _: {0: 1024, 1: 16}[which]
    # On ROCm these always fail.
    cuda.driver.funcSetAttribute.side_effect = cuda.driver.ctxGetCurrent.side_effect = OSError
    monkeypatch.setattr(_loading, "gpu", lambda _: Gpu(cupy))
    monkeypatch.setattr(_loading, "driver", lambda is_amd: None)
    return cupy


def library(cupy, device, archs, platform="amd"):
    properties = {"gcnArchName": device.encode(), "sharedMemPerBlock": 65536}
    cupy.cuda.runtime.getDeviceProperties.return_value = properties
    kernel = {"name": "k", "symbol": "k", "demangled": "k", "source": "a.hip", "parameters": []}
    manifest = {
        **{"format": 1, "platform": platform, "toolkit": "6.4", "variables": []},
        "images": [{"source": "a.hip", "arch": arch, "file": arch} for arch in archs],
        "kernels": [{**kernel, "archs": {arch: {} for arch in archs}}],
    }
    return Library("ops", lambda name: json.dumps(manifest) if name == "manifest.json" else name)


@pytest.mark.parametrize(
    "device, chosen",
    [("gfx90a:sramecc+:xnack+", "gfx90a:xnack+"), ("gfx90a:sramecc+:xnack-", "gfx90a")],
)
def test_the_closest_image_is_launched(cupy, device, chosen):
    kernel = library(cupy, device, ["gfx90a", "gfx90a:xnack+", "gfx942"]).kernels["k"]
    kernel(grid=2, block=64, shared_mem=60000)
    cupy.cuda.Module.return_value.load.assert_called_once_with(chosen)
    assert cupy.cuda.driver.launchKernel.call_args.args[1:8] == (2, 1, 1, 64, 1, 1, 60000)
    with pytest.raises(ValueError, match="65520 bytes"):
        kernel(grid=1, block=1, shared_mem=65536)
    with pytest.raises(ValueError, match="cooperative"):
        kernel(grid=1, block=1, cooperative=True)


@pytest.mark.parametrize(
    "archs, platform, words",
    [(["gfx90a"], "amd", "Add gfx1100"), (["sm_90"], "cuda", "is for NVIDIA GPUs")],
)
def test_a_mismatch_raises_before_any_driver_call(cupy, archs, platform, words):
    ops = library(cupy, "gfx1100", archs, platform)
    assert words in ops.problem()
    with pytest.raises(RuntimeError, match=words):
        ops.kernels["k"](grid=1, block=1)
    assert cupy.cuda.Module.mock_calls == cupy.cuda.driver.mock_calls == []
