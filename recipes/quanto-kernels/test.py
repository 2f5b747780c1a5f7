"""Runs a small model with optimum-quanto's int4 and int2 weights."""

from unittest import mock

import torch
from optimum.quanto import freeze, qint2, qint4, quantize
from optimum.quanto.library.extensions import get_extension

GROUP = 128


def rounded(weight, bits):
    """Each group's range is cut into 2**bits levels."""
    groups = weight.reshape(-1, GROUP)
    low, high = groups.amin(1, keepdim=True), groups.amax(1, keepdim=True)
    step = (high - low) / (2**bits - 1)
    return (((groups - low) / step).round() * step + low).reshape(weight.shape)


def run_model(weights, device):
    torch.manual_seed(0)
    first, second = torch.nn.Linear(256, 256), torch.nn.Linear(256, 16)
    model = torch.nn.Sequential(first, torch.nn.ReLU(), second).to(device)
    x = torch.randn(4, 256).to(device)
    hidden = (x @ rounded(first.weight, weights.bits).T + first.bias).relu()
    expected = hidden @ rounded(second.weight, weights.bits).T + second.bias
    quantize(model, weights=weights)
    freeze(model)
    output = model(x)
    torch.testing.assert_close(output, expected, rtol=1e-4, atol=1e-4)
    return output


@torch.no_grad()
def results(device):
    compiled = get_extension("quanto_cpp" if device == "cpu" else "quanto_cuda").lib
    found = {}
    for weights in (qint4, qint2):
        with mock.patch.object(compiled, "unpack", wraps=compiled.unpack) as unpack:
            found[weights.name] = run_model(weights, device)
        assert unpack.called, "the model ran without the extension"
    packed = torch.arange(256, dtype=torch.uint8, device=device).reshape(16, 16)
    found["unpack"] = torch.ops.quanto.unpack(packed, 4)
    assert torch.equal(found["unpack"], torch.cat([packed & 15, packed >> 4]))
    return found


if __name__ == "__main__":
    results("cpu")
    if torch.cuda.is_available():
        results("cuda")
