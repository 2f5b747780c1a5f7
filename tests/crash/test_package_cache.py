"""One install is suspended at each of its writes, while others use or empty the package cache."""

import errno
import shutil

import pytest

from tests.crash.scenarios import SCENARIOS, publish_app_and_base
from tests.crash.test_unlocked_races import resume, suspended_at_each_write
from tests.support.disk_use import in_venv, overwrite, package_cache, stored_size, weights_in

STRIDES = [pytest.param(37, marks=pytest.mark.slow), pytest.param(1, marks=pytest.mark.long)]
NAMES = ["install", "install from the cache"]


@pytest.fixture
def local_locks(faults):
    return {"LD_PRELOAD": faults, "LOCAL_LOCKS": 1}


@pytest.mark.parametrize("stride", STRIDES)
@pytest.mark.parametrize("name", NAMES)
def test_a_second_venv_installs_the_same_package_meanwhile(
    user, publisher, local_locks, name, stride
):
    second = in_venv(user, "second")
    scenario = SCENARIOS[name](user, publisher)
    for first in suspended_at_each_write(scenario, stride, **local_locks):
        user.qpkg("install", "app", *second, **local_locks)
        said = resume(first)
        assert first.returncode == 0, said
        assert user.json("doctor") == user.json("doctor", *second) == []


@pytest.mark.parametrize("stride", STRIDES)
@pytest.mark.parametrize("name", NAMES)
def test_the_cache_is_deleted_meanwhile(user, publisher, local_locks, name, stride):
    scenario = SCENARIOS[name](user, publisher)
    for first in suspended_at_each_write(scenario, stride, **local_locks):
        shutil.rmtree(package_cache(user), ignore_errors=True)
        said = resume(first)
        assert first.returncode == 0, said
        assert scenario.versions() == scenario.after and user.json("doctor") == []


@pytest.mark.parametrize("stride", STRIDES)
def test_a_file_that_is_changed_before_it_is_linked_is_not_taken(
    user, publisher, local_locks, stride
):
    scenario = SCENARIOS["install from the cache"](user, publisher)
    for first in suspended_at_each_write(scenario, stride, **local_locks):
        cached = weights_in(package_cache(user))
        if cached.stat().st_nlink == 1:
            overwrite(cached)
        said = resume(first)
        assert first.returncode == 0 and user.json("doctor") == [], said


@pytest.mark.slow
@pytest.mark.parametrize("no_locks", [0, errno.ENOSYS], ids=["locks", "leases"])
def test_six_venvs_at_once_make_one_download_and_one_copy(user, publisher, nginx, faults, no_locks):
    publish_app_and_base(publisher, 1)
    user.trust(publisher, url=f"{nginx.http}/kernels").qpkg("why", "app")
    venvs = [in_venv(user, f"venv{number}") for number in range(6)]
    locking = {"LD_PRELOAD": faults, "NO_LOCKS": no_locks}
    installers = [user.start(*user.program, "install", "app", *each, **locking) for each in venvs]
    said = [each.communicate()[1] for each in installers]
    assert {each.returncode for each in installers} == {0}, said
    assert len([path for path in nginx.requests() if "/archives/" in path]) == 2
    assert len({weights_in(folder).stat().st_ino for _, folder in venvs}) == 1
    assert stored_size(package_cache(user)) < 2_300_000
    assert len(list(package_cache(user).iterdir())) == 2
