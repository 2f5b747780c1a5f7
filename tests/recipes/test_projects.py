"""Recipes of the kind `wheel`, which run a project's own build."""

import json

import pytest

from tests.support.archives import files_in, manifest_of
from tests.support.commands import output_of
from tests.support.files import write
from tests.support.maintainer import MATRIX, NEW
from tests.support.package_index import PackageIndex, use_only, wheel_of
from tests.support.paths import PROJECT
from tests.support.users import User

# A backend that lies in the project. It runs `steps.sh`, and packs what that leaves in `out`.
BACKEND = """
import base64, hashlib, os, pathlib, subprocess, zipfile

def get_requires_for_build_wheel(settings):
    return os.environ.get("FURTHER", "").split()

def build_wheel(folder, settings):
    settings = {"name": "demo", "version": "1.0", **(settings or {})}
    os.makedirs("out/demo")
    pathlib.Path("out/demo/__init__.py").touch()
    subprocess.run(["sh", "-e", "steps.sh"], check=True)
    stem = "{name}-{version}".format(**settings)
    info = pathlib.Path(f"out/{stem}.dist-info")
    info.mkdir()
    metadata = "Name: {name}\\nVersion: {version}\\nLicense: MIT\\n".format(**settings)
    (info / "METADATA").write_text(metadata)
    name, record = f"{stem}-py3-none-linux_x86_64.whl", ""
    with zipfile.ZipFile(os.path.join(folder, name), "w") as wheel:
        for path in sorted(filter(pathlib.Path.is_file, pathlib.Path("out").rglob("*"))):
            wheel.write(path, path.relative_to("out"))
            digest = base64.urlsafe_b64encode(hashlib.sha256(path.read_bytes()).digest())
            record += f"{path.relative_to('out')},sha256={digest.decode()[:-1]},\\n"
        wheel.writestr(f"{info.name}/RECORD", record)
    return name
"""
PYPROJECT = '[build-system]\nrequires = %s\nbuild-backend = "backend"\nbackend-path = ["."]\n'
LIBRARY = "const char *where(void) { return __FILE__; }\n"
COMPILE = '$CC -shared -fPIC "$PWD/a.c" -o out/demo/liba.so'
MODULE = """
#include <Python.h>
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_op", __FILE__};
PyMODINIT_FUNC PyInit__op(void) { return PyModule_Create(&definition); }
"""


@pytest.fixture
def build(maintainer):
    """Builds for a venv that has nothing. Gives the result, or with a code what was said."""
    maintainer.make_venv()

    def run(steps="", *options, code=0, requires=(), files=None, **keys):
        contents = {"backend.py": BACKEND, "steps.sh": steps, "a.c": LIBRARY}
        contents["pyproject.toml"] = PYPROJECT % json.dumps(requires)
        recipe = maintainer.write_recipe("wheel", {**contents, **(files or {})}, **keys)
        if code:
            return maintainer.qpkg("build", recipe, *options, code=code).stderr
        return maintainer.make(recipe, *options)

    return run


def test_recipes_inside_the_project_are_not_among_its_files(maintainer):
    files = {"backend.py": BACKEND, "pyproject.toml": PYPROJECT % [], "steps.sh": "ls >out/listed"}
    for path, text in files.items():
        write(maintainer.folder / "project" / path, text)
    maintainer.make_venv().write_recipe("python", folder="project/recipes/other")
    recipe = maintainer.write_recipe(
        "wheel", None, "project/recipes/demo", source={"path": "../.."}
    )
    listed = files_in(maintainer.make(recipe)["path"])["python/listed"]
    assert b"steps.sh" in listed and b"recipes" not in listed


def test_the_backend_gets_variables_and_settings_and_its_wheel_fills_the_package(build, maintainer):
    steps = 'echo "$GREETING $MAX_JOBS" >out/demo/said; ./tool; cp tool out/demo'
    write(maintainer.folder / "demo/tool", "#!/bin/sh\n: >out/ran.py\n").chmod(0o755)
    maintainer.variables["MAX_JOBS"] = 3
    wheel = {"variables": {"GREETING": "a b"}, "settings": {"version": "1.0+abc"}}
    archive = build(steps, wheel=wheel)["path"]
    manifest = manifest_of(archive)
    assert files_in(archive)["python/demo/said"] == b"a b 3\n"
    assert manifest["provides"]["modules"] == ["demo", "ran"]
    assert (manifest["version"], manifest["license"]) == ("1.0", "MIT")
    assert [one["path"] for one in manifest["files"] if "executable" in one] == ["python/demo/tool"]
    assert not (maintainer.folder / "demo/out").exists()


