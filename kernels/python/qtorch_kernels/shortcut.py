"""The usual call in one Python frame, with what its shape and numbers decide worked out before.

On a small tensor, and still on one that fits the cache, each step in Python shows. So this repeats
the questions of `calls` and `tensors` in line. At the first unusual answer, and before anything is
drawn or allocated, it hands the call to those.
"""

from __future__ import annotations

import functools
from typing import Any, Callable

import torch
from torch import Tensor, empty_like, float32, get_num_threads, rand_like, uint8
from torch.nn import Parameter

from . import calls
from .arguments import to_float
from .calls import dispatch_modes, frame_hook, has_overrides, is_compiling, is_imported, is_tracing
from .library import run
from .operations import Operation, add_arrays
from .seeds import draw_seed

# Unbound, since an attribute of one tensor can hide a method.
_data_ptr, _storage = Tensor.data_ptr, Tensor.untyped_storage
_is_neg, _stride = Tensor.is_neg, Tensor.stride
# Goes past the dispatcher, as torch's own compiler does. It would drop the names of dimensions, so
# it is left alone where torch has those.
_allocate: Callable[[tuple[int, ...], tuple[int, ...], torch.dtype], Tensor] | None = (
    None
    if hasattr(Tensor, "names")
    else getattr(torch._C._dynamo.guards, "_empty_strided_cpu", None)
)


def with_shortcut(
    general: Callable[..., Any], describe: Callable[..., Operation], is_scaled: bool
) -> Callable[..., Any]:
    """Also guards `general`, as `calls.guarded` would."""
    prepare = functools.lru_cache(maxsize=1024, typed=True)(functools.partial(_prepare, describe))

    def call(a: Tensor, /, *numbers: Any) -> Any:
        if is_imported("torch._dynamo") and (is_compiling() or frame_hook() is not None):
            return (calls.uncompiled_run or calls.make_uncompiled_run())(general, (a, *numbers))
        is_plain = type(a) is Tensor or type(a) is Parameter
        if not is_plain or has_overrides((a,)) or dispatch_modes() or is_tracing():
            return calls.run_watched(general, (a, *numbers))
        try:
            key, scale = numbers, 1.0
            if is_scaled and _is_constant(numbers[-1]):
                key, scale = (*numbers[:-1], 1.0), to_float(numbers[-1])
            # A tensor that is nested or not strided lacks a shape or a storage.
            format, shape, strides, count, traits = prepare(a.shape, *key)
            storage, source = _storage(a), _data_ptr(a)
            start = storage.data_ptr()
            is_usual = (
                a.dtype is float32
                and a.is_cpu
                and _stride(a) == strides
                and not (_is_neg(a) or source & 3)
                and 0 < start <= source <= start + len(storage) - 4 * count
            )
        except (TypeError, ValueError, IndexError, RuntimeError):
            is_usual = False
        if not is_usual:
            return calls.run_watched(general, (a, *numbers))

        valid_formats, seeded, noisy, masked = traits
        seed = draw_seed() if seeded else 0
        if noisy:
            result = rand_like(a)
        else:
            result = _allocate(shape, strides, float32) if _allocate else empty_like(a)
        target, clamped = _data_ptr(result), 0
        if masked:
            mask = _allocate(shape, strides, uint8) if _allocate else empty_like(a, dtype=uint8)
            clamped = _data_ptr(mask)
        packed = add_arrays(format, seed, scale, source, target, target, clamped)
        run(packed, count, get_num_threads, valid_formats)
        return (result, mask) if masked else result

    return call


def _is_constant(number: Any) -> bool:
    """numpy's arrays pass with its scalars, but have no hash, so the cache refuses them."""
    return type(number) in (int, bool, float) or type(number).__module__ == "numpy"


def _prepare(
    describe: Callable[..., Operation], shape: torch.Size, *numbers: Any
) -> tuple[Any, ...]:
    if not all(map(_is_constant, numbers)):
        raise TypeError("a number that can change, as a tensor can, must be read in every call")
    operation = describe(*numbers)
    strides, count = [], 1
    for length in reversed(shape):
        strides.append(count)
        count *= length
    traits = operation.valid_formats, operation.seeded, operation.noisy, operation.masked
    return operation.on_shape(shape), tuple(shape), tuple(strides[::-1]), count, traits
