"""The public functions, for torch tensors. torch.compile traces all of this."""

from __future__ import annotations

import operator
from typing import Any, Sequence

import torch
from torch import Tensor
from torch.nn import Parameter

from . import dispatch, tensor_kernels
from .formats import Format
from .gradients import straight_through
from .guard import Function, guarded, is_tracing
from .layout import check_axis
from .signatures import check_dtype, check_values
from .weight_view import WeightView


def _entry(function: Function) -> Function:
    """Without operators, a call breaks the graph as a whole."""
    return function if dispatch.HAS_OPERATORS else guarded(function)


def is_recorded() -> bool:
    """By torch.compile or torch.export."""
    return dispatch.HAS_OPERATORS and torch.compiler.is_compiling()


@_entry
def quantize(
    values: Tensor,
    format: Format,
    stochastic: bool,
    seed: int | None,
    dtype: torch.dtype | None,
    threads: int | None,
) -> Tensor:
    values = _to_strided(_to_plain(values))
    seeds = _seed_for(values, seed) if stochastic else None
    return dispatch.quantize(values, format.text, seeds, _to_dtype(dtype), threads)


@_entry
def encode(
    values: Tensor, format: Format, stochastic: bool, seed: int | None, threads: int | None
) -> tuple[Tensor, ...]:
    values = _to_strided(_to_plain(values))
    seeds = _seed_for(values, seed) if stochastic else None
    return tuple(dispatch.encode(values, format.text, seeds, threads))


@_entry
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
    # torch.jit.trace cannot record an operator's symbolic shape.
    run = guarded(tensor_kernels.decode) if is_tracing() else dispatch.decode
    return run(*parts, format.text, shape, _to_dtype(dtype), threads)


def fake_quantize(
    values: Tensor,
    forward: Format | None,
    backward: Format | None,
    stochastic: bool,
    backward_stochastic: bool,
    seed: int | None,
) -> Tensor:
    values = _to_tensor(values)
    check_values(values)
    values = _to_strided(values)
    if backward is None and forward is None:
        return values
    if backward is not None:
        check_axis(backward, values.ndim)
    arguments = (
        values,
        None if forward is None else forward.text,
        None if backward is None else backward.text,
        _seed_for(values, seed) if stochastic else None,
        _backward_seed_for(values, seed) if backward_stochastic else None,
    )
    # A recording keeps an operator's gradient, but not that of an autograd function.
    if is_recorded():
        result: Tensor = torch.ops.qkernels.fake_quantize.default(*arguments)
        return result
    return straight_through(*arguments)


def _to_dtype(dtype: Any) -> torch.dtype:
    if dtype is None:
        return torch.float32
    check_dtype(dtype)
    checked: torch.dtype = dtype
    return checked


def _to_tensor(values: Tensor | WeightView) -> Tensor:
    if isinstance(values, WeightView):
        return values.read()
    if not issubclass(type(values), Tensor):
        raise TypeError(f"expected a torch tensor or a numpy array, not {type(values).__name__}")
    return values


def _to_plain(values: Tensor) -> Tensor:
    """Drops a subclass, unless it dispatches operators itself, as a fake tensor does."""
    if type(values) is Tensor or type(values) is Parameter or is_recorded():
        return values
    values = _to_tensor(values)
    with torch.DisableTorchFunction():
        return Tensor.detach(values)


def _to_strided(values: Tensor) -> Tensor:
    if values.is_nested:
        raise RuntimeError("a nested tensor has no single shape; quantize its parts")
    return values if values.layout is torch.strided else values.to_dense()


def _seed_for(values: Tensor, seed: int | None) -> Tensor:
    """It lies with the values, so that a CUDA graph draws anew each time that it is replayed."""
    if seed is not None:
        # torch.compile keeps only a seed that fits an int64 symbolic.
        signed = operator.index(seed) - 2**64 if seed >= 2**63 else seed
        return torch.full((), signed, dtype=torch.int64, device=values.device)
    # The 63 bits of `random_`, which vmap could not draw for each sample.
    return torch.randint(-1, 2**63 - 1, (), device=values.device) + 1


def _backward_seed_for(values: Tensor, seed: int | None) -> Tensor:
    return _seed_for(values, None) if seed is None else ~_seed_for(values, seed)