@pytest.mark.parametrize("settings", [{"name": "other"}, {"version": "1.1"}])
def test_the_wheel_must_be_the_package_that_the_recipe_names(build, settings):
    assert "and the recipe says demo 1.0" in build(code=1, wheel={"settings": settings})


def test_a_build_is_the_same_each_time_and_requires_what_its_flags_allow(build):
    steps = f"echo -mfma >more; {COMPILE} -g -mavx2 @more; rm more"
    archive = build(steps)["path"]
    first = archive.read_bytes()
    assert {"avx2", "fma"} <= set(manifest_of(archive)["requires"]["cpu"])
    assert build(steps)["path"].read_bytes() == first
    assert "cpu" not in manifest_of(build(steps, cpu_dispatch=True)["path"])["requires"]


@pytest.mark.parametrize(
    "steps",
    [
        f"{COMPILE} -march=native",
        f"{COMPILE} -march=native || true",
        "CFLAGS=-march=native; cc $CFLAGS -c a.c 2>/dev/null",
        "set -x; /usr/bin/cc -march=native -c a.c",
    ],
)
def test_code_for_the_builders_own_processor_is_refused(build, maintainer, steps):
    assert "`-march=native` compiles for the builder's processor" in build(steps, code=1)
    assert not (maintainer.folder / "dist").exists()


def test_a_failure_shows_what_the_build_printed(build):
    said = build("$CC -c b.c || seq 1000 >&2; false", files={"b.c": "#error no luck"}, code=1)
    assert "#error no luck" in said and "non-zero exit status" in said
    said = build(code=1, files={"backend.py": "import absent"})
    assert "No module named 'absent'" in said and "`build_requires`" in said


def test_a_project_that_needs_torch_must_say_so(build):
    assert '"torch": true' in build(code=1, requires=["torch>=2"])
    assert '"torch": true' in build(code=1, files={"backend.py": "import torch"})


def test_a_project_without_torch_has_no_cell(build, maintainer):
    assert "leave out `--cell`" in build("", "--cell", "linux-x86_64-cpu", code=2)
    assert maintainer.cells("demo") == []


def test_a_folder_that_is_no_project_is_refused(maintainer):
    recipe = maintainer.make_venv().write_recipe("wheel", {"a.c": LIBRARY})
    assert "neither `setup.py` nor" in maintainer.qpkg("build", recipe, code=1).stderr


@pytest.mark.parametrize(
    ("wheel", "said"),
    [
        ({"cuda": True}, "`cuda` without `torch`"),
        ({"torch": True, "cuda": "maybe"}, 'true, false or "optional"'),
        ({"variables": {"CXX": "clang++"}}, "sets `CXX`"),
        ({"variables": {"A=B": "C"}}, "have no `=`"),
        ({"variables": {"A": 1}}, "wheel.variables.A"),
        ({"cuda_variables": {"A": "1"}}, "without `cuda`"),
        ({"torch": True, "cuda": True, "cpu_variables": {"A": "1"}}, "`cpu_variables`"),
    ],
)
def test_mistakes_in_the_key_are_named(maintainer, wheel, said):
    recipe = maintainer.write_recipe("wheel", wheel=wheel)
    assert said in maintainer.qpkg("matrix", recipe, code=1).stderr


@pytest.mark.slow
def test_the_build_gets_what_the_project_its_backend_and_the_recipe_require(build, maintainer):
    with PackageIndex() as index:
        for name in "first", "second", "third":
            index.add(*wheel_of(name, "1", {f"{name}.py": ""}))
        use_only(maintainer, index)
        keys = {"build_requires": ["second"], "wheel": {"variables": {"FURTHER": "third"}}}
        build("python -c 'import first, second, third'", requires=["first"], **keys)
    assert not list(maintainer.site.glob("first*"))


