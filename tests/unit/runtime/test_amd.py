"""The runtime against stand-ins for AMD's driver and for CuPy's ROCm build."""

import sys
from types import SimpleNamespace

import numpy
import pytest

import calling
import stand_in
from harness import CHECKOUT, output, toolchain
from pants_gpu.signatures import layouts
from stand_in import machine

FLOATS = layouts.pointer(layouts.scalar("float32"), const=False)


def library(monkeypatch, device, archs, way="plain", platform="amd", **parameters):
    stand_in.install(monkeypatch, amd=device)
    return calling.kernels(way, calling.entry("k", None, archs, **parameters), platform=platform)


@pytest.mark.parametrize("way", calling.WAYS)
@pytest.mark.parametrize(
    "device, chosen",
    [("gfx90a:sramecc+:xnack+", b"gfx90a:xnack+"), ("gfx90a:sramecc+:xnack-", b"gfx90a")],
)
def test_the_closest_image_is_launched(monkeypatch, way, device, chosen):
    kernel = library(monkeypatch, device, ["gfx90a", "gfx90a:xnack+", "gfx942"], way).k
    for _ in range(4):
        kernel(grid=2, block=64, shared_mem=60000)
    assert machine.images == [chosen]
    launches = [(each["grid"], each["block"], each["shared_mem"]) for each in machine.log]
    assert launches == [((2, 1, 1), (64, 1, 1), 60000)] * 4
    with pytest.raises(ValueError, match="65520 bytes"):
        kernel(grid=1, block=1, shared_mem=65536)
    for option in ({"cooperative": True}, {"cluster": 1}):
        with pytest.raises(ValueError, match="no cooperative or cluster launch"):
            kernel(grid=1, block=1, **option)
    with pytest.raises(RuntimeError, match="could not be launched"):
        kernel(grid=1, block=1, stream=stand_in.BAD_STREAM)


def test_streams_are_ordered_though_cupy_13_cannot_say_if_one_is_capturing(monkeypatch):
    kernel = library(monkeypatch, "gfx942", ["gfx942"], x=FLOATS).k
    host = numpy.zeros(4, numpy.float32)
    interface = {**host.__array_interface__, "data": (0, False), "stream": 7}
    foreign = SimpleNamespace(__cuda_array_interface__=interface)
    kernel(foreign, grid=1, block=1, stream=9)
    assert machine.log[::2] == ["9 waits for 7", "7 waits for 9"]
    machine.log, machine.capturing = [], {9}
    kernel(foreign, grid=1, block=1, stream=9)
    assert [each["stream"] for each in machine.log] == [9]


@pytest.mark.parametrize(
    "archs, platform, words",
    [(["gfx90a"], "amd", "Add gfx1100"), (["sm_90"], "cuda", "is for NVIDIA GPUs")],
)
def test_a_mismatch_raises_before_anything_is_loaded(monkeypatch, archs, platform, words):
    ops = library(monkeypatch, "gfx1100", archs, platform=platform)
    assert words in ops.library.problem()
    with pytest.raises(RuntimeError, match=words):
        ops.k(grid=1, block=1)
    assert machine.images == machine.log == []


LOADING = """
import ctypes, sys, pytest, stand_in
from pants_gpu_runtime._loading import Loader

stand_in.install(pytest.MonkeyPatch(), amd="gfx942")
need = {"soname": "libamdhip64.so.6", "requirement": ""}
manifest = {"toolkit": "6.2", "platform": "amd", "images": [], "host": {"file": "ops.so", "needs": [need]}}
loader = Loader("ops", manifest, lambda name: open(name, "rb").read())
try:
    for action in sys.argv[1:]:
        ctypes.CDLL(action) if "." in action else getattr(loader, action)()
except RuntimeError as error:
    print(error)
print(sorted({line.split("/")[-1].strip() for line in open("/proc/self/maps") if "amdhip" in line}))
"""


def test_host_code_shares_the_hip_that_is_loaded_or_refuses_another_release(tmp_path):
    for name in ("libamdhip64.so.6", "libamdhip64.so.7", "ops.so"):
        link = ["-shared", "-nostdlib", "-xc", "/dev/null", f"-Wl,-soname={name}"]
        output(toolchain() / "bin/gcc", *link, "-o", tmp_path / name)

    def run(*actions):
        paths = {"PYTHONPATH": f"{CHECKOUT}/tests:{CHECKOUT}/src/python", "LD_LIBRARY_PATH": "."}
        return output(sys.executable, "-c", LOADING, *actions, cwd=tmp_path, env=paths)

    assert run("libamdhip64.so.6", "shared", "activate") == "['libamdhip64.so.6']\n"
    said = run("libamdhip64.so.7", "shared")
    assert "ops has host code for ROCm 6, and this process has loaded ROCm 7's" in said
    assert said.endswith("['libamdhip64.so.7']\n")
    assert "ROCm 7's" in run("shared", "libamdhip64.so.7", "activate")
