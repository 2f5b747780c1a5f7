"""The product without the operator, which takes longer than a small layer's arithmetic.

Only a call that nothing records or differentiates may come this way. Every other call, and every
mistake, is left to the operator.
"""

from __future__ import annotations

from math import prod

from torch import Tensor, is_grad_enabled
from torch.nn import Parameter
from torch.overrides import has_torch_function_unary

from .autocast import is_cpu_autocast_enabled
from .guard import fx_recorder, is_compiling, is_tracing
from .linear_function import unpack_dual
from .product import product_of
from .product_kernels import multiply
from .signatures import VALUE_TYPES

# Unbound, since an attribute of one tensor can hide a method.
_new_empty, _is_contiguous, _is_neg = Tensor.new_empty, Tensor.is_contiguous, Tensor.is_neg


def try_linear(
    input: Tensor,
    bias: Tensor | None,
    prepared: Tensor | None,
    format: str,
    rows: int,
    columns: int,
    activations: str,
) -> Tensor | None:
    """None where the call needs the operator."""
    if is_compiling() or type(prepared) is not Tensor or type(input) is not Tensor:
        return None
    if has_torch_function_unary(input) or is_tracing() or fx_recorder() is not None:
        return None
    try:
        if is_cpu_autocast_enabled() or not _is_plain(input):
            return None
        if bias is not None and not _is_plain_bias(bias, rows):
            return None
        *others, features = input.shape
        if features != columns:
            return None
        output = _new_empty(input, *others, rows)
        if type(output) is not Tensor:
            return None
        product = product_of(format, rows, columns, activations)
        multiply(product, input, bias, prepared, output, prod(others))
    except (RuntimeError, ValueError):
        # The tensors of torch.func look plain until they are asked for their address.
        return None
    return output


def _is_plain(tensor: Tensor) -> bool:
    return (
        tensor.dtype in VALUE_TYPES
        and _is_contiguous(tensor)
        and not (_is_neg(tensor) or (tensor.requires_grad and is_grad_enabled()))
        and unpack_dual(tensor)[1] is None
    )


def _is_plain_bias(bias: Tensor, rows: int) -> bool:
    return type(bias) in (Parameter, Tensor) and bias.shape == (rows,) and _is_plain(bias)
