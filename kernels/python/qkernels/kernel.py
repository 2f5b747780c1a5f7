"""A format as the C library takes it, and the call on raw memory."""

from __future__ import annotations

import ctypes
from math import prod
from typing import NamedTuple, Sequence

from . import library

_pack = library.call_packer(
    "family dialect flags word_bits exponent_bits fraction_bits "
    "count blocks inner entry_count seed scale input output entries"
)


class Kernel(NamedTuple):
    family: int
    flags: int = 0
    word_bits: int = 0
    exponent_bits: int = 0
    fraction_bits: int = 0
    entries: ctypes.Array[ctypes.c_float] | None = None


class Arrays(NamedTuple):
    """Two contiguous float32 arrays, with a block for each index along `axis`."""

    source: int
    target: int
    shape: Sequence[int]
    axis: int | None


def run(kernel: Kernel, arrays: Arrays, seed: int | None, threads: int, valid: str = "") -> None:
    """Rounds to nearest without a seed. `valid` words the error for a format out of range."""
    family, flags, word_bits, exponent_bits, fraction_bits, entries = kernel
    source, target, shape, axis = arrays
    count = prod(shape)
    blocks, inner = (1, 1) if axis is None else (shape[axis], prod(shape[axis + 1 :]))
    length, table = (0, 0) if entries is None else (len(entries), ctypes.addressof(entries))
    flags |= 0 if seed is None else library.STOCHASTIC
    header = family, library.DIALECT_IEEE, flags, word_bits, exponent_bits, fraction_bits
    call = _pack(*header, count, blocks, inner, length, seed or 0, 1.0, source, target, table)
    library.run(call, 4 * count, lambda: threads, valid)
