"""The folders in `current/` and `beam/`, beside a user's files and after damage."""

import os
import shutil

import pytest

from tests.crash.folders import release_with_folders
from tests.support.archives import archive_with
from tests.support.files import write
from tests.support.sample_builds import publish

pytestmark = pytest.mark.slow


@pytest.fixture
def folder(user, publisher):
    release_with_folders(publisher)
    user.qpkg("install", "app")
    return user.store / "current/app"


@pytest.mark.parametrize("command", ["upgrade", "remove app"])
def test_a_user_s_file_in_one_stops_the_change(user, publisher, folder, command):
    release_with_folders(publisher, "2")
    mine = write(folder / "lib/plugin.so", "mine")
    assert f"`{mine}` would be lost" in user.qpkg(*command.split(), code=1).stderr
    assert user.installed() == {"app": "1"}
    mine.unlink()
    user.qpkg(*command.split())


def test_a_user_s_link_named_current_is_not_written_through(user, publisher):
    release_with_folders(publisher)
    mine = write(user.folder / "releases/notes", "mine")
    user.store.mkdir(parents=True)
    (user.store / "current").symlink_to(mine.parent)
    assert "current` is in the way" in user.qpkg("install", "app", code=1).stderr
    assert list(mine.parent.iterdir()) == [mine]


def test_folders_that_are_only_named_like_qpkg_s_stay(user, folder):
    (package,) = user.store.glob("packages/app-*")
    names = f"patched-{package.name}", f"patched-{package.name}-0123456789ab"
    paths = [shutil.copytree(package, package.with_name(name)) for name in names]
    paths.append(write(user.store / "staging/run-2026122920270000/data", "mine"))
    user.qpkg("remove", "app")
    assert all(path.exists() for path in paths)


def test_a_rollback_gives_what_a_compiler_reads_a_new_time(user, publisher):
    names = "include/app.h", "lib/libapp.a"
    for version in "12":
        files = dict.fromkeys(names, version.encode())
        publisher.publish(
            archive_with(publisher, files, files.items(), name="app", version=version)
        )
        user.qpkg("install", f"app=={version}")
    for path in user.store.glob("packages/*/*/*"):
        os.utime(path, (0, 0))
    user.qpkg("rollback")
    for path in (user.store / "current/app" / name for name in names):
        assert path.read_text() == "1" and path.stat().st_mtime > 0


DAMAGE = ["current", "current/app", "current/app/.qpkg-origin", "beam/app/.qpkg-origin"]


@pytest.mark.parametrize("name", [*DAMAGE, "current/app/.qpkg-files"])
def test_doctor_finds_and_mends_what_is_missing(user, folder, name):
    path = user.store / name
    path.rename(user.folder / "away")
    assert [finding["check"] for finding in user.json("doctor", code=1)] == ["files"]
    user.qpkg("doctor", "--repair")
    assert path.exists() and user.json("doctor") == []


@pytest.mark.parametrize("name", [*DAMAGE, "packages"])
def test_a_damaged_package_is_removed_whole(user, folder, name):
    (user.store / name).rename(user.folder / "away")
    user.qpkg("remove", "app")
    assert not list(user.store.glob("*/app"))


def test_damage_to_a_package_does_not_cost_its_lasting_folder(user, publisher, folder):
    publish(publisher, "other 1 any")
    shutil.rmtree(*user.store.glob("packages/app-*/lib"))
    user.qpkg("install", "other")
    assert (folder / "lib/libapp.so").read_text() == "1"
