"""Archives as files, and archives that hold what they should not."""

import tarfile
from pathlib import Path

import pytest

from tests.support.archives import archive_with, digest_of
from tests.support.files import contents_of, flip_byte
from tests.support.forged_registry import ForgedRegistry

pytestmark = pytest.mark.slow


def test_a_file_installs_only_with_its_signer(new_user, publisher):
    archive = publisher.build("demo", "1.0rc1")
    _, other = publisher.keygen("other")
    assert "--signer" in new_user.refused(4, "install", archive)
    assert "was signed by key" in new_user.refused(4, "install", archive, "--signer", other)
    new_user.qpkg("install", archive, "--signer", publisher.public_key)
    assert new_user.evaluate("import demo; print(demo.version)") == "1.0rc1"
    assert "came as a file" in new_user.qpkg("upgrade").stderr
    assert new_user.json("info", "demo")["summary"] == "The demo package"


@pytest.mark.parametrize("damage", ["archive", "comment", "no signature"])
def test_a_file_whose_signature_does_not_hold_is_refused(new_user, publisher, damage):
    archive = publisher.build("demo")
    signature = archive.with_suffix(".qpkg.minisig")
    if damage == "archive":
        flip_byte(archive, 20)
    elif damage == "comment":
        signature.write_text(signature.read_text().replace("test:not-run", "test:passed"))
    else:
        signature.unlink()
    said = new_user.refused(4, "install", archive, "--signer", publisher.public_key)
    assert ("not signed" if damage == "no signature" else "changed after it was signed") in said


def test_an_archive_from_tar_zstd_and_minisign_installs(new_user, publisher):
    files = {"python/odd.py": b"value = 7"}
    archive = archive_with(publisher, files, files.items(), provides={"modules": ["odd"]})
    new_user.qpkg("install", archive, "--signer", publisher.public_key)
    assert new_user.evaluate("import odd; print(odd.value)") == "7"


def refuse_everywhere(user, publisher, archive, code, cause):
    """As a file, by `publish`, and from a registry that lists it all the same. No path in these
    archives leads out of the test's folder, so that is where a stray write would show."""

    def snapshot():
        everything = contents_of(user.folder.parent)
        own = (f"{user.folder.name}/home", "publisher/registry/.lock")
        return {path: value for path, value in everything.items() if not path.startswith(own)}

    ForgedRegistry(publisher).put_archive(archive)
    before = snapshot()
    assert cause in user.refused(code, "install", archive, "--signer", publisher.public_key)
    assert cause in user.refused(code, "install", "odd")
    assert cause in publisher.publish(archive, code=code).stderr
    assert snapshot() == before
    assert not list(user.folder.parent.rglob("*escape"))
    assert not [path for path in user.store.rglob("*") if path.is_symlink()]


NOT_REGULAR = {
    "symlink": (tarfile.SYMTYPE, "../../../../.."),
    "hard link": (tarfile.LNKTYPE, "manifest.json"),
    "fifo": (tarfile.FIFOTYPE, ""),
    "character device": (tarfile.CHRTYPE, ""),
    "block device": (tarfile.BLKTYPE, ""),
}


@pytest.mark.parametrize("kind", NOT_REGULAR)
def test_only_regular_files_are_unpacked(user, publisher, kind):
    members = [("first", b"1"), ("a", NOT_REGULAR[kind]), ("a/escape", b"1")]
    archive = archive_with(publisher, {"first": b"1", "a": b""}, members)
    refuse_everywhere(user, publisher, archive, 4, "not a regular file")


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ([("a", b"1"), ("escape", b"2")], "does not list"),
        ([("../../../../escape", b"1")], "does not list"),
        ([("{top}/escape", b"1")], "does not list"),
        ([("a", b"1"), ("a", b"1")], "does not list"),
        ([("a", b"1"), ("A", b"1")], "does not list"),
        ([("a", b"1"), ("manifest.json", b"{}")], "does not list"),
        ([], "lacks `a`"),
        ([("a", b"1" * 100000)], "not of the size"),
        ([("a", b"")], "not of the size"),
    ],
    ids=[
        "extra",
        "dots",
        "absolute",
        "repeated",
        "case",
        "manifest",
        "missing",
        "larger",
        "smaller",
    ],
)
def test_only_the_listed_files_are_unpacked(user, publisher, tmp_path, members, cause):
    members = [(path.format(top=tmp_path), data) for path, data in members]
    refuse_everywhere(user, publisher, archive_with(publisher, {"a": b"1"}, members), 4, cause)


@pytest.mark.parametrize(
    ("paths", "cause"),
    [
        (["../../../../escape"], "ends in a dot"),
        (["a/../../../../../escape"], "ends in a dot"),
        (["a/./b"], "ends in a dot"),
        (["a "], "ends in a dot or a space"),
        (["{top}/escape"], "it is absolute"),
        (["..\\..\\escape"], "only ASCII"),
        (["C:/escape"], "only ASCII"),
        (["a:stream"], "only ASCII"),
        (["LONGNA~1"], "only ASCII"),
        (["nul.txt"], "Windows reserves"),
        (["a/CON/b"], "Windows reserves"),
        (["Com1 .tar.gz"], "Windows reserves"),
        (["a", "a"], "`a` twice"),
        (["a", "A"], "`a` twice"),
        (["a", "a.b", "a/b"], "`a` twice"),
        (["top/a/x", "top/A/y"], "`top/a` twice"),
        (["Manifest.json"], "`manifest.json` twice"),
    ],
    ids=lambda value: "" if isinstance(value, str) else " ".join(value),
)
def test_no_listed_path_may_leave_or_collide(user, publisher, tmp_path, paths, cause):
    members = [(path.format(top=tmp_path), b"1") for path in paths]
    files = [{"path": path, "size": 1, "digest": digest_of(data)} for path, data in members]
    refuse_everywhere(user, publisher, archive_with(publisher, {}, members, files=files), 1, cause)


def test_names_that_only_look_like_those_are_unpacked(new_user, publisher):
    paths = ["a/b", "a.b/C", "a/B.c", "..a", "com/null", "lpt10", "-rf", "d/" * 99 + "ee"]
    files = dict.fromkeys(paths, b"1")
    archive = archive_with(publisher, files, files.items())
    new_user.qpkg("install", archive, "--signer", publisher.public_key)
    folder = Path(new_user.json("path", "odd")["path"])
    assert {path: (folder / path).read_bytes() for path in paths} == files


def test_an_archive_of_a_later_format_is_refused(new_user, publisher):
    archive = archive_with(publisher, {}, [], format=2)
    assert "upgrade qpkg" in new_user.refused(
        1, "install", archive, "--signer", publisher.public_key
    )
