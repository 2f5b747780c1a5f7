"""Compares causal-conv1d's kernels with torch's own convolution. The library has no fallback."""

import causal_conv1d
import torch
from torch.nn import functional


def results(device):
    generator = torch.Generator().manual_seed(0)
    shapes = (2, 16, 32), (16, 4), (16,)
    inputs = [torch.randn(shape, generator=generator) for shape in shapes]
    x, weight, bias = inputs = [one.to(device).requires_grad_() for one in inputs]

    # In double precision, which no GPU rounds to TF32.
    plain = functional.conv1d(
        x.double(), weight.double()[:, None], bias.double(), padding=3, groups=16
    )
    plain = functional.silu(plain[..., :32]).float()
    output = causal_conv1d.causal_conv1d_fn(x, weight, bias, activation="silu")
    labels = "output", "x's gradient", "weight's gradient", "bias's gradient"
    found = dict(zip(labels, [output, *torch.autograd.grad(output.sum(), inputs)]))
    expected = dict(zip(labels, [plain, *torch.autograd.grad(plain.sum(), inputs)]))

    with torch.no_grad():
        last, state = x[..., -1].contiguous(), x[..., -4:-1].contiguous()
        found["step"] = causal_conv1d.causal_conv1d_update(last, state, weight, bias, "silu")
    expected["step"] = plain[..., -1]
    torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-3)
    return {label: tensor.detach() for label, tensor in found.items()}


if __name__ == "__main__" and torch.cuda.is_available():
    results("cuda")
