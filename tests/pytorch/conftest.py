"""These tests need the real PyTorch, so integration/test_pytorch.py runs them in a process that has it.

With no GPU, tensors on the CPU stand for those on one.
"""

import pytest
import torch

import stand_in
from calling import WAYS
from pants_gpu_runtime import _torch


@pytest.fixture(autouse=True)
def gpu(monkeypatch):
    stand_in.install(monkeypatch)
    monkeypatch.setattr(_torch, "DEVICE_TYPE", "cpu")
    monkeypatch.setattr(
        torch._C, "_cuda_getCurrentRawStream", lambda _: stand_in.machine.torch_stream
    )
    torch.compiler.reset()


@pytest.fixture(params=WAYS)
def way(request):
    return request.param
