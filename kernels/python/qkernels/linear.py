"""The layer that multiplies by packed weights."""

from __future__ import annotations

import dataclasses
from typing import Any, Callable, Sequence

import torch
from torch import Tensor
from torch.nn import Parameter

from . import weight_state
from .autocast import autocast
from .direct_product import try_linear
from .float_layers import weight_of
from .formats import Format
from .layout import is_tensor
from .linear_function import decode_weights, linear
from .names import FormatLike, find_format, name_of
from .on_torch import is_recorded
from .packed import Packed
from .peft_copies import unpack_in_modules_to_save
from .product import Activations, product_of
from .rounding import encode
from .scaled_formats import SCALED
from .signatures import check_bias
from .weight_buffers import (
    Buffers,
    buffers_for,
    converting,
    encode_weight,
    packed_of,
    set_buffers,
    weights_of,
)
from .weight_view import WeightView, refuse_change


class Linear(torch.nn.Linear):
    """torch's Linear, with weights that stay packed in `format`. Only its bias can be trained.

    With `activations="int8"`, for int4 and int8 weights, the input is rounded to int8 in groups
    of 32. Make one with `from_float`, `from_packed` or `convert`. The constructor packs random
    weights, for a state that is loaded afterwards.
    """

    format: Format
    activations: Activations
    weight_dtype: torch.dtype
    float_class: type
    prepared: Tensor | None
    codes: Tensor

    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
        *,
        format: FormatLike,
        activations: Activations = "float",
    ) -> None:
        format = layer_format(format, activations)
        drawn = torch.nn.Linear(in_features, out_features, bias, device, dtype)
        _initialize(
            self, encode_weight(drawn.weight, format), drawn.bias, activations, drawn.weight.dtype
        )

    @classmethod
    def from_float(
        cls, linear: torch.nn.Module, format: FormatLike, activations: Activations = "float"
    ) -> Linear:
        """A new layer, with `linear`'s weight encoded and a copy of its bias, but not its hooks."""
        if isinstance(linear, Linear):
            raise TypeError("the layer is packed already; start from the float layer")
        format, weight = layer_format(format, activations), weight_of(linear)
        layer, bias = cls.__new__(cls), getattr(linear, "bias", None)
        _initialize(layer, encode_weight(weight, format), bias, activations, weight.dtype)
        return layer.train(linear.training)

    @classmethod
    def from_packed(
        cls, packed: Packed[Tensor], bias: Tensor | None = None, activations: Activations = "float"
    ) -> Linear:
        """A new layer with copies of these. `packed` has a row for each output."""
        if not isinstance(packed, Packed) or not is_tensor(packed.codes):
            raise TypeError("expected a Packed of torch tensors")
        if len(packed.shape) != 2:
            raise ValueError(f"a layer's weights have two dimensions, not the shape {packed.shape}")
        if bias is not None:
            check_bias(bias, packed.codes, packed.shape[0])
        layer = cls.__new__(cls)
        _initialize(layer, packed, bias, activations, torch.float32 if bias is None else bias.dtype)
        return layer

    @property
    def packed(self) -> Packed[Tensor]:
        """The codes and scales. On the CPU they are made anew at each use."""
        return packed_of(self)

    @property
    def weight(self) -> Any:  # type: ignore[override]
        """The decoded weights, to be read only."""
        weights, dtype = weights_of(self), self.weight_dtype
        shape = self.out_features, self.in_features

        def read() -> Tensor:
            return decode_weights(weights, dtype, self.format, *shape)

        # A compiler drops a decoding that nothing uses, and would swap the sides of `view @ x`.
        if is_recorded():
            return read()
        return WeightView(read, torch.Size(shape), dtype, weights[0].device)

    def forward(self, input: Tensor) -> Tensor:
        bias = self.bias
        settings = self.format.text, self.out_features, self.in_features, self.activations
        output = try_linear(input, bias, self.prepared, settings)
        if output is not None:
            return output
        _check_input(input)
        weights = weights_of(self)
        return linear(autocast(input, weights[0].device.type), bias, *weights, *settings)

    def extra_repr(self) -> str:
        format = name_of(self.format)
        return f"{super().extra_repr()}, format={format}, activations={self.activations}"

    def state_dict(self, *args: Any, **kwargs: Any) -> Any:
        state = super().state_dict(*args, **kwargs)
        weight_state.save(self, state, args[1] if len(args) > 1 else kwargs.get("prefix", ""))
        return state

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *rest: Any) -> None:
        """torch documents this for subclasses. Its public hook came only in 2.5."""
        _, _, missing_keys, _, errors = rest
        with weight_state.loading(self, state_dict, prefix, missing_keys, errors) as state:
            super()._load_from_state_dict(state, prefix, *rest)

    def _apply(self, fn: Callable[[Tensor], Tensor], *args: Any, **kwargs: Any) -> Any:
        """`to`, `half` and their like call this. Results are right on any device without it."""
        parent: Any = super()
        with converting(self, fn) as sparing_weights:
            return parent._apply(sparing_weights, *args, **kwargs)

    def __getstate__(self) -> dict[str, Any]:
        twin = weight_state.portable_twin(self)
        parent: Any = super(Linear, twin)
        return {**parent.__getstate__(), "checksum": weight_state.checksum_of(twin)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        parent: Any = super()
        parent.__setstate__(state)
        weight_state.finish_unpickling(self, vars(self).pop("checksum"))

    def __setattr__(self, name: str, value: Any) -> None:
        """Lets transformers tie an embedding again to the weights that were packed from it."""
        if name != "weight":
            super().__setattr__(name, value)
        elif not _packs_to(value, self.packed):
            refuse_change()


unpack_in_modules_to_save(Linear)


def layer_format(format: FormatLike, activations: Activations) -> Format:
    """The format in its one spelling. Raises unless a layer can have it and these activations."""
    found = find_format(format)
    product_of(found.text, 0, 0, activations)
    return dataclasses.replace(found, axis=-1) if isinstance(found, SCALED) else found


def set_up(
    layer: Linear,
    shape: Sequence[int],
    format: Format,
    activations: Activations,
    dtype: torch.dtype,
    buffers: Buffers,
) -> None:
    """Gives a module that has a bias and no weight the rest of a Linear. It cannot fail."""
    layer.out_features, layer.in_features = shape
    layer.format, layer.activations, layer.weight_dtype = format, activations, dtype
    set_buffers(layer, buffers)


def _initialize(
    layer: Linear,
    packed: Packed[Tensor],
    bias: Tensor | None,
    activations: Activations,
    dtype: torch.dtype,
) -> None:
    torch.nn.Module.__init__(layer)
    layer.float_class = torch.nn.Linear
    format = layer_format(packed.format, activations)
    layer.register_parameter("bias", None if bias is None else _copy_bias(bias))
    set_up(layer, packed.shape, format, activations, dtype, buffers_for(packed))


def _check_input(input: Any) -> None:
    """For what would never reach the operator's own checks. A proxy of torch.fx passes."""
    if issubclass(type(input), Tensor):
        if input.is_nested:
            raise RuntimeError("a packed layer takes no nested tensor; pad it, or pass its values")
    elif not is_tensor(input):
        raise TypeError(f"expected a torch tensor, not {type(input).__name__}")


def _copy_bias(bias: Tensor) -> Parameter:
    is_frozen = isinstance(bias, Parameter) and not bias.requires_grad
    with torch.inference_mode(False):
        return Parameter(bias.detach().clone(), not is_frozen)


def _packs_to(weight: object, packed: Packed[Tensor]) -> bool:
    if not isinstance(weight, Tensor) or weight.shape != packed.shape:
        return False
    if weight.is_meta or packed.codes.is_meta:
        return weight.is_meta and packed.codes.is_meta
    again = encode(weight, packed.format).to(packed.codes.device)
    return all(map(torch.equal, again.tensors().values(), packed.tensors().values()))
