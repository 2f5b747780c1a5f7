"""`quant_cpu` of qtorch-plus 0.2.0: that of qtorch 0.2.0, with posits and tables."""

from __future__ import annotations

from ctypes import c_float

from torch import Tensor

from .applying import of_scaled_tensor
from .calls import guarded
from .library import ACTIVATION_SIGMOID, ACTIVATION_TANH, ACTIVATION_TANH_ENHANCED
from .operations import Operation, activate_posit, round_posit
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
from .tables import round_constant_table, round_table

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


@of_scaled_tensor
def posit_quantize_nearest(nsize: int, es: int, scale: float, /) -> Operation:
    return round_posit(nsize, es, scale)


@of_scaled_tensor
def posit_sigmoid(nsize: int, es: int, scale: float, /) -> Operation:
    return activate_posit(nsize, es, scale, ACTIVATION_SIGMOID)


@of_scaled_tensor
def posit_tanh(nsize: int, es: int, scale: float, /) -> Operation:
    return activate_posit(nsize, es, scale, ACTIVATION_TANH)


@of_scaled_tensor
def posit_tanh_enhanced(nsize: int, es: int, scale: float, /) -> Operation:
    return activate_posit(nsize, es, scale, ACTIVATION_TANH_ENHANCED)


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
