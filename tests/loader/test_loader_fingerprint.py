import ast
import hashlib
import os
import re
import shutil
import struct
import sysconfig
from pathlib import Path

import pytest
from qpkg_loader import fingerprints
from qpkg_loader.call import Call

from tests.loader.environments import RECIPE, fingerprint_of, write_source
from tests.support.paths import CACHE, PROJECT

RELEASES = [
    ("qtorch-0.2.0", "qtorch", "qtorch02_cpu"),
    ("qtorch-0.3.0", "qtorch", "qtorch03_cpu"),
    ("qtorch-plus-0.2.0", "qtorch_plus", "plus_cpu"),
]


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("CPATH", "CPLUS_INCLUDE_PATH", "CXX", "NVCC_APPEND_FLAGS", "NVCC_PREPEND_FLAGS"):
        monkeypatch.delenv(name, raising=False)
    write_source(tmp_path / "op.cpp", "int op;")
    write_source(tmp_path / "gpu.cu", "int gpu;")


def of(*flags, sources=("op.cpp", "gpu.cu"), **arguments):
    return fingerprint_of("load", sources=sources, extra_cflags=flags, **arguments)


def digest(*groups):
    data = b""
    for group in groups:
        data += struct.pack("<Q", len(group))
        data += b"".join(struct.pack("<Q", len(part)) + part for part in group)
    return hashlib.sha256(data).digest()


def test_the_example_in_the_docs_is_what_they_describe(tmp_path):
    texts = [b'#include "one.h"\n', b"int one;\n"]
    write_source(tmp_path / "op.cpp", texts[0].decode())
    write_source(tmp_path / "one.h", texts[1].decode())
    files = [hashlib.sha256(text).digest() for text in texts]
    unit = digest([b"c++", b"-DX=1", b"-ffast-math"], files, [b"0 1 one.h"])
    found = of("-O3", "-ffast-math", "-DX", "", sources="op.cpp", extra_ldflags=["-lz"])
    assert found == "v2:" + digest([unit], [b"-lz"], []).hex()
    assert found in (PROJECT / "docs" / "loader.md").read_text()


def test_sources_count_with_their_language_but_not_their_order_or_paths(tmp_path):
    moved = write_source(tmp_path / "deep/other.cc", "int op;")
    assert of() == of(sources=["gpu.cu", moved])
    assert of() != of(sources=["gpu.cu", write_source(tmp_path / "op.cu", "int op;")])


SAME_FLAGS = [
    ("", "-O3 -g -Wall -Wno-unused -Werror=vla -w -fPIC -pipe -mtune=native -I/absent"),
    ("", "/O2 /Ox /W3 /wd4819 /Z7 /EHsc /MD /bigobj /nologo /fp:precise -O2"),
    ("", "-L /usr/local/cuda/lib64 -lcudart -Wl,-rpath,/opt/lib"),
    ("", "-Ofast -O2"),
    ("", "/fp:fast /fp:precise"),
    ("-DA=1 -DB", "/DB=1 /D A"),
    ("-DA=1", "-DA=2 -D A=1"),
    ("-DA=1", "-Wp,-DA=1"),
    ("-UA", "-DA /UA"),
    ("-ffast-math -fopenmp -std=c++17", "/std:c++17 /openmp /fp:fast"),
    ("-ffast-math -fopenmp", "-openmp -fp:fast"),
    ("-mavx2 -mfma", "-mfma -mavx2"),
    ("-mavx2", "/arch:AVX2"),
    ("-funsigned-char", "/J"),
]
OTHER_FLAGS = [
    *(("", flag) for flag in ["-ffast-math", "-Ofast", "-fopenmp", "-mfma", "-march=native"]),
    *(("", flag) for flag in ["-DA", "-UA", "-fwrapv", "-std=c++17", "-fnew", "/fp:strict"]),
    ("-DA=1 -DA=2", "-DA=2 -DA=1"),
    ("-DA -UA", "-UA -DA"),
    ("-DA='x y'", "-DA='x  y'"),
    ("-DF\\(x\\)=x+1", "-DF\\(x\\)=x+2"),
    ("-ffast-math -fno-fast-math", "-fno-fast-math -ffast-math"),
    ("-mavx2 -mno-avx", "-mno-avx -mavx2"),
    ("-mavx2", "-mavx2 -mfma"),
    ("-O2 -Ofast", "-Ofast -O2"),
]


