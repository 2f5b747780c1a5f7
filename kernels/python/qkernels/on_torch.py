"""Rounds, encodes and decodes torch tensors. torch.compile traces all of this."""

from __future__ import annotations

from typing import Any, Sequence

import torch
from torch import Tensor
from torch.nn import Parameter

from . import tensor_kernels
from .formats import Format
from .guard import guarded
from .signatures import check_dtype

_quantize, _encode, _decode = tensor_kernels.quantize, tensor_kernels.encode, tensor_kernels.decode


@guarded
def quantize(
    values: Tensor,
    format: Format,
    stochastic: bool,
    seed: int | None,
    dtype: torch.dtype | None,
    threads: int | None,
) -> Tensor:
    values = _to_strided(values)
    seeds = _seed_for(values, seed) if stochastic else None
    return _quantize(values, format.text, seeds, _to_dtype(dtype), threads)


@guarded
def encode(
    values: Tensor, format: Format, stochastic: bool, seed: int | None, threads: int | None
) -> tuple[Tensor, ...]:
    values = _to_strided(values)
    seeds = _seed_for(values, seed) if stochastic else None
    return tuple(_encode(values, format.text, seeds, threads))


@guarded
def decode(
    codes: Tensor,
    scales: Tensor | None,
    zero_points: Tensor | None,
    tensor_scale: Tensor | None,
    format: Format,
    shape: Sequence[int],
    dtype: torch.dtype | None,
    threads: int | None,
) -> Tensor:
    parts = codes, scales, zero_points, tensor_scale
    return _decode(*parts, format.text, shape, _to_dtype(dtype), threads)


def _to_dtype(dtype: Any) -> torch.dtype:
    if dtype is None:
        return torch.float32
    check_dtype(dtype)
    return dtype


def _to_strided(values: Tensor) -> Tensor:
    if type(values) is not Tensor and type(values) is not Parameter:
        from .tensors import without_subclass

        values = without_subclass(values)
    if values.is_nested:
        raise RuntimeError("a nested tensor has no single shape; quantize its parts")
    return values if values.layout is torch.strided else values.detach().to_dense()


def _seed_for(values: Tensor, seed: int | None) -> Tensor:
    """It lies with the values, so that a CUDA graph draws anew each time that it is replayed."""
    if seed is not None:
        signed = seed - 2**64 if seed >= 2**63 else seed
        return torch.full((), signed, dtype=torch.int64, device=values.device)
    # The 63 bits of `random_`, which vmap could not draw for each sample.
    return torch.randint(-1, 2**63 - 1, (), device=values.device) + 1
