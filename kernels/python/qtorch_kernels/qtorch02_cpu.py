"""`quant_cpu` of qtorch 0.2.0."""

from __future__ import annotations

from qkernels.guard import guarded
from qkernels.library import DIALECT_QTORCH_0_2
from torch import Tensor

from .operations import round_block, round_fixed, round_float

__all__ = [
    "block_quantize_nearest",
    "block_quantize_stochastic",
    "fixed_point_quantize_nearest",
    "fixed_point_quantize_nearest_mask",
    "fixed_point_quantize_stochastic",
    "fixed_point_quantize_stochastic_mask",
    "float_quantize_nearest",
    "float_quantize_stochastic",
]


@guarded
def fixed_point_quantize_nearest(
    a: Tensor, wl: int, fl: int, clamp: bool, symmetric: bool, /
) -> Tensor:
    return round_fixed(a, wl, fl, clamp, symmetric, stochastic=False, masked=False)[0]


@guarded
def fixed_point_quantize_nearest_mask(
    a: Tensor, wl: int, fl: int, symmetric: bool, /
) -> tuple[Tensor, ...]:
    return round_fixed(a, wl, fl, True, symmetric, stochastic=False, masked=True)


@guarded
def fixed_point_quantize_stochastic(
    a: Tensor, wl: int, fl: int, clamp: bool, symmetric: bool, /
) -> Tensor:
    return round_fixed(a, wl, fl, clamp, symmetric, stochastic=True, masked=False)[0]


@guarded
def fixed_point_quantize_stochastic_mask(
    a: Tensor, wl: int, fl: int, symmetric: bool, /
) -> tuple[Tensor, ...]:
    return round_fixed(a, wl, fl, True, symmetric, stochastic=True, masked=True)


@guarded
def block_quantize_nearest(a: Tensor, wl: int, dim: int, /) -> Tensor:
    return round_block(a, wl, dim, stochastic=False)


@guarded
def block_quantize_stochastic(a: Tensor, wl: int, dim: int, /) -> Tensor:
    return round_block(a, wl, dim, stochastic=True)


@guarded
def float_quantize_nearest(a: Tensor, man: int, exp: int, /) -> Tensor:
    return round_float(a, man, exp, DIALECT_QTORCH_0_2, stochastic=False)


@guarded
def float_quantize_stochastic(a: Tensor, man: int, exp: int, /) -> Tensor:
    return round_float(a, man, exp, DIALECT_QTORCH_0_2, stochastic=True)
