"""Defines torch.ops.qkernels, and lets torch.load build formats. Needs torch 2.4.

This runs as soon as torch is imported, perhaps by another module of qkernels that is half loaded.
So it imports none that uses torch until an operator is called.
"""

from __future__ import annotations

from types import ModuleType
from typing import Any, Callable

import torch

from .names import FORMAT_CLASSES
from .packed import Packed

_SCHEMAS = {
    "quantize": (
        "(Tensor values, str format, Tensor? seed, ScalarType dtype, int? threads) -> Tensor"
    ),
    "encode": "(Tensor values, str format, Tensor? seed, int? threads) -> Tensor[]",
    "decode": (
        "(Tensor codes, Tensor? scales, Tensor? zero_points, Tensor? tensor_scale, str format, "
        "SymInt[] shape, ScalarType dtype, int? threads) -> Tensor"
    ),
    "fake_quantize": (
        "(Tensor values, str? format, str? backward, Tensor? seed, Tensor? backward_seed) -> Tensor"
    ),
}
_PRODUCT_SCHEMAS = {
    "linear": (
        "(Tensor input, Tensor? bias, Tensor weights, Tensor? scales, Tensor? zero_points, "
        "Tensor? tensor_scale, str format, int rows, int columns, str activations) -> Tensor"
    ),
    "restore": "(Tensor weights, str format, int rows, int columns) -> Tensor[]",
}
# A result's strides follow the input's, so a compiler must not choose others.
_STRIDES = getattr(torch.Tag, "needs_exact_strides", torch.Tag.needs_fixed_stride_order)
_torch_library: Any = torch.library
_library = _torch_library.Library("qkernels", "DEF")


def _import_modules() -> dict[str, ModuleType]:
    """By statements, which PyInstaller can follow."""
    from . import batching, gradients, linear_function, product_kernels, signatures, tensor_kernels

    modules = batching, gradients, linear_function, product_kernels, signatures, tensor_kernels
    return {module.__name__.rpartition(".")[2]: module for module in modules}


def _later(module: str, name: str) -> Callable[..., Any]:
    """A function of qkernels, imported when it is first called."""
    function = None

    def call(*arguments: Any, **keywords: Any) -> Any:
        nonlocal function
        if function is None:
            function = getattr(_import_modules()[module], name)
        return function(*arguments, **keywords)

    return call


def _define(name: str, schema: str, module: str) -> None:
    _library.define(name + schema, tags=(_STRIDES, torch.Tag.pt2_compliant_tag))
    _library.impl(name, _later(module, name), "CompositeExplicitAutograd")
    _torch_library.register_fake(f"qkernels::{name}", _later("signatures", name), lib=_library)


def _register_without_gradient(name: str) -> None:
    _library.impl(name, _torch_library.fallthrough_kernel, "Autograd")
    # In 2.4, vmap calls an operator for each sample.
    if hasattr(_torch_library, "register_vmap"):
        _torch_library.register_vmap(f"qkernels::{name}", _later("batching", name), lib=_library)


def _register_gradient(name: str, module: str, setup: str, backward: str, function: str) -> None:
    _torch_library.register_autograd(
        f"qkernels::{name}",
        _later(module, backward),
        setup_context=_later(module, setup),
        lib=_library,
    )
    # The transforms of torch.func cannot use what `register_autograd` makes.
    _library.impl(name, _later(module, function), "FuncTorchDynamicLayerFrontMode")


def _register() -> None:
    for name, schema in _SCHEMAS.items():
        _define(name, schema, "tensor_kernels")
    for name, schema in _PRODUCT_SCHEMAS.items():
        _define(name, schema, "product_kernels")
    for name in ("quantize", "encode", "decode", "restore"):
        _register_without_gradient(name)
    _register_gradient(
        "fake_quantize", "gradients", "save_backward_format", "round_gradient", "straight_through"
    )
    _register_gradient("linear", "linear_function", "save_weights", "gradients", "transformable")
    torch.serialization.add_safe_globals([*FORMAT_CLASSES, Packed])


_register()
