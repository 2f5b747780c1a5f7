"""Rounds torch tensors and numpy arrays to narrow number formats, by IEEE 754's rules.

    >>> qkernels.quantize(numpy.float32([1.3, 500]), qkernels.FP8_E5M2)
    array([  1.25, 512.  ], dtype=float32)

`quantize` rounds, and `fake_quantize` and `nn.Quantizer` do so with a gradient. `encode` and
`decode` go to and from codes and scales. `nn.Linear` multiplies by those, and `nn.convert` puts it
into a model. Neither torch nor numpy is imported until it is needed.
"""

from typing import TYPE_CHECKING

from .formats import (
    BFLOAT16,
    FLOAT16,
    FP4_E2M1,
    FP6_E2M3,
    FP6_E3M2,
    FP8_E4M3,
    FP8_E4M3FNUZ,
    FP8_E5M2,
    FP8_E5M2FNUZ,
    Block,
    Fixed,
    Float,
    Format,
    Posit,
    Table,
)
from .names import NAMED_FORMATS
from .packed import Packed
from .rounding import decode, encode, fake_quantize, quantize
from .scaled_formats import (
    INT2,
    INT3,
    INT4,
    INT5,
    INT6,
    INT7,
    INT8,
    MX,
    MXFP4,
    MXFP6_E2M3,
    MXFP6_E3M2,
    MXFP8_E4M3,
    MXFP8_E5M2,
    MXINT8,
    NF4,
    NV,
    NVFP4,
    Codebook,
    Grouped,
)
from .torch_hook import register_with_torch

__version__ = "1.1.0"
__all__ = [
    "BFLOAT16",
    "FLOAT16",
    "FP4_E2M1",
    "FP6_E2M3",
    "FP6_E3M2",
    "FP8_E4M3",
    "FP8_E4M3FNUZ",
    "FP8_E5M2",
    "FP8_E5M2FNUZ",
    "INT2",
    "INT3",
    "INT4",
    "INT5",
    "INT6",
    "INT7",
    "INT8",
    "MX",
    "MXFP4",
    "MXFP6_E2M3",
    "MXFP6_E3M2",
    "MXFP8_E4M3",
    "MXFP8_E5M2",
    "MXINT8",
    "NAMED_FORMATS",
    "NF4",
    "NV",
    "NVFP4",
    "Block",
    "Codebook",
    "Fixed",
    "Float",
    "Format",
    "Grouped",
    "Packed",
    "Posit",
    "Table",
    "decode",
    "encode",
    "fake_quantize",
    "quantize",
]

if TYPE_CHECKING:
    from . import nn as nn
else:

    def __getattr__(name):
        if name != "nn":
            raise AttributeError(f"module 'qkernels' has no attribute {name!r}")
        import qkernels.nn

        return qkernels.nn


register_with_torch()
