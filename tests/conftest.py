"""The fixtures that the suites share. A suite's own conftest.py may replace any of them."""

import os

import pytest

pytest.register_assert_rewrite(
    "tests.support", "tests.crash.scenarios", "tests.farm.github", "tests.recipes.pages"
)

from tests.support import torch_suites  # noqa: E402
from tests.support.nginx import Nginx  # noqa: E402
from tests.support.paths import CACHE, QPKG  # noqa: E402
from tests.support.publisher import Publisher  # noqa: E402
from tests.support.seaweed import Seaweed  # noqa: E402
from tests.support.squid import Squid  # noqa: E402
from tests.support.users import User  # noqa: E402


def pytest_configure(config):
    # As ci/cells/cache.sh does, for the programs that inherit the tests' variables.
    os.environ.update(
        QPKG_CI_CACHE=str(CACHE), UV_CACHE_DIR=str(CACHE / "uv"), UV_PYTHON_DOWNLOADS="never"
    )
    if not torch_suites.has_torch():
        config.pluginmanager.register(torch_suites)


@pytest.fixture(scope="session")
def client():
    """The program under test."""
    return QPKG


@pytest.fixture
def publisher(tmp_path, client):
    return Publisher(tmp_path / "publisher", program=client)


@pytest.fixture
def new_user(tmp_path, client):
    """A user with a venv, who has added no registry."""
    return User(tmp_path / "Jürgen's 项目", client).make_venv()


@pytest.fixture
def user(new_user, publisher):
    """The same user, with the publisher's registry as `main`."""
    return new_user.trust(publisher)


@pytest.fixture
def nginx(tmp_path, publisher):
    server = Nginx(tmp_path / "nginx", publisher.registry)
    yield server
    server.stop()


@pytest.fixture(scope="session")
def seaweed(tmp_path_factory):
    server = Seaweed(tmp_path_factory.mktemp("seaweed"))
    yield server
    server.stop()


@pytest.fixture(scope="session")
def squid():
    server = Squid()
    yield server
    server.stop()
