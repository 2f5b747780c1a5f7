"""Each way to get qpkg ends in kernels that import, with no network and the checkout gone."""

import shutil
import sys

import pytest

from tests.release.artifacts import (
    ROUND_SOME_NUMBERS,
    ROUNDED,
    SYSTEM_PATH,
    TOOLS,
    artifact,
    cut_off,
)
from tests.support.files import write
from tests.support.paths import PROJECT
from tests.support.users import User

pytestmark = pytest.mark.long

WHEEL = "qpkg-*manylinux*x86_64.whl"


def pip(user, *arguments, **variables):
    command = [TOOLS / "pip", "--python", user.python, "--disable-pip-version-check"]
    return user.run(*command, *arguments, **variables)


def kernels_work(user):
    return user.run(*cut_off(), user.python, "-c", ROUND_SOME_NUMBERS).stdout.strip() == ROUNDED


def check_kernels_install_and_stay(user, *qpkg):
    user.run(*cut_off(), *qpkg, "install", "qtorch-kernels")
    assert kernels_work(user)

    stray = write(user.site / "stray-1.dist-info/METADATA", "Name: stray\nVersion: 1\n")
    write(stray.with_name("RECORD"), "stray-1.dist-info/METADATA,,\nstray-1.dist-info/RECORD,,\n")
    write(user.folder / "pyproject.toml", '[project]\nname = "study"\nversion = "1"\n')
    user.run(TOOLS / "uv", "sync", "--offline", "--python", user.python)
    assert not list(user.site.glob("*.dist-info")), "uv should have pruned all that it knows"
    assert kernels_work(user)


def test_the_user_who_is_cut_off_has_no_checkout_and_no_network(user):
    script = "import os, socket, sys; print(os.listdir(sys.argv[1]), *socket.if_nameindex())"
    seen = user.run(*cut_off(), user.python, "-c", script, PROJECT).stdout
    assert seen.startswith("[] (1, 'lo')") and "eth" not in seen


def test_from_the_wheel(user):
    pip(user, "install", "--no-index", artifact(WHEEL))
    check_kernels_install_and_stay(user, user.venv / "bin/qpkg")


def test_from_the_wheel_as_a_uv_tool(user):
    user.run(TOOLS / "uv", "tool", "install", "--offline", "-p", sys.executable, artifact(WHEEL))
    check_kernels_install_and_stay(user, user.folder / "home/.local/bin/qpkg")


def test_from_the_tar_gz(user, client):
    check_kernels_install_and_stay(user, client)


def test_from_the_deb(user):
    root = user.folder / "root"
    # The package's one dependency is met by the system that the test runs on.
    facts = "Package: libc6\nStatus: install ok installed\nVersion: 2.17\nArchitecture: amd64\n"
    write(root / "var/lib/dpkg/status", facts + "Maintainer: none\nDescription: none\n")
    write(root / "var/lib/dpkg/info/libc6.list", "")
    dpkg = [shutil.which("dpkg"), "--root", root, "--force-not-root", "--log", root / "log"]
    user.run(*dpkg, "--install", artifact("*_amd64.deb"), PATH=SYSTEM_PATH)
    assert user.run(*dpkg, "--verify", "qpkg", PATH=SYSTEM_PATH).stdout == ""
    assert b"Daniel Stenberg" in (root / "usr/share/doc/qpkg/copyright").read_bytes()
    check_kernels_install_and_stay(user, root / "usr/bin/qpkg")

    user.run(*dpkg, "--remove", "qpkg", PATH=SYSTEM_PATH)
    assert not (root / "usr").exists()
    assert kernels_work(user)


def test_from_a_git_url(user, tmp_path):
    """Builds what is committed, not what is in the working tree."""
    clone, git = tmp_path / "clone", shutil.which("git")
    # A repository of its own, since the checkout may be shallow, and pip cannot clone such a one.
    user.run(git, "-C", PROJECT, "archive", "--output", tmp_path / "sources.tar", "HEAD")
    shutil.unpack_archive(tmp_path / "sources.tar", clone)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for step in (["init"], ["add", "."], [*author, "commit", "--message=Sources"]):
        user.run(git, "-C", clone, *step, PATH=SYSTEM_PATH)
    pip(user, "install", "--no-index", f"git+{clone.as_uri()}", PATH=SYSTEM_PATH)
    shutil.rmtree(clone)
    check_kernels_install_and_stay(user, user.python, "-m", "qpkg")


def test_python_m_qpkg_installs_for_that_python_whatever_is_active(user, tmp_path):
    other = User(tmp_path / "other").make_venv()
    pip(user, "install", "--no-index", artifact(WHEEL))
    other.run(user.python, "-m", "qpkg", "install", "qtorch-kernels", VIRTUAL_ENV=other.venv)
    assert kernels_work(user) and not other.store.exists()
    assert "absent" in other.run(user.python, "-m", "qpkg", "install", "absent", code=3).stderr


def test_python_m_qpkg_finds_the_program_under_pip_s_target(user):
    pip(user, "install", "--no-index", "--target", "libraries", artifact(WHEEL))
    user.run(user.python, "-m", "qpkg", "install", "qtorch-kernels", PYTHONPATH="libraries")
    assert kernels_work(user)


def test_python_m_qpkg_says_so_when_the_program_is_gone(user):
    pip(user, "install", "--no-index", artifact(WHEEL))
    (user.venv / "bin/qpkg").unlink()
    errors = user.run(user.python, "-m", "qpkg", code=1).stderr
    assert "is missing" in errors and "Traceback" not in errors


def test_pip_uninstall_leaves_no_file(user):
    before = {path for path in user.venv.rglob("*") if path.is_file()}
    pip(user, "install", "--no-index", artifact(WHEEL))
    pip(user, "uninstall", "--yes", "qpkg")
    assert {path for path in user.venv.rglob("*") if path.is_file()} == before
