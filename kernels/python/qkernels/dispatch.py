"""The operators, or where torch is too old for those, the kernels behind them."""

from __future__ import annotations

from typing import Callable, Sequence

import torch
from torch import Tensor

from . import product_kernels, tensor_kernels
from .torch_hook import has_operators

HAS_OPERATORS = has_operators(torch)

quantize: Callable[..., Tensor] = tensor_kernels.quantize
encode: Callable[..., Sequence[Tensor]] = tensor_kernels.encode
decode: Callable[..., Tensor] = tensor_kernels.decode
linear: Callable[..., Tensor] = product_kernels.linear
restore: Callable[..., Sequence[Tensor]] = product_kernels.restore
if HAS_OPERATORS:
    from . import operators  # noqa: F401

    quantize = torch.ops.qkernels.quantize.default
    encode = torch.ops.qkernels.encode.default
    decode = torch.ops.qkernels.decode.default
    linear = torch.ops.qkernels.linear.default
    restore = torch.ops.qkernels.restore.default
