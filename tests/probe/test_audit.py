"""What the audit measures in a binary's machine, libraries and floors, and what it refuses."""

import re
import struct

import pytest

from tests.probe.compilers import HELLO, compile_with, dll, dll_needing, gcc, gxx, zig
from tests.support.commands import output_of
from tests.support.files import write

LINUX = {"os": "linux", "arch": "x86_64"}
MACOS = {"os": "macos", "arch": "aarch64"}
NEEDS_2_25 = "int getentropy(void *, unsigned long); int seed(int *s) { return getentropy(s, 4); }"
CALLS_HELLO = "int hello(void); int twice(void) { return hello() + hello(); }"


def test_a_package_with_no_binaries_is_untouched(audit, tmp_path):
    files = [write(tmp_path / "a.py", "pass"), write(tmp_path / "empty")]
    files.append(write(tmp_path / "names.txt", "MZ is how this text begins. " * 9))
    assert audit(*files, glibc="2.17") == {
        "needs": {**LINUX, "glibc": "2.17"},
        "libraries": [],
        "symbols": [],
    }


def test_the_highest_measured_glibc_replaces_the_declared_one(audit, tmp_path):
    old, new = gcc(tmp_path / "old.so"), gcc(tmp_path / "new.so", NEEDS_2_25)
    assert audit(old, glibc="2.17", glibcxx="3.4.19")["needs"] == {**LINUX, "glibc": "2.2.5"}
    assert audit(new, old)["needs"] == audit(old, new)["needs"] == {**LINUX, "glibc": "2.25"}


def test_a_glibc_above_the_cells_is_refused_with_the_symbol(audit, tmp_path):
    error = audit(gcc(tmp_path / "new.so", NEEDS_2_25), glibc="2.17")["error"]
    assert "`new.so`" in error
    assert "glibc 2.25" in error
    assert "getentropy@GLIBC_2.25" in error


def test_packed_relocations_need_glibc_2_36(audit, tmp_path):
    library = gcc(tmp_path / "packed.so", HELLO, "-Wl,-z,pack-relative-relocs")
    assert audit(library)["needs"]["glibc"] == "2.36"


def test_glibcs_private_symbols_are_refused(audit, tmp_path):
    source = "extern int __libc_enable_secure; int secure(void) { return __libc_enable_secure; }"
    assert "GLIBC_PRIVATE" in audit(gcc(tmp_path / "private.so", source))["error"]


def test_libstdcxx_is_measured_by_both_of_its_version_names(audit, tmp_path):
    threads = gxx(tmp_path / "a.so", "#include <thread>\nvoid run() { std::thread([]{}).join(); }")
    numbers = re.findall(r"GLIBCXX_3\.4\.(\d+)", output_of("readelf", "-V", threads))
    assert audit(threads)["needs"]["glibcxx"] == f"3.4.{max(map(int, numbers))}"
    assert "@GLIBCXX_3.4.22" in audit(threads, glibcxx="3.4.19")["error"]
    sized_delete = gxx(tmp_path / "b.so", "void drop(int *p) { delete p; }")
    assert "GLIBCXX" not in output_of("readelf", "-V", sized_delete)
    assert audit(sized_delete)["needs"]["glibcxx"] == "3.4.21"


def test_a_musl_library_needs_musl(audit, tmp_path):
    library = compile_with(["musl-gcc", "-shared", "-fPIC"], tmp_path / "musl.so", HELLO)
    assert audit(library)["needs"] == {**LINUX, "musl": "1.2"}
    assert "both glibc and musl" in audit(library, glibc="2.17")["error"]


def test_the_machine_must_be_the_cells(audit, tmp_path):
    narrow, wide = dll(tmp_path / "nif.dll", arch="x86"), dll(tmp_path / "wide.dll")
    assert audit(wide, os="windows")["needs"] == {"os": "windows", "arch": "x86_64"}
    error = audit(wide, narrow, os="windows")["error"]
    assert "`nif.dll`" in error
    assert "PE file for 32-bit x86 windows, and the build is for x86_64 windows" in error
    assert "x86_64 windows, and the build is for x86_64 linux" in audit(wide)["error"]
    arm = zig("aarch64-linux-gnu", tmp_path / "arm.so", "int value;", "-nostdlib")
    assert "ELF file for aarch64" in audit(arm)["error"]
    assert audit(arm, arch="aarch64")["needs"] == {"os": "linux", "arch": "aarch64"}


