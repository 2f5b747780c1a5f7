"""`qpkg repo retire` takes old versions out of a registry."""

import shutil

import pytest

from tests.support.files import contents_of
from tests.support.registries import refused, refused_repo, repo
from tests.support.sample_builds import publish, titles_in

pytestmark = pytest.mark.slow


@pytest.fixture
def paths(publisher):
    large = publish(publisher, "demo 1 any", size=4_500_000)
    return large | publish(publisher, "demo 2 any", "demo 2 linux", "demo 3 any")


def retire(publisher, spec, *options):
    return publisher.json(
        "repo", "retire", publisher.registry, spec, "--key", publisher.key, *options
    )


def archives_size(registry):
    return sum(path.stat().st_size for path in registry.glob("archives/*"))


def test_the_versions_go_and_their_files_with_them(publisher, paths, user):
    before, size = contents_of(publisher.registry), archives_size(publisher.registry)
    planned = retire(publisher, "demo<3", "--dry-run")
    assert contents_of(publisher.registry) == before
    done = retire(publisher, "demo<3")
    assert planned["versions"] == done["versions"] == ["2", "1"]
    assert planned["size"] == done["size"] == size - archives_size(publisher.registry)
    left = {path.name.split(".")[0] for path in publisher.registry.glob("archives/*")}
    assert len(left) == 1 and titles_in(publisher.registry, paths) == {"demo 3 any"}
    assert [build["version"] for build in user.json("info", "demo")["builds"]] == ["3"]
    assert "demo==2" not in (publisher.registry / "index.html").read_text()
    assert publisher.json("repo", "check", publisher.registry)["builds"] == 1
    assert "retired" in user.refused(3, "install", "demo==2")


def test_a_second_run_deletes_what_a_killed_one_left(publisher, paths):
    archive = publisher.registry / paths["demo 1 any"]
    data = archive.read_bytes()
    retire(publisher, "demo==1")
    archive.write_bytes(data)
    assert retire(publisher, "demo==1")["size"] == len(data) and not archive.exists()


def test_the_newest_version_and_a_range_of_none_are_refused(publisher, paths):
    key = ("--key", publisher.key)
    assert "'demo<3'" in refused_repo(publisher, 1, "retire", "demo", *key)
    assert "go from 1 to 3" in refused_repo(publisher, 3, "retire", "demo<1", *key)
    assert "did you mean `demo`" in refused_repo(publisher, 3, "retire", "dema<3", *key)


def test_what_another_build_needs_is_refused_until_that_is_withdrawn(publisher, paths, user):
    key = ("--key", publisher.key)
    publish(publisher, "app 1 any", depends={"demo": "<3"})
    retire(publisher, "demo==1")
    assert "app 1 needs demo<3" in refused_repo(publisher, 1, "retire", "demo<3", *key)
    repo(publisher, "yank", "app==1", *key)
    assert retire(publisher, "demo<3")["versions"] == ["2", "1"]
    assert "has retired demo 2" in user.refused(3, "install", "app==1")


def test_a_retired_version_is_never_built_or_published_again(publisher, paths):
    retire(publisher, "demo<3")
    words = ("publish", publisher.registry, publisher.folder / "demo-2-any.qpkg")
    assert "has been retired" in refused(publisher, 1, *words, "--key", publisher.key)
    assert "has been retired" in publisher.trust(publisher).refused(3, "build", "demo==2")
    recipe = publisher.recipe("demo", "2", revision=1)
    assert publisher.json("matrix", recipe, "--missing-from", publisher.registry) == []


def test_what_is_installed_stays_and_can_still_be_yanked(publisher, paths, user):
    user.qpkg("install", "demo<2")
    retire(publisher, "demo<3")
    repo(publisher, "yank", "demo==1", "--reason", "wrong sums", "--key", publisher.key)
    assert len(user.json("info", "demo")["builds"]) == 1
    assert "wrong sums" in user.qpkg("doctor", code=None).stdout
    assert user.evaluate("import demo; print(demo.build)") == "1 any"
    user.qpkg("install", "demo")
    user.qpkg("upgrade")
    assert user.installed() == {"demo": "3"}


def test_a_lock_is_told_and_picks_again(publisher, user):
    publish(publisher, "demo 1 any")
    user.qpkg("lock", "demo")
    publish(publisher, "demo 2 any")
    retire(publisher, "demo<2")
    said = user.refused(3, "sync")
    assert "has retired this version" in said and "`qpkg lock`" in said
    assert "retired" in user.refused(3, "mirror", "main", "mirror", "--lock", "qpkg.lock")
    assert "has been retired" in user.qpkg("lock").stderr
    user.qpkg("sync")
    assert user.installed() == {"demo": "2"}


def test_a_mirror_follows_and_prunes_the_archives_when_asked(publisher, paths, user):
    mirror = user.folder / "mirror"
    user.qpkg("mirror", "main", mirror)
    retire(publisher, "demo<3")
    user.qpkg("mirror", "main", mirror)
    assert titles_in(mirror, paths) == set(paths) and not (mirror / "narrowed.json").exists()
    user.qpkg("mirror", "main", mirror, "--prune")
    assert contents_of(mirror / "archives") == contents_of(publisher.registry / "archives")
    publisher.qpkg("repo", "check", mirror)


@pytest.mark.parametrize("change", ["retire", "yank", "publish"])
def test_a_change_that_the_origin_lacks_is_a_fork(publisher, paths, user, change):
    retire(publisher, "demo==1")
    origin = publisher.registry
    fork = publisher.registry = shutil.copytree(origin, user.folder / "fork")
    if change == "publish":
        publish(publisher, "demo 2 windows")
    else:
        repo(publisher, change, "demo==2", "--key", publisher.key)
    publisher.registry = origin
    for _ in range(2):
        publisher.publish()
    # A mirror has no history that would show the fork.
    user.qpkg("mirror", "main", "copy")
    said = user.refused(4, "mirror", "copy", fork, "--fingerprint", publisher.fingerprint)
    what = {"retire": "retired demo 2", "yank": "yanked demo 2", "publish": "the build demo 2"}
    assert f"it has {what[change]}" in said
