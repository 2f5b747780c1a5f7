"""Quantizes a tensor with NNCF, and takes the gradients."""

import inspect
import os

os.environ["NNCF_CI"] = "1"  # no telemetry
os.environ["NNCF_EXTENSION_LOAD_TIMEOUT"] = "0"  # a JIT build can take over its minute

import torch
from nncf.torch.quantization.extensions import QuantizedFunctionsCPU, QuantizedFunctionsCUDA
from nncf.torch.quantization.quantize_functions import asymmetric_quantize, symmetric_quantize


def checked(label, quantize, low, step, device):
    """For 16 levels from `low`. Each value lies well away from halfway between two of them."""
    torch.manual_seed(0)
    steps = torch.randint(-4, 20, (8, 64)) + 0.8 * torch.rand(8, 64) - 0.4
    x = (low + steps.to(device) * step).requires_grad_()
    output = quantize(x)
    output.sum().backward()
    torch.testing.assert_close(output, low + steps.round().clamp(0, 15).to(device) * step)
    assert torch.equal(x.grad, ((x >= low) & (x <= low + 15 * step)).float())
    return {label: output.detach(), f"{label} gradient": x.grad}


def results(device):
    functions = QuantizedFunctionsCPU if device == "cpu" else QuantizedFunctionsCUDA
    for name in ("Quantize_forward", "Quantize_backward"):
        assert inspect.isbuiltin(functions.get(name)), "NNCF fell back to its Python"
    one = torch.ones(1, device=device)
    rows = 2.0 ** torch.arange(-4, 4, device=device).reshape(8, 1)

    def symmetric(step):
        return lambda x: symmetric_quantize(x, 16, -8, 7, 7 * step, 0.0)

    def asymmetric(x):
        return asymmetric_quantize(x, 16, 0, 15, -1.5 * one, 7.5 * one, 0.0)

    return {
        **checked("symmetric", symmetric(one / 4), -2 * one, one / 4, device),
        **checked("by channel", symmetric(rows), -8 * rows, rows, device),
        **checked("asymmetric", asymmetric, -1.5 * one, one / 2, device),
    }


if __name__ == "__main__":
    results("cpu")
    if torch.cuda.is_available():
        results("cuda")
