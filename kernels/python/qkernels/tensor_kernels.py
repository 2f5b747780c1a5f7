"""What the operators do with real tensors, on the CPU or a GPU.

Anybody can call an operator, so each checks all of its arguments. Each takes its addresses last,
as `tensors` requires. `format` is a name or a format's `text`, and a `seed` makes rounding
stochastic.
"""

from __future__ import annotations

import ctypes
from typing import Any, Sequence

import torch
from torch import Tensor, float32, get_num_threads

from . import cuda_library, library
from .formats import Block
from .guard import behind_operator, guarded
from .kernel import Kernel, kernel_of
from .layout import PART_NAMES, check_parts, has_tensor_wide_scale
from .request import to_threads
from .signatures import DTYPES, VALUE_TYPES, check_dtype, check_rounding, empty_result
from .tensors import address_of, check_extent, to_contiguous
from .torch_hook import has_operators

operator_kernel = behind_operator if has_operators(torch) else guarded


@operator_kernel
def quantize(
    values: Tensor, format: str, seed: Tensor | None, dtype: torch.dtype, threads: int | None
) -> Tensor:
    on_gpu = is_on_gpu(values, "values")
    kernel = kernel_of(format, values.shape)
    check_rounding(values, kernel.format, seed)
    check_dtype(dtype)
    result = target = empty_result(values, dtype, seed is not None)
    order = kernel.order if result.is_contiguous() else kernel.order_for(result.stride())
    if order:
        check_extent(values, on_gpu)
        values, target = Tensor.detach(values).permute(order), result.permute(order)
    source = to_contiguous(values, on_gpu)
    if isinstance(kernel.format, Block) or (on_gpu and _is_long_table(kernel)):
        _quantize_as_float32(kernel, source, target, order or range(values.ndim), seed, threads)
        return result
    rounded = _writable_for(target, dtype)
    scratch = _scratch_for(kernel, source) if on_gpu else None
    host_seed, device_seed = _read_seed(seed)
    arrays = _array_of(kernel, source, on_gpu), _array_of(kernel, rounded, on_gpu)
    conversion = kernel.conversion(library.QUANTIZE, host_seed, *arrays)
    _convert(kernel, conversion, source, device_seed, scratch, threads)
    if rounded is not target:
        target.copy_(rounded)
    return result


@operator_kernel
def encode(
    values: Tensor, format: str, seed: Tensor | None, threads: int | None
) -> tuple[Tensor, ...]:
    """Returns those of PART_NAMES that the format has."""
    on_gpu = is_on_gpu(values, "values")
    kernel = kernel_of(format, values.shape)
    check_rounding(values, kernel.format, seed)
    if kernel.order:
        check_extent(values, on_gpu)
        values = Tensor.detach(values).permute(kernel.order)
    source = to_contiguous(values, on_gpu)
    parts = empty_parts(kernel, source)
    scratch = _scratch_for(kernel, source) if on_gpu else None
    host_seed, device_seed = _read_seed(seed)
    array, addresses = _array_of(kernel, source, on_gpu), addresses_of(kernel, parts, on_gpu)
    conversion = kernel.conversion(library.ENCODE, host_seed, array, None, addresses)
    _convert(kernel, conversion, source, device_seed, scratch, threads)
    return tuple(parts)


@operator_kernel
def decode(
    codes: Tensor,
    scales: Tensor | None,
    zero_points: Tensor | None,
    tensor_scale: Tensor | None,
    format: str,
    shape: Sequence[int],
    dtype: torch.dtype,
    threads: int | None,
) -> Tensor:
    on_gpu = is_on_gpu(codes, "codes")
    kernel = kernel_of(format, tuple(shape))
    check_dtype(dtype)
    parts = read_parts(kernel, (codes, scales, zero_points, tensor_scale), on_gpu)
    # torch reads a shape sooner as a keyword.
    result = codes.new_empty(size=kernel.shape, dtype=dtype)
    target = result.permute(kernel.order) if kernel.order else result
    decoded = _writable_for(target, dtype)
    array, addresses = _array_of(kernel, decoded, on_gpu), addresses_of(kernel, parts, on_gpu)
    conversion = kernel.conversion(library.DECODE, None, None, array, addresses)
    _convert(kernel, conversion, codes, 0, None, threads)
    if decoded is not target:
        target.copy_(decoded)
    return result


@operator_kernel
def fake_quantize(
    values: Tensor,
    format: str | None,
    backward: str | None,
    seed: Tensor | None,
    backward_seed: Tensor | None,
) -> Tensor:
    if format is not None:
        return quantize(values, format, seed, values.dtype, None)
    check_extent(values, is_on_gpu(values, "values"))
    return Tensor.clone(values)


def is_on_gpu(tensor: Tensor, name: str) -> bool:
    if tensor.layout is not torch.strided or tensor.is_nested:
        raise RuntimeError(f"{name} must be dense, not sparse, nested or MKL-DNN")
    if tensor.is_cuda:
        cuda_library.check_build()
        return True
    if not tensor.is_cpu:
        raise RuntimeError(
            f"qkernels runs on the CPU and on CUDA GPUs, but {name} are on {tensor.device}; "
            "move them with `.cpu()`"
        )
    return False


