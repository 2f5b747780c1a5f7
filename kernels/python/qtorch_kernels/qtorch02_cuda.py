"""`quant_cuda` of qtorch 0.2.0."""

from __future__ import annotations

from qkernels.library import DIALECT_QTORCH_0_2
from torch import Tensor

from .cuda_operations import on_gpu, round_block, round_fixed, round_float, simulate_block

__all__ = [
    "block_quantize_nearest",
    "block_quantize_sim_nearest",
    "block_quantize_sim_stochastic",
    "block_quantize_stochastic",
    "fixed_point_quantize_nearest",
    "fixed_point_quantize_nearest_mask",
    "fixed_point_quantize_stochastic",
    "fixed_point_quantize_stochastic_mask",
    "float_quantize_nearest",
    "float_quantize_stochastic",
]


@on_gpu
def fixed_point_quantize_nearest(
    a: Tensor, wl: int, fl: int, clamp: bool, symmetric: bool, /
) -> Tensor:
    return round_fixed(a, wl, fl, clamp, symmetric, stochastic=False, masked=False)[0]


@on_gpu
def fixed_point_quantize_nearest_mask(
    a: Tensor, wl: int, fl: int, symmetric: bool, /
) -> tuple[Tensor, ...]:
    return round_fixed(a, wl, fl, True, symmetric, stochastic=False, masked=True)


@on_gpu
def fixed_point_quantize_stochastic(
    a: Tensor, wl: int, fl: int, clamp: bool, symmetric: bool, /
) -> Tensor:
    return round_fixed(a, wl, fl, clamp, symmetric, stochastic=True, masked=False)[0]


@on_gpu
def fixed_point_quantize_stochastic_mask(
    a: Tensor, wl: int, fl: int, symmetric: bool, /
) -> tuple[Tensor, ...]:
    return round_fixed(a, wl, fl, True, symmetric, stochastic=True, masked=True)


@on_gpu
def block_quantize_nearest(a: Tensor, wl: int, dim: int, /) -> Tensor:
    return round_block(a, wl, dim, stochastic=False)


@on_gpu
def block_quantize_stochastic(a: Tensor, wl: int, dim: int, /) -> Tensor:
    return round_block(a, wl, dim, stochastic=True)


@on_gpu
def block_quantize_sim_nearest(a: Tensor, wl: int, /) -> Tensor:
    return simulate_block(a, wl, stochastic=False)


@on_gpu
def block_quantize_sim_stochastic(a: Tensor, wl: int, /) -> Tensor:
    return simulate_block(a, wl, stochastic=True)


@on_gpu
def float_quantize_nearest(a: Tensor, man: int, exp: int, /) -> Tensor:
    return round_float(a, man, exp, DIALECT_QTORCH_0_2, stochastic=False)


@on_gpu
def float_quantize_stochastic(a: Tensor, man: int, exp: int, /) -> Tensor:
    return round_float(a, man, exp, DIALECT_QTORCH_0_2, stochastic=True)
