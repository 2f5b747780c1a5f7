"""Two small packages of the catalogue, as a user gets them when no registry has a build."""

import re
import shlex

import pytest

from tests.catalogue.catalogue import Researcher, as_builder

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", ["brevitas-kernels", "quanto-kernels"])
def test_it_is_built_when_asked_for_and_then_serves_the_unmodified_library(name, tmp_path):
    user = Researcher(tmp_path / "Jürgen's 项目").get_libraries(name)
    assert f"`qpkg build {name}`" in user.qpkg("install", code=None).stderr
    assert user.installed() == {}

    said = user.qpkg("build", name, **as_builder(user)).stderr
    assert "its test passed" in said
    user.qpkg(*shlex.split(re.search(r"run: qpkg (install .*)", said)[1]))
    assert list(user.installed()) == [name]
    assert user.results(name, QPKG_NO_JIT="1")[0].exists()
