import ast
import hashlib
import os
import shutil
import struct

import pytest
from qpkg_loader.fingerprint import of_load, of_load_inline
from sites import RECIPE, ROOT, cache_folder, write

RELEASES = [
    ("qtorch-0.2.0", "qtorch", "qtorch02_cpu"),
    ("qtorch-0.3.0", "qtorch", "qtorch03_cpu"),
    ("qtorch-plus-0.2.0", "qtorch_plus", "plus_cpu"),
]


def documented(sources=(), headers=(), defines=(), functions=()):
    data = b""
    for group in (sources, headers, defines, functions):
        data += struct.pack("<Q", len(group))
        data += b"".join(struct.pack("<Q", len(part.encode())) + part.encode() for part in group)
    return "v1:" + hashlib.sha256(data).hexdigest()


def test_the_example_in_the_docs_holds():
    call = {"cpp_sources": "int one() { return 1; }", "functions": "one", "extra_cflags": ["-DX=1"]}
    assert of_load_inline(call) == documented([call["cpp_sources"]], [], ["X=1"], ["one"])
    assert of_load_inline(call) in (ROOT / "docs" / "loader.md").read_text()


def test_sources_count_in_call_order_and_without_their_paths(tmp_path):
    a, b = write(tmp_path / "a.cpp", "a"), write(tmp_path / "deep" / "b.cu", "b")
    assert of_load({"sources": [str(b), a]}) == documented(["b", "a"])
    assert of_load({"sources": str(a)}) == of_load({"sources": a}) == documented(["a"])


def test_headers_count_depth_first_and_once(tmp_path):
    texts = {
        "main.cpp": '#include "sub\\a.h"\n  #  include"c.h"\n#include "other.cpp"\n',
        "other.cpp": '#include "c.h"\n#include "stdio.h"\n#include <d.h>\n// #include "d.h"\n',
        "sub/a.h": '#include "b.h"\n',
        "sub/b.h": '#include "../sub/a.h"\n',
        "b.h": "not beside its includer",
        "c.h": "c",
        "d.h": "never included in quotes",
    }
    for name, text in texts.items():
        write(tmp_path / name, text)
    assert of_load({"sources": [tmp_path / "main.cpp", tmp_path / "other.cpp"]}) == documented(
        [texts["main.cpp"], texts["other.cpp"]], [texts["sub/a.h"], texts["sub/b.h"], "c"]
    )


def test_a_header_is_sought_beside_its_includer_then_along_the_include_paths(tmp_path):
    text = '#include "a.h"\n#include "b.h"\n'
    for name in ("a.h", "first/a.h", "first/b.h", "second/b.h"):
        write(tmp_path / name, name)
    paths = {"extra_include_paths": [str(tmp_path / "first"), str(tmp_path / "second")]}
    source = write(tmp_path / "main.cpp", text)
    assert of_load({"sources": source, **paths}) == documented([text], ["a.h", "first/b.h"])
    inline = of_load_inline({"cpp_sources": text, **paths})
    assert inline == documented([text], ["first/a.h", "first/b.h"])


@pytest.mark.parametrize("environment", ["newest", "torch2.1"])
def test_the_headers_of_torch_do_not_count(environment):
    include = next(cache_folder("envs", environment).glob("lib/*/site-packages/torch/include"))
    paths = [include, include / "torch" / "csrc" / "api" / "include"]
    text = '#include "ATen/ATen.h"\n#include "torch/all.h"\n'
    assert (paths[0] / "ATen" / "ATen.h").exists() and (paths[1] / "torch" / "all.h").exists()
    assert of_load_inline({"cpp_sources": text, "extra_include_paths": paths}) == documented([text])


@pytest.mark.parametrize(
    "flags",
    [
        {"extra_cflags": ["-DA=1", "-DB"]},
        {"extra_cflags": ["/DB", "/O2", "/D", "A=1"]},
        {"extra_cflags": ["-O3 -D B -DA=1", "-I", "/Data/include", "-Wno-Dangling"]},
        {"extra_cflags": ["-DB"], "extra_cuda_cflags": ["-DB", "-DA=1"], "extra_ldflags": ["/DLL"]},
    ],
)
def test_defines_count_however_they_are_spelled_and_other_flags_do_not(flags):
    assert of_load_inline(flags) == documented(defines=["A=1", "B"])


def test_a_define_keeps_its_whole_value():
    flags = {"extra_cflags": ['-DA="x y"', "-DF(x)=x+1"]}
    assert of_load_inline(flags) == documented(defines=['A="x y"', "F(x)=x+1"])


@pytest.mark.parametrize("functions", [["g", "f"], {"g": "a docstring", "f": "another"}])
def test_inline_sources_count_with_their_functions(functions):
    call = {"cuda_sources": "c\r\n", "cpp_sources": ["a", "b"], "functions": functions}
    assert of_load_inline(call) == documented(["a", "b", "c\n"], functions=["g", "f"])


def load_calls(folder):
    """The arguments of the `load` calls in a release's `quant` folder, without running it."""
    tree = ast.parse((folder / "quant_function.py").read_text())
    names = {"load": dict, "os": os, "current_path": str(folder)}
    return [
        eval(ast.unparse(node), names)
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "load"
    ]


def answers_of_recipe(folder, package):
    return {
        (call["name"], entry["module"])
        for call in load_calls(folder)
        for entry in RECIPE["provides"]["jit"]
        if entry["name"] == call["name"]
        and of_load(call) in entry["fingerprints"]
        and f"{package}.quant.quant_function" in entry["importers"]
    }


@pytest.mark.parametrize(("release", "package", "module"), RELEASES)
def test_the_recipe_answers_each_release_and_a_windows_copy(release, package, module, tmp_path):
    folder = cache_folder("releases", release, package, "quant")
    expected = {
        (f"quant_{device}", f"qtorch_kernels.{module.replace('cpu', device)}")
        for device in ("cpu", "cuda")
    }
    assert answers_of_recipe(folder, package) == expected

    copy = shutil.copytree(folder, tmp_path / "copy")
    for file in copy.glob("quant_c*/*"):
        lines = file.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
        file.write_bytes(b"\xef\xbb\xbf" + lines)
    assert answers_of_recipe(copy, package) == expected

    for header in ("quant_cpu/quant_cpu.h", "quant_cuda/quant_kernel.h"):
        (copy / header).write_bytes((copy / header).read_bytes() + b" ")
    assert answers_of_recipe(copy, package) == set()
