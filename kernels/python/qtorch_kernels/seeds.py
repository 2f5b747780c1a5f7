"""Seeds for the kernels' own noise, from torch's generator, so that `torch.manual_seed` rules."""

from __future__ import annotations

import ctypes
from typing import Callable

import torch
from torch import Tensor

# The `random_` of tensors to draw into, each with its memory. A thread takes one out to draw.
_spares: list[tuple[Callable[[], Tensor], ctypes.c_int64]] = []


def draw_seed() -> int:
    """Reuses its tensors, since making one costs more than rounding a small tensor does."""
    try:
        spare = _spares.pop()
    except IndexError:
        spare = _make_spare()
    spare[0]()
    seed = spare[1].value
    _spares.append(spare)
    return seed


def _make_spare() -> tuple[Callable[[], Tensor], ctypes.c_int64]:
    memory = ctypes.c_int64()
    # An inference tensor could not be written to afterwards.
    with torch.inference_mode(False):
        return torch.frombuffer(memory, dtype=torch.int64).random_, memory
