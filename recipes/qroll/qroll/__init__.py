"""Importing this adds `torch.roll` and `torch.ops.quantized.roll` for quantized tensors."""

import importlib
import importlib.util

import torch

_SCHEMA = "roll(Tensor self, int[1] shifts, int[1] dims=[]) -> Tensor"
_NEEDED = ("qint8", "quint8", "qint32", "int_repr", "quantize_per_tensor", "quantize_per_channel")


def _register() -> None:
    for name in _NEEDED:
        if not hasattr(torch, name):
            raise ImportError(
                f"torch {torch.__version__} has dropped quantized tensors (it has no "
                f"`torch.{name}`), so qroll has nothing to roll; use an earlier torch, or roll "
                "plain integers and keep their scales yourself",
                name=__name__,
            )
    # Torch keeps an operator for good, and this module may be run again.
    if not hasattr(torch.ops.quantized, "roll"):
        # A build has one of the two.
        kind = ".in_c" if importlib.util.find_spec(".in_c", __name__) else ".in_python"
        importlib.import_module(kind, __name__).register(_SCHEMA)


_register()
