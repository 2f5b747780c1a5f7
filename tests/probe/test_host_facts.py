"""The facts of `qpkg host`, held against what the interpreter and torch say when asked."""

import re
import shutil
from pathlib import Path

import pytest

from tests.probe.compilers import HELLO, compile_with, gcc
from tests.probe.harness import (
    CONDA_TORCH,
    DEBUG_PYTHON,
    FREE_THREADED,
    NEWEST,
    SYSTEM_PYTHON,
    TORCH_2_1,
)
from tests.support.commands import make_venv, output_of
from tests.support.files import site_of, write

REPORT = """
import ctypes, importlib.util, os, platform, sys, sysconfig
answer = {
    "os": sys.platform,
    "arch": platform.machine(),
    "python_abi": "cp" + sysconfig.get_config_var("SOABI").split("-")[1],
    "glibc": os.confstr("CS_GNU_LIBC_VERSION").split()[1],
}
if importlib.util.find_spec("torch"):
    import torch
    answer["torch"] = str(torch.__version__)
    answer["torch_debug"] = torch.version.debug
    answer["torch_cxx11_abi"] = torch.compiled_with_cxx11_abi()
    if torch.version.cuda:
        answer["torch_cuda"] = torch.version.cuda
ctypes.CDLL("./needs_libstdcxx.so")
(answer["glibcxx"],) = {line.split()[-1] for line in open("/proc/self/maps") if "libstdc++" in line}
"""
NOT_THE_INTERPRETERS = {"format", "cpu", "cuda_driver", "gpus", "tegra", "cuda_error"}


def newest_glibcxx(library):
    numbers = re.findall(r"Name: GLIBCXX_3\.4\.(\d+)", output_of("readelf", "-V", library))
    return f"3.4.{max(map(int, numbers))}"


def assert_facts_are_true(user, python, **variables):
    # Loaded by name, libstdc++ would be sought on the run path of ctypes itself.
    gcc(user.folder / "needs_libstdcxx.so", HELLO, "-lstdc++")
    told = user.evaluate(python, REPORT, **variables)
    told["glibcxx"] = newest_glibcxx(told["glibcxx"])
    host = user.host("--python", python, **variables)
    facts = {key: value for key, value in host.items() if key not in NOT_THE_INTERPRETERS}
    assert facts == told
    return facts


@pytest.mark.torch
@pytest.mark.parametrize(
    ("prefix", "shows"),
    [
        (TORCH_2_1, {"torch_cxx11_abi": False, "torch_cuda": "12.1"}),
        (NEWEST, {"torch_cxx11_abi": True}),
        (CONDA_TORCH, {"torch": "2.14.1"}),
    ],
    ids=["2.1", "newest", "conda"],
)
def test_every_fact_is_what_torch_reports(user, prefix, shows):
    assert assert_facts_are_true(user, prefix / "bin/python").items() >= shows.items()


