"""Rounds, encodes and decodes numpy arrays."""

from __future__ import annotations

import os
from typing import Any, Sequence

import numpy
from numpy.typing import NDArray

from . import library
from .formats import Block, Format
from .kernel import TYPES, kernel_of
from .layout import check_parts, inverse_of, memory_order

Array = NDArray[Any]
_FLOAT32 = numpy.dtype(numpy.float32)


def quantize(
    values: Array,
    format: Format,
    stochastic: bool,
    seed: int | None,
    dtype: Any,
    threads: int | None,
) -> Array:
    values, dtype = _to_plain(values), _to_dtype(dtype)
    kernel = kernel_of(format.text, values.shape)
    seed = _seed_for(stochastic, seed)
    if values.flags.c_contiguous or stochastic:
        chosen, result = kernel.order, numpy.empty(values.shape, dtype)
    else:
        order = memory_order(values.strides)
        result = numpy.empty([values.shape[axis] for axis in order], dtype)
        result = result.transpose(inverse_of(order))
        chosen = kernel.order_for(values.strides)
    order = chosen or list(range(values.ndim))
    source, target = values.transpose(order), result.transpose(order)
    is_block = isinstance(format, Block)
    source = _to_dense(source, _FLOAT32 if is_block else None)
    rounded = _writable_for(target, _FLOAT32 if is_block else dtype)
    if is_block:
        call = kernel.float32_call(source.ctypes.data, rounded.ctypes.data, order, seed)
        library.run(call, 4 * kernel.count, lambda: threads or 1)
    else:
        call = kernel.conversion(library.QUANTIZE, seed, _array_of(source), _array_of(rounded))
        library.convert(call, 4 * kernel.count, threads or 1)
    if rounded is not target:
        with numpy.errstate(over="ignore"):
            target[...] = rounded
    return result


def encode(
    values: Array, format: Format, stochastic: bool, seed: int | None, threads: int | None
) -> list[Array]:
    values = _to_plain(values)
    kernel = kernel_of(format.text, values.shape)
    source = _to_dense(values.transpose(kernel.order) if kernel.order else values)
    parts = [numpy.empty(slot.shape, slot.dtype) for slot in kernel.slots]
    seed, addresses = _seed_for(stochastic, seed), [part.ctypes.data for part in parts]
    call = kernel.conversion(library.ENCODE, seed, _array_of(source), None, addresses)
    library.convert(call, 4 * kernel.count, threads or 1)
    return parts


def decode(
    codes: Array,
    scales: Array | None,
    zero_points: Array | None,
    tensor_scale: Array | None,
    format: Format,
    shape: tuple[int, ...],
    dtype: Any,
    threads: int | None,
) -> Array:
    parts: Sequence[Any] = codes, scales, zero_points, tensor_scale
    dtype, kernel = _to_dtype(dtype), kernel_of(format.text, shape)
    dense = []
    for slot in kernel.slots:
        part = parts[slot.position]
        # An array's shape and type can be assigned to.
        if part.shape != slot.shape or part.dtype != slot.dtype:
            check_parts(format, shape, parts)
        dense.append(_to_dense(part))
    result = numpy.empty(shape, dtype)
    target = result.transpose(kernel.order) if kernel.order else result
    decoded = _writable_for(target, dtype)
    addresses = [part.ctypes.data for part in dense]
    call = kernel.conversion(library.DECODE, None, None, _array_of(decoded), addresses)
    library.convert(call, 4 * kernel.count, threads or 1)
    if decoded is not target:
        target[...] = decoded
    return result


def _type_of(dtype: numpy.dtype[Any]) -> int:
    """Zero for a type that holds no values. bfloat16 is another package's, and known by name."""
    name = dtype.type.__name__
    return 0 if name == "uint8" else TYPES.get(name, 0)


def _to_plain(values: Array) -> Array:
    if not isinstance(values, numpy.ndarray):
        raise TypeError(f"expected a torch tensor or a numpy array, not {type(values).__name__}")
    if not _type_of(values.dtype):
        raise TypeError(f"expected float32, float16 or bfloat16 values, not {values.dtype}")
    if type(values) is not numpy.ndarray and isinstance(values, numpy.ma.MaskedArray):
        raise TypeError("the result would lose the mask of a masked array; pass `values.filled()`")
    return numpy.asarray(values)


def _to_dtype(given: Any) -> numpy.dtype[Any]:
    if given is None:
        return _FLOAT32
    valid = "dtype must be numpy's float32 or float16, or ml_dtypes' bfloat16, for an array"
    try:
        dtype: numpy.dtype[Any] = numpy.dtype(given)
    except TypeError:
        raise TypeError(f"{valid}, not {given!r}") from None
    if not _type_of(dtype):
        raise TypeError(f"{valid}, not {dtype}")
    return dtype if dtype.isnative else dtype.newbyteorder()


def _to_dense(array: Array, dtype: numpy.dtype[Any] | None = None) -> Array:
    """Contiguous, aligned and in this processor's byte order; a copy only where one is needed."""
    dense = array.astype(array.dtype.type if dtype is None else dtype, order="C", copy=False)
    return dense if dense.flags.aligned else dense.copy()


def _writable_for(target: Array, dtype: numpy.dtype[Any]) -> Array:
    """`target` itself if the library can write `dtype` to it."""
    fits = target.flags.c_contiguous and target.dtype == dtype
    return target if fits else numpy.empty(target.shape, dtype)


def _array_of(values: Array) -> tuple[int, int]:
    return values.ctypes.data, _type_of(values.dtype)


def _seed_for(stochastic: bool, seed: int | None) -> int | None:
    return int.from_bytes(os.urandom(8), "little") if stochastic and seed is None else seed
