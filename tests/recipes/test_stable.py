"""Extensions for torch's stable ABI: how they are recognised, and built for other platforms."""

import json
import shutil

import pytest

from tests.support.archives import files_in, manifest_of
from tests.support.files import site_of, write
from tests.support.maintainer import MATRIX, NEW
from tests.support.paths import CACHE, PROJECT
from tests.support.users import User

RECIPE = PROJECT / "tests/packages/stable"
FOR_2_11 = "-DTORCH_TARGET_VERSION=0x020B000000000000ULL"


def recipe_of(maintainer, *changes, **keys):
    usual = {"sources": ["op.cpp"], "flags": [FOR_2_11], "python_module": False}
    extensions = [{"module": f"m{at}", **usual, **change} for at, change in enumerate(changes)]
    return maintainer.write_recipe("torch-extension", extensions=extensions, **keys)


def builders(maintainer, recipe):
    tasks = json.loads(maintainer.qpkg("matrix", recipe).stdout)
    return {task["build"]: task["os"] for task in tasks}


def test_the_define_gives_one_build_for_each_platform_all_made_on_linux(maintainer):
    named = {"sources": ["op.cu"], "flags": ["-DTORCH_TARGET_VERSION=TORCH_VERSION_2_10_0"]}
    assert builders(maintainer, recipe_of(maintainer, {}, named)) == {
        "linux-x86_64-stable2.11-cpu": "linux",
        "linux-x86_64-stable2.11-cuda13": "linux",
        "linux-aarch64-stable2.11-cpu": "linux",
        "windows-x86_64-stable2.11-cpu": "linux",
        "macos-aarch64-stable2.11-cpu": "linux",
    }


@pytest.mark.parametrize("other", [{"flags": []}, {"python_module": True}])
def test_one_extension_that_is_tied_to_torch_or_python_ties_the_build(maintainer, other):
    assert f"{NEW}-cpu" in maintainer.cells(recipe_of(maintainer, {}, other))


def test_a_define_for_a_later_torch_than_the_stated_one_is_refused(maintainer):
    recipe = recipe_of(maintainer, {}, requires={"torch_stable": "2.10"})
    assert "needs torch 2.11, and" in maintainer.qpkg("matrix", recipe, code=1).stderr


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"python_module": True}, "has a Python module"),
        ({"gcc_flags": ["-fopenmp"]}, "has flags for OpenMP"),
        ({"link_flags": ["-lz"]}, "has `link_flags`"),
    ],
)
def test_what_cannot_be_cross_built_keeps_msvc(maintainer, change, words):
    recipe = recipe_of(maintainer, change, requires={"python_abi3": "3.9"})
    assert list(builders(maintainer, recipe).values()) == ["linux", "windows"]
    said = maintainer.qpkg("build", recipe, "--cell", "linux-aarch64-stable-cpu", code=2).stderr
    assert f"is cross-built, and the recipe {words}" in said


@pytest.mark.torch
@pytest.mark.long
@pytest.mark.parametrize("cross", [[], ["linux-x86_64-cpu"]], ids=["gcc", "zig"])
def test_a_build_from_the_newest_headers_works_and_raises_with_the_oldest_torch(
    maintainer, tmp_path, cross
):
    """With zig, this is how aarch64 gets its builds."""
    rows = [{**row, "cross": cross} if "cross" in row else row for row in MATRIX["torch"]]
    matrix = write(tmp_path / "matrix.json", json.dumps({**MATRIX, "torch": rows}))
    built = maintainer.make(RECIPE, "--cell", "linux-x86_64-stable-cpu", "--matrix", matrix)
    toolchain = manifest_of(built["path"])["toolchain"]
    assert built["tested"] and "torch 2.16" in toolchain and ("zig" in toolchain) == bool(cross)
    maintainer.publish(built["path"])
    oldest = CACHE / "packages/torch2.10"
    user = User(tmp_path / "user").make_venv(oldest / "bin/python").borrow(site_of(oldest))
    user.trust(maintainer).qpkg("install", "stable")
    assert user.run(user.python, RECIPE / "calling.py").stdout.startswith("2.10.")


@pytest.mark.torch
@pytest.mark.long
@pytest.mark.parametrize(("system", "arch"), [("linux", "aarch64"), ("macos", "aarch64")])
def test_a_cross_build_is_for_its_platform_and_the_same_from_anywhere(
    maintainer, tmp_path, system, arch
):
    cell = ("--cell", f"{system}-{arch}-stable-cpu")
    first = maintainer.make(RECIPE, *cell)
    needs = manifest_of(first["path"])["requires"]
    assert (needs["os"], needs["arch"], needs["torch_stable"]) == (system, arch, "2.10")
    assert not first["tested"] and "glibcxx" not in needs
    moved = shutil.copytree(RECIPE, tmp_path / "moved/far/away")
    second = maintainer.make(moved, *cell, "--out", "again", TMPDIR=moved.parent)
    assert files_in(first["path"]) == files_in(second["path"])
