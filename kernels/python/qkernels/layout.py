"""The matrix that the library sees in an array, and the arrays that stand for it once encoded.

Lengths may be torch's symbolic ones.
"""

from __future__ import annotations

import sys
from math import prod
from typing import Any, NamedTuple, Sequence

from .formats import Block, Float, Format
from .scaled_formats import MX, NV, SCALED, Codebook, Grouped, GroupSize, has_codes

PART_NAMES = ("codes", "scales", "zero_points", "tensor_scale")


class Part(NamedTuple):
    """One of the arrays of a Packed."""

    dtype: str
    shape: tuple[int, ...]


def check_shape(shape: Sequence[int]) -> None:
    if any([length < 0 for length in shape]):
        raise ValueError(f"the shape {tuple(shape)} has a negative length")


def check_axis(format: Format, dimensions: int) -> None:
    """To a scaled format, an array with no dimensions is a row of one element."""
    if isinstance(format, (Block, *SCALED)) and format.axis is not None:
        count = dimensions if isinstance(format, Block) else max(dimensions, 1)
        if not -count <= format.axis < count:
            raise IndexError(f"axis {format.axis} is out of range for {dimensions} dimensions")


def row_order(format: Format, dimensions: int) -> list[int] | None:
    """The order of axes that puts that of a scaled format last, unless they have it already."""
    check_axis(format, dimensions)
    if not isinstance(format, SCALED) or format.axis in (None, -1, max(dimensions - 1, 0)):
        return None
    last = (format.axis or 0) % dimensions
    return [*range(last), *range(last + 1, dimensions), last]


def memory_order(strides: Sequence[int]) -> list[int]:
    return sorted(range(len(strides)), key=lambda axis: -abs(strides[axis]))


def inverse_of(order: Sequence[int]) -> list[int]:
    return sorted(range(len(order)), key=order.__getitem__)


def split_rows(format: Format, shape: Sequence[int]) -> tuple[tuple[int, ...], int]:
    """The lengths of the other axes, and that of a row."""
    order = row_order(format, len(shape))
    if len(shape) == 0 or (isinstance(format, SCALED) and format.axis is None):
        return (), prod(shape)
    lengths = tuple(shape) if order is None else tuple([shape[axis] for axis in order])
    return lengths[:-1], lengths[-1]


def group_size_of(format: Format) -> GroupSize | None:
    if isinstance(format, Grouped):
        return format.group_size
    return format.block_size if isinstance(format, (MX, NV, Codebook)) else None


def has_tensor_wide_scale(format: Format) -> bool:
    """Whether a scale is measured over the whole array."""
    is_measured = isinstance(format, NV) and format.tensor_scale is None
    return is_measured or group_size_of(format) == "tensor"


def code_bits_of(format: Format) -> int:
    if isinstance(format, Codebook):
        return 4 if len(format.values) <= 16 else 8
    element = format.element if isinstance(format, (MX, NV, Grouped)) else format
    if isinstance(element, int):
        return element
    if not (isinstance(element, Float) and has_codes(element)):
        raise ValueError(
            f"{format.text} has no codes; scaled formats have, "
            "and a Float of at most 8 bits with a mantissa"
        )
    return 4 if element.exponent_bits + element.mantissa_bits == 3 else 8


def parts_of(format: Format, shape: Sequence[int]) -> list[Part | None]:
    """In the order of PART_NAMES, with None for those that the format lacks."""
    others, columns = split_rows(format, shape)
    codes = Part("uint8", (*others, (columns * code_bits_of(format) + 7) // 8))
    size = group_size_of(format)
    if size is None:
        return [codes, None, None, None]
    groups: tuple[int, ...] = ()
    if size == "row":
        groups = (*others, 0 if columns == 0 else 1)
    elif size != "tensor":
        groups = (*others, (columns + size - 1) // size)
    return [
        codes,
        Part("uint8" if isinstance(format, (MX, NV)) else "float32", groups),
        Part("uint8", groups) if isinstance(format, Grouped) and format.zero_point else None,
        Part("float32", ()) if isinstance(format, NV) else None,
    ]


def place_parts(format: Format, arrays: Sequence[Any]) -> list[Any]:
    """From the parts that `format` has to all of PART_NAMES."""
    if isinstance(format, NV):
        return [arrays[0], arrays[1], None, arrays[2]]
    return [*arrays, None, None, None][:4]


def is_tensor(values: object) -> bool:
    """Needs no torch. A tensor's lookalikes are refused later."""
    # torch.compile 2.4 cannot trace the second test for a tensor that it has computed.
    tensor = getattr(sys.modules.get("torch"), "Tensor", ())
    return issubclass(type(values), tensor) or hasattr(type(values), "__torch_function__")


def dtype_name(array: Any) -> str:
    """The same for a tensor as for a numpy array."""
    dtype = array.dtype
    return str(dtype)[len("torch.") :] if is_tensor(array) else str(dtype.name)


def check_parts(format: Format, shape: Sequence[int], arrays: Sequence[Any]) -> None:
    """Raises unless these tensors or numpy arrays are the parts of an array of `shape`."""
    check_shape(shape)
    for name, part, array in zip(PART_NAMES, parts_of(format, shape), arrays):
        if part is None:
            if array is not None:
                raise ValueError(f"{format.text} has no {name}")
        elif array is None:
            raise ValueError(f"{format.text} needs {name}")
        elif dtype_name(array) != part.dtype:
            raise TypeError(f"{name} must be {part.dtype}, not {array.dtype}")
        elif tuple(array.shape) != part.shape:
            raise ValueError(
                f"{name} must have the shape {part.shape} for values of the shape {tuple(shape)}, "
                f"not {tuple(array.shape)}"
            )
        elif is_tensor(array) and array.device != arrays[0].device:
            raise ValueError(f"codes are on {arrays[0].device}, but {name} on {array.device}")
