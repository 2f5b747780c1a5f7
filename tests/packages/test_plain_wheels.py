"""A library depends on qkernels, and pip or uv gets that with no qpkg."""

import json
import shutil

import pytest
from qpkg_dist.kernels import HOSTS, write_plain_wheel

from tests.support.paths import PROJECT, QPKG_RELEASE
from tests.support.plain_wheels import USE_IT, write_library
from tests.support.wheel_users import install, pip, uv_pip

pytestmark = pytest.mark.slow

VERSION = json.loads((PROJECT / "recipes/qkernels/recipe.json").read_text())["version"]


def plain_wheel(cell, folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QPKG_HOME", str(folder / "home"))
        return write_plain_wheel(QPKG_RELEASE, cell, folder)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return plain_wheel("linux-x86_64-cuda12", tmp_path_factory.mktemp("wheel"))


def test_there_is_one_wheel_for_each_platform_of_the_matrix():
    cells = json.loads((PROJECT / "ci/cells/matrix.json").read_text())["cells"]
    held = [(cell["os"], cell["arch"]) for cell in cells if cell["id"] in HOSTS]
    assert sorted(held) == sorted({(cell["os"], cell["arch"]) for cell in cells})


def test_the_names_have_a_public_version_and_a_measured_tag(wheel, tmp_path):
    assert wheel.name == f"qkernels-{VERSION}-py3-none-manylinux_2_17_x86_64.whl"
    for_macos = plain_wheel("macos-aarch64-cpu", tmp_path)
    assert for_macos.name == f"qkernels-{VERSION}-py3-none-macosx_11_0_arm64.whl"


def test_no_other_build_stands_in_for_a_missing_cell(tmp_path, monkeypatch):
    monkeypatch.setitem(HOSTS, "linux-x86_64-cuda99", HOSTS["linux-x86_64-cuda12"])
    with pytest.raises(SystemExit, match="has no qkernels for linux-x86_64-cuda99"):
        plain_wheel("linux-x86_64-cuda99", tmp_path)
    assert not list(tmp_path.glob("*.whl"))


@pytest.mark.parametrize("tool", [pip, uv_pip])
def test_a_library_gets_it_as_a_dependency(user, wheel, tool):
    before = set(user.make_venv().site.iterdir())
    shutil.copy(wheel, write_library(user.folder / "house").parent)
    install(user, "rounder", tool=tool)
    assert user.evaluate(USE_IT) == "1.25"
    added = {path.name for path in set(user.site.iterdir()) - before} - {"__pycache__"}
    assert added == {
        "rounder.py",
        "rounder-1.dist-info",
        "qkernels",
        f"qkernels-{VERSION}.dist-info",
    }
    facts = "qkernels.__version__, m.version('qkernels'), m.requires('qkernels')"
    said = user.evaluate(f"import importlib.metadata as m, qkernels; print({facts})")
    assert said == f"{VERSION} {VERSION} None"
    # It has the GPU's code, and has loaded without a driver.
    user.evaluate("from qkernels.library import qk; qk.qk_cuda_status_text")


def test_the_qkernels_that_qpkg_installs_serves_such_a_library_too(user):
    user.make_venv().qpkg("install", "qtorch-kernels")
    write_library(user.folder / "house")
    install(user, "rounder")
    assert user.evaluate(USE_IT) == "1.25"
    assert not (user.site / "qkernels").exists()


def test_qpkg_names_a_plain_wheel_that_hides_its_own_qkernels(user, wheel):
    uv_pip(user.make_venv(), "install", "--no-index", wheel)
    said = user.qpkg("install", "qtorch-kernels").stderr
    assert "pip uninstall qkernels" in said
