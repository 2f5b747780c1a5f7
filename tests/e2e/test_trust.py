"""The TUF workflow and the chunk digests, against metadata that python-tuf signs."""

import json
import os
import pty
import shutil
from datetime import datetime, timezone

import pytest
from securesystemslib.signer import CryptoSigner
from tuf.ngclient import Updater

from tests.support import faulty_server as ways
from tests.support.faulty_server import FaultyServer
from tests.support.files import flip_byte
from tests.support.forged_registry import ForgedRegistry
from tests.support.publisher import Publisher
from tests.support.sample_builds import publish

pytestmark = pytest.mark.slow

ONLINE = ("timestamp", "snapshot", "targets")
UNSIGNED_REPLY = b"HTTP/1.0 200 OK\r\n\r\n{}"
PAST = datetime(2020, 1, 2, tzinfo=timezone.utc)


def new_signers(count):
    return [CryptoSigner.generate_ed25519() for _ in range(count)]


@pytest.fixture
def forged(user, publisher):
    """For a registry with `demo`, which the user has last seen empty."""
    publisher.release("demo")
    return ForgedRegistry(publisher)


def test_python_tuf_reads_a_registry_that_qpkg_wrote(publisher, nginx, tmp_path):
    publisher.release("demo", summary='Größe "in" \\ quotes')
    updater = Updater(
        metadata_dir=str(tmp_path / "tuf"),
        metadata_base_url=f"{nginx.http}/kernels/metadata/",
        target_dir=str(tmp_path),
        target_base_url=f"{nginx.http}/kernels/targets/",
        bootstrap=(publisher.registry / "metadata/1.root.json").read_bytes(),
    )
    with open(updater.download_target(updater.get_targetinfo("packages/demo.json"))) as file:
        assert json.load(file)["summary"] == 'Größe "in" \\ quotes'


def test_qpkg_reads_metadata_that_python_tuf_wrote(user, forged):
    forged.targets.signed.unrecognized_fields["later"] = {"text": 'é\n"\\', "number": 2**40}
    forged.commit()
    user.qpkg("install", "demo")
    assert user.installed() == {"demo": "1.0"}


@pytest.mark.parametrize("offset", [0, 2**20 - 1, 2**20, 2**21 + 5, -1])
def test_a_changed_byte_of_an_archive_is_refused(user, publisher, offset):
    archive = publisher.release("demo", files={"noise": os.urandom(2_500_000)})
    flip_byte(archive, offset)
    chunk = offset // 2**20 % 3 + 1
    assert f"chunk {chunk} of 3 of the archive does not match" in user.refused(4, "install", "demo")


@pytest.mark.parametrize(("edit", "cause"), [(-1, "shorter"), (1, "longer")])
def test_an_archive_of_another_length_is_refused(user, publisher, edit, cause):
    archive = publisher.release("demo")
    os.truncate(archive, archive.stat().st_size + edit)
    assert f"{cause} than its signed size" in user.refused(4, "install", "demo")


def test_a_manifest_must_agree_with_its_entry(user, forged):
    index = forged.index("demo")
    index["builds"][0]["version"] = "2.0"
    forged.put_index("demo", index)
    assert "manifest disagrees with the index" in user.refused(4, "install", "demo")


@pytest.mark.parametrize(
    ("pattern", "old", "new", "cause"),
    [
        ("metadata/timestamp.json", '"expires": "2', '"expires": "3', "changed after signing"),
        ("metadata/2.snapshot.json", '"expires": "2', '"expires": "3', "signed length and hash"),
        ("metadata/2.targets.json", '"expires":"2', '"expires":"3', "signed length and hash"),
        ("targets/packages/*", '"1.0"', '"9.0"', "signed length and hash"),
        ("targets/packages/*", '"1.0"', '"1.0.0"', "longer than"),
        ("metadata/timestamp.json", '"version": 2', '"version": 2, "version": 9', "twice"),
        ("metadata/timestamp.json", '"version": 2', '"version": 2.0', "whole"),
        ("metadata/timestamp.json", "{", " " * 20000 + "{", "longer than"),
    ],
    ids=lambda value: value[:24].strip(),
)
def test_changed_metadata_is_refused(user, forged, pattern, old, new, cause):
    (path,) = forged.registry.glob(pattern)
    original = path.read_text()
    assert old in original
    path.write_text(original.replace(old, new, 1))
    said = user.refused(4, "install", "demo")
    assert "registry `main`" in said and cause in said
    path.write_text(original)
    user.qpkg("install", "demo")


