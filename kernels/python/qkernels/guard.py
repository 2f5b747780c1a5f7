"""Keeps torch's tracers and overrides out of a call.

They see a kernel's allocation but not its work, so a recording of it would replay as uninitialised
memory. Each is therefore told that the call is opaque, or refused.
"""

from __future__ import annotations

import functools
import importlib
import sys
from typing import Any, Callable, TypeVar, cast

import torch

Function = TypeVar("Function", bound=Callable[..., Any])
_C: Any = torch._C
# torch is retiring torch.jit.trace.
is_tracing: Callable[[], bool] = getattr(_C, "_is_tracing", lambda: False)
# Bound here, since torch.compile in 2.1 fails on code that names sys.modules.
is_imported = sys.modules.__contains__
dispatch_modes: Callable[[], int] = _C._len_torch_dispatch_stack
has_overrides: Callable[[tuple[Any, ...]], bool] = _C._has_torch_function
# Where torch cannot say whether torch.compile is at work, it is taken to be.
is_compiling: Callable[[], bool] = getattr(torch.compiler, "is_dynamo_compiling", lambda: True)
frame_hook: Callable[[], object] = getattr(
    _C._dynamo.eval_frame, "get_eval_frame_callback", lambda: True
)


def guarded(function: Function) -> Function:
    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        # Importing torch.compile's front end takes seconds, and until then nothing can be compiled.
        if is_imported("torch._dynamo") and (is_compiling() or frame_hook() is not None):
            return (uncompiled_run or make_uncompiled_run())(function, arguments)
        if has_overrides(arguments) or dispatch_modes() or is_tracing():
            return run_watched(function, arguments)
        return function(*arguments)

    return cast(Function, call)


def run_watched(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    if is_tracing():
        return _run_traced(function, arguments)
    if dispatch_modes() and _is_recording_fx():
        raise RuntimeError("qtorch's kernels cannot be recorded in an FX graph")
    with _C.DisableTorchFunction():
        return function(*arguments)


def _is_recording_fx() -> bool:
    recorder = sys.modules.get("torch.fx.experimental.proxy_tensor")
    if recorder is None:
        return False
    # The second is the older name.
    find_mode = getattr(recorder, "get_proxy_mode", None) or recorder.get_innermost_proxy_mode
    return find_mode() is not None


uncompiled_run: Callable[..., Any] | None = None


def make_uncompiled_run() -> Callable[..., Any]:
    global uncompiled_run
    run: Callable[..., Any] = importlib.import_module("torch._dynamo").disable(run_watched)
    uncompiled_run = run
    return run


def _run_traced(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """torch.jit.trace records an autograd function as one step, and calls it again on replay."""

    class Quantize(torch.autograd.Function):
        @staticmethod
        def forward(context: Any, *inputs: Any) -> Any:
            state = _C._get_tracing_state()
            _C._set_tracing_state(None)
            try:
                result = run_watched(function, inputs)
            finally:
                _C._set_tracing_state(state)
            context.mark_non_differentiable(*(result if isinstance(result, tuple) else [result]))
            return result

    return cast(Any, Quantize).apply(*arguments)
