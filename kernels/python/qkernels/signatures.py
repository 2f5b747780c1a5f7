"""What the operators take and return, as far as types and shapes tell, so also for fake tensors."""

from __future__ import annotations

from typing import Sequence

import torch
from torch import Tensor

from .formats import Format
from .kernel import TYPES, read_format
from .layout import check_axis, check_parts, parts_of
from .product import product_of
from .request import check_stochastic

DTYPES: dict[str, torch.dtype] = {name: getattr(torch, name) for name in TYPES}
VALUE_TYPES = {DTYPES[name]: code for name, code in TYPES.items() if name != "uint8"}


def check_values(values: Tensor) -> None:
    if values.dtype not in VALUE_TYPES:
        raise TypeError(f"expected float32, float16 or bfloat16 values, not {values.dtype}")


def check_dtype(dtype: object) -> None:
    if dtype not in VALUE_TYPES:
        raise TypeError(
            f"dtype must be torch's float32, float16 or bfloat16 for a tensor, not {dtype!r}"
        )


def check_rounding(values: Tensor, format: Format, seed: Tensor | None) -> None:
    check_values(values)
    if seed is not None:
        check_stochastic(format)
        if seed.dtype is not torch.int64 or seed.ndim or seed.layout is not torch.strided:
            raise TypeError("the seed must be a dense int64 tensor with no dimensions")
        if not seed.is_cpu and seed.device != values.device:
            raise ValueError(f"the seed must be on the CPU or {values.device}, not {seed.device}")


def check_product(
    input: Tensor, bias: Tensor | None, weights: Tensor, rows: int, columns: int
) -> None:
    check_values(input)
    if input.ndim == 0 or input.shape[-1] != columns:
        raise RuntimeError(
            f"the layer takes {columns} features, but the input has the shape {tuple(input.shape)}"
        )
    _check_device("input", input, weights)
    if bias is not None:
        check_bias(bias, weights, rows)


def check_bias(bias: Tensor, weights: Tensor, rows: int) -> None:
    check_values(bias)
    if bias.shape != (rows,):
        raise RuntimeError(f"the bias must have the shape ({rows},), not {tuple(bias.shape)}")
    _check_device("bias", bias, weights)


def _check_device(name: str, tensor: Tensor, weights: Tensor) -> None:
    if tensor.device != weights.device:
        remedy = "load a state with `assign=True`" if weights.is_meta else "move one with `.to`"
        raise RuntimeError(
            f"the weights are on {weights.device}, but the {name} is on {tensor.device}; {remedy}"
        )


def empty_result(values: Tensor, dtype: torch.dtype, stochastic: bool) -> Tensor:
    """It follows `values` in memory, which saves a copy, unless noise has to go by position."""
    if stochastic:
        return torch.empty_like(values, dtype=dtype, memory_format=torch.contiguous_format)
    return torch.empty_like(values, dtype=dtype)


def quantize(
    values: Tensor, format: str, seed: Tensor | None, dtype: torch.dtype, threads: int | None
) -> Tensor:
    found, _ = read_format(format)
    check_axis(found, values.ndim)
    check_rounding(values, found, seed)
    check_dtype(dtype)
    return empty_result(values, dtype, seed is not None)


def encode(values: Tensor, format: str, seed: Tensor | None, threads: int | None) -> list[Tensor]:
    found, _ = read_format(format)
    check_rounding(values, found, seed)
    parts = parts_of(found, values.shape)
    return [values.new_empty(part.shape, dtype=DTYPES[part.dtype]) for part in parts if part]


def decode(
    codes: Tensor,
    scales: Tensor | None,
    zero_points: Tensor | None,
    tensor_scale: Tensor | None,
    format: str,
    shape: Sequence[int],
    dtype: torch.dtype,
    threads: int | None,
) -> Tensor:
    check_dtype(dtype)
    check_parts(read_format(format)[0], shape, (codes, scales, zero_points, tensor_scale))
    return codes.new_empty(shape, dtype=dtype)


def fake_quantize(
    values: Tensor,
    format: str | None,
    backward: str | None,
    seed: Tensor | None,
    backward_seed: Tensor | None,
) -> Tensor:
    if format is None:
        return torch.empty_like(values)
    return quantize(values, format, seed, values.dtype, None)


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
    product_of(format, rows, columns, activations)
    check_product(input, bias, weights, rows, columns)
    return input.new_empty((*input.shape[:-1], rows))


def restore(weights: Tensor, format: str, rows: int, columns: int) -> list[Tensor]:
    slots = product_of(format, rows, columns, "float").kernel.slots
    return [weights.new_empty(slot.shape, dtype=DTYPES[slot.dtype]) for slot in slots]
