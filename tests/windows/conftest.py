import shutil
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
pytest.register_assert_rewrite("world", "wine")

from nginx import Nginx  # noqa: E402
from wine import Machine, WindowsUser  # noqa: E402
from world import Publisher  # noqa: E402


@pytest.fixture(scope="session")
def machine(tmp_path_factory):
    started = Machine(tmp_path_factory.mktemp("wine"))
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
def newcomer(machine, tmp_path):
    """A user with an empty project folder, and nothing of qpkg's in the home folder."""
    for folder in ("Roaming/qpkg", "Roaming/Python", "Local/qpkg", "Local/cache"):
        shutil.rmtree(machine.home / "AppData" / folder, ignore_errors=True)
    return WindowsUser(machine, machine.home / "My projects" / tmp_path.name)


@pytest.fixture
def stranger(newcomer, python311):
    """A user with a venv, who has added no registry."""
    return newcomer.make_venv(python311)


@pytest.fixture
def publisher(tmp_path):
    """On Linux."""
    return Publisher(tmp_path / "publisher")


@pytest.fixture
def user(stranger, publisher):
    return stranger.trust(publisher)


@pytest.fixture
def nginx(tmp_path, publisher):
    # Wine takes a sound ECDSA signature for a wrong one now and then.
    server = Nginx(tmp_path / "nginx", publisher.registry, keys="rsa:2048")
    yield server
    server.stop()
