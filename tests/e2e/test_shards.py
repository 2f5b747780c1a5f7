"""A large index is split into shards, and a client reads only those that it needs."""

import json
import shutil
import sqlite3
from contextlib import closing

import jsonschema
import pytest

from tests.support.archives import digest_of
from tests.support.files import flip_byte, write
from tests.support.forged_registry import ForgedRegistry
from tests.support.large_package import (
    add_unsplit,
    chunk_list,
    made_up_builds,
    profiles,
    read_shard,
    shard_path,
    write_shard,
    zstd,
)
from tests.support.paths import PROJECT
from tests.support.registries import read_with_python_tuf, refused, repo
from tests.support.sample_builds import host_file, make_archive, publish

pytestmark = pytest.mark.slow

BUILD = "import big; print(big.build)"
# More chunks than a shard keeps itself.
LARGE = 4_500_000


def index_of(publisher):
    return read_with_python_tuf(publisher.registry, "packages/big.json")


def shard_of(publisher, version):
    (entry,) = [entry for entry in index_of(publisher)["shards"] if entry["version"] == version]
    return shard_path(publisher.registry, "big", entry)


@pytest.fixture
def unsplit(publisher):
    """As 0.1 left it. Gives the paths of the real archives."""
    paths = publish(publisher, "big 1 any", "big 2 any") | publish(
        publisher, "big 3 any", size=LARGE
    )
    add_unsplit(publisher, "big", ["3"], size=1000)
    return paths


@pytest.fixture
def split(publisher, unsplit):
    publisher.publish()
    return unsplit


@pytest.fixture
def web_user(new_user, publisher, nginx):
    return new_user.trust(publisher, url=f"{nginx.http}/kernels")


def shards_asked(nginx):
    return [path.removeprefix("/kernels/") for path in nginx.requests() if "/shards/" in path]


def relative(publisher, *versions):
    return [str(shard_of(publisher, one).relative_to(publisher.registry)) for one in versions]


def test_a_small_index_keeps_format_1_and_a_large_one_is_split_as_it_grows(publisher, user):
    publish(publisher, "big 1 any")
    assert index_of(publisher)["format"] == 1
    padding = {"requires": {"cpu": [f"feature{number}" for number in range(900)]}}
    publish(publisher, *(f"big 0.{number} any" for number in range(8)), **padding)
    index = index_of(publisher)
    assert index["format"] == 2 and "builds" not in index
    expected = ["1", *(f"0.{number}" for number in reversed(range(8)))]
    assert [entry["version"] for entry in index["shards"]] == expected
    publish(publisher, "big 1 linux", "big 2 any", summary="The newest")
    info = user.json("info", "big")
    assert len(info["builds"]) == 11 and info["summary"] == "The newest"
    assert user.json("search", "newest")[0]["version"] == "2"
    assert publisher.json("repo", "check", publisher.registry)["builds"] == 11
    page = (publisher.registry / "index.html").read_text()
    assert "big==0.4" in page and "big==0.3" not in page and "And 4 more" in page


def test_publish_migrates_an_index_whole_and_renew_leaves_it(publisher, unsplit):
    forged = ForgedRegistry(publisher)
    before = forged.index("big")
    before["later"] = before["builds"][0]["later"] = "a key that qpkg does not know"
    before["builds"][1]["yanked"] = "wrong sums"
    forged.put_index("big", before)
    repo(publisher, "renew", "--key", publisher.key)
    assert index_of(publisher) == before
    publish(publisher, "other 1 any")
    after = index_of(publisher)
    shards = after.pop("shards")
    assert [(one["builds"], one.get("yanked")) for one in shards] == [
        (151, None),
        (1, True),
        (1, None),
    ]
    builds = [one for entry in shards[::-1] for one in read_shard(publisher.registry, "big", entry)]
    schema = json.loads((PROJECT / "registry/schemas/index.schema.json").read_text())
    jsonschema.validate({**after, "shards": shards}, schema)
    jsonschema.validate({**after, "builds": builds}, schema)
    listed = (publisher.registry / f"{unsplit['big 3 any']}.chunks").read_bytes()
    assert listed == chunk_list(before["builds"][2])
    assert builds[2].pop("chunks_digest") == digest_of(listed) and "chunks" not in builds[2]
    builds[2]["chunks"] = listed.decode().split()
    assert {**after, "builds": builds} == {**before, "format": 2}