@pytest.mark.parametrize(("first", "second"), SAME_FLAGS)
def test_flags_that_mean_the_same_match(first, second):
    assert of(first) == of(second) == of(*second.split())


@pytest.mark.parametrize(("first", "second"), OTHER_FLAGS)
def test_every_other_flag_counts(first, second):
    assert of(first) != of(second)


def translations():
    """What the builder gives MSVC. tests/unit/test_flags.c holds the builder to these rows."""
    lines = (PROJECT / "tests/unit/msvc_flags.txt").read_text().splitlines()
    return [line.split(" => ") for line in lines]


@pytest.mark.parametrize(("recorded", "on_windows"), translations())
def test_a_recording_matches_on_windows_what_is_built_there(recorded, on_windows, monkeypatch):
    def call(flags):
        return Call("load", {"sources": "op.cpp", "extra_cflags": flags.split()})

    known = set(fingerprints.recorded(call(recorded)))
    same, other = call(on_windows), call(f"{on_windows} /Zp1")
    on_linux = known.intersection(fingerprints.candidates(same))
    assert bool(on_linux) == (fingerprints.of(same) == fingerprints.of(call(recorded)))
    with monkeypatch.context() as patch:
        patch.setattr(os, "name", "nt")
        found = [known.intersection(fingerprints.candidates(one)) for one in (same, other)]
    assert found[0] and not found[1]


def test_a_flag_counts_for_the_compiler_that_gets_it():
    def for_nvcc(flags):
        return of(extra_cuda_cflags=[flags])

    idle = "-gencode arch=compute_80,code=sm_80 -arch=sm_86 -lineinfo -Xptxas -v,-O3 --threads 4"
    assert for_nvcc(f"{idle} -Xcompiler -Wall,-O3 -ccbin g++ -Xcudafe --diag_suppress=1") == of()
    assert for_nvcc("-Xcompiler -ffast-math") == for_nvcc("--compiler-options=/O2,/fp:fast")
    assert for_nvcc("-t4 --optimize 3 -Werror all-warnings -Xptxas -warn-spills") == of()
    assert for_nvcc("-use_fast_math") == for_nvcc("--use_fast_math")
    flags = ["--use_fast_math", "--fmad=false", "-Xptxas --fmad=false", "-Xcompiler=-Ofast", "-DA"]
    assert len({of(), of("-DA"), *map(for_nvcc, flags)}) == 2 + len(flags)
    assert of(sources="op.cpp", extra_cuda_cflags=["-DA"]) == of(sources="op.cpp")


def test_flags_count_from_files_and_variables(tmp_path, monkeypatch):
    plain, fast, nvcc = of(), of("-ffast-math"), of(extra_cuda_cflags=["--use_fast_math"])
    assert of(f"@{write_source(tmp_path / 'options', '-O2 -ffast-math')}") == fast
    for name, value, expected in [
        ("CXX", "ccache g++", plain),
        ("CXX", "g++ -ffast-math", fast),
        ("NVCC_PREPEND_FLAGS", r'-ccbin "C:\Program Files\cl.exe"', plain),
        ("NVCC_APPEND_FLAGS", "--use_fast_math", nvcc),
    ]:
        with monkeypatch.context() as patch:
            patch.setenv(name, value)
            assert of() == expected
    with pytest.raises(ValueError, match="a shell would expand"):
        of("`pkg-config --cflags eigen3`")


def test_the_linker_s_flags_count_and_so_do_the_project_s_libraries(tmp_path):
    def linked(*flags):
        return of(extra_ldflags=flags)

    assert linked("-L/absent", "-lm", "-Wl,-rpath,$$ORIGIN", "/DEBUG") == of() != linked("-lz")
    assert linked("-L/usr/lib/x86_64-linux-gnu -lz") == linked("/LIBPATH:C:/lib", "z.lib")
    assert linked("-Xlinker -rpath -Xlinker /a -Wl,-rpath -Wl,/b -ltorch") == of()
    for header in ("stdio.h", "signal.h", "locale.h"):
        write_source(tmp_path / "usr/include" / header, "")
    library = tmp_path / "usr/src/app/libmine.a"
    for flags in (["-L", str(library.parent), "-lmine"], [str(library)], ["-Lapp -lmine"]):
        found = set()
        for contents in ("one", "two"):
            write_source(library, contents)
            found.add(of(extra_ldflags=flags, build_directory="usr/src"))
        assert len(found) == 2


