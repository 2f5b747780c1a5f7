"""Rounds tensors to the entries of a table.

Each function converts its numbers first and takes addresses last, since a conversion can run any
code.
"""

from __future__ import annotations

from ctypes import Array, addressof, c_float

from torch import Tensor, get_num_threads

from .arguments import to_float
from .library import FAMILY_TABLE, call_packer, run
from .operations import ANY_DIALECT
from .tensors import address_of, open_pair, to_dense, usual_address

_pack_table = call_packer("family dialect count entry_count scale input output entries hints")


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
        FAMILY_TABLE, ANY_DIALECT, count, size // 4, scale, source, target, entries_at, hints_at
    )
    run(call, count, get_num_threads)
    return result


def round_constant_table(a: Tensor, scale: float, table: Array[c_float]) -> Tensor:
    scale = to_float(scale)
    a, result, source, target, count = open_pair(a)
    call = _pack_table(
        FAMILY_TABLE, ANY_DIALECT, count, len(table), scale, source, target, addressof(table), 0
    )
    run(call, count, get_num_threads)
    return result
