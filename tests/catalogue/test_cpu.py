"""The catalogue's CPU builds, from the farm through nginx to a user with no compiler."""

import json
import os
import time

import pytest

from tests.catalogue.catalogue import (
    MINORS,
    ON_CPU,
    RECIPES,
    Researcher,
    as_builder,
    folder_of,
    linux_cell,
    torch_of,
    write_narrow_matrix,
)
from tests.support.commands import output_of
from tests.support.default_registry import client_with_default
from tests.support.files import write
from tests.support.nginx import Nginx
from tests.support.paths import CACHE, PROJECT, QPKG_RELEASE, TORCH_PYTHON
from tests.support.publisher import Publisher

pytestmark = pytest.mark.long
FOUR = ["deepspeed-kernels", "nncf-kernels", "quanto-kernels", "quark-kernels"]
# So that neither side's time has Python compiling the library.
AS_PIP = ["--compile-bytecode"]
COMPARE = """
import sys, torch
ours, theirs = map(torch.load, sys.argv[1:])
assert ours
torch.testing.assert_close(ours, theirs, rtol=0, atol=0, equal_nan=True)
"""


def run_farm(maintainer, cells):
    """Plans, builds and publishes one cell of each of these recipes."""
    variables = {
        **as_builder(maintainer),
        "PATH": f"{os.path.dirname(QPKG_RELEASE)}:{os.environ['PATH']}",
        "QPKG_FARM_DESTINATION": maintainer.registry,
        "QPKG_FARM_FINGERPRINT": maintainer.fingerprint,
        "QPKG_FARM_MATRIX": write_narrow_matrix(maintainer.folder / "matrix.json"),
    }

    def step(name, *arguments, **more):
        return maintainer.run("bash", PROJECT / "ci/farm" / name, *arguments, **variables, **more)

    planned = json.loads(step("plan", "256", *map(folder_of, cells)).stdout)
    wanted = {(str(folder_of(name)), cell) for name, cell in cells.items()}
    tasks = [task for task in planned if (task["recipe"], task["cell"]) in wanted]
    assert len(tasks) == len(cells)
    for task in tasks:
        said = step("build", task["recipe"], task["cell"], f"cells/{task['id']}").stderr
        assert "its test passed" in said
    plan = write(maintainer.folder / "plan", json.dumps(tasks))
    step("publish", plan, "cells", QPKG_KEY=maintainer.key.read_text())


@pytest.fixture(scope="module")
def maintainer(tmp_path_factory):
    return Publisher(tmp_path_factory.mktemp("farm"), program=QPKG_RELEASE)


@pytest.fixture(scope="module")
def release(maintainer, tmp_path_factory):
    """A client whose default registry has the CPU builds for the newest torch."""
    run_farm(maintainer, {name: linux_cell(name, "cpu") for name in ON_CPU})
    folder = tmp_path_factory.mktemp("release")
    server = Nginx(folder / "nginx", maintainer.registry)
    root = maintainer.registry / "metadata/1.root.json"
    yield client_with_default(folder / "client", f"{server.http}/kernels", root, QPKG_RELEASE)
    server.stop()


@pytest.fixture(scope="module")
def compiling_user(tmp_path_factory):
    """Has every library, a compiler, and no qpkg."""
    return Researcher(tmp_path_factory.mktemp("compiling")).get_libraries(*ON_CPU, options=AS_PIP)


def as_compiler(user):
    """With ninja too. torch would use any ccache that it finds."""
    variables = {**as_builder(user), "CCACHE_DISABLE": "1"}
    return {**variables, "PATH": f"{CACHE / 'envs/newest/bin'}:{variables['PATH']}"}


def own_build_results(user, name):
    """What the library computes when it compiles for itself, and the seconds that both take."""
    variables, recipe, start = as_compiler(user), RECIPES[name], time.monotonic()
    if recipe["kind"] == "wheel":
        wheel = recipe["wheel"]
        install = (CACHE / "tools/bin/uv", "pip", "install", "--python", user.python, "--no-cache")
        more = {**wheel.get("variables", {}), **wheel.get("cpu_variables", {})}
        user.run(*install, "--no-build-isolation", recipe["source"]["pypi"], **variables, **more)
    return user.results(name, **variables)[0], time.monotonic() - start


def test_a_bare_install_is_all_that_four_libraries_take(release, tmp_path):
    user = Researcher(tmp_path / "Jürgen's 项目", release).borrow()
    libraries = [one for name in FOUR for one in RECIPES[name]["test_requires"]]
    pip = (CACHE / "tools/bin/python", "-m", "pip", "--python", user.python)
    output_of(*pip, "install", f"torch=={MINORS[-1]}.0", *libraries)
    found = user.qpkg("doctor", code=1).stdout
    assert all(name in found for name in FOUR)

    print(user.qpkg("install").stderr)
    assert sorted(user.installed()) == FOUR
    for name in FOUR:
        assert user.results(name)[0].exists()
    assert not list(user.folder.glob("home/**/build.ninja"))
    user.qpkg("doctor")


@pytest.mark.parametrize("name", ON_CPU)
def test_it_gives_the_bits_of_the_librarys_own_build(name, release, compiling_user, tmp_path):
    user = Researcher(tmp_path / "user", release).get_libraries(name, options=AS_PIP)
    user.qpkg("install", name)
    ours, seconds = user.results(name, QPKG_NO_JIT="1")
    theirs, first = own_build_results(compiling_user, name)
    later = compiling_user.results(name, **as_compiler(compiling_user))[1]
    output_of(TORCH_PYTHON, "-c", COMPARE, ours, theirs)
    print(f"\n{name}: {seconds:.1f} s; with its own build {first:.1f} s, and then {later:.1f} s")


@pytest.mark.parametrize("minor", MINORS[-3:-1])
def test_the_two_torches_before_the_newest_are_served_too(minor, release, maintainer, tmp_path):
    cells = {name: linux_cell(name, "cpu", [minor]) for name in ON_CPU}
    run_farm(maintainer, {name: cell for name, cell in cells.items() if "stable" not in cell})
    user = Researcher(tmp_path / "user", release, torch_of(cells["nncf-kernels"]))
    user.get_libraries(*ON_CPU).qpkg("install", *ON_CPU)
    for name in ON_CPU:
        assert user.results(name, QPKG_NO_JIT="1")[0].exists()
