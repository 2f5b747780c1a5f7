"""`quant_cuda` of qtorch 0.3.0: that of 0.2.0, with other floats."""

from __future__ import annotations

from qkernels.library import DIALECT_QTORCH_0_3
from torch import Tensor

from .cuda_operations import on_gpu, round_float
from .qtorch02_cuda import (
    block_quantize_nearest,
    block_quantize_sim_nearest,
    block_quantize_sim_stochastic,
    block_quantize_stochastic,
    fixed_point_quantize_nearest,
    fixed_point_quantize_nearest_mask,
    fixed_point_quantize_stochastic,
    fixed_point_quantize_stochastic_mask,
)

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
def float_quantize_nearest(a: Tensor, man: int, exp: int, /) -> Tensor:
    return round_float(a, man, exp, DIALECT_QTORCH_0_3, stochastic=False)


@on_gpu
def float_quantize_stochastic(a: Tensor, man: int, exp: int, /) -> Tensor:
    return round_float(a, man, exp, DIALECT_QTORCH_0_3, stochastic=True)
