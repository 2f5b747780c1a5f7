"""The .zip and the Windows wheel, under Wine with a real Windows Python."""

import shutil

import pytest

from tests.release.artifacts import ROUND_SOME_NUMBERS, ROUNDED, artifact
from tests.support.paths import DIST
from tests.support.plain_wheels import USE_IT, write_library
from tests.support.wine import WindowsUser, WineMachine

pytestmark = pytest.mark.long


class WineMachineWithZip(WineMachine):
    @staticmethod
    def _install_qpkg(folder):
        shutil.unpack_archive(artifact("*.zip"), folder)
        return next(folder.glob("*/bin/qpkg.exe"))


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    started = WineMachineWithZip(tmp_path_factory.mktemp("wine"))
    started.python = started.install_plain_python("python3.11", started.home / "Python311")
    yield started
    started.stop()


@pytest.fixture
def user(machine, tmp_path):
    return WindowsUser(machine, machine.home / tmp_path.name).make_venv(machine.python)


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
def test_from_the_zip(user, backend):
    said = user.qpkg("install", "qtorch-kernels", "--backend", backend).stderr
    assert f"(windows-x86_64-{backend}" in said
    assert user.evaluate(ROUND_SOME_NUMBERS) == ROUNDED


@pytest.fixture
def pip(machine):
    return next(machine.python.parent.glob("Lib/ensurepip/_bundled/pip-*.whl")) / "pip"


def test_a_library_gets_the_plain_wheel_of_qkernels(user, pip):
    library = write_library(user.folder)
    user.run(user.python, pip, "install", "--no-index", "--find-links", DIST, library)
    assert user.evaluate(USE_IT) == "1.25"


def test_from_the_wheel(user, machine, pip):
    user.run(user.python, pip, "install", "--no-index", artifact("qpkg-*-win_amd64.whl"))
    command = user.venv / "Scripts/qpkg.exe"
    user.run(command, "install", "qtorch-kernels")
    assert user.evaluate(ROUND_SOME_NUMBERS) == ROUNDED
    assert "absent" in user.run(command, "install", "absent", code=3).stderr

    elsewhere = WindowsUser(machine, machine.home / "elsewhere")
    elsewhere.run(user.python, "-m", "qpkg", "remove", "qtorch-kernels")
    assert user.installed() == {}
