"""The arguments of `quantize`, checked."""

from __future__ import annotations

import functools
import operator
from typing import NamedTuple, Sequence

from .formats import NAMED_FORMATS, Block, Fixed, Float, Format, Posit, Table, kernel_of
from .kernel import Kernel

_remembered_kernel_of = functools.lru_cache(maxsize=256)(kernel_of)


class Request(NamedTuple):
    kernel: Kernel
    axis: int | None
    stochastic: bool
    seed: int | None
    threads: int | None


class AxisOrder(NamedTuple):
    """The order of axes in which the kernel sees an array."""

    order: list[int]
    inverse: list[int]
    axis: int | None  # that of the blocks, in this order


def order_axes(request: Request, strides: Sequence[int]) -> AxisOrder:
    """Follows memory, which saves a copy, unless noise has to go by each element's position."""
    order = list(range(len(strides)))
    if not request.stochastic:
        order.sort(key=lambda axis: -abs(strides[axis]))
    inverse = sorted(range(len(order)), key=order.__getitem__)
    if request.axis is not None and not -len(order) <= request.axis < len(order):
        raise IndexError(f"axis {request.axis} is out of range for {len(order)} dimensions")
    return AxisOrder(order, inverse, None if request.axis is None else inverse[request.axis])


def _find_format(format: Format | str) -> Format:
    if isinstance(format, (Float, Fixed, Block, Posit, Table)):
        return format
    if not isinstance(format, str):
        raise TypeError(f"expected a format or the name of one, not {type(format).__name__}")
    if format.lower() not in NAMED_FORMATS:
        raise ValueError(f"no format is named {format!r}; there are {', '.join(NAMED_FORMATS)}")
    return NAMED_FORMATS[format.lower()]


def make_request(
    format: Format | str, rounding: str, seed: int | None, threads: int | None
) -> Request:
    format = _find_format(format)
    if rounding not in ("nearest", "stochastic"):
        raise ValueError(f"rounding must be 'nearest' or 'stochastic', not {rounding!r}")
    stochastic = rounding == "stochastic"
    if stochastic and isinstance(format, (Posit, Table)):
        raise ValueError("posits and tables round to nearest only")
    if seed is not None and not stochastic:
        raise ValueError("a seed needs rounding='stochastic'")
    if seed is not None and not 0 <= (seed := operator.index(seed)) < 2**64:
        raise ValueError("seed must be from 0 to 2**64 - 1")
    if threads is not None and not 1 <= (threads := operator.index(threads)) < 2**31:
        raise ValueError("threads must be from 1 to 2**31 - 1")
    axis = format.axis if isinstance(format, Block) else None
    return Request(_remembered_kernel_of(format), axis, stochastic, seed, threads)
