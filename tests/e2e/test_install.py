"""Installing, removing, upgrading and rolling back."""

import os
import shutil
import sqlite3
import stat
from pathlib import Path

import pytest

from tests.support.files import contents_of
from tests.support.forged_registry import ForgedRegistry
from tests.support.publisher import Publisher


def test_an_installed_module_imports_and_removing_it_takes_the_loader_too(user, publisher):
    publisher.release("demo", "1.2")
    said = user.qpkg("install", "Demo").stderr
    assert " + demo 1.2 (any)" in said and "(.venv)" in said and "qpkg_loader.activate()" in said
    assert ".venv has no torch" in said
    assert user.evaluate("import demo; print(demo.version)") == "1.2"
    assert (Path(user.qpkg("path", "demo").stdout.strip()) / "python/demo.py").is_file()
    assert " - demo 1.2 (any)" in user.qpkg("remove", "demo").stderr
    assert set(user.site.iterdir()) == {user.store, user.view}
    assert "No module named 'demo'" in user.run(user.python, "-c", "import demo", code=1).stderr


def test_what_is_installed_needs_no_registry(user, publisher):
    publisher.release("demo")
    user.qpkg("install", "demo")
    shutil.rmtree(publisher.registry)
    before = contents_of(user.venv)
    assert "Already installed" in user.qpkg("install", "demo").stderr
    assert user.installed() == {"demo": "1.0"}
    assert contents_of(user.venv) == before
    assert "there is no folder" in user.refused(5, "upgrade")


def test_a_dry_run_writes_nothing(user, publisher):
    publisher.release("demo")
    report = user.json("install", "demo", "--dry-run")
    assert report["dry_run"] and [build["name"] for build in report["added"]] == ["demo"]
    assert not user.store.exists() and not list(user.site.iterdir())


def test_dependencies_come_and_go_with_what_needs_them(user, publisher):
    publisher.publish(
        publisher.build("lib", "1.5"),
        publisher.build("lib", "2.0"),
        publisher.build("app", depends={"lib": ">=1,<2"}),
    )
    assert "lib 2.0 (any) is newer, and was passed over" in user.qpkg("install", "app").stderr
    assert [(b["name"], b["version"], b["requested"]) for b in user.json("list")] == [
        ("app", "1.0", "app"),
        ("lib", "1.5", None),
    ]
    assert "app 1.0 needs lib>=1,<2" in user.refused(1, "remove", "lib")
    conflict = user.refused(3, "install", "lib>=2")
    assert "you asked for lib>=2" in conflict and "needs lib>=1,<2, not lib 2.0" in conflict
    user.qpkg("remove", "app")
    assert user.installed() == {}


def test_two_packages_with_one_module_conflict(user, publisher):
    publisher.release("first")
    publisher.release("second", files={"first.py": ""}, provides={"modules": ["first"]})
    user.qpkg("install", "first")
    assert "provides `first`" in user.refused(3, "install", "second")


@pytest.mark.slow
def test_only_upgrade_moves_a_build_that_still_serves(user, publisher):
    publisher.publish(publisher.build("a"), publisher.build("b"), publisher.build("held"))
    user.qpkg("install", "a", "b", "held<2")
    publisher.publish(*(publisher.build(name, "2.0") for name in ("a", "b", "held", "c")))
    user.qpkg("install", "a", "c")
    assert user.installed() == {"a": "1.0", "b": "1.0", "c": "2.0", "held": "1.0"}
    user.qpkg("upgrade", "a")
    assert user.installed() == {"a": "2.0", "b": "1.0", "c": "2.0", "held": "1.0"}
    assert "you asked for held<2" in user.qpkg("upgrade").stderr
    assert user.installed() == {"a": "2.0", "b": "2.0", "c": "2.0", "held": "1.0"}
    assert "Nothing to upgrade" in user.qpkg("upgrade").stderr


def test_a_later_revision_outdoes_its_version(user, publisher):
    publisher.release("demo")
    user.qpkg("install", "demo")
    publisher.release("demo", revision=1, files={"demo.py": "version = 'mended'"})
    assert " + demo 1.0 (any, revision 1)" in user.qpkg("upgrade").stderr
    assert user.evaluate("import demo; print(demo.version)") == "mended"


