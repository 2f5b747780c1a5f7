"""Environments that share files with a copy, with other users, or with a user's own files."""

import itertools
import os
import shutil
import stat

import pytest

from tests.crash.folders import linked_copy, modes_in, release_with_folders
from tests.crash.scenarios import SCENARIOS, publish_app_and_base
from tests.support.files import contents_of, write
from tests.support.sample_builds import publish

pytestmark = pytest.mark.slow


def bytes_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_linked_copies_each_roll_back_through_their_own_past(user, publisher):
    publish(publisher, *[f"demo {version} any" for version in "1234"])
    user.qpkg("install", "demo==1")
    copy = "--python", linked_copy(user.venv, user.folder / "copy")
    for arguments in (["demo==2"], ["demo==3"], ["demo==4", *copy]):
        user.qpkg("install", *arguments)
    user.qpkg("rollback")
    user.qpkg("rollback", *copy)
    assert user.installed() == {"demo": "2"} and user.json("list", *copy)[0]["version"] == "1"


@pytest.mark.parametrize("name", ["upgrade of a lender", "remove", "mirror to a folder"])
def test_no_change_reaches_a_linked_copy_of_all_that_a_user_has(user, publisher, tmp_path, name):
    scenario = SCENARIOS[name](user, publisher)
    copy = linked_copy(user.folder, tmp_path / "copy")
    before = bytes_in(copy)
    user.qpkg(*scenario.command)
    assert scenario.versions() == scenario.after and bytes_in(copy) == before


def test_a_killed_mirror_goes_on_apart_from_its_linked_copy(user, publisher, faults, tmp_path):
    publish(publisher, "demo 1 any", size=2_500_000)
    injection = {"LD_PRELOAD": faults, "FAULT": "kill", "FAULT_MARK": tmp_path / "injected"}
    for count in itertools.count(1, 5):
        folder = user.folder / str(count)
        folder.mkdir()
        command = ("mirror", "main", folder / "mirror.tar")
        if user.qpkg(*command, code=None, FAULT_AT=count, **injection).returncode == 0:
            break
        before = bytes_in(linked_copy(folder, tmp_path / str(count)))
        user.qpkg(*command)
        assert bytes_in(tmp_path / str(count)) == before, count
    assert count > 25


@pytest.mark.parametrize(("first", "modes"), [(0o022, {0o644, 0o755}), (0o007, {0o660, 0o770})])
def test_a_stricter_umask_hides_nothing_of_an_environment(user, publisher, first, modes):
    release_with_folders(publisher)
    publish(publisher, "other 1 any")
    earlier = os.umask(first)
    try:
        user.qpkg("install", "app")
        release_with_folders(publisher, "2")
        shutil.rmtree(user.folder / "home/.cache")
        os.umask(0o077)
        for command in ("remove app", "install app other", "rollback", "rollback", "upgrade"):
            user.qpkg(*command.split())
            assert modes_in(user.store, user.site) == modes
        user.view.unlink()
        user.qpkg("doctor", "--repair")
    finally:
        os.umask(earlier)
    assert modes_in(user.store) == modes
    cached = (user.folder / "home/.cache").rglob("*")
    unshared = [path for path in cached if path.is_dir() or path.stat().st_nlink == 1]
    assert {stat.S_IMODE(path.stat().st_mode) for path in unshared} == {0o600, 0o700}


def run_as_mere_owner(user, *arguments, **options):
    """As root without the rights that override permissions."""
    if os.getuid() != 0:
        pytest.skip("only root can give files to another user or group")
    setpriv = (shutil.which("setpriv"), "--bounding-set=-all", "--inh-caps=-all")
    groups = options.pop("groups", "0")
    return user.run(*setpriv, "--groups", groups, *user.program, *arguments, **options)


@pytest.mark.parametrize("groups", ["3000", "0"], ids=["a member", "no member"])
def test_a_group_s_permissions_go_to_that_group_alone(user, publisher, groups):
    release_with_folders(publisher)
    publish(publisher, "other 1 any")
    earlier = os.umask(0o007)
    try:
        run_as_mere_owner(user, "install", "other")
        before = set(user.store.rglob("*"))
        for path in [*before, user.view]:
            os.chown(path, -1, 3000)
        os.umask(0o077)
        run_as_mere_owner(user, "install", "app", groups=groups)
    finally:
        os.umask(earlier)
    added = [path.stat() for path in set(user.store.rglob("*")) - before]
    found = {(status.st_gid, stat.S_IMODE(status.st_mode)) for status in added}
    assert found == (
        {(3000, 0o660), (3000, 0o770)} if groups == "3000" else {(0, 0o600), (0, 0o700)}
    )


