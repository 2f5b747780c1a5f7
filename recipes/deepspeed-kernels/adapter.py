"""Lets DeepSpeed reach the `load` of its quantizer, before which it would run `nvcc -V`.

Its other CUDA operators are not prebuilt, and still learn whether there is a toolkit.
"""

import contextvars
import functools
import importlib.util

import torch


def adapt(builder):
    """`builder` is deepspeed.ops.op_builder.builder."""
    if not importlib.util.find_spec(f"{__package__}.quantizer"):
        return
    is_prebuilt = contextvars.ContextVar("is_prebuilt", default=False)
    ask_nvcc, jit_load = builder.installed_cuda_version, builder.CUDAOpBuilder.jit_load

    @functools.wraps(ask_nvcc)
    def installed_cuda_version():
        if not is_prebuilt.get():
            return ask_nvcc()
        return tuple(map(int, torch.version.cuda.split(".")[:2]))

    @functools.wraps(jit_load)
    def load(self, *positional, **named):
        token = is_prebuilt.set(self.name == "quantizer")
        try:
            return jit_load(self, *positional, **named)
        finally:
            is_prebuilt.reset(token)

    builder.installed_cuda_version, builder.CUDAOpBuilder.jit_load = installed_cuda_version, load
