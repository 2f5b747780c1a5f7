"""Unpacks the layers that peft copies in order to train them in full.

peft keeps those copies in a ModuleDict named `modules_to_save`, and sets `requires_grad` on their
parameters. A packed layer has no weight among those, and is never called on to object. Only torch's
hook for new submodules sees the copy being made.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import torch
from torch.nn import Module, ModuleDict, Parameter

from .weight_buffers import ATTRIBUTES

if TYPE_CHECKING:
    from .linear import Linear

_MARK = "qkernels_unpacks_layers"


def unpack_in_modules_to_save(packed_class: type[Linear]) -> None:
    """From now on, in this process."""

    # torch.compile traces this where a model slices a ModuleList.
    def on_submodule(parent: Module, name: str, child: Module | None) -> None:
        if name == "modules_to_save" and type(child) is ModuleDict:
            setattr(child, _MARK, True)
        elif type(parent) is ModuleDict and child is not None and hasattr(parent, _MARK):
            for layer in child.modules():
                if isinstance(layer, packed_class):
                    _unpack(layer)

    modules: Any = torch.nn.modules.module
    modules.register_module_module_registration_hook(on_submodule)


def _unpack(layer: Any) -> None:
    """The layer saves as it did before `convert`, so an adapter fits the float model too."""
    weight, layer.__class__ = layer.weight.read(), layer.float_class
    for name in ATTRIBUTES:
        delattr(layer, name)
    if type(layer) is not torch.nn.Linear:
        weight = weight.t().contiguous()
    layer.weight = Parameter(weight, requires_grad=False)
