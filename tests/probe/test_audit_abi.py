"""How the audit ties a build to torch, to a C++ ABI and to a Python."""

import pytest

from tests.probe.compilers import HELLO, dll_needing, gcc, gxx
from tests.probe.harness import CONDA_TORCH, DEBUG_PYTHON, FREE_THREADED
from tests.support.commands import output_of

pytestmark = pytest.mark.slow

TORCH = """
#include <string>
namespace c10 { void warn(const std::string &); struct Sse { Sse(int); }; }
extern "C" int aoti_torch_get_dim(void *);
"""
WARNS = TORCH + "void run(const std::string &text) { c10::warn(text); }"
SHIM_ONLY = TORCH + "int run() { return aoti_torch_get_dim(0); }"

MODULE = """
#include <Python.h>
PyObject *run(PyObject *item) { Py_DECREF(item); return PyLong_FromLong(1); }
"""


@pytest.fixture
def extension(tmp_path):
    """Compiles against a library that has torch's name."""
    torch = gcc(tmp_path / "torch/libtorch_cpu.so")

    def build(source, abi=1, *flags):
        define = f"-D_GLIBCXX_USE_CXX11_ABI={abi}"
        return gxx(tmp_path / f"abi{abi}.so", source, define, torch, *flags)

    return build


@pytest.mark.parametrize("abi", [0, 1])
def test_the_cxx_abi_and_torchs_symbols_are_measured(audit, extension, abi):
    found = audit(extension(WARNS, abi), torch="2.5")
    assert found["needs"]["torch_cxx11_abi"] is bool(abi)
    assert found["libraries"] == ["libtorch_cpu.so"]
    (symbol,) = found["symbols"]
    assert output_of("c++filt", symbol).startswith("c10::warn(")


@pytest.mark.parametrize(
    ("abi", "cell", "evidence"), [(1, "false", "__cxx11"), (0, "true", "_ZN3c104warnERKSs")]
)
def test_the_other_cxx_abi_is_refused(audit, extension, abi, cell, evidence):
    refusal = audit(extension(WARNS, abi), torch="2.5", torch_cxx11_abi=cell)
    assert evidence in refusal["error"]
    assert f"-D_GLIBCXX_USE_CXX11_ABI={1 - abi}" in refusal["hint"]


def test_any_cxx11_import_is_refused_in_an_old_abi_cell(audit, tmp_path):
    library = gxx(tmp_path / "a.so", '#include <string>\nvoid add(std::string &s) { s += "x"; }')
    assert "__cxx11" in audit(library, torch="2.5", torch_cxx11_abi="false")["error"]
    assert "torch_cxx11_abi" not in audit(library)["needs"]


def test_a_package_cannot_mix_the_two_abis(audit, extension):
    assert "C++ ABI" in audit(extension(WARNS, 0), extension(WARNS, 1), torch="2.5")["error"]


def test_letters_in_a_name_are_not_the_old_string(audit, extension):
    library = extension(TORCH + "void run() { c10::Sse(1); }")
    assert audit(library, torch="2.5", torch_cxx11_abi="true")["symbols"] == ["_ZN3c103SseC1Ei"]


def test_torchs_symbols_need_a_torch_requirement_and_a_torch_library(audit, extension, tmp_path):
    error = audit(extension(SHIM_ONLY))["error"]
    assert "imports `aoti_torch_get_dim`, and the build does not require torch" in error
    assert "needs `libtorch_cpu.so`" in audit(extension("int value;"))["error"]
    unlinked = gxx(tmp_path / "unlinked.so", SHIM_ONLY)
    assert "would be undefined" in audit(unlinked, torch_stable="2.10")["error"]


def test_the_stable_abi_is_the_c_shim_alone(audit, extension):
    found = audit(extension(SHIM_ONLY), torch_stable="2.10")
    assert found["symbols"] == ["aoti_torch_get_dim"]
    assert "torch_cxx11_abi" not in found["needs"]
    assert "not part of torch's stable ABI" in audit(extension(WARNS), torch_stable="2.10")["error"]


