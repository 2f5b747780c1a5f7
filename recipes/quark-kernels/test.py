"""Quark's compiled operators, through its public functions, against plain torch."""

import math

import torch
from quark.torch import kernel

# The largest exponent of each element type, and the numbers that it has.
ELEMENTS = {
    "fp4": (2, [0, 0.5, 1, 1.5, 2, 3, 4, 6]),
    "fp6_e2m3": (2, [n / 8 for n in (*range(16), *range(16, 32, 2), *range(32, 64, 4))]),
}


def plain_mx(values, element):
    exponent, numbers = ELEMENTS[element]
    blocks, grid = values.reshape(-1, 32), torch.tensor(numbers)
    scale = 2 ** (blocks.abs().amax(1, keepdim=True).log2().floor() - exponent)
    nearest = ((blocks / scale).abs()[..., None] - grid).abs().argmin(-1)
    return (grid[nearest] * blocks.sign() * scale).reshape(values.shape)


def microscaled(values, element, device):
    with torch.autograd.profiler.profile() as profile:
        got = kernel.non_scaled_fake_quantize(values.to(device), "mx", element, -1, 32, "floor")
    ran = {event.name for event in profile.function_events}
    assert "quark_hw_emulation::fake_quantize_to_low_precision_fp" in ran
    assert torch.equal(got.cpu(), plain_mx(values, element))
    return got.cpu()


def trained_threshold(values, device):
    """The gradients of int8 with a scale of 1/64. Only compiled code gives them."""
    inputs = values.to(device, copy=True).requires_grad_()
    threshold = torch.ones(1, device=device, requires_grad=True)
    zero, domain = torch.zeros(1, dtype=torch.int32), torch.tensor([128.0])
    kernel.tqt_quantize(inputs, threshold, zero.to(device), domain.to(device), 8).backward(
        torch.ones_like(inputs)
    )
    rounded = (values * 64).round()
    inside = (rounded >= -128) & (rounded <= 127)
    slope = torch.where(inside, rounded - values * 64, rounded.clamp(-128, 127))
    assert torch.equal(inputs.grad.cpu(), inside.float())
    expected = (slope.sum() * math.log(2) / 64).reshape(1)
    torch.testing.assert_close(threshold.grad.cpu(), expected, rtol=1e-4, atol=1e-4)
    return {"tqt inputs": inputs.grad.cpu(), "tqt threshold": threshold.grad.cpu()}


def results(device):
    values = torch.randn(8, 64, generator=torch.Generator().manual_seed(0))
    found = {f"mx {element}": microscaled(values, element, device) for element in ELEMENTS}
    return {**found, **trained_threshold(values, device)}


if __name__ == "__main__":
    results("cpu")
    if torch.cuda.is_available():
        results("cuda")