def test_other_arguments_count_unless_they_change_nothing():
    def inline(**arguments):
        return fingerprint_of("load_inline", **{"cpp_sources": "a", "functions": "f", **arguments})

    assert inline() == inline(cpp_sources=["a"], functions=["f"], verbose=True, with_cuda=False)
    others = [
        {"functions": "g"},
        {"cuda_sources": "b"},
        {"with_cuda": True},
        {"with_pytorch_error_handling": False},
        {"no_implicit_headers": True},
        {"gil_not_used": True},
        {"from_a_later_torch": 1},
    ]
    assert len({inline(), *(inline(**one) for one in others)}) == 1 + len(others)


def test_the_order_of_folders_counts_where_it_changes_the_header(tmp_path):
    write_source(tmp_path / "op.cpp", "#include <a.h>")
    for name in ("one/a.h", "two/a.h", "three/b.h"):
        write_source(tmp_path / name, name)
    assert of("-Ione -Itwo") != of("-Itwo -Ione") == of("-isystem one", "-Itwo")
    assert of("-Ione -Ithree") == of("/Ithree", extra_include_paths=["one"])


def test_a_header_counts_by_an_absolute_path_and_from_behind_a_link(tmp_path):
    write_source(tmp_path / "real/inc/a.h", '#include "../config.h"')
    (tmp_path / "inc").symlink_to("real/inc")
    text = f'#include "{tmp_path}/config.h"\n#include "{tmp_path}/inc/a.h"'
    found = set()
    for name in ("config.h", "real/config.h") * 2:
        write_source(tmp_path / name, str(len(found)))
        found.add(fingerprint_of("load_inline", cpp_sources=text))
    assert len(found) == 4


COMPUTED = "#define S(x) #x\n#define T(x) S(x)\n#include T(DIR/%s)"
EDITED = [
    ("#include <Python.h>", "inc/assert.h", "-Iinc", ""),
    ("#include <Python.h>", "inc/cmath", "-Iinc", ""),
    ("#include <torch/extension.h>", "inc/pybind11/detail/common.h", "-Iinc", ""),
    (COMPUTED % "k.txt", "d/k.txt", "-DDIR=d", ""),
    (COMPUTED % "k.h++", "d/k.h++", "-DDIR=d", ""),
    ("#define DIR d\n#define H <DIR/k.h>\n#include H", "inc/d/k.h", "-Iinc", ""),
    ("", "x.h", "-Xpreprocessor -include -Xpreprocessor x.h", ""),
    ("", "lib/libq.a", "", "-Wl,-Llib -lq"),
    ("", "lib/libq.a", "", "-Wl,-L,lib,-lq"),
    ("", "found/libq.a", "", "-lq"),
]


@pytest.mark.parametrize(("source", "path", "flags", "link"), EDITED)
def test_a_file_that_is_read_in_a_roundabout_way_counts(source, path, flags, link, monkeypatch):
    monkeypatch.setenv("LIBRARY_PATH", "found")
    write_source(Path("op.cpp"), source)
    found = set()
    for contents in ("one", "two"):
        write_source(Path(path), contents)
        found.add(of(flags, extra_ldflags=[link]))
    assert len(found) == 2


def test_a_few_standard_headers_do_not_make_a_folder_the_toolchain_s(tmp_path):
    write_source(tmp_path / "op.cpp", "#include <k.h>")
    for name in ("cmath", "stdint.h", "stdarg.h", "math.h", "fenv.h", "k.h"):
        write_source(tmp_path / "inc" / name, "")
    before = of("-Iinc")
    write_source(tmp_path / "inc/k.h", "int k;")
    assert of("-Iinc") != before


