"""Makes a differentiable PyTorch function of two kernels, checks its gradient, and compiles it."""

from typing import Any

from softplus import kernels

from examples.checking import compare, exit_unless_usable


def main() -> None:
    exit_unless_usable(kernels.library)
    import torch  # pants: no-infer-dep

    class Softplus(torch.autograd.Function):  # type: ignore[misc]
        @staticmethod
        def forward(context: Any, x: Any) -> Any:
            x = x.contiguous()
            y = torch.empty_like(x)
            kernels.forward(x, y, x.numel(), grid=(x.numel() + 255) // 256, block=256)
            context.save_for_backward(x)
            return y

        @staticmethod
        def backward(context: Any, dy: Any) -> Any:
            (x,) = context.saved_tensors
            dx, blocks = torch.empty_like(x), (x.numel() + 255) // 256
            kernels.backward(x, dy.contiguous(), dx, x.numel(), grid=blocks, block=256)
            return dx

    def sample(size: int) -> Any:
        return torch.randn(size, dtype=torch.float64, device="cuda", requires_grad=True)

    print("gradcheck passes:", torch.autograd.gradcheck(Softplus.apply, sample(20)))

    loss = torch.compile(lambda x: Softplus.apply(x * 2).sum(), fullgraph=True, dynamic=True)
    for x in map(sample, (1000, 5000)):
        loss(x).backward()
        expected = 2 * torch.sigmoid(2 * x.detach())
        compare("The compiled gradient", x.grad.cpu().numpy(), expected.cpu().numpy(), 1e-12)


if __name__ == "__main__":
    main()
