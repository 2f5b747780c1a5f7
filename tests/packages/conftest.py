import pytest

from tests.support.maintainer import Maintainer
from tests.support.users import User


@pytest.fixture
def user(tmp_path):
    """With nothing on PATH, no environment yet, and only the built-in registry."""
    return User(tmp_path / "Jürgen's 项目")


@pytest.fixture
def maintainer(tmp_path):
    return Maintainer(tmp_path / "maintainer")
