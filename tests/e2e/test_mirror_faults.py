"""`mirror` when it is cut off, and mirrors that lie."""

import shutil

import pytest

from tests.support.faulty_server import cut, whole
from tests.support.files import flip_byte, write
from tests.support.forged_registry import ForgedRegistry
from tests.support.sample_builds import publish
from tests.support.users import User

pytestmark = pytest.mark.slow


def copy(source, target):
    shutil.rmtree(target, ignore_errors=True)
    return (shutil.copytree if source.is_dir() else shutil.copy)(source, target)


@pytest.mark.parametrize("name", ["mirror", "mirror.tar"])
def test_a_rerun_goes_on_in_the_middle_of_an_archive(new_user, publisher, faulty_server, name):
    publish(publisher, "demo 1 any", size=3_500_000)
    mirror = ("mirror", faulty_server.url, name, "--fingerprint", publisher.fingerprint)
    faulty_server.answer(".qpkg", cut(2_500_000), cut(0))
    assert "the next run goes on" in new_user.refused(5, *mirror)
    assert not (new_user.folder / name / "metadata/timestamp.json").exists()
    faulty_server.answer(".qpkg", whole)
    new_user.qpkg(*mirror)
    assert [start for start, _ in faulty_server.asked] == [2 * 2**20]
    new_user.trust(publisher, url=name).qpkg("install", "demo")


def test_runs_for_one_destination_wait_for_each_other(user, publisher):
    publish(publisher, "demo 1 any", size=3_000_000)
    for name in ("mirror", "mirror.tar"):
        runs = [user.start(*user.program, "mirror", "main", name) for _ in range(3)]
        said = [run.communicate()[1] for run in runs]
        assert [run.returncode for run in runs] == [0, 0, 0], said
        assert sum("Nothing is new" in each for each in said) == 2


def only(folder, pattern):
    return max(folder.glob(pattern))


def change(pattern):
    return lambda mirror, _: flip_byte(only(mirror, pattern), 90)


def withhold(pattern):
    return lambda mirror, _: only(mirror, pattern).unlink()


def mix(pattern):
    return lambda mirror, old: shutil.copy(only(old, pattern), only(mirror, pattern))


@pytest.mark.parametrize(
    "tamper, code, cause",
    [
        (change("archives/*.qpkg"), 4, "does not match its signed digest"),
        (change("targets/packages/*"), 4, "does not match its signed length and hash"),
        (change("metadata/*.targets.json"), 4, "targets.json` cannot be trusted"),
        (change("metadata/timestamp.json"), 4, "`timestamp.json` cannot be trusted"),
        (withhold("archives/*.qpkg"), 5, "demo 2 (any)"),
        (withhold("targets/packages/*"), 5, "demo.json"),
        (withhold("metadata/*.snapshot.json"), 5, "snapshot.json"),
        (mix("archives/*.qpkg"), 4, "the archive"),
        (mix("targets/packages/*"), 4, "demo.json"),
        (mix("metadata/*.snapshot.json"), 4, "snapshot.json` cannot be trusted"),
        (mix("metadata/*.targets.json"), 4, "targets.json` cannot be trusted"),
    ],
)
def test_a_mirror_that_changes_withholds_or_mixes_files_is_caught(
    user, publisher, tamper, code, cause, tmp_path
):
    old, mirror = tmp_path / "old", tmp_path / "mirror"
    publish(publisher, "demo 1 any")
    user.qpkg("mirror", "main", old)
    node = User(tmp_path / "node").make_venv().trust(publisher, url=copy(old, mirror))
    publish(publisher, "demo 2 any")
    user.qpkg("mirror", "main", mirror, "--package", "demo==2", "--prune")
    tamper(mirror, old)
    assert cause in node.refused(code, "install", "demo")
    assert cause in node.refused(code, "mirror", "main", "onward")
    assert not (node.folder / "onward/metadata/timestamp.json").exists()


@pytest.mark.parametrize(
    "tamper, code", [(change("archives/*.minisig"), 4), (withhold("archives/*.minisig"), 5)]
)
def test_a_builders_signature_is_verified_on_the_way(user, publisher, tamper, code):
    publish(publisher, "demo 1 any")
    tamper(publisher.registry, None)
    assert ".minisig" in user.refused(code, "mirror", "main", "mirror")


def test_a_mirror_that_rolls_back_is_caught_by_clients_and_by_the_next_mirror(
    new_user, publisher, tmp_path
):
    trust = ("--fingerprint", publisher.fingerprint)
    publish(publisher, "demo 1 any")
    new_user.qpkg("mirror", publisher.registry, "old.tar", *trust)
    publish(publisher, "demo 2 any")
    new = new_user.folder / "new.tar"
    new_user.qpkg("mirror", publisher.registry, new, *trust)
    before = new.read_bytes()
    assert "rollback" in new_user.refused(4, "mirror", "old.tar", new, *trust)
    assert new.read_bytes() == before
    new_user.trust(publisher, url=new)
    shutil.copy(new_user.folder / "old.tar", new)
    assert "rollback" in new_user.refused(4, "install", "demo")
    assert "rollback" in new_user.refused(4, "mirror", "main", "onward")


def test_a_mirror_has_every_root_and_refuses_an_origin_that_withholds_one(
    user, publisher, tmp_path
):
    publish(publisher, "demo 1 any")
    user.qpkg("mirror", "main", "mirror")
    forged = ForgedRegistry(publisher)
    forged.save("root", forged.offline)
    forged.save("root", forged.offline)
    latest = publisher.registry / "metadata/3.root.json"
    user.qpkg("mirror", publisher.registry, "mirror", "--root", latest)
    assert len(list(user.folder.glob("mirror/metadata/*.root.json"))) == 3
    User(tmp_path / "node").make_venv().trust(publisher, url=user.folder / "mirror").qpkg(
        "install", "demo"
    )
    latest.unlink()
    assert "version 2 of its root, older than version 3" in user.refused(
        4, "mirror", "main", "mirror"
    )


def test_a_registry_that_has_forked_does_not_replace_the_mirror(new_user, publisher, tmp_path):
    mirror = ("mirror", publisher.registry, "mirror", "--fingerprint", publisher.fingerprint)
    backup = copy(publisher.registry, tmp_path / "backup")
    publish(publisher, "demo 1 any")
    new_user.qpkg(*mirror)
    copy(backup, publisher.registry)
    publish(publisher, "other 1 any")
    assert "a publish would be lost" in new_user.refused(4, *mirror)


@pytest.mark.parametrize("name", ["../../escaped", "site/.htaccess"])
def test_a_target_is_written_nowhere_but_under_targets(user, publisher, name):
    forged = ForgedRegistry(publisher)
    page = forged.targets.signed.targets["site/404.html"]
    forged.targets.signed.targets[name] = page
    write(
        publisher.registry / f"targets/site/{page.hashes['sha256']}..htaccess",
        (publisher.registry / "404.html").read_bytes(),
    )
    forged.commit()
    user.qpkg("mirror", "main", "deep/mirror", code=4 if ".." in name else 0)
    assert [
        path
        for path in user.folder.rglob("*")
        if path.name == ".htaccess" or "escaped" in path.name
    ] == []
