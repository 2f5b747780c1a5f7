"""The float layers that can be packed: torch's Linear, and the Conv1D of transformers' GPT-2."""

from __future__ import annotations

import inspect
import sys
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.parametrize import is_parametrized

# What a subclass may define, and yet compute and save as its base does.
_HARMLESS_METHODS = {"__init__", "__repr__", "extra_repr", "reset_parameters"}


def float_base_of(module: object) -> type | None:
    conv1d = getattr(sys.modules.get("transformers.pytorch_utils"), "Conv1D", torch.nn.Linear)
    return next((base for base in (torch.nn.Linear, conv1d) if isinstance(module, base)), None)


def weight_of(layer: Any) -> Tensor:
    """With a row for each output. Raises unless the layer does no more than multiply by it."""
    base = float_base_of(layer)
    if base is None:
        raise TypeError(f"expected a torch.nn.Linear, not {type(layer).__name__}")
    if is_parametrized(layer):
        raise TypeError("the layer is parametrized; call `remove_parametrizations` on it first")
    if methods := _own_methods(layer, base):
        raise TypeError(
            f"this {type(layer).__name__} has its own {', '.join(methods)}, "
            "which a packed layer would not keep"
        )
    weight: Tensor | None = dict(layer.named_parameters(recurse=False)).get("weight")
    if weight is None:
        raise TypeError(
            "the layer's weight is no parameter; remove its pruning or normalization first"
        )
    return weight.detach() if base is torch.nn.Linear else weight.detach().t()


def _own_methods(layer: object, base: type) -> list[str]:
    names = {"forward"} & set(vars(layer))
    for subclass in set(type(layer).__mro__) - set(base.__mro__):
        names |= {name for name, member in vars(subclass).items() if _is_method(member)}
    return sorted(names - _HARMLESS_METHODS)


def _is_method(member: object) -> bool:
    is_function = inspect.isfunction(member) and member.__name__ != "__annotate__"
    return is_function or isinstance(member, property)
