"""Rounds torch tensors."""

from __future__ import annotations

import torch
from torch import Tensor

from .formats import Format
from .guard import guarded
from .kernel import Arrays, run
from .request import Request, make_request, order_axes
from .seeds import draw_seed
from .tensors import address_of, check_extent, to_dense, without_subclass


@guarded
def round_tensor(
    values: Tensor, format: Format | str, rounding: str, seed: int | None, threads: int | None
) -> Tensor:
    request = make_request(format, rounding, seed, threads)
    values = _to_strided_float32(values)
    if request.axis is None and values.is_contiguous():
        return _round_in_order(values, request, None)
    axes = order_axes(request, values.stride())
    result = _round_in_order(values.detach().permute(axes.order), request, axes.axis)
    return result.permute(axes.inverse)


def _to_strided_float32(values: Tensor) -> Tensor:
    if not issubclass(type(values), Tensor):
        raise TypeError(f"expected a torch tensor or a numpy array, not {type(values).__name__}")
    if type(values) is not Tensor:
        values = without_subclass(values)
    if values.dtype not in (torch.float32, torch.float16, torch.bfloat16):
        raise TypeError(f"expected float32, float16 or bfloat16 values, not {values.dtype}")
    if not values.is_cpu:
        raise RuntimeError(f"qkernels runs on the CPU; this tensor is on {values.device}")
    if values.is_nested:
        raise RuntimeError("a nested tensor has no single shape; quantize its parts")
    if values.layout is not torch.strided:
        values = values.detach().to_dense()
    if values.dtype is torch.float32:
        return values
    check_extent(values)
    return values.detach().float()


def _round_in_order(values: Tensor, request: Request, axis: int | None) -> Tensor:
    seed = draw_seed() if request.stochastic and request.seed is None else request.seed
    values = to_dense(values)
    result, size = torch.empty_like(values), values.nbytes
    arrays = Arrays(address_of(values, size), address_of(result, size), values.shape, axis)
    run(request.kernel, arrays, seed, request.threads or torch.get_num_threads())
    return result
