"""The product without the operator, which takes longer than a small layer's arithmetic.

Only a call that nothing records or differentiates may come this way. Every other call, and every
mistake, is left to the operator. As in `tensors`, each address is held against its storage.
"""

from __future__ import annotations

import functools
from math import prod
from typing import Any, Callable, NamedTuple, Tuple

import torch
from torch import Tensor, get_num_threads, is_grad_enabled
from torch.nn import Parameter
from torch.overrides import has_torch_function_unary

from .autocast import is_cpu_autocast_enabled
from .guard import fx_recorder, is_compiling, is_tracing
from .kernel import MATRIX
from .library import matmul
from .linear_function import unpack_dual
from .product import product_of
from .signatures import VALUE_TYPES

# The operator's format, rows, columns and activations.
Settings = Tuple[str, int, int, str]

# Unbound, since an attribute of one tensor can hide a method.
_new_empty, _storage = Tensor.new_empty, Tensor.untyped_storage
_offset: Callable[[Tensor], Any] = Tensor.storage_offset
_is_contiguous, _is_neg = Tensor.is_contiguous, Tensor.is_neg


class _Array(NamedTuple):
    size: int  # in bytes
    item_size: int
    matrix: bytes


class _Plan(NamedTuple):
    """All of a call but its addresses."""

    pack: Callable[..., bytes]
    weights_size: int
    input: _Array
    bias: _Array
    output: _Array
    output_shape: tuple[int, ...]
    multiplications: int


def try_linear(
    input: Tensor, bias: Tensor | None, prepared: Tensor | None, settings: Settings
) -> Tensor | None:
    """None where the call needs the operator."""
    if is_compiling() or type(input) is not Tensor or type(prepared) is not Tensor:
        return None
    if has_torch_function_unary(input) or is_tracing() or fx_recorder() is not None:
        return None
    if is_cpu_autocast_enabled() or not (bias is None or type(bias) is Parameter):
        return None
    try:
        if bias is None:
            plan = _plan_of(settings, input.shape, input.dtype)
        else:
            plan = _plan_of(settings, input.shape, input.dtype, bias.shape, bias.dtype)
        return None if plan is None else _multiply(plan, input, bias, prepared)
    except RuntimeError:
        # Sparse and nested tensors, and those of torch.func, have no storage or no shape.
        return None


def _multiply(plan: _Plan, input: Tensor, bias: Tensor | None, prepared: Tensor) -> Tensor | None:
    """The prepared weights and the output fill their storage, or go to the operator."""
    pack, weights_size, inputs, biases, (output_size, _, outputs), shape, multiplications = plan
    output = _new_empty(input, *shape)
    if type(output) is not Tensor or not (output.is_cpu and prepared.is_cpu):
        return None
    weights, results = _storage(prepared), _storage(output)
    if len(weights) != weights_size or len(results) != output_size:
        return None
    source = _address_of(input, inputs)
    addend = 0 if bias is None else _address_of(bias, biases)
    if source is None or addend is None:
        return None
    call = pack(
        weights.data_ptr(),
        weights_size,
        source,
        inputs[2],
        addend,
        biases[2],
        results.data_ptr(),
        outputs,
    )
    return None if matmul(call, multiplications, get_num_threads()) else output


def _address_of(tensor: Tensor, array: _Array) -> int | None:
    """None unless the library can read the tensor as it lies, and it needs no derivative."""
    if (tensor.requires_grad and is_grad_enabled()) or unpack_dual(tensor)[1] is not None:
        return None
    if not (tensor.is_cpu and _is_contiguous(tensor)) or _is_neg(tensor):
        return None
    size, item_size, _ = array
    storage, offset = _storage(tensor), _offset(tensor) * item_size
    start = storage.data_ptr()
    is_readable = start and start % item_size == 0 and offset + size <= len(storage)
    return start + offset if is_readable else None


@functools.lru_cache(maxsize=4096)
def _plan_of(
    settings: Settings,
    shape: torch.Size,
    dtype: torch.dtype,
    bias_shape: torch.Size | None = None,
    bias_dtype: torch.dtype | None = None,
) -> _Plan | None:
    product = product_of(*settings)
    count, rows, columns = prod(shape[:-1]), product.rows, product.columns
    if dtype not in VALUE_TYPES or shape[-1:] != (columns,):
        return None
    bias = _Array(0, 0, b"")
    if bias_dtype is not None:
        if bias_dtype not in VALUE_TYPES or bias_shape != (rows,):
            return None
        bias = _array_of(1, rows, bias_dtype)
    arrays = _array_of(count, columns, dtype), bias, _array_of(count, rows, dtype)
    return _Plan(product.pack, product.size, *arrays, (*shape[:-1], rows), count * rows * columns)


def _array_of(rows: int, columns: int, dtype: torch.dtype) -> _Array:
    matrix = MATRIX.pack(rows, columns, VALUE_TYPES[dtype])
    return _Array(rows * columns * dtype.itemsize, dtype.itemsize, matrix)
