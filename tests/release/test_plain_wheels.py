"""The release's wheels of qkernels, which need no qpkg."""

import json
import zipfile

import pytest
from qpkg_dist.kernels import HOSTS

from tests.release.artifacts import artifact
from tests.support.archives import files_in
from tests.support.commands import output_of
from tests.support.paths import CACHE, DIST, PROJECT
from tests.support.plain_wheels import USE_IT, write_library
from tests.support.wheel_users import install, pip, uv_pip

pytestmark = pytest.mark.long

VERSION = json.loads((PROJECT / "recipes/qkernels/recipe.json").read_text())["version"]
TAGS = {
    "linux-x86_64-cuda12": "manylinux_2_17_x86_64",
    "linux-aarch64-cuda12": "manylinux_2_17_aarch64",
    "windows-x86_64-cuda12": "win_amd64",
    "macos-aarch64-cpu": "macosx_11_0_arm64",
}


@pytest.mark.parametrize("cell", HOSTS)
def test_a_wheel_holds_the_files_of_its_signed_archive(cell):
    archived = files_in(artifact(f"archives/qkernels-{VERSION}-{cell}.qpkg"))
    with zipfile.ZipFile(artifact(f"qkernels-{VERSION}-py3-none-{TAGS[cell]}.whl")) as wheel:
        names = [name for name in wheel.namelist() if ".dist-info/" not in name]
        held = {f"python/{name}": wheel.read(name) for name in names}
        assert b"MIT" in wheel.read(f"qkernels-{VERSION}.dist-info/LICENSE")
    assert held == {path: data for path, data in archived.items() if path != "manifest.json"}


@pytest.mark.parametrize("arch", ["x86_64", "aarch64"])
def test_auditwheel_agrees_with_the_tag(arch):
    wheel = artifact(f"qkernels-*-manylinux*_{arch}.whl")
    report = " ".join(output_of(CACHE / "release/checkers/bin/auditwheel", "show", wheel).split())
    assert f'consistent with the following platform tag: "manylinux_2_17_{arch}"' in report


@pytest.mark.parametrize("tool", [pip, uv_pip])
def test_a_library_gets_it_as_a_dependency(user, tool):
    write_library(user.folder / "house")
    install(user, "rounder", "--find-links", DIST, tool=tool)
    assert user.evaluate(USE_IT) == "1.25"
    assert not list(user.site.glob("*qpkg*"))
