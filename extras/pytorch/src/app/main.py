"""Checks the operator and its gradient against PyTorch's own, on each device that is here."""

import torch
from swish import swish

for device in ["cpu", *(["cuda"] if torch.cuda.is_available() else [])]:
    x = torch.linspace(-4, 4, 300, dtype=torch.float64, device=device, requires_grad=True)
    torch.testing.assert_close(swish(x), torch.nn.functional.silu(x))
    torch.autograd.gradcheck(swish, (x, 1.5))
    print(f"The value and the gradient are right on {device}.")
    try:
        swish(x.long())
    except TypeError as error:
        print(f"TypeError: {error}")
