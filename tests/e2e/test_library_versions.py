"""A build that answers the JIT calls of one release of a library."""

import json

import pytest

from tests.support.files import write
from tests.support.libraries import pip_install, release_kernels
from tests.support.sample_builds import LINUX, titles_in


@pytest.fixture(autouse=True)
def kernels(publisher):
    release_kernels(publisher, "some-lib", "1.0", "2.0")


def locked(user):
    profiles = json.loads((user.folder / "qpkg.lock").read_text())["profiles"]
    return [(each["host"].get("libraries"), each["builds"][0]["version"]) for each in profiles]


@pytest.mark.parametrize("version", ["1.0", "1", "1.0.0+cu130"])
def test_the_build_is_for_the_version_that_is_installed(user, version):
    pip_install(user, "some-lib", version)
    said = user.qpkg("install", "some-lib-kernels").stderr
    assert user.installed() == {"some-lib-kernels": "1.0"}
    assert "is for some-lib 2.0; this environment has 1" in said


def test_an_editable_install_has_its_version_in_its_metadata(user):
    write(user.folder / "checkout/Some.Lib.egg-info/PKG-INFO", "Name: Some.Lib\r\nVersion: 1.0\r\n")
    (user.site / "some_lib-2.0.dist-info").mkdir()
    user.borrow(user.folder / "checkout").qpkg("install", "some-lib-kernels")
    assert user.installed() == {"some-lib-kernels": "1.0"}


def test_a_host_without_the_library_gets_the_newest(user):
    assert "and no some-lib; " in user.qpkg("install", "some-lib-kernels").stderr
    assert user.installed() == {"some-lib-kernels": "2.0"}


def test_upgrade_follows_pip_down_and_up(user):
    user.qpkg("install", "some-lib-kernels")
    for version, other in (("1.0", "2.0"), ("2.0", "1.0")):
        pip_install(user, "some-lib", version)
        (finding,) = user.json("doctor", code=1)
        assert f"is for some-lib {other}; this environment has {version}" in finding["message"]
        assert finding["remedy"] == "run `qpkg upgrade some-lib-kernels`"
        user.qpkg("upgrade")
        assert user.installed() == {"some-lib-kernels": version}
    assert "is for some-lib 1.0; this environment has 2.0" in user.qpkg("rollback").stderr


@pytest.mark.parametrize("version", ["1.0.post1", "2.0rc1", "3"])
def test_a_version_with_no_build_is_told_which_there_are(user, version):
    pip_install(user, "some-lib", version)
    said = user.refused(3, "install", "some-lib-kernels")
    assert "there are builds for some-lib 2.0, 1.0" in said
    assert "after `pip install some-lib==2.0`, 2.0 would fit" in said
    assert [build["fits"] for build in user.json("info", "some-lib-kernels")["builds"]] == [0, 0]


def test_a_lock_follows_the_library_and_names_no_other(user):
    pip_install(user, "unrelated", "5")
    pip_install(user, "some-lib", "1.0")
    user.qpkg("lock", "some-lib-kernels")
    assert locked(user) == [(["some-lib==1.0"], "1.0")]
    pip_install(user, "some-lib", "2.0")
    assert "run `pip install some-lib==1.0`; or `qpkg lock`" in user.refused(3, "sync")
    user.qpkg("lock")
    assert locked(user) == [(["some-lib==2.0"], "2.0")]
    user.qpkg("sync")
    assert user.installed() == {"some-lib-kernels": "2.0"}


def test_a_profile_names_the_version_for_its_machine(user, publisher):
    pip_install(user, "some-lib", "2.0")
    profile = {"format": 1, **LINUX, "libraries": ["Some_Lib==1.0", "unrelated==5"]}
    write(user.folder / "node.json", json.dumps(profile))
    user.qpkg("lock", "some-lib-kernels", "--host", "node.json")
    assert locked(user) == [(["some-lib==1.0"], "1.0")]
    builds = user.json("info", "some-lib-kernels")["builds"]
    paths = {build["version"]: f"archives/{build['digest']}.qpkg" for build in builds}
    user.qpkg("mirror", "main", "copy", "--host", "node.json")
    assert titles_in(user.folder / "copy", paths) == {"1.0"}
    user.qpkg("install", "some-lib-kernels", "--set", "libraries=some-lib==1.0")
    assert user.installed() == {"some-lib-kernels": "1.0"}


def test_a_recipe_names_one_release(publisher):
    recipe = publisher.recipe("demo", requires={"library": "some-lib>=1"})
    said = publisher.qpkg("build", recipe, "--prefix", "none", code=1).stderr
    assert 'should look like "nncf==3.4.0"' in said


def test_search_finds_a_package_by_its_library(user, publisher):
    publisher.release("fast", requires={"library": "amd.Thing==1"})
    (found,) = user.json("search", "amd_thing")
    assert (found["name"], found["libraries"]) == ("fast", ["amd-thing"])
    assert "its kernels are `qpkg install fast`" in user.refused(3, "install", "amd-thing")
