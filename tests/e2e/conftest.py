import pytest

pytest.register_assert_rewrite("world")

from nginx import Nginx  # noqa: E402
from unruly import Unruly  # noqa: E402
from world import Publisher, User  # noqa: E402


@pytest.fixture
def stranger(tmp_path):
    """A user who has added no registry."""
    return User(tmp_path / "Jürgen's 项目").make_venv()


@pytest.fixture
def publisher(tmp_path):
    return Publisher(tmp_path / "publisher")


@pytest.fixture
def user(stranger, publisher):
    return stranger.trust(publisher)


@pytest.fixture
def nginx(tmp_path, publisher):
    server = Nginx(tmp_path / "nginx", publisher.registry)
    yield server
    server.stop()


@pytest.fixture
def unruly(publisher):
    server = Unruly(publisher.registry)
    yield server
    server.stop()
