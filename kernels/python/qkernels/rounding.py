"""The public functions: each checks its arguments, and calls the code for that kind of array."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, overload

from .layout import is_tensor, place_parts
from .names import FormatLike, find_format
from .packed import Packed
from .request import Rounding, is_stochastic, to_seed, to_threads

if TYPE_CHECKING:
    import numpy
    import torch
    from numpy.typing import DTypeLike, NDArray
    from torch import Tensor


def _code_for(values: object) -> Any:
    # A relative import takes 1 µs longer.
    if is_tensor(values):
        import qkernels.on_torch

        return qkernels.on_torch
    # An array cannot exist before its package is imported.
    if "numpy" not in sys.modules:
        raise TypeError(f"expected a torch tensor or a numpy array, not {type(values).__name__}")
    import qkernels.on_numpy

    return qkernels.on_numpy


@overload
def quantize(
    values: NDArray[Any],
    format: FormatLike,
    rounding: Rounding = ...,
    *,
    dtype: None = ...,
    seed: int | None = ...,
    threads: int | None = ...,
) -> NDArray[numpy.float32]: ...


@overload
def quantize(
    values: NDArray[Any],
    format: FormatLike,
    rounding: Rounding = ...,
    *,
    dtype: DTypeLike,
    seed: int | None = ...,
    threads: int | None = ...,
) -> NDArray[Any]: ...


@overload
def quantize(
    values: Tensor,
    format: FormatLike,
    rounding: Rounding = ...,
    *,
    dtype: torch.dtype | None = ...,
    seed: int | None = ...,
    threads: int | None = ...,
) -> Tensor: ...


def quantize(
    values: Any,
    format: FormatLike,
    rounding: Rounding = "nearest",
    *,
    dtype: Any = None,
    seed: int | None = None,
    threads: int | None = None,
) -> Any:
    """A new tensor or array in which each value is one of `format`. It has no gradient.

    `values` holds float32, float16 or bfloat16, in any layout. The result is float32, or is
    rounded once more to `dtype`, one of those three.
    Stochastic rounding without a `seed` takes one from torch's generator for a tensor, and from
    the system for an array. `threads` defaults to torch's number for a tensor, and else to 1.
    """
    found = find_format(format)
    stochastic = is_stochastic(found, rounding)
    seed, threads = to_seed(seed, stochastic), to_threads(threads)
    return _code_for(values).quantize(values, found, stochastic, seed, dtype, threads)


@overload
def encode(
    values: NDArray[Any],
    format: FormatLike,
    rounding: Rounding = ...,
    *,
    seed: int | None = ...,
    threads: int | None = ...,
) -> Packed[NDArray[Any]]: ...


@overload
def encode(
    values: Tensor,
    format: FormatLike,
    rounding: Rounding = ...,
    *,
    seed: int | None = ...,
    threads: int | None = ...,
) -> Packed[Tensor]: ...


def encode(
    values: Any,
    format: FormatLike,
    rounding: Rounding = "nearest",
    *,
    seed: int | None = None,
    threads: int | None = None,
) -> Packed[Any]:
    """The codes and scales of what `quantize` gives for the same arguments.

    `format` is a scaled one, or a Float of at most 8 bits.
    """
    found = find_format(format)
    stochastic = is_stochastic(found, rounding)
    seed, threads = to_seed(seed, stochastic), to_threads(threads)
    parts = _code_for(values).encode(values, found, stochastic, seed, threads)
    return Packed(found, tuple(values.shape), *place_parts(found, parts), _check=False)


@overload
def decode(
    packed: Packed[NDArray[Any]], *, dtype: None = ..., threads: int | None = ...
) -> NDArray[numpy.float32]: ...


@overload
def decode(
    packed: Packed[NDArray[Any]], *, dtype: DTypeLike, threads: int | None = ...
) -> NDArray[Any]: ...


@overload
def decode(
    packed: Packed[Tensor], *, dtype: torch.dtype | None = ..., threads: int | None = ...
) -> Tensor: ...


def decode(packed: Packed[Any], *, dtype: Any = None, threads: int | None = None) -> Any:
    """The values that `packed` stands for, contiguous. `dtype` and `threads` are `quantize`'s."""
    if not isinstance(packed, Packed):
        raise TypeError(f"expected a Packed, not {type(packed).__name__}")
    parts = packed.codes, packed.scales, packed.zero_points, packed.tensor_scale
    code = _code_for(packed.codes)
    return code.decode(*parts, packed.format, packed.shape, dtype, to_threads(threads))


def fake_quantize(
    values: Tensor,
    format: FormatLike | None,
    backward: FormatLike | None = None,
    *,
    rounding: Rounding = "nearest",
    backward_rounding: Rounding = "nearest",
    seed: int | None = None,
) -> Tensor:
    """`quantize` in the dtype of `values`, with a straight-through gradient.

    The gradient is rounded to `backward`, if that is given. A `format` of None keeps the values.
    `seed` is the forward one, and the backward one is its complement, 2**64 - 1 - seed.
    """
    if not is_tensor(values):
        raise TypeError(
            f"expected a torch tensor, not {type(values).__name__}; `quantize` takes numpy arrays"
        )
    forward = None if format is None else find_format(format)
    backward = None if backward is None else find_format(backward)
    stochastic = is_stochastic(forward, rounding)
    backward_stochastic = is_stochastic(backward, backward_rounding, "backward_rounding")
    seed = to_seed(seed, stochastic or backward_stochastic)
    import qkernels.on_torch

    return qkernels.on_torch.fake_quantize(
        values, forward, backward, stochastic, backward_stochastic, seed
    )
