"""Extensions that zig built on Linux, with the torch that MSVC built."""

import pytest

from tests.support.maintainer import Maintainer
from tests.support.paths import PROJECT
from tests.support.wine import WINE_CACHE

pytestmark = [pytest.mark.torch, pytest.mark.long]

# Wine 8 lacks a function with which OpenMP asks about the processors.
VARIABLES = {"KMP_AFFINITY": "disabled"}


def install_cross_built(user, recipe, folder):
    maintainer = Maintainer(folder)
    built = maintainer.make(recipe, "--cell", "windows-x86_64-stable-cpu")
    maintainer.publish(built["path"])
    user.trust(maintainer).qpkg("install", built["name"])


def test_operators_work_and_their_exceptions_reach_python(new_user, tmp_path):
    recipe = PROJECT / "tests/packages/stable"
    install_cross_built(new_user.borrow(WINE_CACHE / "torch2.10"), recipe, tmp_path / "maintainer")
    assert new_user.run(new_user.python, recipe / "calling.py", **VARIABLES).stdout == "2.10.0\n"
