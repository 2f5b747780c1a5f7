"""The number formats, as immutable values. Each is checked when it is made."""

from __future__ import annotations

import ctypes
import dataclasses
import math
import operator
from dataclasses import dataclass
from types import MappingProxyType
from typing import Literal, Mapping, Sequence, Union

from . import library
from .kernel import Arrays, Kernel, run

_SPECIALS = {"ieee": 0, "nan": library.FLOAT_ONE_NAN, "none": library.FLOAT_ALL_FINITE}


def _width(value: int) -> int:
    """Whatever does not fit the library's integers is out of range as well."""
    return max(-(2**31), min(operator.index(value), 2**31 - 1))


def _check(format: Format, valid: str) -> None:
    """The library knows the limits, and checks them even on an empty array."""
    run(kernel_of(format), Arrays(0, 0, [0], None), None, 1, valid)


@dataclass(frozen=True)
class Float:
    """A binary float with IEEE 754's bias and subnormals.

    `specials` says what the top exponent holds, and so what overflow gives: infinities and NaNs
    ("ieee"; infinity), numbers and one NaN ("nan"; NaN), or only numbers ("none"; the largest).
    With `saturate`, overflow and infinity always give the largest value.
    """

    exponent_bits: int
    mantissa_bits: int
    specials: Literal["ieee", "nan", "none"] = "ieee"
    saturate: bool = False

    def __post_init__(self) -> None:
        if self.specials not in _SPECIALS:
            raise ValueError(f"specials must be 'ieee', 'nan' or 'none', not {self.specials!r}")
        most = 8 if self.specials == "ieee" else 7
        _check(self, f"exponent_bits must be 2 to {most}, and mantissa_bits 0 to 23")

    def saturating(self) -> Float:
        return dataclasses.replace(self, saturate=True)


@dataclass(frozen=True)
class Fixed:
    """Two's complement with a step of 2**-fraction_bits. It saturates.

    `symmetric` leaves out the most negative code.
    """

    word_bits: int
    fraction_bits: int
    symmetric: bool = False

    def __post_init__(self) -> None:
        _check(
            self,
            "word_bits must be 1 to 128, fraction_bits -126 to 126, "
            "and word_bits - fraction_bits at most 128",
        )


@dataclass(frozen=True)
class Block:
    """Signed integers that share the exponent of their block's largest magnitude.

    There is a block for each index along `axis`, or else the whole array is one.
    """

    word_bits: int
    axis: int | None = None

    def __post_init__(self) -> None:
        if self.axis is not None:
            object.__setattr__(self, "axis", operator.index(self.axis))
        _check(self, "word_bits must be 2 to 24")


@dataclass(frozen=True)
class Posit:
    """A posit. The 2022 standard has two exponent bits at every size."""

    word_bits: int
    exponent_bits: int = 2

    def __post_init__(self) -> None:
        _check(self, "word_bits must be 2 to 16, and exponent_bits 0 to 16")


@dataclass(frozen=True)
class Table:
    """These magnitudes, with either sign. A tie goes to the one that is listed first.

    Zero stays zero, but nothing else becomes zero unless that is listed.
    """

    magnitudes: Sequence[float]

    def __post_init__(self) -> None:
        narrowed = tuple(ctypes.c_float(magnitude).value + 0.0 for magnitude in self.magnitudes)
        if not narrowed or not all(0 <= magnitude < math.inf for magnitude in narrowed):
            raise ValueError("a table needs magnitudes, each finite as a float32 and not negative")
        object.__setattr__(self, "magnitudes", narrowed)


Format = Union[Float, Fixed, Block, Posit, Table]


def kernel_of(format: Format) -> Kernel:
    if isinstance(format, Float):
        flags = _SPECIALS[format.specials] | library.FLOAT_SATURATE * bool(format.saturate)
        widths = _width(format.exponent_bits), _width(format.mantissa_bits)
        return Kernel(library.FAMILY_FLOAT, flags, 0, *widths)
    if isinstance(format, Fixed):
        flags = library.FIXED_CLAMP | library.FIXED_SYMMETRIC * bool(format.symmetric)
        return Kernel(
            library.FAMILY_FIXED, flags, _width(format.word_bits), 0, _width(format.fraction_bits)
        )
    if isinstance(format, Block):
        return Kernel(library.FAMILY_BLOCK, 0, _width(format.word_bits))
    if isinstance(format, Posit):
        return Kernel(
            library.FAMILY_POSIT, 0, _width(format.word_bits), _width(format.exponent_bits)
        )
    entries = (ctypes.c_float * len(format.magnitudes))(*format.magnitudes)
    return Kernel(library.FAMILY_TABLE, entries=entries)


FP8_E4M3 = Float(4, 3, "nan")
FP8_E5M2 = Float(5, 2)
FP6_E2M3 = Float(2, 3, "none")
FP6_E3M2 = Float(3, 2, "none")
FP4_E2M1 = Float(2, 1, "none")
FLOAT16 = Float(5, 10)
BFLOAT16 = Float(8, 7)

NAMED_FORMATS: Mapping[str, Float] = MappingProxyType(
    {
        "fp8_e4m3": FP8_E4M3,
        "fp8_e5m2": FP8_E5M2,
        "fp6_e2m3": FP6_E2M3,
        "fp6_e3m2": FP6_E3M2,
        "fp4_e2m1": FP4_E2M1,
        "float16": FLOAT16,
        "bfloat16": BFLOAT16,
    }
)
