"""Which cells a recipe has, and which of them a registry lacks."""

import json

import pytest

from tests.support.archives import files_in
from tests.support.files import write
from tests.support.maintainer import MATRIX, NEW, OLD
from tests.support.paths import PROJECT

LIBRARY = {"name": "one", "into": "lib", "sources": ["one.c"]}
ONE = {"one.c": "int one(void) { return 1; }\n"}


def extension(maintainer, *sources, **keys):
    extensions = [{"module": "demo", "sources": sources, "python_module": False}]
    return maintainer.write_recipe("torch-extension", extensions=extensions, **keys)


def test_plain_c_has_a_cell_for_each_platform_and_python_has_one(maintainer):
    kernels = PROJECT / "recipes/qkernels"
    assert maintainer.cells(kernels) == [cell["id"] for cell in MATRIX["cells"]]
    plain = maintainer.write_recipe("c", libraries=[LIBRARY], requires={"arch": "aarch64"})
    pure = maintainer.write_recipe("python", folder="pure", name="Pure_Python")
    tasks = json.loads(maintainer.qpkg("matrix", plain, pure).stdout)
    assert [(task["recipe"], task["name"], task["cell"], task["os"]) for task in tasks] == [
        (str(plain), "demo", "linux-aarch64-cpu", "linux"),
        (str(plain), "demo", "macos-aarch64-cpu", "linux"),
        (str(pure), "pure-python", "any", "linux"),
    ]


def test_an_extension_has_a_cell_for_each_torch_and_python_and_msvc_needs_windows(maintainer):
    tasks = json.loads(maintainer.qpkg("matrix", extension(maintainer, "op.cpp")).stdout)
    builders = {task["cell"]: task["os"] for task in tasks}
    assert len(builders) == len(tasks) == sum(len(row["python"]) for row in MATRIX["torch"])
    assert builders[f"{OLD}-cpu"] == builders[f"{NEW}-cpu"] == "linux"
    assert builders["windows-x86_64-torch2.5-cp312-cpu"] == "windows"
    assert all(task["build"] == task["cell"] for task in tasks)


def test_a_recipe_narrows_the_matrix(maintainer):
    recipe = extension(maintainer, "op.cu", cells=["*-torch2.1-cp311-*", "*2.16-cp311*"])
    assert maintainer.cells(recipe) == [f"{OLD}-cuda12", f"{NEW}-cuda13"]
    recipe = extension(maintainer, "op.cpp", requires={"torch": "2.1", "python_abi": "cp311"})
    assert maintainer.cells(recipe) == [f"{OLD}-cpu", "windows-x86_64-torch2.1-cp311-cpu"]
    said = maintainer.qpkg("matrix", extension(maintainer, "op.cpp", cells=["*-cuda12"]), code=1)
    assert "`*-cuda12`, which matches none" in said.stderr


def test_the_stable_abi_has_one_cell_for_each_platform_and_cuda(maintainer):
    def cells(source, least):
        return set(
            maintainer.cells(extension(maintainer, source, requires={"torch_stable": least}))
        )

    platforms = ("linux-x86_64", "linux-aarch64", "windows-x86_64", "macos-aarch64")
    assert cells("op.cpp", "2.10") == {f"{platform}-stable-cpu" for platform in platforms}
    assert cells("op.cu", "2.10") == {"linux-x86_64-stable-cuda12", "linux-x86_64-stable-cuda13"}
    assert cells("op.cu", "2.11") == {"linux-x86_64-stable-cuda13"}


@pytest.mark.slow
def test_what_is_published_is_left_out(maintainer):
    keys = {"libraries": [LIBRARY], "cells": ["linux-*"], "requires": {"cpu": ["avx2"]}}
    recipe, pure = maintainer.write_recipe("c", ONE, **keys), maintainer.recipe("pure")
    everything = ["linux-x86_64-cpu", "linux-aarch64-cpu", "any"]
    assert maintainer.cells(recipe, pure, "--missing-from", maintainer.registry) == everything
    maintainer.publish(
        maintainer.make(recipe, "--cell", "linux-x86_64-cpu")["path"],
        maintainer.make(pure, "--cell", "any")["path"],
    )
    maintainer.trust(maintainer)
    for registry in ("main", "registry"):
        assert maintainer.cells(recipe, pure, "--missing-from", registry) == ["linux-aarch64-cpu"]
    maintainer.write_recipe("c", revision=1, **keys)
    assert maintainer.cells(recipe, "--missing-from", "main") == everything[:2]
    assert "neither" in maintainer.qpkg("matrix", recipe, "--missing-from", "x", code=2).stderr


def test_another_matrix_takes_the_place_of_the_built_in_one(maintainer):
    row = {"platform": "linux-x86_64", "torch": "2.6.0", "cxx11_abi": True, "python": ["3.12"]}
    path = write(maintainer.folder / "site.json", json.dumps({**MATRIX, "torch": [row]}))
    recipe = extension(maintainer, "op.cpp")
    assert maintainer.cells(recipe, "--matrix", path) == ["linux-x86_64-torch2.6-cp312-cpu"]
    write(path, json.dumps({**MATRIX, "torch": [{**row, "pyhton": []}]}))
    said = maintainer.qpkg("matrix", recipe, "--matrix", path, code=1).stderr
    assert "site.json" in said and "`torch[0]`" in said and "did you mean `python`?" in said


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("linux-x86_64-torch2.16-cp311-cp", f"did you mean `{NEW}-cpu`?"),
        ("linux-x86_64-cpu", "for another kind of recipe"),
        (f"{NEW}-cuda13", "no device sources"),
    ],
)
def test_a_wrong_cell_is_explained(maintainer, cell, words):
    recipe = extension(maintainer, "op.cpp")
    assert words in maintainer.qpkg("build", recipe, "--cell", cell, code=2).stderr


def test_another_recipes_build_does_not_stand_for_a_python_recipes(maintainer):
    files = {"files": {"python": ["m.py"]}, "provides": {"modules": ["m"]}}
    old, new = (
        maintainer.write_recipe("python", {"m.py": ""}, torch, requires={"torch": torch}, **files)
        for torch in ("2.1", "2.5")
    )
    pure = maintainer.write_recipe("python", {"m.py": ""}, "pure", **files)
    compiled = maintainer.write_recipe("c", ONE, libraries=[LIBRARY])
    library = maintainer.make(compiled)["path"]
    maintainer.publish(maintainer.make(old, "--cell", "any")["path"], library)
    missing = ("--missing-from", maintainer.registry)
    assert [maintainer.cells(one, *missing) for one in (old, new, pure)] == [[], ["any"], ["any"]]

    (pure / "libone.so").write_bytes(files_in(library)["lib/libone.so"])
    maintainer.write_recipe("python", folder="pure", files={"lib": ["libone.so"]})
    maintainer.publish(maintainer.make(pure, "--cell", "any")["path"])
    assert [maintainer.cells(one, *missing) for one in (new, pure)] == [["any"], []]
