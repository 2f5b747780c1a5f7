import shutil
import sys

import pytest

from tests.loader.environments import write_source

MINOR = sys.version_info.minor
ABI = f"cp3{MINOR}"

# The tie, the torch that is there, and what the error says, or None if the tie holds.
CASES = [
    ("python_abi", ABI, {}, None),
    ("python_abi", "cp37", {}, f"needs Python cp37, but this is {ABI}"),
    ("python_abi", f"{ABI}d", {}, f"needs Python {ABI}d"),
    ("python_abi", f"{ABI}t", {}, f"needs Python {ABI}t"),
    ("python_abi3", "3.8", {}, None),
    ("python_abi3", f"3.{MINOR}", {}, None),
    ("python_abi3", f"3.{MINOR + 1}", {}, f"stable ABI of Python 3.{MINOR + 1}"),
    ("torch", "2.5", {"version": "2.5.1+cu124"}, None),
    ("torch", "2.5", {"version": "2.5.1.post303"}, None),
    ("torch", "2.1", {"version": "2.10.0"}, "torch 2.1, but this environment has torch 2.10.0"),
    ("torch", "2.5", {"version": "2.5.0a0+872d972e41.nv24.08"}, "a release of torch 2.5"),
    ("torch", "2.5", {"version": "2.5.0.dev20240901"}, "a release of torch 2.5"),
    ("torch", "2.5", {"version": "unknown"}, "has torch unknown"),
    ("torch_exact", "2.5a0+872d.nv24.8", {"version": "2.5.0a0+872D-nv24.08"}, None),
    ("torch_exact", "2.5.1+cu124", {"version": "2.5.1+cu121"}, "exactly torch 2.5.1+cu124"),
    ("torch_exact", "2.6.0.dev1", {"version": "2.6.0.dev2"}, "has torch 2.6.0.dev2"),
    ("torch_stable", "2.10", {"version": "2.10.0+cpu"}, None),
    ("torch_stable", "2.10", {"version": "2.11.0.dev1"}, None),
    ("torch_stable", "2.10", {"version": "2.10.0rc1"}, "at least torch 2.10"),
    ("torch_stable", "2.10", {"version": "2.10.0.dev1"}, "at least torch 2.10"),
    ("torch_stable", "2.10", {"version": "2.9.1"}, "at least torch 2.10"),
    ("torch_debug", "false", {}, None),
    ("torch_debug", "false", {"debug": True}, "needs a release build of torch"),
    ("torch_debug", "true", {}, "needs a debug build of torch"),
    ("torch_cxx11_abi", "true", {}, None),
    ("torch_cxx11_abi", "false", {}, "needs a torch with the pre-C++11 ABI"),
    ("torch_cxx11_abi", "true", {"cxx11": False}, "needs a torch with the C++11 ABI"),
    ("torch_cuda", "12", {"cuda": "12.8"}, None),
    ("torch_cuda", "12", {"cuda": "13.0"}, "for CUDA 13.0"),
    ("torch_cuda", "12", {"cuda": None}, "without CUDA"),
    ("torch_cuda", "12", {"hip": "6.2"}, "without CUDA"),
    ("torch_unknown", "1", {}, None),
]


@pytest.mark.parametrize(("key", "value", "torch", "words"), CASES)
def test_a_tie_is_checked_before_the_module_runs(venv, key, value, torch, words):
    venv.add_torch(**torch)
    venv.add_module("demo", "print('ran')")
    venv.add_lines(("tie", "demo", key, value))
    output = venv.failure("import demo")
    if words is None:
        assert output == "ran"
    else:
        assert output.startswith("ImportError: the installed build of demo needs ")
        assert words in output and "`qpkg upgrade`" in output and "\n" not in output


def test_a_tie_is_checked_before_a_library_is_loaded(venv):
    package = venv.add_module("demo").parent
    shutil.rmtree(package)
    write_source(package.parent / "demo.so", "the dynamic linker would refuse this")
    venv.add_lines(("tie", "demo", "torch", "2.4"))
    assert "`qpkg upgrade`" in venv.failure("import demo")


def test_a_torch_that_is_gone_breaks_only_the_packages_tied_to_it(venv):
    shutil.rmtree(venv.folder / "torch")
    venv.add_module("demo")
    venv.add_module("free", "print('ran')", package="free")
    venv.add_lines(("tie", "demo", "torch", "2.5"), ("tie", "free", "python_abi", ABI))
    assert "needs torch, but this environment has none" in venv.failure("import demo")
    assert venv.output("import free") == "ran"


def test_ties_stop_neither_a_search_nor_a_real_module(venv):
    venv.add_module("demo")
    venv.add_lines(("tie", "demo", "torch", "2.4"))
    assert venv.output("import importlib.util as u; print(u.find_spec('demo').name)") == "demo"
    write_source(venv.work / "demo.py", "print('real')")
    assert venv.output("import demo") == "real"
