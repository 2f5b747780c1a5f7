"""The aarch64 client and kernels, with conda-forge's Python, under qemu and on glibc 2.17."""

import json
import shutil
from pathlib import Path

import pytest

from tests.release.artifacts import ROUND_SOME_NUMBERS, ROUNDED, emulator
from tests.support.files import site_of, write
from tests.support.paths import CACHE, DIST, PROJECT
from tests.support.users import User

pytestmark = pytest.mark.long

BITS = Path(__file__).with_name("kernel_bits.py")
RECIPE = PROJECT / "recipes/qkernels/recipe.json"


class ArmUser(User):
    def __init__(self, folder, program):
        super().__init__(folder)
        self.emulator = emulator("aarch64")
        self.program = [*self.emulator, program]
        python = CACHE / "release/aarch64/bin/python"
        self.run(*self.emulator, python, "-m", "venv", "--without-pip", self.venv)
        self.site = site_of(self.venv)

    def run_python(self, *arguments, **options):
        return self.run(*self.emulator, self.python, *arguments, **options)


@pytest.fixture
def arm_user(tmp_path, unpacked):
    return ArmUser(tmp_path / "Jürgen's Jetson", unpacked["linux-aarch64"] / "bin/qpkg")


def publish_next_version(publisher):
    recipe = json.loads(RECIPE.read_text())
    folder = publisher.folder / "next"
    shutil.copytree(RECIPE.parent, folder / "recipes/next")
    shutil.copytree(PROJECT / "kernels", folder / "kernels")
    path = write(folder / "recipes/next/recipe.json", json.dumps({**recipe, "version": "1.1.99"}))
    options = ("--cell", "linux-aarch64-cpu", "--prefix", "none", "--sign", publisher.key)
    built = publisher.json("build", path, *options, QPKG_TOOLCHAINS=CACHE / "toolchains")
    publisher.publish(built["path"])


def test_the_host_is_the_emulated_one(arm_user):
    host = arm_user.json("host")
    assert (host["arch"], host["glibc"], host["python_abi"]) == ("aarch64", "2.17", "cp311")


def test_the_whole_path_of_a_user(arm_user, publisher, nginx):
    publisher.publish(*DIST.glob("archives/*.qpkg"))
    arm_user.variables["SSL_CERT_FILE"] = nginx.certificate
    arm_user.trust(publisher, url=f"{nginx.https}/kernels")

    assert "(linux-aarch64-cpu, revision 1)" in arm_user.qpkg("install", "qtorch-kernels").stderr
    assert any("/archives/" in path for path in nginx.requests())
    assert arm_user.run_python("-c", ROUND_SOME_NUMBERS).stdout.strip() == ROUNDED

    publish_next_version(publisher)
    arm_user.qpkg("upgrade", "qtorch-kernels")
    assert arm_user.installed() == {"qkernels": "1.1.99", "qtorch-kernels": "1.1.0"}
    assert arm_user.run_python("-c", ROUND_SOME_NUMBERS).stdout.strip() == ROUNDED

    arm_user.qpkg("remove", "qtorch-kernels")
    assert "ModuleNotFoundError" in arm_user.run_python("-c", ROUND_SOME_NUMBERS, code=1).stderr


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
def test_the_kernels_give_the_bits_that_they_give_on_x86_64(arm_user, user, backend):
    user.qpkg("install", "qtorch-kernels")
    said = arm_user.qpkg("install", "qtorch-kernels", "--backend", backend).stderr
    assert f"(linux-aarch64-{backend}" in said
    instructions, *digests = arm_user.run_python(BITS).stdout.splitlines()
    assert instructions == "neon" and len(digests) > 30
    assert digests == user.run(user.python, BITS).stdout.splitlines()[1:]
