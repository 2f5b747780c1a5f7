"""Packs the linear layers of a model."""

from __future__ import annotations

import functools
from fnmatch import fnmatchcase
from typing import Any, Callable, Iterable, TypeVar

import torch
from torch.nn import Module

from .float_layers import float_base_of, weight_of
from .formats import Format
from .linear import Linear, layer_format, set_up
from .names import FormatLike, name_of
from .product import Activations
from .weight_buffers import ATTRIBUTES, buffers_for, encode_weight

Model = TypeVar("Model", bound=Module)


def convert(
    model: Model,
    format: FormatLike,
    activations: Activations = "float",
    *,
    skip: str | Iterable[str] = (),
) -> Model:
    """Turns each linear layer of `model` into a `Linear`, and returns `model`.

    A layer stays the same object, with its bias and its hooks, so a shared one stays shared.
    `skip` has names from `named_modules`, in which `*` stands for any text. Those modules are left
    as they are, with all that they hold, and so are peft's adapters. After an error, no layer has
    changed.
    """
    if not isinstance(model, Module) or isinstance(model, torch.jit.ScriptModule):
        raise TypeError(f"expected a module that is not scripted, not {type(model).__name__}")
    format = layer_format(format, activations)
    skipped = _find_skipped(model, [skip] if isinstance(skip, str) else skip)
    skipped |= _find_adapters(model)
    changes = []
    for name, module in model.named_modules():
        if float_base_of(module) and id(module) not in skipped:
            try:
                changes.append(_plan(module, format, activations))
            except (TypeError, ValueError, RuntimeError) as error:
                message = f"cannot convert {name!r}: {error}. `skip=[{name!r}]` leaves it out"
                raise type(error)(message) from None
    for change in changes:
        change()
    return model


def _find_skipped(model: Module, patterns: Iterable[str]) -> set[int]:
    """The id of each module."""
    modules = dict(model.named_modules(remove_duplicate=False))
    skipped: set[int] = set()
    for pattern in patterns:
        matches = [module for name, module in modules.items() if fnmatchcase(name, pattern)]
        if not matches:
            raise ValueError(
                f"no module is named {pattern!r}; `skip` takes whole names from `named_modules`, "
                "or patterns such as '*.down_proj'"
            )
        skipped.update(id(module) for match in matches for module in match.modules())
    return skipped


def _find_adapters(model: Module) -> set[int]:
    """The id of each module that peft has added to be trained."""
    return {
        id(module)
        for parent in model.modules()
        for name, child in parent.named_children()
        if name in getattr(parent, "adapter_layer_names", ())
        for module in child.modules()
    }


def _plan(module: Module, format: Format, activations: Activations) -> Callable[[], None]:
    """Does all that can fail, and returns the change."""
    if isinstance(module, Linear):
        if module.format != format:
            raise ValueError(f"the layer is packed already, as {name_of(module.format)}")
        return functools.partial(setattr, module, "activations", activations)
    weight = weight_of(module)
    if taken := [name for name in ("packed", *ATTRIBUTES) if hasattr(module, name)]:
        raise TypeError(f"the layer has its own {taken[0]!r}, a name that a packed layer needs")
    settings = tuple(weight.shape), format, activations, weight.dtype
    return functools.partial(_change, module, *settings, buffers_for(encode_weight(weight, format)))


def _change(module: Any, *settings: Any) -> None:
    del module.weight
    module.float_class, module.__class__ = float_base_of(module), Linear
    set_up(module, *settings)
