"""Tensors: where their memory is, and what autograd must be told. This never imports PyTorch."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any

from ._values import UnsafeWrite, kind_of
from ._views import View, dtype_name

# As PyTorch names it, for ROCm too.
DEVICE_TYPE = "cuda"


def is_tensor(value: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def has_gpu() -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and bool(torch.cuda.is_available())


def activate() -> int:
    """Makes sure that this thread has the current device's context, and gives that device."""
    cuda = sys.modules["torch"].cuda
    device: int = cuda.current_device()
    cuda.set_device(device)
    return device


def torch_stream(device: int) -> int:
    # The public way takes longer than a launch.
    return int(sys.modules["torch"]._C._cuda_getCurrentRawStream(device))


def check_on_gpu(tensor: Any) -> None:
    if tensor.device.type != DEVICE_TYPE:
        raise TypeError(f"needs an array on the GPU, and got a tensor on {tensor.device}")


def tensor_view(tensor: Any) -> View:
    # PyTorch's own protocols refuse bfloat16, fp8 and tensors that require gradients.
    torch = sys.modules["torch"]
    check_on_gpu(tensor)
    if tensor.layout != torch.strided:
        raise TypeError(f"needs a dense tensor, and got a {tensor.layout}")
    if tensor.is_conj() or tensor.is_neg():
        raise ValueError("got a lazily conjugated or negated tensor. Resolve it first")
    address, size = tensor.data_ptr(), tensor.element_size()
    # A wrapper's elements are counted from a null pointer.
    if tensor.numel() and address in (0, tensor.storage_offset() * size):
        raise TypeError(
            f"needs a tensor with memory of its own, and got a {kind_of(tensor)} that has none. "
            "Pass the tensor that it wraps, such as a DTensor's `.to_local()`"
        )
    dtype, device = dtype_name(tensor.dtype), tensor.device.index or 0
    return View(address, dtype, size, tensor.is_contiguous(), device)


def may_write(tensor: Any, is_grad_enabled: bool) -> bool:
    """As `add_` judges it."""
    if not (is_grad_enabled and tensor.requires_grad):
        return True
    return not (tensor if tensor._base is None else tensor._base).is_leaf


def check_write(tensor: Any) -> None:
    if not may_write(tensor, sys.modules["torch"].is_grad_enabled()):
        raise UnsafeWrite(
            "is not const, and got a leaf tensor that requires gradients, or a view of one. "
            "Declare the pointer const, or call this under torch.no_grad()"
        )


def mark_written(tensors: Iterable[Any]) -> None:
    """Autograd then raises if it goes on to use what it had saved of them."""
    for tensor in tensors:
        sys.modules["torch"].autograd.graph.increment_version(tensor)


def _is_symbolic(torch: Any, value: Any) -> bool:
    if isinstance(value, (tuple, list, dict)):
        items = value.values() if isinstance(value, dict) else value
        return any(_is_symbolic(torch, item) for item in items)
    if not isinstance(value, torch.Tensor):
        return False
    is_fake = isinstance(value, torch._subclasses.FakeTensor)
    return is_fake or bool(torch._C._len_torch_dispatch_stack())


def is_symbolic(values: Any) -> bool:
    """Whether they hold a FakeTensor, or a tensor whose every use a dispatch mode is to see."""
    torch = sys.modules.get("torch")
    return torch is not None and _is_symbolic(torch, values)
