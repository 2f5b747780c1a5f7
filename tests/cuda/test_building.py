"""`qpkg build --cell`, on a small recipe with a device source."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.cuda.kernels_package import qpkg, succeed
from tests.support.paths import CACHE, PROJECT, TOOLCHAINS

CELL = "linux-x86_64-cuda13"
SOURCES = {
    "scale.cu": '#include "factor.h"\nextern "C" __global__ void scale(int *x) { *x *= FACTOR; }\n',
    "factor.h": "#define FACTOR 2\n",
    "plain.c": "int plain(void) { return 1; }\n",
    "launch.c": "#include <stdint.h>\nextern const uint64_t scale_fatbin[];\n"
    "const void *image(void) { return scale_fatbin + QPKG_CUDA - 1; }\n",
}


def write_recipe(folder, **changes):
    cuda = {"device": ["scale.cu"], "sources": ["launch.c"], **changes}
    library = {"name": "demo", "into": "lib", "sources": ["plain.c"], "cuda": cuda}
    if cuda["device"] is None:
        del library["cuda"]
    recipe = {"format": 1, "name": "demo", "version": "1.0", "summary": "A demo", "kind": "c"}
    (folder / "recipe.json").write_text(json.dumps({**recipe, "libraries": [library]}))


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "with a space"
    folder.mkdir()
    for name, text in SOURCES.items():
        (folder / name).write_text(text)
    write_recipe(folder)
    return folder


def build(folder):
    """The archive's bytes, and whether device code was compiled for it."""
    done = succeed(folder, "build", ".", "--cell", CELL, "-v")
    assert Path(done.stdout.strip()).name == f"demo-1.0-{CELL}.qpkg"
    return (folder / done.stdout.strip()).read_bytes(), " -fatbin " in done.stderr


def test_device_code_is_compiled_again_only_when_it_could_differ(folder):
    first, compiled = build(folder)
    assert compiled
    moved = Path(shutil.copytree(folder, folder.with_name("moved")))
    assert build(moved) == (first, False)

    (entry,) = (moved / "home/cache/fatbins").iterdir()
    entry.write_bytes(entry.read_bytes()[:-100])
    assert build(moved) == (first, True)

    (folder / "factor.h").write_text("#define FACTOR 3\n")
    second, compiled = build(folder)
    assert compiled and second != first
    write_recipe(folder, flags=["--fmad=false"])
    assert build(folder)[1]


def test_a_header_that_only_one_architecture_reads_counts_too(folder):
    source = '#if __CUDA_ARCH__ == 1000\n#include "rare header.h"\n#endif\n' + SOURCES["scale.cu"]
    (folder / "scale.cu").write_text(source)
    (folder / "rare header.h").touch()
    build(folder)
    (folder / "rare header.h").write_text("#error a new mistake\n")
    done = qpkg(folder, "build", ".", "--cell", CELL)
    assert done.returncode == 1
    assert "scale.cu` failed" in done.stderr and "a new mistake" in done.stderr


def test_an_edit_during_compilation_is_not_cached(folder):
    nvcc = folder / "cuda13/bin/nvcc"
    nvcc.parent.mkdir(parents=True)
    nvcc.write_text(
        '#!/bin/sh\n[ "$1" != -fatbin ] || echo >>factor.h\n'
        f'exec "{TOOLCHAINS}/cuda13/bin/nvcc" "$@"\n'
    )
    nvcc.chmod(0o755)
    done = qpkg(folder, "build", ".", "--cell", CELL, QPKG_TOOLCHAINS=folder)
    assert done.returncode == 1 and "changed while it was compiled" in done.stderr
    assert not (folder / "home/cache/fatbins").exists()


def test_an_optional_cuda_part_is_left_out_of_a_cpu_build(folder):
    write_recipe(folder, optional=True)
    for cell in ([], ["--cell", "linux-x86_64-cpu"]):
        done = succeed(folder, "build", ".", *cell)
        assert done.stdout.strip().endswith("demo-1.0-linux-x86_64-cpu.qpkg")


@pytest.mark.parametrize(
    ("changes", "cell", "code", "words"),
    [
        ({}, "linux-x86_64-cuda9", 2, f"the cells are linux-x86_64-cpu, .*{CELL}"),
        ({}, "linux-x86_64-cpu", 2, f"not `optional`.*\n.*`--cell` one of .*{CELL}"),
        ({"device": None}, CELL, 2, "no device sources"),
        ({"device": []}, CELL, 1, "has no `device` sources"),
        ({"devices": []}, CELL, 1, "`devices`"),
        ({"device": ["missing.cu"]}, CELL, 1, "matches no file"),
        ({"device": ["2-d.cu"]}, CELL, 1, "cannot give its name"),
    ],
)
def test_mistakes_are_explained(folder, changes, cell, code, words):
    (folder / "2-d.cu").touch()
    write_recipe(folder, **changes)
    done = qpkg(folder, "build", ".", "--cell", cell)
    assert done.returncode == code and re.search(words, done.stderr), done.stderr


def test_the_nvcc_on_path_must_be_of_the_cells_release(folder):
    def build_with(path):
        variables = {"QPKG_TOOLCHAINS": folder / "none", "CC": shutil.which("cc"), "PATH": path}
        return qpkg(folder, "build", ".", "--cell", CELL, **variables)

    def path_with(toolchain):
        return f"{TOOLCHAINS}/{toolchain}/bin:{os.environ['PATH']}"

    for path, words in [(folder, "there is no nvcc"), (path_with("cuda11"), "is of CUDA 11.8.89")]:
        done = build_with(path)
        assert done.returncode == 1 and words in done.stderr
        assert "ci/toolchains cuda13" in done.stderr
    assert build_with(path_with("cuda13")).returncode == 0


def test_the_schema_agrees_with_qpkg(folder):
    def is_valid(recipe):
        program = "import json, sys, jsonschema as j; j.validate(*map(json.loads, sys.argv[1:]))"
        python = CACHE / "tools/bin/python"
        texts = [
            path.read_text() for path in (recipe, PROJECT / "registry/schemas/recipe.schema.json")
        ]
        return subprocess.run([python, "-c", program, *texts], capture_output=True).returncode == 0

    assert all(map(is_valid, [folder / "recipe.json", *PROJECT.glob("recipes/*/recipe.json")]))
    for changes in ({"device": []}, {"devices": []}, {"optional": "yes"}):
        write_recipe(folder, **changes)
        assert not is_valid(folder / "recipe.json")
        assert "could not read the recipe" in qpkg(folder, "build", ".", "--cell", CELL).stderr