def test_a_library_must_be_the_systems_or_in_the_package(audit, tmp_path):
    helper = gcc(tmp_path / "libhelper.so.1")
    library = gcc(tmp_path / "main.so", CALLS_HELLO, helper, "-lm", "-Wl,-rpath,$ORIGIN")
    assert "needs `libhelper.so.1`, which its users will not have" in audit(library)["error"]
    assert audit(library, helper)["libraries"] == []


def test_a_library_named_by_its_path_is_not_in_the_package(audit, tmp_path):
    helper = compile_with(["gcc", "-shared", "-fPIC"], tmp_path / "libhelper.so", HELLO)
    assert f"`{helper}`" in audit(gcc(tmp_path / "main.so", CALLS_HELLO, helper), helper)["error"]


def test_openmp_comes_only_with_torch(audit, tmp_path):
    library = gcc(tmp_path / "main.so", HELLO, "-fopenmp")
    assert "libgomp.so.1" in audit(library)["error"]
    assert audit(library, torch="2.5")["libraries"] == ["libgomp.so.1"]


@pytest.mark.parametrize("name", ["libwinpthread-1.dll", "VCRUNTIME140D.dll", "ucrtbased.dll"])
def test_a_dll_that_windows_lacks_is_refused(audit, tmp_path, name):
    assert f"`{name}`" in audit(dll_needing(tmp_path / "main.dll", name), os="windows")["error"]


def test_dll_names_are_compared_without_case(audit, tmp_path):
    library, helper = dll_needing(tmp_path / "main.dll", "QK.dll"), dll(tmp_path / "qk.dll")
    system = dll_needing(tmp_path / "other.dll", "KERNEL32.dll")
    assert audit(library, helper, system, os="windows")["needs"] == {**LINUX, "os": "windows"}


def test_the_msvc_runtime_is_that_of_the_linker(audit, tmp_path):
    library = dll_needing(tmp_path / "main.dll", "MSVCP140.dll")
    contents = bytearray(library.read_bytes())
    struct.pack_into("BB", contents, contents.index(b"PE\0\0") + 26, 14, 38)
    library.write_bytes(contents)
    assert audit(library, os="windows")["needs"]["msvc_runtime"] == "14.38"
    assert "msvc_runtime 14.38" in audit(library, os="windows", msvc_runtime="14.29")["error"]


@pytest.mark.parametrize("tag", ["--enable-new-dtags", "--disable-new-dtags"])
@pytest.mark.parametrize(
    ("rpath", "words"),
    [
        ("$ORIGIN/../lib:/opt/build/lib", "absolute rpath `/opt/build/lib`"),
        ("lib", "rpath `lib`, which depends on where"),
        ("$ORIGIN:", "rpath `.`, which depends on where"),
    ],
)
def test_an_rpath_must_start_at_the_file(audit, tmp_path, tag, rpath, words):
    assert words in audit(gcc(tmp_path / "a.so", HELLO, f"-Wl,{tag},-rpath,{rpath}"))["error"]


def test_an_executable_stack_is_refused(audit, tmp_path):
    asked = gcc(tmp_path / "a.so", HELLO, "-Wl,-z,execstack")
    assert "executable stack" in audit(asked)["error"]
    unmarked = compile_with(
        ["gcc", "-shared", "-nostdlib"], tmp_path / "b.so", "ret\n", language="s"
    )
    assert "executable stack" in audit(unmarked)["error"]


