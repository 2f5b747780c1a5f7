"""One function for each family of kernels, on tensors.

Each converts its numbers first and takes addresses last, since a conversion can run any code.
They repeat a few lines because on small tensors every further Python call shows.
"""

from __future__ import annotations

from ctypes import Array, addressof, c_float
from math import prod

import torch
from torch import Tensor, empty_like, get_num_threads

from .arguments import to_flag, to_float, to_int32
from .library import (
    DIALECT_QTORCH_0_2,
    FAMILY_ACTIVATION,
    FAMILY_BLOCK,
    FAMILY_FIXED,
    FAMILY_FLOAT,
    FAMILY_POSIT,
    FAMILY_TABLE,
    FIXED_CLAMP,
    FIXED_SYMMETRIC,
    STOCHASTIC,
    call_packer,
    run,
)
from .seeds import draw_seed
from .tensors import address_of, address_of_new, to_dense

# The releases differ in floats only.
_ANY_DIALECT = DIALECT_QTORCH_0_2

_pack_float = call_packer(
    "family dialect flags exponent_bits fraction_bits count seed input output"
)
_pack_fixed = call_packer(
    "family dialect flags word_bits fraction_bits count input output noise clamped"
)
_pack_block = call_packer("family dialect flags word_bits count blocks inner seed input output")
_pack_posit = call_packer("family dialect word_bits exponent_bits count scale input output")
_pack_activation = call_packer("family dialect word_bits activation count input output")
_pack_table = call_packer("family dialect count entry_count scale input output entries hints")


def round_float(a: Tensor, man: int, exp: int, dialect: int, stochastic: bool) -> Tensor:
    exp, man = to_int32(exp), to_int32(man)
    a = to_dense(a)
    result = empty_like(a)
    flags, seed = (STOCHASTIC, draw_seed()) if stochastic else (0, 0)
    size = a.nbytes
    source, target = address_of(a, size), address_of_new(result, size)
    call = _pack_float(FAMILY_FLOAT, dialect, flags, exp, man, size // 4, seed, source, target)
    run(call, size, get_num_threads, "exp must be 1 to 8, and man 0 to 23")
    return result


def round_fixed(
    a: Tensor, wl: int, fl: int, clamp: bool, symmetric: bool, stochastic: bool, masked: bool
) -> tuple[Tensor, ...]:
    """Returns the result, and then the mask if there is one."""
    flags = FIXED_CLAMP * to_flag(clamp) | FIXED_SYMMETRIC * to_flag(symmetric)
    flags |= STOCHASTIC * stochastic
    wl, fl = to_int32(wl), to_int32(fl)
    a = to_dense(a)
    # The result overwrites the noise, which saves an array.
    result = torch.rand_like(a) if stochastic else empty_like(a)
    mask = empty_like(a, dtype=torch.uint8) if masked else None
    size = a.nbytes
    source, target = address_of(a, size), address_of_new(result, size)
    clamped = 0 if mask is None else address_of_new(mask, size // 4)
    call = _pack_fixed(
        FAMILY_FIXED, _ANY_DIALECT, flags, wl, fl, size // 4, source, target, target, clamped
    )
    run(call, size, get_num_threads, "wl must be at least 1, and fl -126 to 126")
    return (result,) if mask is None else (result, mask)


def _split_shape(shape: torch.Size, dim: int) -> tuple[int, int, int]:
    if dim == -1:
        return 1, 1, prod(shape)
    if not -len(shape) <= dim < len(shape):
        raise IndexError(f"dim {dim} is out of range for a tensor of {len(shape)} dimensions")
    return prod(shape[:dim]), shape[dim], prod(shape[dim + 1 :])


def round_block(a: Tensor, wl: int, dim: int, stochastic: bool) -> Tensor:
    wl, dim = to_int32(wl), to_int32(dim)
    a = to_dense(a)
    _, blocks, inner = _split_shape(a.shape, dim)
    result = empty_like(a)
    flags, seed = (STOCHASTIC, draw_seed()) if stochastic else (0, 0)
    size = a.nbytes
    source, target = address_of(a, size), address_of_new(result, size)
    call = _pack_block(
        FAMILY_BLOCK, _ANY_DIALECT, flags, wl, size // 4, blocks, inner, seed, source, target
    )
    run(call, size, get_num_threads, "wl must be 1 to 22")
    return result


def round_posit(a: Tensor, nsize: int, es: int, scale: float) -> Tensor:
    nsize, es, scale = to_int32(nsize), to_int32(es), to_float(scale)
    a = to_dense(a)
    result = empty_like(a)
    size = a.nbytes
    source, target = address_of(a, size), address_of_new(result, size)
    call = _pack_posit(FAMILY_POSIT, _ANY_DIALECT, nsize, es, size // 4, scale, source, target)
    valid = "nsize must be 2 to 16, es 0 to 6, and (nsize - 2) * 2**es at most 126"
    run(call, size, get_num_threads, valid)
    return result


def activate_posit(a: Tensor, nsize: int, es: int, scale: float, activation: int) -> Tensor:
    """As upstream, checks the types of `es` and `scale` and otherwise ignores them."""
    nsize, _, _ = to_int32(nsize), to_int32(es), to_float(scale)
    a = to_dense(a)
    result = empty_like(a)
    size = a.nbytes
    source, target = address_of(a, size), address_of_new(result, size)
    call = _pack_activation(
        FAMILY_ACTIVATION, _ANY_DIALECT, nsize, activation, size // 4, source, target
    )
    run(call, size, get_num_threads, "nsize must be 2 to 16")
    return result


def round_table(a: Tensor, scale: float, table: Tensor, *hints: Tensor) -> Tensor:
    """Takes the nearest entry, unless a tensor of hints follows the table."""
    scale = to_float(scale)
    a, table = to_dense(a), to_dense(table)
    edges = to_dense(hints[0]) if hints else None
    table_size = table.nbytes
    if edges is not None and edges.nbytes < table_size:
        raise ValueError(f"a table of {table_size // 4} entries needs as many rounding hints")
    result = empty_like(a)
    hints_at = 0 if edges is None else address_of(edges, table_size)
    return _look_up(a, result, scale, table_size // 4, address_of(table, table_size), hints_at)


def round_constant_table(a: Tensor, scale: float, table: Array[c_float]) -> Tensor:
    scale = to_float(scale)
    a = to_dense(a)
    return _look_up(a, empty_like(a), scale, len(table), addressof(table), 0)


def _look_up(
    a: Tensor, result: Tensor, scale: float, length: int, entries: int, hints: int
) -> Tensor:
    size = a.nbytes
    source, target = address_of(a, size), address_of_new(result, size)
    call = _pack_table(
        FAMILY_TABLE, _ANY_DIALECT, size // 4, length, scale, source, target, entries, hints
    )
    run(call, size, get_num_threads)
    return result
