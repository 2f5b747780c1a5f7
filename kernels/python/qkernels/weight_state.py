"""A layer's weights as they are saved: the arrays of a Packed, never the prepared bytes.

A state_dict also has a label: the shape and the format, as UTF-8 in a uint8 tensor. Its key is
`weight`, so a float layer refuses the state even where keys may be missing, as they may in
transformers' `from_pretrained`.
"""

from __future__ import annotations

import contextlib
import copy
import ctypes
import zlib
from typing import TYPE_CHECKING, Any, Iterator

import torch
from torch import Tensor

from .guard import guarded
from .tensors import address_of
from .weight_buffers import buffers_for, is_preparable, packed_of, set_buffers

if TYPE_CHECKING:
    from .linear import Linear

_LABEL_KEY = "weight"


def _label_of(layer: Linear) -> str:
    return f"{layer.out_features} x {layer.in_features} weights in {layer.format.text}"


def save(layer: Linear, state: dict[str, Any], prefix: str) -> None:
    label = list(_label_of(layer).encode())
    state.update(packed_of(layer).tensors(prefix))
    state[prefix + _LABEL_KEY] = torch.tensor(label, dtype=torch.uint8, device="cpu")


@contextlib.contextmanager
def loading(
    layer: Linear, state: dict[str, Any], prefix: str, missing_keys: list[str], errors: list[str]
) -> Iterator[dict[str, Any]]:
    """Gives the layer its arrays as buffers, and yields the state for torch to load into them.

    A state that does not fit leaves the layer as it was. Otherwise the result is written into the
    prepared tensor that the layer had, since torch loads in place and others may share it.
    """
    prepared, state = layer.prepared, dict(state)
    if prepared is not None:
        set_buffers(layer, packed_of(layer).tensors())
    if prefix + _LABEL_KEY not in state:
        missing_keys.append(prefix + _LABEL_KEY)
    errors += _screen(layer, state, prefix)
    try:
        yield state
    finally:
        if is_preparable(packed_of(layer)):
            loaded: Any = buffers_for(packed_of(layer))["prepared"]
            set_buffers(layer, {"prepared": loaded if prepared is None else prepared.copy_(loaded)})


def _screen(layer: Linear, state: dict[str, Any], prefix: str) -> list[str]:
    """Takes out the label, and returns the mistakes that torch would overlook.

    After any mistake, the layer's own tensors stand in for those that torch would load.
    """
    key = prefix + _LABEL_KEY
    mistakes = _check_label(layer, key, state.pop(key)) if key in state else []
    own = {key: one for key, one in packed_of(layer).tensors(prefix).items() if key in state}
    for key, one in own.items():
        if getattr(state[key], "dtype", one.dtype) != one.dtype:
            mistakes.append(f"{key} must be {one.dtype}, not {state[key].dtype}.")
    if layer.bias is not None and prefix + "bias" in state:
        own[prefix + "bias"] = layer.bias
    fitting = {key: one for key, one in own.items() if _has_shape(state[key], one.shape)}
    if mistakes or len(fitting) < len(own):
        state.update(fitting)
    return mistakes


def _has_shape(value: object, shape: torch.Size) -> bool:
    """As torch loads it, which takes a vector of one element for a scalar."""
    return isinstance(value, Tensor) and value.shape in (shape, shape or (1,))


def _check_label(layer: Linear, key: str, label: object) -> list[str]:
    expected = _label_of(layer)
    if not isinstance(label, Tensor) or label.dtype is not torch.uint8 or label.ndim != 1:
        return [
            f"{key} is not from a packed layer, but this one holds {expected}. "
            "Load float weights before `convert`."
        ]
    found = expected if label.is_meta else bytes(label.tolist()).decode(errors="replace")
    if found == expected:
        return []
    return [f"format mismatch for {key}: the state has {found}, but the layer holds {expected}."]


def portable_twin(layer: Linear) -> Linear:
    """A shallow copy to pickle, which has the arrays as buffers."""
    twin = object.__new__(type(layer))
    for name, value in vars(layer).items():
        vars(twin)[name] = copy.copy(value) if isinstance(value, (dict, set)) else value
    set_buffers(twin, packed_of(layer).tensors())
    return twin


@guarded
def checksum_of(layer: Linear) -> int | None:
    """Of the arrays that a layer holds, if they have data."""
    parts = packed_of(layer).tensors().values()
    if any(type(part) is not Tensor or part.is_meta for part in parts):
        return None
    checksum = 0
    for part in [one.cpu().contiguous() for one in parts]:
        memory = (ctypes.c_char * part.nbytes).from_address(address_of(part, part.nbytes))
        checksum = zlib.crc32(memory, checksum)
    return checksum


def finish_unpickling(layer: Linear, checksum: int | None) -> None:
    """torch.save's legacy format fills the arrays only later, so the layer then keeps them."""
    if is_preparable(packed_of(layer)) and checksum == checksum_of(layer):
        set_buffers(layer, buffers_for(packed_of(layer)))
