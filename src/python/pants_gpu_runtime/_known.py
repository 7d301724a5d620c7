"""Tells the compiled caller of each array library, once the program has imported that."""

from __future__ import annotations

import ctypes
import sys
from typing import Any

from . import _dlpack, _torch
from ._arrays import stream_handle
from ._tables import ATTRIBUTES, Known

# DLPack's numbers, by PyTorch's name and by whether it is for ROCm.
_DEVICE_TYPES = {
    ("cuda", False): _dlpack.CUDA,
    ("cuda", True): _dlpack.ROCM,
    ("cpu", False): _dlpack.CPU,
}
# In DLPack's table of C functions, the place of the one that fills a DLTensor.
_READ_TENSOR = 5

KNOWN = Known(
    **{"none": None, "yes": True, "no": False, "modules": sys.modules, "cupy_name": "cupy"},
    **{f"{kind.__name__}_type": kind for kind in (int, bool, float, tuple, list, dict, bytes, str)},
    **{field: sys.intern(name) for field, name in ATTRIBUTES.items()},
    void_p_type=ctypes.c_void_p,
    stream_handle=stream_handle,
)


def _numpy(numpy: Any) -> dict[str, Any]:
    integers = {numpy.dtype(code).type for code in "bhilqBHILQ"}
    reals = {*integers, *(numpy.dtype(code).type for code in "efd")}
    return {"numpy_integers": integers, "numpy_reals": reals, "numpy_array": numpy.ndarray}


def _cupy(cupy: Any) -> dict[str, Any]:
    return {
        "cupy_current_stream": cupy.cuda.get_current_stream,
        "cupy_stream": cupy.cuda.Stream,
        "cupy_pointer": cupy.cuda.MemoryPointer,
        "cupy_array": cupy.ndarray,
    }


def _locate_tensor(device: int, tensor: Any) -> int:
    """For a doubtful address, and for a PyTorch that lacks DLPack's table."""
    view = _torch.tensor_view(tensor)
    if not view.contiguous or view.device != device:
        raise ValueError
    return view.address


def _pytorch(torch: Any) -> dict[str, Any]:
    found: dict[str, Any] = {"mark_written": _torch.mark_written, "locate_tensor": _locate_tensor}
    capsule = getattr(torch.Tensor, "__dlpack_c_exchange_api__", None)
    if type(capsule).__name__ == "PyCapsule":
        table = _dlpack.capsule_pointer(capsule, b"dlpack_exchange_api")
        if ctypes.c_uint32.from_address(table).value == 1:
            found["read_tensor"] = ctypes.c_void_p.from_address(table + 8 * _READ_TENSOR).value
            found["mark_written"] = torch._C._increment_version
    return {
        **found,
        "tensor_device_type": _DEVICE_TYPES[_torch.DEVICE_TYPE, bool(torch.version.hip)],
        "torch_current_stream": torch._C._cuda_getCurrentRawStream,
        "torch_stream": torch.cuda.Stream,
        "dispatch_modes": torch._C._len_torch_dispatch_stack,
        "is_grad_enabled": torch.is_grad_enabled,
        "is_neg": torch.Tensor.is_neg,
        "is_conj": torch.Tensor.is_conj,
        "tensor": torch.Tensor,
        "parameter": torch.nn.Parameter,
    }


# Each gives its arrays' types last, since another thread may meet such an array at once.
_LIBRARIES = {"numpy": _numpy, "cupy": _cupy, "torch": _pytorch}
_learned: set[str] = set()


def learn_libraries() -> None:
    for name, describe in _LIBRARIES.items():
        if name not in _learned and sys.modules.get(name):
            try:
                found = describe(sys.modules[name])
            except AttributeError:
                # It is still being imported, or is a build with no GPU.
                continue
            _learned.add(name)
            for field, value in found.items():
                setattr(KNOWN, field, value)
