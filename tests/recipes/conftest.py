import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1] / "e2e"))
pytest.register_assert_rewrite("world", "workshop")

from workshop import Maintainer  # noqa: E402
from world import User  # noqa: E402


@pytest.fixture
def maintainer(tmp_path):
    return Maintainer(tmp_path / "Zoë's work")


@pytest.fixture
def user(tmp_path, maintainer):
    return User(tmp_path / "user").make_venv().trust(maintainer)
