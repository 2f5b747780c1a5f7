"""What is remembered of a registry is checked when it is read, and fetched again if damaged."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from tuf.api.metadata import TargetFile

from tests.support.files import flip_byte, write
from tests.support.forged_registry import ForgedRegistry
from tests.support.paths import PROJECT
from tests.support.publisher import Publisher
from tests.support.sample_builds import publish

pytestmark = pytest.mark.slow


@pytest.fixture
def database(user, publisher, tmp_path):
    """A later registry has the name too, and gets it if the first seems to lack it."""
    publish(publisher, "demo 1.0 any", "demo 2.0 any")
    later = Publisher(tmp_path / "later")
    publish(later, "demo 0.1 any")
    user.trust(later, "later")
    assert resolved_version(user) == "2.0"
    (path,) = user.folder.glob("home/.local/state/qpkg/main-*.db")
    return path


def resolved_version(user, *options):
    return user.json("install", "demo", "--dry-run", *options)["added"][0]["version"]


def execute(path, *statements):
    with closing(sqlite3.connect(path)) as connection, connection:
        for statement in statements:
            assert connection.execute(statement).rowcount > 0


def corrupt(path, form, old, new):
    with closing(sqlite3.connect(path)) as connection, connection:
        query = "SELECT rowid, bytes FROM contents WHERE form LIKE ?"
        rows = [row for row in connection.execute(query, [form]) if old in row[1]]
        assert rows
        for number, data in rows:
            changed = data.replace(old, new)
            connection.execute("UPDATE contents SET bytes = ? WHERE rowid = ?", [changed, number])


def is_noticed_and_mended(user):
    said = user.qpkg("install", "demo", "--dry-run").stderr
    assert "+ demo 2.0" in said and "is damaged" in said
    assert "damaged" not in user.qpkg("install", "demo", "--dry-run").stderr
    return True


def test_a_changed_index_is_fetched_again(user, database):
    corrupt(database, "served", b"2.0", b"0.0")
    assert is_noticed_and_mended(user)


def test_a_changed_catalogue_is_fetched_again(user, database):
    found = user.json("search", "demo")
    corrupt(database, "served", b"2.0", b"0.0")
    assert user.json("search", "demo") == found


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE targets SET name = 'packages/demn.json' WHERE name = 'packages/demo.json'",
        "DELETE FROM targets",
        "UPDATE targets SET sha256 = '0' || sha256",
        "UPDATE targets SET length = length - 1",
        "UPDATE metadata SET expires = 1 WHERE role = 'targets'",
        "UPDATE contents SET bytes = 'x' WHERE form = 'checksums'",
        *(
            f"UPDATE metadata SET bytes = replace(bytes, '\"20', '\"19') WHERE role = '{role}'"
            for role in ("timestamp", "snapshot")
        ),
    ],
)
def test_changed_metadata_is_fetched_again(user, database, statement):
    execute(database, statement)
    assert is_noticed_and_mended(user)


def test_each_name_is_found_among_many_and_a_lost_row_is_noticed(user, publisher, database):
    forged = ForgedRegistry(publisher)
    for number in range(200):
        for path in (f"packages/a{number}.json", f"packages/z{number}.json"):
            forged.targets.signed.targets[path] = TargetFile.from_data(path, b"", ["sha256"])
    forged.commit()
    for name, code in [("demo", 0), ("0", 3), ("zz", 3), ("a0", 5), ("a32", 5), ("z99", 5)]:
        assert "damaged" not in user.qpkg("why", name, code=code).stderr
    execute(database, "DELETE FROM targets WHERE name = 'packages/demo.json'")
    assert is_noticed_and_mended(user)


def test_a_damaged_timestamp_lets_no_rollback_pass(user, publisher, database):
    timestamp = publisher.registry / "metadata/timestamp.json"
    earlier = timestamp.read_bytes()
    publish(publisher, "demo 3.0 any")
    assert resolved_version(user) == "3.0"
    write(timestamp, earlier)
    execute(database, "UPDATE metadata SET bytes = '' WHERE role = 'timestamp'")
    assert "a rollback" in user.refused(4, "install", "demo")


def test_offline_a_damaged_index_is_refused(new_user, publisher, nginx):
    publish(publisher, "demo 1.0 any", "demo 2.0 any")
    assert resolved_version(new_user.trust(publisher, url=f"{nginx.http}/kernels")) == "2.0"
    (path,) = new_user.folder.glob("home/.local/state/qpkg/*.db")
    corrupt(path, "%", b"2.0", b"0.0")
    assert "is damaged" in new_user.refused(5, "install", "demo", "--offline")


def test_a_kept_cache_without_checksums_serves_offline(new_user):
    home = shutil.copytree(PROJECT / "tests/format1/home", new_user.folder / "kept")
    listed = home / "registries.json"
    write(listed, listed.read_text().replace("REGISTRY", "http://127.0.0.1/never-asked"))
    new_user.variables["QPKG_HOME"] = home
    assert new_user.json("why", "demo", "--offline")["chosen"]["version"] == "2.0"


@pytest.mark.parametrize("step", [97, pytest.param(7, marks=pytest.mark.long)])
def test_no_changed_byte_gives_another_answer_or_a_dead_end(user, database, step):
    sound = database.read_bytes()
    for offset in [at for at, byte in enumerate(sound) if byte][::step]:
        write(database, sound)
        flip_byte(database, offset)
        result = user.qpkg("install", "demo", "--dry-run", code=None)
        if result.returncode:
            assert "qpkg doctor --repair" in result.stderr, offset
            user.qpkg("doctor", "--repair")
            result = user.qpkg("install", "demo", "--dry-run")
        assert "+ demo 2.0" in result.stderr, offset


def test_a_locks_registry_with_a_damaged_database_names_the_way_out(user, database):
    user.qpkg("lock", "demo")
    user.qpkg("registry", "remove", "main")
    write(database, "no database" * 100)
    said = user.refused(1, "sync")
    assert str(database) in said and "delete that file" in said
    database.unlink()
    user.qpkg("sync")
