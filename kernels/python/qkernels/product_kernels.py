"""What the operators of the product do with real tensors. Each checks all of its arguments.

`weights` holds the codes of a Packed if `scales` is given. Otherwise it holds the bytes that
`prepare` made. Either gives the same result on a device, but the CPU is fast with prepared bytes,
and a GPU with codes.
"""

from __future__ import annotations

from math import prod
from typing import Callable, Sequence

import torch
from torch import Tensor, get_num_threads
from torch.nn import functional

from . import library, tensor_kernels
from .formats import Format
from .guard import guarded
from .kernel import MATRIX
from .layout import group_size_of, place_parts
from .product import Product, product_of
from .signatures import VALUE_TYPES, check_product
from .tensor_kernels import addresses_of, empty_parts, is_on_gpu, operator_kernel, read_parts
from .tensors import address_of, check_extent, to_contiguous

_INT8_GROUP_SIZE = 32


@guarded
def prepare(parts: Sequence[Tensor | None], format: str, rows: int, columns: int) -> Tensor:
    """`parts` are those of PART_NAMES, on the CPU."""
    return _prepare(product_of(format, rows, columns, "float"), parts)


@operator_kernel
def restore(weights: Tensor, format: str, rows: int, columns: int) -> tuple[Tensor, ...]:
    """Returns those of PART_NAMES that the format has."""
    return _restore(product_of(format, rows, columns, "float"), weights)


@operator_kernel
def linear(
    input: Tensor,
    bias: Tensor | None,
    weights: Tensor,
    scales: Tensor | None,
    zero_points: Tensor | None,
    tensor_scale: Tensor | None,
    format: str,
    rows: int,
    columns: int,
    activations: str,
) -> Tensor:
    on_gpu = is_on_gpu(input, "the inputs")
    product = product_of(format, rows, columns, activations)
    check_product(input, bias, weights, rows, columns)
    input = to_contiguous(input, on_gpu, "input")
    if bias is not None:
        bias = to_contiguous(bias, is_on_gpu(bias, "the biases"), "bias")
    parts: Sequence[Tensor | None] = weights, scales, zero_points, tensor_scale
    if on_gpu:
        if scales is None:
            parts = place_parts(product.kernel.format, _restore(product, weights))
        return _multiply_on_gpu(product, input, bias, parts, activations)
    prepared = _read_prepared(product, weights) if scales is None else _prepare(product, parts)
    return _multiply(product, input, bias, prepared)


def _multiply(product: Product, input: Tensor, bias: Tensor | None, prepared: Tensor) -> Tensor:
    rows, columns, others = product.rows, product.columns, input.shape[:-1]
    count, output = prod(others), input.new_empty(size=(*others, rows))
    call = product.pack(
        *(address_of(prepared, product.size, False, "weights"), product.size),
        *_matrix_of(input, count, columns, "input"),
        *((0, b"") if bias is None else _matrix_of(bias, 1, rows, "bias")),
        *_matrix_of(output, count, rows),
    )
    product.check_status(library.matmul(call, count * rows * columns, get_num_threads()))
    return output


def _matrix_of(tensor: Tensor, rows: int, columns: int, name: str = "") -> tuple[int, bytes]:
    dtype = tensor.dtype
    address = address_of(tensor, rows * columns * dtype.itemsize, False, name)
    return address, MATRIX.pack(rows, columns, VALUE_TYPES[dtype])


def _read_prepared(product: Product, weights: Tensor) -> Tensor:
    on_gpu = is_on_gpu(weights, "the weights")
    if weights.dtype is not torch.uint8 or weights.shape != (product.size,):
        raise product.wrong_weights()
    if on_gpu:
        check_extent(weights, on_gpu, "weights")
        weights = weights.cpu()
    is_aligned = Tensor.data_ptr(weights) % 4 == 0
    if not is_aligned:
        check_extent(weights, False, "weights")
    return to_contiguous(weights if is_aligned else weights.clone(), False, "weights")


def _prepare(product: Product, given: Sequence[Tensor | None]) -> Tensor:
    parts = read_parts(product.kernel, given, on_gpu=False)
    prepared = parts[0].new_empty(product.size)
    addresses = addresses_of(product.kernel, parts, on_gpu=False)
    product.prepare(addresses, address_of(prepared, product.size), get_num_threads())
    return prepared


def _restore(product: Product, weights: Tensor) -> tuple[Tensor, ...]:
    prepared = _read_prepared(product, weights)
    parts = empty_parts(product.kernel, prepared)
    addresses = addresses_of(product.kernel, parts, on_gpu=False)
    address = address_of(prepared, product.size, False, "weights")
    product.restore(address, addresses, get_num_threads())
    return tuple([part.to(weights.device) for part in parts])


def _multiply_on_gpu(
    product: Product,
    input: Tensor,
    bias: Tensor | None,
    parts: Sequence[Tensor | None],
    activations: str,
) -> Tensor:
    kernel, dtype = product.kernel, input.dtype
    check_extent(input, True, "input")
    if bias is not None:
        check_extent(bias, True, "bias")
        bias = bias.to(dtype)
    if activations == "int8":
        input = _round_to_int8(input, kernel.format)
    decode: Callable[..., Tensor] = tensor_kernels.decode
    weight = decode(*parts, kernel.format.text, kernel.shape, dtype, None)
    with torch.autocast(input.device.type, enabled=False):
        return functional.linear(input, weight, bias)


def _round_to_int8(input: Tensor, format: Format) -> Tensor:
    """As the CPU does: its groups start anew with each of the weights' groups."""
    size, columns = group_size_of(format), input.shape[-1]
    text = f"Grouped(8, {_INT8_GROUP_SIZE})"
    if not isinstance(size, int) or size >= columns or size % _INT8_GROUP_SIZE == 0:
        return tensor_kernels.quantize(input, text, None, input.dtype, None)
    groups = torch.unflatten(functional.pad(input, (0, -columns % size)), -1, (-1, size))
    return tensor_kernels.quantize(groups, text, None, input.dtype, None).flatten(-2)[..., :columns]
