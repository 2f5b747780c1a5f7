"""One recipe with extensions for the CPU and for CUDA, some of them variants."""

import json
import re

import pytest

from tests.support.archives import files_in, manifest_of
from tests.support.commands import output_of
from tests.support.files import site_of, write
from tests.support.maintainer import MATRIX, NEW, OLD
from tests.support.paths import CACHE

MODULE = """
#include <Python.h>

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "ops"};

PyMODINIT_FUNC PyInit_ops() { return PyModule_Create(&definition); }
"""
KERNEL = "__global__ void twice(float *x) { x[threadIdx.x] *= 2; }\n"
CALLS = """
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda.h>
#include <cufft.h>
#include <curand.h>
#include <cusolverDn.h>
#include <cusparse.h>
#include <nvrtc.h>

void *used[] = {(void *)cuMemAlloc, (void *)cublasCreate, (void *)cublasLtCreate,
                (void *)cufftCreate, (void *)cusparseCreate, (void *)curandGetVersion,
                (void *)cusolverDnCreate, (void *)nvrtcVersion};
"""
LIBRARIES = ["cuda", "cublas", "cublasLt", "cufft", "cusparse", "curand", "cusolver", "nvrtc"]
FILES = {"module.cpp": MODULE, "kernel.cu": KERNEL, "calls.cpp": CALLS}
PYTHON = CACHE / "envs/torch2.1/bin/python"


def extension(name, *sources, **keys):
    return {"module": f"demo.{name}.ops", "sources": ["module.cpp", *sources], **keys}


def recipe_of(maintainer, *extensions, **keys):
    jit = [
        {"name": "ops", "module": one["module"], "fingerprints": [f"v2:{number:064x}"]}
        for number, one in enumerate(extensions)
    ]
    provides = {"modules": ["demo"], "jit": jit}
    return maintainer.write_recipe(
        "torch-extension", FILES, extensions=extensions, provides=provides, **keys
    )


def answers(archive):
    """For each extension that answers a call, what that needs of the machine."""
    return {
        entry["module"].split(".")[1]: (entry.get("cpu", []), entry.get("gpus", []))
        for entry in manifest_of(archive)["provides"]["jit"]
    }


def binaries(archive, folder):
    return {
        name.split("/")[2]: write(folder / name, contents)
        for name, contents in files_in(archive).items()
        if name.endswith(".so")
    }


def test_a_recipe_for_the_cpu_and_cuda_has_the_cells_of_both(maintainer):
    cells = ["*-torch2.16-cp311-*"]
    recipe = recipe_of(maintainer, extension("plain"), extension("gpu", "kernel.cu"), cells=cells)
    tasks = json.loads(maintainer.qpkg("matrix", recipe).stdout)
    expected = [f"{NEW}-cpu", f"{NEW}-cuda13", "windows-x86_64-torch2.16-cp311-cpu"]
    assert [task["cell"] for task in tasks] == [task["build"] for task in tasks] == expected


def test_a_cuda_cell_with_none_of_the_variants_gpus_is_left_out(maintainer):
    volta = extension("volta", "kernel.cu", variant=True, gpus=["7.0"])
    recipe = recipe_of(maintainer, volta, cells=["*-torch2.1-cp311-*", "linux-*"])
    cells = maintainer.cells(recipe)
    assert f"{OLD}-cuda12" in cells and all(cell.endswith("cuda12") for cell in cells)
    said = maintainer.qpkg("build", recipe, "--cell", f"{NEW}-cuda13", code=2).stderr
    assert "the `gpus` of its extensions name no GPU of" in said


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        (extension("a", "kernel.cu", gpus=["9.0"]), 'needs `"variant": true`'),
        (extension("a", variant=True, gpus=["9.0"]), "no `.cu` source"),
        (extension("a", "kernel.cu", variant=True, gpus=["H100"]), "should look like 9.0"),
    ],
)
def test_a_wrong_variant_is_explained(maintainer, wrong, words):
    assert words in maintainer.qpkg("matrix", recipe_of(maintainer, wrong), code=1).stderr


def test_a_variant_whose_needs_nothing_would_check_is_refused(maintainer):
    wide = extension("wide", variant=True, flags=["-mavx512f"])
    recipe = maintainer.write_recipe(
        "torch-extension", FILES, extensions=[wide], provides={"modules": ["demo"]}
    )
    said = maintainer.qpkg("matrix", recipe, code=1).stderr
    assert "`provides.jit` must name its module `demo.wide.ops`" in said


