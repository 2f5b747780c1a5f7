"""The buffers in which a layer holds its weights.

On the CPU that is `prepared` alone, in the order that the product reads. Elsewhere, and where there
is no data, they are the arrays of a Packed under their own names. The other buffers are None.
"""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Any, Callable, Iterator, Mapping, Optional

import torch
from torch import Tensor

from . import dispatch, signatures
from .formats import Format
from .layout import PART_NAMES, place_parts
from .packed import Packed
from .product_kernels import prepare
from .rounding import encode

if TYPE_CHECKING:
    from .linear import Linear

Buffers = Mapping[str, Optional[Tensor]]
# What a packed layer holds and a float layer does not.
ATTRIBUTES = ("format", "activations", "weight_dtype", "float_class", "prepared", *PART_NAMES)


def encode_weight(weight: Tensor, format: Format) -> Packed[Tensor]:
    """Before torch 2.4, `encode` refuses a meta tensor."""
    if not weight.is_meta:
        return encode(weight, format)
    parts = signatures.encode(weight, format.text, None, None)
    return Packed(format, weight.shape, *place_parts(format, parts))


def buffers_for(packed: Packed[Tensor]) -> Buffers:
    """They are never inference tensors, which could not be saved for a backward pass."""
    with torch.inference_mode(False):
        if is_preparable(packed):
            parts = [getattr(packed, name) for name in PART_NAMES]
            return {"prepared": prepare(parts, packed.format.text, *packed.shape)}
        return {name: _copy(part) for name, part in packed.tensors().items()}


def is_preparable(packed: Packed[Tensor]) -> bool:
    """Not while a state that comes in pieces has left some arrays on the meta device."""
    parts = packed.tensors().values()
    return all(type(part) is Tensor and not part.is_cuda and part.is_cpu for part in parts)


def _copy(part: Tensor) -> Tensor:
    return part.detach().clone(memory_format=torch.contiguous_format)


def set_buffers(layer: Linear, buffers: Buffers) -> None:
    layer.register_buffer("prepared", buffers.get("prepared"), persistent=False)
    for name in PART_NAMES:
        layer.register_buffer(name, buffers.get(name))


def weights_of(layer: Linear) -> tuple[Any, ...]:
    """The operator's `weights`, `scales`, `zero_points` and `tensor_scale`."""
    prepared = layer.prepared
    if prepared is not None:
        return prepared, None, None, None
    return layer.codes, layer.scales, layer.zero_points, layer.tensor_scale


def packed_of(layer: Linear) -> Packed[Tensor]:
    shape, parts = (layer.out_features, layer.in_features), weights_of(layer)
    if parts[1] is None:
        restored = dispatch.restore(parts[0], layer.format.text, *shape)
        parts = tuple(place_parts(layer.format, restored))
    return Packed(layer.format, shape, *parts, _check=False)


@contextlib.contextmanager
def converting(
    layer: Linear, function: Callable[[Tensor], Tensor]
) -> Iterator[Callable[[Tensor], Tensor]]:
    """Follows `function` to another device, but never casts or clears the weights.

    It yields the function for the layer's other tensors.
    """
    weights = weights_of(layer)
    probe = function(weights[0].new_empty(0, dtype=layer.weight_dtype))
    moved = None if probe.device == weights[0].device else _moved(packed_of(layer), probe.device)

    def sparing_weights(tensor: Tensor) -> Tensor:
        if not any(tensor is one for one in weights):
            return function(tensor)
        if moved is None:
            function(tensor)  # `share_memory` works in place
        return tensor

    yield sparing_weights
    layer.weight_dtype = probe.dtype
    if moved is not None:
        set_buffers(layer, moved)


def _moved(packed: Packed[Tensor], device: torch.device) -> Buffers:
    """`to_empty` takes weights off the meta device, and they become zeros."""
    if not packed.codes.is_meta:
        return buffers_for(packed.to(device))
    zeros = {name: torch.zeros_like(one, device=device) for name, one in packed.tensors().items()}
    return buffers_for(Packed(packed.format, packed.shape, **zeros))
