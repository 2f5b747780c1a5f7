"""`qpkg new`: from a template, and from what a script gives to torch."""

import json
import os
import signal
import subprocess

import jsonschema
import pytest

from tests.support.archives import manifest_of
from tests.support.files import write
from tests.support.maintainer import MATRIX, NEW, lend_torch
from tests.support.paths import CACHE, PROJECT
from tests.support.users import User

# Stands in for torch where only the recording is looked at, and nothing has to be compiled.
QUIET_TORCH = {
    "torch/__init__.py": "",
    "torch/utils/__init__.py": "",
    "torch/utils/cpp_extension.py": """
def load(name, sources, extra_cflags=None, extra_cuda_cflags=None, **named): pass
def load_inline(name, cpp_sources, **named): pass
""",
}
IMPORT = "from torch.utils.cpp_extension import load, load_inline\n"


def schema(name):
    return json.loads((PROJECT / f"registry/schemas/{name}.schema.json").read_text())


def recipe_in(folder):
    recipe = json.loads((folder / "recipe.json").read_text())
    jsonschema.validate(recipe, schema("recipe"))
    return recipe


def record(maintainer, script, files=None, name=("demo",), **options):
    for path, text in {**QUIET_TORCH, **(files or {}), "run.py": IMPORT + script}.items():
        write(maintainer.folder / path, text)
    python = maintainer.make_venv().python
    command = ("env", python, "run.py", "--json")
    return maintainer.qpkg("new", *name, "--from-jit", "--", *command, **options)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["c", "python", "cmake"])
def test_a_new_recipe_builds_and_its_package_works(maintainer, user, kind):
    folder = maintainer.folder / maintainer.qpkg("new", "My.Kernel", "--kind", kind).stdout.strip()
    assert recipe_in(folder)["kind"] == kind
    built = maintainer.make(folder)
    maintainer.publish(built["path"])
    user.qpkg("install", "my-kernel")
    assert (
        built["tested"] and user.evaluate("import my_kernel; print(int(my_kernel.twice(4)))") == "8"
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cell", "system"), [("windows-x86_64-cpu", "windows"), ("macos-aarch64-cpu", "macos")]
)
def test_a_cmake_recipe_builds_for_other_systems(maintainer, cell, system):
    built = maintainer.make(
        maintainer.json("new", "demo", "--kind", "cmake")["recipe"], "--cell", cell
    )
    manifest = manifest_of(built["path"])
    names = {file["path"].rpartition("/")[2] for file in manifest["files"]}
    assert manifest["requires"]["os"] == system and names & {"twice.dll", "libtwice.dylib"}


def test_new_writes_over_nothing_and_explains_its_usage(maintainer):
    mine = write(maintainer.folder / "recipes/demo/recipe.json", "mine")
    assert "exists already" in maintainer.qpkg("new", "demo", code=1).stderr
    assert "exists already" in record(maintainer, "open('ran', 'w')", code=1).stderr
    assert mine.read_text() == "mine" and not (maintainer.folder / "ran").exists()
    for words, cause in [
        ([], "takes one NAME"),
        (["a", "b"], "only with `--from-jit`"),
        (["a", "--from-jit"], "takes a command"),
        (["a", "--from-jit", "python", "run.py"], "a command after `--`"),
        (["a", "--kind", "rust"], "the kinds are c, python, torch-extension, cmake"),
        (["a", "--from-jit", "--", "no-such-python"], "no program `no-such-python`"),
    ]:
        assert cause in maintainer.qpkg("new", *words, code=2).stderr
    assert [path.name for path in mine.parents[1].iterdir()] == ["demo"]


def test_github_adds_the_workflows_with_or_without_a_recipe(maintainer):
    assert maintainer.json("new", "--github") == {}
    assert (maintainer.folder / ".github/workflows/qpkg-publish.yml").exists()
    assert maintainer.json("new", "demo", "--github") == {"recipe": "recipes/demo"}
    assert "with no name" in maintainer.qpkg("new", "demo", "--github", code=1).stderr


def test_sources_headers_and_flags_are_recorded_as_the_compiler_got_them(maintainer):
    files = {
        "csrc/op.cpp": '#include "near.h"\n#include <lib/far.h>\n#include <vector>\n',
        "csrc/near.h": "",
        "csrc/gpu.cu": "#include <flagged.h>\n",
        "csrc/unused.h": "",
        "third party/lib/far.h": '#include "farther.h"\n',
        "third party/lib/farther.h": "",
        "more/flagged.h": "",
    }
    script = r"""
load("op", ["csrc/op.cpp", "csrc/gpu.cu"], ["-O3 -D A=1", '-DB=\\"b\\"', "-lidle", "-mavx2"],
     ["-I more", "-gencode arch=compute_80,code=sm_80", "--use_fast_math"],
     extra_include_paths=["third party"], extra_ldflags=["-lz"], is_python_module=False)
"""
    said = record(maintainer, script, files).stderr
    assert "left out `-gencode=arch=compute_80" in said
    folder = maintainer.folder / "recipes/demo"
    recipe = recipe_in(folder)
    assert recipe["extensions"] == [
        {
            "module": "demo_prebuilt.op",
            "sources": ["op/csrc/op.cpp", "op/csrc/gpu.cu"],
            "include": ["op/third party"],
            "flags": ["-O3", "-DA=1", '-DB="b"', "-mavx2"],
            "cuda_flags": ["-I", "op/more", "--use_fast_math"],
            "link_flags": ["-lz"],
            "python_module": False,
        }
    ]
    assert recipe["requires"] == {"cpu": ["avx2"]}
    copies = {str(p.relative_to(folder / "op")): p.read_text() for p in folder.glob("op/**/*.*")}
    assert copies == {path: text for path, text in files.items() if path != "csrc/unused.h"}


