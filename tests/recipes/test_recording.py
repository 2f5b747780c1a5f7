"""`qpkg new --from-jit` for other people's libraries: no compiler, no GPU, variants, `--add`."""

import base64
import hashlib
import json

import pytest

from tests.recipes.test_new import IMPORT, recipe_in
from tests.support.archives import manifest_of
from tests.support.files import write
from tests.support.maintainer import NEW, lend_torch
from tests.support.paths import CACHE
from tests.support.users import User

# A torch for CUDA on a machine that has no GPU, and nothing to compile with.
BARE_TORCH = {
    "torch/__init__.py": """from . import cuda, version
__version__ = "2.16.0"
class ops:
    def load_library(path): raise OSError(path)
""",
    "torch/version.py": "cuda = '13.2'",
    "torch/cuda.py": "def is_available(): return False",
    "torch/utils/__init__.py": "",
    "torch/utils/cpp_extension.py": """import os
CUDA_HOME = os.environ.get("CUDA_HOME")
def verify_ninja_availability(): raise RuntimeError("Ninja is required")
def load(name, sources, extra_cflags=None, extra_cuda_cflags=None, **named):
    verify_ninja_availability()
def load_inline(name, cpp_sources, **named): verify_ninja_availability()
""",
}
STUB = {
    "format": 1,
    "name": "demo-kernels",
    "version": "1.2",
    "summary": "Mine",
    "kind": "torch-extension",
    "source": {"pypi": "demo==1.2.0", "sha256": "0" * 64},
}
LIBRARY = {
    "demo/__init__.py": "",
    "demo/ops.py": IMPORT
    + """import os
here = os.path.dirname(__file__)
load("op", [f"{here}/csrc/op.cpp"], extra_include_paths=[f"{here}/include"])
""",
    "demo/csrc/op.cpp": '#define NAME "op.h"\n#include NAME\n',
    "demo/include/op.h": "",
}
BY_GPU = """import torch
major, minor = torch.cuda.get_device_capability()
load("cpu", ["op.cpp"])
load("same", ["op.cu"])
load("tuned", ["op.cu"], [], [f"-DARCH={major}"])
if major >= 9:
    load("late", ["op.cu"])
"""


@pytest.fixture
def record(maintainer):
    python = maintainer.make_venv().python

    def run(script, *options, files=None, name="demo", **named):
        sources = {"op.cpp": "", "op.cu": "", **(files or {}), "run.py": IMPORT + script}
        for path, text in {**BARE_TORCH, **sources}.items():
            write(maintainer.folder / path, text)
        command = ("--no-compile", *options, "--", python, "-B", "run.py")
        return maintainer.qpkg("new", name, "--from-jit", *command, **named).stderr

    return run


def extensions(maintainer, *keys, name="demo"):
    listed = recipe_in(maintainer.folder / "recipes" / name)["extensions"]
    return {one["module"].partition(".")[2]: [one.get(key) for key in keys] for one in listed}


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def install_library(maintainer, changes=None, version="1.2"):
    """Into the script's folder, which is on `sys.path`. Gives the stub's folder."""
    files = {**LIBRARY, **(changes or {})}
    rows = []
    for path, text in files.items():
        write(maintainer.folder / path, text)
        digest = base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode()
        rows.append(f"{path},sha256={digest.rstrip('=')},{len(text)}\n")
    write(maintainer.folder / "demo-1.2.dist-info/RECORD", "".join(rows))
    write(maintainer.folder / "demo-1.2.dist-info/METADATA", f"Name: demo\nVersion: {version}\n")
    return write(maintainer.folder / "recipes/demo-kernels/recipe.json", json.dumps(STUB)).parent


def test_without_compiling_a_script_goes_on_until_it_uses_an_extension(maintainer, record):
    script = """import torch
torch.utils.cpp_extension.verify_ninja_availability()
run = load("first", ["op.cpp"]).run
import first
torch.ops.load_library(load("second", ["op.cpp"], is_python_module=False))
run()
load("third", ["op.cpp"])
"""
    said = record(script)
    assert list(extensions(maintainer)) == ["first", "second"]
    assert "`first.run` cannot run, since `--no-compile`" in said
    assert "must load every extension before it uses one" in said


