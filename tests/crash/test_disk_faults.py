"""Environments that are read-only or copied, users with no home, and files from the future."""

import json
import os
import re
import shutil
import sqlite3

import pytest

from tests.crash.scenarios import PRINT_VERSIONS, publish_app_and_base
from tests.support.disk_use import package_cache, weights_in
from tests.support.files import contents_of

BOTH = "['1', '1']"


@pytest.fixture
def installed(user, publisher):
    publish_app_and_base(publisher, 1)
    user.qpkg("install", "app")
    return user


def test_with_nothing_writable_and_no_home_importing_works_and_writes_nothing(installed):
    user = installed
    del user.variables["HOME"]
    remount = 'mount --bind -o ro "$PWD" "$PWD" && cd "$PWD" && ! touch proof 2>&- && exec "$@"'
    unshare = (shutil.which("unshare"), "--map-root-user", "--mount", "sh", "-c", remount, "-")
    trace = ("strace", "-f", "-e", "trace=%file,%network,flock,%process")
    result = user.run(
        *unshare, *trace, user.python, "-B", "-c", PRINT_VERSIONS, PATH=os.environ["PATH"]
    )
    assert result.stdout.strip() == BOTH and "packages/app-" in result.stderr
    calls = set(re.findall(r"^(\w+)\(", result.stderr, re.M))
    assert not calls & {"mkdir", "rename", "unlink", "flock", "clone", "clone3", "vfork"}
    assert not re.search("O_WRONLY|O_RDWR|O_CREAT|AF_INET", result.stderr)
    assert (
        user.run(*unshare, user.python, "-c", PRINT_VERSIONS, PATH=os.environ["PATH"]).stderr == ""
    )
    for command in ("list", "doctor", "install app"):
        user.run(*unshare, *user.program, *command.split(), PATH=os.environ["PATH"])
    refused = user.run(*unshare, *user.program, "remove", "app", code=1, PATH=os.environ["PATH"])
    assert "hint:" in refused.stderr


def test_a_copy_works_and_changes_apart_from_its_original(installed):
    user = installed
    copy = shutil.copytree(user.venv, user.folder / "the copy", symlinks=True)
    user.qpkg("remove", "app")
    assert user.run(copy / "bin/python", "-c", PRINT_VERSIONS).stdout.strip() == BOTH
    shutil.rmtree(user.venv)
    assert user.json("doctor", "--python", copy) == []
    user.qpkg("remove", "app", "--python", copy)
    user.qpkg("rollback", "--python", copy)
    assert user.run(copy / "bin/python", "-c", PRINT_VERSIONS).stdout.strip() == BOTH


@pytest.mark.parametrize("damage", [b"", bytes(5000)], ids=["empty", "zeros"])
def test_a_damaged_cache_mends_itself(installed, damage):
    user = installed
    archives = {path: path.read_bytes() for path in user.folder.glob("home/.cache/**/*.qpkg")}
    for path in user.folder.glob("home/.cache/**/*"):
        if path.is_file():
            path.write_bytes(damage)
    user.qpkg("install", "app", "--prefix", "second")
    assert len(archives) == 1 and all(path.read_bytes() == archives[path] for path in archives)
    user.qpkg("doctor", "--prefix", "second")
    assert weights_in(package_cache(user)).stat().st_size == 2_200_000


def later_database(path):
    with sqlite3.connect(path) as database:
        database.execute("PRAGMA user_version = 2")
    database.close()


def later_document(path):
    path.write_text(json.dumps({**json.loads(path.read_text()), "format": 2}))


def later_view(path):
    path.write_text(path.read_text().replace("qpkg-view\t1", "qpkg-view\t2"))


@pytest.mark.parametrize(
    "pattern, advance",
    [
        (".venv/lib/*/site-packages/qpkg-packages.pth", later_view),
        (".venv/lib/*/site-packages/_qpkg/history.db", later_database),
        ("home/.local/state/qpkg/*.db", later_database),
        ("home/.config/qpkg/registries.json", later_document),
    ],
)
@pytest.mark.slow
def test_a_later_format_is_refused_untouched_even_by_a_repair(
    installed, publisher, pattern, advance
):
    user = installed
    publish_app_and_base(publisher, 2)
    (path,) = user.folder.glob(pattern)
    advance(path)
    before = path.read_bytes(), contents_of(user.venv)
    assert "upgrade qpkg" in user.refused(1, "upgrade")
    user.qpkg("doctor", "--repair", code=None)
    assert (path.read_bytes(), contents_of(user.venv)) == before


def test_the_journal_of_a_deleted_database_is_not_played_into_its_successor(installed, publisher):
    history, journal = (installed.store / name for name in ("history.db", "history.db-journal"))
    later_database(history)
    database = sqlite3.connect(history)
    database.executescript("PRAGMA synchronous = OFF; BEGIN; PRAGMA user_version = 3")
    unfinished = journal.read_bytes()
    database.close()
    history.unlink()
    journal.write_bytes(unfinished)
    publish_app_and_base(publisher, 2)
    assert "history.db" not in installed.qpkg("upgrade").stderr
    installed.qpkg("rollback")
    assert installed.run(installed.python, "-c", PRINT_VERSIONS).stdout.strip() == BOTH


def test_a_database_that_cannot_be_opened_is_not_taken_for_a_new_one(installed, publisher):
    """To forget what was verified would let a registry be rolled back."""
    (trust,) = installed.folder.glob("home/.local/state/qpkg/*.db")
    before = trust.read_bytes()
    publish_app_and_base(publisher, 2)
    strace = (shutil.which("strace"), "-o", "trace", "-P", trust, "-e", "inject=%file:error=EIO")
    said = installed.run(*strace, *installed.program, "upgrade", code=1).stderr
    assert "could not use the database" in said and trust.read_bytes() == before


def test_a_link_to_a_database_on_an_absent_disk_is_not_taken_for_a_new_one(installed):
    (trust,) = installed.folder.glob("home/.local/state/qpkg/*.db")
    trust.unlink()
    trust.symlink_to(installed.folder / "unmounted/trust.db")
    assert "could not use the database" in installed.refused(1, "upgrade")
    assert trust.is_symlink()