@pytest.mark.long
def test_a_plain_setup_py_builds_for_the_python_in_hand(maintainer, tmp_path):
    script = """from setuptools import Extension, setup
setup(name="demo", version="1.0", ext_modules=[Extension("space._op", ["op.c"])])"""
    recipe = maintainer.make_venv().write_recipe("wheel", {"setup.py": script, "op.c": MODULE})
    archive = maintainer.make(recipe)["path"]
    assert manifest_of(archive)["provides"]["modules"] == ["space._op"]
    assert "python_abi" in manifest_of(archive)["requires"]
    maintainer.publish(archive)
    user = User(tmp_path / "user").make_venv().trust(maintainer)
    user.qpkg("install", "demo")
    assert user.evaluate("import space._op; print(space._op.__doc__)") == "op.c"


TORCH_SETUP = """
import os
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CppExtension, CUDAExtension

own = ["-gencode", "arch=compute_75,code=sm_75", "-arch=sm_80", "--threads", "4", "-lineinfo"]
flags = {"cxx": [], "nvcc": [*own, "-Xcompiler", "-mavx2"]}
if os.environ["FOR"] == "cuda":
    one = CUDAExtension("_op", ["op.cpp", "k.cu"], extra_compile_args=flags, libraries=["cublas"])
else:
    one = CppExtension("_op", ["op.cpp"])
setup(name="demo", version="1.0", ext_modules=[one], cmdclass={"build_ext": BuildExtension})
"""
KERNEL = """
#include <cublas_v2.h>
static __global__ void twice(float *x) { x[threadIdx.x] *= 2; }
void run(float *x, cublasHandle_t *handle) { cublasCreate(handle); twice<<<1, 1>>>(x); }
"""


@pytest.mark.long
def test_a_cell_gives_a_project_its_compilers_and_its_gpus_alone(maintainer):
    matrix = json.loads(json.dumps(MATRIX))
    matrix["toolchains"]["cuda13"].update(sm=["88", "90"], ptx=[])
    matrix = write(maintainer.folder / "matrix.json", json.dumps(matrix))
    wheel = {"torch": True, "cuda": "optional"}
    wheel.update(cpu_variables={"FOR": "cpu"}, cuda_variables={"FOR": "cuda"})
    files = {"setup.py": TORCH_SETUP, "op.cpp": MODULE, "k.cu": KERNEL}
    files["test.py"] = "import torch, _op"
    recipe = maintainer.write_recipe("wheel", files, wheel=wheel, test="test.py")

    def made(backend):
        built = maintainer.make(recipe, "--matrix", matrix, "--cell", f"{NEW}-{backend}")
        assert built["tested"]
        return built["path"].read_bytes(), manifest_of(built["path"])["requires"]

    first, needs = made("cuda13")
    assert (needs["cuda"]["sm"], needs["cuda"]["optional"]) == (["88", "90"], True)
    assert "avx2" in needs["cpu"] and int(needs["glibc"].split(".")[1]) <= 17
    assert made("cuda13")[0] == first
    needs = made("cpu")[1]
    assert needs["torch"] == "2.16" and not {"cuda", "torch_cuda", "cpu"} & set(needs)


@pytest.mark.parametrize(
    ("given", "passed"),
    [
        ("-gencode arch=compute_75,code=sm_75 -O3 -arch=sm_80", "gpus -O3"),
        ("--generate-code=arch=compute_75,code=[compute_75,sm_75] -t 4 -c a.cu", "gpus -c a.cu"),
        ("-ccbin /usr/bin/cc -lineinfo -Xptxas -t -o a.o", "gpus -Xptxas -t -o a.o"),
        ("-gencode arch=compute_90a,code=sm_90a", "own -gencode arch=compute_90a,code=sm_90a"),
        ("-arch sm_90a -gencode=arch=compute_100,code=sm_100 -c", "gpus -c"),
    ],
)
def test_nvcc_loses_a_projects_targets_unless_its_code_is_for_those_alone(tmp_path, given, passed):
    start = f"""work={tmp_path} log={tmp_path} real_path=$PATH is_nvcc=true
compile() {{ exec echo own "$@"; }}
compile_for_gpus() {{ exec echo gpus "$@"; }}
"""
    script = start + (PROJECT / "src/builder/kinds/wheel/filter.sh").read_text()
    assert output_of("sh", "-c", script, "nvcc", *given.split()).strip() == passed
