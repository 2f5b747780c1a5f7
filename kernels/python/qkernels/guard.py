"""Keeps torch's tracers and overrides out of a call.

They see a kernel's allocation but not its work, so a recording of it would replay as uninitialised
memory. Each is therefore told that the call is opaque, or refused.
"""

from __future__ import annotations

import functools
import sys
import warnings
from typing import Any, Callable, TypeVar, cast

import torch
from torch.fx.experimental import proxy_tensor
from torch.overrides import has_torch_function

Function = TypeVar("Function", bound=Callable[..., Any])
# torch is retiring torch.jit.trace.
is_tracing: Callable[[], bool] = getattr(torch.jit, "is_tracing", lambda: False)
# The second is the older name.
fx_recorder: Callable[[], object] = (
    getattr(proxy_tensor, "get_proxy_mode", None) or proxy_tensor.get_innermost_proxy_mode
)
# Before 2.3 torch cannot be asked. Those releases compile nothing until this module is imported.
_may_be_compiling = functools.partial(sys.modules.__contains__, "torch._dynamo")
is_compiling = getattr(torch.compiler, "is_dynamo_compiling", _may_be_compiling)
_run_uncompiled: Callable[..., Any] | None = None


def guarded(function: Function) -> Function:
    return _guard(function, meets_tracers=True)


def behind_operator(function: Function) -> Function:
    """For an operator's kernel. The tracers record the operator, and are off while it runs."""
    return _guard(function, meets_tracers=False)


def _guard(function: Function, meets_tracers: bool) -> Function:
    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        if _run_uncompiled or is_compiling():
            return (_run_uncompiled or _disable_compiler())(function, arguments, meets_tracers)
        return _run(function, arguments, meets_tracers)

    return cast(Function, call)


def _disable_compiler() -> Callable[..., Any]:
    """Waits until torch.compile has met a call, since `disable` imports it, which takes seconds.

    From then on it is disabled in every call: where torch.compile gives up on a function, it still
    tries those that it calls.
    """
    global _run_uncompiled
    run: Callable[..., Any] = cast(Any, torch.compiler).disable(_run)
    _run_uncompiled = run
    return run


def _run(function: Callable[..., Any], arguments: tuple[Any, ...], meets_tracers: bool) -> Any:
    if meets_tracers and is_tracing():
        return _run_traced(function, arguments)
    if meets_tracers and fx_recorder() is not None:
        raise RuntimeError(
            "qtorch's kernels, and qkernels' before torch 2.4, cannot be recorded in an FX graph"
        )
    if not has_torch_function(arguments):
        return function(*arguments)
    with torch.DisableTorchFunction():
        return function(*arguments)


def _run_traced(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """torch.jit.trace records an autograd function as one step, and calls it again on replay."""

    class Quantize(torch.autograd.Function):
        @staticmethod
        def forward(context: Any, *inputs: Any) -> Any:
            with torch.DisableTorchFunction(), warnings.catch_warnings():
                # The tracer warns that lengths become constants, but a replay reads them again.
                warnings.simplefilter("ignore")
                result = function(*inputs)
            # `data` hides the allocation, which an exporter would take for all of the step.
            outputs = tuple(one.data for one in (result if isinstance(result, tuple) else [result]))
            context.mark_non_differentiable(*outputs)
            return outputs if isinstance(result, tuple) else outputs[0]

    return cast(Any, Quantize).apply(*arguments)
