"""Where a tensor becomes an address: every kernel's checks of its tensors.

A tensor's own account of itself is not enough: fake, functionalized and zero tensors, and those
whose storage was freed, all claim to be contiguous CPU float32. So each address is held against
the storage, even a result's, since a dispatch mode may have allocated it.

Everything here runs inside `guard`, where no `__torch_function__` can answer. Converting a
number, unwrapping a subclass, allocating and drawing can still run any code, so a caller takes its
addresses last.
"""

from __future__ import annotations

import torch
from torch import Tensor, float32, strided
from torch.nn import Parameter

_NO_DATA = "has no data behind it: it is fake or wrapped, or its storage has shrunk"

# Unbound, since an attribute of one tensor can hide a method.
_data_ptr = Tensor.data_ptr
_storage = Tensor.untyped_storage
_is_contiguous = Tensor.is_contiguous
_is_neg = Tensor.is_neg


def to_dense(tensor: Tensor, on_gpu: bool = False) -> Tensor:
    """A plain, contiguous float32 tensor with these values; `tensor` itself if it is one."""
    if type(tensor) is not Tensor and type(tensor) is not Parameter:
        tensor = without_subclass(tensor)
    is_narrow = tensor.dtype is not float32
    if is_narrow and tensor.dtype not in (torch.bfloat16, torch.float16):
        raise RuntimeError(f"expected a float32 tensor, or float16 or bfloat16, not {tensor.dtype}")
    if not (tensor.is_cuda if on_gpu else tensor.is_cpu):
        raise _wrong_device(tensor, on_gpu)
    if tensor.layout is not strided or tensor.is_nested:
        others = "sparse or nested" if on_gpu else "sparse, nested or MKL-DNN"
        raise RuntimeError(f"expected a dense tensor, not a {others} one")
    if _is_contiguous(tensor) and not (is_narrow or _is_neg(tensor) or _data_ptr(tensor) & 3):
        return tensor
    check_extent(tensor, on_gpu)
    return Tensor.detach(tensor).to(float32, copy=True, memory_format=torch.contiguous_format)


def to_contiguous(tensor: Tensor, on_gpu: bool, name: str = "") -> Tensor:
    """This dense tensor, or a copy where the library cannot read it as it lies."""
    if _is_contiguous(tensor) and not (_is_neg(tensor) or _data_ptr(tensor) % tensor.itemsize):
        return tensor
    check_extent(tensor, on_gpu, name)
    return Tensor.detach(tensor).clone(memory_format=torch.contiguous_format)


def address_of(tensor: Tensor, size: int, on_gpu: bool = False, name: str = "") -> int:
    """The address of `size` bytes. It holds while the tensor lives and no foreign code runs."""
    storage = _storage(tensor)
    address = _data_ptr(tensor)
    start = storage.data_ptr()
    if size and not (start and start <= address <= start + len(storage) - size):
        raise RuntimeError(" ".join(filter(None, ["the", name, "tensor", _NO_DATA])))
    if not (tensor.is_cuda if on_gpu else tensor.is_cpu):
        raise _wrong_device(tensor, on_gpu)
    return address


def check_extent(tensor: Tensor, on_gpu: bool = False, name: str = "") -> None:
    """torch itself would read past the end of a storage that has shrunk."""
    last = sum((length - 1) * stride for length, stride in zip(tensor.shape, tensor.stride()))
    size = tensor.element_size() * (int(last) + 1) if tensor.nbytes else 0
    address_of(tensor, size, on_gpu, name)


def without_subclass(tensor: Tensor) -> Tensor:
    if not issubclass(type(tensor), Tensor):
        raise TypeError(f"expected a tensor, not {type(tensor).__name__}")
    plain = Tensor.detach(tensor)
    if type(plain) is not Tensor:
        raise RuntimeError(f"a {type(tensor).__name__} does not give access to its values")
    return plain


def _wrong_device(tensor: Tensor, on_gpu: bool) -> RuntimeError:
    expected = "CUDA" if on_gpu else "CPU"
    return RuntimeError(f"expected a {expected} tensor, not one on {tensor.device}")
