"""C and C++ programs against libqk, in a prefix that has been moved since it was installed."""

import json
import os
import shlex
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.files import write
from tests.support.paths import PROJECT
from tests.support.users import User

EXAMPLE = PROJECT / "examples/quantize.c"
VERSION = json.loads((PROJECT / "recipes/libqk/recipe.json").read_text())["version"]
PRINTED = "success: 1.25 512\n"
TOOLS = {"PATH": os.environ["PATH"]}


@pytest.fixture
def user(tmp_path):
    # pkgconf escapes a space in `pcfiledir`, and not a quote.
    return User(tmp_path / "My projects")


@pytest.fixture
def package(user):
    user.qpkg("install", "libqk", "--prefix", "first")
    (user.folder / "first").rename(user.folder / "then here")
    return Path(user.json("path", "libqk", "--prefix", "then here")["path"])


@pytest.mark.parametrize("compiler", ["cc -std=c99", "c++ -x c++"])
def test_pkg_config_gives_all_that_a_program_needs(user, package, compiler):
    def ask(*question):
        search = {"PKG_CONFIG_PATH": package / "lib/pkgconfig"}
        return shlex.split(user.run("pkg-config", "qk", *question, **search, **TOOLS).stdout)

    assert ask("--modversion") == [VERSION]
    assert len(EXAMPLE.read_text().splitlines()) == 10
    strict = "-Wall", "-Wextra", "-Wpedantic", "-Werror"
    user.run(*compiler.split(), *strict, EXAMPLE, *ask("--cflags", "--libs"), **TOOLS)
    assert user.run(user.folder / "a.out").stdout == PRINTED


@pytest.mark.parametrize(
    ("example", "printed"), [("mxfp4.c", "success: 96 384\n"), ("matmul.c", "success: 3 -22\n")]
)
def test_an_example_prints_its_result(user, package, example, printed):
    search = {"PKG_CONFIG_PATH": package / "lib/pkgconfig", **TOOLS}
    flags = user.run("pkg-config", "qk", "--cflags", "--libs", **search).stdout
    user.run("cc", "-std=c99", PROJECT / "examples" / example, *shlex.split(flags), **TOOLS)
    assert user.run(user.folder / "a.out").stdout == printed


def configure(user, package, request, **options):
    write(
        user.folder / "CMakeLists.txt",
        f"""cmake_minimum_required(VERSION 3.19)
        project(example C)
        find_package(qk {request} REQUIRED)
        find_package(qk REQUIRED)
        add_executable(example "{EXAMPLE}")
        target_link_libraries(example PRIVATE qk::qk)""",
    )
    return user.run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={package}", **TOOLS, **options)


@pytest.mark.slow
def test_cmake_finds_it(user, package):
    configure(user, package, f"{VERSION} EXACT")
    user.run("cmake", "--build", "build", **TOOLS)
    assert user.run(user.folder / "build/example").stdout == PRINTED
    configure(user, package, "0.5...<99")
    for request in ("99", f"0.1...<{VERSION}"):
        assert f"version: {VERSION}" in configure(user, package, request, code=1).stderr


def release_another(maintainer, version):
    """A libqk that differs from the built-in one in the words for success."""
    folder = maintainer.folder / version
    shutil.copytree(PROJECT / "kernels", folder / "kernels")
    (source,) = [path for path in folder.glob("kernels/cpu/*.c") if '"success"' in path.read_text()]
    write(source, source.read_text().replace('"success"', f'"{version}"'))
    recipe = json.loads((PROJECT / "recipes/libqk/recipe.json").read_text())
    recipe.update(version=version, source={"path": "kernels"})
    maintainer.publish(maintainer.make(write(folder / "recipe.json", json.dumps(recipe)))["path"])


@pytest.mark.slow
def test_a_linked_program_outlasts_the_version_that_it_was_linked_with(user, package, maintainer):
    prefix, store = ("--prefix", "then here"), user.folder / "then here/var/qpkg"
    search = {"PKG_CONFIG_PATH": package / "lib/pkgconfig", **TOOLS}
    flags = user.run("pkg-config", "qk", "--cflags", "--libs", **search).stdout
    user.run("cc", EXAMPLE, *shlex.split(flags), **TOOLS)
    configure(user, package, "1.0")
    user.run("cmake", "--build", "build", **TOOLS)

    def printed():
        return {user.run(user.folder / path).stdout for path in ("a.out", "build/example")}

    (first,) = store.glob("packages/libqk-*")
    release_another(maintainer, "9.0")
    upgrade = "install", "libqk==9.0", "--registry", "main", *prefix
    user.trust(maintainer).qpkg(*upgrade)
    assert printed() == {PRINTED.replace("success", "9.0")}
    user.qpkg("rollback", *prefix)
    assert printed() == {PRINTED}
    user.qpkg(*upgrade)
    for command in ("install", "remove", "install"):
        with closing(sqlite3.connect(store / "history.db")) as database, database:
            database.execute("UPDATE generations SET last_current = 0")
        user.qpkg(command, "qtorch-kernels", *prefix)
    assert not first.exists() and printed() == {PRINTED.replace("success", "9.0")}
    user.qpkg("remove", "libqk", *prefix)
    assert not package.exists()


def test_doctor_mends_the_lasting_folder_and_an_install_adds_it(user, package):
    prefix = "--prefix", "then here"
    (package / "lib/libqk.so").unlink()
    (finding,) = user.json("doctor", *prefix, code=1)
    assert "`current/libqk/lib/libqk.so` is missing" in finding["message"]
    user.qpkg("doctor", "--repair", *prefix)
    assert (package / "lib/libqk.so").is_file()
    # As qpkg 0.1 left it.
    shutil.rmtree(package.parent)
    (package.parents[1] / ".qpkg-kept").unlink()
    assert user.json("doctor", *prefix) == []
    assert (Path(user.json("path", "libqk", *prefix)["path"]) / "lib/libqk.so").is_file()
    user.qpkg("install", "libqk", *prefix)
    assert Path(user.json("path", "libqk", *prefix)["path"]) == package
