"""Extensions for PyPI's torch, with the pinned gcc and nvcc."""

import json
import os
import re
import shutil

import pytest

from tests.support.archives import files_in, manifest_of
from tests.support.commands import output_of
from tests.support.files import site_of, write
from tests.support.maintainer import MATRIX, NEW, OLD, lend_torch
from tests.support.paths import CACHE
from tests.support.users import User

pytestmark = pytest.mark.torch

# Its private names are what nvcc derives from the file's path.
KERNEL = """
#include <assert.h>
#include <c10/macros/Macros.h>

namespace {
__global__ void scale(float *x) { CUDA_KERNEL_ASSERT(x); x[threadIdx.x] *= FACTOR; }
}

void launch(float *x, int count, cudaStream_t stream) { scale<<<1, count, 0, stream>>>(x); }
"""
BINDING = """
#include <Python.h>
#include <c10/cuda/CUDAStream.h>

void launch(float *x, int count, cudaStream_t stream);

static PyObject *launch_at(PyObject *, PyObject *address)
{
    TORCH_CHECK(PyLong_Check(address), "not an address but a ", Py_TYPE(address)->tp_name);
    launch((float *)PyLong_AsVoidPtr(address), 32, c10::cuda::getCurrentCUDAStream());
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {{"launch", launch_at, METH_O}, {}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "demo", nullptr, 0, methods};

PyMODINIT_FUNC PyInit_demo() { return PyModule_Create(&definition); }
"""
# As people write them, which takes nvcc a minute.
ATEN_SCRIPT = """
from torch.utils.cpp_extension import load_inline

kernel = '''
#include <ATen/cuda/CUDAContext.h>

template <typename T> __global__ void twice_kernel(T *x) { x[blockIdx.x] *= 2; }

void twice(torch::Tensor x)
{
    TORCH_CHECK(x.is_cuda(), "not on a GPU");
    AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "twice", [&] {
        twice_kernel<<<x.numel(), 1, 0, at::cuda::getCurrentCUDAStream()>>>(x.data_ptr<scalar_t>());
    });
}
'''
module = load_inline("twice", "void twice(torch::Tensor x);", kernel, functions=["twice"])
import torch
module.twice(torch.ones(2))
"""
STABLE = """
#include <torch/csrc/stable/library.h>
#include <torch/csrc/stable/ops.h>

torch::stable::Tensor ones_like(const torch::stable::Tensor &x)
{
    return torch::stable::fill_(torch::stable::empty_like(x), 1);
}

STABLE_TORCH_LIBRARY(demo, library) { library.def("ones_like(Tensor x) -> Tensor"); }
STABLE_TORCH_LIBRARY_IMPL(demo, CPU, library) { library.impl("ones_like", TORCH_BOX(&ones_like)); }
"""
SMALL = """
#include <Python.h>
#include <c10/util/Exception.h>

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "demo"};

PyMODINIT_FUNC PyInit_demo()
{
    TORCH_CHECK(Py_IsInitialized(), "no Python on ", __DATE__);
    return PyModule_Create(&definition);
}
"""


def binary_in(archive, path):
    (contents,) = (data for name, data in files_in(archive).items() if name.endswith(".so"))
    return write(path, contents)


def cuda_recipe(maintainer, **keys):
    extension = {"module": "demo", "sources": ["*.cpp", "*.cu"], "cuda_flags": ["-DFACTOR=2"]}
    files = {"scale.cu": KERNEL, "binding.cpp": BINDING}
    return maintainer.write_recipe("torch-extension", files, extensions=[extension], **keys)


def small_recipe(maintainer, source=SMALL, **keys):
    extensions = [{"module": "demo", "sources": ["demo.cpp"]}]
    files = {"demo.cpp": source, "test.py": "import torch, demo"}
    return maintainer.write_recipe(
        "torch-extension", files, extensions=extensions, test="test.py", **keys
    )


def highest(versions, prefix):
    found = re.findall(rf"\b{prefix}_([\d.]+)", versions)
    return max(found, key=lambda text: [*map(int, text.split("."))])