def test_the_kept_registry_of_format_1_serves_its_lock_after_a_migration(new_user, publisher):
    kept = shutil.copytree(PROJECT / "tests/format1", new_user.folder / "kept")
    publisher.registry = kept / "registry"
    publisher.key = publisher.root_key = kept / "test-only.key"
    add_unsplit(publisher, "demo", ["0.1"], size=1000)
    publisher.publish()
    assert read_with_python_tuf(publisher.registry, "packages/demo.json")["format"] == 2
    new_user.qpkg("sync", "--lock", kept / "qpkg.lock")
    assert new_user.evaluate("import demo, lib; print(demo.version, lib.version)") == "1.0 1.0"


def test_a_client_fetches_only_the_shards_that_it_needs_and_each_once(
    publisher, split, web_user, nginx
):
    web_user.qpkg("install", "big")
    assert web_user.evaluate(BUILD) == "3 any"
    assert shards_asked(nginx) == relative(publisher, "3")
    web_user.qpkg("install", "big==1")
    assert shards_asked(nginx) == relative(publisher, "1")
    publish(publisher, "big 2 linux")
    web_user.qpkg("install", "big==3")
    assert shards_asked(nginx) == []
    assert web_user.json("install", "big<2", "--dry-run", "--offline")["added"][0]["version"] == "1"
    assert "the builds of big 2" in web_user.refused(5, "install", "big==2", "--offline")


def test_offline_info_and_why_do_with_the_shards_at_hand(split, web_user):
    web_user.qpkg("install", "big==2")
    result = web_user.qpkg("info", "big", "--offline", "--json")
    assert [build["version"] for build in json.loads(result.stdout)["builds"]] == ["2"]
    assert "2 of its 3 versions were never fetched" in result.stderr
    assert web_user.json("why", "big==2", "--offline")["chosen"]["version"] == "2"


@pytest.mark.parametrize("is_split_before", [True, False])
def test_a_version_that_was_read_follows_its_index(publisher, web_user, is_split_before):
    publish(publisher, "big 0 any", "big 1 any", "big 2 any", "big 2 windows")
    split_it = ("retire", "big==0", "--key", publisher.key)
    if is_split_before:
        repo(publisher, *split_it)
    web_user.qpkg("install", "big==1")
    repo(publisher, *split_it)
    repo(publisher, "yank", "big==1", "--reason", "wrong sums", "--key", publisher.key)
    web_user.qpkg("install", "big", "--prefix", "other")
    assert web_user.json("list")[0]["yanked"] == "wrong sums"
    web_user.qpkg("install", "big==1", "--prefix", "third", "--offline")


@pytest.mark.parametrize("optional", [False, True])
def test_cuda_torch_without_a_gpu_reads_only_the_cuda_builds_that_can_do_without(
    publisher, web_user, nginx, optional
):
    publish(publisher, "big 0 any", "big 2 linux-cuda", "big 3 linux-cuda", "big 3 any")
    cuda = {"toolkit": "12.4", "sm": ["80"], "optional": optional}
    publish(publisher, "big 1 linux-cuda", requires={"cuda": cuda})
    repo(publisher, "retire", "big==0", "--key", publisher.key)
    (added,) = web_user.json("install", "big", "--dry-run", "--set", "torch=2.5.1+cu124")["added"]
    assert added["version"] == ("1" if optional else "3")
    assert shards_asked(nginx) == relative(publisher, *("31" if optional else "3"))


def test_a_lock_reads_a_shard_once_for_all_of_its_profiles(publisher, split, web_user, nginx):
    hosts = [
        f"--host={write(web_user.folder / f'{name}.json', json.dumps(facts))}"
        for name, facts in list(profiles())[:6]
    ]
    locked = web_user.json("lock", "big", *hosts)["profiles"]
    assert len({profile["builds"][0]["build"] for profile in locked}) == 6
    assert shards_asked(nginx) == relative(publisher, "3")


