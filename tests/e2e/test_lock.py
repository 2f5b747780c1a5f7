"""`lock` and `sync`."""

import json
import shutil

import jsonschema
import pytest

from tests.support.archives import digest_of
from tests.support.files import write
from tests.support.forged_registry import ForgedRegistry
from tests.support.paths import PROJECT, QPKG_RELEASE
from tests.support.publisher import Publisher
from tests.support.sample_builds import host_file, make_archive, publish
from tests.support.users import User

pytestmark = pytest.mark.slow


@pytest.fixture
def teammate(tmp_path):
    return User(tmp_path / "teammate").make_venv()


def lock_text(user):
    return (user.folder / "qpkg.lock").read_text()


def locked_builds(user):
    return {
        profile["name"]: [
            f"{each['name']} {each['version']} {each['build']}" for each in profile["builds"]
        ]
        for profile in json.loads(lock_text(user))["profiles"]
    }


def copy_lock(user, teammate):
    return write(teammate.folder / "qpkg.lock", lock_text(user))


def hosts(user, *names):
    return [word for name in names for word in ("--host", host_file(user, name))]


def test_a_lock_has_exact_builds_for_several_profiles(user, publisher, paths):
    user.qpkg("lock", "conv", *hosts(user, "laptop", "cluster"))
    assert locked_builds(user) == {
        "laptop": ["base 1 any", "conv 2 windows"],
        "cluster": ["base 1 any", "conv 2 linux-cuda"],
    }
    lock = json.loads(lock_text(user))
    jsonschema.validate(
        lock, json.loads((PROJECT / "registry/schemas/lock.schema.json").read_text())
    )
    assert lock["registries"] == [
        {"name": "main", "url": str(publisher.registry), "fingerprint": publisher.fingerprint}
    ]
    assert lock["profiles"][0]["builds"][1]["digest"] in paths["conv 2 windows"]
    assert user.json("sync", "--host", "laptop.json")["added"][1]["build"] == "windows"
    assert user.json("sync", "--host", "cluster.json")["added"][0]["build"] == "linux-cuda"
    said = user.refused(3, "sync")
    assert (
        "laptop: conv 2 (windows)" in said
        and "cluster: conv 2 (linux-cuda)" in said
        and "qpkg lock" in said
    )
    user.qpkg("lock")
    assert list(locked_builds(user).values())[2] == ["base 1 any", "conv 2 linux"]
    user.qpkg("sync")
    assert user.evaluate("import conv; print(conv.build)") == "2 linux"


def test_a_teammate_needs_only_sync(new_user, teammate, publisher, paths, nginx):
    new_user.trust(publisher, url=f"{nginx.http}/kernels").qpkg("install", "conv==1")
    new_user.qpkg("lock")
    copy_lock(new_user, teammate)
    teammate.qpkg("sync")
    assert teammate.json("list") == new_user.json("list")
    assert [each["name"] for each in teammate.json("registry", "list")] == ["builtin"]
    nginx.requests()
    assert "Already in sync" in teammate.qpkg("sync").stderr and nginx.requests() == []
    publish(publisher, "base 1.5 any")
    teammate.qpkg("lock", "--upgrade")
    teammate.qpkg("sync")
    assert teammate.installed() == {"base": "1.5", "conv": "1"}


def test_sync_removes_mends_and_is_rolled_back(user, paths):
    user.qpkg("lock", "conv")
    user.qpkg("install", "other", "base")
    assert len(user.json("sync", "--dry-run")["removed"]) == 2
    user.qpkg("sync")
    assert user.installed() == {"base": "1", "conv": "2"}
    write(user.folder / user.json("path", "conv")["path"] / "python/conv.py", "damaged")
    assert [each["name"] for each in user.json("sync")["restored"]] == ["conv"]
    user.qpkg("sync")
    user.qpkg("rollback")
    assert user.installed() == {"base": "2", "other": "1"}


def test_a_lock_is_stable_until_it_is_upgraded(user, publisher, paths):
    user.qpkg("lock", "other", "conv")
    first = lock_text(user)
    publish(publisher, "conv 3 linux")
    for specs in ([], ["conv", "other"]):
        assert user.json("lock", *specs)["changed"] is False
    assert user.json("lock", "--upgrade", "--dry-run")["changed"] and lock_text(user) == first
    assert "`other` is no longer requested" in user.qpkg("lock", "conv").stderr
    assert list(locked_builds(user).values()) == [["base 1 any", "conv 2 linux"]]
    user.qpkg("lock", "conv<2")
    assert list(locked_builds(user).values()) == [["base 1 any", "conv 1 linux"]]
    user.qpkg("lock", "conv", "--upgrade")
    assert list(locked_builds(user).values()) == [["conv 3 linux"]]


