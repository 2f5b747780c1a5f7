"""What a kernel needs to know of a CUDA tensor: its address, its device and its stream."""

from __future__ import annotations

from typing import Any, Callable

import torch
from torch import Tensor

from .tensors import _without_subclass, address_of, check_extent


def _public_current_stream(device: int) -> int:
    stream: int = torch.cuda.current_stream(device).cuda_stream
    return stream


def queue_of(tensor: Tensor) -> tuple[int, int]:
    """The tensor's device and this thread's current stream on it, which end every kernel's call."""
    device = tensor.get_device()
    # The private function, which torch's own compiler calls, makes no Stream object.
    find: Callable[[int], int] = getattr(
        torch._C, "_cuda_getCurrentRawStream", _public_current_stream
    )
    return device, find(device)


def address(tensor: Tensor) -> int:
    """The tensor must live until its kernel is queued.

    From then on torch's allocator hands that memory only to later work on the same stream.
    """
    return address_of(tensor, tensor.nbytes)


def is_on_gpu(value: Any) -> bool:
    return isinstance(value, Tensor) and value.is_cuda


def to_dense_on_gpu(tensor: Tensor) -> Tensor:
    """A plain, contiguous float32 tensor with these values; a copy only where one is needed."""
    if type(tensor) is not Tensor:
        tensor = _without_subclass(tensor)
    if tensor.dtype is not torch.float32:
        raise RuntimeError(f"expected a float32 tensor, not {tensor.dtype}")
    if not tensor.is_cuda:
        raise RuntimeError(f"expected a CUDA tensor, not one on {tensor.device}")
    if tensor.layout is not torch.strided or tensor.is_nested:
        raise RuntimeError("expected a dense tensor, not a sparse or nested one")
    if tensor.is_contiguous() and not tensor.is_neg():
        return tensor
    check_extent(tensor)
    return tensor.detach().clone(memory_format=torch.contiguous_format)