@pytest.mark.parametrize(
    ("python", "abi"),
    [
        (FREE_THREADED / "bin/python", "cp314t"),
        (DEBUG_PYTHON, r"cp3\d+d"),
        (SYSTEM_PYTHON, r"cp3\d+"),
    ],
    ids=["free-threaded", "debug", "system"],
)
def test_every_fact_is_what_the_interpreter_reports(user, python, abi):
    assert re.fullmatch(abi, assert_facts_are_true(user, python)["python_abi"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("base", "flag"), [(DEBUG_PYTHON, "d"), (FREE_THREADED / "bin/python", "t")]
)
@pytest.mark.parametrize("options", [[], ["--copies"]])
def test_a_venv_has_the_abi_of_its_python(user, base, flag, options):
    venv = make_venv(user.folder / "env", *options, python=base)
    assert assert_facts_are_true(user, venv / "bin/python")["python_abi"].endswith(flag)


@pytest.mark.torch
def test_a_venv_sees_the_torch_of_its_conda_base(user):
    base = CONDA_TORCH / "bin/python"
    venv = make_venv(user.folder / "env", "--system-site-packages", python=base)
    assert "torch" in assert_facts_are_true(user, venv / "bin/python")


@pytest.mark.parametrize("variable", ["LD_LIBRARY_PATH", "LD_PRELOAD"])
def test_glibcxx_follows_the_users_choice_of_library(user, variable):
    library = Path(shutil.copy(CONDA_TORCH / "lib/libstdc++.so.6", user.folder))
    variables = {
        variable: library if variable == "LD_PRELOAD" else library.parent,
        "ASAN_OPTIONS": "verify_asan_link_order=0",
    }
    chosen = assert_facts_are_true(user, SYSTEM_PYTHON, **variables)["glibcxx"]
    assert chosen == newest_glibcxx(library) != user.host("--python", SYSTEM_PYTHON)["glibcxx"]


def test_cpu_features_are_those_that_the_kernel_has_enabled(user):
    ours = "sse4.2 avx avx2 fma f16c bmi2 avxvnni avx512f avx512dq avx512bw avx512vl avx512vnni"
    flags = re.search(r"^flags\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.M)[1]
    ours += " avx512bf16 aes pclmul sha gfni vaes vpclmulqdq avx512ifma avx512vbmi avx512vbmi2"
    ours += " avx512bitalg avx512vpopcntdq avx512fp16 amx-tile amx-int8 amx-bf16"
    names = {"sse4_2": "sse4.2", "pclmulqdq": "pclmul", "sha_ni": "sha"}
    enabled = [names.get(f) or f.replace("amx_", "amx-").replace("_", "") for f in flags.split()]
    expected = [name for name in ours.split() if name in enabled]
    assert user.host("--prefix", "plain")["cpu"] == expected


def test_a_plain_prefix_has_the_facts_of_the_machine_alone(user):
    plain, system = user.host("--prefix", "plain"), user.host("--python", SYSTEM_PYTHON)
    assert plain == {k: v for k, v in system.items() if not k.startswith(("python", "torch"))}


def venv_with_interpreter(folder, command):
    """A venv whose Python, which is never started, is just its symbols."""
    source = "void Py_Initialize(void) {} int main(void) { return 1; }"
    compile_with(command, folder / "base/bin/python3.12", source, "-rdynamic")
    write(folder / "env/pyvenv.cfg", "version = 3.9.1\ninclude-system-site-packages = false\n")
    (folder / "env/lib/python3.12/site-packages").mkdir(parents=True)
    (folder / "env/bin").mkdir()
    (folder / "env/bin/python").symlink_to(folder / "base/bin/python3.12")
    return folder / "env"


def test_arch_is_the_interpreters_and_not_qpkgs(user):
    venv = venv_with_interpreter(user.folder, ["gcc", "-m32", "-nostdlib", "-Wl,-e,main"])
    host = user.host("--python", venv)
    assert (host["arch"], host["python_abi"]) == ("x86", "cp312")


def test_an_interpreter_on_musl_has_musl_and_no_glibc(user):
    host = user.host("--python", venv_with_interpreter(user.folder, ["musl-gcc"]))
    assert host["musl"] == output_of("dpkg-query", "-Wf", "${source:Upstream-Version}", "musl")
    assert "glibc" not in host
    assert "glibcxx" not in host


def lay_out_torch(package, version, cuda=None, hip=None, debug=False):
    write(package / "__init__.py", "raise SystemExit('torch was imported')")
    write(
        package / "version.py",
        "from typing import Optional\r\n"
        "__all__ = ['__version__', 'debug', 'cuda', 'git_version', 'hip']\r\n"
        f"__version__ = {version!r}\r\ndebug = {debug}\r\ncuda: Optional[str] = {cuda!r}\r\n"
        f"cuda_extra = '1.0'\r\ngit_version = 'Unknown'\r\nhip: Optional[str] = {hip!r}\r\n",
    )


@pytest.mark.parametrize(
    "build",
    [
        {"version": "2.6.0.dev20241120+cpu"},
        {"version": "2.8.0a0+5228986c39.nv25.06", "cuda": "12.9"},
        {"version": "2.8.0+rocm6.4", "hip": "6.4.43482-0f2d60242"},
        {"version": "2.5.1.post303", "cuda": "12.6"},
        {"version": "2.9.0a0+git3a03af2", "debug": True},
    ],
    ids=["nightly", "ngc", "rocm", "conda-cuda", "debug"],
)
def test_vendors_builds_of_torch(user, venv, build):
    lay_out_torch(site_of(venv) / "torch", **build)
    host = user.host("--python", venv)
    assert (host["torch"], host.get("torch_cuda")) == (build["version"], build.get("cuda"))
    assert host["torch_debug"] == build.get("debug", False)
    assert host.get("torch_rocm", False) == ("hip" in build)
    assert "torch_cxx11_abi" not in host


def test_the_cxx_abi_comes_from_symbols_and_not_from_the_version(user, venv):
    lay_out_torch(site_of(venv) / "torch", "2.9.0")
    source = "void _ZN3c106detail14torchCheckFailEPKcS2_jRKSs(void) {}"
    gcc(site_of(venv) / "torch/lib/libc10.so", source)
    assert user.host("--python", venv)["torch_cxx11_abi"] is False


FINDER = """
import importlib.machinery, sys
class Finder:
    def find_spec(self, name, path=None, target=None):
        if name == "torch":
            return importlib.machinery.PathFinder.find_spec(name, [%r])
sys.meta_path.append(Finder())
"""


@pytest.mark.parametrize("through", ["path", "finder"])
def test_an_editable_torch_is_found_and_not_imported(user, venv, through):
    sources = user.folder / "pytorch"
    lay_out_torch(sources / "torch", "2.9.0a0+git3a03af2")
    write(site_of(venv) / "finder.py", FINDER % str(sources))
    line = sources if through == "path" else "import finder"
    write(site_of(venv) / "__editable__.torch-2.9.0a0.pth", f"{line}\n")
    assert user.host("--python", venv)["torch"] == "2.9.0a0+git3a03af2"


def test_the_users_torch_comes_before_condas(user):
    python = CONDA_TORCH / "bin/python"
    user_site = user.evaluate(python, "import site; answer = site.getusersitepackages()")
    lay_out_torch(Path(user_site, "torch"), "2.4.0+cpu")
    assert user.host("--python", python)["torch"] == "2.4.0+cpu"


def test_a_damaged_torch_is_named(user, venv):
    lay_out_torch(site_of(venv) / "torch", "2.9.0")
    write(site_of(venv) / "torch/version.py", "")
    result = user.qpkg("host", "--python", venv)
    assert result.returncode == 1
    assert "version.py` does not set `__version__`" in result.stderr


def test_a_saved_profile_stands_in_for_the_machine_and_set_changes_it(user):
    assert user.qpkg("host", "--python", TORCH_2_1, "-o", "host.json").returncode == 0
    saved = user.host("--host", "host.json")
    assert saved == user.host("--python", TORCH_2_1)
    settings = ["--set", "gpus=8.0,8.6", "--set", "cuda_driver=12.4", "--set", "glibcxx="]
    del saved["glibcxx"]
    expected = {**saved, "gpus": ["8.0", "8.6"], "cuda_driver": "12.4"}
    assert user.host("--host", "host.json", *settings) == expected
