"""Environments as qpkg 0.1 left them."""

import os
import shutil
import sqlite3
import stat
from contextlib import closing

import pytest

from tests.crash.folders import linked_copy, modes_in, release_with_folders
from tests.support.files import site_of, write
from tests.support.paths import PROJECT
from tests.support.sample_builds import publish

pytestmark = pytest.mark.slow


@pytest.fixture
def old_user(user, publisher):
    """`app` under the prefix, with no folder in `current/`, and that qpkg's loader."""
    release_with_folders(publisher)
    user.qpkg("install", "app")
    shutil.rmtree(user.store / "current")
    (user.store / ".qpkg-kept").unlink()
    shutil.rmtree(*user.store.glob("packages/app-*/python"))
    lines = [line[1:] for line in user.view.read_text().splitlines() if line[0] == "#"]
    write(user.store / "view", "\n".join([*lines, ""]))
    user.view.unlink()
    user.former_store.parent.mkdir()
    user.store.rename(user.former_store)
    shutil.rmtree(user.site / "qpkg_loader")
    shutil.copytree(PROJECT / "tests/format1/site-packages", user.site, dirs_exist_ok=True)
    return user


def test_a_request_that_is_met_succeeds_where_nothing_is_writable(old_user):
    remount = 'mount --bind -o ro .venv .venv && exec "$@"'
    unshare = (shutil.which("unshare"), "--map-root-user", "--mount", "sh", "-c", remount, "-")
    for command in ("install app", "upgrade"):
        old_user.run(*unshare, *old_user.program, *command.split(), PATH=os.environ["PATH"])
    old_user.qpkg("install", "app")
    assert (old_user.store / "current/app").is_dir() and old_user.json("doctor") == []


def expire_generations(user):
    for command in ("install", "remove", "install", "remove"):
        with closing(sqlite3.connect(user.store / "history.db")) as database, database:
            database.execute("UPDATE generations SET last_current = 0")
        user.qpkg(command, "other")


def test_the_folder_that_programs_were_linked_with_stays_while_its_package_does(
    old_user, publisher
):
    publish(publisher, "other 1 any")
    (linked,) = old_user.former_store.glob("packages/app-*")
    result = old_user.qpkg("path", "app")
    assert result.stdout.strip() == str(linked) and "does not follow upgrades" in result.stderr
    for version in "23":
        release_with_folders(publisher, version)
        old_user.qpkg("upgrade")
    expire_generations(old_user)
    libraries = old_user.store.glob("packages/app-*/lib/libapp.so")
    assert sorted(path.read_text() for path in libraries) == ["1", "3"]
    assert (linked / "lib/libapp.so").read_text() == "1"
    assert old_user.qpkg("path", "app").stderr == ""
    old_user.qpkg("remove", "app")
    expire_generations(old_user)
    assert not list(old_user.store.glob("packages/app-*")) and not linked.exists()


@pytest.mark.parametrize("versions", ["4", "45"], ids=["fewer changes", "as many changes"])
def test_a_history_that_a_linked_copy_has_written_is_not_followed(user, publisher, versions):
    publish(publisher, *[f"demo {version} any" for version in "12345"])
    user.qpkg("install", "demo==1")
    copy = linked_copy(user.venv, user.folder / "copy")
    for version in "23":
        user.qpkg("install", f"demo=={version}")
    for version in versions:
        user.qpkg("install", f"demo=={version}", "--python", copy)
    shutil.copyfile(site_of(copy) / "_qpkg/history.db", user.store / "history.db")
    assert "a copy of this environment" in user.refused(1, "rollback")
    assert "set aside" in user.qpkg("install", "demo==1").stderr
    assert (user.store / "history.db.damaged").is_file()
    user.qpkg("rollback")
    assert "no longer kept" in user.refused(1, "rollback") and user.installed() == {"demo": "3"}


def test_doctor_opens_what_a_stricter_umask_hid(old_user):
    user = old_user
    user.qpkg("install", "app")
    user.store.chmod(0o755)
    for path in set(user.site.rglob("*")) - {user.store}:
        if "current" not in path.relative_to(user.venv).parts and "__pycache__" not in path.parts:
            path.chmod(0o700 if path.is_dir() else 0o600)
    private = write(user.store / "packages/notes", "mine")
    private.chmod(0o600)
    assert [finding["check"] for finding in user.json("doctor", code=1)] == ["permissions"]
    user.qpkg("doctor", "--repair")
    (package,) = user.store.glob("packages/app-*")
    assert modes_in(package, user.site / "qpkg_loader", user.store / "beam") == {0o644, 0o755}
    loader = user.site / "qpkg.pth"
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (user.view, loader, private)]
    assert modes == [0o644, 0o644, 0o600] and user.json("doctor") == []


def test_a_migration_opens_what_a_stricter_umask_hid(old_user):
    (library,) = old_user.former_store.glob("packages/app-*/lib/libapp.so")
    library.chmod(0o600)
    earlier = os.umask(0o077)
    try:
        said = old_user.qpkg("upgrade").stderr
    finally:
        os.umask(earlier)
    assert modes_in(old_user.store) == {0o644, 0o755}
    assert f"`{old_user.former_store}/beam` no longer follows upgrades" in said
