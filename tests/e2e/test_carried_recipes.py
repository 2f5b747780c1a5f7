"""The recipes that qpkg carries. All but the first test use a client with those of carried/."""

import json
import os
import shlex
from pathlib import Path

import pytest

from tests.support.archives import manifest_of
from tests.support.commands import output_of
from tests.support.libraries import pip_install
from tests.support.paths import CACHE, PROJECT, QPKG, SANITIZED_BUILD

ADVICE = "`qpkg build toy-kernels` makes a build with the pinned toolchain"


@pytest.fixture
def user(new_user):
    new_user.program = [SANITIZED_BUILD / "tests/e2e/bin/qpkg"]
    pip_install(new_user, "amd-toy", "1.0")
    return new_user


@pytest.fixture
def builder(user):
    user.variables.update(PATH=os.environ["PATH"], QPKG_CI_CACHE=CACHE)
    return user


def test_qpkg_carries_each_recipe_that_names_a_release_on_pypi(new_user):
    recipes = {path: json.loads(path.read_text()) for path in PROJECT.glob("recipes/*/recipe.json")}
    named = {
        path.parent: each for path, each in recipes.items() if "pypi" in each.get("source", {})
    }
    carried = [each["name"] for each in new_user.json("search") if each["registry"] is None]
    assert carried == sorted(recipe["name"] for recipe in named.values())
    program = Path(QPKG).read_bytes()
    files = [path for folder in named for path in folder.rglob("*.*") if path.suffix != ".pyc"]
    assert files and [path for path in files if path.read_bytes() not in program] == []


def test_search_shows_a_recipe_until_a_registry_has_it(user, publisher):
    done = user.qpkg("search", "amd_toy")
    assert done.stdout.split()[:3] == ["toy-kernels", "1.0", "(recipe)"]
    assert "`qpkg build NAME`" in done.stderr
    publisher.release("toy-kernels", requires={"library": "amd-toy==1.0"})
    assert [each["registry"] for each in user.trust(publisher).json("search", "amd")] == ["main"]
    assert user.json("search", "gpu", "--registry", "main") == []


def test_install_and_doctor_say_how_to_build_and_compile_nothing(user):
    assert ADVICE in user.refused(3, "install", "toy-kernels")
    assert "its kernels are `qpkg install toy-kernels`" in user.refused(3, "install", "amd-toy")
    pip_install(user, "toy-gpu", "2.0")
    said = user.qpkg("install").stderr
    assert "for amd-toy 1.0: no registry has `toy-kernels`" in said and ADVICE in said
    assert "For toy-gpu 2.0: nothing, as toy-gpu-kernels needs a GPU" in said
    (finding,) = user.json("doctor", code=1)
    assert finding["remedy"].startswith(ADVICE)
    assert user.installed() == {} and not (user.folder / "dist").exists()
    assert user.json("host")["libraries"] == ["amd-toy==1.0", "toy-gpu==2.0"]


def test_they_say_so_too_where_no_build_of_the_registry_fits(user, publisher):
    publisher.release("toy-kernels", requires={"library": "amd-toy==1.0", "torch": "2.1"})
    assert ADVICE in user.trust(publisher).refused(3, "install", "toy-kernels")
    assert ADVICE in user.qpkg("install").stderr
    user.qpkg("host", "-o", "node.json")
    assert ADVICE not in user.refused(3, "install", "toy-kernels", "--host", "node.json")


def test_another_version_of_the_library_is_refused_early(user):
    pip_install(user, "amd-toy", "1.1")
    said = user.refused(3, "build", "toy-kernels")
    assert "is for amd-toy==1.0; this environment has 1.1" in said
    assert f"after `pip install amd-toy==1.0`, {ADVICE}" in user.qpkg("install").stderr
    assert [finding["level"] for finding in user.json("doctor")] == ["warning"]


def test_a_library_that_pip_moved_past_all_builds_gets_each_way_out_once(user, publisher):
    publisher.release("toy-kernels", requires={"library": "amd-toy==1.0"})
    user.trust(publisher).qpkg("install")
    pip_install(user, "amd-toy", "1.1")
    said = user.refused(3, "upgrade")
    assert said.count("`pip install amd-toy==1.0`") == 1 and "`qpkg remove toy-kernels`" in said


def test_cuda_code_alone_is_not_built_for_a_machine_with_no_gpu(user):
    assert "add `--cell linux-x86_64-cuda13`" in user.refused(3, "build", "toy-gpu-kernels")
    assert "needs a GPU and a torch for CUDA, or `--cell" in user.refused(
        3, "install", "toy-gpu-kernels"
    )


def test_a_path_outranks_the_name(user):
    (user.folder / "toy-kernels").mkdir()
    assert "toy-kernels/recipe.json" in user.refused(1, "build", "toy-kernels")


@pytest.mark.slow
def test_the_command_that_build_prints_installs_just_that_archive(builder, publisher):
    said = builder.qpkg("build", "Toy_Kernels", "--python", ".venv", "--out", "my dist").stderr
    assert "building for the cell `linux-x86_64-cpu`" in said
    _, *command = shlex.split(said.partition("To install it, run: ")[2])
    assert not list(builder.folder.glob("**/*.key"))
    other = publisher.build("toy-kernels")
    builder.refused(4, *(other if word.endswith(".qpkg") else word for word in command))
    builder.qpkg(*command)
    assert builder.evaluate("import toy_kernels; print(toy_kernels.answer())") == "42"
    assert "toy-kernels, already installed" in builder.qpkg("install").stderr
    assert builder.json("doctor") == []

    pip_install(builder, "amd-toy", "1.1")
    publisher.release("toy-kernels", "1.1", requires={"library": "amd-toy==1.1"})
    (finding,) = builder.trust(publisher).json("doctor", code=1)
    assert finding["remedy"] == "run `qpkg install toy-kernels`"
    builder.qpkg("install")
    assert builder.installed() == {"toy-kernels": "1.1"}


@pytest.mark.slow
def test_a_machine_with_a_gpu_gets_code_for_that_gpu_alone(builder, publisher):
    driver = builder.folder / "libcuda.so.1"
    output_of("cc", "-shared", "-fPIC", "-o", driver, PROJECT / "tests/probe/mock_driver.c")
    builder.variables.update(LD_LIBRARY_PATH=builder.folder, MOCK_GPUS="86")
    built = builder.json("build", "toy-kernels", "--sign", publisher.key)
    assert built["build"] == "linux-x86_64-cuda12"
    code = manifest_of(builder.folder / built["path"])["requires"]["cuda"]
    assert (code["sm"], code.get("ptx", [])) == (["86"], [])
    assert built["install"].endswith(publisher.public_key.read_text().split()[-1])
    builder.qpkg(*shlex.split(built["install"])[1:])
