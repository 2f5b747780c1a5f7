"""The limits of docs/reference.md: what reaches one works, and what passes it is refused."""

import hashlib
import json
import shutil
import struct
import tarfile
from pathlib import Path

import pytest

from tests.support.archives import archive_with
from tests.support.files import write
from tests.support.forged_registry import ForgedRegistry
from tests.support.paths import QPKG_RELEASE

pytestmark = pytest.mark.slow

DIGEST = "0" * 64
KIB, MIB, GIB = 2**10, 2**20, 2**30


def names(count):
    return [f"n{number}" for number in range(count)]


def nested(levels):
    return [nested(levels - 1)] if levels else 0


def jit(fingerprints=1, importers=0):
    texts = [f"v1:{DIGEST}"] * fingerprints
    return {"name": "a", "module": "m", "fingerprints": texts, "importers": names(importers)}


def with_jit(*extensions):
    return {"provides": {"modules": ["m"], "jit": extensions}}


ENTRIES = {
    "dependencies": (1000, lambda n: {"depends": dict.fromkeys(names(n), "")}, "limit of 1000"),
    "requirements": (1000, lambda n: {"requires": dict.fromkeys(names(n), "")}, "limit of 1000"),
    "modules": (1000, lambda n: {"provides": {"modules": names(n)}}, "limit of 1000"),
    "fingerprints": (1000, lambda n: with_jit(*[jit()] * n), "limit of 1000"),
    "importers": (1000, lambda n: with_jit(jit(1, 500), jit(1, n - 500)), "limit of 1000"),
    "clauses": (100, lambda n: {"depends": {"a": ",".join([">=1"] * n)}}, "limit of 100"),
    "name": (80, lambda n: {"depends": {"a" * n: ""}}, "up to 80"),
    "version": (100, lambda n: {"version": "1+" + "a" * (n - 2)}, "100 characters"),
    "release": (8, lambda n: {"version": ".".join("1" * n)}, "8 numbers"),
    "digits": (15, lambda n: {"revision": 10**n - 1}, "15 digits"),
    "nesting": (32, lambda n: {"later": nested(n - 3)}, "32 levels"),
}


@pytest.mark.parametrize("kind", ENTRIES)
def test_an_index_entry(new_user, kind):
    limit, terms, cause = ENTRIES[kind]

    def ask(count, code):
        entry = {"version": "1", "build": "any", "requires": {"os": "none"}, **terms(count)}
        index = {"format": 1, "name": "odd", "builds": [entry]}
        path = write(new_user.folder / "odd.json", json.dumps(index))
        return new_user.qpkg("why", "odd", "--index", path, code=code).stderr

    ask(limit, 3)
    assert cause in ask(limit + 1, 1)


def lock_with(requests=0, registries=1, profiles=1, builds=1):
    address = {"url": "./none", "fingerprint": DIGEST}
    terms = {"registry": "n0", "digest": DIGEST, "version": "1", "build": "any"}
    profile = {
        "name": "other",
        "host": {"format": 1, "os": "none", "arch": "none"},
        "builds": [{"name": name, **terms, "requires": {"os": "none"}} for name in names(builds)],
    }
    return {
        "format": 1,
        "requests": [{"spec": "n0"}] * requests,
        "registries": [{"name": name, **address} for name in names(registries)],
        "profiles": [profile] * profiles,
    }


@pytest.mark.parametrize("kind", ["requests", "registries", "profiles", "builds"])
def test_a_lock(new_user, kind):
    write(new_user.folder / "qpkg.lock", json.dumps(lock_with(**{kind: 1000})))
    assert "no profile" in new_user.refused(3, "sync")
    write(new_user.folder / "qpkg.lock", json.dumps(lock_with(**{kind: 1001})))
    assert f"{kind}` has more than the limit of 1000" in new_user.refused(1, "sync")


def listing(count=1, size=0, length=8):
    return [{"path": f"{n:0{length}}", "size": size, "digest": DIGEST} for n in range(count)]


