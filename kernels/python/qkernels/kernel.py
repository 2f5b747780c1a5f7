"""A format as the C library takes it, and the calls on raw memory."""

from __future__ import annotations

import ctypes
import functools
import struct
from math import prod
from typing import NamedTuple, Sequence

from . import library
from .formats import Block, Fixed, Float, Format, Posit, Table
from .layout import Part, check_shape, group_size_of, memory_order, parts_of, row_order, split_rows
from .names import parse_format
from .scaled_formats import MX, NV, SCALED, Codebook, Grouped

_SPECIALS = {
    "ieee": 0,
    "nan": library.FLOAT_ONE_NAN,
    "none": library.FLOAT_ALL_FINITE,
    "fnuz": library.FLOAT_UNSIGNED_ZERO,
}
_MX_SCALINGS = {
    "floor": library.SCALING_MX_FLOOR,
    "even": library.SCALING_MX_EVEN,
    "rceil": library.SCALING_MX_RCEIL,
    "ceil": library.SCALING_MX_CEIL,
}
_GROUP_SIZES = {None: 0, "row": library.GROUP_ROW, "tensor": library.GROUP_TENSOR}
TYPES = {
    "float32": library.TYPE_FLOAT32,
    "bfloat16": library.TYPE_BFLOAT16,
    "float16": library.TYPE_FLOAT16,
    "uint8": library.TYPE_UINT8,
}

# qk_conversion is a header of five fields, and then six qk_tensor: the input, the output and the
# four parts. Each is its address, and a matrix that is known before the call.
MATRIX = struct.Struct("QQi4x")
_CONVERSION = struct.Struct("IiI4xQP" + 6 * f"P{MATRIX.size}s")
_PACKED = struct.Struct(4 * f"P{MATRIX.size}s")
_NO_TENSORS = 6 * (0, b"")
_pack_call = library.call_packer(
    "family dialect flags word_bits count blocks inner entry_count seed scale input output entries"
)


def _describe_element(element: Format | int, description: library.FormatDescription) -> None:
    if isinstance(element, int):
        description.family, description.word_bits = library.FAMILY_INTEGER, element
    elif isinstance(element, Float):
        description.family = library.FAMILY_FLOAT
        description.flags = _SPECIALS[element.specials] | library.FLOAT_SATURATE * element.saturate
        description.exponent_bits = element.exponent_bits
        description.fraction_bits = element.mantissa_bits
    elif isinstance(element, Fixed):
        description.family, description.word_bits = library.FAMILY_FIXED, element.word_bits
        description.flags = library.FIXED_SYMMETRIC * element.symmetric
        description.fraction_bits = element.fraction_bits
    elif isinstance(element, Block):
        description.family, description.word_bits = library.FAMILY_BLOCK, element.word_bits
    elif isinstance(element, Posit):
        description.family, description.word_bits = library.FAMILY_POSIT, element.word_bits
        description.exponent_bits = element.exponent_bits
    elif isinstance(element, (Table, Codebook)):
        entries = element.magnitudes if isinstance(element, Table) else element.values
        is_table = isinstance(element, Table)
        description.family = library.FAMILY_TABLE if is_table else library.FAMILY_CODEBOOK
        description.entry_count = len(entries)
        description.entries = (ctypes.c_float * len(entries))(*entries)


def _describe(format: Format) -> library.FormatDescription:
    description = library.FormatDescription(ctypes.sizeof(library.FormatDescription))
    _describe_element(
        format.element if isinstance(format, (MX, NV, Grouped)) else format, description
    )
    size = group_size_of(format)
    description.group_size = size if isinstance(size, int) else _GROUP_SIZES[size]
    if isinstance(format, MX):
        description.scaling = _MX_SCALINGS[format.scale]
    elif isinstance(format, NV):
        description.scaling, description.tensor_scale = library.SCALING_NV, format.tensor_scale or 0
    elif isinstance(format, (Codebook, Grouped)):
        description.scaling = library.SCALING_FLOAT32
    if isinstance(format, Grouped) and format.zero_point:
        description.flags |= library.ZERO_POINTS
    return description


@functools.lru_cache(maxsize=256)
def read_format(text: str) -> tuple[Format, library.FormatDescription]:
    format = parse_format(text)
    return format, _describe(format)


