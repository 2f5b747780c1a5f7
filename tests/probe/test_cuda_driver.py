"""The driver probe and its cache, against a mock libcuda.so.1."""

import json
import os
import sys
import time
from pathlib import Path

import pytest

from tests.probe.compilers import gcc
from tests.support.files import write

MOCK = Path(__file__).with_name("mock_driver.c").read_text()
CUDA_FACTS = ("cuda_driver", "gpus", "tegra", "cuda_error")


@pytest.fixture
def driver(user):
    user.variables.update(LD_LIBRARY_PATH=user.folder / "lib", MOCK_LOG=write(user.folder / "log"))
    return gcc(user.folder / "lib/libcuda.so.1", MOCK)


def cuda_facts(user, **variables):
    host = user.host("--prefix", "plain", **variables)
    return {key: host[key] for key in CUDA_FACTS if host.get(key)}


def times_asked(user):
    return (user.folder / "log").read_text().count("asked")


def memos(user):
    return list(user.home.glob("qpkg/**/probe/*"))


def machine_has_driver(user):
    load = "import ctypes; ctypes.CDLL('libcuda.so.1')"
    return user.run(sys.executable, "-c", load).returncode == 0


def test_there_are_cuda_facts_only_with_a_driver(user):
    assert bool(cuda_facts(user)) == machine_has_driver(user)


def test_every_gpu_is_listed(user, driver):
    facts = cuda_facts(user, MOCK_GPUS="86 120")
    assert facts == {"cuda_driver": "12.4", "gpus": ["8.6", "12.0"]}


def test_a_driver_with_no_gpu_is_not_broken(user, driver):
    assert cuda_facts(user) == {"cuda_driver": "12.4"}


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("803", "error 803: it does not match the kernel's driver"),
        ("stub", "error 34: it is the toolkit's stub"),
        ("crash", "crashed"),
        ("4711", "error 4711"),
    ],
)
def test_a_broken_driver_is_reported_and_its_repair_seen_at_once(user, driver, fault, words):
    facts = cuda_facts(user, MOCK_FAULT=fault, MOCK_GPUS="86")
    assert list(facts) == ["cuda_error"]
    assert words in facts["cuda_error"]
    assert str(driver) in facts["cuda_error"]
    assert "no GPU" not in user.qpkg("host", "--prefix", "plain", MOCK_FAULT=fault).stdout
    assert cuda_facts(user, MOCK_GPUS="86")["gpus"] == ["8.6"]


def test_a_hang_is_reported_and_remembered_for_a_minute(user, driver):
    facts = cuda_facts(user, MOCK_FAULT="hang", QPKG_DRIVER_TIMEOUT=1)
    assert "did not answer within 1 s" in facts["cuda_error"]
    assert cuda_facts(user, MOCK_GPUS="86") == facts
    (memo,) = memos(user)
    kept = json.loads(memo.read_text())
    assert kept["expires"] <= time.time() + 60
    memo.write_text(json.dumps({**kept, "expires": kept["expires"] - 61}))
    assert cuda_facts(user, MOCK_GPUS="86")["gpus"] == ["8.6"]


def test_a_file_that_is_no_driver_is_reported(user, driver):
    gcc(driver)
    assert "lacks functions" in cuda_facts(user)["cuda_error"]
    gcc(driver, MOCK, gcc(user.folder / "libnvrm_gpu.so"))
    assert "libnvrm_gpu.so" in cuda_facts(user)["cuda_error"]
    driver.write_text("")
    assert "could not be loaded" in cuda_facts(user)["cuda_error"]


def test_the_driver_is_asked_again_only_when_its_answer_may_differ(user, driver):
    user.variables["MOCK_GPUS"] = "86"
    assert cuda_facts(user) == cuda_facts(user)
    assert times_asked(user) == 1
    assert "gpus" not in cuda_facts(user, CUDA_VISIBLE_DEVICES="")
    cuda_facts(user, CUDA_VISIBLE_DEVICES="0")
    cuda_facts(user, LD_LIBRARY_PATH=f"/other:{driver.parent}")
    os.utime(driver, (1, 1))
    cuda_facts(user)
    assert times_asked(user) == 5


@pytest.mark.parametrize("damage", ["", "[", '{"expires": 99999999999, "value": 7}'])
def test_a_damaged_memo_is_replaced(user, driver, damage):
    facts = cuda_facts(user, MOCK_GPUS="86")
    memos(user)[0].write_text(damage)
    assert cuda_facts(user, MOCK_GPUS="86") == cuda_facts(user) == facts


def test_old_memos_are_cleared_away(user, driver):
    cuda_facts(user, MOCK_GPUS="86")
    (old,) = memos(user)
    os.utime(old, (1, 1))
    cuda_facts(user, MOCK_GPUS="86", CUDA_VISIBLE_DEVICES="0")
    assert len(memos(user)) == 1
    assert not old.exists()


def test_the_cache_need_not_be_writable(user, driver):
    home = write(user.folder / "file") / "qpkg"
    assert cuda_facts(user, MOCK_GPUS="86", QPKG_HOME=home)["gpus"] == ["8.6"]


@pytest.mark.parametrize(("gpu", "tegra"), [("i87", True), ("i121", False), ("86", False)])
def test_a_jetson_is_known_by_its_gpu(user, driver, gpu, tegra):
    assert cuda_facts(user, MOCK_GPUS=gpu).get("tegra", False) == tegra


def test_a_jetson_is_known_by_its_release_file_with_no_gpu_in_sight(user, driver):
    assert not user.ask("cuda", user.folder)["tegra"]
    write(user.folder / "etc/nv_tegra_release", "# R36 (release), REVISION: 4.3")
    assert user.ask("cuda", user.folder)["tegra"]


def test_a_linux_driver_that_hides_wsls_is_named(user, driver):
    wsl = gcc(user.folder / "usr/lib/wsl/lib/libcuda.so.1", MOCK).parent
    assert f"`{driver}` hides WSL's own" in user.ask("cuda", user.folder)["cuda_error"]
    assert "cuda_error" not in user.ask("cuda", user.folder, LD_LIBRARY_PATH=wsl)
    assert user.ask("cuda", user.folder, LD_LIBRARY_PATH=wsl, MOCK_GPUS="89")["gpus"] == ["8.9"]


@pytest.mark.parametrize("folder", ["usr/lib/wsl/lib", "usr/local/nvidia/lib64"])
def test_a_driver_off_the_library_path_is_named(user, folder):
    gcc(user.folder / folder / "libcuda.so.1", MOCK)
    named = f"{folder}` is not on the library path" in str(user.ask("cuda", user.folder))
    assert named != machine_has_driver(user)
