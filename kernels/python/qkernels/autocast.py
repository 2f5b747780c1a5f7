"""torch's autocast, which has had one interface for all devices only since 2.4."""

from __future__ import annotations

import functools
from typing import Callable

import torch
from torch import Tensor

from .signatures import VALUE_TYPES

_TAKES_DEVICES = hasattr(torch, "get_autocast_dtype")

is_cpu_autocast_enabled: Callable[[], bool] = (
    functools.partial(torch.is_autocast_enabled, "cpu")
    if _TAKES_DEVICES
    else torch.is_autocast_cpu_enabled
)


def autocast(input: Tensor, device: str) -> Tensor:
    """`input` as torch's own Linear would cast it on this type of device."""
    dtype = _dtype_on(device) if device in ("cpu", "cuda") else None
    return input.to(dtype) if dtype is not None and input.dtype in VALUE_TYPES else input


def _dtype_on(device: str) -> torch.dtype | None:
    if _TAKES_DEVICES:
        return torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else None
    if device == "cpu":
        return torch.get_autocast_cpu_dtype() if torch.is_autocast_cpu_enabled() else None
    return torch.get_autocast_gpu_dtype() if torch.is_autocast_enabled() else None
