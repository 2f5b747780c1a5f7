"""The symbol check, against real torch libraries."""

import pytest

from tests.probe.compilers import gxx
from tests.probe.harness import CONDA_TORCH, NEWEST, TORCH_2_1
from tests.support.files import site_of, write

OLD_CHECK = "_ZN3c106detail14torchCheckFailEPKcS2_jRKSs"

EXTENSION = """
#include <c10/util/Exception.h>
#include <string>
namespace at { int get_num_threads(); }
int threads(const std::string &why) { TORCH_CHECK(why.empty(), why); return at::get_num_threads(); }
"""


def lack(user, prefix, libraries, symbols=()):
    answer = user.ask("imports", ",".join(libraries), ",".join(symbols), "--python", prefix)
    assert "error" not in answer
    return answer.get("lack")


@pytest.mark.torch
def test_what_the_audit_finds_is_checked_as_the_loader_would(user, audit):
    torch = site_of(TORCH_2_1) / "torch"
    flags = [f"-I{torch}/include", f"-L{torch}/lib", "-lc10", "-ltorch_cpu"]
    library = gxx(user.folder / "extension.so", EXTENSION, "-D_GLIBCXX_USE_CXX11_ABI=0", *flags)
    found = audit(library, torch="2.1")
    assert found["needs"]["torch_cxx11_abi"] is False
    assert OLD_CHECK in found["symbols"]
    load = f"import ctypes, torch; ctypes.CDLL({str(library)!r})"

    assert lack(user, TORCH_2_1, found["libraries"], found["symbols"]) is None
    assert user.run(TORCH_2_1 / "bin/python", "-c", load).returncode == 0

    assert "needs the symbol `_ZN3c10" in lack(user, NEWEST, found["libraries"], found["symbols"])
    assert "undefined symbol: _ZN3c10" in user.run(NEWEST / "bin/python", "-c", load).stderr


def test_the_missing_symbol_is_named(user):
    symbols = ["aoti_torch_check", "_ZN2at15get_num_threadsEv", "aoti_torch_check"]
    assert lack(user, NEWEST, ["libtorch_cpu.so"], symbols) is None
    assert lack(user, CONDA_TORCH, ["libtorch_cpu.so"], symbols) is None
    assert lack(user, TORCH_2_1, ["libtorch_cpu.so"], symbols) == (
        "needs the symbol `aoti_torch_check`, which this environment's libtorch_cpu.so lacks"
    )


def test_a_symbol_may_come_from_what_a_library_loads(user):
    assert lack(user, TORCH_2_1, ["libtorch.so"], [OLD_CHECK, "malloc"]) is None
    assert lack(user, TORCH_2_1, ["libc10.so"], ["_ZN2at15get_num_threadsEv"])


@pytest.mark.parametrize(
    ("prefix", "library", "symbol"),
    [
        (TORCH_2_1, "libcudart.so.12", "cudaLaunchKernel"),
        (TORCH_2_1, "libcudnn.so.8", "cudnnCreate"),
        (NEWEST, "libcudnn.so.9", "cudnnCreate"),
        (CONDA_TORCH, "libiomp5.so", "omp_get_max_threads"),
    ],
)
def test_libraries_beside_torch_are_found(user, prefix, library, symbol):
    assert lack(user, prefix, [library], [symbol]) is None
    assert "`cudnnInvented`" in lack(user, prefix, [library], [symbol, "cudnnInvented"])


def test_a_missing_library_is_named(user, venv):
    assert "library `libtorch_cuda.so`" in lack(user, CONDA_TORCH, ["libtorch_cuda.so"])
    write(site_of(venv) / "torch/__init__.py")
    write(site_of(venv) / "torch/lib/libc10.so", "cut short")
    assert "library `libc10.so`" in lack(user, venv, ["libc10.so"], [OLD_CHECK])
