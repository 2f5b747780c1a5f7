"""The operator on `torch.library`, for a torch with no stable C interface."""

from __future__ import annotations

from typing import Any, Sequence

import torch
from torch import Tensor

_PER_TENSOR = (torch.per_tensor_affine, torch.per_tensor_symmetric)


def _check(values: Tensor, shifts: Sequence[int], dims: Sequence[int]) -> None:
    """Raises what the library in C does."""
    if values.dtype not in (torch.qint8, torch.quint8, torch.qint32):
        raise RuntimeError("roll: a quantized tensor must be qint8, quint8 or qint32")
    if len(shifts) != (len(dims) or 1):
        raise RuntimeError("roll: give one shift for each of dims, or one shift and no dims")
    for dim in dims:
        if not -values.dim() <= dim < values.dim():
            raise RuntimeError(f"roll: dim {dim} is out of range for {values.dim()} dimensions")


def _quantize_per_channel(
    zeros: Tensor, values: Tensor, shifts: Sequence[int], dims: Sequence[int]
) -> Tensor:
    """With the scales and zero points of `values`, rolled along with their axis."""
    axis = values.q_per_channel_axis()
    if not 0 <= axis < values.dim():
        raise RuntimeError("roll: the tensor's channels lie along an axis that it does not have")
    if not dims:
        raise RuntimeError(
            "roll: a tensor that is quantized per channel needs dims, since its elements would "
            "leave their scales behind"
        )
    total = sum(shift for shift, dim in zip(shifts, dims) if dim % values.dim() == axis)
    total %= values.size(axis) or 1
    return torch.quantize_per_channel(
        zeros,
        values.q_per_channel_scales().roll(total, 0),
        values.q_per_channel_zero_points().roll(total, 0),
        axis,
        values.dtype,
    )


def _roll(values: Tensor, shifts: Sequence[int], dims: Sequence[int] = ()) -> Tensor:
    _check(values, shifts, dims)
    integers = torch.roll(values.int_repr(), [*shifts], [*dims])
    # Torch's public functions quantize floats only, and float32 cannot hold every qint32. So the
    # result is made of zeros, and then its integers are overwritten.
    zeros = torch.zeros_like(integers, dtype=torch.float32)
    if values.qscheme() in _PER_TENSOR:
        result = torch.quantize_per_tensor(
            zeros, values.q_scale(), values.q_zero_point(), values.dtype
        )
    else:
        result = _quantize_per_channel(zeros, values, shifts, dims)
    target: Any = integers.new_empty(0)
    target.set_(result.untyped_storage(), 0, result.shape, result.stride()).copy_(integers)
    return result


def register(schema: str) -> None:
    library: Any = torch.library.Library
    quantized, aten = library("quantized", "FRAGMENT"), library("aten", "IMPL")
    quantized.define(schema)
    quantized.impl("roll", _roll, "QuantizedCPU")
    aten.impl("roll", _roll, "QuantizedCPU")
    # An operator goes with its library, and this module may go before torch does.
    vars(torch.ops.quantized)["_qroll_libraries"] = quantized, aten
