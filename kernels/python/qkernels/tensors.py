"""Where a tensor becomes an address. `shortcut` repeats the checks of the usual case.

A tensor's own account of itself is not enough: fake, functionalized and zero tensors, and those
whose storage was freed, all claim to be contiguous CPU float32. So each address is held against
the storage. Everything here runs under `calls.guarded`, where no `__torch_function__` can answer.
"""

from __future__ import annotations

from typing import Callable

import torch
from torch import Tensor, empty_like, float32

_NO_DATA = "the tensor has no data behind it: it is fake or wrapped, or its storage has shrunk"

# Unbound, since an attribute of one tensor can hide a method.
_data_ptr = Tensor.data_ptr
_storage = Tensor.untyped_storage
_is_contiguous = Tensor.is_contiguous
_is_neg = Tensor.is_neg
_dispatch_modes = torch._C._len_torch_dispatch_stack


def address_of(tensor: Tensor, size: int) -> int:
    """The address of `size` bytes. It holds while the tensor lives and no foreign code runs."""
    storage = _storage(tensor)
    address = _data_ptr(tensor)
    start = storage.data_ptr()
    if size and not (start and start <= address <= start + storage.nbytes() - size):
        raise RuntimeError(_NO_DATA)
    return address


def address_of_new(tensor: Tensor, size: int) -> int:
    """The same for what torch has just allocated. Only a dispatch mode can tamper with that."""
    if not _dispatch_modes():
        return _data_ptr(tensor)
    return Pointer(tensor, size)._as_parameter_


class Pointer:
    """A ctypes argument with room for `size` bytes. It keeps its storage alive."""

    __slots__ = ("_as_parameter_", "storage")

    def __init__(self, tensor: Tensor, size: int) -> None:
        self.storage = _storage(tensor)
        self._as_parameter_ = address_of(tensor, size)
        if not tensor.is_cpu:
            raise RuntimeError(f"expected a CPU tensor, not one on {tensor.device}")


def to_dense(tensor: Tensor) -> Tensor:
    """A plain, contiguous float32 tensor with these values; a copy only where one is needed."""
    if type(tensor) is not Tensor:
        tensor = _without_subclass(tensor)
    if tensor.dtype is not torch.float32:
        raise RuntimeError(f"expected a float32 tensor, not {tensor.dtype}")
    if not tensor.is_cpu:
        raise RuntimeError(f"expected a CPU tensor, not one on {tensor.device}")
    if tensor.layout is not torch.strided or tensor.is_nested:
        raise RuntimeError("expected a dense tensor, not a sparse, nested or MKL-DNN one")
    if tensor.is_contiguous() and not tensor.is_neg() and _data_ptr(tensor) % 4 == 0:
        return tensor
    check_extent(tensor)
    return tensor.detach().clone(memory_format=torch.contiguous_format)


def usual_address(tensor: Tensor) -> int:
    """The address where the tensor needs no copy and no dispatch mode is at work; otherwise 0.

    It makes the checks of `to_dense` and `address_of` in one go, since on small tensors each Python
    call shows. Tensors that are not strided are not contiguous, or have no storage.
    """
    if (
        type(tensor) is Tensor
        and tensor.dtype is float32
        and tensor.is_cpu
        and not (tensor.is_nested or _is_neg(tensor) or _dispatch_modes())
        and _is_contiguous(tensor)
    ):
        storage, address = _storage(tensor), _data_ptr(tensor)
        start = storage.data_ptr()
        if start and 0 <= address - start <= len(storage) - tensor.nbytes and not address & 3:
            return address
    return 0


def open_pair(
    tensor: Tensor, allocate: Callable[[Tensor], Tensor] = empty_like
) -> tuple[Tensor, Tensor, int, int, int]:
    """The dense input, a result for it, their addresses, and the number of elements."""
    if source := usual_address(tensor):
        result = allocate(tensor)
        return tensor, result, source, _data_ptr(result), tensor.nbytes // 4
    tensor = to_dense(tensor)
    result, size = allocate(tensor), tensor.nbytes
    return tensor, result, address_of(tensor, size), address_of_new(result, size), size // 4


def check_extent(tensor: Tensor) -> None:
    """torch itself would read past the end of a storage that has shrunk."""
    last = sum((length - 1) * stride for length, stride in zip(tensor.shape, tensor.stride()))
    address_of(tensor, tensor.element_size() * (last + 1) if tensor.numel() else 0)


def _without_subclass(tensor: Tensor) -> Tensor:
    if not issubclass(type(tensor), Tensor):
        raise TypeError(f"expected a tensor, not {type(tensor).__name__}")
    plain = Tensor.detach(tensor)
    if type(plain) is not Tensor:
        raise RuntimeError(f"a {type(tensor).__name__} does not give access to its values")
    return plain
