"""The registry `public`, which a release may come with."""

import json
import shutil

import pytest

from tests.support.default_registry import client_with_default
from tests.support.files import contents_of, write
from tests.support.libraries import pip_install, release_kernels
from tests.support.paths import PROJECT, QPKG_RELEASE
from tests.support.publisher import Publisher

pytestmark = pytest.mark.slow


def root_of(publisher):
    return publisher.registry / "metadata/1.root.json"


@pytest.fixture
def user(new_user, publisher, faulty_server, tmp_path):
    """The publisher's registry is this user's `public`."""
    release_kernels(publisher, "lib", "1")
    prefix = tmp_path / "release"
    new_user.program = [client_with_default(prefix, faulty_server.url, root_of(publisher))]
    return new_user


@pytest.fixture
def private(tmp_path):
    private = Publisher(tmp_path / "private")
    release_kernels(private, "lib", "0.5")
    return private


def order(user):
    return [registry["name"] for registry in user.json("registry", "list")]


def test_a_client_has_none_unless_its_release_does(new_user):
    assert order(new_user) == ["builtin"]
    assert "no registry `public`" in new_user.refused(1, "registry", "remove", "public")


def test_a_bare_install_is_all_that_it_takes(user, publisher, faulty_server):
    listed = {"name": "public", "url": faulty_server.url, "fingerprint": publisher.fingerprint}
    assert order(user) == ["builtin", "public"] and user.json("registry", "list")[1] == listed
    pip_install(user, "lib", "1")
    user.qpkg("install")
    assert [(each["name"], each["registry"]) for each in user.json("list")] == [
        ("lib-kernels", "public")
    ]
    user.qpkg("lock")
    assert json.loads((user.folder / "qpkg.lock").read_text())["registries"] == [listed]


def test_the_built_in_packages_open_no_socket(new_user, publisher, faulty_server, tmp_path):
    publisher.release("libqk", "99")
    program = client_with_default(
        tmp_path / "release", faulty_server.url, root_of(publisher), QPKG_RELEASE
    )
    trace = tmp_path / "trace"
    new_user.program = [shutil.which("strace"), "-f", "-o", trace, "-e", "trace=socket", program]
    write(new_user.folder / "requirements.txt", "qtorch-kernels\n")
    commands = ["install libqk", "install -r requirements.txt", "upgrade", "lock", "sync"]
    for command in [*commands, "install --offline", "doctor --offline"]:
        new_user.qpkg(*command.split())
        assert "socket(" not in trace.read_text(), command
    assert new_user.installed()["libqk"] != "99"
    new_user.qpkg("search")
    assert "socket(" in trace.read_text()


def test_when_it_is_down_only_its_own_packages_fail(user, faulty_server):
    faulty_server.stop()
    write(user.site / "qtorch/__init__.py", "")
    write(user.folder / "requirements.txt", "numpy\nscipy\nqtorch-kernels\n")
    for command in ("install", "doctor", "search", "install -r requirements.txt"):
        assert user.qpkg(*command.split()).stderr.count("going on without registry `public`") == 1
        assert "qtorch-kernels" in user.installed()
    assert "could not read registry `public`" in user.refused(5, "install", "lib-kernels")
    user.refused(5, "search", "--registry", "public")


def test_its_root_is_the_one_in_the_release(user, publisher, private):
    shutil.rmtree(publisher.registry)
    shutil.copytree(private.registry, publisher.registry)
    assert "is not trusted" in user.refused(4, "install", "lib-kernels")
    pip_install(user, "lib", "0.5")
    assert "going on without registry `public`" in user.qpkg("install").stderr
    assert user.installed() == {}


def test_it_takes_no_name_of_a_private_registry(user, private):
    user.trust(private, "lab")
    assert order(user) == ["lab", "builtin", "public"]
    pip_install(user, "lib", "1")
    assert "there are builds for lib 0.5" in user.qpkg("install").stderr
    private.registry.rename(private.folder / "away")
    for command in (["install"], ["install", "lib-kernels"]):
        assert "registry `lab`" in user.refused(5, *command)
    assert user.installed() == {}


def test_a_registry_that_a_lock_brings_comes_before_it(user, private, tmp_path):
    private.trust(private, "lab").qpkg("lock", "lib-kernels", "--prefix", "none")
    private.release("extra", "1")
    shutil.copy(private.folder / "qpkg.lock", user.folder)
    (user.folder / "registry").symlink_to(private.registry)
    user.qpkg("lock", "lib-kernels", "extra", "--upgrade")
    user.qpkg("sync")
    assert user.installed() == {"extra": "1", "lib-kernels": "0.5"}


@pytest.mark.parametrize("options", [[], ["--system"]])
def test_it_can_be_removed_and_brought_back(user, options, tmp_path):
    before = contents_of(tmp_path / "release")
    said = user.qpkg("registry", "remove", "public", *options).stderr
    assert order(user) == ["builtin"] and contents_of(tmp_path / "release") == before
    user.refused(1, "registry", "remove", "public", *options)
    user.qpkg(*said.split("`")[1].split()[1:])
    assert order(user) == ["builtin", "public"]
    user.qpkg("install", "lib-kernels")


def test_a_mirror_or_another_registry_can_replace_it(user, publisher, private, faulty_server):
    user.qpkg("mirror", "public", "copy.tar")
    faulty_server.stop()
    user.qpkg("registry", "add", "public", "copy.tar")
    assert order(user.trust(private, "lab")) == ["lab", "builtin", "public"]
    user.qpkg("install", "lib-kernels", "--registry", "public")
    user.qpkg("registry", "remove", "public")
    assert order(user) == ["lab", "builtin"]
    (user.folder / "home/.config/qpkg/public.removed").unlink()
    assert order(user.trust(publisher, "near", "copy.tar")) == ["lab", "near", "builtin"]
    user.qpkg("registry", "remove", "near")
    assert order(user.trust(private, "public")) == ["lab", "public", "builtin"]


def test_a_release_refuses_a_registry_that_its_root_does_not_sign(publisher, private, tmp_path):
    with pytest.raises(AssertionError, match="is not trusted"):
        client_with_default(tmp_path / "release", publisher.registry, root_of(private))
    assert not (tmp_path / "release/share/qpkg/default").exists()
    release = ["bash", PROJECT / "ci/release", "--key", publisher.key, "--out", tmp_path / "dist"]
    for options, missing in [
        (["--registry", publisher.registry], "there is no root"),
        (["--root", root_of(publisher)], "need the URL"),
    ]:
        assert missing in publisher.run(*release, *options, code=2).stderr


def test_while_it_is_down_compiling_is_not_the_first_advice(user, faulty_server):
    faulty_server.stop()
    pip_install(user, "nncf", "3.4.0")
    said = user.qpkg("install").stderr
    assert "no registry that could be read has `nncf-kernels`" in said
    assert "hint: run this again when registry `public` can be read; or " in said
    assert "hint: check the network" in user.refused(5, "install", "nncf-kernels")
