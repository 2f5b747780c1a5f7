"""Which Python is meant, where its packages go, and the facts about it."""

import os
import shutil

import pytest

from tests.support.files import write
from tests.support.paths import PROJECT
from tests.support.wine import WINE_CACHE, cross_compile

IMPORT = "import demo; print(demo.__file__)"


@pytest.fixture
def trusting_user(bare_user, publisher):
    publisher.release("demo")
    return bare_user.trust(publisher)


def assert_imports_from(user, python, site):
    found = user.evaluate(IMPORT, python).removeprefix("\\\\?\\")
    assert found.lower().startswith(user.machine.path(site / "_qpkg/packages").lower())


def test_an_active_conda_environment(trusting_user):
    prefix = trusting_user.folder / "envs/torch"
    python = trusting_user.machine.install_python("python3.11", prefix)
    trusting_user.variables.update(CONDA_PREFIX=prefix, CONDA_DEFAULT_ENV="torch")
    trusting_user.qpkg("install", "demo")
    assert_imports_from(trusting_user, python, prefix / "Lib/site-packages")


# Before 3.11, Python spells its own `Lib` in two cases.
@pytest.mark.parametrize("minor", [9, 11])
def test_an_installation_on_path_is_found_past_a_batch_file(trusting_user, minor):
    prefix = trusting_user.folder / f"Python3{minor}"
    python = trusting_user.machine.install_plain_python(f"python3.{minor}", prefix)
    write(trusting_user.folder / "shims/python.bat", "@echo off\r\n")
    folders = map(trusting_user.machine.path, (trusting_user.folder / "shims", prefix))
    trusting_user.qpkg("install", "demo", WINEPATH='{};"{}"'.format(*folders))
    assert_imports_from(trusting_user, python, prefix / "Lib/site-packages")
    assert (prefix / "Lib/site-packages/qpkg.pth").is_file()


@pytest.mark.parametrize(
    ("name", "is_conda", "site"),
    [
        ("python3.11", False, "Python311/site-packages"),
        ("python3.11", True, "Python311/site-packages"),
        ("python3.14t", True, "Python314t/site-packages"),
    ],
)
def test_the_users_own_packages(trusting_user, name, is_conda, site):
    machine = trusting_user.machine
    install = machine.install_python if is_conda else machine.install_plain_python
    python = install(name, trusting_user.folder / "python")
    trusting_user.qpkg("install", "demo", "--user", "--python", python)
    assert_imports_from(trusting_user, python, machine.home / "AppData/Roaming/Python" / site)


def test_a_venv_is_read_from_its_files(bare_user, python314t):
    bare_user.make_venv(python314t)
    write(bare_user.site / "witness.pth", "import os; os.mkdir('started')")
    host = bare_user.json("host")
    assert (host["os"], host["arch"], host["python_abi"]) == ("windows", "x86_64", "cp314t")
    assert not (bare_user.folder / "started").exists()


def test_a_venv_that_does_not_say_which_of_two_builds_it_runs_is_asked(bare_user):
    home = bare_user.folder / "Python314"
    bare_user.make_venv(bare_user.machine.install_plain_python("python3.14t", home))
    (home / "python.exe").unlink()
    shutil.copy(WINE_CACHE / "python3.11/python.exe", home)
    shutil.copy(WINE_CACHE / "python3.11/python311.dll", home)
    settings = f"home = {bare_user.machine.path(home)}\r\ninclude-system-site-packages = false\r\n"
    write(bare_user.venv / "pyvenv.cfg", settings)
    assert bare_user.json("host")["python_abi"] == "cp314t"


def test_the_architecture_is_that_of_python_and_not_of_qpkg(bare_user):
    """Wine runs no 32-bit program here, so this Python only has the shape of one."""
    prefix = bare_user.folder / "python32"
    for folder in ("conda-meta", "Lib/site-packages"):
        (prefix / folder).mkdir(parents=True)
    runtime = write(prefix / "runtime.c", "__declspec(dllexport) void Py_Initialize(void) {}")
    program = write(prefix / "main.c", "void Py_Initialize(void); void run() { Py_Initialize(); }")
    bare = ("-target", "x86-windows-gnu", "-nostdlib", "-fno-stack-protector")
    library = prefix / "python39.lib"
    only = (f"-Wl,--out-implib,{library}", "-Wl,--entry,Py_Initialize", "-shared")
    cross_compile(runtime, prefix / "python39.dll", *bare, *only)
    cross_compile(program, prefix / "python.exe", library, *bare, "-Wl,--entry,run", "-shared")
    host = bare_user.json("host", "--python", prefix)
    assert (host["arch"], host["python_abi"]) == ("x86", "cp39")
    assert "x86" in bare_user.qpkg("install", "qtorch-kernels", "--python", prefix, code=3).stderr


def test_torch_and_the_visual_cpp_runtime_are_read_from_files(new_user, publisher):
    new_user.borrow(WINE_CACHE / "torch2.1")
    host = new_user.json("host")
    assert (host["torch"], host["torch_debug"]) == ("2.1.0+cpu", False)
    (record,) = WINE_CACHE.glob("python3.11/conda-meta/vc14_runtime-*.json")
    assert record.name.startswith(f"vc14_runtime-{host['msvc_runtime']}.")
    assert not {"glibc", "torch_cuda", "torch_cxx11_abi", "cuda_error"} & set(host)
    assert host["cpu"] == publisher.json("host")["cpu"]


def test_doctor_finds_a_stale_lock_where_torch_builds_on_windows(new_user):
    extensions = new_user.machine.home / "AppData/Local/torch_extensions"
    lock = write(extensions / "torch_extensions/Cache/py311_cpu/quant_cpu/lock", "")
    os.utime(lock, (0, 0))
    result = new_user.qpkg("doctor", code=None)
    shutil.rmtree(extensions)
    assert "py311_cpu/quant_cpu/lock" in result.stdout + result.stderr


@pytest.fixture(scope="module")
def driver(machine, tmp_path_factory):
    built = tmp_path_factory.mktemp("driver") / "nvcuda.dll"
    cross_compile(PROJECT / "tests/probe/mock_driver.c", built, "-shared")
    installed = write(machine.drive / "windows/system32/nvcuda.dll", built.read_bytes())
    yield installed
    installed.unlink()


def test_the_driver_is_asked_in_a_child_that_may_fail(bare_user, driver):
    def ask(**variables):
        shutil.rmtree(bare_user.machine.home / "AppData/Local/cache", ignore_errors=True)
        return bare_user.json("host", **variables)

    host = ask(MOCK_GPUS="86 120")
    assert host.get("cuda_error") is None
    assert (host["cuda_driver"], host["gpus"]) == ("12.4", ["8.6", "12.0"])
    assert "system32/nvcuda.dll` failed with error 803" in ask(MOCK_FAULT=803)["cuda_error"]
    assert "crashed" in ask(MOCK_FAULT="crash")["cuda_error"]
    assert "did not answer" in ask(MOCK_FAULT="hang", QPKG_DRIVER_TIMEOUT=1)["cuda_error"]
