"""One function for each family of kernels, on CUDA tensors.

Each converts its numbers first and takes addresses last, as `qkernels.tensors` requires.
bfloat16 and float16 are widened for the kernel, and its result is rounded back to them.
Noise is drawn as upstream draws it, so a seeded run has upstream's bits. It lies in the tensor that
the result then overwrites.
"""

from __future__ import annotations

from ctypes import Array, addressof, c_float
from typing import Any, cast

import torch
from qkernels.cuda_library import HAS_CUDA, check_status
from qkernels.guard import Function, guarded
from qkernels.library import qk
from qkernels.tensors import address_of, to_dense
from torch import Tensor

from . import no_cuda
from .arguments import (
    VALID_ACTIVATIONS,
    VALID_BLOCKS,
    VALID_FIXED,
    VALID_FLOATS,
    VALID_POSITS,
    check_hints,
    split_shape,
    to_fixed_flags,
    to_float,
    to_int32,
)


def on_gpu(function: Function) -> Function:
    """Makes a function of `quant_cuda`: in a CPU-only build, one that names the other build."""
    return guarded(function) if HAS_CUDA else cast(Function, getattr(no_cuda, function.__name__))


def _launch(kernel: Any, a: Tensor, arguments: tuple[Any, ...], valid_formats: str = "") -> None:
    device = a.get_device()
    stream = torch.cuda.current_stream(device).cuda_stream
    check_status(kernel(*arguments, device, stream), device, valid_formats)


def _address(tensor: Tensor) -> int:
    """The tensor must live until its kernel is queued.

    From then on torch's allocator hands that memory only to later work on the same stream.
    """
    return address_of(tensor, tensor.nbytes, on_gpu=True)


def _count(tensor: Tensor) -> int:
    """Under torch.jit.trace, `numel` gives a tensor."""
    return tensor.nbytes // 4


def _arrays(a: Tensor, result: Tensor, stochastic: bool) -> tuple[Any, ...]:
    """The input, the noise and the output."""
    target = _address(result)
    return _address(a), target if stochastic else None, target


def _result_for(a: Tensor, with_random_words: bool) -> Tensor:
    result = torch.empty_like(a)
    if with_random_words:
        result.view(torch.int32).random_(0, 2**31 - 1)
    return result


def round_float(given: Tensor, man: int, exp: int, dialect: int, stochastic: bool) -> Tensor:
    widths = to_int32(exp), to_int32(man)
    a = to_dense(given, on_gpu=True)
    result = _result_for(a, stochastic)
    arguments = *_arrays(a, result, stochastic), _count(a), *widths, dialect
    _launch(qk.qk_cuda_float, a, arguments, VALID_FLOATS)
    return result if a is given else result.to(given.dtype)


def round_fixed(
    given: Tensor, wl: int, fl: int, clamp: bool, symmetric: bool, stochastic: bool, masked: bool
) -> tuple[Tensor, ...]:
    """Returns the result, and then the mask if there is one."""
    flags = to_fixed_flags(clamp, symmetric)
    widths = to_int32(wl), to_int32(fl)
    a = to_dense(given, on_gpu=True)
    result = torch.rand_like(a) if stochastic else torch.empty_like(a)
    mask = torch.empty_like(a, dtype=torch.uint8) if masked else None
    clamped = None if mask is None else _address(mask)
    arguments = *_arrays(a, result, stochastic), clamped, _count(a), *widths, flags
    _launch(qk.qk_cuda_fixed, a, arguments, VALID_FIXED)
    result = result if a is given else result.to(given.dtype)
    return (result,) if mask is None else (result, mask)


def round_block(given: Tensor, wl: int, dim: int, stochastic: bool) -> Tensor:
    wl, dim = to_int32(wl), to_int32(dim)
    a = to_dense(given, on_gpu=True)
    outer, blocks, inner = map(int, split_shape(a, dim))
    result = _result_for(a, stochastic)
    scratch = a.new_empty(blocks if a.nbytes else 0)
    arguments = *_arrays(a, result, stochastic), _address(scratch), outer, blocks, inner, wl
    _launch(qk.qk_cuda_block, a, arguments, VALID_BLOCKS)
    return result if a is given else result.to(given.dtype)


def simulate_block(given: Tensor, wl: int, stochastic: bool) -> Tensor:
    wl = to_int32(wl)
    a = to_dense(given, on_gpu=True)
    # To nearest, upstream draws words that it never uses, which moves the generator all the same.
    result = torch.rand_like(a) if stochastic else _result_for(a, with_random_words=True)
    scratch = a.new_empty(1)
    arguments = *_arrays(a, result, stochastic), _address(scratch), _count(a), wl
    _launch(qk.qk_cuda_block_simulated, a, arguments, VALID_BLOCKS)
    return result if a is given else result.to(given.dtype)


def round_posit(given: Tensor, nsize: int, es: int, scale: float) -> Tensor:
    rest = to_int32(nsize), to_int32(es), to_float(scale)
    a = to_dense(given, on_gpu=True)
    result = torch.empty_like(a)
    _launch(qk.qk_cuda_posit, a, (_address(a), _address(result), _count(a), *rest), VALID_POSITS)
    return result if a is given else result.to(given.dtype)


def activate_posit(given: Tensor, nsize: int, es: int, scale: float, activation: int) -> Tensor:
    """As upstream, checks the types of `es` and `scale` and otherwise ignores them."""
    nsize, _, _ = to_int32(nsize), to_int32(es), to_float(scale)
    a = to_dense(given, on_gpu=True)
    result = torch.empty_like(a)
    arguments = _address(a), _address(result), _count(a), nsize, activation
    _launch(qk.qk_cuda_posit_activation, a, arguments, VALID_ACTIVATIONS)
    return result if a is given else result.to(given.dtype)


def _upload(a: Tensor, values: int, length: int) -> Tensor:
    """torch's own copy from the host would wait for the GPU, which a capture forbids."""
    column = a.new_empty(length)
    _launch(qk.qk_cuda_upload, a, (values, _address(column), length))
    return column


def _column_beside(a: Tensor, column: Tensor) -> Tensor:
    if not (isinstance(column, Tensor) and column.is_cuda):
        column = to_dense(column)
        return _upload(a, address_of(column, column.nbytes), _count(column))
    if column.get_device() != a.get_device():
        raise RuntimeError(f"expected a table on the CPU or {a.device}, not on {column.device}")
    return to_dense(column, on_gpu=True)


def _look_up(a: Tensor, scale: float, table: Tensor, hints: Tensor | None = None) -> Tensor:
    if hints is not None:
        check_hints(table, hints)
    result = torch.empty_like(a)
    columns = _address(table), None if hints is None else _address(hints)
    arguments = _address(a), _address(result), _count(a), *columns, _count(table), scale
    _launch(qk.qk_cuda_table, a, arguments)
    return result


def round_table(given: Tensor, scale: float, *columns: Tensor) -> Tensor:
    """Takes the nearest entry of the first column, unless a column of hints follows it."""
    scale = to_float(scale)
    a = to_dense(given, on_gpu=True)
    result = _look_up(a, scale, *(_column_beside(a, column) for column in columns))
    return result if a is given else result.to(given.dtype)


def round_constant_table(given: Tensor, scale: float, table: Array[c_float]) -> Tensor:
    scale = to_float(scale)
    a = to_dense(given, on_gpu=True)
    result = _look_up(a, scale, _upload(a, addressof(table), len(table)))
    return result if a is given else result.to(given.dtype)