@pytest.mark.parametrize("role", ONLINE)
def test_a_role_signed_by_a_stranger_is_refused(user, forged, role):
    forged.commit(**{role: new_signers(1)})
    assert f"signatures that it needs from the trusted {role} keys" in user.refused(
        4, "install", "demo"
    )


def test_an_older_timestamp_is_refused(user, publisher):
    timestamp = publisher.registry / "metadata/timestamp.json"
    publisher.release("demo")
    older = timestamp.read_bytes()
    publisher.release("demo", "1.1")
    user.qpkg("search")
    timestamp.write_bytes(older)
    said = user.refused(4, "install", "demo")
    assert "version 2 of its timestamp, older than version 3" in said and "rollback" in said
    user.qpkg(
        "registry",
        "add",
        "main",
        publisher.registry,
        "--fingerprint",
        publisher.fingerprint,
        code=4,
    )


@pytest.mark.parametrize("role", ["snapshot", "targets"])
def test_a_new_timestamp_may_not_lead_to_older_metadata(user, forged, role):
    user.qpkg("search")
    listed = forged.save(role, forged.online, version=1)
    if role == "targets":
        forged.snapshot.signed.meta["targets.json"] = listed
        listed = forged.save("snapshot", forged.online)
    forged.timestamp.signed.snapshot_meta = listed
    forged.save("timestamp", forged.online)
    assert f"version 1 of its {role}.json, older than" in user.refused(4, "install", "demo")


def test_a_snapshot_of_another_version_is_refused_even_without_hashes(user, forged):
    listed = forged.timestamp.signed.snapshot_meta
    listed.hashes = listed.length = None
    forged.save("timestamp", forged.online)
    metadata = forged.registry / "metadata"
    shutil.copy(metadata / "1.snapshot.json", metadata / "2.snapshot.json")
    assert "holds version 1 instead" in user.refused(4, "install", "demo")


@pytest.mark.parametrize("role", ["root", *ONLINE])
def test_an_expired_role_is_refused(user, forged, role):
    getattr(forged, role).signed.expires = PAST
    forged.save("root", forged.offline)
    forged.commit()
    assert f"its {role} expired on 2020-01-02" in user.refused(4, "install", "demo")


def test_remembered_metadata_expires_but_what_is_installed_and_built_in_does_not(user, forged):
    user.qpkg("install", "demo")
    user.shift_clock("+400d")
    said = user.refused(4, "upgrade")
    assert "its timestamp expired" in said and "clock" in said
    user.qpkg("install", "demo")
    user.program[2] = "+120y"
    user.qpkg("install", "qtorch-kernels", "--registry", "builtin")


def test_a_client_follows_two_root_rotations(user, forged):
    for _ in range(2):
        root_keys, forged.online = new_signers(2), new_signers(1)
        forged.replace_keys(["root"], root_keys, threshold=2)
        forged.replace_keys(ONLINE, forged.online)
        forged.save("root", forged.offline + root_keys)
        forged.offline = root_keys
    forged.commit()
    user.qpkg("install", "demo")
    assert user.installed() == {"demo": "1.0"}


@pytest.mark.parametrize("lacking", ["the trusted", "its own"])
def test_a_new_root_needs_the_old_keys_and_its_own(user, forged, lacking):
    root_keys = new_signers(1)
    forged.replace_keys(["root"], root_keys)
    forged.save("root", root_keys if lacking == "the trusted" else forged.offline)
    said = user.refused(4, "install", "demo")
    assert "`2.root.json` cannot be trusted" in said and f"from {lacking} root keys" in said


def test_a_root_may_not_skip_a_version(user, forged):
    forged.save("root", forged.offline, version=5)
    (forged.registry / "metadata/5.root.json").rename(forged.registry / "metadata/2.root.json")
    assert "holds version 5 instead" in user.refused(4, "install", "demo")


def test_a_revoked_key_stays_revoked_when_the_new_root_is_withheld(user, forged):
    forged.replace_keys(ONLINE, new_signers(1))
    forged.save("root", forged.offline)
    user.refused(4, "install", "demo")
    (forged.registry / "metadata/2.root.json").unlink()
    assert "timestamp keys" in user.refused(4, "install", "demo")


def test_rotation_recovers_from_versions_that_a_stolen_key_ran_up(user, forged):
    forged.commit(version=1000)
    user.qpkg("search")
    forged.online = new_signers(1)
    forged.replace_keys(ONLINE, forged.online)
    forged.save("root", forged.offline)
    forged.commit(version=3)
    user.qpkg("install", "demo")
    assert user.installed() == {"demo": "1.0"}


