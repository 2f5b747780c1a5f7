"""Prints the kernels' instruction set, then a digest of each one's results. Needs no numpy."""

import ctypes
import hashlib
import math
import random

from qkernels import library
from qkernels.library import qk

COUNT = 7 * 11 * 131
Floats = ctypes.c_float * COUNT

draw = random.Random(5)
any_bits = Floats.from_buffer_copy(draw.getrandbits(32 * COUNT).to_bytes(4 * COUNT, "little"))
usual = Floats(*((draw.random() - 0.5) * 2 ** draw.randint(-12, 12) for _ in range(COUNT)))
noise = Floats(*(draw.random() for _ in range(COUNT)))
out = Floats()


def calls(values):
    for dialect in (library.DIALECT_QTORCH_0_2, library.DIALECT_QTORCH_0_3, library.DIALECT_IEEE):
        yield "qk_float_nearest", values, out, COUNT, 5, 2, dialect
        yield "qk_float_stochastic", values, out, COUNT, 4, 3, 99, dialect
        yield "qk_fixed_nearest", values, out, None, COUNT, 8, 4, library.FIXED_CLAMP, dialect
        yield "qk_block_nearest", values, out, 7, 11, 131, 8, dialect
        yield "qk_block_stochastic", values, out, 7, 11, 131, 8, 99, dialect
    dialect = library.DIALECT_QTORCH_0_2
    yield "qk_fixed_stochastic", values, noise, out, None, COUNT, 8, 4, 0, dialect
    yield "qk_posit_nearest", values, out, COUNT, 8, 1, 1.0, dialect
    yield "qk_posit_activation", values, out, COUNT, 16, library.ACTIVATION_TANH, dialect
    yield "qk_table_nearest", values, out, COUNT, usual, 40, 1.0, dialect


def digest(values):
    """The sign and payload of a NaN that arithmetic made are the processor's, as qk.h says."""
    alike = Floats(*(math.nan if math.isnan(value) else value for value in values))
    return hashlib.sha256(bytes(alike)).hexdigest()


print(qk.qk_isa_name(qk.qk_isa_best()).decode())
for kind, values in (("usual", usual), ("any", any_bits)):
    for name, *arguments in calls(values):
        library.check_status(getattr(qk, name)(*arguments, None))
        print(kind, name, arguments[-1], digest(out))
