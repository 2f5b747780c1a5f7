"""A profile that qpkg 0.1.0 stored as it was typed is corrected before `lock` picks for it."""

import json

import pytest

from tests.support.files import write
from tests.support.sample_builds import LINUX, host_file, publish

pytestmark = pytest.mark.slow

GPU = {"gpus": ["8.0"], "cuda_driver": "12.4"}
TORCH = {"torch": "2.5.1+cu121"}


def stored_profile(user):
    return json.loads((user.folder / "qpkg.lock").read_text())["profiles"][0]


def lock_with(user, publisher, facts):
    """A lock with the build for the CPU, whose profile has those facts."""
    publish(publisher, "demo 1 linux")
    needs = {**LINUX, "torch_cuda": "12", "cuda": {"toolkit": "12.1", "sm": ["80"]}}
    publish(publisher, "demo 1 linux-cuda", requires=needs)
    user.qpkg("lock", "demo", "--host", host_file(user, "server"))
    lock = json.loads((user.folder / "qpkg.lock").read_text())
    lock["profiles"][0]["host"].update(facts)
    write(user.folder / "qpkg.lock", json.dumps(lock))
    user.qpkg("sync")
    assert user.installed() == {"demo": "1"}


@pytest.mark.parametrize(
    ("facts", "driver"),
    [
        ({**GPU, "torch_cuda": "11.8"}, "12.4"),
        ({**GPU, "torch_cuda": "12.4"}, "12.4"),
        (GPU, "12.4"),
        ({"gpus": ["8.0"]}, "12.1"),
        ({**GPU, "torch_cuda": "12.1", "cuda_driver": "535.104"}, "12.2"),
    ],
)
def test_torchs_label_and_a_drivers_number_count(user, publisher, facts, driver):
    lock_with(user, publisher, {**TORCH, **facts})
    assert "corrected the facts of profile `server`" in user.qpkg("lock", "--upgrade").stderr
    profile = stored_profile(user)
    assert (profile["host"]["torch_cuda"], profile["host"]["cuda_driver"]) == ("12.1", driver)
    assert profile["builds"][0]["build"] == "linux-cuda"
    assert not user.json("lock", "--upgrade")["changed"]


def test_a_correction_is_written_though_the_builds_stay(user, publisher):
    lock_with(user, publisher, {"cuda_driver": "535.104"})
    assert user.json("lock")["changed"]
    assert stored_profile(user)["host"]["cuda_driver"] == "12.2"


def test_a_mistyped_label_stops_lock_until_the_profile_is_replaced(user, publisher):
    lock_with(user, publisher, {"torch": "2.5.1+cu1211", "torch_cuda": "11.8"})
    said = user.refused(1, "lock", "--upgrade")
    assert "profile `server`" in said and "`+cu1211`" in said
    user.qpkg("lock", "--host", host_file(user, "server"))
    assert "torch" not in stored_profile(user)["host"]
