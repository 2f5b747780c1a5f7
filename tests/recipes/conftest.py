import pytest

from tests.support.maintainer import Maintainer
from tests.support.users import User


@pytest.fixture
def maintainer(tmp_path):
    return Maintainer(tmp_path / "Zoë's work")


@pytest.fixture
def user(tmp_path, maintainer):
    return User(tmp_path / "user").make_venv().trust(maintainer)
