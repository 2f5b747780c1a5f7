"""An installed package belongs to its registry's fingerprint, whatever the registry is called."""

import json
import re
import shutil

import pytest

from tests.support.files import write
from tests.support.paths import PROJECT, QPKG_RELEASE
from tests.support.publisher import Publisher
from tests.support.sample_builds import publish
from tests.support.users import User

pytestmark = pytest.mark.slow


@pytest.fixture
def namesake(tmp_path):
    other = Publisher(tmp_path / "namesake")
    publish(other, "demo 99 any")
    return other


@pytest.fixture
def demo_user(user, publisher):
    publish(publisher, "demo 1 any")
    user.qpkg("install", "demo")
    return user


def swap(user, publisher, name="main"):
    user.qpkg("registry", "remove", "main")
    return user.trust(publisher, name)


def forget_fingerprints(user):
    """Leaves the view as qpkg 0.1.0 wrote it."""
    view = user.view
    text, count = re.subn(r'"registry_(fingerprint|url)":"[^"]*",', "", view.read_text())
    assert count
    write(view, text)


def copy_build(path, publisher, namesake):
    copy = shutil.copy(publisher.registry / path, namesake.folder / "copy.qpkg")
    namesake.qpkg("sign", copy, "--key", namesake.key)
    namesake.publish(copy)


def owners(user):
    return {
        each["name"]: (each["registry"], each.get("registry_fingerprint"))
        for each in user.json("list")
    }


@pytest.mark.parametrize("is_old", [False, True], ids=["fingerprint", "name alone"])
def test_a_namesake_takes_over_nothing(demo_user, namesake, is_old):
    if is_old:
        forget_fingerprints(demo_user)
    swap(demo_user, namesake)
    for command in ("upgrade", "upgrade demo", "install demo>1", "lock", "lock demo --upgrade"):
        assert "`demo` was installed from registry `main`" in demo_user.refused(4, *command.split())
    assert not (demo_user.folder / "qpkg.lock").exists()
    demo_user.qpkg("upgrade", "--registry", "main")
    assert demo_user.installed() == {"demo": "1"}
    demo_user.qpkg("upgrade", "demo", "--registry", "main")
    assert owners(demo_user) == {"demo": ("main", namesake.fingerprint)}
    demo_user.qpkg("rollback")
    demo_user.refused(4, "upgrade")


def test_the_refusal_leads_back_to_the_owner(demo_user, publisher, namesake):
    said = swap(demo_user, namesake).refused(4, "upgrade")
    assert f"--fingerprint {publisher.fingerprint}" in said and namesake.fingerprint in said
    assert owners(demo_user)["demo"][0] == f"main-{publisher.fingerprint[:8]}"
    publish(publisher, "demo 2 any")
    demo_user.trust(publisher, "first").qpkg("upgrade")
    assert demo_user.installed() == {"demo": "2"}


def test_a_move_to_a_namesake_is_told(demo_user, namesake):
    said = swap(demo_user, namesake).qpkg("install", "demo", "--registry", "main").stderr
    assert "demo moves from registry `main` to `main`, which has another fingerprint" in said


def test_a_users_registry_does_not_take_the_packages_of_the_system_s(new_user, publisher, namesake):
    publish(publisher, "demo 1 any")
    new_user.trust(publisher, options=["--system"]).qpkg("install", "demo")
    new_user.trust(namesake).refused(4, "upgrade")


@pytest.mark.parametrize("is_old", [False, True], ids=["fingerprint", "name alone"])
def test_a_renamed_registry_upgrades_repairs_and_locks(demo_user, publisher, namesake, is_old):
    if is_old:
        forget_fingerprints(demo_user)
    swap(demo_user, namesake).trust(publisher, "lab")
    shutil.rmtree(demo_user.folder / "home/.cache")
    shutil.rmtree(demo_user.json("path", "demo")["path"])
    demo_user.qpkg("doctor", "--repair")
    assert demo_user.evaluate("import demo; print(demo.build)") == "1 any"
    demo_user.qpkg("lock")
    (listed,) = json.loads((demo_user.folder / "qpkg.lock").read_text())["registries"]
    assert listed["fingerprint"] == publisher.fingerprint
    publish(publisher, "demo 2 any")
    demo_user.qpkg("upgrade", "--registry", "lab")
    assert demo_user.installed() == {"demo": "2"}
    assert owners(demo_user) == {"demo": ("lab", publisher.fingerprint)}


def test_a_new_name_is_no_change_of_the_environment(demo_user, publisher):
    swap(demo_user, publisher, "lab")
    assert owners(demo_user) == {"demo": ("lab", publisher.fingerprint)}
    assert demo_user.json("upgrade")["added"] == []
    demo_user.qpkg("rollback")
    assert demo_user.installed() == {}


def test_an_upgrade_with_nothing_new_records_the_fingerprints_of_a_kept_environment(new_user):
    kept = shutil.copytree(PROJECT / "tests/format1", new_user.folder / "kept")
    new_user.take_format1_environment()
    (listed,) = json.loads((kept / "home/registries.json").read_text())["registries"]
    fingerprint = listed["fingerprint"]
    new_user.qpkg("registry", "add", "main", kept / "registry", "--fingerprint", fingerprint)
    new_user.qpkg("doctor", "--repair")
    assert new_user.json("upgrade")["added"] == []
    assert set(owners(new_user).values()) == {("main", fingerprint)}
    new_user.qpkg("rollback")
    assert new_user.installed()["demo"] == "1.0"


