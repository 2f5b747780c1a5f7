"""What a build's flags and headers make it require, and which calls it then answers."""

import json
import os
import platform

import pytest

from tests.support.archives import files_in_tar, manifest_of, sources_of
from tests.support.files import write
from tests.support.paths import CACHE
from tests.support.users import User

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 processor")
ADD = "void add(float *restrict a, float *restrict b, long n) { while (n--) *a++ += *b++; }\n"
PROJECT = """cmake_minimum_required(VERSION 3.18)
project(demo C)
add_library(add SHARED add.c)
{}
install(TARGETS add DESTINATION lib)
"""
CUSTOM = """add_custom_command(OUTPUT more.o VERBATIM COMMAND ${{CMAKE_COMMAND}} -E echo -maxdepth
  COMMAND ${{CMAKE_C_COMPILER}} -fPIC {} -Dadd=more -c ${{CMAKE_SOURCE_DIR}}/add.c -o more.o)
target_sources(add PRIVATE more.o)"""


def library(maintainer, *flags, **keys):
    libraries = [{"name": "add", "into": "lib", "sources": ["add.c"], "flags": flags}]
    files = {"add.c": ADD, "options": "-O3\n-mavx2\n"}
    return maintainer.write_recipe("c", files, libraries=libraries, source={"files": ["*"]}, **keys)


def project(maintainer, line, *options):
    files = {"add.c": ADD, "CMakeLists.txt": PROJECT.format(line)}
    return maintainer.write_recipe(
        "cmake", files, source={"files": ["*"]}, cmake={"options": options}
    )


def extension(maintainer, key, *flags):
    extensions = [{"module": "add", "sources": ["add.cpp"], key: flags}]
    return maintainer.write_recipe("torch-extension", {"add.cpp": ""}, extensions=extensions)


WAYS = {
    "a library's flags": library,
    "a target's options": lambda m, flag: project(m, f"target_compile_options(add PRIVATE {flag})"),
    "one file's options": lambda m, flag: project(
        m, f"set_source_files_properties(add.c PROPERTIES COMPILE_OPTIONS {flag})"
    ),
    "a custom command": lambda m, flag: project(m, CUSTOM.format(flag)),
    "its expression": lambda m, flag: project(m, CUSTOM.format(f"$<$<CONFIG:Release>:{flag}>")),
    "CMake's compiler": lambda m, flag: project(m, "", f"-DCMAKE_C_COMPILER=cc;{flag}"),
    "CMake's options": lambda m, flag: project(m, "", f"-DCMAKE_C_FLAGS=-O3 {flag}"),
}
EXTENSION_WAYS = {
    "an extension's flags": lambda m, flag: extension(m, "flags", flag),
    "gcc's own": lambda m, flag: extension(m, "gcc_flags", flag),
    "nvcc's host compiler": lambda m, flag: extension(m, "cuda_flags", "-Xcompiler", flag),
}


def features(maintainer, recipe, **variables):
    built = maintainer.make(recipe, "--prefix", "none", **variables)
    return manifest_of(built["path"])["requires"].get("cpu")


@on_x86
@pytest.mark.parametrize("way", [*WAYS, *EXTENSION_WAYS])
def test_the_builder_s_own_processor_is_refused(maintainer, way):
    recipe = {**WAYS, **EXTENSION_WAYS}[way](maintainer, "-march=native")
    said = maintainer.qpkg("build", recipe, "--prefix", "none", code=1).stderr
    assert "`-march=native` compiles for the builder's processor" in said and "x86-64-v3" in said
    assert not (maintainer.folder / "dist").exists()


@on_x86
@pytest.mark.parametrize("way", WAYS)
def test_avx_code_fits_only_a_processor_that_has_it(maintainer, user, way):
    maintainer.publish(maintainer.make(WAYS[way](maintainer, "-mavx2"), "--prefix", "none")["path"])
    assert "needs avx2" in user.refused(3, "install", "demo", "--set", "cpu=sse4.2")
    user.qpkg("install", "demo", "--set", "cpu=sse4.2,avx,avx2", "--dry-run")


@on_x86
def test_flags_count_from_files_variables_and_the_compiler_itself(maintainer):
    assert features(maintainer, library(maintainer)) is None
    assert features(maintainer, library(maintainer, "@options")) == ["avx2"]
    for flag in ("--machine-avx2", "-Wp,-mavx2"):
        assert features(maintainer, library(maintainer, flag)) == ["avx2"]
    assert features(maintainer, project(maintainer, CUSTOM.format("-O3"))) is None
    assert features(maintainer, project(maintainer, ""), CFLAGS="-mfma") == ["fma"]
    wrapper = write(maintainer.folder.parent / "newer-cc", '#!/bin/sh\nexec cc -mavx "$@"\n')
    wrapper.chmod(0o755)
    assert features(maintainer, library(maintainer), CC=wrapper) == ["sse4.2", "avx"]
    said = maintainer.qpkg("build", library(maintainer), code=1, CC="cc -march=native").stderr
    assert "builder's processor" in said


@on_x86
def test_code_that_asks_the_processor_first_requires_only_what_the_recipe_says(maintainer):
    assert "cpu_dispatch" in maintainer.qpkg("build", library(maintainer, "-mxop"), code=1).stderr
    keys = {"cpu_dispatch": True, "requires": {"cpu": ["sse4.2"]}}
    assert features(maintainer, library(maintainer, "-mavx2", "-mxop", **keys)) == ["sse4.2"]
    maintainer.qpkg("build", library(maintainer, "-march=native", **keys), code=1)


