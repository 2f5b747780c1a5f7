import pytest

from tests.probe.harness import ProbeUser
from tests.support.commands import make_venv


@pytest.fixture
def user(tmp_path):
    return ProbeUser(tmp_path)


@pytest.fixture
def venv(tmp_path):
    return make_venv(tmp_path / "env")


@pytest.fixture
def audit(user):
    """Audits files of the test's folder in a cell, by default a bare Linux x86-64 one."""

    def run(*files, options=(), **cell):
        cell = {"os": "linux", "arch": "x86_64", **cell}
        names = ",".join(str(file.relative_to(user.folder)) for file in files)
        needs = (f"{key}={value}" for key, value in cell.items())
        return user.ask("audit", user.folder, names, *options, *needs)

    return run
