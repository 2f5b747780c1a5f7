"""The built-in kernels: the same bits as on Linux, and qtorch with no compiler."""

import pytest

from tests.support.files import write
from tests.support.paths import CACHE, PROJECT
from tests.support.users import User
from tests.support.wine import WINE_CACHE

# With ctypes alone, since not every Python here has a numpy.
EVERY_FAMILY = """
import ctypes, hashlib, random
from qkernels.library import *

count = (1 << 19) + 64
bits = ctypes.create_string_buffer(random.Random(1).randbytes(4 * count))
small = (c_float * count)(*((i % 4001 - 2000) / 512 for i in range(count)))
result = (c_float * count)()
table = (c_float * 5)(0, 0.25, 0.5, 1, 3)
calls = [
    ("qk_float_nearest", bits, result, count, 4, 3, DIALECT_QTORCH_0_2),
    ("qk_float_nearest", bits, result, count, 4, 3, DIALECT_QTORCH_0_3),
    ("qk_float_nearest", bits, result, count, 4, 3, DIALECT_IEEE),
    ("qk_float_stochastic", bits, result, count, 5, 2, 99, DIALECT_QTORCH_0_3),
    ("qk_fixed_nearest", small, result, None, count, 8, 4, FIXED_CLAMP, DIALECT_QTORCH_0_3),
    ("qk_block_nearest", small, result, 1, 64, count // 64, 5, DIALECT_QTORCH_0_3),
    ("qk_block_stochastic", small, result, 1, 1, count, 5, 99, DIALECT_QTORCH_0_3),
    ("qk_posit_nearest", bits, result, count, 8, 1, 1.0, DIALECT_QTORCH_0_2),
    ("qk_posit_activation", small, result, count, 8, ACTIVATION_TANH, DIALECT_QTORCH_0_2),
    ("qk_table_nearest", small, result, count, table, 5, 1.0, DIALECT_QTORCH_0_2),
]
for isa, threads in (ISA_BEST, 1), (ISA_PORTABLE, 1), (ISA_BEST, 3):
    for name, *arguments in calls:
        chosen = Options(ctypes.sizeof(Options), isa, threads)
        check_status(getattr(qk, name)(*arguments, ctypes.byref(chosen)))
        print(hashlib.sha256(result).hexdigest())
print(qk.qk_isa_name(ISA_BEST).decode())
"""

QTORCH = """
import hashlib, random, torch
import qtorch.quant as old, qtorch_plus.quant as plus
values = torch.frombuffer(bytearray(random.Random(1).randbytes(4 * 4099)), dtype=torch.float32)
small = torch.arange(-2000, 2000).reshape(40, 100) / 512
torch.manual_seed(1)
for result in [
    old.float_quantize(values, 4, 3, "nearest"), old.float_quantize(values, 5, 2, "stochastic"),
    old.fixed_point_quantize(small, 8, 4, rounding="nearest"),
    old.block_quantize(small, 5, 0, "nearest"), plus.posit_quantize(values, 8, 1),
]:
    print(hashlib.sha256(result.numpy().tobytes()).hexdigest())
"""


@pytest.fixture
def linux(tmp_path):
    user = User(tmp_path / "linux").make_venv()
    user.qpkg("install", "qtorch-kernels", "--backend", "cpu")
    return user


@pytest.mark.parametrize("python", ["python311", "python314t"])
def test_the_kernels_give_the_same_bits_as_on_linux(bare_user, linux, python, request):
    bare_user.make_venv(request.getfixturevalue(python))
    assert "(windows-x86_64-cpu, revision 1)" in bare_user.qpkg("install", "qtorch-kernels").stderr
    expected = linux.evaluate(EVERY_FAMILY).split()
    assert len(set(expected[:-1])) == 10
    has_lock = "import sys; print(getattr(sys, '_is_gil_enabled', lambda: True)())"
    *digests, answer = bare_user.evaluate(EVERY_FAMILY + has_lock).split()
    assert digests == expected
    assert answer == str(python == "python311")


def test_qkernels_rounds_numpy_arrays(new_user):
    new_user.borrow(WINE_CACHE / "torch2.1").qpkg("install", "qtorch-kernels")
    script = (
        "import numpy as n, qkernels as q; print(q.quantize(n.float32([1.3, 500]), 'fp8_e5m2'))"
    )
    assert new_user.evaluate(script).strip("[]").split() == ["1.25", "512."]


@pytest.mark.torch
def test_qtorch_trains_unmodified_with_no_compiler(new_user, linux):
    releases = ("qtorch-0.2.0", "qtorch-plus-0.2.0")
    new_user.borrow(WINE_CACHE / "torch2.1", *(CACHE / "releases" / one for one in releases))
    extensions = new_user.folder / "extensions"
    lock = write(extensions / "quant_cpu/lock", "")
    said = new_user.qpkg("install", "qtorch-kernels").stderr
    assert "torch 2.1.0+cpu" in said and "warning" not in said

    train = (
        f"import runpy; runpy.run_path({new_user.machine.path(PROJECT / 'examples/train.py')!r})"
    )
    lines = new_user.evaluate(QTORCH + train, TORCH_EXTENSIONS_DIR=extensions).splitlines()
    assert lines[:5] == linux.use_torch("torch2.1", *releases).evaluate(QTORCH).split()
    losses = [float(line.split()[-1]) for line in lines[5:]]
    assert losses[-1] < losses[0] / 4
    assert [path for path in extensions.rglob("*") if path.is_file()] == [lock]
