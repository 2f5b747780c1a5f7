"""A yank reaches those who have the build."""

import shlex
import shutil

import pytest

from tests.support.sample_builds import publish
from tests.support.users import User

pytestmark = pytest.mark.slow

TOLD = "demo 2 (any) has been yanked: wrong gradients"


@pytest.fixture
def demo_user(user, publisher):
    publish(publisher, "demo 1 any", "demo 2 any", "other 1 any")
    user.qpkg("install", "demo")
    return user


def yank(publisher, *options):
    options = options or ("--reason", "wrong gradients")
    publisher.qpkg("repo", "yank", publisher.registry, "demo==2", *options, "--key", publisher.key)


def reasons(builds):
    return {each["name"]: each["yanked"] for each in builds if "yanked" in each}


def run_advised_commands(user, advice, *options):
    for command in advice.split("`")[1::2]:
        user.qpkg(*shlex.split(command)[1:], *options)


@pytest.mark.parametrize("spec", ["demo", "demo==2"])
def test_doctor_asks_the_registry_and_its_remedy_replaces_the_build(demo_user, publisher, spec):
    demo_user.qpkg("install", spec)
    yank(publisher)
    (finding,) = demo_user.json("doctor", code=1)
    assert (finding["check"], finding["level"], finding["message"]) == ("yanked", "problem", TOLD)
    run_advised_commands(demo_user, finding["remedy"])
    assert demo_user.installed() == {"demo": "1"} and demo_user.json("doctor") == []


def test_a_known_yank_is_told_with_no_registry_in_reach(demo_user, publisher):
    demo_user.qpkg("lock")
    yank(publisher)
    demo_user.qpkg("upgrade")
    shutil.rmtree(publisher.registry)
    assert "yanked" not in demo_user.qpkg("list").stderr
    rolled_back = demo_user.json("rollback", "--dry-run")
    assert reasons(rolled_back["added"]) == {"demo": "wrong gradients"}
    for command in ("rollback", "list", "install demo", "sync"):
        assert demo_user.qpkg(*command.split(), "-q").stderr.count(TOLD) == 1
    assert reasons(demo_user.json("list")) == reasons(demo_user.json("sync")["yanked"]) != {}
    assert "(yanked)" in demo_user.qpkg("list").stdout
    examined = demo_user.qpkg("doctor", code=1)
    assert TOLD in examined.stdout and "could not ask registry `main`" in examined.stderr


def test_an_install_that_asks_the_registry_learns_of_another_package_s_yank(demo_user, publisher):
    yank(publisher)
    assert TOLD in demo_user.qpkg("install", "other").stderr


def test_a_yank_stays_known_when_the_index_changes_unread(demo_user, publisher):
    yank(publisher)
    demo_user.qpkg("info", "demo")
    for version in "34":
        publish(publisher, f"demo {version} any")
        demo_user.qpkg("search")
        assert TOLD in demo_user.qpkg("list").stderr


def test_a_yank_that_was_undone_is_no_longer_told(demo_user, publisher):
    yank(publisher)
    demo_user.qpkg("doctor", code=1)
    yank(publisher, "--undo")
    assert demo_user.json("doctor") == [] and reasons(demo_user.json("list")) == {}


def test_doctor_asks_a_registry_that_only_the_lock_named(demo_user, publisher, tmp_path):
    demo_user.qpkg("lock")
    teammate = User(tmp_path / "teammate").make_venv()
    shutil.copy(demo_user.folder / "qpkg.lock", teammate.folder)
    teammate.qpkg("sync")
    yank(publisher)
    (finding,) = teammate.json("doctor", code=1)
    assert finding["message"] == TOLD and TOLD in teammate.qpkg("list").stderr
    run_advised_commands(teammate, finding["remedy"])
    assert teammate.installed() == {"demo": "1"}


def advice_in(warning):
    return warning.partition("to replace it")[2].splitlines()[0]


def test_the_advice_lifts_a_lock_s_pin_and_keeps_its_other_requests(demo_user, publisher):
    options = ("--lock", "my own.lock", "--prefix", "elsewhere")
    demo_user.qpkg("lock", "demo==2", "other>=1,<2", *options)
    demo_user.qpkg("sync", *options)
    yank(publisher)
    demo_user.qpkg("info", "demo")
    run_advised_commands(demo_user, advice_in(demo_user.qpkg("sync", *options).stderr))
    listed = demo_user.json("list", "--prefix", "elsewhere")
    assert {each["name"]: each["version"] for each in listed} == {"demo": "1", "other": "1"}
    assert ">=1,<2" in demo_user.qpkg("list", "--prefix", "elsewhere").stdout
    assert demo_user.json("sync", *options)["yanked"] == [] and demo_user.installed() == {
        "demo": "2"
    }


def test_a_published_archive_that_came_as_a_file_is_yanked_too(user, publisher):
    publish(publisher, "demo 1 any")
    recipe = publisher.recipe("demo", version="2")
    built = publisher.qpkg("build", recipe, "--prefix", "none", "--sign", publisher.key)
    archive = publisher.folder / built.stdout.strip()
    publisher.publish(archive)
    user.qpkg("install", archive, "--signer", publisher.public_key)
    assert user.json("doctor") == []
    yank(publisher)
    (finding,) = user.json("doctor", code=1)
    assert finding["message"] == TOLD and TOLD in user.qpkg("list").stderr
    run_advised_commands(user, finding["remedy"])
    assert user.installed() == {"demo": "1"} and user.json("doctor") == []
