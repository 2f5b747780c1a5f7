"""The functions of qk_cuda.h, which only a CUDA build of the library has. Needs no torch."""

from __future__ import annotations

from ctypes import c_char_p, c_float, c_int32, c_uint32, c_uint64, c_void_p

from .library import INVALID_FORMAT, OK, qk

DRIVER_ERROR = 2000
SCRATCH_BYTES, MOST_ENTRIES = 16, 512
HAS_CUDA = hasattr(qk, "qk_cuda_status_text")

_ARRAYS = (c_void_p, c_void_p, c_uint64)
_FOUR_ARRAYS = (c_void_p, c_void_p, *_ARRAYS)
# Each kernel's parameters before the last two, which are always the device and the stream.
_KERNELS = {
    "qk_cuda_float": (c_void_p, *_ARRAYS, c_int32, c_int32, c_int32),
    "qk_cuda_fixed": (*_FOUR_ARRAYS, c_int32, c_int32, c_uint32),
    "qk_cuda_block": (*_FOUR_ARRAYS, c_uint64, c_uint64, c_int32),
    "qk_cuda_block_simulated": (*_FOUR_ARRAYS, c_int32),
    "qk_cuda_posit": (*_ARRAYS, c_int32, c_int32, c_float),
    "qk_cuda_posit_activation": (*_ARRAYS, c_int32, c_int32),
    "qk_cuda_table": (*_ARRAYS, c_void_p, c_void_p, c_uint64, c_float),
    "qk_cuda_upload": _ARRAYS,
    "qk_cuda_convert": (c_void_p, c_void_p, c_void_p),
    "qk_cuda_run": (c_void_p, c_void_p, c_void_p),
}


class CudaError(RuntimeError):
    """The driver is missing, or refused a call. The message says what to do."""


def _declare() -> None:
    for name, parameters in _KERNELS.items():
        getattr(qk, name).argtypes = (*parameters, c_int32, c_void_p)
    qk.qk_cuda_status_text.restype = qk.qk_cuda_error_name.restype = c_char_p


if HAS_CUDA:
    _declare()


def check_build() -> None:
    if not HAS_CUDA:
        raise RuntimeError(
            "the installed build of qkernels is CPU-only, and cannot work on a CUDA tensor; "
            "run `qpkg install qkernels --backend cuda`"
        )


def check_status(status: int, device: int, valid_formats: str = "") -> None:
    if status == OK:
        return
    text = qk.qk_cuda_status_text(status).decode()
    if status == INVALID_FORMAT:
        raise ValueError(f"{text}: {valid_formats}")
    if status > DRIVER_ERROR:
        name = qk.qk_cuda_error_name(status) or b"CUDA error"
        text += f" ({name.decode()} {status - DRIVER_ERROR})"
    raise CudaError(f"qkernels could not run on cuda:{device}: {text}")
