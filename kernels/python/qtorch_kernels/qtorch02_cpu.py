"""`quant_cpu` of qtorch 0.2.0."""

from __future__ import annotations

from .applying import of_tensor
from .library import DIALECT_QTORCH_0_2
from .operations import Operation, round_block, round_fixed, round_float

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


@of_tensor
def fixed_point_quantize_nearest(wl: int, fl: int, clamp: bool, symmetric: bool, /) -> Operation:
    return round_fixed(wl, fl, clamp, symmetric, stochastic=False, masked=False)


@of_tensor
def fixed_point_quantize_nearest_mask(wl: int, fl: int, symmetric: bool, /) -> Operation:
    return round_fixed(wl, fl, True, symmetric, stochastic=False, masked=True)


@of_tensor
def fixed_point_quantize_stochastic(wl: int, fl: int, clamp: bool, symmetric: bool, /) -> Operation:
    return round_fixed(wl, fl, clamp, symmetric, stochastic=True, masked=False)


@of_tensor
def fixed_point_quantize_stochastic_mask(wl: int, fl: int, symmetric: bool, /) -> Operation:
    return round_fixed(wl, fl, True, symmetric, stochastic=True, masked=True)


@of_tensor
def block_quantize_nearest(wl: int, dim: int, /) -> Operation:
    return round_block(wl, dim, stochastic=False)


@of_tensor
def block_quantize_stochastic(wl: int, dim: int, /) -> Operation:
    return round_block(wl, dim, stochastic=True)


@of_tensor
def float_quantize_nearest(man: int, exp: int, /) -> Operation:
    return round_float(man, exp, DIALECT_QTORCH_0_2, stochastic=False)


@of_tensor
def float_quantize_stochastic(man: int, exp: int, /) -> Operation:
    return round_float(man, exp, DIALECT_QTORCH_0_2, stochastic=True)
