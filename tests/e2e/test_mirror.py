"""`mirror` to folders and tars: what it copies, and what it leaves."""

import json
import os
import pty
import shutil
import subprocess
import tarfile

import pytest
from tuf.ngclient import Updater

from tests.support.files import flip_byte, write
from tests.support.paths import QPKG_RELEASE
from tests.support.publisher import Publisher
from tests.support.sample_builds import host_file, publish, titles_in
from tests.support.users import User


def files_of(place):
    if place.is_file():
        with tarfile.open(place) as tar:
            return {member.name: tar.extractfile(member).read() for member in tar}
    files = [path for path in place.rglob("*") if path.is_file() and path.name[0] != "."]
    return {str(path.relative_to(place)): path.read_bytes() for path in files}


def installs(folder, publisher, mirror, name="conv"):
    node = User(folder).make_venv().trust(publisher, url=mirror)
    node.qpkg("install", name)
    return node.evaluate(f"import {name}; print({name}.build)")


@pytest.mark.parametrize("name", ["mirror", "mirror.tar"])
def test_a_whole_mirror_is_a_registry_with_the_publishers_own_bytes(
    user, publisher, paths, name, tmp_path
):
    mirror = user.folder / name
    said = user.qpkg("mirror", "main", name)
    assert "9 of 9 archives" in said.stderr and "expires on 20" in said.stderr
    assert said.stdout.endswith(f"--fingerprint {publisher.fingerprint}\n")
    copied, original = files_of(mirror), files_of(publisher.registry)
    assert copied.items() <= original.items()
    assert {*paths.values(), *(f"{path}.minisig" for path in paths.values()), "index.html"} < set(
        copied
    )
    assert [path.name for path in user.folder.glob("mirror*")] == [name]
    assert installs(tmp_path / "node", publisher, mirror) == "2 linux"


def test_python_tuf_and_minisign_accept_a_mirror(user, publisher, paths, nginx, tmp_path):
    user.qpkg("mirror", "main", "mirror")
    shutil.rmtree(publisher.registry)
    (user.folder / "mirror").rename(publisher.registry)
    root = (publisher.registry / "metadata/1.root.json").read_bytes()
    url = f"{nginx.http}/kernels"
    updater = Updater(
        str(tmp_path / "tuf"), f"{url}/metadata", str(tmp_path), f"{url}/targets", bootstrap=root
    )
    with open(updater.download_target(updater.get_targetinfo("packages/conv.json"))) as index:
        assert len(json.load(index)["builds"]) == 6
    publisher.run(
        "minisign", "-V", "-p", publisher.public_key, "-m", publisher.registry / paths["base 1 any"]
    )


@pytest.mark.parametrize(
    "options, expected",
    [
        ("--host cluster.json", {"conv 2 linux-cuda", "base 1 any", "base 2 any", "other 1 linux"}),
        ("--package base", {"base 1 any", "base 2 any"}),
        (
            "--package conv==1",
            {"conv 1 linux", "conv 1 windows", "conv 1 linux-cuda", "base 1 any"},
        ),
        (
            "--package conv --host cluster.json --host laptop.json",
            {"conv 2 linux-cuda", "conv 2 windows", "base 1 any"},
        ),
        ("--package conv --host cluster.json --backend cpu", {"conv 2 linux", "base 1 any"}),
        ("--lock qpkg.lock", {"conv 1 windows", "conv 1 linux-cuda", "base 1 any"}),
        ("--lock qpkg.lock --host laptop.json", {"conv 1 windows", "base 1 any"}),
    ],
)
@pytest.mark.slow
def test_narrowing_takes_what_is_needed_and_every_index(user, paths, options, expected):
    user.qpkg(
        "lock", "conv<2", "--host", host_file(user, "laptop"), "--host", host_file(user, "cluster")
    )
    assert user.json("mirror", "main", "mirror", *options.split())["archives"] == len(expected)
    assert titles_in(user.folder / "mirror", paths) == expected
    assert len(list(user.folder.glob("mirror/targets/packages/*"))) == 3


def test_narrowing_to_nothing_is_an_error(user, paths):
    mirror = ("mirror", "main", "mirror.tar", "--package")
    assert "did you mean `conv`" in user.refused(3, *mirror, "cnov")
    assert "no version for `conv>5`" in user.refused(3, *mirror, "conv>5")
    laptop, server = host_file(user, "laptop"), host_file(user, "server")
    assert "nothing of `other` to mirror for laptop.json" in user.refused(
        3, *mirror, "other", "--host", laptop
    )
    assert list(user.folder.glob("mirror*")) == []
    said = user.qpkg(*mirror, "other", "--host", laptop, "--host", server).stderr
    assert "warning: `other` is left out for laptop.json: no build of it fits" in said


