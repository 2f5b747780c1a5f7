"""qpkg deletes or replaces only what it wrote, and serves no secret key."""

import json
import os
import shutil
import subprocess

import pytest

from tests.support.files import write
from tests.support.publisher import Publisher
from tests.support.registries import names_in, refused, refused_repo, repo
from tests.support.sample_builds import publish

pytestmark = pytest.mark.slow

HEX = "ab" * 32


def write_old_files(folder, *paths):
    """A user's files, from long ago."""
    old_files = [write(folder / path, "mine") for path in paths]
    for path in old_files:
        os.utime(path, (0, 0))
        os.utime(path.parent, (0, 0))
    return old_files


def are_intact(old_files):
    return [path.is_file() and path.read_text() for path in old_files] == ["mine"] * len(old_files)


# ---- The cache ----


def test_a_cache_that_is_a_link_keeps_all_that_qpkg_did_not_write(user, publisher, tmp_path):
    disk, cache = tmp_path / "disk", user.folder / "home/.cache/qpkg"
    shutil.rmtree(cache, ignore_errors=True)
    cache.parent.mkdir(exist_ok=True)
    cache.symlink_to(disk)
    old_files = write_old_files(disk, "thesis/one.tex", "notes", "drafts/two.tex", "probe/run.json")
    old_files += write_old_files(
        disk, "fatbins/mine.fatbin", "mirror-old/list", "building/toolchains/gcc/cc"
    )
    old_files += write_old_files(
        tmp_path / "larger", "demo.qpkg", f"{HEX}.qpkg", f"{HEX}.qpkg.minisig"
    )
    (disk / "archives").symlink_to(tmp_path / "larger")
    publish(publisher, "demo 1 any", size=100_000)
    user.qpkg("install", "demo")
    assert are_intact(old_files)
    assert 100_000 < user.json("cache", "clean", "--toolchains")["size"] < 110_000
    assert are_intact(old_files) and (disk / "archives").is_symlink()
    assert len(list(disk.glob("archives/*"))) == 3


def test_cache_clean_takes_toolchains_only_when_asked(new_user, tmp_path):
    cache = new_user.folder / "home/.cache/qpkg"
    parts = ("toolchains/gcc/.pins", "toolchains/gcc/bin/gcc", "cells/cmake/.pins", "uv/wheel")
    fetched = write_old_files(cache / "building", *parts, "cells/half/python")
    write(cache / "building/cells/half.qpkg-unfinished", "")
    outside = write_old_files(tmp_path / "system", "libc.so") + write_old_files(
        cache, "building/plans.txt"
    )
    (cache / "building/toolchains/gcc/lib").symlink_to(tmp_path / "system")
    (compiled,) = write_old_files(cache, f"fatbins/{HEX}.fatbin")
    assert "`--toolchains` removes them" in new_user.qpkg("cache", "clean").stderr
    assert are_intact(fetched) and not compiled.exists()
    assert "--toolchains" in new_user.qpkg("cache", "clean", "--help").stdout
    assert new_user.json("cache", "clean", "--toolchains")["size"] == 5 * len("mine")
    assert not any(path.exists() for path in fetched) and are_intact(outside)


# ---- host -o ----


def test_a_profile_replaces_only_a_profile(new_user, publisher):
    key, lock = publisher.key.read_text(), json.dumps({"format": 1, "requests": []})
    for contents in (key, lock):
        path = write(new_user.folder / "precious", contents)
        assert "is not a profile" in new_user.refused(1, "host", "-o", path)
        assert path.read_text() == contents
    old_files = write_old_files(new_user.folder, "link.json.draft", "node.json.draft/chapter")
    profile, link = write(new_user.folder / "node.json", ""), new_user.folder / "link.json"
    new_user.qpkg("host", "-o", profile)
    link.symlink_to(profile)
    new_user.qpkg("host", "-o", link, "--set", "glibc=2.17")
    assert link.is_symlink() and json.loads(profile.read_text())["glibc"] == "2.17"
    assert are_intact(old_files)


# ---- mirror ----


def test_pruning_takes_only_what_the_registrys_metadata_has_named(user, publisher):
    mirror = user.folder / "mirror"
    old = publish(publisher, "demo 1 any")["demo 1 any"]
    user.qpkg("mirror", "main", mirror)
    (old_index,) = mirror.glob("targets/packages/*")
    old_files = write_old_files(
        mirror, "archives/mine.qpkg", "archives/mine.qpkg.minisig", "targets/a/b.txt"
    )
    old_files += write_old_files(
        mirror, f"archives/{HEX}.qpkg", f"targets/{HEX}.csv", "metadata/notes.json"
    )
    old_files += write_old_files(mirror, ".drafts/letter", "metadata/99.targets.json")
    publish(publisher, "demo 2 any")
    user.qpkg("mirror", "main", mirror, "--package", "demo==2", "--prune")
    assert are_intact(old_files)
    assert not (mirror / old).exists() and not old_index.exists()


def test_a_mirror_leaves_the_folder_beside_its_tar(user):
    old_files = write_old_files(user.folder, "k.tar.drafts/letter", "k.tar.drafts/whole.tar")
    user.qpkg("mirror", "main", "k.tar")
    assert are_intact(old_files)


def test_a_mirror_writes_over_no_file_that_has_the_name_of_one_of_its_own(user):
    old_files = write_old_files(user.folder, "www/narrowed.json", "site/.lock")
    assert "narrowed.json" in user.refused(1, "mirror", "main", "www")
    user.qpkg("mirror", "main", "site")
    assert are_intact(old_files)


