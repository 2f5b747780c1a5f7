"""The C library of qk.h, through ctypes. Needs no torch."""

from __future__ import annotations

import ctypes
import os
import sys
from ctypes import c_char_p, c_float, c_int32, c_uint32, c_uint64, c_void_p

OK, INVALID_ARGUMENT, INVALID_FORMAT, UNSUPPORTED = 0, 1, 2, 3
DIALECT_QTORCH_0_2, DIALECT_QTORCH_0_3 = 1, 2
ISA_BEST, ISA_PORTABLE, ISA_AVX2 = 0, 1, 2
FIXED_CLAMP, FIXED_SYMMETRIC = 1, 2
ACTIVATION_SIGMOID, ACTIVATION_TANH, ACTIVATION_TANH_ENHANCED = 1, 2, 3


class Options(ctypes.Structure):
    _fields_ = (("size", c_uint32), ("isa", c_int32))


_FILE_NAME = {"win32": "qk.dll", "darwin": "libqk.dylib"}.get(sys.platform, "libqk.so")
_ARRAYS = (c_void_p, c_void_p, c_uint64)
_BLOCKS = (*_ARRAYS, c_uint64, c_uint64, c_int32)
_FIXED = (c_void_p, *_ARRAYS, c_int32, c_int32, c_uint32)
# Each kernel's parameters before the last two, which are always the dialect and the options.
_KERNELS = {
    "qk_float_nearest": (*_ARRAYS, c_int32, c_int32),
    "qk_float_stochastic": (*_ARRAYS, c_int32, c_int32, c_uint64),
    "qk_fixed_nearest": _FIXED,
    "qk_fixed_stochastic": (c_void_p, *_FIXED),
    "qk_block_nearest": _BLOCKS,
    "qk_block_stochastic": (*_BLOCKS, c_uint64),
    "qk_posit_nearest": (*_ARRAYS, c_int32, c_int32, c_float),
    "qk_posit_activation": (*_ARRAYS, c_int32, c_int32),
    "qk_table_nearest": (*_ARRAYS, c_void_p, c_uint64, c_float),
    "qk_table_hinted": (*_ARRAYS, c_void_p, c_void_p, c_uint64, c_float),
}


def _load() -> ctypes.CDLL:
    loaded = ctypes.CDLL(os.path.join(os.path.dirname(os.path.abspath(__file__)), _FILE_NAME))
    for name, parameters in _KERNELS.items():
        getattr(loaded, name).argtypes = (*parameters, c_int32, c_void_p)
    loaded.qk_status_text.restype = loaded.qk_isa_name.restype = c_char_p
    return loaded


qk = _load()

# Every call of the binding runs with these.
options = Options(ctypes.sizeof(Options), ISA_BEST)
OPTIONS_ADDRESS = ctypes.addressof(options)


def check_status(status: int, valid_formats: str = "") -> None:
    if status != OK:
        text = qk.qk_status_text(status).decode()
        if status == INVALID_FORMAT:
            raise ValueError(f"{text}: {valid_formats}")
        raise RuntimeError(text)
