"""What qpkg 0.1.0 wrote still works. These tests hold for every later version."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.support.files import contents_of, write
from tests.support.paths import PROJECT
from tests.support.users import User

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
    assert old_user.take_format1_environment().evaluate(VERSIONS) == "2.0 1.0"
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
    assert set(old_user.site.iterdir()) == {old_user.store, old_user.view}


def test_the_environment_is_read_where_it_lies_until_a_change_moves_it(old_user, tmp_path):
    user = old_user.take_format1_environment()
    before = contents_of(user.venv)
    path = user.qpkg("path", "demo").stdout
    user.qpkg("rollback", "--dry-run")
    user.refused(3, "install", "absent")
    assert path.startswith(str(user.former_store)) and contents_of(user.venv) == before

    write(user.folder / "torch/utils/cpp_extension.py", "def load(): pass")
    later = "import demo, torch.utils.cpp_extension as c; print(demo.version, c.load.__wrapped__())"
    scripts = [f"import {name}; input('\\n'); {later}" for name in ("json", "lib")]
    running = [user.start(user.python, "-c", one, stdin=subprocess.PIPE) for one in scripts]
    assert [one.stdout.readline() for one in running] == ["\n"] * 2
    assert "have moved" in user.qpkg("rollback").stderr
    assert [one.communicate("\n") for one in running] == [("2.0 None\n", "")] * 2
    shutil.rmtree(user.folder / "torch")
    assert user.qpkg("path", "demo").stdout.startswith(str(user.store))
    assert user.json("doctor") == []

    copy = User(tmp_path / "copy").make_venv()
    shutil.copytree(user.site, copy.site, dirs_exist_ok=True)
    shutil.rmtree(user.venv)
    script = "import borrower, importlib.metadata as m; print(borrower.found, m.version('demo'))"
    assert copy.evaluate(script) == "lent 1.0"


def test_the_former_store_keeps_only_what_the_new_one_does(old_user):
    user = old_user.take_format1_environment()
    (package,) = user.former_store.glob("packages/lib-*")
    shutil.copytree(package, user.former_store / "staging" / package.name)
    mine = write(user.former_store / "packages/notes/mine")
    for command in ("remove demo borrower", "install lib", "remove lib", "rollback", "rollback"):
        user.qpkg(*command.split())
        with closing(sqlite3.connect(user.store / "history.db")) as database, database:
            database.execute("UPDATE generations SET last_current = 0")
    assert {path.name for path in user.former_store.iterdir()} == {"lock", "packages", "view"}
    assert set(user.former_store.glob("packages/*")) == {package, mine.parent}


def test_a_history_that_a_linked_copy_has_written_is_not_moved_along(old_user):
    user = old_user.take_format1_environment()
    view = user.former_store / "view"
    write(view, view.read_text().replace('"spec":"demo>=1"', '"spec":"demo>=2"'))
    assert "set aside" in user.qpkg("remove", "borrower").stderr
    assert (user.store / "history.db.damaged").is_file()
    user.qpkg("rollback")
    assert "no longer kept" in user.refused(1, "rollback")


def test_the_environment_still_serves_a_newer_one_that_lies_over_it(user, publisher, tmp_path):
    below = User(tmp_path / "below").make_venv().take_format1_environment()
    write(user.site / "z.pth", f"import site; site.addsitedir({str(below.site)!a})")
    publisher.release("other")
    user.qpkg("install", "other")
    assert user.evaluate(f"import other; {VERSIONS}") == "2.0 1.0"


def test_racing_changes_move_the_environment_once(old_user):
    user = old_user.take_format1_environment()
    commands = ["remove borrower", "install demo==1.0", "list", "install lib", "path demo"]
    racers = [user.start(*user.program, *command.split()) for command in commands]
    said = [racer.communicate()[1] for racer in racers]
    assert [racer.returncode for racer in racers] == [0] * len(racers), said
    assert "".join(said).count("have moved") == 1
    assert user.installed() == {"demo": "1.0", "lib": "1.0"} and user.json("doctor") == []


def test_what_an_older_qpkg_installs_beside_the_new_store_is_not_lost_in_silence(user, publisher):
    publisher.release("demo")
    user.qpkg("install", "demo")
    view = user.take_format1_environment().former_store / "view"
    before = view.read_text()
    assert "an older qpkg put borrower in" in user.qpkg("doctor", "--repair").stderr
    assert any(user.former_store.glob("packages/borrower-*"))
    assert view.read_text().startswith("qpkg-view\t2") and view.read_text().endswith(before)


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
