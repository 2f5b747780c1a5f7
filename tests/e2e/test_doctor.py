"""What doctor finds, and that what it says to run mends it."""

import os
import shlex
import shutil

import pytest

from tests.support.files import site_of, write

pytestmark = pytest.mark.slow


@pytest.fixture
def folder(user, publisher):
    publisher.release("demo")
    user.qpkg("install", "demo<2")
    return next(user.store.glob("packages/*"))


def only_finding(user, code=1, **variables):
    (finding,) = user.json("doctor", code=code, **variables)
    return finding


def apply_remedy(user, finding):
    user.qpkg(*shlex.split(finding["remedy"].split("`")[1])[1:])
    assert user.json("doctor") == []


def test_a_sound_environment_has_no_problem(user, folder):
    user.evaluate("import demo")
    assert "Checked 1 package, and found no problem" in user.qpkg("doctor").stderr


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: write(folder / "python/demo.py", "version = '6.6'\n"), "has changed"),
        (lambda folder: (folder / "python/demo.py").unlink(), "`python/demo.py` is missing"),
        (shutil.rmtree, "manifest.json"),
    ],
    ids=["changed", "missing", "gone"],
)
def test_damaged_files_are_named_and_mended(user, folder, damage, cause):
    damage(folder)
    finding = only_finding(user)
    assert finding["check"] == "files" and cause in finding["message"]
    apply_remedy(user, finding)
    assert user.json("list")[0]["requested"] == "demo<2"


def test_a_lost_loader_is_put_back(user, folder):
    (user.site / "qpkg.pth").unlink()
    finding = only_finding(user)
    assert finding["check"] == "loader"
    apply_remedy(user, finding)


def overwrite(data):
    return b"no database" * 100


def zero_a_page(data):
    return data[:4096] + bytes(4096) + data[8192:]


def forget_the_format(data):
    return data[:60] + bytes(4) + data[64:]


def corrupt_a_value(data):
    return data.replace(b'"signatures"', b'?signatures"')


@pytest.mark.parametrize("damage", [overwrite, zero_a_page, forget_the_format])
def test_a_damaged_history_is_named_and_mended(user, folder, damage):
    write(user.store / "history.db", damage((user.store / "history.db").read_bytes()))
    finding = only_finding(user)
    assert "history.db" in finding["message"]
    assert "qpkg doctor --repair" in user.refused(1, "remove", "demo")
    apply_remedy(user, finding)
    user.qpkg("remove", "demo")
    user.qpkg("rollback")
    assert user.installed() == {"demo": "1.0"}


@pytest.mark.parametrize("damage", [overwrite, zero_a_page, corrupt_a_value])
def test_a_damaged_memory_of_a_registry_is_named_and_mended(user, folder, damage):
    (database,) = user.folder.glob("home/.local/state/qpkg/*.db")
    write(database, damage(database.read_bytes()))
    assert "qpkg doctor --repair" in user.refused(1, "upgrade")
    (finding,) = [each for each in user.json("doctor", code=1) if each["level"] == "problem"]
    assert database.name in finding["message"]
    apply_remedy(user, finding)
    user.qpkg("upgrade")


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda data: data[:-40], lambda data: data.replace(b"module\tdemo", b"module")],
    ids=["emptied", "cut short", "a line for the loader"],
)
def test_a_damaged_view_is_named_and_made_again(user, folder, damage):
    sound = user.view.read_bytes()
    write(user.view, damage(sound))
    finding = only_finding(user)
    assert user.view.name in finding["message"]
    apply_remedy(user, finding)
    assert user.view.read_bytes() == sound


def test_a_deleted_view_is_not_taken_for_an_empty_environment(user, folder):
    user.view.unlink()
    assert "it is missing" in user.refused(1, "install", "demo")
    apply_remedy(user, only_finding(user))
    assert user.evaluate("import demo; print(demo.version)") == "1.0"


def test_a_folder_that_was_kept_is_checked_before_it_is_used_again(user, folder):
    user.qpkg("remove", "demo")
    write(folder / "python/demo.py", "version = 'altered'")
    user.qpkg("rollback")
    assert user.evaluate("import demo; print(demo.version)") == "1.0"


def test_with_view_and_history_both_lost_it_says_to_install_again(user, folder):
    for path in (user.view, user.store / "history.db"):
        write(path, "neither")
    assert "install your packages again" in user.qpkg("doctor", "--repair").stderr
    assert (user.site / "qpkg-packages.pth.damaged").read_text() == "neither"
    user.qpkg("install", "demo")
    assert user.evaluate("import demo; print(demo.version)") == "1.0"


@pytest.mark.parametrize(
    ("source", "cause"),
    [("import absent", "No module named 'absent'"), ("import os; os.abort()", "code 134")],
)
def test_a_module_that_does_not_load_is_reported(user, publisher, source, cause):
    publisher.release("demo", files={"demo.py": source})
    user.qpkg("install", "demo")
    finding = only_finding(user)
    assert "fails at `import demo`" in finding["message"] and cause in finding["message"]


def test_a_stale_lock_is_a_problem_where_torch_would_wait_on_it(new_user):
    lock = write(new_user.folder / "home/.cache/torch_extensions/py311_cpu/quant_cpu/lock", "")
    new_user.use_torch("torch2.1")
    assert only_finding(new_user, code=0)["level"] == "warning"
    for path in (lock, lock.parent):
        os.utime(path, (0, 0))
    finding = only_finding(new_user)
    assert str(lock) in finding["message"] and "delete that file" in finding["remedy"]
    assert only_finding(new_user.use_torch("newest"), code=0)["level"] == "warning"
    chosen = write(new_user.folder / "builds/fused/lock", "")
    finding = only_finding(new_user, code=0, TORCH_EXTENSIONS_DIR=chosen.parents[1])
    assert str(chosen) in finding["message"]


@pytest.mark.torch
def test_a_package_that_would_still_compile_is_reported(new_user):
    finding = only_finding(new_user.use_torch("newest", "qtorch-0.3.0"))
    assert "`qtorch` compiles at import" in finding["message"]
    apply_remedy(new_user, finding)


def test_an_unreachable_registry_does_not_stop_the_other_checks(user, publisher, folder):
    shutil.rmtree(publisher.registry)
    assert "could not look for prebuilt kernels" in only_finding(user, code=0)["message"]


def test_a_remedy_acts_on_the_environment_that_was_examined(user, folder):
    elsewhere = user.venv.rename(user.folder / "my env")
    (site_of(elsewhere) / "qpkg.pth").unlink()
    (finding,) = user.json("doctor", "--python", elsewhere, code=1)
    user.qpkg(*shlex.split(finding["remedy"].split("`")[1])[1:])
    assert user.json("doctor", "--python", elsewhere) == []


def test_a_loader_that_a_killed_remove_left_is_cleared(user, folder):
    user.qpkg("remove", "demo")
    write(user.site / "qpkg_loader/__init__.py", "")
    apply_remedy(user, only_finding(user))
    assert set(user.site.iterdir()) == {user.store, user.view}
