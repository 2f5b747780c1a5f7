"""Where a CUDA tensor becomes an address, held against its storage as in `tensors`.

A bad address costs more on a GPU: the fault comes later, and ends its use in that process.
"""

from __future__ import annotations

from typing import Any, Callable

import torch
from torch import Tensor

from .tensors import _NO_DATA, _without_subclass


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


class DevicePointer:
    """A ctypes argument with room for `size` bytes.

    It keeps its storage alive until the kernel is queued. From then on torch's allocator hands
    that memory only to later work on the same stream.
    """

    __slots__ = ("_as_parameter_", "storage")

    def __init__(self, tensor: Tensor, size: int) -> None:
        self.storage = storage = Tensor.untyped_storage(tensor)
        self._as_parameter_ = address = Tensor.data_ptr(tensor)
        start = storage.data_ptr()
        if size and not (start and start <= address <= start + storage.nbytes() - size):
            raise RuntimeError(_NO_DATA)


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
    # torch itself would read past the end of a storage that has shrunk.
    last = sum((length - 1) * stride for length, stride in zip(tensor.shape, tensor.stride()))
    DevicePointer(tensor, 4 * (last + 1) if tensor.numel() else 0)
    return tensor.detach().clone(memory_format=torch.contiguous_format)