class Slot(NamedTuple):
    """A part that a format has."""

    position: int  # in PART_NAMES
    dtype: str
    shape: tuple[int, ...]
    size: int  # in bytes
    matrix: bytes


class Kernel:
    """All of a call that depends only on the format and on the shape of the values."""

    def __init__(self, text: str, shape: Sequence[int]) -> None:
        self.format, self.description = read_format(text)
        self.shape = tuple(map(int, shape))
        check_shape(self.shape)
        self.order = row_order(self.format, len(shape))
        others, self.columns = split_rows(self.format, self.shape)
        self.rows = prod(others)
        self.count = self.rows * self.columns
        if max(self.rows, self.count) >= 2**60:
            raise RuntimeError(f"no array of the shape {self.shape} fits in memory")
        self._address = ctypes.addressof(self.description)
        self._matrices = {
            type: MATRIX.pack(self.rows, self.columns, type) for type in TYPES.values()
        }

    @functools.cached_property
    def slots(self) -> list[Slot]:
        parts = enumerate(parts_of(self.format, self.shape))
        return [self._slot_of(position, part) for position, part in parts if part]

    @functools.cached_property
    def absent_parts(self) -> list[int]:
        """The positions that no slot has."""
        return [index for index, part in enumerate(parts_of(self.format, self.shape)) if not part]

    def _slot_of(self, position: int, part: Part) -> Slot:
        rows, columns = (self.rows, part.shape[-1]) if part.shape else (1, 1)
        size = rows * columns * (4 if part.dtype == "float32" else 1)
        return Slot(position, *part, size, MATRIX.pack(rows, columns, TYPES[part.dtype]))

    def conversion(
        self,
        operation: int,
        seed: int | None,
        source: tuple[int, int] | None,
        target: tuple[int, int] | None,
        parts: Sequence[int] = (),
    ) -> bytes:
        """A qk_conversion. It rounds to nearest without a seed.

        `source` and `target` are each an address and a type. `parts` has each slot's address.
        """
        flags = 0 if seed is None else library.STOCHASTIC
        fields = [_CONVERSION.size, operation, flags, seed or 0, self._address, *_NO_TENSORS]
        if source:
            fields[5], fields[6] = source[0], self._matrices[source[1]]
        if target:
            fields[7], fields[8] = target[0], self._matrices[target[1]]
        if parts:
            for slot, address in zip(self.slots, parts):
                start = 9 + 2 * slot.position
                fields[start], fields[start + 1] = address, slot.matrix
        return _CONVERSION.pack(*fields)

    def packed(self, parts: Sequence[int]) -> bytes:
        """A qk_packed. `parts` has each slot's address."""
        fields = list(_NO_TENSORS[:8])
        for slot, address in zip(self.slots, parts):
            fields[2 * slot.position : 2 * slot.position + 2] = address, slot.matrix
        return _PACKED.pack(*fields)

    def order_for(self, strides: Sequence[int]) -> list[int] | None:
        """The order of axes nearest to that in memory. Rows may be rounded to nearest in any."""
        order = memory_order(strides)
        if not isinstance(self.format, SCALED):
            return order
        if self.format.axis is None:
            return None
        order.remove(last := self.format.axis % len(order))
        return [*order, last]

    def blocks_in(self, order: Sequence[int]) -> tuple[int, int]:
        """The count of a Block's blocks, and of the adjacent elements of each, in this order."""
        if not isinstance(self.format, Block) or self.format.axis is None:
            return 1, 1
        lengths = [self.shape[axis] for axis in order]
        position = order.index(self.format.axis % len(order))
        return lengths[position], prod(lengths[position + 1 :])

    def float32_call(
        self, source: int, target: int, order: Sequence[int], seed: int | None, entries: int = 0
    ) -> bytes:
        """A qk_call, for what qk_convert lacks: a Block, or a table that lies on a GPU."""
        given = self.description
        flags = 0 if seed is None else library.STOCHASTIC
        header = given.family, library.DIALECT_IEEE, flags, given.word_bits
        counts = self.count, *self.blocks_in(order), given.entry_count
        return _pack_call(*header, *counts, seed or 0, 1.0, source, target, entries)


kernel_of = functools.lru_cache(maxsize=1024)(Kernel)
