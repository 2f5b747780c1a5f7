"""torch modules."""

from __future__ import annotations

import torch
from torch import Tensor

from .conversion import convert
from .formats import Format
from .linear import Linear
from .names import FormatLike, find_format
from .request import Rounding, is_stochastic
from .rounding import fake_quantize

__all__ = ["Linear", "Quantizer", "convert"]


class Quantizer(torch.nn.Module):
    """A layer that calls `fake_quantize`, in training and in evaluation. It has no state to save.

    It rounds values to `forward` and their gradient to `backward`. None leaves either as it is.
    """

    def __init__(
        self,
        forward: FormatLike | None,
        backward: FormatLike | None = None,
        *,
        rounding: Rounding = "nearest",
        backward_rounding: Rounding = "nearest",
    ) -> None:
        super().__init__()
        self.forward_format = None if forward is None else find_format(forward)
        self.backward_format = None if backward is None else find_format(backward)
        is_stochastic(self.forward_format, rounding)
        is_stochastic(self.backward_format, backward_rounding, "backward_rounding")
        self.rounding: Rounding = rounding
        self.backward_rounding: Rounding = backward_rounding

    def forward(self, values: Tensor) -> Tensor:
        return fake_quantize(
            values,
            self.forward_format,
            self.backward_format,
            rounding=self.rounding,
            backward_rounding=self.backward_rounding,
        )

    def extra_repr(self) -> str:
        forward = _describe(self.forward_format, self.rounding)
        backward = _describe(self.backward_format, self.backward_rounding)
        return f"forward={forward}, backward={backward}"


def _describe(format: Format | None, rounding: Rounding) -> str:
    if format is None:
        return "None"
    return format.text if rounding == "nearest" else f"{format.text} stochastic"
