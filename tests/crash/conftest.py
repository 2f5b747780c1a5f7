import subprocess
from pathlib import Path

import pytest

from tests.support.paths import QPKG_RELEASE
from tests.support.users import User


@pytest.fixture(scope="session")
def faults(tmp_path_factory):
    """A library for LD_PRELOAD."""
    library = tmp_path_factory.mktemp("faults") / "faults.so"
    source = Path(__file__).with_name("faults.c")
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-Wall", "-Werror", "-o", library, source], check=True
    )
    return library


@pytest.fixture(scope="session")
def client():
    """The sanitizers do not allow LD_PRELOAD."""
    return QPKG_RELEASE


@pytest.fixture
def new_user(tmp_path, client):
    """In a folder whose name strace prints as it is."""
    return User(tmp_path / "user", client).make_venv()
