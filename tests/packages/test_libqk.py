"""C and C++ programs against libqk, in a prefix that has been moved since it was installed."""

import json
import os
import shlex
from pathlib import Path

import pytest
from world import PROJECT, User, write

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