def test_a_dependency_of_another_registry_is_named(user, publisher):
    publish(publisher, "app 1 any", depends={"qtorch-kernels": ""})
    user.qpkg("host", "-o", "here.json")
    for options in ([], ["--host", "here.json"]):
        said = user.qpkg("mirror", "main", "mirror", "--package", "app", *options).stderr
        assert "`qtorch-kernels` is needed, and comes from another registry" in said


def test_a_narrowed_mirror_names_what_it_lacks_and_the_command_adds_it(
    user, publisher, paths, tmp_path
):
    mirror = tmp_path / "mirror"
    user.qpkg("mirror", "main", mirror, "--package", "conv==1")
    node = User(tmp_path / "node").make_venv().trust(publisher, url=mirror)
    said = node.refused(5, "install", "conv")
    assert "conv 2 (linux)" in said and "lacks its archive" in said
    capture, add = said.splitlines()[-1].split("`")[1::2]
    node.qpkg(*capture.split()[1:])
    node.qpkg(*add.replace("ORIGIN", str(publisher.registry)).split()[1:])
    node.qpkg("install", "conv")
    assert node.installed() == {"base": "1", "conv": "2"}


@pytest.mark.parametrize("name", ["mirror", "mirror.tar"])
def test_a_second_run_transfers_only_what_is_new(new_user, publisher, paths, nginx, name):
    mirror = ("mirror", f"{nginx.http}/kernels", name, "--fingerprint", publisher.fingerprint)
    new_user.qpkg(*mirror)
    nginx.requests()
    assert new_user.json(*mirror)["copied_files"] == 0
    assert [path for path in nginx.requests() if "/archives/" in path or "/targets/" in path] == []
    (new,) = publish(publisher, "other 2 linux").values()
    new_user.qpkg(*mirror)
    asked = nginx.requests()
    assert sorted(path for path in asked if "/archives/" in path) == [
        f"/kernels/{new}",
        f"/kernels/{new}.minisig",
    ]
    assert [path.split(".")[1] for path in asked if "/packages/" in path] == ["other"]
    assert new in files_of(new_user.folder / name)


@pytest.mark.parametrize("name", ["mirror", "mirror.tar"])
@pytest.mark.slow
def test_prune_drops_what_is_no_longer_wanted_and_a_dry_run_only_counts(
    user, publisher, paths, name, tmp_path
):
    mirror = user.folder / name
    planned = user.json("mirror", "main", name, "--dry-run")
    assert list(user.folder.glob("mirror*")) == []
    assert user.json("mirror", "main", name) == {**planned, "dry_run": False}
    whole = files_of(mirror)
    assert planned["size"] == sum(
        len(data) for path, data in whole.items() if not path.endswith(".minisig")
    )
    user.qpkg("mirror", "main", name, "--package", "other")
    assert (
        user.json("mirror", "main", name, "--package", "other", "--prune", "--dry-run")[
            "pruned_files"
        ]
        >= 16
    )
    assert files_of(mirror) == whole
    publish(publisher, "base 3 any")
    user.qpkg("mirror", "main", name, "--package", "other", "--prune")
    user.qpkg("mirror", "main", f"fresh-{name}", "--package", "other")
    assert files_of(mirror) == files_of(user.folder / f"fresh-{name}")
    assert installs(tmp_path / "node", publisher, mirror, "other") == "1 linux"


def test_a_mirror_is_mirrored_onward_from_tar_to_folder_to_tar(user, publisher, paths):
    trust = ("--fingerprint", publisher.fingerprint)
    user.qpkg("mirror", "main", "first.tar", "--package", "conv==1")
    said = user.qpkg("mirror", "first.tar", "second", *trust).stderr
    assert "narrowed mirror, and lacks 5 of the 9 archives" in said
    user.qpkg(
        "mirror", "second", "third.tar", "--root", publisher.registry / "metadata/1.root.json"
    )
    assert files_of(user.folder / "third.tar") == files_of(user.folder / "first.tar")
    wanted = ("--package", "conv", "--host", host_file(user, "laptop"))
    assert "conv 2 (windows)" in user.refused(5, "mirror", "second", "fourth", *trust, *wanted)
    user.qpkg("mirror", "main", "second")
    assert not (user.folder / "second/narrowed.json").exists()


