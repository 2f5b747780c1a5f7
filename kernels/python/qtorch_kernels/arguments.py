"""The arguments that `quant_cpu` and `quant_cuda` share.

Numbers convert as pybind11 converts them for upstream. ctypes alone would wrap what does not fit.
"""

from __future__ import annotations

from math import prod
from typing import Any

from qkernels.library import FIXED_CLAMP, FIXED_SYMMETRIC
from torch import Tensor

VALID_FLOATS = "exp must be 1 to 31, and man 0 to 23"
VALID_FIXED = "wl must be at least 1, and fl -126 to 126"
VALID_BLOCKS = "wl must be 1 to 22"
VALID_POSITS = "nsize must be 2 to 16, es 0 to 6, and (nsize - 2) * 2**es at most 126"
VALID_ACTIVATIONS = "nsize must be 2 to 16"


def to_int32(value: Any) -> int:
    """Cuts the fraction of numpy scalars and tensors, but refuses Python's own floats."""
    if type(value) is not int:
        is_number = hasattr(value, "__index__") or hasattr(value, "__int__")
        if isinstance(value, float) or not is_number:
            raise TypeError(f"expected an integer, not {type(value).__name__}")
        value = int(value)
    number: int = value
    if not -(2**31) <= number < 2**31:
        raise TypeError("expected an integer that fits 32 bits")
    return number


def to_fixed_flags(clamp: Any, symmetric: Any) -> int:
    for value in (clamp, symmetric):
        if type(value) is not bool and not hasattr(value, "__bool__"):
            raise TypeError(f"expected a bool, not {type(value).__name__}")
    return (FIXED_CLAMP if clamp else 0) | (FIXED_SYMMETRIC if symmetric else 0)


def to_float(value: Any) -> float:
    if type(value) is float:
        return value
    if not (hasattr(value, "__float__") or hasattr(value, "__index__")):
        raise TypeError(f"expected a number, not {type(value).__name__}")
    try:
        return float(value)
    except OverflowError:
        raise TypeError("expected a number that fits a float") from None


def split_shape(a: Tensor, dim: int) -> tuple[int, int, int]:
    """The lengths before, along and after `dim`. -1 makes one block of all."""
    if dim == -1:
        return 1, 1, a.nbytes // 4
    lengths = tuple(a.shape)  # quicker to slice
    if not -len(lengths) <= dim < len(lengths):
        raise IndexError(f"dim {dim} is out of range for a tensor of {len(lengths)} dimensions")
    return prod(lengths[:dim]), lengths[dim], prod(lengths[dim + 1 :])


def check_hints(table: Tensor, hints: Tensor) -> None:
    if hints.nbytes < table.nbytes:
        raise ValueError(f"a table of {table.nbytes // 4} entries needs as many rounding hints")
