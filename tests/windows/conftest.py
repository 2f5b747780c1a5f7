import shutil

import pytest

from tests.support.nginx import Nginx
from tests.support.wine import WindowsUser, WineMachine


@pytest.fixture(scope="session")
def machine(tmp_path_factory):
    started = WineMachine(tmp_path_factory.mktemp("wine"))
    yield started
    started.stop()


@pytest.fixture(scope="session")
def python311(machine):
    folder = machine.home / "AppData/Local/Programs/Python/Python311"
    return machine.install_plain_python("python3.11", folder)


@pytest.fixture(scope="session")
def python314t(machine):
    folder = machine.home / "AppData/Local/Programs/Python/Python314"
    return machine.install_plain_python("python3.14t", folder)


@pytest.fixture
def bare_user(machine, tmp_path):
    """A user with an empty project folder, and nothing of qpkg's in the home folder."""
    for folder in ("Roaming/qpkg", "Roaming/Python", "Local/qpkg", "Local/cache"):
        shutil.rmtree(machine.home / "AppData" / folder, ignore_errors=True)
    return WindowsUser(machine, machine.home / "My projects" / tmp_path.name)


@pytest.fixture
def new_user(bare_user, python311):
    """A user with a venv, who has added no registry."""
    return bare_user.make_venv(python311)


@pytest.fixture
def nginx(tmp_path, publisher):
    # Wine takes a sound ECDSA signature for a wrong one now and then.
    server = Nginx(tmp_path / "nginx", publisher.registry, keys="rsa:2048")
    yield server
    server.stop()