def test_a_lock_does_not_depend_on_the_mirror_that_serves_it(
    new_user, teammate, publisher, paths, nginx
):
    new_user.trust(publisher, url=f"{nginx.http}/kernels").qpkg("lock", "conv")
    mirror = teammate.folder / "carried.tar"
    new_user.qpkg("mirror", "main", mirror, "--lock", "qpkg.lock")
    nginx.stop()
    copy_lock(new_user, teammate)
    teammate.refused(5, "sync")
    teammate.trust(publisher, "site", url=mirror)
    assert {each["registry"] for each in teammate.json("sync")["added"]} == {"site"}
    teammate.qpkg("lock", "--upgrade")
    assert lock_text(teammate) == lock_text(new_user)


def test_a_mirror_beside_the_lock_travels_with_it(new_user, teammate, publisher, paths):
    project = new_user.folder / "project"
    new_user.qpkg(
        "mirror",
        publisher.registry,
        project / "vendor/kernels.tar",
        "--fingerprint",
        publisher.fingerprint,
    )
    new_user.trust(publisher, url=project / "vendor/kernels.tar")
    new_user.qpkg("lock", "conv", "--lock", project / "qpkg.lock")
    teammate.qpkg("sync", "--lock", project.rename(teammate.folder / "moved") / "qpkg.lock")
    assert teammate.installed() == {"base": "1", "conv": "2"}


def test_a_mirror_that_lacks_a_locked_build_gives_the_command(user, teammate, publisher, paths):
    user.qpkg("lock", "conv")
    user.qpkg("mirror", "main", teammate.folder / "mirror", "--package", "base")
    copy_lock(user, teammate)
    said = teammate.trust(publisher, url="mirror").refused(5, "sync")
    assert "conv 2 (linux)" in said and said.endswith("--lock qpkg.lock`\n")


def test_a_registry_of_the_same_name_does_not_stand_in_for_the_locked_one(
    user, teammate, paths, tmp_path
):
    impostor = Publisher(tmp_path / "impostor")
    publish(impostor, "conv 2 linux")
    user.qpkg("lock", "conv")
    lock = copy_lock(user, teammate)
    theirs = lock.read_text()
    lock.write_text(theirs.replace("/publisher/", "/impostor/"))
    assert "does not have the fingerprint" in teammate.trust(impostor).refused(4, "sync")
    lock.write_text(theirs)
    added = teammate.json("sync")["added"]
    assert added[1]["digest"] in paths["conv 2 linux"] and added[1]["registry"].startswith("main-")


def test_a_registry_cannot_swap_the_bytes_under_a_locked_digest(user, publisher):
    (path,) = publish(publisher, "demo 1 any").values()
    user.qpkg("lock", "demo")
    swapped = make_archive(publisher, "demo", "1", "any", size=10).read_bytes()
    write(publisher.registry / path, swapped)
    forged = ForgedRegistry(publisher)
    index = forged.index("demo")
    index["builds"][0].update(size=len(swapped), chunks=[digest_of(swapped)])
    forged.put_index("demo", index)
    assert "other bytes under the digest" in user.refused(4, "sync")


def test_a_yanked_build_is_synced_with_a_warning(user, publisher, paths):
    user.qpkg("lock", "other")
    forged = ForgedRegistry(publisher)
    index = forged.index("other")
    index["builds"][0]["yanked"] = "it rounds wrongly"
    forged.put_index("other", index)
    for command in ("sync", "lock"):
        assert "yanked: it rounds wrongly" in user.qpkg(command).stderr


def test_a_recreated_venv_is_synced_from_the_cache_however_late(user, publisher, paths):
    user.qpkg("install", "conv")
    user.qpkg("lock")
    shutil.rmtree(user.venv)
    shutil.rmtree(publisher.registry)
    user.make_venv().shift_clock("+4000d")
    user.qpkg("sync")
    assert user.installed() == {"base": "1", "conv": "2"}


def test_a_profile_that_another_would_hide_goes_first(user, paths):
    user.qpkg("lock", "conv", *hosts(user, "server", "cluster"))
    assert list(locked_builds(user)) == ["cluster", "server"]


def test_a_lock_on_the_builtin_registry_names_the_qpkg_that_has_it(new_user, teammate):
    new_user.qpkg("lock", "qtorch-kernels")
    version = new_user.qpkg("--version").stdout.split()[1]
    assert json.loads(lock_text(new_user))["registries"] == [{"name": "builtin", "qpkg": version}]
    new_user.qpkg("sync")
    copy_lock(new_user, teammate).write_text(
        lock_text(new_user).replace(f'"qpkg": "{version}"', '"qpkg": "0.0.7"')
    )
    teammate.program = [shutil.copy(QPKG_RELEASE, teammate.venv / "bin")]
    assert "built-in registry of qpkg 0.0.7" in teammate.refused(3, "sync")
    add = new_user.qpkg(
        "mirror", "builtin", teammate.folder / "old.tar", "--lock", "qpkg.lock"
    ).stdout
    teammate.qpkg(*add.split()[1:])
    teammate.qpkg("sync")
    assert teammate.installed() == new_user.installed()


