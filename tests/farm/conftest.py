import os
import sys
from pathlib import Path

import pytest

TOP = Path(__file__).resolve().parents[2]
sys.path += [f"{TOP}/tests/e2e", f"{TOP}/packaging", f"{os.environ['QPKG_CI_CACHE']}/farm/modules"]
pytest.register_assert_rewrite("world", "github", "maintainer")

from maintainer import Maintainer  # noqa: E402
from world import User  # noqa: E402


@pytest.fixture
def maintainer(tmp_path):
    return Maintainer(tmp_path / "Jürgen's 100% kernels")


@pytest.fixture
def stranger(tmp_path):
    return User(tmp_path / "user").make_venv()
