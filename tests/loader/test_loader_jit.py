import shutil
import subprocess
import sysconfig

import pytest
from qpkg_loader import fingerprints
from qpkg_loader.call import Call

from tests.loader.environments import SitePackages, fingerprint_of, write_source

IMPORT = "from torch.utils.cpp_extension import load, load_inline"


@pytest.fixture
def installed(venv):
    """Package `demo` stands in for `op`, made from op.cpp or inline. It names importer `named`."""
    venv.add_module("demo")
    source = write_source(venv.work / "op.cpp", "int op;")
    inline = fingerprint_of("load_inline", cpp_sources="int f();", functions="f")
    for found in (fingerprint_of("load", sources=source), inline):
        venv.add_lines(("jit", "op", found, "demo", "demo"))
    venv.add_lines(("importer", "named"))
    return venv


@pytest.fixture(params=["named", "unnamed"])
def calling(request, installed):
    """Makes a statement that prints the result of a call, through each of the two routes."""

    def statement(call):
        text = f"{IMPORT}\nresult = {call}\nprint(getattr(result, '__name__', result))"
        write_source(installed.work / f"{request.param}.py", text)
        return f"import {request.param}"

    return statement


@pytest.mark.parametrize(
    "call",
    [
        "load(name='op', sources=['op.cpp'], verbose=True)",
        "load('op', 'op.cpp', ['-O3'])",
        "load('op', ['op.cpp'], None, None, ['-lm'], [])",
        "load_inline('op', 'int f();', functions=['f'])",
        "load_inline('op', ['int f();'], None, 'f')",
    ],
)
def test_known_sources_get_the_prebuilt_module(installed, calling, call):
    assert installed.output(calling(call), QPKG_NO_JIT="1") == "demo"


def test_a_library_of_operators_is_loaded_and_its_path_returned(installed, calling):
    path = installed.add_module("demo", "print('registered')")
    statement = calling("load('op', 'op.cpp', is_python_module=False)")
    assert installed.output(statement) == f"registered\n{path}"


@pytest.mark.parametrize(
    ("call", "result"),
    [
        ("load('other', 'op.cpp')", "compiled other"),
        ("load_inline('other', '')", "compiled other inline"),
        ("load('op', 'op.cpp', is_standalone=True)", "compiled op"),
    ],
)
def test_everything_else_goes_to_torch_silently(installed, calling, call, result):
    assert installed.output(calling(call), QPKG_NO_JIT="0") == result


def test_a_known_name_with_other_sources_gets_one_line_and_then_torch(installed, calling):
    found = fingerprint_of("load", sources=write_source(installed.work / "op.cpp", "int edited;"))
    done = installed.run(calling("load('op', 'op.cpp')"))
    assert done.stdout == "compiled op\n"
    assert done.stderr == (
        f"qpkg: `op` in demo was built from other sources or flags than these ({found}); "
        "leaving it to torch to compile\n"
    )


def test_a_missing_source_is_left_for_torch_to_report(installed, calling):
    done = installed.run(calling("load('op', 'absent.cpp')"))
    assert done.stdout == "compiled op\n"
    assert "cannot be read" in done.stderr and "absent.cpp" in done.stderr


@pytest.mark.parametrize("name", ["op", "other"])
def test_no_jit_makes_compiling_an_error_that_shows_the_fingerprint(installed, calling, name):
    found = fingerprint_of("load", sources=installed.work / "op.cpp", extra_cflags=["-DX"])
    failure = installed.failure(calling(f"load({name!r}, 'op.cpp', ['-DX'])"), QPKG_NO_JIT="1")
    assert failure.startswith("RuntimeError: qpkg: ")
    assert f"`{name}`" in failure and found in failure and "QPKG_NO_JIT" in failure


def test_no_jit_holds_with_nothing_installed(venv):
    assert "QPKG_NO_JIT" in venv.failure(f"{IMPORT}; load_inline('op', '')", QPKG_NO_JIT="1")