def test_a_yanked_build_is_taken_only_by_its_exact_version(user, publisher):
    publisher.publish(publisher.build("demo", "1.0"), publisher.build("demo", "1.1"))
    forged = ForgedRegistry(publisher)
    index = forged.index("demo")
    index["builds"][1]["yanked"] = "wrong ties"
    forged.put_index("demo", index)
    assert "was yanked: wrong ties" in user.qpkg("install", "demo").stderr
    assert user.installed() == {"demo": "1.0"}
    assert "was yanked: wrong ties" in user.qpkg("install", "demo==1.1").stderr
    assert user.installed() == {"demo": "1.1"}


def test_rollback_walks_back_through_the_changes_offline(user, publisher):
    publisher.publish(*(publisher.build("demo", version) for version in "123"))
    assert "no change to undo" in user.refused(1, "rollback")
    for version in "123":
        user.qpkg("install", f"demo=={version}")
    (user.site / "qpkg.pth").unlink()
    user.qpkg("doctor", "--repair")
    shutil.rmtree(publisher.registry)
    assert user.json("rollback", "--dry-run")["added"][0]["version"] == "2"
    for version in "21":
        user.qpkg("rollback")
        assert user.evaluate("import demo; print(demo.version)") == version
        assert user.json("list")[0]["requested"] == f"demo=={version}"
    user.qpkg("rollback")
    assert user.installed() == {} and set(user.site.iterdir()) == {user.store, user.view}
    assert "no change to undo" in user.refused(1, "rollback")


@pytest.mark.slow
def test_generations_go_once_they_are_old_and_not_among_the_last_three(user, publisher):
    publisher.publish(*(publisher.build("demo", version) for version in "12345"))
    for version in "1234":
        user.qpkg("install", f"demo=={version}")
    assert len(list(user.store.glob("packages/*"))) == 4
    with sqlite3.connect(user.store / "history.db") as database:
        database.execute("UPDATE generations SET last_current = last_current - 8 * 86400")
    user.qpkg("install", "demo==5")
    kept = sorted(path.read_text() for path in user.store.glob("packages/*/python/demo.py"))
    assert kept == [f"version = '{version}'\n" for version in "345"]


def test_one_failed_download_installs_none_of_the_request(user, publisher):
    publisher.release("first")
    publisher.release("second").unlink()
    assert "could not install second 1.0" in user.refused(5, "install", "first", "second")


def test_a_moved_environment_works(user, publisher):
    publisher.release("demo")
    user.qpkg("install", "demo")
    moved = user.venv.rename(user.folder / "elsewhere")
    assert (
        user.run(moved / "bin/python", "-c", "import demo; print(demo.version)").stdout == "1.0\n"
    )
    assert user.json("doctor", "--python", moved) == []


def test_files_follow_the_umask(user, publisher):
    publisher.release("demo")
    earlier = os.umask(0o007)
    try:
        user.qpkg("install", "demo")
    finally:
        os.umask(earlier)
    paths = [*user.store.glob("packages/**/*"), user.view, user.site / "qpkg.pth"]
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o660, 0o770}


@pytest.mark.slow
def test_installers_at_once_lose_nothing(user, publisher):
    names = [f"p{number}" for number in range(6)]
    publisher.publish(*map(publisher.build, names))
    processes = [user.start(*user.program, "install", name) for name in names]
    results = [(process.communicate()[1], process.returncode) for process in processes]
    assert [code for _, code in results] == [0] * 6, results
    assert sorted(user.installed()) == names


@pytest.mark.slow
def test_the_first_registry_owns_a_name_and_a_wish_remembers_its_own(user, publisher, tmp_path):
    other = Publisher(tmp_path / "other")
    user.trust(other, "other")
    other.publish(other.build("shared", "9"), other.build("theirs", "1"))
    publisher.release("shared", "1")
    assert "shadows the one in `other`" in user.qpkg("install", "shared", "theirs").stderr
    publisher.release("theirs", "9")
    user.qpkg("upgrade")
    assert user.installed() == {"shared": "1", "theirs": "1"}
    user.qpkg("upgrade", "--registry", "other")
    assert user.installed() == {"shared": "1", "theirs": "1"}
    said = user.qpkg("install", "shared", "--registry", "other").stderr
    assert "shared moves from registry `main` to `other`" in said
    assert user.installed()["shared"] == "9"
    user.qpkg("registry", "remove", "other")
    assert "was installed from registry `other`" in user.refused(1, "upgrade")