def test_each_variant_is_recorded_once_also_from_a_child_that_fails(maintainer):
    script = """
import subprocess, sys
for x in "121":
    load_inline("My_op", "int one() { return 1; }", functions="one", extra_cflags=[f"-DX={x}"])
load("tool", ["run.py"], is_standalone=True)
load("lost", ["lost.cpp"])
print("training")
sys.exit(subprocess.call([sys.executable, "child.py"]))
"""
    child = """
load_inline("op", "int one() { return 1; }", functions="one", extra_cflags=["-DX=1"])
raise ValueError
"""
    done = record(maintainer, script, {"child.py": IMPORT + child}, name=())
    assert done.stdout == "recipes/my-op\n"
    for words in ("training", "exit code 1", "`tool` is left out", "`lost` is left out"):
        assert words in done.stderr
    jit = recipe_in(maintainer.folder / "recipes/my-op")["provides"]["jit"]
    modules = [one["module"].partition(".")[2] for one in jit]
    assert modules == ["My_op", "variant2.My_op", "op"]
    assert jit[2]["fingerprints"] == jit[0]["fingerprints"] != jit[1]["fingerprints"]


def test_a_script_reads_its_input_and_can_be_stopped_with_ctrl_c(maintainer):
    script = """import time
load_inline(input(), "")
print("training", flush=True)
while True: time.sleep(0.1)
"""
    for path, text in {**QUIET_TORCH, "run.py": IMPORT + script}.items():
        write(maintainer.folder / path, text)
    command = ("new", "--from-jit", "--", maintainer.make_venv().python, "run.py")
    process = maintainer.start("setsid", *maintainer.program, *command, stdin=subprocess.PIPE)
    print("typed", file=process.stdin, flush=True)
    assert process.stderr.readline() == "training\n"
    os.killpg(process.pid, signal.SIGINT)
    output, errors = process.communicate(timeout=60)
    assert (process.returncode, output) == (0, "recipes/typed\n") and "KeyboardInterrupt" in errors


def test_a_script_that_loads_nothing_gives_no_recipe_and_keeps_its_sitecustomize(maintainer):
    own = write(maintainer.folder / "own/sitecustomize.py", "print('customised')")
    said = record(maintainer, "", code=1, PYTHONPATH=own.parent).stderr
    assert "customised" in said and "no call of torch's `load`" in said
    assert not (maintainer.folder / "recipes").exists()


@pytest.mark.long
def test_inline_code_and_operators_are_recorded_from_real_torch_and_run_prebuilt(
    maintainer, tmp_path
):
    script = """import torch
inline = load_inline("inline", "at::Tensor half(at::Tensor x) { return x / 2; }", functions="half")
torch.ops.load_library(load("operators", ["operators.cpp"], is_python_module=False))
print(inline.half(torch.tensor(8.0)).item(), torch.ops.demo.seven())
"""
    operators = """#include <torch/library.h>
TORCH_LIBRARY(demo, m) { m.def("seven", [] { return int64_t(7); }); }
"""
    user = User(tmp_path / "user")
    for person in (maintainer, user):
        write(person.folder / "run.py", IMPORT + script)
        write(person.folder / "operators.cpp", operators)
    command = ("--", CACHE / "envs/newest/bin/python", "run.py")
    # torch's own JIT cannot compile in a folder with an apostrophe.
    done = maintainer.qpkg("new", "demo", "--from-jit", *command, TORCH_EXTENSIONS_DIR=tmp_path)
    assert "4.0 7\n" in done.stderr
    maintainer.publish(maintainer.make("recipes/demo", "--cell", f"{NEW}-cpu")["path"])
    lend_torch(user, "2.16.0").trust(maintainer).qpkg("install", "demo")
    assert user.run(user.python, "run.py").stdout == "4.0 7\n"


