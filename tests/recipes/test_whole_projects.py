"""Which of its files a project's own build gets, and with which modes."""

import io
import tarfile

import pytest

from tests.support.files import write
from tests.support.package_index import sha256_of, wheel_of

pytestmark = pytest.mark.slow

NAME, WHEEL = wheel_of("demo", "1.0", {"demo.py": ""})
BACKEND = f"""
import shutil, subprocess

def build_wheel(folder, *arguments, **options):
    subprocess.run("./configure", check=True)
    shutil.copy(".hidden/wheel", folder + "/{NAME}")
    return "{NAME}"
"""
FILES = {
    "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "own"\nbackend-path = ["."]',
    "own.py": BACKEND,
    "configure": "#!/bin/sh\n",
    ".hidden/wheel": WHEEL,
    "build/old.o": "",
    "deep/build/kept": "",
    "deep/demo.egg-info/PKG-INFO": "",
}
OUTPUTS = {"build/old.o", "deep/demo.egg-info/PKG-INFO"}


@pytest.fixture
def project(maintainer):
    folder = maintainer.make_venv().folder / "project"
    for path, contents in FILES.items():
        write(folder / path, contents)
    (folder / "configure").chmod(0o755)
    (folder / "linked").symlink_to(".hidden")
    (folder / "deep/circle").symlink_to("..")
    return folder


def recipe_for(maintainer, **source):
    source["private"] = False
    return maintainer.write_recipe("wheel", source=source, provides={"modules": ["demo"]})


def released(maintainer, project):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        tar.add(project, "demo-1.0")
    file = write(maintainer.folder / "links/demo-1.0.tar.gz", packed.getvalue())
    maintainer.variables.update(PIP_NO_INDEX="1", PIP_FIND_LINKS=file.parent.as_uri())
    return recipe_for(maintainer, pypi="demo==1.0", sha256=sha256_of(packed.getvalue()))


def modes_in(archive):
    with tarfile.open(f"{archive}.sources.tar") as tar:
        return {one.name[len("source/") :]: one.mode for one in tar if "source/" in one.name}


def test_a_release_stays_whole_and_is_rebuilt_with_its_run_bits(maintainer, user, project):
    archive = maintainer.make(released(maintainer, project))["path"]
    assert modes_in(archive) == {
        **dict.fromkeys([*FILES, "linked/wheel"], 0o644),
        "configure": 0o755,
    }
    maintainer.publish(archive)
    assert user.json("build", "demo==1.0", PATH=maintainer.variables["PATH"])["reproduces"]


def test_a_folder_loses_what_builds_wrote_and_no_link_leads_out(maintainer, project, tmp_path):
    (project / "out").symlink_to(write(tmp_path / "mine/secret").parent)
    write(project / ".git/config")
    archive = maintainer.make(recipe_for(maintainer, path="../project"))["path"]
    assert set(modes_in(archive)) == {*FILES, "linked/wheel"} - OUTPUTS
    said = maintainer.qpkg("build", released(maintainer, project), code=1).stderr
    assert "leads out of the download" in said
