"""`quant_cpu` of qtorch 0.3.0: that of 0.2.0, with other floats."""

from __future__ import annotations

from .applying import of_tensor
from .library import DIALECT_QTORCH_0_3
from .operations import Operation, round_float
from .qtorch02_cpu import (
    block_quantize_nearest,
    block_quantize_stochastic,
    fixed_point_quantize_nearest,
    fixed_point_quantize_nearest_mask,
    fixed_point_quantize_stochastic,
    fixed_point_quantize_stochastic_mask,
)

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
def float_quantize_nearest(man: int, exp: int, /) -> Operation:
    return round_float(man, exp, DIALECT_QTORCH_0_3, stochastic=False)


@of_tensor
def float_quantize_stochastic(man: int, exp: int, /) -> Operation:
    return round_float(man, exp, DIALECT_QTORCH_0_3, stochastic=True)
