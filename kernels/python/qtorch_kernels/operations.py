"""One function for each family of kernels, on tensors.

Each converts its numbers first and takes addresses last, since a conversion can run any code.
"""

from __future__ import annotations

import math

import torch
from torch import Tensor

from . import library
from .arguments import to_flag, to_float, to_int32
from .library import OPTIONS_ADDRESS, check_status, qk
from .tensors import Pointer, to_dense

# The releases differ in floats only.
_ANY_DIALECT = library.DIALECT_QTORCH_0_2


def _arrays(source: Tensor, result: Tensor) -> tuple[Pointer, Pointer, int]:
    count = source.numel()
    return Pointer(source, 4 * count), Pointer(result, 4 * count), count


def _draw_seed() -> int:
    return int(torch.randint(2**63 - 1, (), dtype=torch.int64, device="cpu"))


def round_float(a: Tensor, man: int, exp: int, dialect: int, stochastic: bool) -> Tensor:
    widths = to_int32(exp), to_int32(man)
    a = to_dense(a)
    result = torch.empty_like(a)
    kernel = qk.qk_float_stochastic if stochastic else qk.qk_float_nearest
    seed = (_draw_seed(),) if stochastic else ()
    status = kernel(*_arrays(a, result), *widths, *seed, dialect, OPTIONS_ADDRESS)
    check_status(status, "exp must be 1 to 8, and man 0 to 23")
    return result


def round_fixed(
    a: Tensor, wl: int, fl: int, clamp: bool, symmetric: bool, stochastic: bool, masked: bool
) -> tuple[Tensor, ...]:
    """Returns the result, and then the mask if there is one."""
    flags = library.FIXED_CLAMP * to_flag(clamp) | library.FIXED_SYMMETRIC * to_flag(symmetric)
    rest = to_int32(wl), to_int32(fl), flags, _ANY_DIALECT, OPTIONS_ADDRESS
    a = to_dense(a)
    # The result overwrites the noise, which saves an array.
    result = torch.rand_like(a) if stochastic else torch.empty_like(a)
    mask = torch.empty_like(a, dtype=torch.uint8) if masked else None
    source, target, count = _arrays(a, result)
    clamped = None if mask is None else Pointer(mask, count)
    if stochastic:
        status = qk.qk_fixed_stochastic(source, target, target, clamped, count, *rest)
    else:
        status = qk.qk_fixed_nearest(source, target, clamped, count, *rest)
    check_status(status, "wl must be at least 1, and fl -126 to 126")
    return (result,) if mask is None else (result, mask)


def _split_shape(shape: torch.Size, dim: int) -> tuple[int, int, int]:
    if dim == -1:
        return 1, 1, math.prod(shape)
    if not -len(shape) <= dim < len(shape):
        raise IndexError(f"dim {dim} is out of range for a tensor of {len(shape)} dimensions")
    return math.prod(shape[:dim]), shape[dim], math.prod(shape[dim + 1 :])


def round_block(a: Tensor, wl: int, dim: int, stochastic: bool) -> Tensor:
    wl, dim = to_int32(wl), to_int32(dim)
    a = to_dense(a)
    lengths = _split_shape(a.shape, dim)
    result = torch.empty_like(a)
    kernel = qk.qk_block_stochastic if stochastic else qk.qk_block_nearest
    seed = (_draw_seed(),) if stochastic else ()
    size = 4 * math.prod(lengths)
    arrays = Pointer(a, size), Pointer(result, size)
    status = kernel(*arrays, *lengths, wl, *seed, _ANY_DIALECT, OPTIONS_ADDRESS)
    check_status(status, "wl must be 1 to 22")
    return result


def round_posit(a: Tensor, nsize: int, es: int, scale: float) -> Tensor:
    rest = to_int32(nsize), to_int32(es), to_float(scale), _ANY_DIALECT, OPTIONS_ADDRESS
    a = to_dense(a)
    result = torch.empty_like(a)
    status = qk.qk_posit_nearest(*_arrays(a, result), *rest)
    check_status(status, "nsize must be 2 to 16, es 0 to 6, and (nsize - 2) * 2**es at most 126")
    return result


def activate_posit(a: Tensor, nsize: int, es: int, scale: float, activation: int) -> Tensor:
    """As upstream, checks the types of `es` and `scale` and otherwise ignores them."""
    nsize, _, _ = to_int32(nsize), to_int32(es), to_float(scale)
    a = to_dense(a)
    result = torch.empty_like(a)
    rest = nsize, activation, _ANY_DIALECT, OPTIONS_ADDRESS
    check_status(qk.qk_posit_activation(*_arrays(a, result), *rest), "nsize must be 2 to 16")
    return result


def round_table(a: Tensor, scale: float, table: Tensor, *hints: Tensor) -> Tensor:
    """Takes the nearest entry, unless a tensor of hints follows the table."""
    rest = to_float(scale), _ANY_DIALECT, OPTIONS_ADDRESS
    a = to_dense(a)
    columns = [to_dense(column) for column in (table, *hints)]
    length = columns[0].numel()
    if columns[-1].numel() < length:
        raise ValueError(f"a table of {length} entries needs as many rounding hints")
    result = torch.empty_like(a)
    pointers = [Pointer(column, 4 * length) for column in columns]
    kernel = qk.qk_table_hinted if hints else qk.qk_table_nearest
    check_status(kernel(*_arrays(a, result), *pointers, length, *rest))
    return result