def test_a_broken_tie_is_an_error_and_not_a_reason_to_compile(installed, calling):
    installed.add_lines(("tie", "demo", "torch", "2.4"))
    failure = installed.failure(calling("load('op', 'op.cpp')"))
    assert failure.startswith("ImportError: the installed build of demo needs a release of torch")


def test_a_package_that_is_gone_is_named(installed, calling):
    shutil.rmtree(installed.store / "packages")
    failure = installed.failure(calling("load('op', 'op.cpp')"))
    assert failure.startswith("ImportError: qpkg: the prebuilt module `demo` is missing")


def test_what_a_prebuilt_module_lacks_is_reported_as_it_is(installed, calling):
    installed.add_module("demo", "import dem")
    failure = installed.failure(calling("load('op', 'op.cpp')"))
    assert failure == "ModuleNotFoundError: No module named 'dem'"


def test_a_named_importer_needs_no_cpp_extension_even_inside_a_function(installed):
    write_source(
        installed.folder / "torch" / "utils" / "cpp_extension.py", "import setuptools_absent"
    )
    write_source(
        installed.work / "named.py", f"def get():\n {IMPORT}\n return load('op', 'op.cpp')"
    )
    assert installed.output("import named; print(named.get().__name__)") == "demo"


def test_a_named_importer_may_import_in_other_ways(installed):
    text = """
        import torch.utils.cpp_extension
        from torch.utils.cpp_extension import CUDA_HOME, load
        print(CUDA_HOME, load is torch.utils.cpp_extension.load, load('op', 'op.cpp').__name__)
    """
    write_source(installed.work / "named.py", text)
    assert installed.output("import named") == "nowhere True demo"


def test_activating_wraps_an_imported_cpp_extension_once(installed):
    program = """
        import inspect, torch.utils.cpp_extension as module
        original = module.load
        print(module.load("op", "op.cpp"))
        import qpkg_loader
        qpkg_loader.activate()
        qpkg_loader.activate()
        print(module.load("op", "op.cpp").__name__, module.load.__wrapped__ is original)
        print(module.load.__doc__, inspect.signature(module.load) == inspect.signature(original))
    """
    output = installed.output(program, "-S", PYTHONPATH=str(installed.folder))
    assert output == "compiled op\ndemo True\nTorch's own. True"


def test_a_later_store_answers_unless_its_module_is_shadowed(installed, tmp_path):
    later = SitePackages(tmp_path / "later").add_loader()
    write_source(installed.folder / "later.pth", str(later.folder))
    for module in ("demo", "extra"):
        later.add_module(module)
        found = fingerprint_of("load_inline", cpp_sources=module)
        later.add_lines(("jit", f"{module}_op", found, module, "demo"))
    program = f"""
        import qpkg_loader; qpkg_loader.activate()
        {IMPORT}
        print(load_inline("extra_op", "extra").__name__, load_inline("demo_op", "demo"))
    """
    assert installed.output(program) == "extra compiled demo_op inline"


@pytest.fixture
def old(venv):
    """As the first release installed it: `demo` names its importer, and `other` does not."""
    write_source(venv.work / "inc/far.h", "")
    for module, name in (("demo", "op"), ("other", "nameless")):
        source = write_source(venv.work / f"{name}.cpp", "#include <far.h>")
        venv.add_module(module, package=module)
        found = fingerprints.v1_of(Call("load", {"sources": source}))
        venv.add_lines(("jit", name, found, module, module))
        venv.add_lines(*[("importer", "named")] * (module == "demo"))
    return venv


