"""Converts numbers as pybind11 does for upstream. ctypes alone would wrap what does not fit."""

from __future__ import annotations

from typing import Any

INT32_MAX = 0x7FFFFFFF


def to_int32(value: Any) -> int:
    """Cuts the fraction of numpy scalars and tensors, but refuses Python's own floats."""
    if type(value) is not int:
        is_number = hasattr(value, "__index__") or hasattr(value, "__int__")
        if isinstance(value, float) or not is_number:
            raise TypeError(f"expected an integer, not {type(value).__name__}")
        value = int(value)
    number: int = value
    if not -INT32_MAX - 1 <= number <= INT32_MAX:
        raise TypeError("expected an integer that fits 32 bits")
    return number


def to_flag(value: Any) -> bool:
    if not hasattr(value, "__bool__"):
        raise TypeError(f"expected a bool, not {type(value).__name__}")
    return bool(value)


def to_float(value: Any) -> float:
    if type(value) is float:
        return value
    if not (hasattr(value, "__float__") or hasattr(value, "__index__")):
        raise TypeError(f"expected a number, not {type(value).__name__}")
    try:
        return float(value)
    except OverflowError:
        raise TypeError("expected a number that fits a float") from None