@pytest.mark.torch
@pytest.mark.slow
def test_a_build_for_the_cpu_leaves_out_cuda_and_requires_nothing_for_a_variant(
    maintainer, tmp_path
):
    wide = extension("wide", variant=True, flags=["-mavx512f", "-mfma"])
    recipe = recipe_of(maintainer, extension("plain"), wide, extension("gpu", "kernel.cu"))
    options = ("build", recipe, "--python", PYTHON, "--json")
    ran = maintainer.qpkg(*options, CUDA_VISIBLE_DEVICES="")
    assert "CUDA part is left out, since there is neither a GPU nor" in ran.stderr
    built = json.loads(ran.stdout)
    archive = maintainer.folder / built["path"]
    assert built["build"] == f"{OLD}-cpu"
    assert not {"cpu", "cuda", "torch_cuda"} & set(manifest_of(archive)["requires"])
    assert set(binaries(archive, tmp_path)) == {"plain", "wide"}
    assert answers(archive) == {"plain": ([], []), "wide": (["avx512f", "fma"], [])}


@pytest.mark.torch
@pytest.mark.slow
def test_a_cuda_build_has_all_for_its_gpus_and_links_nvidia_s_wheels(maintainer, tmp_path):
    # The linker names the files that it takes, and must take none from a toolkit of the machine's.
    links = [*(f"-l{name}" for name in LIBRARIES), f"-Wl,--dependency-file={tmp_path}/taken"]
    recipe = recipe_of(
        maintainer,
        extension("plain"),
        extension("gpu", "kernel.cu", cuda_flags=["--threads", "64"], link_flags=["-lcurand"]),
        extension("calls", "calls.cpp", cuda=True, link_flags=links),
        extension("new", "kernel.cu", variant=True, gpus=["9.0", "12.1"]),
        extension("old", "kernel.cu", variant=True, gpus=["8.0"]),
        oldest_gpu="12.0",
    )
    archive = maintainer.make(recipe, "--cell", f"{NEW}-cuda13")["path"]
    code = {"toolkit": MATRIX["toolchains"]["cuda13"]["cuda"], "sm": ["120", "121"], "ptx": ["120"]}
    assert manifest_of(archive)["requires"]["cuda"] == {**code, "optional": True}
    anywhere = dict.fromkeys(["plain", "gpu", "calls"], ([], []))
    assert answers(archive) == {**anywhere, "new": ([], ["12.1"])}
    files = binaries(archive, tmp_path)
    assert set(files) == {"plain", "gpu", "calls", "new"}
    dump = site_of(CACHE / "envs/newest") / "triton/backends/nvidia/bin/cuobjdump"
    assert re.findall(r"sm_(\d+)", output_of(dump, "-lelf", "-lptx", files["new"])) == ["121"]
    assert "libcu" not in output_of("readelf", "--dynamic", files["plain"])
    assert "libcurand" not in output_of("readelf", "--dynamic", files["gpu"])
    needed = re.findall(r"\[lib(\w+)\.so\.\d+\]", output_of("readelf", "-d", files["calls"]))
    assert set(LIBRARIES) <= set(needed)
    taken = (tmp_path / "taken").read_text()
    folders = re.findall(r"([^/]+/[^/]+)/lib(?:cu|nv)\w+\.so", taken)
    assert folders and all(re.search("cu13/lib|cuda-libraries", folder) for folder in folders)


@pytest.mark.torch
@pytest.mark.long
def test_the_archive_is_the_same_however_many_compile_at_once(maintainer):
    recipe = recipe_of(maintainer, extension("plain"), extension("gpu", "kernel.cu"))
    options = (recipe, "--python", PYTHON, "--out")
    chosen = {"CUDA_HOME": CACHE / "toolchains/cuda12", "TORCH_CUDA_ARCH_LIST": "Ada;Hopper"}
    one, many = (maintainer.make(*options, jobs, MAX_JOBS=jobs, **chosen)["path"] for jobs in "16")
    assert one.read_bytes() == many.read_bytes()
    code = {"toolkit": "12.9", "sm": ["89", "90"], "ptx": ["89", "90"], "optional": True}
    assert manifest_of(one)["requires"]["cuda"] == code