@pytest.mark.parametrize(
    ("cell", "torch", "major", "oldest"),
    [(NEW, "2.16.0", "13", "9.0"), (OLD, "2.1.0", "12", "8.9")],
)
def test_a_cuda_extension_requires_what_other_tools_find_in_it(
    maintainer, tmp_path, cell, torch, major, oldest
):
    recipe = cuda_recipe(maintainer, oldest_gpu=oldest, provides={"modules": ["demo"]})
    archive = maintainer.make(recipe, "--cell", f"{cell}-cuda{major}")["path"]
    binary, needs = binary_in(archive, tmp_path / "demo.so"), manifest_of(archive)["requires"]

    dump = site_of(CACHE / "envs/newest") / "triton/backends/nvidia/bin/cuobjdump"
    cubins, ptx = (
        re.findall(r"sm_(\d+)", output_of(dump, kind, binary)) for kind in ("-lelf", "-lptx")
    )
    pinned = MATRIX["toolchains"][f"cuda{major}"]
    assert cubins == [sm for sm in pinned["sm"] if int(sm) >= float(oldest) * 10]
    elf = output_of("readelf", "--dynamic", "--version-info", binary)
    assert f"[libcudart.so.{major}]" in elf and "PATH)" not in elf
    # The symbol version that came with CXXABI_1.3.13 is GLIBCXX_3.4.29.
    glibcxx = highest(elf.replace("CXXABI_1.3.13", "GLIBCXX_3.4.29"), "GLIBCXX")
    assert needs == {
        "os": "linux",
        "arch": "x86_64",
        "python_abi": "cp311",
        "torch": torch.rpartition(".")[0],
        "torch_cxx11_abi": cell == NEW,
        "torch_cuda": major,
        "cuda": {"toolkit": pinned["cuda"], "sm": cubins, "ptx": ptx, "optional": False},
        "glibc": highest(elf, "GLIBC"),
        "glibcxx": glibcxx,
    }

    maintainer.publish(archive)
    user = lend_torch(User(tmp_path / "user"), torch).trust(maintainer)
    driver = ("--set", f"cuda_driver={major}.0")
    assert "3.5" in user.refused(3, "install", "demo", *driver, "--set", "gpus=3.5")
    user.qpkg("install", "demo", *driver, "--set", "gpus=9.0")
    assert user.evaluate("import demo; print(callable(demo.launch))") == "True"


def test_a_cuda_cell_gives_the_same_bytes_elsewhere_and_later(maintainer, tmp_path):
    recipe, cell = cuda_recipe(maintainer, oldest_gpu="12.1"), f"{NEW}-cuda13"
    first = maintainer.make(recipe, "--cell", cell)["path"]
    moved = shutil.copytree(recipe, tmp_path / "moved/far/away", copy_function=shutil.copy)
    (tmp_path / "cache link").symlink_to(CACHE)
    stray = {"NVCC_APPEND_FLAGS": "-G", "CPATH": write(tmp_path / "assert.h", "#error").parent}
    elsewhere = {"TMPDIR": moved.parent, "QPKG_CI_CACHE": tmp_path / "cache link", **stray}
    second = maintainer.make(moved, "--cell", cell, "--out", "again", **elsewhere)["path"]
    assert first.read_bytes() == second.read_bytes()
    contents = b"".join(files_in(first).values())
    assert b"scale.cu" in contents and os.fsencode(CACHE) not in contents
    assert manifest_of(first)["requires"]["cuda"]["ptx"] == ["121"]


@pytest.mark.long
@pytest.mark.parametrize(
    ("cell", "torch"), [(f"{NEW}-cuda13", "2.16.0"), (f"{OLD}-cuda12", "2.1.0")]
)
def test_a_cuda_script_is_recorded_without_a_toolkit_and_runs_prebuilt(
    maintainer, tmp_path, cell, torch
):
    script = write(maintainer.folder / "run.py", ATEN_SCRIPT)
    command = ("--", CACHE / "envs/newest/bin/python", script)
    maintainer.qpkg("new", "demo", "--from-jit", *command, CUDA_HOME=tmp_path)
    recipe = maintainer.folder / "recipes/demo/recipe.json"
    write(recipe, json.dumps({**json.loads(recipe.read_text()), "oldest_gpu": "12.1"}))
    first, second = (maintainer.make(recipe, "--cell", cell, "--out", out)["path"] for out in "ab")
    assert first.read_bytes() == second.read_bytes()
    maintainer.publish(first)
    user = lend_torch(User(tmp_path / "user"), torch).trust(maintainer)
    user.qpkg("install", "demo", "--set", "cuda_driver=13.0", "--set", "gpus=12.1")
    # torch 2.1's cpp_extension imports setuptools, which it does not declare.
    user.run(user.python, "-m", "ensurepip")
    assert "RuntimeError: not on a GPU" in user.run(user.python, script, code=1).stderr


