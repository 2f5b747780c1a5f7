"""`quant_cuda` of qtorch-plus 0.2.0: that of qtorch 0.2.0, with posits and tables."""

from __future__ import annotations

from qkernels.library import ACTIVATION_SIGMOID, ACTIVATION_TANH, ACTIVATION_TANH_ENHANCED
from torch import Tensor

from .cuda_operations import activate_posit, on_gpu, round_constant_table, round_posit, round_table
from .plus_cpu import _ACTIVATION_TABLE, _WEIGHT_TABLE
from .qtorch02_cuda import (
    block_quantize_nearest,
    block_quantize_sim_nearest,
    block_quantize_sim_stochastic,
    block_quantize_stochastic,
    fixed_point_quantize_nearest,
    fixed_point_quantize_nearest_mask,
    fixed_point_quantize_stochastic,
    fixed_point_quantize_stochastic_mask,
    float_quantize_nearest,
    float_quantize_stochastic,
)

__all__ = [
    "act_format_quantize",
    "block_quantize_nearest",
    "block_quantize_sim_nearest",
    "block_quantize_sim_stochastic",
    "block_quantize_stochastic",
    "configurable_table_quantize",
    "configurable_table_quantize_rounding_hint",
    "fixed_point_quantize_nearest",
    "fixed_point_quantize_nearest_mask",
    "fixed_point_quantize_stochastic",
    "fixed_point_quantize_stochastic_mask",
    "float_quantize_nearest",
    "float_quantize_stochastic",
    "new_format_quantize",
    "posit_quantize_nearest",
    "posit_quantize_stochastic",
    "posit_sigmoid",
    "posit_tanh",
    "posit_tanh_enhanced",
]


@on_gpu
def posit_quantize_nearest(a: Tensor, nsize: int, es: int, scale: float, /) -> Tensor:
    return round_posit(a, nsize, es, scale)


@on_gpu
def posit_quantize_stochastic(a: Tensor, nsize: int, es: int, scale: float, /) -> Tensor:
    """Rounds to nearest, as upstream's does."""
    return round_posit(a, nsize, es, scale)


@on_gpu
def posit_sigmoid(a: Tensor, nsize: int, es: int, scale: float, /) -> Tensor:
    return activate_posit(a, nsize, es, scale, ACTIVATION_SIGMOID)


@on_gpu
def posit_tanh(a: Tensor, nsize: int, es: int, scale: float, /) -> Tensor:
    return activate_posit(a, nsize, es, scale, ACTIVATION_TANH)


@on_gpu
def posit_tanh_enhanced(a: Tensor, nsize: int, es: int, scale: float, /) -> Tensor:
    return activate_posit(a, nsize, es, scale, ACTIVATION_TANH_ENHANCED)


@on_gpu
def new_format_quantize(a: Tensor, scale: float, /) -> Tensor:
    return round_constant_table(a, scale, _WEIGHT_TABLE)


@on_gpu
def act_format_quantize(a: Tensor, scale: float, /) -> Tensor:
    return round_constant_table(a, scale, _ACTIVATION_TABLE)


@on_gpu
def configurable_table_quantize(a: Tensor, table: Tensor, scale: float, /) -> Tensor:
    return round_table(a, scale, table)


@on_gpu
def configurable_table_quantize_rounding_hint(
    a: Tensor, table: Tensor, hints: Tensor, scale: float, /
) -> Tensor:
    return round_table(a, scale, table, hints)
