"""Archives as files, and archives that hold what they should not."""

import tarfile

import pytest
from forge import archive_with
from world import flip_byte

pytestmark = pytest.mark.slow


def test_a_file_installs_only_with_its_signer(stranger, publisher):
    archive = publisher.build("demo", "1.0rc1")
    _, other = publisher.keygen("other")
    assert "--signer" in stranger.refused(4, "install", archive)
    assert "was signed by key" in stranger.refused(4, "install", archive, "--signer", other)
    stranger.qpkg("install", archive, "--signer", publisher.public_key)
    assert stranger.evaluate("import demo; print(demo.version)") == "1.0rc1"
    assert "came as a file" in stranger.qpkg("upgrade").stderr
    assert stranger.json("info", "demo")["summary"] == "The demo package"


@pytest.mark.parametrize("damage", ["archive", "comment", "no signature"])
def test_a_file_whose_signature_does_not_hold_is_refused(stranger, publisher, damage):
    archive = publisher.build("demo")
    signature = archive.with_suffix(".qpkg.minisig")
    if damage == "archive":
        flip_byte(archive, 20)
    elif damage == "comment":
        signature.write_text(signature.read_text().replace("test:not-run", "test:passed"))
    else:
        signature.unlink()
    said = stranger.refused(4, "install", archive, "--signer", publisher.public_key)
    assert ("not signed" if damage == "no signature" else "changed after it was signed") in said


def test_an_archive_from_tar_zstd_and_minisign_installs(stranger, publisher):
    files = {"python/odd.py": b"value = 7"}
    archive = archive_with(publisher, files, files.items(), provides={"modules": ["odd"]})
    stranger.qpkg("install", archive, "--signer", publisher.public_key)
    assert stranger.evaluate("import odd; print(odd.value)") == "7"


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ([("a", b"1"), ("extra", b"2")], "does not list"),
        ([("../../escape", b"1")], "does not list"),
        ([("a", b"1"), ("a", b"1")], "does not list"),
        ([], "lacks `a`"),
        ([("a", b"1" * 100000)], "not of the size"),
        ([("a", (tarfile.SYMTYPE, "/etc/passwd"))], "not a regular file"),
        ([("a", (tarfile.LNKTYPE, "manifest.json"))], "not a regular file"),
        ([("a", (tarfile.FIFOTYPE, ""))], "not a regular file"),
    ],
    ids=["extra", "escape", "repeated", "missing", "larger", "symlink", "hard link", "fifo"],
)
def test_only_the_listed_regular_files_are_unpacked(stranger, publisher, members, cause):
    archive = archive_with(publisher, {"a": b"1"}, members)
    assert cause in stranger.refused(4, "install", archive, "--signer", publisher.public_key)
    assert cause in publisher.publish(archive, code=4).stderr


@pytest.mark.parametrize(
    "paths",
    [
        ["../escape"],
        ["/tmp/escape"],
        ["a\\b"],
        ["a/./b"],
        ["nul.txt"],
        ["a", "A"],
        ["a", "a/b"],
        ["manifest.json"],
    ],
    ids=" ".join,
)
def test_a_manifest_may_not_list_a_path_that_leaves_or_collides(stranger, publisher, paths):
    files = dict.fromkeys(paths, b"1")
    archive = archive_with(publisher, files, files.items())
    said = stranger.refused(1, "install", archive, "--signer", publisher.public_key)
    assert "not allowed" in said or "twice" in said


def test_an_archive_of_a_later_format_is_refused(stranger, publisher):
    archive = archive_with(publisher, {}, [], format=2)
    assert "upgrade qpkg" in stranger.refused(
        1, "install", archive, "--signer", publisher.public_key
    )


def test_text_from_an_archive_cannot_steer_the_terminal(stranger, publisher):
    archive = archive_with(publisher, {}, [("\x1b[2Jname", b"")])
    said = stranger.refused(4, "install", archive, "--signer", publisher.public_key)
    assert "?[2Jname" in said and "\x1b" not in said
