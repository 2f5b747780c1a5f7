"""The C library of qk.h, through ctypes. Needs no torch."""

from __future__ import annotations

import ctypes
import functools
import os
import struct
import sys
from ctypes import c_char_p, c_float, c_int32, c_uint32, c_uint64, c_void_p
from typing import Callable

OK, INVALID_ARGUMENT, INVALID_FORMAT, UNSUPPORTED, INVALID_TENSOR, OUT_OF_MEMORY = range(6)
DIALECT_QTORCH_0_2, DIALECT_QTORCH_0_3, DIALECT_IEEE = 1, 2, 754
ISA_BEST, ISA_PORTABLE, ISA_AVX2, ISA_NEON, ISA_AVX512 = 0, 1, 2, 3, 4
OPTION_HUGE_PAGES, OPTION_OPENMP = 1, 2
FAMILY_FLOAT, FAMILY_FIXED, FAMILY_BLOCK, FAMILY_POSIT = 1, 2, 3, 4
FAMILY_ACTIVATION, FAMILY_TABLE, FAMILY_INTEGER, FAMILY_CODEBOOK = 5, 6, 7, 8
FIXED_CLAMP, FIXED_SYMMETRIC, STOCHASTIC = 1, 2, 4
FLOAT_SATURATE, FLOAT_ONE_NAN, FLOAT_ALL_FINITE, FLOAT_UNSIGNED_ZERO = 8, 16, 32, 64
ZERO_POINTS = 128
ACTIVATION_SIGMOID, ACTIVATION_TANH, ACTIVATION_TANH_ENHANCED = 1, 2, 3
SCALING_MX_FLOOR, SCALING_MX_EVEN, SCALING_MX_RCEIL, SCALING_MX_CEIL = 1, 2, 3, 4
SCALING_NV, SCALING_FLOAT32 = 5, 6
GROUP_ROW, GROUP_TENSOR = 2**64 - 2, 2**64 - 1
TYPE_FLOAT32, TYPE_BFLOAT16, TYPE_FLOAT16, TYPE_UINT8 = 1, 2, 3, 4
QUANTIZE, ENCODE, DECODE = 1, 2, 3
ACTIVATIONS_FLOAT, ACTIVATIONS_INT8 = 0, 1


class Options(ctypes.Structure):
    _fields_ = (("size", c_uint32), ("isa", c_int32), ("threads", c_uint32), ("flags", c_uint32))


class FormatDescription(ctypes.Structure):
    """qk_format. It keeps alive the array that is assigned to `entries`."""

    _fields_ = (
        ("size", c_uint32),
        ("family", c_int32),
        ("flags", c_uint32),
        ("word_bits", c_int32),
        ("exponent_bits", c_int32),
        ("fraction_bits", c_int32),
        ("scaling", c_int32),
        ("tensor_scale", c_float),
        ("group_size", c_uint64),
        ("entry_count", c_uint64),
        ("entries", ctypes.POINTER(c_float)),
    )


class Weights(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("size", c_uint64))


_FILE_NAME = {"win32": "qk.dll", "darwin": "libqk.dylib"}.get(sys.platform, "libqk.so")
_PATH = os.path.join(os.path.dirname(os.path.abspath(__file__)), _FILE_NAME)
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
    loaded = ctypes.CDLL(_PATH)
    for name, parameters in _KERNELS.items():
        getattr(loaded, name).argtypes = (*parameters, c_int32, c_void_p)
    loaded.qk_weights_describe.argtypes = (c_void_p, c_uint64, c_uint64, c_void_p)
    loaded.qk_weights_prepare.argtypes = (c_void_p, c_uint64, c_uint64, *3 * [c_void_p])
    loaded.qk_status_text.restype = loaded.qk_isa_name.restype = c_char_p
    return loaded


qk = _load()

# Every call of the binding runs with these, but for its own count of threads.
options = Options(ctypes.sizeof(Options), ISA_BEST, 1, OPTION_HUGE_PAGES)
OPTIONS_ADDRESS = ctypes.addressof(options)
_ONE_THREAD = ctypes.byref(options)
# Half of the bytes from which the library starts threads.
_LEAST_LARGE_SIZE = 1 << 20
# The multiplications of a product that takes about 20 microseconds.
_LEAST_LARGE_PRODUCT = 1 << 20
_OPTIONS = struct.Struct("IiII")
_pack_product_options = functools.partial(_OPTIONS.pack, _OPTIONS.size)

# The fields of qk_call, which has no padding, with their codes in the struct module.
_CALL_FIELDS = {
    **dict.fromkeys(["size", "family", "dialect", "flags"], "i"),
    **dict.fromkeys(["word_bits", "exponent_bits", "fraction_bits", "activation"], "i"),
    **dict.fromkeys(["count", "blocks", "inner", "entry_count", "seed"], "Q"),
    "scale": "d",
    **dict.fromkeys(["input", "output", "noise", "clamped", "entries", "hints"], "P"),
}
_CALL_SIZE = struct.calcsize("".join(_CALL_FIELDS.values()))
_run, _convert, _matmul = qk.qk_run, qk.qk_convert, qk.qk_matmul
# These keep the GIL, which another thread would not hand back for far longer than the call takes.
_briefly = ctypes.PyDLL(_PATH)
_run_briefly, _convert_briefly = _briefly.qk_run, _briefly.qk_convert
_matmul_briefly = _briefly.qk_matmul


def call_packer(fields: str, *first_values: int) -> Callable[..., bytes]:
    """A function from the remaining values of these fields to a qk_call whose others are zero.

    Packing one argument takes a fraction of the time in which ctypes converts eight.
    """
    names = ["size", *fields.split()]
    if names != [name for name in _CALL_FIELDS if name in names]:
        raise ValueError("name the fields of qk_call in their order")
    codes = (
        code if name in names else f"{struct.calcsize(code)}x"
        for name, code in _CALL_FIELDS.items()
    )
    return functools.partial(struct.Struct("".join(codes)).pack, _CALL_SIZE, *first_values)


def run(call: bytes, size: int, count_threads: Callable[[], int], valid_formats: str = "") -> None:
    """`size` is the input's, in bytes. `valid_formats` words the error for one out of range."""
    if size < _LEAST_LARGE_SIZE:
        status = _run_briefly(call, _ONE_THREAD)
    else:
        status = _run(call, options_with(count_threads()))
    if status:
        check_status(status, valid_formats)


def convert(conversion: bytes, size: int, threads: int) -> None:
    """`size` is that of the values as float32, in bytes."""
    if size < _LEAST_LARGE_SIZE:
        status = _convert_briefly(conversion, _ONE_THREAD)
    else:
        status = _convert(conversion, options_with(threads))
    if status:
        check_status(status)


def matmul(product: bytes, multiplications: int, threads: int) -> int:
    """Returns the status. The threads are torch's own, where torch uses OpenMP."""
    function = _matmul_briefly if multiplications < _LEAST_LARGE_PRODUCT else _matmul
    status: int = function(product, _pack_product_options(options.isa, threads, OPTION_OPENMP))
    return status


def options_with(threads: int) -> object:
    return ctypes.byref(Options(options.size, options.isa, threads, options.flags))


def check_status(status: int, valid_formats: str = "") -> None:
    if status != OK:
        text = qk.qk_status_text(status).decode()
        if status == INVALID_FORMAT:
            raise ValueError(f"{text}: {valid_formats}")
        raise RuntimeError(text)
