"""Makes a function of tensors out of one that describes an operation."""

from __future__ import annotations

from typing import Any, Callable

import torch
from torch import Tensor

from .library import run
from .operations import Operation, add_arrays
from .seeds import draw_seed
from .shortcut import with_shortcut
from .tensors import address_of_new, open_pair, to_dense


def of_tensor(describe: Callable[..., Operation], is_scaled: bool = False) -> Callable[..., Any]:
    """The new function takes a tensor, and after it the numbers that `describe` takes."""

    def apply(a: Tensor, /, *numbers: Any) -> Tensor | tuple[Tensor, Tensor]:
        # The numbers come before any address, since converting them can run any code.
        return _apply(describe(*numbers), a)

    function = with_shortcut(apply, describe, is_scaled)
    function.__module__ = describe.__module__
    function.__name__ = function.__qualname__ = describe.__name__
    return function


def of_scaled_tensor(describe: Callable[..., Operation]) -> Callable[..., Any]:
    """The same where the last number is a scale, which may well be new in every call."""
    return of_tensor(describe, is_scaled=True)


def _apply(operation: Operation, a: Tensor) -> Tensor | tuple[Tensor, Tensor]:
    seed = draw_seed() if operation.seeded else 0
    mask = torch.empty_like(a := to_dense(a), dtype=torch.uint8) if operation.masked else None
    # The result overwrites the noise, which saves an array.
    allocate = torch.rand_like if operation.noisy else torch.empty_like
    a, result, source, target, count = open_pair(a, allocate)
    clamped = 0 if mask is None else address_of_new(mask, count)
    call = add_arrays(
        operation.on_shape(a.shape), seed, operation.scale, source, target, target, clamped
    )
    run(call, count, torch.get_num_threads, operation.valid_formats)
    return result if mask is None else (result, mask)
