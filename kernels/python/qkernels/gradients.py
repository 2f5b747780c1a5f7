"""The straight-through gradient of `fake_quantize`.

No arithmetic joins the rounded values to the input, so it is right for every value.
"""

from __future__ import annotations

import inspect
from typing import Any

import torch
from torch import Tensor

from . import dispatch


def save_backward_format(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    _, _, ctx.backward_format, _, backward_seed = inputs
    ctx.save_for_backward(backward_seed)
    # Under vmap, torch expects both directions to have saved the same.
    ctx.save_for_forward(backward_seed)


def round_gradient(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
    """That rounding is straight-through in turn, for higher derivatives."""
    if ctx.backward_format is not None:
        # An embedding's is sparse.
        dense = gradient if gradient.layout is torch.strided else gradient.to_dense()
        gradient = straight_through(dense, ctx.backward_format, None, *ctx.saved_tensors, None)
    return gradient, None, None, None, None


class StraightThrough(torch.autograd.Function):
    """The `fake_quantize` operator, for forward derivatives, torch.func and older torches."""

    generate_vmap_rule = True
    setup_context = staticmethod(save_backward_format)
    backward = staticmethod(round_gradient)

    @staticmethod
    def forward(
        values: Tensor,
        format: str | None,
        backward: str | None,
        seed: Tensor | None,
        backward_seed: Tensor | None,
    ) -> Tensor:
        # A view could not be changed in place, as by ReLU(inplace=True).
        if format is None:
            return values.clone()
        return dispatch.quantize(values, format, seed, values.dtype, None)

    @staticmethod
    def jvp(ctx: Any, *tangents: Tensor) -> Tensor:
        return tangents[0].clone()


# `apply` would work this out at each call, which takes longer than a small tensor does.
vars(StraightThrough.forward)["__signature__"] = inspect.signature(StraightThrough.forward)


def straight_through(*arguments: Any) -> Tensor:
    """Takes the arguments of the `fake_quantize` operator."""
    function: Any = StraightThrough
    result: Tensor = function.apply(*arguments)
    return result
