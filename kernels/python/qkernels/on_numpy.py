"""Rounds numpy arrays."""

from __future__ import annotations

import os
from typing import Any

import numpy
from numpy.typing import NDArray

from .kernel import Arrays, run
from .request import Request, order_axes


def round_array(values: NDArray[Any], request: Request) -> NDArray[numpy.float32]:
    # numpy has bfloat16 only through other packages, so it is known by name.
    if values.dtype.char not in "fe" and values.dtype.name != "bfloat16":
        raise TypeError(f"expected float32, float16 or bfloat16 values, not {values.dtype}")
    if type(values) is not numpy.ndarray and isinstance(values, numpy.ma.MaskedArray):
        raise TypeError("the result would lose the mask of a masked array; pass `values.filled()`")
    plain = numpy.asarray(values)
    if request.axis is None and plain.flags.c_contiguous:
        return _round_in_order(plain, request, None)
    axes = order_axes(request, plain.strides)
    return _round_in_order(plain.transpose(axes.order), request, axes.axis).transpose(axes.inverse)


def _round_in_order(
    values: NDArray[Any], request: Request, axis: int | None
) -> NDArray[numpy.float32]:
    source = values.astype(numpy.float32, order="C", copy=False)
    if not source.flags.aligned:
        source = source.copy()
    result = numpy.empty(source.shape, numpy.float32)
    seed = request.seed
    if request.stochastic and seed is None:
        seed = int.from_bytes(os.urandom(8), "little")
    arrays = Arrays(source.ctypes.data, result.ctypes.data, source.shape, axis)
    run(request.kernel, arrays, seed, request.threads or 1)
    return result
