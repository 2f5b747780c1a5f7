"""The Windows wheel, where the Microsoft Store's Python puts it."""

import json
import shutil
from pathlib import Path

import pytest
from qpkg_dist.__main__ import pack

from tests.support.commands import output_of
from tests.support.paths import QPKG_RELEASE, WINDOWS_BUILD
from tests.support.wine import WindowsUser

STORE_PYTHON = "AppData/Local/Packages/PythonSoftwareFoundation.Python.3.13_qbz5n2kfra8p0"
LONGEST_USER_NAME = 24
# Python writes a .pyc under its name, a dot and an address. pip's temporary names add less.
LONGEST_TEMPORARY_SUFFIX = len(f".{2**64}")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Made as ci/release makes it."""
    prefix, dist = tmp_path_factory.mktemp("prefix"), tmp_path_factory.mktemp("dist")
    output_of("cmake", "--install", WINDOWS_BUILD, "--prefix", prefix)
    shutil.copytree(Path(QPKG_RELEASE).parents[1] / "share/qpkg", prefix / "share/qpkg")
    pack("windows-x86_64", prefix, dist)
    return next(dist.glob("*.whl"))


@pytest.fixture(scope="module")
def user_base(machine, python311, wheel):
    """Where `pip install --user` has put the wheel."""
    home = machine.drive / "users" / ("n" * LONGEST_USER_NAME)
    base = home / STORE_PYTHON / "LocalCache/local-packages"
    pip = next(python311.parent.glob("Lib/ensurepip/_bundled/pip-*.whl")) / "pip"
    command = (python311, pip, "install", "--user", "--no-index", wheel)
    WindowsUser(machine, home).run(*command, PYTHONUSERBASE=base)
    return base


@pytest.fixture
def store_user(bare_user, python311, user_base):
    """Runs `python -m qpkg`."""
    bare_user.variables["PYTHONUSERBASE"] = user_base
    bare_user.program = [python311, "-m", "qpkg"]
    return bare_user


def test_no_path_is_too_long_for_windows(store_user, user_base):
    paths = [store_user.machine.path(path) for path in user_base.glob("*/site-packages/qpkg*/**/*")]
    assert any(path.endswith(".pyc") for path in paths)
    assert [path for path in paths if len(path) + LONGEST_TEMPORARY_SUFFIX >= 260] == []


def test_its_built_in_registry_is_locked_installed_from_and_mirrored(store_user, python311):
    user = store_user.make_venv(python311)
    version = user.qpkg("--version").stdout.split()[1]
    user.qpkg("lock", "qtorch-kernels", "--python", user.venv)
    lock = json.loads((user.folder / "qpkg.lock").read_text())
    assert lock["registries"] == [{"name": "builtin", "qpkg": version}]
    user.qpkg("sync", "--python", user.venv)
    user.evaluate("import qkernels.library")
    user.qpkg("mirror", "builtin", "carried", "--lock", "qpkg.lock")
    assert list(user.folder.glob("carried/archives/*.qpkg"))


def test_what_it_installs_for_the_user_imports_from_there(store_user, python311, user_base):
    store_user.qpkg("install", "qtorch-kernels", "--user")
    found = store_user.evaluate("import qkernels.library as it; print(it.__file__)", python311)
    assert store_user.machine.path(user_base) in found
    assert "visibility" not in store_user.qpkg("doctor", "--user", "--json").stdout
