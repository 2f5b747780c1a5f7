"""One function for each family of kernels, on CPU tensors.

Each converts its numbers first and takes addresses last, as `qkernels.tensors` requires.
bfloat16 and float16 are widened for the kernel, and its result is rounded back to them.
"""

from __future__ import annotations

from ctypes import Array, addressof, c_float

import torch
from qkernels.library import (
    DIALECT_QTORCH_0_2,
    FAMILY_ACTIVATION,
    FAMILY_BLOCK,
    FAMILY_FIXED,
    FAMILY_FLOAT,
    FAMILY_POSIT,
    FAMILY_TABLE,
    STOCHASTIC,
    call_packer,
    run,
)
from qkernels.tensors import address_of, to_dense
from torch import Tensor, empty_like, get_num_threads, rand_like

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
from .seeds import draw_seed

# The releases differ in floats only.
_ANY_DIALECT = DIALECT_QTORCH_0_2

_pack_float = call_packer(
    "family dialect flags exponent_bits fraction_bits count seed input output", FAMILY_FLOAT
)
_pack_fixed = call_packer(
    "family dialect flags word_bits fraction_bits count input output noise clamped",
    FAMILY_FIXED,
    _ANY_DIALECT,
)
_pack_block = call_packer(
    "family dialect flags word_bits count blocks inner seed input output",
    FAMILY_BLOCK,
    _ANY_DIALECT,
)
_pack_posit = call_packer(
    "family dialect word_bits exponent_bits count scale input output", FAMILY_POSIT, _ANY_DIALECT
)
_pack_activation = call_packer(
    "family dialect word_bits activation count input output", FAMILY_ACTIVATION, _ANY_DIALECT
)
_pack_table = call_packer(
    "family dialect count entry_count scale input output entries hints", FAMILY_TABLE, _ANY_DIALECT
)


def round_float(given: Tensor, man: int, exp: int, dialect: int, stochastic: bool) -> Tensor:
    exp, man = to_int32(exp), to_int32(man)
    a = to_dense(given)
    flags, seed = (STOCHASTIC, draw_seed()) if stochastic else (0, 0)
    result, size = empty_like(a), a.nbytes
    source, target = address_of(a, size), address_of(result, size)
    call = _pack_float(dialect, flags, exp, man, size // 4, seed, source, target)
    run(call, size, get_num_threads, VALID_FLOATS)
    return result if a is given else result.to(given.dtype)


def round_fixed(
    given: Tensor, wl: int, fl: int, clamp: bool, symmetric: bool, stochastic: bool, masked: bool
) -> tuple[Tensor, ...]:
    """Returns the result, and then the mask if there is one."""
    flags = to_fixed_flags(clamp, symmetric) | STOCHASTIC * stochastic
    wl, fl = to_int32(wl), to_int32(fl)
    a = to_dense(given)
    # The result overwrites the noise, which saves an array.
    result, size = rand_like(a) if stochastic else empty_like(a), a.nbytes
    mask = empty_like(a, dtype=torch.uint8) if masked else None
    source, target = address_of(a, size), address_of(result, size)
    clamped = 0 if mask is None else address_of(mask, size // 4)
    call = _pack_fixed(flags, wl, fl, size // 4, source, target, target, clamped)
    run(call, size, get_num_threads, VALID_FIXED)
    result = result if a is given else result.to(given.dtype)
    return (result,) if mask is None else (result, mask)


def round_block(given: Tensor, wl: int, dim: int, stochastic: bool) -> Tensor:
    wl, dim = to_int32(wl), to_int32(dim)
    a = to_dense(given)
    flags, seed = (STOCHASTIC, draw_seed()) if stochastic else (0, 0)
    result, size = empty_like(a), a.nbytes
    _, blocks, inner = split_shape(a, dim)
    source, target = address_of(a, size), address_of(result, size)
    call = _pack_block(flags, wl, size // 4, blocks, inner, seed, source, target)
    run(call, size, get_num_threads, VALID_BLOCKS)
    return result if a is given else result.to(given.dtype)


def round_posit(given: Tensor, nsize: int, es: int, scale: float) -> Tensor:
    nsize, es, scale = to_int32(nsize), to_int32(es), to_float(scale)
    a = to_dense(given)
    result, size = empty_like(a), a.nbytes
    call = _pack_posit(nsize, es, size // 4, scale, address_of(a, size), address_of(result, size))
    run(call, size, get_num_threads, VALID_POSITS)
    return result if a is given else result.to(given.dtype)


def activate_posit(given: Tensor, nsize: int, es: int, scale: float, activation: int) -> Tensor:
    """As upstream, checks the types of `es` and `scale` and otherwise ignores them."""
    nsize, _, _ = to_int32(nsize), to_int32(es), to_float(scale)
    a = to_dense(given)
    result, size = empty_like(a), a.nbytes
    source, target = address_of(a, size), address_of(result, size)
    call = _pack_activation(nsize, activation, size // 4, source, target)
    run(call, size, get_num_threads, VALID_ACTIVATIONS)
    return result if a is given else result.to(given.dtype)


def round_table(given: Tensor, scale: float, table: Tensor, hints: Tensor, hinted: bool) -> Tensor:
    """Unless `hinted`, takes the nearest entry, and `hints` is the table again."""
    scale, table = to_float(scale), to_dense(table)
    hints = to_dense(hints) if hinted else table
    a = to_dense(given)
    result, size, table_size = empty_like(a), a.nbytes, table.nbytes
    if hinted:
        check_hints(table, hints)
    source, target = address_of(a, size), address_of(result, size)
    entries_at = address_of(table, table_size)
    hints_at = address_of(hints, table_size) if hinted else 0
    call = _pack_table(size // 4, table_size // 4, scale, source, target, entries_at, hints_at)
    run(call, size, get_num_threads)
    return result if a is given else result.to(given.dtype)


def round_constant_table(given: Tensor, scale: float, table: Array[c_float]) -> Tensor:
    scale = to_float(scale)
    a = to_dense(given)
    result, size = empty_like(a), a.nbytes
    source, target = address_of(a, size), address_of(result, size)
    call = _pack_table(size // 4, len(table), scale, source, target, addressof(table), 0)
    run(call, size, get_num_threads)
    return result if a is given else result.to(given.dtype)