@pytest.mark.parametrize(
    "edit, cause",
    [
        (lambda text: text.replace('"format": 1', '"format": 2', 1), "upgrade qpkg"),
        (
            lambda text: text.replace('"spec": "conv"', '"spec": "conv>2"'),
            "has no build for `conv>2`",
        ),
        (
            lambda text: text.replace('"name": "base"', '"name": "bass"'),
            "has no build for `base<2`",
        ),
        (lambda text: text.replace('"name": "main"', '"name": "mine"'), "not among `registries`"),
        (lambda text: text.replace('  "requests"', '<<<<<<< HEAD\n  "requests"'), "merge conflict"),
        (lambda text: text.encode("utf-16")[:-1], "UTF-16"),
        (lambda text: text[:200], "line "),
    ],
)
def test_a_faulty_lock_is_named_and_left_as_it_is(user, paths, edit, cause):
    user.qpkg("lock", "conv")
    lock = write(user.folder / "qpkg.lock", edit(lock_text(user)))
    before = lock.read_bytes()
    for command in ("sync", "lock", "mirror main mirror --lock qpkg.lock"):
        assert cause in user.refused(1, *command.split())
    assert lock.read_bytes() == before


def test_a_lock_as_git_checks_it_out_on_windows_is_read_and_not_rewritten(user, paths):
    assert "qpkg lock" in user.refused(1, "sync")
    assert "nothing to lock" in user.refused(2, "lock")
    user.qpkg("lock", "conv")
    saved = b"\xef\xbb\xbf" + lock_text(user).strip().replace("\n", "\r\n").encode()
    lock = write(user.folder / "qpkg.lock", saved)
    user.qpkg("sync")
    user.qpkg("lock")
    assert lock.read_bytes() == saved and user.installed() == {"base": "1", "conv": "2"}


def test_a_gpu_machine_is_never_locked_to_another_machines_cpu_build(user, paths):
    user.qpkg("install", "conv")
    user.qpkg("lock")
    cluster = hosts(user, "cluster")
    assert "does not use the GPU; its profile has none" in user.qpkg("sync", *cluster).stderr
    user.qpkg("lock", *cluster)
    assert locked_builds(user)["cluster"] == ["base 1 any", "conv 2 linux-cuda"]
    for name, build in [("server", "conv 2 linux"), ("cluster", "conv 2 linux-cuda")]:
        shutil.copy(user.folder / host_file(user, name), user.folder / "node.json")
        user.qpkg("lock", "--host", "node.json")
        assert build in locked_builds(user)["node"]


def test_a_teammates_profile_keeps_to_the_locks_registry(
    user, teammate, publisher, paths, tmp_path
):
    own = Publisher(tmp_path / "own")
    publish(own, "conv 9 linux")
    user.qpkg("lock", "conv", *hosts(user, "laptop"))
    copy_lock(user, teammate)
    publish(publisher, "conv 3 linux")
    teammate.trust(own, "own").qpkg("install", "conv")
    assert "conv is 2 in profile `laptop` and 3 in" in teammate.qpkg("lock").stderr
    assert list(locked_builds(teammate).values())[1] == ["conv 3 linux"]


def test_naming_the_registry_writes_its_new_url(user, teammate, publisher, paths):
    user.qpkg("mirror", "main", "usb.tar")
    user.trust(publisher, url="usb.tar").qpkg("lock", "conv")
    copy_lock(user, teammate)
    assert f"add main URL --fingerprint {publisher.fingerprint}" in teammate.refused(5, "sync")
    user.trust(publisher).qpkg("lock", "--registry", "main")
    copy_lock(user, teammate)
    teammate.qpkg("sync")


def test_a_lock_replaces_no_file_but_a_lock(user, publisher, paths):
    profile = user.folder / host_file(user, "server")
    for other in (publisher.key, profile, write(user.folder / "qpkg.lock.draft", "my notes")):
        before = other.read_bytes()
        assert "`--lock FILE` names another" in user.refused(1, "lock", "conv", "--lock", other)
        user.qpkg("lock", "conv", "--lock", user.folder / "qpkg.lock")
        assert other.read_bytes() == before
        (user.folder / "qpkg.lock").unlink()


@pytest.mark.parametrize(
    "path, command",
    [("qpkg.lock", "lock other"), ("home/.config/qpkg/registries.json", "registry remove main")],
)
def test_a_link_to_a_lock_or_to_the_registries_stays(user, paths, path, command):
    user.qpkg("lock", "conv")
    link = user.folder / path
    shared = link.rename(user.folder / "shared.json")
    link.symlink_to(shared)
    before = shared.read_text()
    user.qpkg(*command.split())
    assert link.is_symlink() and shared.read_text() != before


def test_a_link_that_leads_nowhere_is_not_replaced(user, publisher, paths):
    for path, command in [
        ("qpkg.lock", ["lock", "conv"]),
        (
            "home/.config/qpkg/registries.json",
            ["registry", "add", "lab", publisher.registry, "--fingerprint", publisher.fingerprint],
        ),
    ]:
        link = user.folder / path
        link.unlink(missing_ok=True)
        link.symlink_to(user.folder / "unmounted/file")
        assert "leads to no file" in user.refused(1, *command) and link.is_symlink()
