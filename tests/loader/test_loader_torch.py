"""The real torch and the real qtorch releases. Empty modules stand in for the kernels."""

import pytest

from tests.loader.environments import RECIPE, Venv, fingerprint_of, write_source
from tests.support.paths import CACHE

pytestmark = pytest.mark.torch


def venv_with(environment, tmp_path):
    prefix = CACHE / "envs" / environment
    venv = Venv(tmp_path, prefix / "bin" / "python").add_loader()
    write_source(venv.folder / "torch.pth", str(next(prefix.glob("lib/*/site-packages"))))
    package = venv.add_module("qtorch_kernels").parent
    for entry in RECIPE["provides"]["jit"]:
        write_source(package / f"{entry['module'].partition('.')[2]}.py", "")
        for found in entry["fingerprints"]:
            venv.add_lines(("jit", entry["name"], found, entry["module"], "demo"))
        venv.add_lines(*(("importer", importer) for importer in entry["importers"]))
    return venv


@pytest.mark.parametrize(("environment", "cxx11"), [("newest", "true"), ("torch2.1", "false")])
def test_each_release_imports_without_cpp_extension(tmp_path, environment, cxx11):
    venv = venv_with(environment, tmp_path)
    ties = {"torch_stable": "2.1", "torch_debug": "false", "torch_cxx11_abi": cxx11}
    venv.add_lines(*(("tie", "demo", key, value) for key, value in ties.items()))
    program = f"""
        import importlib, sys, torch
        torch.cuda.is_available = lambda: True
        for release in ("qtorch-0.2.0", "qtorch-0.3.0", "qtorch-plus-0.2.0"):
            sys.path.insert(0, {str(CACHE / "releases")!r} + "/" + release)
            for name in [name for name in sys.modules if name.split(".")[0] == "qtorch"]:
                del sys.modules[name]
            package = release[:-6].replace("-", "_")
            module = importlib.import_module(package + ".quant.quant_function")
            print(module.quant_cpu.__name__, module.quant_cuda.__name__)
        print("torch.utils.cpp_extension" in sys.modules, "setuptools" in sys.modules)
    """
    assert venv.run(program).stdout.replace("qtorch_kernels.", "").splitlines() == [
        "qtorch02_cpu qtorch02_cuda",
        "qtorch03_cpu qtorch03_cuda",
        "plus_cpu plus_cuda",
        "False False",
    ]


def test_activating_mends_a_session_whose_import_failed(tmp_path):
    venv = venv_with("newest", tmp_path)
    found = fingerprint_of("load_inline", cpp_sources="int f();", functions="f")
    venv.add_lines(("jit", "op", found, "qtorch_kernels", "demo"))
    for name in ("qpkg_loader", "qpkg.pth", "qpkg.start"):
        (venv.folder / name).rename(venv.work.parent / name)
    program = f"""
        import os
        try:
            import qtorch.quant
        except RuntimeError as error:
            print("Ninja" in str(error))
        os.rename("../qpkg_loader", {str(venv.folder / "qpkg_loader")!r})
        import qpkg_loader; qpkg_loader.activate()
        import qtorch.quant
        print(qtorch.quant.quant_function.quant_cpu.__name__)
        from torch.utils.cpp_extension import load_inline
        print(load_inline("op", "int f();", None, None, ["f"]).__name__)
    """
    release = str(CACHE / "releases" / "qtorch-0.3.0")
    done = venv.run(program, PYTHONPATH=release, CUDA_VISIBLE_DEVICES="")
    assert done.stdout.split() == ["True", "qtorch_kernels.qtorch03_cpu", "qtorch_kernels"]


@pytest.mark.slow
def test_a_library_s_checks_and_private_call_pass_with_no_tools(tmp_path):
    venv = venv_with("newest", tmp_path)
    found = fingerprint_of("load", sources=write_source(venv.work / "op.cpp", "int op;"))
    venv.add_lines(("jit", "op", found, "qtorch_kernels", "demo"), ("importer", "library"))
    text = """
        import inspect, torch.utils.cpp_extension as jit
        jit.verify_ninja_availability()
        compiler = jit.get_cxx_compiler()
        is_compatible, version = jit.get_compiler_abi_compatibility_and_version(compiler)
        print(jit.check_compiler_ok_for_platform(compiler), is_compatible, version >= "9")
        given = {"name": "op", "sources": ["op.cpp"], "is_python_module": True}
        names = inspect.signature(jit._jit_compile).parameters
        print(jit._jit_compile(*map(given.get, names)).__name__)
        try:
            jit.load("other", ["op.cpp"])
        except RuntimeError as error:
            print(str(error)[:17])
    """
    write_source(venv.work / "library.py", text)
    done = venv.run("import library; print(library.jit.is_ninja_available())")
    assert done.stdout.splitlines() == [
        "True True True",
        "qtorch_kernels",
        "Ninja is required",
        "False",
    ]
