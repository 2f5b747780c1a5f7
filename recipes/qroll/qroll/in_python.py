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


def _roll_per_channel(values: Tensor, shifts: Sequence[int], dims: Sequence[int]) -> Tensor:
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
    return torch._make_per_channel_quantized_tensor(
        torch.roll(values.int_repr(), [*shifts], [*dims]),
        values.q_per_channel_scales().roll(total, 0),
        values.q_per_channel_zero_points().roll(total, 0),
        axis,
    )


def _roll(values: Tensor, shifts: Sequence[int], dims: Sequence[int] = ()) -> Tensor:
    _check(values, shifts, dims)
    if values.qscheme() not in _PER_TENSOR:
        return _roll_per_channel(values, shifts, dims)
    integers = torch.roll(values.int_repr(), [*shifts], [*dims])
    return torch._make_per_tensor_quantized_tensor(
        integers, values.q_scale(), values.q_zero_point()
    )


def register(schema: str) -> None:
    library: Any = torch.library.Library
    quantized, aten = library("quantized", "FRAGMENT"), library("aten", "IMPL")
    quantized.define(schema)
    quantized.impl("roll", _roll, "QuantizedCPU")
    aten.impl("roll", _roll, "QuantizedCPU")
    # An operator goes with its library, and this module may go before torch does.
    vars(torch.ops.quantized)["_qroll_libraries"] = quantized, aten
