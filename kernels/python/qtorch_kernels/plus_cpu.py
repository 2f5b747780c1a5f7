"""`quant_cpu` of qtorch-plus 0.2.0: that of qtorch 0.2.0, with posits and tables."""

from __future__ import annotations

from ctypes import c_float

from qkernels.guard import guarded
from qkernels.library import ACTIVATION_SIGMOID, ACTIVATION_TANH, ACTIVATION_TANH_ENHANCED
from torch import Tensor

from .operations import activate_posit, round_constant_table, round_posit, round_table
from .qtorch02_cpu import (
    block_quantize_nearest,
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
    "posit_sigmoid",
    "posit_tanh",
    "posit_tanh_enhanced",
]

_WEIGHT_STEPS = (*range(3, 11), 12, 14, 16, 18, 20, 24, 28, 32, 36, 48, 64, 96, 128, 256)
_WEIGHT_ENTRIES = [2.0**power for power in range(-16, -6)] + [step / 256 for step in _WEIGHT_STEPS]
_ACTIVATION_ENTRIES = [16 * entry for entry in _WEIGHT_ENTRIES]
_WEIGHT_TABLE = (c_float * len(_WEIGHT_ENTRIES))(*_WEIGHT_ENTRIES)
_ACTIVATION_TABLE = (c_float * len(_ACTIVATION_ENTRIES))(*_ACTIVATION_ENTRIES)


@guarded
def posit_quantize_nearest(a: Tensor, nsize: int, es: int, scale: float, /) -> Tensor:
    return round_posit(a, nsize, es, scale)


@guarded
def posit_sigmoid(a: Tensor, nsize: int, es: int, scale: float, /) -> Tensor:
    return activate_posit(a, nsize, es, scale, ACTIVATION_SIGMOID)


@guarded
def posit_tanh(a: Tensor, nsize: int, es: int, scale: float, /) -> Tensor:
    return activate_posit(a, nsize, es, scale, ACTIVATION_TANH)


@guarded
def posit_tanh_enhanced(a: Tensor, nsize: int, es: int, scale: float, /) -> Tensor:
    return activate_posit(a, nsize, es, scale, ACTIVATION_TANH_ENHANCED)


@guarded
def new_format_quantize(a: Tensor, scale: float, /) -> Tensor:
    return round_constant_table(a, scale, _WEIGHT_TABLE)


@guarded
def act_format_quantize(a: Tensor, scale: float, /) -> Tensor:
    return round_constant_table(a, scale, _ACTIVATION_TABLE)


@guarded
def configurable_table_quantize(a: Tensor, table: Tensor, scale: float, /) -> Tensor:
    return round_table(a, scale, table, table, hinted=False)


@guarded
def configurable_table_quantize_rounding_hint(
    a: Tensor, table: Tensor, hints: Tensor, scale: float, /
) -> Tensor:
    return round_table(a, scale, table, hints, hinted=True)