def test_calls_that_differ_by_gpu_become_variants_for_those_gpus(maintainer, record):
    record(BY_GPU, "--gpu", "8.0", "--gpu", "sm_86", "--gpu", "9.0")
    assert extensions(maintainer, "variant", "gpus", "cuda_flags") == {
        "cpu": [None, None, None],
        "same": [None, None, None],
        "sm80.tuned": [True, ["8.0", "8.6"], ["-DARCH=8"]],
        "sm90.tuned": [True, ["9.0"], ["-DARCH=9"]],
        "sm90.late": [True, ["9.0"], None],
    }
    test = (maintainer.folder / "recipes/demo/test.py").read_text()
    assert test.count("import") == 1 and "import demo_prebuilt.cpu\n" in test
    record(BY_GPU, "--gpu", "10.0", "--add")
    found = extensions(maintainer, "gpus")
    assert len(found) == 6 and found["same"] == [None]
    assert (found["sm100.tuned"], found["sm90.late"]) == ([["10.0"]], [["9.0", "10.0"]])


def test_the_toolkit_answers_as_torch_s_cuda_and_its_folders_stay_out(maintainer, record):
    script = """import shlex, subprocess, torch
from torch.utils.cpp_extension import CUDA_HOME
for nvcc in ("nvcc", f"{CUDA_HOME}/bin/nvcc"):
    assert "release 13.2," in subprocess.check_output([nvcc, "-V"], text=True)
assert torch.cuda.is_available() and torch.cuda.get_device_properties(0).major == 9
link = [f"-L{CUDA_HOME}/lib64", "-L", f"{CUDA_HOME}/lib64/stubs", "-lcuda", "-lcublas"]
load("op", ["op.cu"], extra_ldflags=[shlex.join([*link, f"-Wl,-rpath,{CUDA_HOME}/lib64"])],
     extra_include_paths=[f"{CUDA_HOME}/include"])
"""
    assert "warning" not in record(script, "--gpu", "9.0")
    assert extensions(maintainer, "link_flags", "include") == {"op": [["-lcuda", "-lcublas"], None]}
    files = {"torch/version.py": "cuda = None"}
    assert "needs a torch for CUDA" in record(script, "--gpu", "9.0", "--add", files=files, code=1)


@pytest.mark.slow
def test_real_torch_tells_of_the_gpu_and_refuses_to_compute_on_it(maintainer):
    script = """import torch
assert "sm_90" in torch.cuda.get_arch_list()
load("op", ["op.cu"], [], ["-DARCH=%d%d" % torch.cuda.get_device_capability()])
torch.ones(1, device="cuda")
"""
    write(maintainer.folder / "run.py", IMPORT + script)
    write(maintainer.folder / "op.cu", "")
    command = ("--gpu", "8.6", "--", CACHE / "envs/newest/bin/python", "run.py")
    said = maintainer.qpkg("new", "demo", "--from-jit", *command).stderr
    assert extensions(maintainer, "cuda_flags") == {"op": [["-DARCH=86"]]}
    assert "cannot compute on it" in said


SIMD = """// _mm512_add_ps
#if defined(__AVX512__) or defined(__AVX256__)
const char *name = "_mm512_add_ps";
#  ifdef __AVX512__
#    define WIDE
#  elif !defined(__NEON__) && \\
    (VERSION >= 2 || 0)
__m256 narrow;
#  endif
#else
float plain;
#endif
#include "wide.h"
"""


def test_native_becomes_the_level_that_each_variant_needs(maintainer, record):
    script = """
for name in ("AVX512", "AVX256", "SCALAR"):
    load("op", ["op.cpp"], ["-march=native", f"-D__{name}__"])
"""
    said = record(script, files={"op.cpp": SIMD, "wide.h": "#ifdef WIDE\n__m512 wide;\n#endif"})
    assert extensions(maintainer, "variant", "flags") == {
        "op": [True, ["-march=x86-64-v4", "-D__AVX512__"]],
        "variant2.op": [True, ["-march=x86-64-v3", "-D__AVX256__"]],
        "variant3.op": [True, ["-D__SCALAR__"]],
    }
    assert "requires" not in recipe_in(maintainer.folder / "recipes/demo")
    assert (
        "as `-march=x86-64-v4`, the lowest level for" in said and "left `-march=native` out" in said
    )


