"""Stand-ins for a GPU's driver and for CuPy, with only what the real ones have.

The driver's functions can be called from C. They keep a record, and a kernel may be a Python function
that works on host memory.
"""

import ctypes
import itertools
import sys
import threading
from ctypes import POINTER, c_char_p, c_int, c_uint, c_void_p
from types import ModuleType, SimpleNamespace

import numpy

from pants_gpu_runtime import _driver, _gpu

BAD_STREAM, INVALID_HANDLE = 0xBAD, 400
MAX_THREADS, DEFAULT_SHARED, MOST_SHARED = 512, 49152, 200_000
_LAUNCH = (c_void_p, *[c_uint] * 7, c_void_p, POINTER(c_void_p))


class _Config(ctypes.Structure):
    _fields_ = (
        ("sizes", c_uint * 7),
        ("stream", c_void_p),
        ("attributes", POINTER(c_uint * 18)),
        ("count", c_uint),
    )


class _Thread(threading.local):
    device, has_context, stream = 0, False, 0


class Machine:
    """Two GPUs. `log` has each launch, and each stream that was made to wait for another."""

    def __init__(self):
        self.thread, self.log, self.capturing, self.torch_stream = _Thread(), [], set(), 0
        # By symbol: the size of each parameter, and what to run with their bytes.
        self.kernels, self.images = {}, []
        self.loaded, self.events, self._numbers = [None], {}, itertools.count(1)

    def current(self, context):
        context[0] = 0x1000 + self.thread.device if self.thread.has_context else None
        return 0

    def current_device(self, out):
        c_int.from_address(out).value = self.thread.device
        return 0

    def launch(self, function, sizes, stream, table, cooperative=False, cluster=None):
        if stream == BAD_STREAM:
            return INVALID_HANDLE
        symbol, device = self.loaded[function]
        parameters, run = self.kernels[symbol]
        arguments = [ctypes.string_at(table[i], size) for i, size in enumerate(parameters)]
        self.log.append(
            {"arguments": arguments, "grid": sizes[:3], "block": sizes[3:6], "shared_mem": sizes[6]}
            | {"stream": stream or 0, "device": device}
            | {"cooperative": cooperative, "cluster": cluster}
        )
        if run:
            run(*arguments)
        return 0

    def launch_with(self, config, function, table, extra):
        given = {each[0]: tuple(each[2:5]) for each in config[0].attributes[: config[0].count]}
        sizes, stream = tuple(config[0].sizes), config[0].stream
        return self.launch(function, sizes, stream, table, given.get(2, [0])[0] == 1, given[4])

    def is_capturing(self, stream, state):
        state[0] = stream in self.capturing
        return 0

    def create_event(self, event, flags):
        event[0] = next(self._numbers)
        self.events[event[0]] = None
        return 0

    def record_event(self, event, stream):
        self.events[event] = stream or 0
        return INVALID_HANDLE if stream == BAD_STREAM else 0

    def wait_for_event(self, stream, event, flags):
        self.log.append(f"{stream or 0} waits for {self.events[event]}")
        return INVALID_HANDLE if stream == BAD_STREAM else 0

    def destroy_event(self, event):
        del self.events[event]
        return 0


machine = Machine()


def _function(body, *parameters):
    return ctypes.CFUNCTYPE(c_int, *parameters)(body)


def _says(text):
    def say(status, out):
        out[0] = text
        return 0

    return _function(say, c_int, POINTER(c_char_p))


libcuda = SimpleNamespace(
    cuCtxGetCurrent=_function(machine.current, POINTER(c_void_p)),
    cuStreamIsCapturing=_function(machine.is_capturing, c_void_p, POINTER(c_int)),
    cuEventCreate=_function(machine.create_event, POINTER(c_void_p), c_uint),
    cuEventRecord=_function(machine.record_event, c_void_p, c_void_p),
    cuEventQuery=_function(lambda event: 0, c_void_p),
    cuStreamWaitEvent=_function(machine.wait_for_event, c_void_p, c_void_p, c_uint),
    cuEventDestroy_v2=_function(machine.destroy_event, c_void_p),
    cuLaunchKernel=_function(lambda f, *a: machine.launch(f, a[:7], *a[7:9]), *_LAUNCH, c_void_p),
    cuLaunchCooperativeKernel=_function(
        lambda f, *a: machine.launch(f, a[:7], *a[7:], True), *_LAUNCH
    ),
    cuLaunchKernelEx=_function(
        lambda config, f, table, extra: machine.launch_with(
            ctypes.cast(config, POINTER(_Config)), f, ctypes.cast(table, POINTER(c_void_p)), extra
        ),
        *[c_void_p] * 4,
    ),
    cuGetErrorName=_says(b"CUDA_ERROR_INVALID_HANDLE"),
    cuGetErrorString=_says(b"invalid resource handle"),
)


class MemoryPointer:
    __slots__ = ("device_id", "ptr")

    def __init__(self, ptr, device_id):
        self.ptr, self.device_id = ptr, device_id


class ndarray:
    """Over a NumPy array's memory."""

    def __init__(self, host, device=0):
        self.base, self.dtype, self.flags = host, host.dtype, host.flags
        self._c_contiguous = host.flags.c_contiguous
        self.data = MemoryPointer(host.ctypes.data if host.size else 0, device)


