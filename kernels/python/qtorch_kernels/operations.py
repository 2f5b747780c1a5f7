"""One function for each family of kernels, on tensors.

Each converts its numbers first and takes addresses last, since a conversion can run any code.
Plain numbers skip their conversion, since on small tensors each Python call shows.
"""

from __future__ import annotations

from ctypes import Array, addressof, c_float
from math import prod

import torch
from torch import Tensor, empty_like, get_num_threads

from .arguments import INT32_MAX, to_flag, to_float, to_int32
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
from .tensors import address_of, address_of_new, open_pair, to_dense, usual_address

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
    if not (type(exp) is type(man) is int and 0 <= exp | man <= INT32_MAX):
        exp, man = to_int32(exp), to_int32(man)
    flags, seed = (STOCHASTIC, draw_seed()) if stochastic else (0, 0)
    a, result, source, target, count = open_pair(a)
    call = _pack_float(FAMILY_FLOAT, dialect, flags, exp, man, count, seed, source, target)
    run(call, count, get_num_threads, "exp must be 1 to 8, and man 0 to 23")
    return result


def round_fixed(
    a: Tensor, wl: int, fl: int, clamp: bool, symmetric: bool, stochastic: bool, masked: bool
) -> tuple[Tensor, ...]:
    """Returns the result, and then the mask if there is one."""
    if type(clamp) is not bool or type(symmetric) is not bool:
        clamp, symmetric = to_flag(clamp), to_flag(symmetric)
    flags = FIXED_CLAMP * clamp | FIXED_SYMMETRIC * symmetric | STOCHASTIC * stochastic
    if not (type(wl) is type(fl) is int and 0 <= wl | fl <= INT32_MAX):
        wl, fl = to_int32(wl), to_int32(fl)
    mask = empty_like(a := to_dense(a), dtype=torch.uint8) if masked else None
    # The result overwrites the noise, which saves an array.
    a, result, source, target, count = open_pair(a, torch.rand_like if stochastic else empty_like)
    clamped = 0 if mask is None else address_of_new(mask, count)
    call = _pack_fixed(
        FAMILY_FIXED, _ANY_DIALECT, flags, wl, fl, count, source, target, target, clamped
    )
    run(call, count, get_num_threads, "wl must be at least 1, and fl -126 to 126")
    return (result,) if mask is None else (result, mask)


def _split_shape(shape: torch.Size, dim: int) -> tuple[int, int, int]:
    if dim == -1:
        return 1, 1, prod(shape)
    if not -len(shape) <= dim < len(shape):
        raise IndexError(f"dim {dim} is out of range for a tensor of {len(shape)} dimensions")
    lengths = list(shape)  # quicker to slice
    return prod(lengths[:dim]), lengths[dim], prod(lengths[dim + 1 :])


def round_block(a: Tensor, wl: int, dim: int, stochastic: bool) -> Tensor:
    wl, dim = to_int32(wl), to_int32(dim)
    flags, seed = (STOCHASTIC, draw_seed()) if stochastic else (0, 0)
    a, result, source, target, count = open_pair(a)
    _, blocks, inner = (1, 1, count) if dim == -1 else _split_shape(a.shape, dim)
    call = _pack_block(
        FAMILY_BLOCK, _ANY_DIALECT, flags, wl, count, blocks, inner, seed, source, target
    )
    run(call, count, get_num_threads, "wl must be 1 to 22")
    return result


def round_posit(a: Tensor, nsize: int, es: int, scale: float) -> Tensor:
    if not (type(nsize) is type(es) is int and 0 <= nsize | es <= INT32_MAX):
        nsize, es = to_int32(nsize), to_int32(es)
    if type(scale) is not float:
        scale = to_float(scale)
    a, result, source, target, count = open_pair(a)
    call = _pack_posit(FAMILY_POSIT, _ANY_DIALECT, nsize, es, count, scale, source, target)
    valid = "nsize must be 2 to 16, es 0 to 6, and (nsize - 2) * 2**es at most 126"
    run(call, count, get_num_threads, valid)
    return result


def activate_posit(a: Tensor, nsize: int, es: int, scale: float, activation: int) -> Tensor:
    """As upstream, checks the types of `es` and `scale` and otherwise ignores them."""
    if not (type(nsize) is type(es) is int and 0 <= nsize | es <= INT32_MAX):
        nsize, es = to_int32(nsize), to_int32(es)
    if type(scale) is not float:
        scale = to_float(scale)
    a, result, source, target, count = open_pair(a)
    call = _pack_activation(
        FAMILY_ACTIVATION, _ANY_DIALECT, nsize, activation, count, source, target
    )
    run(call, count, get_num_threads, "nsize must be 2 to 16")
    return result


def round_table(a: Tensor, scale: float, table: Tensor, hints: Tensor, hinted: bool) -> Tensor:
    """Unless `hinted`, takes the nearest entry, and `hints` is the table again."""
    if type(scale) is not float:
        scale = to_float(scale)
    # Opening a subclass runs its code, which an address must not outlive.
    entries_at = usual_address(table) if type(a) is Tensor else 0
    hints_at = usual_address(hints) if hinted else entries_at
    if not (entries_at and hints_at):
        table, hints = to_dense(table), to_dense(hints)
    a, result, source, target, count = open_pair(a)
    size = table.nbytes
    if hints.nbytes < size:
        raise ValueError(f"a table of {size // 4} entries needs as many rounding hints")
    if not (entries_at and hints_at):
        entries_at, hints_at = address_of(table, size), address_of(hints, size)
    hints_at = hints_at if hinted else 0
    call = _pack_table(
        FAMILY_TABLE, _ANY_DIALECT, count, size // 4, scale, source, target, entries_at, hints_at
    )
    run(call, count, get_num_threads)
    return result


def round_constant_table(a: Tensor, scale: float, table: Array[c_float]) -> Tensor:
    scale = to_float(scale)
    a, result, source, target, count = open_pair(a)
    call = _pack_table(
        FAMILY_TABLE, _ANY_DIALECT, count, len(table), scale, source, target, addressof(table), 0
    )
    run(call, count, get_num_threads)
    return result
