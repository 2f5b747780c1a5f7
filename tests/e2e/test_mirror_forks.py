"""Two copies of a registry that were each published to: `mirror` loses neither's publish."""

import pytest

from tests.support.files import contents_of, flip_byte
from tests.support.publisher import Publisher
from tests.support.registries import names_in
from tests.support.sample_builds import make_archive

pytestmark = pytest.mark.slow

LOST = "so a publish would be lost"
REMEDY = "make your change again on a new copy"


class Copy:
    def __init__(self, publisher, name):
        self.publisher, self.key = publisher, publisher.key
        self.folder = publisher.folder / name
        publisher.qpkg("mirror", publisher.registry, name, "--fingerprint", publisher.fingerprint)

    def publish(self, *names):
        for name in names:
            archive = make_archive(self.publisher, name, "1", "any")
            self.publisher.qpkg("publish", self.folder, archive, "--key", self.key)

    def repo(self, verb, *arguments):
        self.publisher.qpkg("repo", verb, self.folder, *arguments, "--key", self.key)

    def rotate(self):
        new_key, _ = self.publisher.keygen(f"next-{self.folder.name}")
        self.repo("rotate", "--root-key", self.publisher.root_key, "--new-key", new_key)
        self.key = new_key

    def mirror(self, origin, destination, code=0):
        trust = ("--fingerprint", self.publisher.fingerprint)
        return self.publisher.qpkg("mirror", origin, destination, *trust, code=code).stderr

    def packed(self):
        """Has none of the older versions."""
        tar = self.folder.with_suffix(".tar")
        tar.unlink(missing_ok=True)
        self.mirror(self.folder, tar)
        return tar

    def refuses(self, origin):
        before = contents_of(self.folder)
        said = self.mirror(origin, self.folder, code=4)
        assert contents_of(self.folder) == before
        assert "will not write to" in said
        return said


@pytest.fixture
def copies(publisher):
    publisher.publish(make_archive(publisher, "old", "1", "any"))
    return Copy(publisher, "a"), Copy(publisher, "b")


@pytest.mark.parametrize("ours, theirs", [(1, 1), (1, 2), (2, 1)])
@pytest.mark.parametrize("is_packed", [False, True], ids=["folder", "tar"])
def test_a_fork_is_refused_whichever_side_is_ahead(copies, ours, theirs, is_packed):
    a, b = copies
    a.publish(*(f"a{number}" for number in range(ours)))
    b.publish(*(f"b{number}" for number in range(theirs)))
    said = b.refuses(a.packed() if is_packed else a.folder)
    assert LOST in said and REMEDY in said


@pytest.mark.parametrize("renewals", [0, 2])
def test_new_keys_replace_a_publish_only_once_the_timestamp_is_deleted(copies, renewals):
    a, b = copies
    b.publish("b1")
    a.rotate()
    for _ in range(renewals):
        a.repo("renew")
    assert LOST in b.refuses(a.folder)
    assert "delete its `metadata/timestamp.json`" in b.refuses(a.packed())
    (b.folder / "metadata/timestamp.json").unlink()
    a.mirror(a.folder, b.folder)
    assert names_in(b.folder) == ["old"]


def test_two_rotations_are_a_fork(copies):
    a, b = copies
    a.rotate()
    b.rotate()
    assert LOST in b.refuses(a.folder)


def test_a_yank_is_a_publish(copies):
    a, b = copies
    b.repo("yank", "old==1")
    a.publish("a1", "a2")
    assert "it has yanked old 1" in b.refuses(a.packed())


def test_a_copy_that_is_only_behind_follows_a_rotation_and_an_undone_yank(copies):
    a, b = copies
    a.publish("a1", "a2")
    a.repo("yank", "old==1")
    a.rotate()
    a.mirror(a.packed(), b.folder)
    a.repo("yank", "old==1", "--undo")
    a.mirror(a.folder, b.folder)
    assert names_in(b.folder) == ["a1", "a2", "old"]


DAMAGED = [
    "metadata/1.root.json",
    "metadata/2.root.json",
    "metadata/timestamp.json",
    "metadata/*.snapshot.json",
    "metadata/*.targets.json",
    "targets/packages/*.b1.json",
]


@pytest.mark.parametrize("pattern", DAMAGED)
def test_damage_hides_no_publish_and_is_mended_from_a_later_version(copies, publisher, pattern):
    a, b = copies
    publisher.qpkg("repo", "renew", publisher.registry, "--root-key", publisher.root_key)
    for copy in copies:
        copy.mirror(publisher.registry, copy.folder)
    served = Copy(publisher, "served")
    b.publish("b1")
    b.mirror(b.folder, served.folder)
    flip_byte(max(served.folder.glob(pattern)), 0)
    a.publish("a1", "a2")
    assert "be lost" in served.refuses(a.packed())
    b.publish("b2")
    b.mirror(b.packed(), served.folder)
    assert names_in(served.folder) == ["b1", "b2", "old"]


def test_a_damaged_first_root_of_another_registry_with_the_same_keys_stays(publisher, tmp_path):
    twin = Copy(publisher, "twin")
    other = Publisher(tmp_path / "other")
    keys = ("--key", publisher.key, "--root-key", other.root_key)
    twin.folder = tmp_path / "same keys"
    other.qpkg("repo", "init", twin.folder, *keys)
    flip_byte(twin.folder / "metadata/1.root.json", 0)
    assert "nothing else shows that it holds this registry" in twin.refuses(publisher.registry)
