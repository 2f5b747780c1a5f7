"""The threads of qk_matmul beside OpenMP and torch, under ThreadSanitizer, and on other systems."""

import os
import sys
from pathlib import Path

import pytest

from tests.support.commands import output_of
from tests.support.kernels import kernels_folder, run_python
from tests.support.paths import CACHE, PROJECT

HERE = Path(__file__).parent / "pool"
KERNELS = PROJECT / "kernels"
FLAGS = [
    *("-std=c11", "-O1", "-g", f"-I{KERNELS}", f"-I{KERNELS}/include"),
    *("-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"),
]
PARTS = [HERE / "parts.c", *KERNELS.glob("matmul/pool*.c"), KERNELS / "matmul/openmp.c"]
PYTHONS = {"torch2.1": CACHE / "envs/torch2.1/bin/python", "newest": sys.executable}

# Its arguments are product.c as a library, and whatever the rest of the script wants.
PRELUDE = """
import _ctypes, ctypes, os, signal, sys, threading, time
OPENMP = 2
signal.alarm(300)

def threads():
    return set(os.listdir("/proc/self/task"))

def load():
    product = ctypes.CDLL(sys.argv[1])
    product.product_prepare()
    return product

def use_torch():
    import torch
    torch.set_num_threads(3)
    assert torch.ones(1 << 20).sum() == 1 << 20
"""

BESIDE_TORCH = """
other = ctypes.CDLL(sys.argv[2], getattr(os, sys.argv[3]))
product = load()
use_torch()
before = threads()
for _ in range(20):
    product.product_check(3, OPENMP)
    use_torch()
assert threads() == before
product.product_check_in_child(3, OPENMP)
product.product_check(3, 0)
assert len(threads() - before) == 2
"""

LOADED_AFTER_FORK = """
runtime = ctypes.CDLL("libgomp.so.1", os.RTLD_GLOBAL)
runtime.omp_set_num_threads(3)
runtime.GOMP_parallel(runtime.omp_get_thread_num, None, 0, 0)
assert len(threads()) == 3
if os.fork() == 0:
    signal.alarm(60)
    load().product_check(3, OPENMP)
    os._exit(len(threads()))
assert os.waitstatus_to_exitcode(os.wait()[1]) == 3
"""

# The callers go on while the process exits.
FORKED_DURING_CALLS = """
def call_for_ever():
    while True:
        product.product_check(3, 0)

product = load()
for _ in range(2):
    threading.Thread(target=call_for_ever, daemon=True).start()
for _ in range(50):
    product.product_check_in_child(3, 0)
"""

UNLOADED = """
_ctypes.dlclose(load()._handle)
assert "libqk" not in open("/proc/self/maps").read()
for _ in range(20):
    product = load()
    product.product_check(3, 0)
    _ctypes.dlclose(product._handle)
    time.sleep(0.001)
    assert len(threads()) == 3
load().product_check_in_child(3, 0)
"""


def run(*command, team):
    variables = {**os.environ, "OMP_NUM_THREADS": str(team)}
    return output_of(*command, env=variables, timeout=300)


def compile_with_product(output, *inputs):
    folder = kernels_folder() / "qkernels"
    library = [f"-L{folder}", f"-Wl,-rpath,{folder}", "-lqk", "-lm"]
    output_of("cc", *FLAGS, HERE / "product.c", *inputs, *library, "-o", output)
    return output


def compile_parts(folder, *compiler):
    output_of(*compiler, *FLAGS, *PARTS, "-pthread", "-lm", "-ldl", "-o", folder / "parts")
    return folder / "parts"


@pytest.fixture(scope="module")
def product(tmp_path_factory):
    return compile_with_product(tmp_path_factory.mktemp("pool") / "product.so", "-shared", "-fPIC")


@pytest.fixture(scope="module")
def other_runtime(tmp_path_factory):
    """GNU's runtime under another name, as the wheels of scikit-learn and others carry it."""
    system = Path(output_of("cc", "-print-file-name=libgomp.so.1").strip())
    copy = tmp_path_factory.mktemp("runtime") / "libcopy.so.1"
    copy.write_bytes(system.read_bytes().replace(b"libgomp.so.1\0", b"libcopy.so.1\0"))
    return copy


@pytest.mark.parametrize(
    ("compiler", "under", "arguments"),
    [
        pytest.param(["cc", "-fsanitize=thread"], ["setarch", "-R"], [], id="ThreadSanitizer"),
        pytest.param(["cc"], [], ["libgomp.so.1"], id="OpenMP"),
        pytest.param(["musl-gcc"], [], [], id="musl"),
        pytest.param(
            ["aarch64-linux-gnu-gcc"],
            ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"],
            [],
            id="aarch64",
        ),
    ],
)
def test_each_part_runs_once_as_its_caller_would_run_it(tmp_path, compiler, under, arguments):
    assert "passed" in run(*under, compile_parts(tmp_path, *compiler), *arguments, team=4)


def test_products_run_on_the_threads_of_a_program_that_uses_openmp(tmp_path):
    run(compile_with_product(tmp_path / "regions", "-fopenmp", HERE / "regions.c"), team=3)


@pytest.mark.parametrize(
    ("python", "scope"),
    [
        ("newest", "RTLD_LOCAL"),
        ("torch2.1", "RTLD_LOCAL"),
        pytest.param("torch2.1", "RTLD_GLOBAL", marks=pytest.mark.long),
        pytest.param("newest", "RTLD_GLOBAL", marks=pytest.mark.long),
    ],
)
def test_products_run_on_torchs_threads_with_another_runtime_loaded(
    product, other_runtime, python, scope
):
    run_python(PYTHONS[python], "-c", PRELUDE + BESIDE_TORCH, product, other_runtime, scope)


def test_a_child_that_loads_the_library_after_the_fork_keeps_out_of_openmp(product):
    run_python(sys.executable, "-c", PRELUDE + LOADED_AFTER_FORK, product)


def test_a_process_may_fork_and_exit_in_the_middle_of_calls(product):
    run_python(sys.executable, "-c", PRELUDE + FORKED_DURING_CALLS, product)


def test_closing_the_library_neither_strands_its_threads_nor_adds_to_them(product):
    run_python(sys.executable, "-c", PRELUDE + UNLOADED, product)
