"""Makes libraries for the runtime's tests, with no Pants: the caller and the guard as a build does."""

import functools
import json
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType, SimpleNamespace
from unittest import mock

import planning
from harness import output, toolchain
from pants_gpu.manifest.build import build_manifest
from pants_gpu.plan.calling import CALLER_FILE, caller_step, guard_step
from pants_gpu.plan.shell import STEP_ENV, script
from pants_gpu.signatures import layouts
from pants_gpu.signatures.host import host_facts, linked_facts
from pants_gpu_runtime import bind
from pants_gpu_runtime._callee import Callee
from stand_in import machine

WAYS = ["compiled", "plain"]


@functools.cache
def made_by(make_step):
    step = make_step(planning.toolkit("cuda"))
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, ".gpu").mkdir()
        Path(scratch, ".gpu/cuda").symlink_to(toolchain())
        for name, text in step["files"].items():
            Path(scratch, name).write_text(text)
        line = script(step["commands"], step["outputs"])
        subprocess.run(line, shell=True, check=True, cwd=scratch, env=STEP_ENV)
        return Path(scratch, step["outputs"][0]).read_bytes()


def _module(way, manifest, files):
    """A plain one has a caller that no process can load."""
    caller = made_by(caller_step) if way == "compiled" else b"for another processor"
    files = {**files, "manifest.json": json.dumps(manifest), CALLER_FILE: caller}
    module = ModuleType("lib")
    module.__file__ = "lib.py"
    module.__loader__ = SimpleNamespace(get_data=files.__getitem__)
    module.library, module.__getattr__, _ = bind(vars(module), "")
    return module


def entry(name="k", run=None, archs=("sm_90",), /, **parameters):
    """The manifest's entry for a kernel whose parameters have these layouts."""
    listed, end = [], 0
    for called, layout in parameters.items():
        offset = layouts.round_up(end, layout.get("align", 8))
        listed.append({"name": called, "type": "T", "layout": layout, "offset": offset})
        listed[-1]["size"], end = layout["size"], offset + layout["size"]
    symbol = f"k{len(machine.kernels)}"
    machine.kernels[symbol] = [each["size"] for each in listed], run
    names = {"name": name, "symbol": symbol, "demangled": name, "source": "k.cu"}
    return {**names, "parameters": listed, "archs": {arch: {} for arch in archs}}


def kernels(way, *entries, platform="cuda", **more):
    """A module of these. Each image holds the name of its architecture."""
    archs = list(entries[0]["archs"])
    manifest = {
        **{"format": 1, "platform": platform, "toolkit": "13.0", "caller": CALLER_FILE},
        "images": [{"source": "k.cu", "arch": arch, "file": arch} for arch in archs],
        **{"kernels": entries, "variables": [], **more},
    }
    return _module(way, manifest, {arch: arch.encode() for arch in archs})


def kernel(way, run=None, **parameters):
    """A kernel called `k`."""
    return kernels(way, entry("k", run, **parameters)).k


@functools.cache
def _shared(code, has_guard):
    plan = planning.plan("cuda", planning.library("a.cc", output="shared"), archs=["sm_90"])
    with tempfile.TemporaryDirectory() as scratch:
        home, compiler = Path(scratch), toolchain() / "bin/g++"
        (home / "a.cc").write_text(code)
        (home / "guard.o").write_bytes(made_by(guard_step))
        output(compiler, "-g", "-O1", "-fPIC", "-c", "a.cc", cwd=home)
        private = ["-static-libstdc++", "-static-libgcc", "-Wl,--exclude-libs=ALL"]
        output(compiler, "-shared", "a.o", *["guard.o"] * has_guard, *private, cwd=home)
        made, linked = (home / "a.o").read_bytes(), (home / "a.out").read_bytes()
    facts = [host_facts("a.cc", {"object": made}), linked_facts("", {"file": linked})]
    return build_manifest("lib", plan, plan["images"], facts, {}), {plan["host"]["file"]: linked}


def shared(way, code):
    """A shared library's module. The way "older" has no guard, as in a bundle of release 0.1."""
    return _module(way, *_shared(code, way != "older"))


@contextmanager
def plain_calls():
    """A list that grows with each call that takes the plain path."""
    calls, original = [], Callee._record_or_run

    def counted(self, arguments):
        calls.append(self.label)
        return original(self, arguments)

    with mock.patch.object(Callee, "_record_or_run", counted):
        yield calls


def warm(function, *args, **kwargs):
    """Makes the calls that come before the compiled caller's."""
    for _ in range(2):
        function(*args, **kwargs)
    machine.log.clear()
    return function


def outcome(function, *args, **kwargs):
    """All that can be seen of a call."""
    machine.log.clear()
    try:
        return function(*args, **kwargs), list(machine.log)
    except Exception as error:
        return type(error), str(error), list(machine.log)