@pytest.mark.parametrize("name", ["staging", "staging/qpkg-0123456789abcdef"])
def test_what_another_user_s_killed_change_left_is_named(user, publisher, name):
    publish(publisher, "demo 1 any", "other 1 any")
    run_as_mere_owner(user, "install", "demo")
    write(user.store / "staging/qpkg-0123456789abcdef/claim", "")
    (user.store / name).chmod(0o755)
    os.chown(user.store / name, 3000, 3000)
    said = run_as_mere_owner(user, "install", "other", code=1).stderr
    assert f"remove `{user.store / name}`" in said.partition("hint:")[2]


def test_a_user_s_files_in_the_store_and_beside_the_loader_stay(user, publisher):
    release_with_folders(publisher)
    folders = ("staging", "staging/work", "trash", "trash/old", "packages", "packages/mine")
    folders += ("beam", "beam/mine", "current", "current/mine", "packages/a-0123456789abcdef")
    names = ["lock", "view.draft", "history.db.draft", *(f"{each}/notes" for each in folders)]
    paths = [user.store / name for name in names]
    paths += [user.site / "qpkg_loader/notes", user.site / "qpkg.pth.draft"]
    for path in paths:
        write(path, "mine")
    user.qpkg("install", "app")
    for parent in ("beam", "current"):
        paths += bytes_in(
            shutil.copytree(user.store / parent / "app", user.store / parent / "app2")
        )
    before = [path.read_bytes() for path in paths]
    assert user.json("doctor") == []
    user.qpkg("remove", "app")
    assert [path.read_bytes() for path in paths] == before and before.count(b"mine") == 16
    assert not list(user.store.glob("*/app")) and not (user.site / "qpkg.pth").exists()
    assert user.json("doctor") == []


@pytest.mark.parametrize(
    "name", ["beam/app/mix.exs", "current/app/notes", "qpkg.pth", "qpkg_loader/__init__.py"]
)
def test_a_user_s_file_in_the_way_stops_an_install(user, publisher, name):
    release_with_folders(publisher)
    path = write((user.site if name.startswith("qpkg") else user.store) / name, "# mine")
    assert "is in the way" in user.qpkg("install", "app", code=1).stderr
    assert path.read_text() == "# mine" and user.installed() == {}


def test_a_repair_keeps_all_that_it_replaces(user, publisher):
    publish_app_and_base(publisher, 1)
    user.qpkg("install", "app")
    for text in ("# first", "# second"):
        write(user.view, text)
        write(user.site / "qpkg.pth", text)
        user.qpkg("doctor", "--repair")
    for name in (user.view.name, "qpkg.pth"):
        kept = [path.read_text() for path in sorted(user.site.glob(f"{name}.damaged*"))]
        assert kept == ["# first", "# second"]


def test_what_a_killed_qpkg_0_1_left_is_reclaimed(user, publisher):
    publish(publisher, "other 1 any")
    user.qpkg("install", "other")
    before = set(contents_of(user.store))
    (package,) = user.store.glob("packages/other-*")
    shutil.copytree(package, user.store / "staging" / package.name)
    write(user.store / "trash/qpkg-Ab12Cd/package/manifest.json", "")
    user.qpkg("install", "other")
    assert set(contents_of(user.store)) == before


def test_a_replaced_file_keeps_its_mode_and_only_qpkg_s_drafts_go(user):
    user.qpkg("host", "-o", "host.json")
    (user.folder / "host.json").chmod(0o640)
    left = write(user.folder / ".qpkg-0123456789abcdef.draft", "")
    own = [write(user.folder / name, "mine") for name in ("host.json.draft", ".qpkg-notes.draft")]
    user.qpkg("host", "-o", "host.json")
    assert not left.exists() and [path.read_text() for path in own] == ["mine"] * 2
    assert stat.S_IMODE((user.folder / "host.json").stat().st_mode) == 0o640