@pytest.mark.parametrize(
    ("limit", "files", "cause"),
    [
        (100_000, listing, "limit of 100000 files"),
        (64 * GIB, lambda size: listing(size=size), "limit of 64 GiB"),
        (200, lambda length: listing(length=length), "longer than 200"),
    ],
    ids=["files", "size", "path"],
)
def test_a_manifest(new_user, publisher, limit, files, cause):
    """One that passes is read on, as far as the first file that it promises."""
    for count, code, expected in [(limit, 4, "lacks `0"), (limit + 1, 1, cause)]:
        archive = archive_with(publisher, {}, [], files=files(count))
        signer = ("--signer", publisher.public_key)
        assert expected in new_user.refused(code, "install", archive, *signer)


def test_a_manifest_that_is_too_large_is_not_read(new_user, publisher):
    archive = archive_with(publisher, {}, [], padding=" " * 32 * MIB)
    said = new_user.refused(1, "install", archive, "--signer", publisher.public_key)
    assert "limit of 32 MiB" in said


@pytest.mark.parametrize(
    ("command", "limit"),
    [
        ("build {}", MIB),
        ("host --host {}", MIB),
        ("sync --lock {}", 16 * MIB),
        ("why a --index {}", 64 * MIB),
        ("sign a.qpkg --key {}", 16 * KIB),
    ],
)
def test_a_file_that_is_too_large_is_not_read(new_user, command, limit):
    for size in (limit, limit + 1, 100 * GIB):
        with (new_user.folder / "large").open("wb") as file:
            file.truncate(size)
        said = new_user.refused(1, *command.format("large").split())
        assert ("`large` is larger than the limit" in said) == (size > limit)


def test_an_index_that_is_too_large_is_not_fetched(user, publisher):
    publisher.release("demo")
    forged = ForgedRegistry(publisher)
    forged.targets.signed.targets["packages/demo.json"].length = 64 * MIB + 1
    forged.commit()
    assert "limit of 64 MiB" in user.refused(1, "install", "demo")


def write_stored_zstd(path, head, zeros, tail):
    """A zstd frame that compresses nothing, and whose zeros are holes in the file."""
    block = 128 * KIB

    def start_block(size, is_last=False):
        file.write(struct.pack("<I", size << 3 | is_last)[:3])

    with path.open("wb") as file:
        file.write(b"\x28\xb5\x2f\xfd\x00\x38")
        start_block(len(head))
        file.write(head)
        for _ in range(zeros // block):
            start_block(block)
            file.seek(block, 1)
        start_block(len(tail), is_last=True)
        file.write(tail)


def tar_header(path, size):
    member = tarfile.TarInfo(path)
    member.size = size
    return member.tobuf()


@pytest.mark.long
def test_an_archive_of_over_4_gib_is_published_and_installed(new_user, publisher, nginx):
    """Both the archive and its file pass what 32 bits can count. It takes 9 GB of disk."""
    zeros, end = 4 * GIB + MIB, b"end." * 128
    hasher = hashlib.blake2b(digest_size=32)
    for _ in range(zeros // MIB):
        hasher.update(bytes(MIB))
    hasher.update(end)
    files = [{"path": "large", "size": zeros + len(end), "digest": hasher.hexdigest()}]
    manifest = {"format": 1, "name": "large", "version": "1", "build": "any", "files": files}
    head = tar_header("manifest.json", KIB) + json.dumps(manifest).encode().ljust(KIB)
    archive = publisher.folder / "large-1-any.qpkg"
    write_stored_zstd(
        archive, head + tar_header("large", zeros + len(end)), zeros, end + bytes(KIB)
    )
    publisher.program = new_user.program = [QPKG_RELEASE]
    try:
        publisher.qpkg("sign", archive, "--key", publisher.key)
        publisher.publish(archive)
        new_user.trust(publisher, url=f"{nginx.http}/kernels").qpkg("install", "large")
        with (Path(new_user.json("path", "large")["path"]) / "large").open("rb") as file:
            file.seek(zeros - 1)
            assert file.read() == b"\0" + end
        assert "files" not in [finding["check"] for finding in new_user.json("doctor")]
    finally:
        for large in (new_user.store, publisher.registry / "archives"):
            shutil.rmtree(large, ignore_errors=True)
        archive.unlink()