@pytest.mark.parametrize("flag", ["-Wp,-Iinc", "-Wp,-DA,-I,inc"])
def test_headers_are_found_through_flags_for_the_preprocessor(maintainer, flag):
    libraries = [{"name": "add", "into": "lib", "sources": ["add.c"], "flags": [flag]}]
    files = {"add.c": "#include <add.h>\n", "inc/add.h": ADD}
    recipe = maintainer.write_recipe("c", files, libraries=libraries, source={"private": False})
    built = maintainer.make(recipe, "--prefix", "none")
    assert "inc/add.h" in files_in_tar(sources_of(built["path"]).read_bytes())


# Each header adds one to the module's value, and is reached in a way of its own.
HEADERS = {
    "src/beside.h": '#include "deep/on.h"\n',
    "src/deep/on.h": "",
    "src/commented.h": "",
    "src/joined.h": "",
    "paths/angle.h": "#include_next <angle.h>\n",
    "paths/assert.h": "#include_next <assert.h>\n",
    "flag/angle.h": "",
    "flag/flagged.h": "",
    "quote/quoted.h": "",
    "system/system.h": "",
    "after/after.h": "",
    "flag/by_macro.def": '#include "behind_macro.h"\n',
    "flag/behind_macro.h": "",
    "flag/by_define.h": "",
    "forced/forced.h": '#include "with_forced.h"\n',
    "forced/with_forced.h": "",
    "forced/macros.h": "",
}
SOURCE = """#include <Python.h>
#include "beside.h"
/* a comment */ # /* and another */ include "commented.h"
#include \\
    "joined.h"
#include <angle.h>
#include "flagged.h"
#include "quoted.h"
#include <system.h>
#include <after.h>
#define TABLE <by_macro.def>
#include TABLE
#include CONFIG
// #include "unused.h"
#if __has_include(<asked.h>) && defined(__FAST_MATH__) && defined(__SSE4_2__) && LEVEL == 2
static PyObject *value(PyObject *, PyObject *) { return PyLong_FromLong(SUM); }
#endif
static PyMethodDef methods[] = {{"value", value, METH_NOARGS, 0}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "op", 0, -1, methods};
PyMODINIT_FUNC PyInit_op() { return PyModule_Create(&definition); }
"""
SCRIPT = r"""
import os
from torch.utils.cpp_extension import load

here = os.getcwd()
FLAGS = [f"-I{here}/flag", f"-iquote {here}/quote", "-isystem", f"{here}/system",
         f"-idirafter{here}/after", f"-include {here}/forced/forced.h",
         f"-imacros {here}/forced/macros.h", '-DCONFIG=\\"by_define.h\\"', "-msse4.2",
         "-DLEVEL=1", "-DLEVEL=2", "-w", "-ffast-math"]

def get(flags=FLAGS, sources=["src/op.cpp", "src/more.cpp"]):
    return load("op", sources, flags, extra_include_paths=["paths"])

get()
import op
print(op.value(), 1e-308 / 100 > 0)
"""
EDITS = """
from run import *

def is_answered(*arguments):
    try:
        return bool(get(*arguments))
    except RuntimeError as error:
        assert "other sources or flags" in str(error), error
        return False

for path in PATHS:
    text = open(path).read()
    open(path, "w").write(text + " ")
    assert is_answered() == path.endswith("unused.h"), path
    open(path, "w").write(text)
assert not is_answered(FLAGS[:-1])
assert not is_answered([*FLAGS[:-4], "-DLEVEL=2", "-DLEVEL=1", "-ffast-math"])
assert is_answered([*FLAGS[:-1], "/fp:fast", "/O2"], ["src/more.cpp", "src/op.cpp"])
"""


@on_x86
@pytest.mark.torch
def test_the_recorder_the_builder_and_the_loader_agree_on_what_counts(maintainer, tmp_path):
    author = User(tmp_path / "author").make_venv().use_torch("newest")
    files = {path: f"{text}#define H{n} 1\n" for n, (path, text) in enumerate(HEADERS.items())}
    total = "+".join(f"H{n}" for n in range(len(HEADERS)))
    files.update({"src/op.cpp": SOURCE.replace("SUM", total), "src/more.cpp": ""})
    files["flag/asked.h"] = ""
    for path, text in {**files, "src/unused.h": "", "run.py": SCRIPT}.items():
        write(author.folder / path, text)
    path = f"{CACHE}/envs/newest/bin:{os.environ['PATH']}"
    expected = f"{len(HEADERS)} True\n"
    done = author.qpkg("new", "demo", "--from-jit", "--", author.python, "run.py", PATH=path)
    assert expected in done.stderr and "warning" not in done.stderr

    recipe = author.folder / "recipes/demo/recipe.json"
    keys = json.loads(recipe.read_text())
    del keys["requires"]
    write(recipe, json.dumps({**keys, "source": {**keys["source"], "private": False}}))
    said = maintainer.qpkg("build", recipe, "--python", author.python, code=1, CXX="c++ -fwrapv")
    assert "CXX has `-fwrapv`, which the recorded call did not have" in said.stderr
    archive = maintainer.make(recipe, "--python", author.python)["path"]
    copied = set(files_in_tar(sources_of(archive).read_bytes()))
    assert copied == {"recipe.json", "test.py", *(f"op/{path}" for path in files)}
    assert manifest_of(archive)["requires"]["cpu"] == ["sse4.2"]

    author.qpkg("install", archive, "--signer", maintainer.public_key)
    script = EDITS.replace("PATHS", repr([*files, "src/unused.h"]))
    assert author.run(author.python, "-c", script, QPKG_NO_JIT="1").stdout == expected
