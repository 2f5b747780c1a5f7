"""Checks that the library rounds and multiplies, in each instruction set. Needs no torch."""

import ctypes

from qkernels import library
from qkernels.kernel import MATRIX
from qkernels.library import DIALECT_QTORCH_0_2, DIALECT_QTORCH_0_3, qk
from qkernels.product import product_of

NO_CODE_FOR_THE_GPU = 2209


def run(kernel, values, *arguments, dialect=DIALECT_QTORCH_0_2):
    array = (ctypes.c_float * len(values))(*values)
    library.check_status(kernel(array, array, *arguments, dialect, library.OPTIONS_ADDRESS))
    return list(array)


def check_kernels():
    values = [1.125, -1.125, 0.3, 1e9]
    assert run(qk.qk_float_nearest, values, 4, 4, 2) == [1.25, -1.25, 0.3125, 224]
    assert run(qk.qk_float_nearest, values, 4, 4, 2, dialect=DIALECT_QTORCH_0_3)[3] == 448
    fixed = run(qk.qk_fixed_nearest, values, None, 4, 8, 2, library.FIXED_CLAMP)
    assert fixed == [1, -1, 0.25, 31.75]
    assert run(qk.qk_block_nearest, [1, 0.125, -0.375], 1, 1, 3, 4) == [1, 0.25, -0.25]
    assert run(qk.qk_posit_nearest, [1.09375, 2048, 2049], 3, 8, 1, 1) == [1.125, 1024, 4096]
    assert set(run(qk.qk_float_stochastic, [1.3] * 99, 99, 4, 2, 7)) == {1.25, 1.5}


def check_product(activations):
    """The weights are [[1, -2], [1.5, 0]], and int8 rounds the input to [-128, 3]."""
    product = product_of("int4", 2, 2, activations)
    codes, scales = (ctypes.c_uint8 * 2)(0x69, 0x8B), (ctypes.c_float * 2)(1, 0.5)
    inputs, outputs = (ctypes.c_float * 2)(-127.5, 3), (ctypes.c_float * 2)()
    weights, address = (ctypes.c_uint32 * product.size)(), ctypes.addressof
    product.prepare([address(codes), address(scales)], address(weights), 1)
    row = MATRIX.pack(1, 2, library.TYPE_FLOAT32)
    call = product.pack(
        address(weights), product.size, address(inputs), row, 0, b"", address(outputs), row
    )
    library.check_status(library.matmul(call, 4, 1))
    assert list(outputs) == {"float": [-133.5, -191.25], "int8": [-134, -192]}[activations]


def check_cuda_is_bound():
    """Leaves the driver alone: a machine that builds need not have one."""
    status = qk.qk_cuda_posit(None, None, ctypes.c_uint64(1), 8, 1, ctypes.c_float(1), 0, None)
    assert status == library.INVALID_ARGUMENT
    qk.qk_cuda_status_text.restype = ctypes.c_char_p
    assert b"qpkg upgrade" in qk.qk_cuda_status_text(NO_CODE_FOR_THE_GPU)


for isa in (library.ISA_PORTABLE, library.ISA_BEST):
    library.options.isa = isa
    check_kernels()
    check_product("float")
    check_product("int8")
if hasattr(qk, "qk_cuda_status_text"):
    check_cuda_is_bound()