def test_one_build_for_the_stable_abi_serves_another_torch_and_python(maintainer, tmp_path):
    check = "import demo, torch; print(torch.ops.demo.ones_like(torch.zeros(2)).tolist())"
    recipe = maintainer.write_recipe(
        "torch-extension",
        {"ones.cpp": STABLE, "test.py": check},
        extensions=[{"module": "demo", "sources": ["ones.cpp"], "python_module": False}],
        requires={"torch_stable": "2.10"},
        provides={"modules": ["demo"]},
        test="test.py",
    )
    built = maintainer.make(recipe, "--cell", "linux-x86_64-stable-cpu")
    needs = manifest_of(built["path"])["requires"]
    assert built["tested"] and built["build"] == "linux-x86_64-stable2.10-cpu"
    assert [key for key in needs if re.match("torch|python", key)] == ["torch_stable"]
    maintainer.publish(built["path"])

    # conda-forge's torch 2.14, for Python 3.13.
    conda = CACHE / "probe/conda-torch"
    user = User(tmp_path / "conda").make_venv(conda / "bin/python").trust(maintainer)
    user.borrow(site_of(conda))
    user.qpkg("install", "demo")
    assert user.evaluate(f"{check}; print(torch.__version__)").split("\n") == [
        "[1.0, 1.0]",
        "2.14.1",
    ]
    old = User(tmp_path / "old").make_venv().use_torch("torch2.1").trust(maintainer)
    assert "2.10" in old.refused(3, "install", "demo")


def test_without_a_cell_a_vendor_s_torch_gets_a_build_for_it_alone(maintainer, tmp_path):
    version, real = "2.1.0a0+32f93b1.nv23.10", site_of(CACHE / "envs/torch2.1") / "torch"
    vendor = (
        User(tmp_path / "vendor")
        .make_venv(CACHE / "envs/torch2.1/bin/python")
        .use_torch("torch2.1")
    )
    text = (real / "version.py").read_text().replace("2.1.0+cu121", version)
    for entry in real.iterdir():
        if entry.name not in ("version.py", "__pycache__"):
            (vendor.site / "torch").mkdir(exist_ok=True)
            (vendor.site / "torch" / entry.name).symlink_to(entry)
    write(vendor.site / "torch/version.py", text)

    built = maintainer.make(
        small_recipe(maintainer, provides={"modules": ["demo"]}), "--python", vendor.python
    )
    needs = manifest_of(built["path"])["requires"]
    assert built["tested"] and needs["torch_exact"] == version and "torch" not in needs
    maintainer.publish(built["path"])
    vendor.trust(maintainer).qpkg("install", "demo")
    assert vendor.evaluate("import demo; print(demo.__name__)") == "demo"
    release = User(tmp_path / "release").make_venv().use_torch("torch2.1").trust(maintainer)
    assert version in release.refused(3, "install", "demo")


def test_without_a_cell_cuda_is_that_of_the_user(maintainer):
    recipe, python = cuda_recipe(maintainer), CACHE / "envs/torch2.1/bin/python"
    options = ("build", recipe, "--python", python)
    wrong, right = ({"CUDA_HOME": CACHE / "toolchains" / name} for name in ("cuda13", "cuda12"))
    assert "this torch is for CUDA 12.1, and" in maintainer.qpkg(*options, code=1, **wrong).stderr
    said = maintainer.qpkg(*options, code=1, CUDA_VISIBLE_DEVICES="", **right).stderr
    assert "TORCH_CUDA_ARCH_LIST" in said
    built = maintainer.make(*options[1:], TORCH_CUDA_ARCH_LIST="SM_86;compute_86", **right)
    assert built["build"] == f"{OLD}-cuda12"
    assert manifest_of(built["path"])["requires"]["cuda"] == {
        "toolkit": "12.9",
        "sm": ["86"],
        "ptx": ["86"],
        "optional": False,
    }