def test_a_threshold_counts_different_keys(user, forged):
    first, second = new_signers(2)
    key = first.public_key
    alias = CryptoSigner(
        first._private_key, type(key)("alias", key.keytype, key.scheme, key.keyval)
    )
    forged.replace_keys(["targets"], [first, second, alias], threshold=2)
    forged.save("root", forged.offline)
    forged.commit(targets=[first, alias])
    assert "1 of the 2 valid signatures" in user.refused(4, "install", "demo")
    forged.commit(targets=[first, *new_signers(1), second])
    user.qpkg("install", "demo")


def test_adding_a_registry_needs_its_root_or_fingerprint(new_user, publisher, tmp_path):
    add = ("registry", "add", "main", publisher.registry)
    other = Publisher(tmp_path / "other")
    assert publisher.fingerprint in new_user.refused(4, *add)
    assert "does not have the fingerprint" in new_user.refused(4, *add, "--fingerprint", "0" * 64)
    assert "64 hex digits" in new_user.refused(2, *add, "--fingerprint", "abc")
    assert "not trusted" in new_user.refused(
        4, *add, "--root", other.registry / "metadata/1.root.json"
    )
    assert "holds `metadata/`" in new_user.refused(5, "registry", "add", "main", tmp_path)
    assert [each["name"] for each in new_user.json("registry", "list")] == ["builtin"]
    new_user.qpkg(*add, "--root", publisher.registry / "metadata/1.root.json")
    assert new_user.json("registry", "list")[0]["fingerprint"] == publisher.fingerprint
    replace = ("registry", "add", "main", other.registry, "--fingerprint", other.fingerprint)
    assert "with another root" in new_user.refused(4, *replace)
    new_user.qpkg("registry", "remove", "main")
    new_user.qpkg(*replace)


@pytest.mark.parametrize(("answer", "code"), [("yes", 0), ("", 4)])
def test_a_terminal_is_shown_the_fingerprint_and_asked(new_user, publisher, answer, code):
    ours, theirs = pty.openpty()
    command = (*new_user.program, "registry", "add", "main", publisher.registry)
    process = new_user.start(*command, stdin=theirs, stderr=theirs)
    shown = b""
    while b"[y/N]" not in shown:
        shown += os.read(ours, 4096)
    os.write(ours, f"{answer}\n".encode())
    process.communicate()
    assert process.returncode == code and publisher.fingerprint.encode() in shown
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize(
    "generate, name",
    [
        (CryptoSigner.generate_rsa, "`rsa` (rsassa-pss-sha256)"),
        (CryptoSigner.generate_ecdsa, "`ecdsa`"),
    ],
)
@pytest.mark.parametrize("role", ["root", "timestamp"])
def test_a_key_of_another_type_is_called_that(user, forged, generate, name, role):
    signers = [generate()]
    forged.replace_keys([role], signers)
    forged.save("root", forged.offline + (signers if role == "root" else []))
    forged.commit(**{role: signers})
    said = user.refused(4, "install", "demo")
    assert f"a {role} key of type {name}" in said and "only Ed25519" in said
    assert "changed after signing" not in said


def test_a_key_of_another_type_hides_no_change(user, publisher, forged):
    signers = [*forged.online, CryptoSigner.generate_ecdsa()]
    forged.replace_keys(["timestamp"], signers)
    forged.save("root", forged.offline)
    forged.commit(timestamp=signers)
    user.qpkg("install", "demo")
    timestamp = publisher.registry / "metadata/timestamp.json"
    timestamp.write_text(timestamp.read_text().replace('"expires":"2', '"expires":"3'))
    assert "changed after signing" in user.refused(4, "upgrade")


@pytest.mark.parametrize("fault", [ways.status(503), ways.status(403), ways.raw(UNSIGNED_REPLY)])
def test_a_registry_that_only_an_unneeded_version_names_stops_nothing(
    user, publisher, tmp_path, fault
):
    """To find who names the pre-release, qpkg looks at all that may be needed."""
    publish(publisher, "pre 1 any", "pre 2rc1 any", "tool 2 any")
    publish(publisher, "tool 1 any", depends={"extra": "", "more": ""})
    publish(publisher, "deep 1 any", depends={"pre": ">=2rc1"})
    publish(publisher, "app 1 any", depends={"deep": ""})
    other = Publisher(tmp_path / "other")
    publish(other, "extra 1 any", "more 1 any")
    server = FaultyServer(other.registry)
    try:
        user.trust(other, "other", url=server.url)
        server.answer("timestamp.json", fault)
        added = user.json("install", "pre", "tool", "app", "--dry-run")["added"]
    finally:
        server.stop()
    picked = {build["name"]: build["version"] for build in added}
    assert picked == {"app": "1", "deep": "1", "pre": "2rc1", "tool": "2"}