@pytest.mark.parametrize("name", ["run.sh", "link", "Liesmich für Jürgen"])
def test_a_tar_with_anything_else_in_its_registrys_folder_is_left_as_it_is(user, publisher, name):
    user.qpkg("mirror", "main", "kit")
    tar = user.folder / "kit.tar"
    subprocess.run(["tar", "cf", tar, "kit"], cwd=user.folder, check=True)
    publish(publisher, "demo 1 any")
    user.qpkg("mirror", "main", tar)
    if name == "link":
        (user.folder / "kit/link").symlink_to("index.html")
    else:
        write_old_files(user.folder / "kit", name)
    subprocess.run(["tar", "cf", tar, "--format=pax", "kit"], cwd=user.folder, check=True)
    before = tar.read_bytes()
    assert "which would be lost" in user.refused(1, "mirror", "main", tar)
    assert tar.read_bytes() == before


# ---- Pages, and publish ----


@pytest.mark.parametrize("page", ["index.html", "404.html"])
def test_a_users_own_page_outlasts_publishing_and_mirroring(user, publisher, page):
    user.qpkg("mirror", "main", "mirror")
    old_files = write_old_files(publisher.registry, page) + write_old_files(
        user.folder / "mirror", page
    )
    assert f"kept `{page}`" in publisher.publish(publisher.build("demo")).stderr
    assert f"kept `{page}`" in user.qpkg("mirror", "main", "mirror", "--prune").stderr
    assert are_intact(old_files) and names_in(user.folder / "mirror") == ["demo"]
    for path in old_files:
        path.unlink()
    repo(publisher, "renew", "--key", publisher.key)
    user.qpkg("mirror", "main", "mirror")
    assert old_files[0].read_text() == old_files[1].read_text() != "mine"
    assert "qpkg install demo" in (user.folder / "mirror/index.html").read_text()


def test_a_mirrors_page_that_shows_another_fingerprint_is_written_again(user, publisher):
    user.qpkg("mirror", "main", "mirror")
    page = user.folder / "mirror/index.html"
    signed = page.read_text()
    page.write_text(signed.replace(publisher.fingerprint, "0" * 64))
    user.qpkg("mirror", "main", "mirror")
    assert page.read_text() == signed


def test_publishing_leaves_other_peoples_drafts_and_locks(publisher):
    old_files = write_old_files(publisher.registry, "index.html.draft", "metadata/notes.json.draft")
    old_files += write_old_files(publisher.registry, ".lock")
    publisher.release("demo")
    assert are_intact(old_files)


def test_repo_init_writes_over_no_other_registrys_metadata(publisher, tmp_path):
    other = Publisher(tmp_path / "other")
    (publisher.registry / "metadata/timestamp.json").unlink()
    assert "would write over" in refused_repo(publisher, 1, "init", "--key", other.key)
    old_files = write_old_files(tmp_path / "tuf", "metadata/1.targets.json")
    publisher.qpkg("repo", "init", tmp_path / "tuf", "--key", publisher.key, code=1)
    assert are_intact(old_files)


def test_a_stricter_umask_hides_no_new_file_of_a_registry_or_a_mirror(user, publisher):
    archive, mirror = publisher.build("demo"), user.folder / "mirror"
    (publisher.registry / "metadata/1.root.json").chmod(0o644)
    old = set(publisher.registry.rglob("*"))
    for umask in ("022", "077"):
        under = ("/bin/sh", "-c", f'umask {umask}; exec "$@"', "-", *user.program)
        if umask == "077":
            user.run(*under, "publish", publisher.registry, archive, "--key", publisher.key)
        user.run(*under, "mirror", "main", mirror)
        user.run(*under, "mirror", "main", "mirror.tar")
    served = [*publisher.registry.rglob("*"), *mirror.rglob("*"), user.folder / "mirror.tar"]
    assert [path for path in set(served) - old if not path.stat().st_mode & 0o004] == []


# ---- Secret keys ----


def test_no_registry_is_made_or_mirrored_beside_a_key(user, publisher):
    said = publisher.qpkg("repo", "init", ".", "--key", "online.key", code=1).stderr
    assert "online.key" in said and "move the key" in said
    assert "online.key" in user.refused(1, "mirror", "main", publisher.folder)
    assert not (publisher.folder / "metadata").exists()


@pytest.mark.parametrize("place", ["root.key", "metadata/.old/copy", "linked/below/key"])
def test_a_key_in_a_registrys_folder_stops_every_command(publisher, tmp_path, place):
    archive, key = publisher.build("demo"), ("--key", publisher.key)
    (tmp_path / "elsewhere").mkdir()
    (publisher.registry / "linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/circle").symlink_to(publisher.registry)
    shutil.copy(publisher.public_key, publisher.registry)
    publisher.publish(archive)
    secret = write(publisher.registry / place, publisher.root_key.read_text())
    assert place in refused(publisher, 1, "publish", publisher.registry, archive, *key)
    assert place in refused_repo(publisher, 1, "renew", *key)
    assert place in refused_repo(publisher, 1, "yank", "demo==1.0", *key)
    checked = repo(publisher, "check", code=4)
    assert place in checked.stdout and "move the key" in checked.stderr
    secret.unlink()
    repo(publisher, "check")
