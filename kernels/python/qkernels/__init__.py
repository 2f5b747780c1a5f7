"""Rounds torch tensors and numpy arrays to narrow number formats, by IEEE 754's rules.

    >>> qkernels.quantize(numpy.float32([1.3, 500]), qkernels.FP8_E5M2)
    array([  1.25, 512.  ], dtype=float32)

Neither torch nor numpy is imported until one of its arrays is passed.
"""

from .formats import (
    BFLOAT16,
    FLOAT16,
    FP4_E2M1,
    FP6_E2M3,
    FP6_E3M2,
    FP8_E4M3,
    FP8_E5M2,
    NAMED_FORMATS,
    Block,
    Fixed,
    Float,
    Format,
    Posit,
    Table,
)
from .rounding import quantize

__all__ = [
    "BFLOAT16",
    "FLOAT16",
    "FP4_E2M1",
    "FP6_E2M3",
    "FP6_E3M2",
    "FP8_E4M3",
    "FP8_E5M2",
    "NAMED_FORMATS",
    "Block",
    "Fixed",
    "Float",
    "Format",
    "Posit",
    "Table",
    "quantize",
]
