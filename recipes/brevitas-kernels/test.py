"""Rounds with Brevitas's native straight-through estimators, and takes their gradients."""

import os

os.environ["BREVITAS_NATIVE_STE_BACKEND"] = "1"

import brevitas
import torch
from brevitas.function import ops_ste

FUNCTIONS = {
    "round": (ops_ste.round_ste, torch.round),
    "floor": (ops_ste.floor_ste, torch.floor),
    "ceil": (ops_ste.ceil_ste, torch.ceil),
    "round to zero": (ops_ste.round_to_zero_ste, torch.trunc),
    "ternary sign": (ops_ste.ternary_sign_ste, torch.sign),
    "clamp": (lambda x: ops_ste.scalar_clamp_ste(x, -2.0, 3.0), lambda x: x.clamp(-2, 3)),
}


def results(device):
    assert brevitas.NATIVE_STE_BACKEND_LOADED, "Brevitas fell back to its Python"
    torch.manual_seed(0)
    found = {}
    for label, (function, plain) in FUNCTIONS.items():
        x = (4 * torch.randn(8, 64)).to(device).requires_grad_()
        given = torch.randn(8, 64).to(device)
        output = function(x)
        assert "CppNode" in output.grad_fn.name(), f"{label} ran without the extension"
        output.backward(given)
        assert torch.equal(output, plain(x)) and torch.equal(x.grad, given)
        found[label], found[f"{label} gradient"] = output.detach(), x.grad
    return found


if __name__ == "__main__":
    results("cpu")