@pytest.mark.parametrize("is_old", [False, True], ids=["fingerprint", "name alone"])
def test_a_namesake_that_copies_the_build_does_not_take_it_from_a_locks_registry(
    user, publisher, namesake, tmp_path, is_old
):
    (path,) = publish(publisher, "demo 1 any").values()
    user.qpkg("lock", "demo")
    teammate = User(tmp_path / "teammate").make_venv()
    teammate.qpkg("sync", "--lock", user.folder / "qpkg.lock")
    if is_old:
        forget_fingerprints(teammate)
    copy_build(path, publisher, namesake)
    teammate.trust(namesake).qpkg("info", "demo", "--registry", "main")
    assert publisher.fingerprint in teammate.refused(4, "upgrade")
    assert publisher.fingerprint in swap(teammate, namesake).refused(4, "upgrade")


@pytest.mark.parametrize(
    ("first", "is_removed", "second"),
    [([], True, []), (["--system"], True, ["--system"]), (["--system"], False, [])],
    ids=["own", "system's", "system's, shadowed"],
)
def test_the_earlier_holder_of_a_name_keeps_a_package_with_no_fingerprint(
    new_user, publisher, namesake, first, is_removed, second
):
    (path,) = publish(publisher, "demo 1 any").values()
    new_user.trust(publisher, options=first).qpkg("install", "demo")
    forget_fingerprints(new_user)
    copy_build(path, publisher, namesake)
    if is_removed:
        new_user.qpkg("registry", "remove", "main", *first)
    for _ in range(2):
        new_user.trust(namesake, options=second).qpkg("info", "demo", "--registry", "main")
        assert f"--fingerprint {publisher.fingerprint}" in new_user.refused(4, "upgrade")
        new_user.qpkg("registry", "remove", "main", *second)
    publish(publisher, "demo 2 any")
    new_user.trust(publisher).qpkg("upgrade")
    assert new_user.installed() == {"demo": "2"}


def test_a_hidden_registry_of_the_system_s_does_not_inherit_a_package(
    demo_user, publisher, namesake
):
    (archive,) = publisher.registry.glob("archives/*.qpkg")
    forget_fingerprints(demo_user)
    copy_build(archive, publisher, namesake)
    demo_user.trust(namesake, options=["--system"]).qpkg("registry", "remove", "main")
    demo_user.qpkg("info", "demo", "--registry", "main")
    assert f"--fingerprint {publisher.fingerprint}" in demo_user.refused(4, "upgrade")


def test_an_earlier_holder_gets_no_package_that_it_does_not_list(demo_user, namesake):
    forget_fingerprints(demo_user)
    swap(demo_user, namesake)
    (record,) = demo_user.folder.rglob("holders/main.json")
    write(record, "{")
    assert str(record) in demo_user.refused(1, "upgrade")
    record.unlink()
    assert "does not list demo 1" in swap(demo_user, namesake).refused(4, "upgrade")


def test_sync_names_a_registry_that_it_takes_from_the_lock(user, publisher, tmp_path):
    publish(publisher, "demo 1 any")
    user.qpkg("lock", "demo")
    named = f"{publisher.registry}, fingerprint {publisher.fingerprint}"
    assert named not in user.qpkg("sync").stderr
    assert user.json("sync")["lock_registries"] == []
    teammate = User(tmp_path / "teammate").make_venv()
    for options in (["--dry-run"], [], [], ["-q"]):
        assert named in teammate.qpkg("sync", "--lock", user.folder / "qpkg.lock", *options).stderr
    listed = {"name": "main", "url": str(publisher.registry), "fingerprint": publisher.fingerprint}
    for command in ("sync", "lock"):
        result = teammate.json(command, "--lock", user.folder / "qpkg.lock")
        assert result["lock_registries"] == [listed]
    assert '"registry_' not in (user.folder / "qpkg.lock").read_text()


def test_naming_a_registry_moves_no_package_that_is_not_named(demo_user, publisher, namesake):
    publish(publisher, "demo 2 any")
    publish(namesake, "app 1 any", depends={"demo": ">=2"})
    demo_user.trust(namesake, "other").qpkg("install", "app", "--registry", "other")
    assert demo_user.installed() == {"app": "1", "demo": "2"}


def test_the_builtin_registry_goes_on_upgrading_under_a_new_key(new_user, publisher, namesake):
    publish(publisher, "demo 1 any")
    for builtin, command in [(publisher, "install"), (namesake, "upgrade")]:
        prefix = builtin.folder / "qpkg"
        shutil.copytree(builtin.registry, prefix / "share/qpkg/registry")
        (prefix / "bin").mkdir()
        new_user.program = [shutil.copy(QPKG_RELEASE, prefix / "bin")]
        new_user.qpkg(command, "demo")
    assert new_user.installed() == {"demo": "99"}
