"""The Windows client's own zip writer."""

import pytest

from tests.support.wheel_users import publish_files

pytestmark = pytest.mark.slow


def test_a_wheel_is_written_once_and_imports(new_user, publisher):
    requires = {"os": "windows", "arch": "x86_64", "python_abi": "cp311"}
    publish_files(publisher, "odd", requires=requires)
    new_user.trust(publisher)
    command = "wheels", "odd", "--out", "my\\wheels"
    assert new_user.json(*command) == new_user.json(*command)
    (wheel,) = (new_user.folder / "my/wheels").iterdir()
    assert wheel.name == "odd-1+qpkg.any-cp311-cp311-win_amd64.whl"
    assert new_user.evaluate("import odd; print(odd.name)", PYTHONPATH=wheel) == "odd"
