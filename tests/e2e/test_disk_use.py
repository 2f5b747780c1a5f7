"""A download goes on where it was cut off, and the disk comes back."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.archives import files_in
from tests.support.disk_use import (
    SIZE,
    copies_in,
    in_venv,
    overwrite,
    package_cache,
    publish_large,
    stored_size,
    weights_in,
)
from tests.support.faulty_server import cut, flood, status, whole
from tests.support.files import contents_of, write
from tests.support.registries import repo
from tests.support.sample_builds import make_archive, publish
from tests.support.servers import await_true

pytestmark = pytest.mark.slow

MIB = 1 << 20


@pytest.fixture
def archive(publisher):
    publish(publisher, "small 1 any")
    return publish_large(publisher)


@pytest.fixture
def user(new_user, publisher, faulty_server, archive):
    return new_user.trust(publisher, url=faulty_server.url)


def partials(user):
    return list(package_cache(user).glob("*.part"))


def start_stalled_install(user, server, archive):
    """Of `big`, which has got three of its four chunks. Later requests are answered in full."""
    server.answer(archive.name, flood(cut(3 * MIB + 50_000), b"", pause=0.05), whole)
    process = user.start(*user.program, "install", "big")
    await_true(lambda: [path.stat().st_size for path in partials(user)] == [3 * MIB], process)
    return process


def kill_install(user, server, archive):
    process = start_stalled_install(user, server, archive)
    process.kill()
    process.communicate()


def starts(server):
    return [start for start, _ in server.asked]


@pytest.mark.parametrize(
    "damage, start",
    [
        (lambda path: None, 3 * MIB),
        (lambda path: overwrite(path, 2 * MIB + 5), 2 * MIB),
        (lambda path: os.truncate(path, MIB + 5), MIB),
        (overwrite, 0),
    ],
    ids=["whole", "changed", "short", "all wrong"],
)
def test_a_killed_install_goes_on_after_the_chunks_that_still_verify(
    user, faulty_server, archive, damage, start
):
    kill_install(user, faulty_server, archive)
    damage(*partials(user))
    user.qpkg("install", "big")
    assert starts(faulty_server) == [0, start]
    assert weights_in(user.venv).read_bytes() == files_in(archive)["weights"]
    assert copies_in(user.folder) == 1 and user.json("doctor") == []


def test_a_download_that_fails_twice_goes_on_each_time(user, faulty_server, archive):
    for start in (0, MIB):
        faulty_server.answer(archive.name, cut(MIB + 50_000), status(403))
        user.qpkg("install", "big", code=5)
        assert starts(faulty_server)[0] == start
    faulty_server.answer(archive.name, whole)
    user.qpkg("install", "big")
    assert starts(faulty_server) == [2 * MIB]


def test_a_second_venv_waits_for_a_download_and_takes_it_over(user, faulty_server, archive):
    first = start_stalled_install(user, faulty_server, archive)
    assert user.json("doctor", *in_venv(user, "second")) == []
    second = user.start(*user.program, "install", "big", *in_venv(user, "second"))
    assert any(f"Waiting for process {first.pid}" in line for line in second.stderr)
    first.kill()
    first.communicate()
    second.communicate()
    assert second.returncode == 0 and starts(faulty_server) == [0, 3 * MIB]


@pytest.mark.parametrize("command", ["doctor --repair", "cache clean"])
def test_what_a_killed_install_left_is_reported_and_reclaimed(
    user, faulty_server, archive, command
):
    kill_install(user, faulty_server, archive)
    here, cached = user.json("doctor")
    assert {(each["check"], each["level"]) for each in (here, cached)} == {("leftovers", "warning")}
    assert str(user.store) in here["message"] and "3.1 MB" in cached["message"]
    user.qpkg(*command.split())
    assert user.json("doctor") == [] and stored_size(user.store, package_cache(user)) < 1000


def test_another_change_keeps_a_partial_download_for_a_week(user, faulty_server, archive):
    kill_install(user, faulty_server, archive)
    user.qpkg("install", "small")
    (partial,) = partials(user)
    os.utime(partial, (0, 0))
    user.qpkg("remove", "small")
    assert copies_in(user.folder) == 0 and partials(user) == []


def outlive_rollback(user, name):
    """Makes changes until no state that is kept has `big`."""
    for command in ("install", "remove"):
        (history,) = (user.folder / name).rglob("history.db")
        with closing(sqlite3.connect(history)) as database, database:
            database.execute("UPDATE generations SET last_current = 0")
        user.qpkg(command, "small", *in_venv(user, name))


def test_a_package_goes_when_its_last_user_can_no_longer_roll_back_to_it(user):
    for name in ("first", "second"):
        user.qpkg("install", "big", *in_venv(user, name))
        user.qpkg("remove", "big", *in_venv(user, name))
    outlive_rollback(user, "first")
    assert copies_in(user.folder / "first") == 0 and copies_in(package_cache(user)) == 1
    outlive_rollback(user, "second")
    assert copies_in(user.folder) == 0


def test_the_package_of_a_deleted_venv_goes_after_30_days(user):
    user.qpkg("install", "big", *in_venv(user, "deleted"))
    shutil.rmtree(user.folder / "deleted")
    user.qpkg("install", "small")
    user.shift_clock("+29d")
    user.qpkg("remove", "small")
    assert copies_in(user.folder) == 1
    user.shift_clock("+31d")
    user.qpkg("rollback")
    assert copies_in(user.folder) == 0 and len(list(package_cache(user).iterdir())) == 1


def test_cache_clean_frees_a_removed_package_at_once_and_says_the_cost(user):
    other = in_venv(user, "other")
    user.qpkg("install", "big", *other)
    user.qpkg("remove", "big", *other)
    before = stored_size(user.folder)
    said = user.qpkg("cache", "clean", "--dry-run").stderr
    assert "Would free 3.5 MB" in said and "`--offline` would fail" in said
    assert "`rollback` would have to download" in said and stored_size(user.folder) == before
    report = user.json("cache", "clean")
    assert abs(report["size"] - (before - stored_size(user.folder))) < 10 and report["size"] > SIZE
    assert report["packages"] == len(report["stores"]) == 1
    user.qpkg("rollback", "--offline", *other, code=5)
    user.qpkg("rollback", *other)
    assert user.json("doctor", *other) == [] and copies_in(user.folder) == 1


def test_cache_clean_counts_no_file_that_a_venv_still_has(user):
    user.qpkg("install", "big")
    assert user.json("cache", "clean")["size"] < 5000 and not package_cache(user).exists()
    user.qpkg("remove", "big")
    assert SIZE < user.json("cache", "clean")["size"] < SIZE + 5000


def test_cache_clean_keeps_what_no_registry_could_bring_back(user, publisher):
    file = make_archive(publisher, "mine", "1", "any")
    user.qpkg("install", file, "--signer", publisher.public_key)
    user.qpkg("remove", "mine")
    assert user.json("cache", "clean")["stores"] == []
    user.qpkg("rollback")
    assert user.installed() == {"mine": "1"}


@pytest.mark.parametrize("loss", ["version", "registry"])
def test_cache_clean_keeps_a_build_that_is_known_to_be_gone(user, publisher, loss):
    user.qpkg("install", "small")
    publish(publisher, "small 2 any")
    if loss == "version":
        repo(publisher, "retire", "small<2", "--key", publisher.key)
    user.qpkg("upgrade")
    if loss == "registry":
        user.qpkg("registry", "remove", "main")
    assert user.json("cache", "clean")["stores"] == []
    user.qpkg("rollback")
    assert user.installed() == {"small": "1"}


def test_no_sweep_takes_what_qpkg_did_not_write(user, publisher, archive):
    user.qpkg("install", "big", *in_venv(user, "first"))
    (package_cache(user).parent / "archives").symlink_to(archive.parent)
    names = ["a" * 64 + ending for ending in (".qpkg", ".backup/notes", "/notes")]
    mine = [write(package_cache(user) / name, "mine") for name in names]
    before = contents_of(archive.parent)
    user.qpkg("remove", "big", *in_venv(user, "first"))
    outlive_rollback(user, "first")
    assert copies_in(package_cache(user)) == 0 and user.json("doctor") == []
    user.qpkg("cache", "clean")
    assert all(path.exists() for path in mine) and contents_of(archive.parent) == before