@pytest.mark.parametrize(
    ("caller", "call", "is_answered"),
    [
        ("named", "'op', 'op.cpp', ['-O3'], verbose=True", True),
        ("named", "'op', 'op.cpp', None, None, None, []", True),
        ("unnamed", "'op', 'op.cpp'", False),
        ("named", "'nameless', 'nameless.cpp'", False),
        ("named", "'op', 'op.cpp', ['-ffast-math']", False),
        ("named", "'op', 'op.cpp', extra_ldflags=['-lz']", False),
        ("named", "'op', 'op.cpp', extra_include_paths=['inc']", False),
    ],
)
def test_a_v1_fingerprint_answers_only_a_plain_call_of_its_importer(old, caller, call, is_answered):
    write_source(old.work / f"{caller}.py", f"{IMPORT}\nprint(load({call}))")
    done = old.run(f"import {caller}")
    assert done.stdout.startswith("<module 'demo'" if is_answered else "compiled")
    assert ("has only a `v1` fingerprint" in done.stderr) != is_answered


def test_a_loaded_name_can_be_imported_though_a_folder_has_it(installed, calling):
    (installed.work / "op").mkdir()
    statement = calling("load('op', 'op.cpp')")
    assert installed.output(f"{statement}; import op; print(op.__name__)") == "demo\ndemo"


def test_a_library_of_operators_gives_nothing_to_import(installed, calling):
    statement = calling("load('op', 'op.cpp', is_python_module=False)")
    assert installed.failure(f"{statement}; import op").endswith("No module named 'op'")


@pytest.mark.parametrize("create", ["PyModule_Create", "PyModuleDef_Init"])
@pytest.mark.parametrize("before", ["pass", "import op"])
def test_another_module_of_that_name_gives_way_as_under_torch(venv, create, before):
    text = f"""
        #include <Python.h>
        static PyModuleDef definition = {{PyModuleDef_HEAD_INIT, "op"}};
        PyMODINIT_FUNC PyInit_op(void) {{ return {create}(&definition); }}
    """
    source, library = (
        write_source(venv.work / "op.c", text),
        venv.add_module("demo").with_name("op.so"),
    )
    include = f"-I{sysconfig.get_path('include')}"
    subprocess.run(["cc", "-shared", "-fPIC", include, source, "-o", library], check=True)
    venv.add_lines(("jit", "op", fingerprint_of("load", sources=source), "demo.op", "demo"))
    write_source(venv.work / "op.py", "")
    # torch imports what it has compiled in this way.
    jit = f"module_from_spec(spec_from_file_location('op', {str(library)!r}))"
    start = f"{IMPORT}; from importlib.util import *; {before}"
    ours, theirs = (
        venv.output(f"{start}; module = {call}; import op; print(op is module)")
        for call in ("load('op', 'op.c')", jit)
    )
    assert ours == theirs == str(create == "PyModule_Create")


def test_a_user_s_module_never_answers_in_place_of_the_package_s(installed, calling):
    mine = write_source(installed.work / "demo.py", "print('mine')")
    done = installed.run(calling("load('op', 'op.cpp')"))
    assert done.stdout == "compiled op\n" and f"is hidden by `{mine}`" in done.stderr


def test_a_module_from_before_an_upgrade_does_not_answer_for_the_new_sources(installed):
    source, view = write_source(installed.work / "op.cpp", "int edited;"), installed.view
    before = view.read_text()
    installed.lines.clear()
    installed.add_module("demo", package="newer")
    installed.add_lines(("jit", "op", fingerprint_of("load", sources=source), "demo", "newer"))
    after = view.read_text()
    write_source(view, before)
    program = f"""
        import demo, pathlib, qpkg_loader
        pathlib.Path({str(view)!r}).write_text({after!r})
        qpkg_loader.activate()
        {IMPORT}
        print(load("op", "op.cpp"))
    """
    done = installed.run(program)
    assert done.stdout == "compiled op\n" and "this process has imported" in done.stderr


def test_torch_s_additions_to_a_shared_list_do_not_change_a_later_call(installed):
    text = "def load(name, sources, extra_ldflags): extra_ldflags.append('-lcudart')"
    write_source(installed.folder / "torch/utils/cpp_extension.py", text)
    program = """
        from torch.utils.cpp_extension import load
        shared = ["-lm"]
        load("other", "op.cpp", extra_ldflags=shared)
        print(load("op", "op.cpp", extra_ldflags=shared).__name__)
    """
    assert installed.output(program) == "demo"