def extension(**keys):
    return {
        "kind": "torch-extension",
        "extensions": [{"module": "a", "sources": ["a.cpp"], **keys}],
    }


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"kind": "torch_extension"}, "did you mean `torch-extension`?"),
        ({"kind": "torch-extension"}, "`kind` should be `torch-extension` exactly when"),
        (
            extension(flag=[]),
            "`extensions[0]` has the unknown key `flag`\nhint: did you mean `flags`?",
        ),
        (extension(module="a-b"), "a `module` that Python can import"),
        ({**extension(), "oldest_gpu": "A100"}, "`oldest_gpu` has `A100`"),
        ({"kind": "cmake"}, "lacks `source.files`"),
        ({"cmake": {}}, "should be `cmake`"),
        ({"source": {"url": "https://127.0.0.1/a.tar"}}, "`source` lacks `sha256`"),
        ({"source": {"url": "a.tar", "sha256": "0" * 64}}, "`source.url` should start with"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_wrong_recipe_gets_its_file_place_and_cause_and_the_schema_agrees(
    maintainer, keys, words
):
    folder = maintainer.write_recipe(**{"kind": "python", **keys})
    said = maintainer.qpkg("build", folder, code=1).stderr
    assert str(folder / "recipe.json") in said and words in said
    with pytest.raises(jsonschema.ValidationError):
        recipe_in(folder)


def test_the_schemas_take_the_matrix_and_every_key_of_a_recipe(maintainer):
    jsonschema.validate(MATRIX, schema("matrix"))
    source = {"url": "https://127.0.0.1/a.tar", "sha256": "0" * 64, "path": "a", "private": True}
    cmake = {"options": [], "torch": True, "cuda": True}
    folder = maintainer.write_recipe(
        "cmake", source=source, cmake=cmake, cells=["*2.16-cp311*"], oldest_gpu="8.0"
    )
    assert recipe_in(folder) and maintainer.cells(folder) == [f"{NEW}-cuda13"]


def test_flags_for_one_machine_are_left_out_or_warned_of(maintainer):
    script = """
load("op", ["op.cu", "op.cpp"], ["-mxop", "-m64", "-B/abs/bin"],
     ["-Xcompiler -mtune=native -O3", "-Xcompiler=-mtune=native,-mavx2", "-Xcompiler -fopenmp"],
     extra_ldflags=["-L/abs", "-Wl,-rpath,/abs", "-lz"])
"""
    said = record(maintainer, script, {"op.cu": "", "op.cpp": ""}).stderr
    warned = [line.split("`")[1] for line in said.splitlines() if line.startswith("warning")]
    assert warned == ["-mxop", "-B/abs/bin", "-L/abs", "-Wl,-rpath,/abs"]
    recipe = recipe_in(maintainer.folder / "recipes/demo")
    flags = recipe["extensions"][0]["cuda_flags"]
    assert flags == ["-O3", "-Xcompiler=-mavx2", "-Xcompiler=-fopenmp"]
    assert recipe["requires"] == {"cpu": ["avx2"]}
    assert recipe["cells"] == ["linux-*"] and "left out the cells for Windows" in said


def test_a_header_of_the_system_that_is_forced_in_keeps_its_name(maintainer):
    record(maintainer, 'load_inline("op", "", extra_cflags=["-include sys/utsname.h"])')
    recipe = recipe_in(maintainer.folder / "recipes/demo")
    assert recipe["extensions"][0]["flags"] == ["-includesys/utsname.h"]


def test_msvc_s_flags_are_recorded_as_gcc_spells_them(maintainer):
    record(maintainer, 'load_inline("op", "", extra_cflags=["/fp:fast", "/arch:AVX2", "/DA"])')
    recipe = recipe_in(maintainer.folder / "recipes/demo")
    assert recipe["extensions"][0]["flags"] == ["-ffast-math", "-mavx2", "-DA"]
    assert "cells" not in recipe


def test_a_macro_that_computes_a_header_s_name_makes_all_nearby_code_count(maintainer):
    files = {
        "src/op.cpp": "#define TEXT(x) #x\n#include TEXT(sm80/tile.cuh)\n",
        "src/sm80/tile.cuh": "",
        "src/notes.txt": "",
        "src/env/pyvenv.cfg": "",
        "src/env/other.h": "",
    }
    record(maintainer, 'load("op", ["src/op.cpp"])', files)
    assert recipe_in(maintainer.folder / "recipes/demo")["source"] == {
        "files": ["op/sm80/tile.cuh"]
    }


def test_a_header_that_a_macro_names_is_recorded(maintainer):
    files = {"src/op.cpp": '#define CFG "cfg.h"\n#include CFG\n', "inc/cfg.h": "int one;"}
    record(maintainer, 'load("op", ["src/op.cpp"], extra_include_paths=["inc"])', files)
    folder = maintainer.folder / "recipes/demo"
    assert recipe_in(folder)["extensions"][0]["include"] == ["op/inc"]
    assert recipe_in(folder)["source"] == {"files": ["op/inc/cfg.h"]}
    assert (folder / "op/inc/cfg.h").read_text() == "int one;"


@pytest.mark.parametrize("name", ["test", "class"])
def test_a_name_that_python_cannot_import_gets_a_module_that_it_can(maintainer, name):
    built = maintainer.make(maintainer.json("new", name, "--kind", "python")["recipe"])
    assert built["tested"] and manifest_of(built["path"])["provides"]["modules"] == [f"{name}_"]