@pytest.mark.parametrize(
    "arguments", [["mirror"], ["-C", "mirror", "."], ["--format=pax", "mirror"]]
)
@pytest.mark.slow
def test_a_tar_that_a_user_packed_is_a_registry(user, publisher, arguments, tmp_path):
    name = "n" * 60
    publish(publisher, f"{name} 1 any")
    user.qpkg("mirror", "main", "mirror")
    write(user.folder / "mirror/Liesmich für Jürgen", "")
    subprocess.run(["tar", "cf", tmp_path / "own.tar", *arguments], cwd=user.folder, check=True)
    assert installs(tmp_path / "node", publisher, tmp_path / "own.tar", name) == "1 any"


def test_a_tar_that_was_cut_short_or_compressed_is_named(user, publisher, paths):
    user.qpkg("mirror", "main", "whole.tar")
    whole = (user.folder / "whole.tar").read_bytes()
    add = ("registry", "add", "copy", "--fingerprint", publisher.fingerprint)
    for size in (0, len(whole) // 2, len(whole) // 1024 * 512):
        cut = write(user.folder / "cut.tar", whole[:size])
        assert "cut short" in user.refused(5, *add, cut)
    subprocess.run(["zstd", "-q", user.folder / "whole.tar"], check=True)
    assert "compressed" in user.refused(2, *add, "whole.tar.zst")
    assert "plain `.tar`" in user.refused(2, "mirror", "main", "new.tar.gz")


def test_a_damaged_mirror_is_mended(user, publisher, paths):
    mirror = user.folder / "mirror"
    user.qpkg("mirror", "main", mirror)
    whole = files_of(mirror)
    (index,) = mirror.glob("targets/packages/*.conv.json")
    (targets,) = mirror.glob("metadata/*.targets.json")
    for path in (
        mirror / paths["base 1 any"],
        mirror / f"{paths['base 2 any']}.minisig",
        index,
        targets,
    ):
        flip_byte(path, 40)
    assert user.json("mirror", "main", mirror)["copied_files"] == 4
    assert files_of(mirror) == whole


def test_what_is_not_this_registrys_is_never_overwritten(user, publisher, paths, tmp_path):
    new_user = Publisher(tmp_path / "another")
    page = write(user.folder / "www/index.html", "mine")
    notes = write(user.folder / "notes.tar", "mine")
    before = files_of(new_user.registry), files_of(publisher.registry)
    assert "holds another registry" in user.refused(4, "mirror", "main", new_user.registry)
    assert "holds `index.html`" in user.refused(1, "mirror", "main", "www")
    assert "left as it is" in user.refused(1, "mirror", "main", notes)
    assert "onto itself" in user.refused(
        2, "mirror", "main", publisher.registry, "--prune", "--package", "base"
    )
    assert "web server" in user.refused(2, "mirror", "main", "https://127.0.0.1:1/x")
    assert (files_of(new_user.registry), files_of(publisher.registry)) == before
    assert page.read_text() == notes.read_text() == "mine"
    readme = write(user.folder / "usb/archives/README", "mine")
    shutil.rmtree(readme.parent)
    user.qpkg("mirror", "main", "usb")
    write(readme, "mine")
    user.qpkg("mirror", "main", "usb", "--prune")
    assert readme.exists()


def test_an_address_needs_something_to_vouch_for_it(new_user, publisher):
    assert publisher.fingerprint in new_user.refused(4, "mirror", publisher.registry, "mirror")
    new_user.refused(4, "mirror", publisher.registry, "mirror", "--fingerprint", "0" * 64)
    assert "nor have you a registry `lab`" in new_user.refused(5, "mirror", "lab", "mirror")
    assert not (new_user.folder / "mirror").exists()


def test_the_builtin_registry_is_mirrored_like_any_other(new_user):
    add = new_user.qpkg("mirror", "builtin", "builtin.tar").stdout
    new_user.qpkg("registry", "add", "carried", "builtin.tar", *add.split()[-2:])
    assert new_user.json("install", "qtorch-kernels")["added"][0]["registry"] == "carried"


def test_a_terminal_is_shown_progress(user, publisher):
    publish(publisher, "big 1 any", size=3_000_000)
    ours, theirs = pty.openpty()
    process = user.start(QPKG_RELEASE, "mirror", "main", "mirror", stderr=theirs)
    process.communicate()
    assert b"Mirroring [" in os.read(ours, 65536)
    assert "Mirroring [" not in user.qpkg("mirror", "main", "other").stderr
