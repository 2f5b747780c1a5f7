"""What qpkg 0.1.0 wrote still works. These tests hold for every later version."""

import json
import shutil

import pytest
from world import PROJECT, write

pytestmark = pytest.mark.slow

VERSIONS = "import demo, lib; print(demo.version, lib.version)"


@pytest.fixture
def kept(stranger):
    return shutil.copytree(PROJECT / "tests/format1", stranger.folder / "kept")


@pytest.fixture
def veteran(stranger, kept):
    """A user with the kept configuration and trust."""
    listed = kept / "home/registries.json"
    write(listed, listed.read_text().replace('"REGISTRY"', json.dumps(str(kept / "registry"))))
    stranger.variables["QPKG_HOME"] = kept / "home"
    return stranger


def fingerprint_of(kept):
    return json.loads((kept / "home/registries.json").read_text())["registries"][0]["fingerprint"]


def add(user, kept, location):
    user.qpkg("registry", "add", "main", location, "--fingerprint", fingerprint_of(kept))


def test_the_registry_is_searched_installed_from_and_mirrored(stranger, kept):
    add(stranger, kept, kept / "registry")
    (found,) = stranger.json("search", "demo_user")
    assert (found["name"], found["version"]) == ("demo", "2.0")
    stranger.qpkg("install", "demo")
    assert stranger.evaluate(VERSIONS) == "2.0 1.0"
    stranger.qpkg("mirror", "main", "copy.tar")
    add(stranger, kept, "copy.tar")
    assert "wrong sums" in stranger.qpkg("install", "demo==2.1").stderr
    assert stranger.evaluate(VERSIONS) == "2.1 1.0"


def test_the_registry_is_checked_and_published_to(veteran, publisher, kept):
    publisher.registry, publisher.key = kept / "registry", kept / "test-only.key"
    check = ("repo", "check", publisher.registry, "--fingerprint", fingerprint_of(kept))
    assert publisher.json(*check)["builds"] == 6
    publisher.release("demo", "3.0", depends={"lib": ""})
    assert publisher.json(*check)["builds"] == 7
    veteran.qpkg("install", "demo")
    assert veteran.evaluate(VERSIONS) == "3.0 1.0"


def test_its_archives_install_as_files(stranger, kept):
    archives = (kept / "registry/archives").glob("*.qpkg")
    (lib,) = [
        path for path in archives if "file:lib-" in path.with_suffix(".qpkg.minisig").read_text()
    ]
    stranger.qpkg("install", lib, "--signer", kept / "test-only.pub")
    assert stranger.evaluate("import lib; print(lib.version)") == "1.0"


def test_the_environment_is_imported_rolled_back_and_changed(veteran, kept):
    shutil.copytree(kept / "environment", veteran.store)
    assert veteran.installed() == {"borrower": "1", "demo": "2.0", "lender": "1", "lib": "1.0"}
    assert [finding["check"] for finding in veteran.json("doctor", code=1)] == ["loader"]
    veteran.qpkg("doctor", "--repair")
    assert veteran.evaluate(VERSIONS) == "2.0 1.0"
    (kept / "registry").rename(kept / "away")
    veteran.qpkg("rollback")
    assert veteran.evaluate(VERSIONS) == "1.0 1.0"
    (kept / "away").rename(kept / "registry")
    veteran.qpkg("upgrade")
    assert veteran.evaluate(VERSIONS) == "2.0 1.0"
    assert veteran.evaluate("import borrower; print(borrower.found)") == "lent"
    veteran.qpkg("remove", "demo", "borrower")
    assert veteran.installed() == {}


def test_the_lock_is_synced_and_kept(stranger, kept):
    lock = kept / "qpkg.lock"
    stranger.qpkg("sync", "--lock", lock)
    assert stranger.evaluate(VERSIONS) == "1.0 1.0"
    assert stranger.json("lock", "--lock", lock)["changed"] is False


def test_the_user_s_trust_still_refuses_a_rollback(veteran, kept):
    """Only the kept state knows that there has been a later timestamp."""
    timestamp = kept / "registry/metadata/timestamp.json"
    newest = timestamp.read_bytes()
    write(timestamp, (kept / "earlier-timestamp.json").read_bytes())
    assert "older" in veteran.refused(4, "install", "demo")
    write(timestamp, newest)
    veteran.qpkg("install", "demo")
    assert veteran.evaluate(VERSIONS) == "2.0 1.0"
