import sys
from pathlib import Path

import pytest

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("e2e", "recipes")]
pytest.register_assert_rewrite("world", "workshop", "beam")

from workshop import Maintainer  # noqa: E402
from world import User  # noqa: E402


@pytest.fixture
def user(tmp_path):
    """With nothing on PATH, no environment yet, and only the built-in registry."""
    return User(tmp_path / "Jürgen's 项目")


@pytest.fixture
def maintainer(tmp_path):
    return Maintainer(tmp_path / "maintainer")
