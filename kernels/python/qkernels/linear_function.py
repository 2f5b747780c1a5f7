"""The `linear` operator with its derivatives. torch.compile traces all of this.

The backward pass decodes the weights again, so only their packed form is kept for it. The rounding
of int8 activations is straight-through.
"""

from __future__ import annotations

import inspect
from typing import Any, Callable, Sequence

import torch
from torch import Tensor
from torch.autograd import forward_ad

from . import dispatch
from .batching import for_each
from .formats import Format
from .kernel import read_format
from .layout import place_parts
from .on_torch import is_recorded

unpack_dual: Callable[[Tensor], Any] = forward_ad.unpack_dual
_TENSORS = 6  # the operator's first arguments: the input, the bias and the weights' four


def linear(input: Tensor, bias: Tensor | None, *rest: Any) -> Tensor:
    """Takes the arguments of the `linear` operator."""
    # A recording keeps an operator's gradient, but only an autograd function has a tangent.
    if is_recorded() or (dispatch.HAS_OPERATORS and not _has_tangent(input, bias)):
        return dispatch.linear(input, bias, *rest)
    return transformable(input, bias, *rest)


def _has_tangent(*tensors: Tensor | None) -> bool:
    return any(one is not None and unpack_dual(one).tangent is not None for one in tensors)


def save_weights(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.save_for_backward(*inputs[2:_TENSORS])
    ctx.save_for_forward(*inputs[2:_TENSORS])
    ctx.matrix = inputs[_TENSORS:-1]


def gradients(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
    """autograd narrows each to the type of its tensor."""
    of_input = of_bias = None
    if ctx.needs_input_grad[0]:
        # On most processors, torch is far slower in the narrow types.
        dtype = gradient.dtype if gradient.is_cuda else torch.float32
        text, rows, columns = ctx.matrix
        weights = decode_weights(ctx.saved_tensors, dtype, read_format(text)[0], rows, columns)
        of_input = gradient.to(dtype) @ weights
    if ctx.needs_input_grad[1]:
        of_bias = gradient.unsqueeze(0).flatten(0, -2).sum(0, dtype=torch.float32)
    return (of_input, of_bias, *8 * [None])


def decode_weights(
    parts: Sequence[Any], dtype: Any, format: Format, rows: int, columns: int
) -> Tensor:
    """`parts` are the operator's four arguments for the weights."""
    if parts[1] is None:
        restored = dispatch.restore(parts[0], format.text, rows, columns)
        parts = place_parts(format, restored)
    return dispatch.decode(*parts, format.text, (rows, columns), dtype, None)


class PackedLinear(torch.autograd.Function):
    """The `linear` operator, for forward derivatives, torch.func and older torches."""

    setup_context = staticmethod(save_weights)
    backward = staticmethod(gradients)

    @staticmethod
    def forward(*arguments: Any) -> Tensor:
        return dispatch.linear(*arguments)

    @staticmethod
    def jvp(ctx: Any, *tangents: Tensor) -> Tensor:
        return transformable(*tangents[:2], *ctx.saved_tensors, *ctx.matrix, "float")

    @staticmethod
    def vmap(batch: Any, dims: Sequence[Any], *arguments: Any) -> tuple[Tensor, int]:
        if all(dim is None for dim in dims[1:]):
            return transformable(arguments[0].movedim(dims[0], 0), *arguments[1:]), 0
        results = for_each(transformable, batch.batch_size, dims, arguments)
        return torch.stack(results)[: batch.batch_size], 0


# `apply` would work this out at each call.
vars(PackedLinear.forward)["__signature__"] = inspect.signature(PackedLinear.forward)


def transformable(*arguments: Any) -> Tensor:
    """Takes the arguments of the `linear` operator."""
    function: Any = PackedLinear
    result: Tensor = function.apply(*arguments)
    return result
