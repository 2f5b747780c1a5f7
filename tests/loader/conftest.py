import pytest

from tests.loader.environments import Venv


@pytest.fixture
def venv(tmp_path):
    """An environment with the loader and the small torch, in which nothing is installed yet."""
    made = Venv(tmp_path).add_loader()
    made.add_torch()
    return made
