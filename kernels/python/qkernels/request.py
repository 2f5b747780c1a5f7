"""The arguments that say how to round, checked."""

from __future__ import annotations

import operator
from typing import Literal

from .formats import Format, Posit, Table

Rounding = Literal["nearest", "stochastic"]


def check_stochastic(format: Format | None) -> None:
    if isinstance(format, (Posit, Table)):
        raise ValueError("posits and tables round to nearest only")


def is_stochastic(format: Format | None, rounding: str, name: str = "rounding") -> bool:
    if rounding == "nearest":
        return False
    if rounding != "stochastic":
        raise ValueError(f"{name} must be 'nearest' or 'stochastic', not {rounding!r}")
    check_stochastic(format)
    return True


def to_seed(seed: int | None, stochastic: bool) -> int | None:
    if seed is None:
        return None
    if not stochastic:
        raise ValueError("a seed needs rounding='stochastic'")
    # torch.compile would compile anew for each seed that it saw `index` of.
    seed = seed if isinstance(seed, int) else operator.index(seed)
    if not 0 <= seed < 2**64:
        raise ValueError("seed must be from 0 to 2**64 - 1")
    return seed


def to_threads(threads: int | None) -> int | None:
    if threads is not None and not 1 <= (threads := operator.index(threads)) < 2**31:
        raise ValueError("threads must be from 1 to 2**31 - 1")
    return threads
