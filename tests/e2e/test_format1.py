"""What qpkg 0.1.0 wrote still works. These tests hold for every later version."""

import json
import shutil

import pytest

from tests.support.files import write
from tests.support.paths import PROJECT

pytestmark = pytest.mark.slow

VERSIONS = "import demo, lib; print(demo.version, lib.version)"


@pytest.fixture
def format1(new_user):
    return shutil.copytree(PROJECT / "tests/format1", new_user.folder / "kept")


@pytest.fixture
def old_user(new_user, format1):
    """A user with the kept configuration and trust."""
    listed = format1 / "home/registries.json"
    write(listed, listed.read_text().replace('"REGISTRY"', json.dumps(str(format1 / "registry"))))
    new_user.variables["QPKG_HOME"] = format1 / "home"
    return new_user


def fingerprint_in(format1):
    return json.loads((format1 / "home/registries.json").read_text())["registries"][0][
        "fingerprint"
    ]


def add(user, format1, location):
    user.qpkg("registry", "add", "main", location, "--fingerprint", fingerprint_in(format1))


def test_the_registry_is_searched_installed_from_and_mirrored(new_user, format1):
    add(new_user, format1, format1 / "registry")
    (found,) = new_user.json("search", "demo_user")
    assert (found["name"], found["version"]) == ("demo", "2.0")
    new_user.qpkg("install", "demo")
    assert new_user.evaluate(VERSIONS) == "2.0 1.0"
    new_user.qpkg("mirror", "main", "copy.tar")
    add(new_user, format1, "copy.tar")
    assert "wrong sums" in new_user.qpkg("install", "demo==2.1").stderr
    assert new_user.evaluate(VERSIONS) == "2.1 1.0"


def test_the_registry_is_checked_and_published_to(old_user, publisher, format1):
    publisher.registry, publisher.key = format1 / "registry", format1 / "test-only.key"
    check = ("repo", "check", publisher.registry, "--fingerprint", fingerprint_in(format1))
    assert publisher.json(*check)["builds"] == 6
    publisher.release("demo", "3.0", depends={"lib": ""})
    assert publisher.json(*check)["builds"] == 7
    old_user.qpkg("install", "demo")
    assert old_user.evaluate(VERSIONS) == "3.0 1.0"


def test_its_archives_install_as_files(new_user, format1):
    archives = (format1 / "registry/archives").glob("*.qpkg")
    (lib,) = [
        path for path in archives if "file:lib-" in path.with_suffix(".qpkg.minisig").read_text()
    ]
    new_user.qpkg("install", lib, "--signer", format1 / "test-only.pub")
    assert new_user.evaluate("import lib; print(lib.version)") == "1.0"


def test_the_environment_is_imported_rolled_back_and_changed(old_user, format1):
    shutil.copytree(format1 / "environment", old_user.store)
    assert old_user.installed() == {"borrower": "1", "demo": "2.0", "lender": "1", "lib": "1.0"}
    assert [finding["check"] for finding in old_user.json("doctor", code=1)] == ["loader"]
    old_user.qpkg("doctor", "--repair")
    assert old_user.evaluate(VERSIONS) == "2.0 1.0"
    (format1 / "registry").rename(format1 / "away")
    old_user.qpkg("rollback")
    assert old_user.evaluate(VERSIONS) == "1.0 1.0"
    (format1 / "away").rename(format1 / "registry")
    old_user.qpkg("upgrade")
    assert old_user.evaluate(VERSIONS) == "2.0 1.0"
    assert old_user.evaluate("import borrower; print(borrower.found)") == "lent"
    old_user.qpkg("remove", "demo", "borrower")
    assert old_user.installed() == {}


def test_the_lock_is_synced_and_kept(new_user, format1):
    lock = format1 / "qpkg.lock"
    new_user.qpkg("sync", "--lock", lock)
    assert new_user.evaluate(VERSIONS) == "1.0 1.0"
    assert new_user.json("lock", "--lock", lock)["changed"] is False


def test_the_user_s_trust_still_refuses_a_rollback(old_user, format1):
    """Only the kept state knows that there has been a later timestamp."""
    timestamp = format1 / "registry/metadata/timestamp.json"
    newest = timestamp.read_bytes()
    write(timestamp, (format1 / "earlier-timestamp.json").read_bytes())
    assert "older" in old_user.refused(4, "install", "demo")
    write(timestamp, newest)
    old_user.qpkg("install", "demo")
    assert old_user.evaluate(VERSIONS) == "2.0 1.0"
