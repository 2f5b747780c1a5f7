"""Packages for one release of a library: their adapters, and what pip's upgrade brings about."""

import pytest

from tests.loader.environments import fingerprint_of, write_source
from tests.support.libraries import pip_install

UPGRADE = "demo is for lib 1.0, and this is 2.0 (run `qpkg upgrade`)"


def add_library(venv, version, call="'op', 'op.cpp'"):
    build = f"from torch.utils.cpp_extension import load\ndef get(): return load({call})"
    files = {"lib/__init__.py": "", "lib/build.py": build, "lib/tools.py": "nvcc = None"}
    venv.add_distribution("lib", version, files)


@pytest.fixture
def installed(venv):
    add_library(venv, "1.0")
    package = venv.add_module("demo").parent
    adapter = "def adapt(module):\n assert module.nvcc is None\n module.nvcc = 13"
    write_source(package / "adapter.py", adapter)
    found = fingerprint_of("load", sources=write_source(venv.work / "op.cpp", "int op;"))
    venv.add_lines(("jit", "op", found, "demo", "demo"), ("tie", "demo", "library", "lib==1.0"))
    return venv


@pytest.fixture
def adapted(installed):
    installed.add_lines(("adapter", "lib.tools", "demo.adapter", "demo"))
    return installed


GET = "import lib.build; op = lib.build.get(); print(getattr(op, '__name__', op))"
NVCC = "from lib.tools import nvcc; print(nvcc)"
IS_SLOW = "import sys; print('importlib.metadata' in sys.modules)"


def test_a_call_that_matches_is_answered_with_no_look_at_the_version(installed):
    add_library(installed, "2.0")
    assert installed.output(f"{GET}; {IS_SLOW}") == "demo\nFalse"


@pytest.mark.parametrize("call", ["'op', 'op.cpp', ['-DNEW']", "'renamed', 'op.cpp'"])
def test_another_release_s_call_is_told_to_upgrade(installed, call):
    add_library(installed, "2.0", call)
    done = installed.run(GET)
    assert done.stdout.startswith("compiled ")
    assert done.stderr.count("\n") == 1 and UPGRADE in done.stderr
    assert UPGRADE in installed.failure(GET, QPKG_NO_JIT="1")


@pytest.mark.parametrize("version", ["1.0", "1", "1.0+local"])
def test_the_same_release_is_not(installed, version):
    add_library(installed, version, "'op', 'op.cpp', ['-DNEW']")
    said = installed.run(GET).stderr
    assert "other sources or flags" in said and "upgrade" not in said


def test_nor_is_somebody_else_s_call(installed):
    add_library(installed, "2.0")
    program = "from torch.utils.cpp_extension import load; print(load('mine', 'op.cpp'))"
    assert installed.output(program) == "compiled mine"


def test_an_adapter_follows_its_module_and_nothing_else(adapted):
    assert adapted.output(f"{NVCC}; {IS_SLOW}") == "13\nFalse"
    assert adapted.output("import lib.build, sys; print('demo' in sys.modules)") == "False"
    assert adapted.output(f"import importlib, lib.tools as m; importlib.reload(m); {NVCC}") == "13"


def test_activating_adapts_an_imported_module_once(adapted):
    program = f"import lib.tools, qpkg_loader as q; q.activate(); q.activate(); {NVCC}"
    assert adapted.output(program, "-S", PYTHONPATH=str(adapted.folder)) == "13"


def left_alone(venv):
    done = venv.run(NVCC)
    assert done.stdout == "None\n" and done.stderr.endswith("; leaving `lib` as it is\n")
    assert done.stderr.count("\n") == 1
    return done.stderr


@pytest.mark.parametrize(("version", "said"), [("2.0", UPGRADE), ("1.0+git", "not for 1.0+git")])
def test_it_serves_exactly_one_release(adapted, version, said):
    add_library(adapted, version)
    assert said in left_alone(adapted)


def test_it_does_not_serve_a_copy_of_unknown_version(adapted):
    (adapted.folder / "lib-1.0.dist-info/METADATA").unlink()
    assert "pip has not installed" in left_alone(adapted)


def test_nor_a_checkout_that_hides_the_release(adapted):
    write_source(adapted.work / "lib/__init__.py", "")
    write_source(adapted.work / "lib/tools.py", "nvcc = None")
    assert "not the copy that pip installed" in left_alone(adapted)


def test_it_needs_the_package_s_ties(adapted):
    adapted.add_lines(("tie", "demo", "torch", "2.4"))
    assert "needs a release of torch 2.4" in left_alone(adapted)


@pytest.mark.parametrize("text", ["", "def adapt(module): raise ValueError('two\\nlines')", "("])
def test_one_that_fails_does_not_break_the_import(adapted, text):
    write_source(next(adapted.store.rglob("adapter.py")), text)
    assert "the adapter `demo.adapter` failed: " in left_alone(adapted)


def test_a_user_s_module_is_not_taken_for_it(adapted):
    assert str(write_source(adapted.work / "demo.py", "print('mine')")) in left_alone(adapted)


KEYS = {
    "files": {"demo.py": "def adapt(module): module.nvcc = 13"},
    "provides": {"modules": ["demo"], "adapters": {"lib": "demo"}},
    "requires": {"library": "lib==1.0"},
}


@pytest.mark.slow
def test_a_recipe_s_adapter_comes_through_index_cache_and_lock(user, publisher):
    publisher.release("demo", **KEYS)
    pip_install(user, "lib", "1.0")
    write_source(user.site / "lib.py", "nvcc = None")
    for command in (["install", "demo"], ["install", "demo"], ["sync"]):
        user.qpkg(*command)
        assert user.run(user.python, "-c", "import lib; print(lib.nvcc)").stdout == "13\n"
        user.qpkg("lock", "demo")
        user.qpkg("remove", "demo")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"requires": {}}, "needs `requires.library`"),
        ({"provides": {"modules": ["demo"], "adapters": {"lib": "os"}}}, "not among"),
        ({"provides": {"modules": ["demo"], "adapters": {"demo": "demo"}}}, "of the library"),
        ({"provides": {"modules": ["demo"], "adapters": {"lib": 1}}}, "adapters"),
    ],
)
def test_a_faulty_adapter_is_refused(publisher, change, said):
    assert said in publisher.refused(1, "build", publisher.recipe("demo", **{**KEYS, **change}))