def test_only_what_the_host_must_supply_is_listed(audit, extension, tmp_path):
    helper = gcc(tmp_path / "libhelper.so")
    source = """
        extern "C" { int hello(), puts(const char *), PyErr_Occurred(), enif_alloc();
                     int aoti_torch_a(); __attribute__((weak)) int aoti_torch_b(); }
        int run() { return hello() + puts("") + PyErr_Occurred() + enif_alloc() + aoti_torch_a()
                           + aoti_torch_b(); }"""
    found = audit(extension(source, 1, helper), helper, torch="2.5", python_abi="cp312")
    assert found["symbols"] == ["aoti_torch_a"]


def test_a_dlls_torch_imports_are_listed(audit, tmp_path):
    library = dll_needing(tmp_path / "a.dll", "torch_cpu.dll", "aoti_torch_get_dim")
    found = audit(library, os="windows", torch_stable="2.10")
    assert (found["libraries"], found["symbols"]) == (["torch_cpu.dll"], ["aoti_torch_get_dim"])
    assert "does not require torch" in audit(library, os="windows")["error"]


def module(folder, python, name=None, *flags):
    """A real extension, by default under the suffix that its Python gives it."""
    script = "import sysconfig as s; print(s.get_path('include'), s.get_config_var('EXT_SUFFIX'))"
    include, suffix = output_of(python, "-c", script).split()
    return gcc(folder / (name or f"m{suffix}"), MODULE, f"-I{include}", *flags)


def test_the_python_abi_is_measured(audit, tmp_path):
    release = module(tmp_path, CONDA_TORCH / "bin/python")
    free_threaded = module(tmp_path, FREE_THREADED / "bin/python")
    assert audit(release)["needs"]["python_abi"] == "cp313"
    assert audit(free_threaded)["needs"]["python_abi"] == "cp314t"
    assert audit(module(tmp_path, DEBUG_PYTHON))["needs"]["python_abi"].endswith("d")
    assert "for cp313, and the build is for cp312" in audit(release, python_abi="cp312")["error"]
    assert "every Python from 3.9" in audit(release, python_abi3="3.9")["error"]
    assert "cp314t" in audit(release, free_threaded)["error"]


@pytest.mark.parametrize(
    ("python", "words"),
    [(DEBUG_PYTHON, "a debug Python"), (FREE_THREADED / "bin/python", "a free-threaded Python")],
)
def test_symbols_give_away_a_misnamed_module(audit, tmp_path, python, words):
    assert words in audit(module(tmp_path, python, "m.so"), python_abi="cp314")["error"]


def test_a_module_must_say_which_python_it_is_for(audit, tmp_path):
    python = CONDA_TORCH / "bin/python"
    bare = module(tmp_path, python, "m.so")
    assert "require `python_abi`," in audit(bare)["hint"]
    assert audit(bare, python_abi="cp313")["needs"]["python_abi"] == "cp313"
    limited = module(tmp_path, python, "m.abi3.so", "-DPy_LIMITED_API=0x03090000")
    assert "require `python_abi3`" in audit(limited)["hint"]
    assert "python_abi" not in audit(limited, python_abi3="3.9")["needs"]
    assert "with the GIL" in audit(limited, python_abi="cp314t")["error"]


def test_libpython_must_not_be_linked_on_linux(audit, tmp_path):
    library = gcc(tmp_path / "m.so", HELLO, gcc(tmp_path / "libpython3.12.so.1.0"))
    assert "do not link libpython" in audit(library, python_abi="cp312")["hint"]


@pytest.mark.parametrize(
    ("name", "library", "abi"),
    [
        ("m.pyd", "python311.dll", "cp311"),
        ("m_d.cp311-win_amd64.pyd", "python311_d.dll", "cp311d"),
        ("m.cp314t-win_amd64.pyd", "python314t.dll", "cp314t"),
    ],
)
def test_a_pyds_python_is_the_dll_that_it_needs(audit, tmp_path, name, library, abi):
    built = dll_needing(tmp_path / "m.dll", library, "PyErr_Occurred").rename(tmp_path / name)
    assert audit(built, os="windows")["needs"]["python_abi"] == abi
    misnamed = built.rename(tmp_path / "m.cp39-win_amd64.pyd")
    assert f"needs `{library}`" in audit(misnamed, os="windows")["error"]