class Stream:
    def __init__(self, ptr):
        self.ptr = ptr


class ExternalStream:
    def __init__(self, ptr):
        self.ptr = ptr


class TextureObject:
    __module__ = "cupy.cuda.texture"

    def __init__(self, ptr):
        self.ptr = ptr


class CUDADriverError(RuntimeError):
    pass


class _Module:
    def load(self, image):
        machine.images.append(image)

    def get_function(self, symbol):
        machine.loaded.append((symbol, machine.thread.device))
        return SimpleNamespace(ptr=len(machine.loaded) - 1)


def set_device(device):
    machine.thread.device, machine.thread.has_context = device, True


def _raising(function):
    def call(kernel, *arguments):
        table = ctypes.cast(arguments[8], POINTER(c_void_p))
        if function(kernel, *arguments[:8], table, *arguments[9:]):
            raise CUDADriverError("CUDA_ERROR_INVALID_HANDLE: invalid resource handle")

    return call


cupy = ModuleType("cupy")
cupy.ndarray, cupy.dtype = ndarray, numpy.dtype
cupy.cuda = SimpleNamespace(
    **{"MemoryPointer": MemoryPointer, "Stream": Stream, "ExternalStream": ExternalStream},
    Module=_Module,
    Device=lambda device: SimpleNamespace(
        compute_capability="90", attributes={"MaxSharedMemoryPerBlockOptin": MOST_SHARED}
    ),
    get_current_stream=lambda device: Stream(machine.thread.stream),
    driver=SimpleNamespace(
        CUDADriverError=CUDADriverError,
        funcGetAttribute=lambda which, _: {0: MAX_THREADS, 1: 0, 8: DEFAULT_SHARED}[which],
        funcSetAttribute=lambda function, which, value: None,
        launchKernel=_raising(libcuda.cuLaunchKernel),
        launchCooperativeKernel=_raising(libcuda.cuLaunchCooperativeKernel),
    ),
    runtime=SimpleNamespace(
        CUDARuntimeError=type("CUDARuntimeError", (RuntimeError,), {}),
        is_hip=False,
        getDevice=lambda: machine.thread.device,
        setDevice=set_device,
        driverGetVersion=lambda: 13000,
    ),
)


def _raises(error):
    def call(*arguments):
        raise error

    return call


libamdhip64 = SimpleNamespace(
    hipGetDevice=_function(machine.current_device, c_void_p),
    hipStreamIsCapturing=libcuda.cuStreamIsCapturing,
    hipEventCreateWithFlags=libcuda.cuEventCreate,
    hipEventRecord=libcuda.cuEventRecord,
    hipEventQuery=libcuda.cuEventQuery,
    hipStreamWaitEvent=libcuda.cuStreamWaitEvent,
    hipEventDestroy=libcuda.cuEventDestroy_v2,
    hipModuleLaunchKernel=libcuda.cuLaunchKernel,
    hipDrvGetErrorName=_says(b"hipErrorInvalidHandle"),
    hipDrvGetErrorString=libcuda.cuGetErrorString,
)


def rocm_cupy(arch):
    """CuPy 13.6 for ROCm, by its source. 14.2 differs only in that `streamIsCapturing` works."""
    unknown = _raises(CUDADriverError("hipErrorUnknown: unknown error"))
    made = ModuleType("cupy")
    made.ndarray, made.dtype = ndarray, numpy.dtype
    shared = ("MemoryPointer", "Stream", "ExternalStream", "Module", "get_current_stream")
    made.cuda = SimpleNamespace(
        **{name: getattr(cupy.cuda, name) for name in shared},
        driver=SimpleNamespace(
            CUDADriverError=CUDADriverError,
            funcGetAttribute=lambda which, _: {0: 1024, 1: 16}[which],
            launchKernel=cupy.cuda.driver.launchKernel,
            **dict.fromkeys(
                ("ctxGetCurrent", "funcSetAttribute", "launchCooperativeKernel"), unknown
            ),
        ),
        runtime=SimpleNamespace(
            CUDARuntimeError=cupy.cuda.runtime.CUDARuntimeError,
            is_hip=True,
            getDevice=cupy.cuda.runtime.getDevice,
            setDevice=set_device,
            getDeviceProperties=lambda _: {
                "gcnArchName": arch.encode(),
                "sharedMemPerBlock": 65536,
            },
            streamIsCapturing=_raises(RuntimeError("streamIsCapturing is not supported in ROCm")),
        ),
    )
    return made


def install(monkeypatch, with_cupy=True, amd=None):
    """`amd` is the architecture of an AMD GPU to have in place of NVIDIA's."""
    machine.log, machine.capturing, machine.torch_stream, machine.images = [], set(), 0, []
    machine.thread.device = machine.thread.stream = 0
    build = rocm_cupy(amd) if amd else cupy
    monkeypatch.setitem(sys.modules, "cupy", build if with_cupy else None)
    monkeypatch.setattr(_driver, "open_library", lambda is_amd: libamdhip64 if amd else libcuda)
    _driver.driver.cache_clear()
    _gpu.gpu.cache_clear()
