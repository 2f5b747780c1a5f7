"""qk_matmul and its threads: its own, and those of the OpenMP runtime that torch carries."""

import pytest

from tests.support.files import write
from tests.support.paths import PROJECT
from tests.support.wine import WINE_CACHE, cross_compile

KERNELS = PROJECT / "kernels"
POOL = [f"-I{KERNELS}", f"-I{KERNELS}/include", *KERNELS.glob("matmul/pool*.c")]

# Any function that ignores its arguments will do as the work.
FREED = """
import _ctypes, ctypes, sys, time
kernel32 = ctypes.windll.kernel32
_ctypes.FreeLibrary(ctypes.CDLL(sys.argv[1])._handle)
print(bool(kernel32.GetModuleHandleW("pool.dll")))
pool = ctypes.CDLL(sys.argv[1])
pool.qk_pool_run(3, 0, kernel32.GetCurrentThreadId, None, ctypes.c_size_t(8))
_ctypes.FreeLibrary(pool._handle)
time.sleep(0.01)
print(bool(kernel32.GetModuleHandleW("pool.dll")))
"""


def compile_pool(output, *options):
    return cross_compile(KERNELS / "matmul/openmp.c", output, *POOL, *options)


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    program = tmp_path_factory.mktemp("pool") / "parts.exe"
    return compile_pool(program, PROJECT / "tests/kernels/pool/parts.c")


def test_each_part_runs_once_as_its_caller_would_run_it(bare_user, parts):
    assert "passed" in bare_user.run(parts).stdout


@pytest.mark.parametrize("torch", ["torch2.1", "torch2.10"])
def test_parts_run_on_the_threads_of_torchs_runtime(bare_user, parts, torch):
    runtime = WINE_CACHE / torch / "torch/lib/libiomp5md.dll"
    # Wine 8 lacks a function with which the newer runtime maps the processors.
    variables = {"OMP_NUM_THREADS": 4, "KMP_AFFINITY": "disabled"}
    assert "passed" in bare_user.run(parts, runtime, **variables).stdout


def test_the_library_stays_loaded_once_it_has_threads(bare_user, python311, tmp_path):
    library = compile_pool(tmp_path / "pool.dll", "-shared")
    assert bare_user.run(python311, "-c", FREED, library).stdout.split() == ["False", "True"]


def test_libqks_products_equal_the_reference_on_one_thread_and_on_several(bare_user):
    bare_user.qpkg("install", "libqk", "--prefix", "here")
    (package,) = bare_user.folder.glob("here/var/qpkg/packages/libqk-*")
    tests, program = PROJECT / "tests/kernels", bare_user.folder / "products.exe"
    shared = set(tests.glob("*.c")) - set(tests.glob("test_*.c"))
    options = "-ffp-contract=off", f"-I{KERNELS}", f"-I{package}/include", package / "lib/qk.lib"
    cross_compile(tests / "test_products.c", program, *shared, *options)
    write(bare_user.folder / "qk.dll", (package / "lib/qk.dll").read_bytes())
    assert "digest" in bare_user.run(program, "1", "300").stdout
