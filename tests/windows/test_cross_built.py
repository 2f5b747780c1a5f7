"""Extensions that zig built on Linux, with the torch that MSVC built."""

import json
import subprocess

import pytest

from tests.support.files import write
from tests.support.maintainer import Maintainer
from tests.support.paths import CACHE, PROJECT
from tests.support.wine import WINE_CACHE, cross_compile

pytestmark = [pytest.mark.torch, pytest.mark.long]

# Wine 8 lacks a function with which OpenMP asks about the processors.
VARIABLES = {"KMP_AFFINITY": "disabled"}
# It also lacks the library with this function, and safetensors, which Quark imports, needs it.
RANDOM = """
unsigned char SystemFunction036(void *, unsigned long);
__declspec(dllexport) int ProcessPrng(void *bytes, unsigned long long count)
{
    return SystemFunction036(bytes, (unsigned long)count);
}
"""


def install_cross_built(user, recipe, folder):
    maintainer = Maintainer(folder)
    built = maintainer.make(recipe, "--cell", "windows-x86_64-stable-cpu")
    maintainer.publish(built["path"])
    user.trust(maintainer).qpkg("install", built["name"])


def test_operators_work_and_their_exceptions_reach_python(new_user, tmp_path):
    recipe = PROJECT / "tests/packages/stable"
    install_cross_built(new_user.borrow(WINE_CACHE / "torch2.10"), recipe, tmp_path / "maintainer")
    assert new_user.run(new_user.python, recipe / "calling.py", **VARIABLES).stdout == "2.10.0\n"


def test_quark_runs_unmodified_with_no_compiler(new_user, tmp_path):
    site, recipe = tmp_path / "site", PROJECT / "recipes/quark-kernels"
    needed = json.loads((recipe / "recipe.json").read_text())["test_requires"]
    uv = (CACHE / "tools/bin/uv", "pip", "install", "--quiet", "--cache-dir", CACHE / "uv")
    windows = ("--python-platform", "x86_64-pc-windows-msvc", "--python-version", "3.11")
    wheels = ("--only-binary", ":all:", "--target", site, "torch==2.10.0", *needed)
    subprocess.run([*uv, *windows, *wheels], check=True)
    install_cross_built(new_user.borrow(site), recipe, tmp_path / "maintainer")
    library = cross_compile(
        write(tmp_path / "random.c", RANDOM), tmp_path / "random.dll", "-shared"
    )
    system = new_user.machine.drive / "windows/system32/bcryptprimitives.dll"
    if not system.exists():
        write(system, library.read_bytes())
    # Python first compiles thousands of modules.
    process = new_user.start(new_user.python, recipe / "test.py", QPKG_NO_JIT="1", **VARIABLES)
    _, errors = process.communicate(timeout=1800)
    assert process.returncode == 0, errors
