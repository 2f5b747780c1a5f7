import shutil

import pytest

from tests.release.artifacts import TARGETS, artifact
from tests.support.publisher import Publisher


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    """Each target's .tar.gz or .zip, as the folder that it holds."""
    folders = {}
    for target in TARGETS:
        folder = tmp_path_factory.mktemp(target)
        shutil.unpack_archive(artifact(f"qpkg-*-{target}.*"), folder)
        (folders[target],) = folder.iterdir()
    return folders


@pytest.fixture(scope="session")
def client(unpacked):
    return unpacked["linux-x86_64"] / "bin/qpkg"


@pytest.fixture
def user(new_user):
    """Has only the built-in registry."""
    return new_user


@pytest.fixture
def publisher(tmp_path, client):
    """Takes the release's archives as well as its own."""
    builders = ("--builder", artifact("release.pub"), "--builder", "online.pub")
    return Publisher(tmp_path / "publisher", *builders, program=client)