def test_an_unsplit_index_is_kept_as_a_row_for_each_version(unsplit, web_user, nginx):
    web_user.qpkg("install", "big")
    assert web_user.evaluate(BUILD) == "3 any"
    (path,) = web_user.folder.glob("home/.local/state/qpkg/main-*.db")
    with closing(sqlite3.connect(path)) as database, database:
        forms = {form for (form,) in database.execute("SELECT form FROM contents")}
        assert forms == {"checksums", "split", "shard 1", "shard 2", "shard 3"}
        database.execute("UPDATE contents SET bytes = 'x' || bytes WHERE form = 'shard 2'")
    nginx.log()
    web_user.qpkg("install", "big==1")
    assert not [path for path in nginx.requests() if "/targets/" in path]
    assert "is damaged" in web_user.qpkg("install", "big==2").stderr
    assert web_user.evaluate(BUILD) == "2 any"
    assert [path.split("/")[3] for path in nginx.requests() if "/targets/" in path] == ["packages"]
    assert "damaged" not in web_user.qpkg("why", "big==2", "--offline").stderr


def test_the_database_shrinks_once_a_large_index_is_gone(publisher, user):
    publish(publisher, "big 9 any")
    add_unsplit(publisher, "big", ["1", "2"])
    user.qpkg("install", "big", "--dry-run")
    (path,) = user.folder.glob("home/.local/state/qpkg/main-*.db")
    assert path.stat().st_size > 2_000_000
    publisher.publish()
    user.qpkg("info", "big")
    assert path.stat().st_size < 200_000


def test_a_changed_or_missing_shard_or_list_of_chunks_is_refused(publisher, split, user):
    chunks = publisher.registry / f"{split['big 3 any']}.chunks"
    for path in (shard_of(publisher, "3"), chunks):
        sound = path.read_bytes()
        flip_byte(path, 70)
        assert "does not match its signed digest" in user.refused(4, "install", "big")
        assert path.name in repo(publisher, "check", code=4).stdout
        path.unlink()
        assert path.name in user.refused(5, "install", "big")
        write(path, sound)
    chunks.unlink()
    archive = publisher.folder / "big-3-any.qpkg"
    assert "Already published" in publisher.publish(archive).stderr
    user.qpkg("install", "big")


def test_a_fallback_serves_a_shard_that_the_first_url_has_wrong(publisher, split, new_user):
    copy = shutil.copytree(publisher.registry, new_user.folder / "copy")
    flip_byte(shard_of(publisher, "3"), 70)
    new_user.trust(publisher, options=[copy])
    assert "trying" in new_user.qpkg("install", "big").stderr
    assert new_user.evaluate(BUILD) == "3 any"


def test_a_shard_must_be_what_its_index_says(publisher, split, user):
    forged = ForgedRegistry(publisher)
    index = forged.index("big")
    sound = index["shards"][0]

    def said(code, entry):
        index["shards"][0] = {**sound, **entry}
        forged.put_index("big", index)
        return user.refused(code, "install", "big")

    index["shards"][0] = {**sound, "depends": ["lib"]}
    forged.put_index("big", index)
    assert "big 3: the index says other things" in repo(publisher, "check", code=4).stdout
    assert "lists other builds" in said(4, {**index["shards"][1], "version": "3"})
    assert "of an older version" in said(1, {"version": "0.5"})
    assert "limit of 64 MiB" in said(1, {"size": 70_000_000})
    endless = zstd(b" " * 70_000_000).stdout
    entry = {"digest": digest_of(endless), "size": len(endless)}
    write(shard_path(publisher.registry, "big", entry), endless)
    assert "unpacked, it is larger than the limit" in said(1, entry)
    (build, *_) = made_up_builds("big", "3")
    huge = {**build, "chunks_digest": build["digest"], "chunk_size": 1}
    assert "list of chunks" in said(1, write_shard(publisher.registry, "big", [huge], cpu=True))


def test_what_is_published_never_changes_in_a_shard_either(publisher, split):
    again = make_archive(publisher, "big", "2.0", "any", size=10)
    said = refused(publisher, 1, "publish", publisher.registry, again, "--key", publisher.key)
    assert "another archive is published" in said