def test_mach_o_has_a_floor_libraries_and_rpaths(audit, tmp_path):
    helper = zig(
        "aarch64-macos.12.3",
        tmp_path / "libhelper.dylib",
        HELLO,
        "-install_name",
        "@rpath/libhelper.dylib",
    )
    assert audit(helper, **MACOS, macos="13.0")["needs"] == {**MACOS, "macos": "12.3"}
    assert "macos 12.3" in audit(helper, **MACOS, macos="11.0")["error"]
    main = zig(
        "aarch64-macos.13.0",
        tmp_path / "a.dylib",
        CALLS_HELLO,
        helper.name,
        "-Wl,-rpath,@loader_path",
    )
    assert "`@rpath/libhelper.dylib`" in audit(main, **MACOS)["error"]
    assert audit(main, helper, **MACOS)["needs"]["macos"] == "13.0"
    lost = zig("aarch64-macos.12.3", tmp_path / "b.dylib", HELLO, "-Wl,-rpath,/opt/homebrew/lib")
    assert "absolute rpath `/opt/homebrew/lib`" in audit(lost, **MACOS)["error"]


def test_a_universal_binary_is_read_at_the_cells_slice(audit, tmp_path):
    thin = zig("aarch64-macos.12.3", tmp_path / "thin.dylib").read_bytes()
    intel = struct.pack("<8I", 0xFEEDFACF, 0x01000007, 3, 6, 0, 0, 0, 0)
    slices = (0x01000007, 3, 64, len(intel), 0, 0x0100000C, 0, 128, len(thin), 0)
    header = struct.pack(">12I", 0xCAFEBABE, 2, *slices)
    universal = tmp_path / "universal.dylib"
    universal.write_bytes(header.ljust(64, b"\0") + intel.ljust(64, b"\0") + thin)
    assert audit(universal, **MACOS)["needs"] == {**MACOS, "macos": "12.3"}
    assert audit(universal, os="macos")["needs"] == {"os": "macos", "arch": "x86_64"}
    assert "Mach-O file for x86_64" in audit(universal, os="macos", arch="x86")["error"]


def test_a_binary_cut_short_is_refused(audit, tmp_path):
    library = gcc(tmp_path / "a.so")
    library.write_bytes(library.read_bytes()[:5000])
    assert "damaged or incomplete ELF" in audit(library)["error"]


def test_every_fault_is_listed_with_its_file_and_remedy(audit, tmp_path):
    missing = [gcc(tmp_path / "elsewhere" / name) for name in ("libx.so", "liby.so")]
    cut = gcc(tmp_path / "cut.so")
    cut.write_bytes(cut.read_bytes()[:5000])
    first = gcc(tmp_path / "a.so", NEEDS_2_25, *missing, "-Wl,-z,execstack")
    files = first, gcc(tmp_path / "sound.so"), gcc(tmp_path / "b.so", HELLO, missing[0]), cut
    lines = audit(*files, glibc="2.17")["error"].splitlines()
    expected = [
        "the audit found 6 faults",
        "`cut.so`: it is a damaged",
        "`a.so`: it asks for an executable stack",
        "  remedy: link with `-z noexecstack`",
        "`a.so`: it needs `libx.so`",
        "`a.so`: it needs `liby.so`",
        "`b.so`: it needs `libx.so`",
        "  remedy: link it statically",
        "`a.so`: it needs glibc 2.25",
        "    it imports getentropy@GLIBC_2.25",
        "  remedy: compile it with a toolchain for glibc 2.17",
    ]
    assert len(lines) == len(expected)
    assert [line[: len(start)] for line, start in zip(lines, expected)] == expected


def test_a_flood_of_one_fault_is_counted_and_hides_no_other(audit, tmp_path):
    folders = ":".join(f"/opt/{number}" for number in range(500))
    flood = gcc(tmp_path / "a.so", HELLO, f"-Wl,-rpath,{folders}")
    error = audit(flood, gcc(tmp_path / "b.so", HELLO, "-Wl,-z,execstack"))["error"]
    lines = error.splitlines()
    assert lines[0] == "the audit found 501 faults"
    assert len(error) < 8192
    assert lines[-2].startswith("  remedy: link with `-z noexecstack`")
    assert lines[-1] == f"and {500 - error.count('absolute rpath')} more"