def test_native_follows_the_intrinsics_that_the_conditions_leave_in(maintainer, record):
    levels = {
        "x = _mm_add_ps(a, b);": 2,
        "x = _mm_fmadd_ps(a, b, c);": 3,
        "x = _mm256_mask_i32gather_ps(a);": 3,
        "x = _mm256_mask_mov_epi16(a);": 4,
        "#if __AVX512F__\n__m512 x;\n#elif __AVX2__\n__m256 x;\n#endif": 3,
        "#if LANES == 16\n__m512 x;\n#endif": 4,
        "#if OFF\n__m512 x;\n#elif defined OFF\n_mm_pause();\n#else\n__m256 x;\n#endif": 2,
        "#ifdef ONLY\n#define WIDE\n#endif\n#ifdef WIDE\n__m512 x;\n#endif\n__m256 y;": 3,
        "#if LATER\n__m512 x;\n#endif\n#define LATER 1": 4,
        f"#endif\n#else\n#if {'(' * 99999}\n__m256 x; /* _mm512_add_ps": 3,
    }
    files = {f"op{n}.cpp": text for n, text in enumerate(levels)}
    calls = (f'load("{one[:-4]}", ["{one}"], ["-march=native", "-DOFF=0"])' for one in files)
    record("\n".join(calls), files=files)
    found = [flags[0] for (flags,) in extensions(maintainer, "flags").values()]
    assert found == [f"-march=x86-64-v{level}" for level in levels.values()]


@pytest.mark.parametrize("target", ["TORCH_VERSION_2_10_0", "0x020a000000000000ULL"])
def test_the_stable_abi_is_required_only_if_every_extension_has_it(maintainer, record, target):
    stable = f"""flags = ["-DTORCH_TARGET_VERSION={target}"]
load("op", ["op.cpp"], [*flags, "-DNO_GPU"], is_python_module=False)
load("op", ["op.cpp", "op.cu"], flags, flags, is_python_module=False)
"""
    record(stable)
    assert recipe_in(maintainer.folder / "recipes/demo")["requires"] == {"torch_stable": "2.10"}
    assert extensions(maintainer, "variant") == {"op": [None], "variant2.op": [None]}
    other = stable + 'load("other", ["op.cpp"], flags)'
    assert "is a module for one Python" in record(other, name="mixed")
    assert "requires" not in recipe_in(maintainer.folder / "recipes/mixed")
    assert "may not build with the recipe's `requires.torch_stable`" in record(other, "--add")


def test_adding_keeps_what_the_author_wrote_and_skips_what_is_there(maintainer, record):
    first = 'load("op", ["op.cpp"], ["-mavx2"])\n'
    record(first)
    folder = maintainer.folder / "recipes/demo"
    mine = {**recipe_in(folder), "license": "MIT", "keywords": [f"word{n}" for n in range(40)]}
    mine["extensions"][0]["gcc_flags"] = ["-Wall"]
    write(folder / "recipe.json", json.dumps(mine))
    write(folder / "test.py", "mine")
    write(folder / "op-2/notes.txt", "mine")
    before = contents(folder)
    assert "has this call of `op` already" in record(first, "--add")
    assert "no call of torch's `load`" in record("raise SystemExit(3)", "--add", code=1)
    assert contents(folder) == before

    said = record(first + 'load("op", ["op.cpp"])', "--add")
    assert "`requires.cpu` still holds for all of them" in said
    recipe, after = recipe_in(folder), contents(folder)
    added = recipe["extensions"].pop(), recipe["provides"]["jit"].pop()
    assert recipe["extensions"][0].pop("variant") and recipe == mine
    assert added[0]["sources"] == ["op-3/op.cpp"] and added[0]["module"] == added[1]["module"]
    changed = {str(path.relative_to(folder)) for path in after if after[path] != before.get(path)}
    assert changed == {"recipe.json", "op-3", "op-3/op.cpp"}
    lines = (folder / "recipe.json").read_text().splitlines()
    assert max(map(len, lines)) <= 100 and len(lines) < 50


def test_a_recipe_for_a_release_gets_paths_and_importers_but_no_copies(maintainer, record):
    folder = install_library(maintainer)
    record("import demo.ops", "--add", name="demo-kernels")
    recipe = recipe_in(folder)
    assert [path.name for path in folder.iterdir()] == ["recipe.json"]
    assert recipe["extensions"] == [
        {"module": "demo_kernels.op", "sources": ["demo/csrc/op.cpp"], "include": ["demo/include"]}
    ]
    assert recipe["source"] == {**STUB["source"], "files": ["demo/include/op.h"]}
    assert recipe["provides"]["modules"] == ["demo_kernels"]
    assert recipe["provides"]["jit"][0]["importers"] == ["demo.ops"]
    write(folder / "recipe.json", json.dumps({**STUB, "provides": {"modules": ["own"]}}))
    record("import demo.ops", "--add", name="demo-kernels")
    assert recipe_in(folder)["extensions"][0]["module"] == "own.op"


