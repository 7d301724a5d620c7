"""The swish activation as a PyTorch operator, with its backward pass."""

from typing import Any

import torch

from swish import _ops  # noqa: F401  # The import registers the operators.


def _remember(ctx: Any, inputs: tuple[torch.Tensor, float], output: torch.Tensor) -> None:
    ctx.save_for_backward(inputs[0])
    ctx.beta = inputs[1]


def _backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
    return gradient * torch.ops.swish.slope(ctx.saved_tensors[0], ctx.beta), None


torch.library.register_autograd("swish::value", _backward, setup_context=_remember)


def swish(x: torch.Tensor, beta: float = 1.0) -> torch.Tensor:
    return torch.ops.swish.value(x, beta)
