"""Publishers that run at once, and ones that are killed before each of their writes in turn."""

import itertools
import shutil

import pytest

from tests.support.forged_registry import ForgedRegistry, signer_of
from tests.support.large_package import add_unsplit
from tests.support.paths import QPKG_RELEASE
from tests.support.publisher import Publisher
from tests.support.registries import names_in, read_with_python_tuf, repo
from tests.support.sample_builds import publish, titles_in
from tests.support.users import User

pytestmark = pytest.mark.slow


@pytest.fixture
def publisher(tmp_path):
    publisher = Publisher(tmp_path / "publisher", program=QPKG_RELEASE)
    publisher.release("old")
    return publisher


def kills(publisher, *arguments):
    """Yields after each kill. Every run starts from the same registry, and the last one ends."""
    before = shutil.copytree(publisher.registry, publisher.folder / "before")
    for count in itertools.count(1):
        strace = ("strace", "-o", "trace", "-e", f"inject=/^rename:signal=KILL:when={count}")
        result = publisher.run(*strace, *publisher.program, *arguments, code=None)
        if result.returncode == 0:
            assert count > 6, "strace killed it at too few places"
            return
        assert result.returncode == -9, result.stderr
        yield count
        shutil.rmtree(publisher.registry)
        shutil.copytree(before, publisher.registry)


def client_of(publisher, count):
    client = User(publisher.folder.parent / f"client-{count}", QPKG_RELEASE).trust(publisher)
    client.qpkg("install", "old", "--prefix", "env")
    return client


def test_a_killed_publish_shows_nothing_and_the_next_loses_nothing(publisher):
    archives, later = [publisher.build("a"), publisher.build("b")], publisher.build("later")
    command = ("publish", publisher.registry, *archives, "--key", publisher.key)
    for count in kills(publisher, *command):
        client = client_of(publisher, count)
        assert names_in(publisher.registry) == ["old"]
        repo(publisher, "check")
        publisher.publish(later)
        assert names_in(publisher.registry) in (["later", "old"], ["a", "b", "later", "old"])
        publisher.qpkg(*command)
        client.qpkg("install", "a", "b", "later", "--prefix", "env")
        assert "warning" not in repo(publisher, "check").stderr


def test_a_killed_migration_leaves_format_1_and_the_next_completes_it(publisher):
    publish(publisher, "old 2 any", size=4_500_000)
    add_unsplit(publisher, "old", ["0.1"], size=1000)
    for count in kills(publisher, "publish", publisher.registry, "--key", publisher.key):
        assert read_with_python_tuf(publisher.registry, "packages/old.json")["format"] == 1
        publisher.publish()
        assert read_with_python_tuf(publisher.registry, "packages/old.json")["format"] == 2
        assert len(client_of(publisher, count).json("info", "old")["builds"]) == 152


def test_a_killed_retirement_deletes_nothing_that_is_still_listed(publisher):
    paths = publish(publisher, "old 0.1 any", "old 0.2 any")
    command = ("repo", "retire", publisher.registry, "old<1", "--key", publisher.key)
    for _ in kills(publisher, *command):
        assert publisher.json("repo", "check", publisher.registry)["builds"] == 3
        publisher.qpkg(*command)
        assert publisher.json("repo", "check", publisher.registry)["builds"] == 1
        assert not titles_in(publisher.registry, paths)


@pytest.mark.parametrize("old_key", [["--key", "online.key"], []], ids=["in hand", "lost"])
def test_a_killed_rotation_leaves_a_registry_that_verifies(publisher, old_key):
    (key, _), (root_key, _) = publisher.keygen("next"), publisher.keygen("next-root")
    command = ("repo", "rotate", publisher.registry, *old_key, "--root-key", publisher.root_key)
    command += ("--new-key", key, "--new-root-key", root_key)
    for count in kills(publisher, *command):
        client = client_of(publisher, count)
        assert names_in(publisher.registry) == ["old"]
        publisher.qpkg(*command)
        client.qpkg("upgrade", "--prefix", "env")
        roles = ForgedRegistry(publisher).root.signed.roles
        assert roles["timestamp"].keyids == [signer_of(key).public_key.keyid]
        repo(publisher, "check", "--lasts", "300")


def test_a_killed_init_is_run_again(publisher):
    shutil.rmtree(publisher.registry)
    publisher.registry.mkdir()
    command = ("repo", "init", publisher.registry, "--key", publisher.key)
    for _ in kills(publisher, *command):
        publisher.qpkg(*command)
        assert names_in(publisher.registry) == []


def test_all_kinds_of_change_at_once_lose_none_and_never_break_a_reader(publisher):
    key, (_, builder) = ("--key", publisher.key), publisher.keygen("lab")
    changes = [
        *(("publish", publisher.registry, publisher.build("demo", v)) for v in ("1", "2", "3")),
        ("repo", "yank", publisher.registry, "old==1.0"),
        ("repo", "rotate", publisher.registry, "--builder", builder),
        ("repo", "renew", publisher.registry, "--root-key", publisher.root_key),
    ]
    processes = [publisher.start(*publisher.program, *change, *key) for change in changes]
    while any(process.poll() is None for process in processes):
        repo(publisher, "check")
    assert [(process.communicate(), process.returncode)[1] for process in processes] == [0] * 6
    found = publisher.json("repo", "check", publisher.registry)
    assert (found["builds"], found["yanked"], found["root_version"]) == (4, 1, 2)
    assert len(found["builders"]) == 2


def test_publishers_lose_nothing_where_flock_excludes_nobody(publisher):
    names = [f"p{number}" for number in range(6)]
    archives = [publisher.build(name) for name in names]
    granted = ("strace", "-o", "/dev/null", "-e", "inject=flock:retval=0", *publisher.program)
    runs = [
        publisher.start(*granted, "publish", publisher.registry, archive, "--key", publisher.key)
        for archive in archives
    ]
    assert [(run.communicate(), run.returncode)[1] for run in runs] == [0] * len(names)
    assert names_in(publisher.registry) == ["old", *names]
