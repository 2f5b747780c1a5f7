"""The operators under vmap.

One call serves all samples where no scale or noise spans more than a row. Otherwise each sample has
a call, and so the scale and the noise that it would have alone.
"""

from __future__ import annotations

from typing import Any, Callable, Sequence

import torch
from torch import Tensor

from . import dispatch
from .formats import Block
from .kernel import read_format
from .layout import has_tensor_wide_scale


def quantize(batch: Any, dims: Sequence[Any], *arguments: Any) -> tuple[Tensor, int]:
    values, format, seed, *rest = arguments
    if seed is None and _rows_are_independent(format, values.ndim - 1):
        return dispatch.quantize(values.movedim(dims[0], 0), format, None, *rest), 0
    results = for_each(dispatch.quantize, batch.batch_size, dims, arguments)
    return torch.stack(results)[: batch.batch_size], 0


def encode(batch: Any, dims: Sequence[Any], *arguments: Any) -> tuple[list[Tensor], list[int]]:
    values, format, seed, threads = arguments
    if seed is None and _rows_are_independent(format, values.ndim - 1):
        parts = dispatch.encode(values.movedim(dims[0], 0), format, None, threads)
        # NV's given tensor scale has no dimensions.
        parts = [part if part.ndim else part.expand(batch.batch_size) for part in parts]
    else:
        results = for_each(dispatch.encode, batch.batch_size, dims, arguments)
        parts = [torch.stack(part)[: batch.batch_size] for part in zip(*results)]
    return parts, [0] * len(parts)


def decode(batch: Any, dims: Sequence[Any], *arguments: Any) -> tuple[Tensor, int]:
    *parts, format, shape, dtype, threads = arguments
    size = batch.batch_size
    if parts[3] is not None or not _rows_are_independent(format, len(shape)):
        return torch.stack(for_each(dispatch.decode, size, dims, arguments))[:size], 0
    parts = [_batch_first(part, dim, size) for part, dim in zip(parts, dims)]
    return dispatch.decode(*parts, format, [size, *shape], dtype, threads), 0


def restore(batch: Any, dims: Sequence[Any], *arguments: Any) -> tuple[list[Tensor], list[int]]:
    results = for_each(dispatch.restore, batch.batch_size, dims, arguments)
    parts = [torch.stack(part) for part in zip(*results)]
    return parts, [0] * len(parts)


def _rows_are_independent(text: str, dimensions: int) -> bool:
    """Whether the format means the same with one more dimension in front of these."""
    format, _ = read_format(text)
    axis = getattr(format, "axis", -1)
    if isinstance(format, Block) or has_tensor_wide_scale(format) or axis is None:
        return False
    return bool(-dimensions <= axis < 0)


def _batch_first(part: Tensor | None, dim: int | None, size: int) -> Tensor | None:
    if part is None:
        return None
    return part.expand(size, *part.shape) if dim is None else part.movedim(dim, 0)


def for_each(
    operator: Callable[..., Any], size: int, dims: Sequence[Any], arguments: Sequence[Any]
) -> list[Any]:
    """An empty batch gets one sample of zeros, which tells the shapes."""

    def sample(argument: Any, dim: Any, index: int) -> Any:
        if not isinstance(dim, int):
            return argument
        if size == 0:
            return argument.new_zeros(argument.shape[:dim] + argument.shape[dim + 1 :])
        return argument.select(dim, index)

    return [
        operator(*(sample(argument, dim, index) for argument, dim in zip(arguments, dims)))
        for index in range(max(size, 1))
    ]