def _writable_for(target: Tensor, dtype: torch.dtype) -> Tensor:
    """`target` itself if the library can write `dtype` to it."""
    fits = target.is_contiguous() and target.dtype is dtype
    return target if fits else target.new_empty(target.shape, dtype=dtype)


def _array_of(kernel: Kernel, values: Tensor, on_gpu: bool) -> tuple[int, int]:
    dtype = values.dtype
    return address_of(values, kernel.count * dtype.itemsize, on_gpu), VALUE_TYPES[dtype]


def empty_parts(kernel: Kernel, beside: Tensor) -> list[Tensor]:
    return [beside.new_empty(size=slot.shape, dtype=DTYPES[slot.dtype]) for slot in kernel.slots]


def read_parts(kernel: Kernel, given: Sequence[Any], on_gpu: bool) -> list[Tensor]:
    """One for each slot. `check_parts` takes longer, and only words a mistake."""
    parts: list[Tensor] = []
    for position, dtype, shape, _, _ in kernel.slots:
        part, name = given[position], PART_NAMES[position]
        if part is None or part.dtype is not DTYPES[dtype] or part.shape != shape:
            check_parts(kernel.format, kernel.shape, given)
        if parts and (
            is_on_gpu(part, name) != on_gpu
            or (on_gpu and part.get_device() != parts[0].get_device())
        ):
            raise ValueError(f"codes are on {parts[0].device}, but {name} on {part.device}")
        parts.append(to_contiguous(part, on_gpu, name))
    for position in kernel.absent_parts:
        if given[position] is not None:
            check_parts(kernel.format, kernel.shape, given)
    return parts


def addresses_of(kernel: Kernel, parts: Sequence[Tensor], on_gpu: bool) -> list[int]:
    return [
        address_of(part, slot.size, on_gpu, PART_NAMES[slot.position])
        for slot, part in zip(kernel.slots, parts)
    ]


def _read_seed(seed: Tensor | None) -> tuple[int | None, int]:
    """The seed for the call, and the address of one on the GPU that replaces it."""
    if seed is None:
        return None, 0
    if seed.is_cuda:
        return 0, address_of(seed, 8, on_gpu=True)
    return ctypes.c_uint64.from_address(address_of(seed, 8)).value, 0


def _scratch_for(kernel: Kernel, values: Tensor) -> Tensor | None:
    if not has_tensor_wide_scale(kernel.format):
        return None
    return values.new_empty(cuda_library.SCRATCH_BYTES // 4, dtype=float32)


def _convert(
    kernel: Kernel,
    conversion: bytes,
    beside: Tensor,
    device_seed: int,
    scratch: Tensor | None,
    threads: int | None,
) -> None:
    if beside.is_cuda:
        _launch(library.qk.qk_cuda_convert, beside, conversion, device_seed, _on_gpu(scratch))
    else:
        library.convert(conversion, 4 * kernel.count, to_threads(threads) or get_num_threads())


def _on_gpu(tensor: Tensor | None) -> int:
    """Once a kernel is queued, torch hands its memory only to later work on the same stream."""
    return 0 if tensor is None else address_of(tensor, tensor.nbytes, on_gpu=True)


def _launch(function: Any, beside: Tensor, *arguments: Any) -> None:
    device = beside.get_device()
    stream = torch.cuda.current_stream(device).cuda_stream
    cuda_library.check_status(function(*arguments, device, stream), device)


def _is_long_table(kernel: Kernel) -> bool:
    return bool(kernel.description.entry_count > cuda_library.MOST_ENTRIES)


def _upload_entries(kernel: Kernel, beside: Tensor) -> Tensor:
    """torch's own copy from the host would wait for the GPU, which a capture forbids."""
    count = kernel.description.entry_count
    entries = beside.new_empty(count, dtype=float32)
    _launch(library.qk.qk_cuda_upload, beside, kernel.description.entries, _on_gpu(entries), count)
    return entries


def _quantize_as_float32(
    kernel: Kernel,
    source: Tensor,
    target: Tensor,
    order: Sequence[int],
    seed: Tensor | None,
    threads: int | None,
) -> None:
    on_gpu, size = source.is_cuda, 4 * kernel.count
    if source.dtype is not float32:
        check_extent(source, on_gpu)
        source = Tensor.detach(source).float()
    rounded = _writable_for(target, float32)
    entries = _upload_entries(kernel, source) if _is_long_table(kernel) else None
    scratch = source.new_empty(kernel.blocks_in(order)[0] if size else 0) if on_gpu else None
    host_seed, device_seed = _read_seed(seed)
    arrays = address_of(source, size, on_gpu), address_of(rounded, size, on_gpu)
    call = kernel.float32_call(*arrays, order, host_seed, _on_gpu(entries))
    if on_gpu:
        _launch(library.qk.qk_cuda_run, source, call, device_seed, _on_gpu(scratch))
    else:
        library.run(call, size, lambda: to_threads(threads) or get_num_threads())
    if rounded is not target:
        target.copy_(rounded)
