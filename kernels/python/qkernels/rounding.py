"""`quantize`: passes its arguments to the code for that kind of array."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, Literal, overload

from .formats import Format
from .request import make_request

if TYPE_CHECKING:
    import numpy
    from numpy.typing import NDArray
    from torch import Tensor

Rounding = Literal["nearest", "stochastic"]
# Bound here, since torch.compile in 2.1 fails on code that names sys.modules.
_is_imported = sys.modules.__contains__


@overload
def quantize(
    values: NDArray[Any],
    format: Format | str,
    rounding: Rounding = ...,
    *,
    seed: int | None = ...,
    threads: int | None = ...,
) -> NDArray[numpy.float32]: ...


@overload
def quantize(
    values: Tensor,
    format: Format | str,
    rounding: Rounding = ...,
    *,
    seed: int | None = ...,
    threads: int | None = ...,
) -> Tensor: ...


def quantize(
    values: Any,
    format: Format | str,
    rounding: Rounding = "nearest",
    *,
    seed: int | None = None,
    threads: int | None = None,
) -> Any:
    """A new float32 tensor or array in which each value is one of `format`.

    `values` holds float32, float16 or bfloat16, in any layout. The result has no gradient.
    Stochastic rounding without a `seed` takes one from torch's generator for a tensor, and from
    the system for an array. `threads` defaults to torch's number for a tensor, and else to 1.
    """
    # An array cannot exist before its package is imported. A relative import takes 1 µs longer.
    if _is_imported("numpy"):
        import numpy

        if isinstance(values, numpy.ndarray):
            import qkernels.on_numpy

            return qkernels.on_numpy.round_array(
                values, make_request(format, rounding, seed, threads)
            )
    if _is_imported("torch"):
        import qkernels.on_torch

        return qkernels.on_torch.round_tensor(values, format, rounding, seed, threads)
    raise TypeError(f"expected a torch tensor or a numpy array, not {type(values).__name__}")
