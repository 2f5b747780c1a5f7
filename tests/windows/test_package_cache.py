"""Venvs that share a package's files by hard links, also while one of them has its DLL loaded."""

from tests.support.disk_use import overwrite_and_put_the_time_back
from tests.support.wine import WindowsUser
from tests.windows.native_package import release_native

NUMBER = "import native; print(native.number())"


def second_venv(user, python):
    return WindowsUser(user.machine, user.folder / "second").make_venv(python)


def library_of(user):
    (path,) = user.store.glob("packages/*/python/number.dll")
    return path


def cached(user):
    return list(user.machine.home.glob("AppData/Local/cache/qpkg/packages/*"))


def test_a_second_venv_links_a_loaded_package_and_a_clean_waits_for_it(user, publisher, python311):
    release_native(publisher, 1)
    user.qpkg("install", "native")
    running = user.keep_running("import native")
    for archive in publisher.registry.glob("archives/*"):
        archive.unlink()
    second = second_venv(user, python311)
    second.qpkg("install", "native")
    assert library_of(second).samefile(library_of(user)) and second.evaluate(NUMBER) == "1"
    second.qpkg("remove", "native")
    assert second.json("cache", "clean")["packages"] == 0
    second.qpkg("rollback")
    running.communicate()
    assert second.json("cache", "clean")["packages"] == 1 and cached(user) == []
    assert second.evaluate(NUMBER) == "1" and second.json("doctor") == []


def test_a_changed_file_reaches_no_later_install_while_the_package_is_loaded(
    user, publisher, python311
):
    release_native(publisher, 1)
    user.qpkg("install", "native")
    running = user.keep_running("import native")
    overwrite_and_put_the_time_back(library_of(user).with_name("native.py"))
    second = second_venv(user, python311)
    assert "`python/native.py` has changed" in second.qpkg("install", "native").stderr
    assert second.evaluate(NUMBER) == "1" and second.json("doctor") == []
    running.communicate()
    user.qpkg("doctor", "--repair")
    assert library_of(second).samefile(library_of(user)) and len(cached(user)) == 1


def test_a_cache_that_everyone_may_write_is_not_used(user, publisher, python311):
    publisher.release("demo")
    user.qpkg("install", "demo")
    cached(user)[0].parent.chmod(0o777)
    second = second_venv(user, python311)
    second.qpkg("install", "demo")
    (module,) = second.store.glob("packages/*/python/demo.py")
    assert module.stat().st_nlink == 1