def test_yanks_are_written_and_seen(publisher, split, web_user):
    publish(publisher, "big 2 linux")
    web_user.qpkg("install", "big==2")
    untouched = shard_of(publisher, "3")
    yank = ("yank", "big<3", "--key", publisher.key)
    repo(publisher, *yank, "--build", "any", "--reason", "wrong sums")
    assert [entry.get("yanked") for entry in index_of(publisher)["shards"]] == [None, None, True]
    assert shard_of(publisher, "3") == untouched
    assert web_user.installed() == {"big": "2"} and web_user.evaluate(BUILD) == "2 any"
    assert "wrong sums" in web_user.qpkg("doctor", code=None).stdout
    publish(publisher, "big 2 windows")
    web_user.qpkg("install", "big==3", "--dry-run")
    assert web_user.json("list")[0]["yanked"] == "wrong sums"
    repo(publisher, *yank, "--undo")
    assert not [build for build in web_user.json("info", "big")["builds"] if "yanked" in build]


def test_the_farm_sees_what_a_shard_has(publisher, split):
    cells = {
        version: publisher.json(
            "matrix", publisher.recipe("big", version), "--missing-from", publisher.registry
        )
        for version in ("2", "4")
    }
    assert cells["2"] == [] and len(cells["4"]) == 1


def test_why_names_an_index_file_that_lists_no_builds(publisher, split, user):
    write(user.folder / "big.json", json.dumps(index_of(publisher)))
    assert "lists shards" in user.refused(2, "why", "big", "--index", "big.json")


@pytest.mark.parametrize("place", ["mirror", "mirror.tar"])
def test_a_narrowed_mirror_has_every_shard_and_its_archives_lists(publisher, split, user, place):
    narrow = ("--package", "big", "--host", host_file(user, "server"))
    assert user.json("mirror", "main", place, *narrow)["archives"] == 1
    assert user.json("mirror", "main", place, *narrow)["copied_files"] == 0
    user.trust(publisher, url=user.folder / place).qpkg("install", "big")
    assert user.evaluate(BUILD) == "3 any"
    assert len(user.json("info", "big")["builds"]) == 153
    assert "lacks its archive" in user.refused(5, "install", "big==2")


def test_a_mirror_follows_a_migration_and_keeps_serving_what_it_had(publisher, unsplit, user):
    server = ("--host", host_file(user, "server"))
    user.qpkg("mirror", "main", "mirror", "--package", "big==3", *server)
    publisher.publish()
    user.qpkg("mirror", "main", "mirror", "--package", "big==1", *server)
    assert len(json.loads((user.folder / "mirror/narrowed.json").read_text())["archives"]) == 2
    user.trust(publisher, url=user.folder / "mirror").qpkg("install", "big")
    assert user.evaluate(BUILD) == "3 any"


def test_a_mirror_keeps_serving_when_a_narrowed_one_brings_the_migration(publisher, unsplit, user):
    narrow = ("--host", host_file(user, "server"), "--package")
    user.qpkg("mirror", "main", "site", *narrow, "big==3")
    publisher.publish()
    user.qpkg("mirror", "main", "carried.tar", *narrow, "big==1")
    user.qpkg("mirror", "carried.tar", "site", "--fingerprint", publisher.fingerprint)
    user.trust(publisher, url=user.folder / "site").qpkg("install", "big")
    assert user.evaluate(BUILD) == "3 any"


def test_a_mirror_is_mended_and_pruned_of_old_shards(publisher, split, user):
    mirror = ("mirror", "main", "mirror", "--package", "big", "--host", host_file(user, "server"))
    user.qpkg(*mirror)
    for path in (*relative(publisher, "3"), f"{split['big 3 any']}.chunks"):
        flip_byte(user.folder / "mirror" / path, 70)
    assert user.json(*mirror)["copied_files"] == 2
    publish(publisher, "big 1 linux")
    foreign = write(user.folder / f"mirror/targets/shards/{'0' * 64}.big.json.zst", "")
    user.qpkg(*mirror, "--prune")
    shards = {f"targets/shards/{path.name}" for path in foreign.parent.iterdir() if path != foreign}
    assert shards == set(relative(publisher, "1", "2", "3")) and foreign.exists()