@pytest.mark.parametrize(
    "change",
    [
        {"demo/ops.py": LIBRARY["demo/ops.py"] + "print(load.__name__)"},
        {"demo/late.py": "import builtins\nbuiltins.log = print"},
        {"demo/late.py": "import torch\nhome = torch.utils.cpp_extension.CUDA_HOME"},
    ],
    ids=["inspects", "builtins", "attribute"],
)
def test_a_module_that_could_tell_the_difference_is_no_importer(maintainer, record, change):
    folder = install_library(maintainer, change)
    record("import demo.ops", "--add", name="demo-kernels")
    assert "importers" not in recipe_in(folder)["provides"]["jit"][0]


@pytest.mark.parametrize(
    ("script", "files", "version", "cause"),
    [
        ('load("mine", ["op.cpp"])', {}, "1.2", "op.cpp` is not one of its files"),
        ('load_inline("mine", "")', {}, "1.2", "`load_inline` are not among its files"),
        ("", {"demo/include/op.h": "int x;"}, "1.2", "op.h` was changed after it was installed"),
        ("", {}, "1.20", "the demo that is installed is 1.20"),
    ],
    ids=["outside", "inline", "changed", "version"],
)
def test_what_the_release_lacks_is_an_error(maintainer, record, script, files, version, cause):
    folder = install_library(maintainer, version=version)
    before = contents(folder)
    said = record(f"import demo.ops\n{script}", "--add", files=files, name="demo-kernels", code=1)
    assert cause in said and "from demo==1.2.0" in said and contents(folder) == before


def test_a_recipe_that_cannot_be_added_to_is_refused_before_the_command_runs(maintainer, record):
    assert "there is no `recipes/demo/recipe.json`" in record("print('ran')", "--add", code=1)
    for keys, cause in [
        ({"kind": "c"}, "should be `torch-extension`"),
        ({"extensions": {}}, "`extensions` should be"),
        ({"provides": {"jit": [{}]}}, "lacks `name`"),
        ({"source": {"path": "../src"}}, "should be the recipe's folder"),
    ]:
        write(maintainer.folder / "recipes/demo/recipe.json", json.dumps({**STUB, **keys}))
        said = record("print('it ran')", "--add", code=1)
        assert cause in said and "it ran" not in said
    for words, cause in [
        (["a", "--gpu", "9.0"], "need `--from-jit`"),
        (["--from-jit", "--add", "--", "true"], "needs the NAME"),
        (["--from-jit", "--gpu", "H100", "--", "true"], "not `H100`"),
    ]:
        assert cause in maintainer.qpkg("new", *words, code=2).stderr


@pytest.mark.long
def test_recorded_variants_build_and_each_call_gets_its_own(maintainer, tmp_path):
    source = """#include <Python.h>
#include <immintrin.h>
#if defined(__AVX512__)
#define VALUE _mm512_reduce_add_epi32(_mm512_set1_epi32(1))
#elif defined(__AVX256__)
#define VALUE _mm256_extract_epi32(_mm256_slli_epi32(_mm256_set1_epi32(1), 3), 5)
#else
#define VALUE 1
#endif
static PyObject *lanes(PyObject *, PyObject *) { return PyLong_FromLong(VALUE); }
static PyMethodDef methods[] = {{"lanes", lanes, METH_NOARGS, 0}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "op", 0, -1, methods};
PyMODINIT_FUNC PyInit_op() { return PyModule_Create(&definition); }
"""
    script = """for name in ("AVX512", "AVX256", "SCALAR"):
    try:
        print(load("op", ["op.cpp"], ["-march=native", f"-D__{name}__"]).lanes())
    except RuntimeError:
        print("refused")
"""
    user = User(tmp_path / "user")
    for person in (maintainer, user):
        write(person.folder / "run.py", IMPORT + script)
        write(person.folder / "op.cpp", source)
    command = ("--no-compile", "--", CACHE / "envs/newest/bin/python", "run.py")
    maintainer.qpkg("new", "demo", "--from-jit", *command)
    built = maintainer.make("recipes/demo", "--cell", f"{NEW}-cpu")
    assert built["tested"] and "cpu" not in manifest_of(built["path"])["requires"]
    maintainer.publish(built["path"])
    lend_torch(user, "2.16.0").trust(maintainer).qpkg("install", "demo")
    here = maintainer.json("host")["cpu"]
    wide, narrow = "16" if "avx512vl" in here else "refused", "8" if "avx2" in here else "refused"
    assert user.run(user.python, "run.py", QPKG_NO_JIT="1").stdout.split() == [wide, narrow, "1"]
