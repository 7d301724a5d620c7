"""Loads a library's images, once for each device."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from . import _torch
from ._driver import Driver, driver
from ._gpu import Gpu, gpu
from ._images import LINKED, choose_amd, choose_cuda, unit_of
from ._values import numpy_form

if TYPE_CHECKING:
    from ._manifest import Kernel, Manifest, Symbol, Variable

    _Unit = tuple[str, str, int]

_MAX_THREADS, _STATIC_SHARED, _MAX_DYNAMIC_SHARED, _NON_PORTABLE_CLUSTER = 0, 1, 8, 14
_PORTABLE_CLUSTER_SIZE, _ANY_CLUSTER_SIZE = 8, 2**62

# No image is ever unloaded. A graph may still use it, and unloading ruins a capture in progress.
_LOADED: list[Any] = []


class Function:
    """One kernel on one device."""

    def __init__(self, label: str, backend: Gpu, device: int, function: Any) -> None:
        self.cupy_function = function
        self.ptr: int = function.ptr
        self.device = device
        self._label, self._gpu = label, backend
        self.max_threads: int = self._attribute(_MAX_THREADS)
        self.cluster_limit = _PORTABLE_CLUSTER_SIZE
        # AMD has no opt-in, and CuPy cannot set attributes there: all that it has is allowed.
        self.shared_limit: int = (
            self._most_shared() if backend.is_amd else self._attribute(_MAX_DYNAMIC_SHARED)
        )

    def _most_shared(self) -> int:
        if self._gpu.is_amd:
            most = self._gpu.runtime.getDeviceProperties(self.device)["sharedMemPerBlock"]
        else:
            most = self._gpu.cupy.cuda.Device(self.device).attributes[
                "MaxSharedMemoryPerBlockOptin"
            ]
        return int(most) - self._attribute(_STATIC_SHARED)

    def _attribute(self, which: int) -> int:
        return int(self._gpu.driver.funcGetAttribute(which, self.ptr))

    def allow_shared(self, size: int) -> None:
        """The limit only ever rises, and to one value, so that threads cannot undo each other."""
        if size <= self.shared_limit:
            return
        most = self._most_shared()
        if size > most:
            raise ValueError(
                f"{self._label}: shared_mem is {size}, and this device allows it {most} bytes."
            )
        self._gpu.driver.funcSetAttribute(self.ptr, _MAX_DYNAMIC_SHARED, most)
        self.shared_limit = most

    def allow_cluster(self, blocks: int) -> None:
        if blocks > self.cluster_limit:
            self._gpu.driver.funcSetAttribute(self.ptr, _NON_PORTABLE_CLUSTER, 1)
            self.cluster_limit = _ANY_CLUSTER_SIZE


class Loader:
    def __init__(self, name: str, manifest: Manifest, read: Callable[[str], bytes]) -> None:
        self.name = name
        self._toolkit = manifest["toolkit"]
        self.for_amd = manifest["platform"] == "amd"
        self._read = read
        self._host = manifest.get("host")
        self._caller = manifest.get("caller")
        self.statuses = manifest.get("statuses", [])
        self._shared: Any = None
        self._files: dict[_Unit, dict[str, str]] = {}
        for image in manifest["images"]:
            self._files.setdefault(unit_of(image), {})[image["arch"]] = image["file"]
        self._modules: dict[tuple[int, _Unit], tuple[str, Any]] = {}
        self._lock = threading.Lock()

    def gpu(self) -> Gpu:
        cuda_build = f"cupy-cuda{self._toolkit.split('.')[0]}x"
        return gpu("its build for ROCm" if self.for_amd else cuda_build)

    def driver(self) -> Driver:
        return driver(self.for_amd)

    def activate(self) -> int:
        """Gives the current device, for host code, which needs CuPy only if it lacks PyTorch."""
        by_torch = not sys.modules.get("cupy") and _torch.has_gpu()
        device = _torch.activate() if by_torch else self.gpu().activate()
        if self.for_amd and self._host:
            from ._shared import refuse_another_hip

            # The library may have been loaded before CuPy or PyTorch brought its own.
            refuse_another_hip(self.name, self._host["needs"])
        return device

    def caller(self) -> bytes:
        """The compiled caller, which an older bundle lacks."""
        return self._read(self._caller) if self._caller else b""

    def _choose(self, unit: _Unit, device: int) -> str:
        found = self.gpu().describe(device)
        if self.gpu().is_amd != self.for_amd:
            vendor = "AMD" if self.for_amd else "NVIDIA"
            raise RuntimeError(f"{self.name} is for {vendor} GPUs, and this one is a {found.arch}.")
        # HIP aborts the process on a mismatch, so this must come before any loading.
        if self.for_amd:
            return choose_amd(self.name, list(self._files[unit]), found)
        return choose_cuda(self.name, list(self._files[unit]), self._toolkit, found)

    def shared(self) -> Any:
        from ._shared import load_shared

        with self._lock:
            if self._shared is None and self._host:
                self._shared = load_shared(self.name, self._host, self._read)
        return self._shared

    def check(self) -> None:
        if self._host:
            self.activate()
            self.shared()
            return
        device = self.gpu().activate()
        for unit in self._files:
            self._choose(unit, device)

    def _module(self, entry: Symbol, device: int) -> Any:
        unit = unit_of(entry) if unit_of(entry) in self._files else LINKED
        source = unit[0]
        with self._lock:
            if (device, unit) not in self._modules:
                arch = self._choose(unit, device)
                module = self.gpu().cupy.cuda.Module()
                try:
                    module.load(self._read(self._files[unit][arch]))
                except self.gpu().errors as error:
                    raise RuntimeError(
                        f"{self.name}: the driver refused the {arch} image of {source}: {error}"
                    ) from None
                _LOADED.append(module)
                self._modules[device, unit] = arch, module
        arch, module = self._modules[device, unit]
        if arch not in entry["archs"]:
            raise RuntimeError(
                f"{self.name}.{entry['name']} exists only for {', '.join(entry['archs'])}, and "
                f"this GPU runs the {arch} image of {source}."
            )
        return module

    def function(self, entry: Kernel, device: int) -> Function:
        function = self._module(entry, device).get_function(entry["symbol"])
        return Function(f"{self.name}.{entry['name']}", self.gpu(), device, function)

    def variable(self, entry: Variable) -> Any:
        cupy, device = self.gpu().cupy, self.gpu().activate()
        module = self._module(entry, device)
        address = module.get_global_var(entry["symbol"])
        memory = cupy.cuda.UnownedMemory(address, entry["layout"]["size"], module, device)
        shape, dtype = numpy_form(entry["layout"])
        return cupy.ndarray(shape, dtype, cupy.cuda.MemoryPointer(memory, 0))
