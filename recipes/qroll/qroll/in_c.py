"""The operator as a library on torch's stable C interface."""

import ctypes
import os
import sys

_FILE = {"win32": "qroll.dll", "darwin": "libqroll.dylib"}.get(sys.platform, "libqroll.so")


def register(schema: str) -> None:
    library = ctypes.CDLL(os.path.join(os.path.dirname(__file__), _FILE))
    library.qroll_register.restype = ctypes.c_bool
    if not library.qroll_register(schema.encode()):
        raise ImportError("torch refused to register `roll` for quantized tensors", name="qroll")
