"""A layer's `weight`, for the modules and libraries that read it.

It is no tensor, so whatever does not ask `__torch_function__` fails rather than reads other values.
"""

from __future__ import annotations

from typing import Any, Callable, NoReturn

import torch
from torch import Tensor

_VIEWS = {"T", "mT", "t", "transpose", "swapaxes", "permute", "movedim", "view", "view_as"}
_VIEWS |= {"reshape", "flatten", "ravel", "unflatten", "squeeze", "unsqueeze", "expand", "diagonal"}
_VIEWS |= {"narrow", "select", "__getitem__", "chunk", "split", "unbind"}
_ARITHMETIC = ("add", "sub", "mul", "truediv", "matmul", "pow")
_READS = ["__getitem__", "__neg__", "__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"]
_READS += ["__abs__", "__bool__", "__float__", "__array__"]
_READS += [f"__{side}{name}__" for name in _ARITHMETIC for side in ("", "r")]
_WRITES = ["__setitem__", "__iadd__", "__isub__", "__imul__", "__itruediv__", "__ipow__"]


def refuse_change(*arguments: object) -> NoReturn:
    raise RuntimeError(
        "the weight of a qkernels.nn.Linear is packed, and cannot be changed or trained; "
        "change the float layer before `convert`, or leave it out with `skip`"
    )


class WeightView:
    """Reads as the decoded weights, and cannot be written. Each use of its values decodes them."""

    requires_grad, grad, layout = False, None, torch.strided
    read: Callable[[], Tensor]
    shape: torch.Size
    dtype: torch.dtype
    device: torch.device

    def __init__(
        self,
        read: Callable[[], Tensor],
        shape: torch.Size,
        dtype: torch.dtype,
        device: torch.device,
    ) -> None:
        for name, value in ("read", read), ("shape", shape), ("dtype", dtype), ("device", device):
            object.__setattr__(self, name, value)

    @property
    def data(self) -> WeightView:
        return self

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def detach(self) -> WeightView:
        return self

    def size(self, dim: int | None = None) -> Any:
        return self.shape if dim is None else self.shape[dim]

    def requires_grad_(self, requires_grad: bool = True) -> WeightView:
        self.requires_grad = requires_grad
        return self

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"packed weights that decode to\n{self.read()!r}"

    def __setattr__(self, name: str, value: object) -> None:
        if name != "requires_grad" or value:
            refuse_change()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(Tensor, name):
            raise AttributeError(f"the weight of a qkernels.nn.Linear has no attribute {name!r}")
        if callable(getattr(Tensor, name)):
            return lambda *arguments, **keywords: _method(name)(self, *arguments, **keywords)
        return _protect(name, getattr(self.read(), name))

    @classmethod
    def __torch_function__(
        cls, function: Any, types: object, args: Any = (), kwargs: Any = None
    ) -> Any:
        return _call(function.__name__, function, args, kwargs or {})


def _method(name: str) -> Callable[..., Any]:
    def call(*arguments: Any, **keywords: Any) -> Any:
        return _call(name, getattr(Tensor, name), arguments, keywords)

    return call


def _call(name: str, function: Any, arguments: Any, keywords: dict[str, Any]) -> Any:
    # torch.nn.init passes its tensor by keyword.
    first = arguments[0] if arguments else next(iter(keywords.values()))
    is_in_place = (name.endswith("_") and not name.endswith("__")) or keywords.get("inplace")
    if isinstance(keywords.get("out"), WeightView) or (is_in_place and _is_view(first)):
        refuse_change()
    values = {key: _read(value) for key, value in keywords.items()}
    result = function(*_read(arguments), **values)
    return _protect(name, result) if _is_view(first) else result


def _is_view(value: object) -> bool:
    if isinstance(value, (list, tuple)):
        return any([_is_view(one) for one in value])
    return isinstance(value, WeightView)


def _read(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)([_read(one) for one in value])
    return value.read() if isinstance(value, WeightView) else value


def _protect(name: str, result: Any) -> Any:
    """A write to a view of the decoded weights would be lost."""
    if name not in _VIEWS:
        return result
    if isinstance(result, tuple):
        return tuple([_protect(name, one) for one in result])
    return WeightView(lambda: result, result.shape, result.dtype, result.device)


for _name in _READS:
    setattr(WeightView, _name, _method(_name))
for _name in _WRITES:
    setattr(WeightView, _name, refuse_change)