def test_an_unreachable_registry_is_not_skipped_for_a_later_one(user, publisher):
    shutil.rmtree(publisher.registry)
    assert "could not read registry `main`" in user.refused(5, "install", "qtorch-kernels")
    user.qpkg("install", "qtorch-kernels", "--registry", "builtin")


def test_an_unknown_package_gets_a_suggestion(user, publisher):
    publisher.release("fastconv")
    assert "did you mean `fastconv`?" in user.refused(3, "install", "fastcnov")
    assert "`qpkg install qtorch-kernels`" in user.refused(3, "install", "qtorch_plus")
    assert "the versions of fastconv are 1.0" in user.refused(3, "install", "fastconv>=2")
    assert "is not installed" in user.refused(3, "remove", "fastconv")


def test_no_fitting_build_is_explained_with_the_way_out(user, publisher):
    publisher.release("fastconv", "1.2", requires={"torch": "2.5", "cpu": ["avx9000"]})
    publisher.release("fastconv", "1.1", requires={"torch": "2.4"})
    publisher.release("fastconv", "1.1", requires={"os": "windows"})
    said = user.refused(3, "install", "fastconv", "--set", "torch=2.5.1")
    assert "no build of `fastconv` fits this machine" in said
    assert "needs avx9000" in said and "needs torch 2.4; this environment has 2.5.1" in said
    assert "and 1 build for other platforms" in said and "with torch 2.4, 1.1 would fit" in said


def test_a_cuda_build_with_no_gpu_here_is_installed_through_set(user, publisher):
    publisher.release("fastconv", requires={"cuda": {"toolkit": "12.4", "sm": ["80", "86"]}})
    no_gpu = ("--set", "gpus=", "--set", "cuda_error=", "--set", "cuda_driver=")
    hint = user.refused(3, "install", "fastconv", *no_gpu).splitlines()[-1]
    assert "--set gpus=8.6 --set cuda_driver=12.4" in hint
    user.qpkg("install", "fastconv", *hint.split("`")[1].split())
    assert user.json("list")[0]["build"] == "cuda12"


def test_search_and_info_describe_what_is_there(user, publisher):
    publisher.release("fastconv", "1.0", summary="Older words")
    publisher.release("fastconv", "1.1", summary="Quick convolutions", requires={"os": "windows"})
    publisher.release("fastconv", "2.0a1", summary="Unfinished")
    (found,) = user.json("search", "CONVOL", "quick")
    assert (found["name"], found["version"], found["registry"]) == ("fastconv", "1.1", "main")
    assert [found["name"] for found in user.json("search", "qtorch_plus")] == ["qtorch-kernels"]
    assert user.json("search", "nothing-like-it") == []
    user.qpkg("install", "fastconv")
    info = user.json("info", "fastconv")
    assert (info["summary"], info["installed"]["version"]) == ("Quick convolutions", "1.0")
    assert [(build["version"], build["fits"]) for build in info["builds"]] == [
        ("2.0a1", True),
        ("1.1", False),
        ("1.0", True),
    ]
    assert "fastconv 1.0 (any)" in user.qpkg("info", "fastconv").stdout


def test_a_view_of_a_later_format_is_refused_untouched(user, publisher):
    publisher.release("demo")
    user.qpkg("install", "demo")
    view = user.view
    view.write_text(view.read_text().replace("qpkg-view\t1", "qpkg-view\t2"))
    assert "upgrade qpkg" in user.refused(1, "remove", "demo")


def test_python_takes_the_loaders_bytecode_as_it_was_installed(user, publisher):
    publisher.release("demo")
    user.qpkg("install", "demo")
    (compiled,) = user.site.glob("qpkg_loader/__pycache__/*")
    script = "import qpkg_loader; print(qpkg_loader.activate.__code__.co_filename)"
    result = user.run(user.python, "-Bv", "-c", script)
    assert f"{compiled} matches" in result.stderr
    assert result.stdout.strip() == str(user.site / "qpkg_loader/__init__.py")