def test_a_symbol_that_nothing_defines_fails_the_build(maintainer):
    recipe = small_recipe(maintainer, "int forgotten(); int used = forgotten();")
    said = maintainer.qpkg("build", recipe, "--cell", f"{OLD}-cpu", code=1).stderr
    assert "_Z9forgottenv" in said and "missing from the recipe" in said


def test_the_wrong_environment_or_system_is_refused(maintainer):
    def refusal(code, *options, **keys):
        return maintainer.qpkg(
            "build", small_recipe(maintainer, **keys), *options, code=code
        ).stderr

    assert "needs torch, which is not there" in refusal(1, "--prefix", "none")
    old = ("--python", CACHE / "envs/torch2.1/bin/python")
    assert "needs torch 2.5; this environment has 2.1.0" in refusal(
        1, *old, requires={"torch": "2.5"}
    )
    assert "only be built on x86_64 windows" in refusal(
        2, "--cell", "windows-x86_64-torch2.1-cp311-cpu"
    )
    row = {**MATRIX["torch"][0], "cxx11_abi": True}
    site = write(maintainer.folder / "site.json", json.dumps({**MATRIX, "torch": [row]}))
    said = refusal(1, "--matrix", site, "--cell", "linux-x86_64-torch2.1-cp311-cpu")
    assert "the matrix says something else" in said


def cmake_recipe(maintainer, lines, files, **cmake):
    project = (
        "cmake_minimum_required(VERSION 3.18)\n"
        + lines
        + """
find_package(Torch REQUIRED)
file(GLOB sources *.cpp *.cu)
add_library(demo MODULE ${sources})
set_target_properties(demo PROPERTIES PREFIX "" SUFFIX ${QPKG_MODULE_SUFFIX})
target_compile_definitions(demo PRIVATE TORCH_EXTENSION_NAME=demo FACTOR=2)
target_link_libraries(demo PRIVATE ${TORCH_LIBRARIES})
install(TARGETS demo DESTINATION python)
"""
    )
    return maintainer.write_recipe(
        "cmake",
        {"CMakeLists.txt": project, "test.py": "import torch, demo", **files},
        source={"files": ["CMakeLists.txt", *files]},
        cmake={"torch": True, **cmake},
        test="test.py",
        oldest_gpu="12.1",
    )


def test_a_cmake_project_finds_the_cell_s_torch(maintainer):
    recipe = cmake_recipe(maintainer, "project(demo CXX)", {"demo.cpp": SMALL})
    built = maintainer.make(recipe, "--cell", f"{OLD}-cpu")
    assert built["tested"] and manifest_of(built["path"])["requires"]["torch"] == "2.1"
    contents = b"".join(files_in(built["path"]).values())
    assert b"Jan  1 1980" in contents and b"qpkg-" not in contents


@pytest.mark.long
@pytest.mark.parametrize("cell", [f"{NEW}-cuda13", f"{OLD}-cuda12"])
def test_a_cmake_project_compiles_cuda_the_same_twice(maintainer, cell):
    files = {"scale.cu": KERNEL, "binding.cpp": BINDING}
    recipe = cmake_recipe(maintainer, "project(demo CXX CUDA)", files, cuda=True)
    first, second = (maintainer.make(recipe, "--cell", cell, "--out", out)["path"] for out in "ab")
    code = manifest_of(first)["requires"]["cuda"]
    assert code["sm"] == code["ptx"] == ["121"]
    assert first.read_bytes() == second.read_bytes()


@pytest.mark.long
def test_an_empty_cache_is_filled_and_gives_the_same_bytes(maintainer, tmp_path):
    recipe = maintainer.json("new", "demo", "--kind", "torch-extension")["recipe"]
    usual = maintainer.make(recipe, "--cell", f"{OLD}-cpu")
    del maintainer.variables["QPKG_CI_CACHE"]
    # Only the wheels' downloads are shared, to spare 2 GB.
    options = ("--cell", f"{OLD}-cpu", "--out", "again")
    fresh = maintainer.make(
        recipe, *options, QPKG_HOME=tmp_path / "empty", UV_CACHE_DIR=CACHE / "uv"
    )
    assert (tmp_path / "empty/cache/building/toolchains/gcc/bin/g++").exists()
    assert fresh["tested"] and fresh["path"].read_bytes() == usual["path"].read_bytes()
    shutil.rmtree(tmp_path / "empty")