def test_unread_headers_and_the_machine_s_own_libraries_do_not_count(tmp_path, monkeypatch):
    before = of()
    for name in ("inc/other.h", "inc/cuda/other.h", "inc/torch/op.cpp", "site/pybind11/eval.h"):
        write_source(tmp_path / name, "")
    monkeypatch.setenv("CPATH", "site")
    assert of("-Iinc") == before


@pytest.mark.parametrize(
    ("source", "flags", "link"),
    [
        (COMPUTED % "k.h", "-DDIR=../up", ""),
        (COMPUTED % "k.h", "-DDIR=/opt/up", ""),
        ('asm(".incbin \\"table\\"");', "", ""),
        ("", "-I ~/inc", ""),
        *(("", "", link) for link in ["*.o", "$$PWD/a.o", "@objects", "-L$$HOME -lq"]),
    ],
)
def test_a_call_that_may_read_any_file_has_no_fingerprint(source, flags, link, tmp_path):
    write_source(tmp_path / "op.cpp", source)
    with pytest.raises(ValueError):
        of(flags, extra_ldflags=[link])


def test_a_comment_is_no_macro_that_could_name_any_header(tmp_path):
    write_source(tmp_path / "op.cpp", "/*\n# include paths are set in build.py\n*/")
    before = of()
    write_source(tmp_path / "unrelated.h", "")
    assert of() == before


def test_a_header_that_appears_counts(tmp_path):
    write_source(tmp_path / "op.cpp", "#if __has_include(<a.h>) || __has_include(<b.h>)")
    before, header = of("-Iinc"), write_source(tmp_path / "inc/a.h", "")
    with_a = of("-Iinc")
    header.rename(header.with_name("b.h"))
    assert len({before, with_a, of("-Iinc")}) == 3


def test_a_header_counts_through_cpath_and_the_build_s_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CPATH", f"/absent:{tmp_path / 'inc'}")
    call = {"cpp_sources": '#include <a.h>\n#include "b.h"', "build_directory": "build"}
    found = {fingerprint_of("load_inline", **call)}
    for name in ("inc/a.h", "build/b.h"):
        write_source(tmp_path / name, name)
        found.add(fingerprint_of("load_inline", **call))
    assert len(found) == 3


@pytest.mark.parametrize("environment", ["newest", "torch2.1"])
def test_the_headers_of_the_toolchain_do_not_count(environment, tmp_path):
    include = next((CACHE / "envs" / environment).glob("lib/*/site-packages/torch/include"))
    cuda = next((CACHE / "probe/tools").glob("lib/**/cuda_runtime.h")).parent
    folders = [include, include / "torch/csrc/api/include", cuda, sysconfig.get_path("include")]
    names = ["ATen/ATen.h", "torch/all.h", "cuda_runtime.h", "Python.h", "stdio.h"]
    write_source(tmp_path / "op.cpp", "".join(f"#include <{name}>\n" for name in names))
    assert all(os.path.exists(os.path.join(*pair)) for pair in zip(folders, names))
    assert of("-I/usr/include", extra_include_paths=folders) == of()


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
        and {fingerprints.of(Call("load", call)), fingerprints.v1_of(Call("load", call))}
        <= set(entry["fingerprints"])
        and f"{package}.quant.quant_function" in entry["importers"]
    }


@pytest.mark.parametrize(("release", "package", "module"), RELEASES)
def test_the_recipe_answers_each_release_and_a_windows_copy(release, package, module, tmp_path):
    folder = CACHE / "releases" / release / package / "quant"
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


def test_the_recipe_answers_the_head_of_qtorch_s_repository(tmp_path):
    copy = shutil.copytree(CACHE / "releases/qtorch-0.3.0/qtorch/quant", tmp_path / "copy")
    source = copy / "quant_cuda/quant.cu"
    # It differs from 0.3.0 by one line in each function, which chooses the tensor's GPU.
    line = "  cudaSetDevice(a.get_device());\n"
    source.write_text(re.sub("(?m)^(?=  auto o = )", line, source.read_text()))
    assert fingerprints.v1_of(Call("load", load_calls(copy)[1])).startswith("v1:9f50659dee3ec46b")
    assert ("quant_cuda", "qtorch_kernels.qtorch03_cuda") in answers_of_recipe(copy, "qtorch")
