import subprocess
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
pytest.register_assert_rewrite("world", "scenes")

from nginx import Nginx  # noqa: E402
from world import QPKG_RELEASE, Publisher, User  # noqa: E402


@pytest.fixture(scope="session")
def faults(tmp_path_factory):
    """For LD_PRELOAD, which the sanitizers do not allow: these tests run the release build."""
    library = tmp_path_factory.mktemp("faults") / "faults.so"
    source = Path(__file__).with_name("faults.c")
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-Wall", "-Werror", "-o", library, source], check=True
    )
    return library


@pytest.fixture
def publisher(tmp_path):
    return Publisher(tmp_path / "publisher", program=QPKG_RELEASE)


@pytest.fixture
def user(tmp_path, publisher):
    return User(tmp_path / "user", QPKG_RELEASE).make_venv().trust(publisher)


@pytest.fixture
def nginx(tmp_path, publisher):
    server = Nginx(tmp_path / "nginx", publisher.registry)
    yield server
    server.stop()
